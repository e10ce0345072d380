//! Finds `libgc.a`, links it, and tells the runtime's build where it and these bindings are.

fn main() {
    let folder = pkg_config::get_variable("bdw-gc", "libdir").unwrap_or_else(|error| {
        panic!("libgc is missing. On Debian, install libgc-dev and pkg-config: {error}")
    });
    let package = std::env::var("CARGO_MANIFEST_DIR").expect("cargo names the package's folder");
    println!("cargo::rerun-if-changed={folder}/libgc.a");
    println!("cargo::rustc-link-search=native={folder}");
    println!("cargo::rustc-link-lib=static=gc");
    println!("cargo::metadata=archive={folder}/libgc.a");
    println!("cargo::metadata=bindings={package}/src/lib.rs");
}
