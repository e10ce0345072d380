//! The release check: what takes too long for every run of the tests.
//!
//! `cargo test -p llrl-bootstrap --test driver -- --ignored` runs it.

use super::{DRIVER, assert_stands_alone, build, command, copy, original, run, scratch, stage0};
use crate::Run;
use crate::TOP;
use llrl_bootstrap::files;
use llrl_bootstrap::stages::manifest::Manifest;
use llrl_bootstrap::tree::{self, Tree};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The original tree, bootstrapped and kept from the other checks.
pub struct Verified {
    pub tree: Tree,
    pub sha256: String,
    _turn: MutexGuard<'static, ()>,
}

impl Verified {
    pub fn new() -> Verified {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let tree = original();
        run(&tree.root, DRIVER, "bootstrap").ends(0, &["fixpoint verified"]);
        let sha256 = files::sha256_of_file(&tree.path(tree::stage_path(2))).unwrap();
        Verified {
            tree,
            sha256,
            _turn,
        }
    }

    pub fn run(&self, words: &str) -> Run {
        run(&self.tree.root, DRIVER, words)
    }

    /// Runs the driver with a path after the `words`.
    fn run_on(&self, words: &str, path: &Path) -> Run {
        Run::of(command(&self.tree.root, DRIVER, words).arg(path))
    }

    /// Asserts that the programs which cargo installed in `root` reach our fixpoint on their own.
    fn assert_installed(&self, root: &Path) {
        let llrl0 = root.join("bin/llrl0");
        assert_stands_alone(&llrl0);
        let mut driver = command(Path::new("/"), root.join("bin/llrl-bootstrap"), "bootstrap");
        driver.arg("--source").arg(copy("source").root);
        Run::of(driver.arg("--stage0").arg(llrl0)).ends(0, &["fixpoint verified", &self.sha256]);
    }
}

/// The build folder that the checks share, so that the dependencies are compiled once.
const BUILD_FOLDER: &str = "target/tmp/driver/cargo";

fn cargo(folder: &Path, words: &str) -> Command {
    let mut command = command(folder, "cargo", words);
    command.env("CARGO_TARGET_DIR", original().path(BUILD_FOLDER));
    command
}

#[test]
#[ignore = "release check"]
fn repro_reproduces() {
    Verified::new().run("repro").ends(0, &["reproduced: "]);
}

#[test]
#[ignore = "release check"]
fn verify_accepts_our_manifest_and_no_altered_one() {
    let ours = Verified::new();
    let (bytes, path) = (
        files::read(&ours.tree.path(tree::MANIFEST)),
        scratch("verify").join("m"),
    );
    let mut manifest: Value = serde_json::from_slice(&bytes.unwrap()).unwrap();
    std::fs::write(&path, manifest.to_string()).unwrap();
    let verified = ours.run_on("verify", &path);
    verified.ends(0, &["verified: every llrl stage"]);
    assert!(!verified.stdout.contains("reused"), "{}", verified.stdout);

    manifest["stages"][2]["sha256"] = json!("0".repeat(64));
    std::fs::write(&path, manifest.to_string()).unwrap();
    ours.run_on("verify --stage0 target/release/llrl0", &path)
        .ends(
            1,
            &["mismatch: same sources and toolchain, but stage 2 differs"],
        );
}

#[test]
#[ignore = "release check"]
fn a_truncated_a_deleted_and_a_killed_stage_are_rebuilt() {
    let ours = Verified::new();
    let (tree, stage0) = (copy("damaged"), stage0());
    let [stage1, stage2] = [1, 2].map(|number| tree.path(tree::stage_path(number)));
    let assert_reuses = |expected: [bool; 2]| {
        build(&tree, "bootstrap", &stage0).ends(0, &["fixpoint verified", &ours.sha256]);
        let manifest = Manifest::load(&tree.path(tree::MANIFEST)).unwrap();
        let reused: Vec<bool> = manifest.llrl_stages().map(|stage| stage.reused).collect();
        assert_eq!(reused, expected);
    };

    let mut driver = command(&tree.root, DRIVER, "bootstrap --stage0");
    let mut killed = driver
        .arg(&stage0)
        .process_group(0)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(killed.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("stage 2: building")));
    // SAFETY: `killpg` takes no pointers. The group is the child's own.
    unsafe { libc::killpg(killed.id() as libc::pid_t, libc::SIGKILL) };
    assert!(!killed.wait().unwrap().success());
    assert_reuses([true, false]);
    assert_reuses([true, true]);

    let file = std::fs::File::options().write(true).open(&stage2);
    file.unwrap().set_len(100_000).unwrap();
    run(&tree.root, DRIVER, "explain 1 2").ends(
        1,
        &["has changed since it was built", "is not a whole ELF file"],
    );
    assert_reuses([true, false]);
    files::remove(&stage1).unwrap();
    assert_reuses([false, true]);
}

