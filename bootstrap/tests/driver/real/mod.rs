//! The driver with the real compilers and tools.

mod cross;
mod default_path;
mod edits;
mod pinned;
mod planted;
mod refactor;
mod release;
mod trust;
mod vscode;
mod workbench;

use crate::Run;
use llrl_bootstrap::files;
use llrl_bootstrap::tree::{self, Tree};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

const DRIVER: &str = env!("CARGO_BIN_EXE_llrl-bootstrap");

/// The tree that these tests belong to.
fn original() -> Tree {
    Tree::find(None).unwrap()
}

/// An empty folder. It stays until the next run, so that a failure can be looked into.
fn scratch(name: &str) -> PathBuf {
    let folder = original().path("target/tmp/driver").join(name);
    files::remove(&folder).unwrap();
    files::create_folder(&folder).unwrap();
    folder
}

/// A scratch copy of the sources.
fn copy(name: &str) -> Tree {
    let (from, root) = (original(), scratch(name));
    for file in from.source_files().unwrap() {
        files::copy(&from.path(&file), &root.join(file)).unwrap();
    }
    Tree { root }
}

fn read(tree: &Tree, file: &str) -> String {
    String::from_utf8(files::read(&tree.path(file)).unwrap()).unwrap()
}

#[track_caller]
fn replace(tree: &Tree, file: &str, anchor: &str, replacement: &str) {
    let text = read(tree, file);
    assert!(
        text.matches(anchor).count() == 1,
        "this test edits `{anchor}`, which must occur once in {file}: give it another anchor"
    );
    std::fs::write(tree.path(file), text.replace(anchor, replacement)).unwrap();
}

fn stage0() -> PathBuf {
    let path = original().path(tree::STAGE0);
    assert!(
        path.is_file(),
        "stage 0 is missing: run `cargo xtask bootstrap`"
    );
    path
}

/// A command that runs in `folder`. More arguments can follow the `words`.
fn command(folder: &Path, program: impl AsRef<OsStr>, words: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words.split_whitespace()).current_dir(folder);
    command
}

fn run(folder: &Path, program: impl AsRef<OsStr>, words: &str) -> Run {
    Run::of(&mut command(folder, program, words))
}

/// Runs the driver on `tree` as if cargo were missing, which saves building stage 0 again.
fn build_without_cargo(tree: &Tree, words: &str, stage0: &Path) -> Run {
    let folder = tree.path("target/no-cargo");
    files::link("/bin/false", &folder.join("cargo")).unwrap();
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&path)));
    let mut command = command(&tree.root, DRIVER, words);
    command.env("PATH", path.unwrap());
    Run::of(command.args(["--no-install", "--stage0"]).arg(stage0))
}

/// Runs the driver on `tree`, starting from `stage0`.
fn build(tree: &Tree, words: &str, stage0: &Path) -> Run {
    let mut command = command(&tree.root, DRIVER, words);
    Run::of(command.args(["--no-install", "--stage0"]).arg(stage0))
}

/// Asserts that `compiler` works far from any tree, and that its program needs only libc and libm.
fn assert_stands_alone(compiler: &Path) {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let source = "(println! (vector/length (vector 1 2 3)))";
    std::fs::write(folder.join("main.llrl"), source).unwrap();
    run(folder, compiler, "--no-cache -o program main.llrl").ends(0, &[]);
    assert_eq!(run(folder, folder.join("program"), "").stdout, "3\n");
    let dynamic = run(folder, "readelf", "--dynamic program").stdout;
    let needed = dynamic.lines().filter(|line| line.contains("(NEEDED)"));
    let mut libraries: Vec<_> = needed
        .filter_map(|line| line.split(['[', ']']).nth(1))
        .collect();
    libraries.sort();
    // Before glibc 2.34, these were parts of libc in files of their own.
    libraries.retain(|name| !["libdl.so.2", "libpthread.so.0"].contains(name));
    assert_eq!(libraries, ["libc.so.6", "libm.so.6"]);
}

#[test]
fn programs_need_only_libc_and_libm() {
    assert_stands_alone(&stage0());
}
