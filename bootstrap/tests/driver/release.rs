//! `install` and `dist`.

use crate::{COMPILER, ENTRY, Run, Sandbox, drifting};
use llrl_bootstrap::files;
use std::process::Command;

pub const TOP: &str = concat!("llrl-", env!("CARGO_PKG_VERSION"), "-x86_64-linux");

#[test]
fn install_delivers_a_working_stage_2() {
    let tree = Sandbox::new(COMPILER);
    tree.build("install --prefix opt")
        .ends(0, &["wrote opt/bin/llrl"]);
    assert_eq!(
        tree.read("opt/bin/llrl"),
        tree.read("target/bootstrap/stage2/llrl")
    );
    tree.run("bootstrap --stage0 opt/bin/llrl")
        .ends(0, &["fixpoint verified"]);
}

#[test]
fn only_a_verified_stage_leaves_the_tree() {
    let tree = Sandbox::new(&drifting());
    for words in [
        "install --prefix out",
        "dist --out out",
        "install --prefix out --keep-stage 1",
    ] {
        tree.build(words).ends(1, &["nothing was written"]);
        assert!(!tree.path("out").exists());
    }
}

#[test]
fn dist_is_reproducible_and_verifies_itself() {
    let [tree, other] = [Sandbox::new(COMPILER), Sandbox::new(COMPILER)];
    tree.build("dist --out out").ends(0, &[]);
    other.script(ENTRY, COMPILER);
    other.build("bootstrap -j5").ends(0, &[]);
    files::copy(&other.path("bin/llrl0"), &other.path("elsewhere/llrl0")).unwrap();
    other
        .run("dist --out out -j5 --stage0 elsewhere/llrl0")
        .ends(0, &[]);
    assert_eq!(tree.read("out/SHA256SUMS"), other.read("out/SHA256SUMS"));

    let in_out = |program: &str, arguments: [&str; 2]| {
        Run::of(
            Command::new(program)
                .args(arguments)
                .current_dir(tree.path("out")),
        )
        .ends(0, &[]);
    };
    in_out("sha256sum", ["--check", "SHA256SUMS"]);
    in_out("tar", ["xf", &format!("{TOP}.tar.gz")]);
    let top = format!("out/{TOP}");
    tree.run(&format!(
        "verify {top}/manifest.json --source {top}/src --stage0 {top}/bin/llrl"
    ))
    .ends(0, &["verified"]);
}
