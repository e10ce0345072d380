//! The part of the release check that is about the pinned toolchain.

use super::release::Verified;
use super::{DRIVER, assert_stands_alone, command, copy, replace, run, scratch};
use crate::Run;
use crate::TOP;
use llrl_bootstrap::files;
use llrl_bootstrap::release::list;
use llrl_bootstrap::stages::manifest::Manifest;
use llrl_bootstrap::tree::{self, Tree};
use std::path::{Path, PathBuf};
use std::process::Command;

const OLD_GLIBC: &str = "target/pinned/toolchain/x86_64-conda-linux-gnu/sysroot/lib64";

/// It calls a function of each file that glibc 2.17 has, and `pow`, which has a newer version too.
/// It does that on a thread.
const CALLS_EACH_LIBRARY: &str = r#"(import "std/math" _) (import "std/system" time)
    (import "std/thread" _)
    (c-function concurrency {(-> I32)} "pthread_getconcurrency")
    (c-function error {(-> U64)} "dlerror")
    (c-function close-queue {(-> I32 I32)} "mq_close")
    (c-function login-tty {(-> I32 I32)} "login_tty")
    (c-function at-fork {(-> U64 U64 U64 I32)} "pthread_atfork")
    (println! (concurrency) (error) (close-queue -1) (login-tty -1) (at-fork 0 0 0))
    (println! (result/force (thread/join! (thread/spawn! (^0 (= (pow (time) 0.0) 1.0))))))"#;

/// Makes `command` keep conda's packages in one folder for all steps.
fn with_packages(command: &mut Command) -> Run {
    let own = super::original().path("target/tmp/driver/packages");
    let folder = std::env::var_os("CONDA_PKGS_DIRS").map_or(own, PathBuf::from);
    Run::of(command.env("CONDA_PKGS_DIRS", folder))
}

fn code_sha256(tree: &Tree) -> String {
    let manifest = Manifest::load(&tree.path(tree::MANIFEST)).unwrap();
    manifest.stage(2).unwrap().code_sha256.clone().unwrap()
}

#[test]
#[ignore = "release check"]
fn the_pinned_toolchain_gives_one_file_anywhere_and_the_same_code() {
    let (ours, tree) = (Verified::new(), copy("pinned"));
    with_packages(&mut command(&tree.root, DRIVER, "repro --pinned")).ends(0, &["reproduced: "]);
    assert_eq!(code_sha256(&ours.tree), code_sha256(&tree));
    assert_can_be_listed(&tree);
}

#[test]
#[ignore = "release check"]
fn a_pinned_archive_rebuilds_offline_and_its_compiler_works_where_it_is_installed() {
    let (_turn, tree, out) = (
        Verified::new(),
        copy("pinned-dist"),
        scratch("pinned-archive"),
    );
    with_packages(command(&tree.root, DRIVER, "dist --pinned --out").arg(&out)).ends(0, &[]);
    run(&out, "tar", &format!("xf {TOP}.tar.gz")).ends(0, &[]);
    let (source, prefix) = (out.join(TOP).join("src"), scratch("pinned-prefix"));

    // No network, no crates but the archive's, and a user who prefers symbolic links.
    let home = scratch("pinned-home");
    std::fs::write(home.join(".condarc"), "always_softlink: true\n").unwrap();
    let mut offline = command(&source, "unshare", "--map-root-user --net");
    offline
        .arg(DRIVER)
        .args(["install", "--pinned", "--prefix"])
        .arg(&prefix);
    with_packages(offline.env("HOME", home).env_remove("CARGO_HOME")).ends(0, &[]);
    let llrl = prefix.join("bin/llrl");
    let hash = |file: &Path| files::sha256_of_file(file).unwrap();
    assert_eq!(hash(&llrl), hash(&out.join(TOP).join("bin/llrl")));
    Run::of(command(&tree.root, DRIVER, "verify").arg(&llrl)).ends(0, &["the same executable"]);

    assert_runs_on_old_glibc(&llrl, &tree.path(OLD_GLIBC));
    for folder in [&tree.root, &source] {
        files::remove(folder).unwrap();
    }
    assert_stands_alone(&llrl);
    assert_loads_its_own_llvm(&llrl, &prefix);
    // A package's build changes stacks twice, which this build of the collector must survive.
    run(&prefix, &llrl, "new package").ends(0, &[]);
    run(&prefix.join("package"), &llrl, "run --no-cache").ends(0, &["Hello"]);
}

/// The program that `llrl` builds here runs with the loader and the libraries in `glibc`.
fn assert_runs_on_old_glibc(llrl: &Path, glibc: &Path) {
    let folder = scratch("old-glibc");
    std::fs::write(folder.join("main.llrl"), CALLS_EACH_LIBRARY).unwrap();
    run(&folder, llrl, "--no-cache -o program main.llrl").ends(0, &[]);
    let mut old = command(
        &folder,
        glibc.join("ld-2.17.so"),
        "--inhibit-cache --library-path",
    );
    let here = run(&folder, folder.join("program"), "");
    for output in [Run::of(old.arg(glibc).arg("./program")), here] {
        assert_eq!(output.ends(0, &[]).stdout, "00-1-10\n#t\n");
    }
}

/// All that LLVM brings comes from the prefix, apart from glibc.
fn assert_loads_its_own_llvm(llrl: &Path, prefix: &Path) {
    let folder = scratch("own-llvm");
    std::fs::write(folder.join("main.llrl"), "(println! 1)").unwrap();
    let mut build = command(&folder, llrl, "--no-cache -O --emit asm main.llrl");
    let traced = Run::of(build.env("LD_DEBUG", "libs").env_remove("LD_LIBRARY_PATH"));
    let lines = traced.ends(0, &[]).stderr.lines();
    let loaded = lines.filter_map(|line| Some(Path::new(line.split_once("calling init: ")?.1)));
    let (own, others): (Vec<_>, Vec<_>) = loaded.partition(|file| file.starts_with(prefix));
    assert!(
        own.iter().any(|file| file.ends_with("libLLVM.so.22.1")),
        "{own:?}"
    );
    for file in others {
        let name = file.file_name().unwrap().to_string_lossy();
        let glibc = ["ld-", "libc.", "libm.", "libdl.", "libpthread.", "librt."];
        assert!(glibc.iter().any(|start| name.starts_with(start)), "{name}");
    }
    run(&folder, llrl, "--no-cache -O main.llrl").ends(0, &["1"]);
}

/// Lists `tree` as a release, and tries the entry.
fn assert_can_be_listed(tree: &Tree) {
    let driver = |words| with_packages(&mut command(&tree.root, DRIVER, words));
    std::fs::write(tree.path(list::PATH), "[]").unwrap();
    driver("add-release").ends(0, &["wrote "]);
    driver("bootstrap --pinned").ends(0, &["matches release", "its code and its files"]);
    let runtime = files::sha256_of_file(&tree.path(tree::RUNTIME)).unwrap();
    replace(tree, list::PATH, &runtime, &"0".repeat(64));
    driver("bootstrap --pinned").ends(1, &["does not match", "the runtime differs"]);
    std::fs::write(tree.path("runtime/NOTICE"), "edited").unwrap();
    driver("add-release").ends(2, &["with other sources"]);
}
