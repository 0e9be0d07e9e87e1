//! Has the linker put the code that hooks run side by side, so that a start faults in fewer pages.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    // On this target Rust links with its own lld. Some other linkers cannot read the script.
    let is_lld = var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu")
        && var("RUSTC_LINKER").is_err()
        && !var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("link"));
    if is_lld && var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rustc-link-arg-bins=-T{}/hot-code.ld", env!("CARGO_MANIFEST_DIR"));
    }
}