#[test]
#[ignore = "release check"]
fn install_gives_the_verified_compiler() {
    let (ours, prefix) = (Verified::new(), scratch("prefix"));
    ours.run_on("install --prefix", &prefix).ends(0, &[]);
    let llrl = prefix.join("bin/llrl");
    assert_eq!(files::sha256_of_file(&llrl).unwrap(), ours.sha256);
    assert_stands_alone(&llrl);
}

#[test]
#[ignore = "release check"]
fn the_archive_holds_the_whole_tree_and_rebuilds_itself() {
    let (ours, out) = (Verified::new(), scratch("dist"));
    ours.run_on("dist --out", &out).ends(0, &[]);
    run(&out, "sha256sum", "--check SHA256SUMS").ends(0, &[]);
    run(&out, "tar", &format!("xf {TOP}.tar.gz")).ends(0, &[]);
    let unpacked = Tree {
        root: out.join(TOP).join("src"),
    };
    let tracked = run(&ours.tree.root, "git", "ls-files -z");
    for file in tracked
        .ends(0, &["Cargo.toml"])
        .stdout
        .split_terminator('\0')
    {
        assert!(unpacked.path(file).is_file(), "the archive lacks {file}");
    }
    let llrl = out.join(TOP).join("bin/llrl");
    // With an empty home and no network, cargo has only the crates of the archive.
    let offline = |words: &str| {
        let mut driver = command(&unpacked.root, DRIVER, words);
        driver.env("CARGO_HOME", out.join("cargo"));
        Run::of(driver.env("CARGO_NET_OFFLINE", "true"))
    };
    offline(&format!("verify ../../{TOP}.tar.gz")).ends(0, &["gives the same archive"]);
    offline("dist --out again --stage0 ../bin/llrl").ends(0, &[]);
    ours.run_on("verify", &llrl)
        .ends(0, &["gives the same executable"]);
    let mut changed = files::read(&llrl).unwrap();
    changed[100_000] ^= 1;
    std::fs::write(&llrl, changed).unwrap();
    ours.run_on("verify", &llrl)
        .ends(1, &["mismatch: the executable differs"]);
    let sums =
        [out, unpacked.path("again")].map(|out| std::fs::read_to_string(out.join("SHA256SUMS")));
    assert_eq!(sums[0].as_ref().unwrap(), sums[1].as_ref().unwrap());
}

#[test]
#[ignore = "release check"]
fn cargo_installs_from_git() {
    let (ours, root) = (Verified::new(), scratch("from-git"));
    let changes = run(&ours.tree.root, "git", "status --porcelain").stdout;
    assert!(
        changes.is_empty(),
        "this installs the last commit, so commit first:\n{changes}"
    );
    // What an earlier run has built there may come from another commit.
    files::remove(&ours.tree.path(BUILD_FOLDER)).unwrap();
    let mut install = cargo(Path::new("/"), "install llrl-stage0 llrl-bootstrap --git");
    install.arg(format!("file://{}", ours.tree.root.display()));
    Run::of(install.arg("--root").arg(&root)).ends(0, &[]);
    ours.assert_installed(&root);
}

#[test]
#[ignore = "release check"]
fn cargo_installs_from_the_crates_and_names_missing_packages() {
    const LIBRARIES: [&str; 3] = ["boehm_gc-sys", "llrl-runtime", "llrl-src"];
    const PROGRAMS: [&str; 2] = ["llrl-stage0", "llrl-bootstrap"];
    let ours = Verified::new();
    let words = "package --workspace --allow-dirty --no-verify";
    Run::of(&mut cargo(&ours.tree.root, words)).ends(0, &[]);
    // Outside the tree, or cargo would take the crates for parts of its workspace.
    let outside = tempfile::tempdir().unwrap();
    let (folder, root) = (outside.path(), scratch("from-crates"));
    let versioned = |name: &str| format!("{name}-{}", env!("CARGO_PKG_VERSION"));
    for name in LIBRARIES.iter().chain(&PROGRAMS) {
        let file = format!("{BUILD_FOLDER}/package/{}.crate", versioned(name));
        Run::of(command(folder, "tar", "xf").arg(ours.tree.path(file))).ends(0, &[]);
    }
    let install = |program: &str| {
        let mut install = cargo(folder, "install --path");
        install.arg(versioned(program)).arg("--root").arg(&root);
        // The unpacked crates stand in for a registry.
        for name in LIBRARIES.iter().filter(|_| program == "llrl-stage0") {
            install.arg(format!(
                "--config=patch.crates-io.{name}.path='{}'",
                versioned(name)
            ));
        }
        install
    };

    let nowhere = scratch("nowhere");
    for (variable, package) in [
        ("PKG_CONFIG_LIBDIR", "libgc-dev"),
        ("LLVM_SYS_221_PREFIX", "llvm-22-dev"),
    ] {
        Run::of(install("llrl-stage0").env(variable, &nowhere))
            .ends(101, &[&format!("On Debian, install {package}")]);
    }
    for program in PROGRAMS {
        Run::of(&mut install(program)).ends(0, &[]);
    }
    drop(outside);
    ours.assert_installed(&root);
}
