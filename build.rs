//! Has the linker put the code that hooks run side by side, so that a start faults in fewer pages.

use std::env::var;

fn main() {
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    // The scripts pick functions by their mangled names.
    let script =
        if flags.contains("symbol-mangling-version=v0") { "link/static.ld" } else { "link/default.ld" };
    println!("cargo::rerun-if-changed={script}");
    // On this target Rust links with its own lld. Some other linkers cannot read the script.
    let is_lld = var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu")
        && var("RUSTC_LINKER").is_err()
        && !flags.contains("link");
    if is_lld && var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rustc-link-arg-bins=-T{}/{script}", env!("CARGO_MANIFEST_DIR"));
    }
}
