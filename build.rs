//! Links release builds so that a start faults in few pages. `docs/benchmark.md` has the reasons.

use std::env::var;

fn main() {
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    // The scripts pick functions by their mangled names.
    let script =
        if flags.contains("symbol-mangling-version=v0") { "link/static.ld" } else { "link/default.ld" };
    println!("cargo::rerun-if-changed={script}");
    println!("cargo::rerun-if-env-changed=LINK_MAP");
    // On this target Rust links with its own lld. Some other linkers cannot read the script.
    let is_lld = var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu")
        && var("RUSTC_LINKER").is_err()
        && !flags.contains("link");
    if !is_lld || var("PROFILE").is_ok_and(|profile| profile != "release") {
        return;
    }
    link_with(&format!("-T{}/{script}", env!("CARGO_MANIFEST_DIR")));
    // At a fixed address there is nothing to relocate. Flags that choose a way of linking have their way.
    if !flags.contains("relocation-model") && !flags.contains("crt-static") {
        link_with("-no-pie");
    }
    if let Ok(map) = var("LINK_MAP") {
        link_with(&format!("-Wl,--no-demangle,-Map={map}"));
    }
}

fn link_with(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}
