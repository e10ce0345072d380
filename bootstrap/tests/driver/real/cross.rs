//! The part of the release check that is about AArch64, from an x86-64 host.

#![cfg(target_arch = "x86_64")]

use super::release::Verified;
use super::{DRIVER, command, run, scratch};
use crate::Run;
use llrl_bootstrap::files;
use llrl_bootstrap::setup::{Toolchain, Wishes};
use llrl_bootstrap::stages::manifest::Manifest;
use llrl_bootstrap::target::Target;
use llrl_bootstrap::tree::{self, Tree};
use std::path::{Path, PathBuf};

const TARGET: Target = Target::Aarch64;

/// Its bootstrap also has the compiler that chibi cross-builds build itself under the emulator.
#[test]
#[ignore = "release check"]
fn the_tests_pass_for_aarch64() {
    Verified::new()
        .run("test --target aarch64-linux")
        .ends(0, &[" passed, 0 failed"]);
}

#[test]
#[ignore = "release check"]
fn an_installed_compiler_builds_for_aarch64_and_has_the_same_hash() {
    let (ours, prefix) = (Verified::new(), scratch("cross-prefix"));
    let words = "install --with-target aarch64-linux --prefix";
    Run::of(command(&ours.tree.root, DRIVER, words).arg(&prefix)).ends(0, &[]);
    let llrl = prefix.join("bin/llrl");
    assert_eq!(files::sha256_of_file(&llrl).unwrap(), ours.sha256);
    std::fs::write(prefix.join("main.llrl"), "(println! 42)").unwrap();
    let words = "--no-cache --target aarch64-linux main.llrl";
    assert_eq!(run(&prefix, llrl, words).ends(0, &[]).stdout, "42\n");
}

/// Builds a program of the workspace for the target. LLVM's headers are the host's.
fn cross_build(tree: &Tree, toolchain: &Toolchain, package: &str, name: &str) -> PathBuf {
    let llvm = tree.path("target/tmp/driver/cross-llvm");
    let libraries = tree.path(format!(
        "target/cross/{TARGET}/llvm/usr/lib/aarch64-linux-gnu"
    ));
    for (file, name) in [
        ("libLLVM.so.22.1", "libLLVM-22.so"),
        ("libffi.so.8", "libffi.so"),
    ] {
        files::link(libraries.join(file), &llvm.join("lib").join(name)).unwrap();
    }
    let config = "#!/bin/sh\n[ $1 = --libdir ] && exec echo \"${0%/*}/../lib\"\n\
                  exec llvm-config-22 \"$@\"\n";
    files::write_atomically(&llvm.join("bin/llvm-config"), config.as_bytes(), 0o755).unwrap();
    let (folder, triple) = (
        tree.path("target/tmp/driver/cross-cargo"),
        TARGET.rust_triple(),
    );
    let mut cargo = toolchain.command("cargo");
    cargo
        .args([
            "build",
            "--release",
            "--locked",
            "--package",
            package,
            "--target",
            &triple,
        ])
        .current_dir(&tree.root)
        .env("CARGO_TARGET_DIR", &folder)
        .env("LLVM_SYS_221_PREFIX", llvm)
        .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", TARGET.cc())
        // The libraries that LLVM needs are found when it is loaded.
        .env("RUSTFLAGS", "-Clink-arg=-Wl,--allow-shlib-undefined");
    Run::of(&mut cargo).ends(0, &[]);
    folder.join(triple).join("release").join(name)
}

/// It stands for a bootstrap on an AArch64 host.
#[test]
#[ignore = "release check"]
fn stage_0_on_aarch64_gives_the_same_code_hash_and_pinned_is_refused_there() {
    let ours = Verified::new();
    ours.run("bootstrap --target aarch64-linux")
        .ends(0, &["fixpoint verified"]);
    let (tree, scratch) = (&ours.tree, scratch("cross-stage0"));
    let wishes = Wishes {
        pinned: false,
        may_install: false,
    };
    let mut toolchain = Toolchain::prepare(tree, wishes)
        .unwrap()
        .for_target(tree, TARGET)
        .unwrap();
    assert_eq!(toolchain.add_emulator(tree).unwrap(), None);
    let emulated = |program: &Path, words: &[&str]| {
        let mut command = toolchain.command_on_target(program).unwrap();
        Run::of(command.args(words).current_dir(&tree.root))
    };

    let llrl0 = cross_build(tree, &toolchain, "llrl-stage0", "llrl0");
    let code = scratch.join("code.ll");
    let words = [
        "-O",
        "--emit=llvm-ir",
        "--root=llrl-src",
        tree::COMPILER_ENTRY,
        "-o",
    ];
    emulated(&llrl0, &[&words[..], &[code.to_str().unwrap()]].concat()).ends(0, &[]);
    let manifest = tree.path(format!("target/bootstrap/{TARGET}/manifest.json"));
    let expected = Manifest::load(&manifest).unwrap();
    assert_eq!(
        Some(&*files::sha256_of_file(&code).unwrap()),
        expected.code_sha256()
    );

    let driver = cross_build(tree, &toolchain, "llrl-bootstrap", "llrl-bootstrap");
    emulated(&driver, &["bootstrap", "--pinned"]).ends(2, &["is for x86_64-linux only"]);
}
