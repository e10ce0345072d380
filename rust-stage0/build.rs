//! Links LLVM's shared library. llvm-sys could, but would not say what to install when it is missing.

use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let config = match std::env::var_os("LLVM_SYS_221_PREFIX") {
        Some(prefix) => PathBuf::from(prefix).join("bin/llvm-config"),
        None => PathBuf::from("llvm-config-22"),
    };
    match Command::new(config).arg("--libdir").output() {
        Ok(output) if output.status.success() => {
            let folder = String::from_utf8_lossy(&output.stdout);
            println!("cargo::rustc-link-search=native={}", folder.trim_end());
            println!("cargo::rustc-link-lib=dylib=LLVM-22");
        }
        _ => println!("cargo::error=LLVM 22 is missing. On Debian, install llvm-22-dev"),
    }
}
