//! Finds `libgc.a`, links it, and tells the runtime's build where it and these bindings are.

use std::path::Path;

fn main() {
    // The pinned toolchain builds its own, and has no pkg-config.
    println!("cargo::rerun-if-env-changed=LLRL_LIBGC");
    let found = std::env::var("LLRL_LIBGC").ok();
    if found.is_none() && std::env::var("TARGET") != std::env::var("HOST") {
        println!("cargo::error=for another target, LLRL_LIBGC must name the folder of its libgc.a");
        return;
    }
    let found = found.or_else(|| pkg_config::get_variable("bdw-gc", "libdir").ok());
    let Some(folder) = found.filter(|folder| Path::new(folder).join("libgc.a").exists()) else {
        println!(
            "cargo::error=pkg-config finds no `bdw-gc` with a libgc.a. \
             On Debian, install libgc-dev and pkg-config"
        );
        return;
    };
    let package = std::env::var("CARGO_MANIFEST_DIR").expect("cargo names the package's folder");
    println!("cargo::rerun-if-changed={folder}/libgc.a");
    println!("cargo::rustc-link-search=native={folder}");
    println!("cargo::rustc-link-lib=static=gc");
    println!("cargo::metadata=archive={folder}/libgc.a");
    println!("cargo::metadata=bindings={package}/src/lib.rs");
}
