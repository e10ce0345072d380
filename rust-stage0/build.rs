//! Links LLVM's shared library. llvm-sys could, but would not say what to install when it is missing.

use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let config = match std::env::var_os("LLVM_SYS_221_PREFIX") {
        Some(prefix) => PathBuf::from(prefix).join("bin/llvm-config"),
        None => PathBuf::from("llvm-config-22"),
    };
    let output = Command::new(&config).arg("--libdir").output();
    let folder = output.map(|output| {
        String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned()
    });
    match folder {
        Ok(folder) if Path::new(&folder).join("libLLVM-22.so").exists() => {
            println!("cargo::rustc-link-search=native={folder}");
            println!("cargo::rustc-link-lib=dylib=LLVM-22");
            // The loader does not know a folder that had to be named.
            if std::env::var_os("LLVM_SYS_221_PREFIX").is_some() {
                for word in ["-Xlinker", "-rpath", "-Xlinker", &folder] {
                    println!("cargo::rustc-link-arg={word}");
                }
            }
        }
        _ => println!(
            "cargo::error={} does not lead to LLVM 22. On Debian, install llvm-22-dev",
            config.display()
        ),
    }
}
