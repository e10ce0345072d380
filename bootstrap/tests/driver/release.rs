//! `install` and `dist`.

use crate::TOP;
use crate::{COMPILER, ENTRY, Run, Sandbox, drifting};
use llrl_bootstrap::files;
use llrl_bootstrap::release::archive;
use llrl_bootstrap::target::Target;
use std::path::Path;
use std::process::Command;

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

#[test]
fn the_archive_names_its_crates_and_has_a_statement_of_what_was_seen() {
    let tree = Sandbox::new(COMPILER);
    tree.run("dist --out out").ends(0, &[]);
    let bytes = files::read(&tree.path(format!("out/{TOP}.tar.gz").as_str())).unwrap();
    let contents = archive::unpack(&bytes).unwrap();
    let text = |name: &str| String::from_utf8_lossy(&contents[Path::new(name)]);
    assert!(text("src/.cargo/config.toml").contains("local-registry = \"vendor\""));

    let statement = tree.read(&format!("out/{TOP}.intoto.json"));
    let statement: serde_json::Value = serde_json::from_str(&statement).unwrap();
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(statement["predicateType"], "https://slsa.dev/provenance/v1");
    let subjects = [&bytes, &contents[Path::new("bin/llrl")]];
    for (index, subject) in subjects.into_iter().enumerate() {
        let digest = &statement["subject"][index]["digest"];
        assert_eq!(digest["sha256"], files::sha256(subject));
    }
    let sources = &statement["predicate"]["buildDefinition"]["resolvedDependencies"][0];
    assert_eq!(
        sources["digest"]["sha256"],
        tree.manifest()["source_sha256"]
    );
}

#[test]
fn verify_accepts_only_the_very_archive() {
    let tree = Sandbox::new(COMPILER);
    tree.run("dist --out out").ends(0, &[]);
    let bytes = files::read(&tree.path(format!("out/{TOP}.tar.gz").as_str())).unwrap();
    let verify = |bytes: &[u8]| {
        std::fs::write(tree.path("theirs"), bytes).unwrap();
        tree.run("verify theirs")
    };
    verify(&bytes).ends(0, &["verified: this tree gives the same archive"]);
    // The time in gzip's header, which no checksum covers; the data; and the checksum.
    for at in [5, bytes.len() / 2, bytes.len() - 6] {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        verify(&changed).ends(1, &["mismatch"]);
    }
    for name in ["bin/llrl", "src/runtime/lib.rs", "src/added"] {
        let mut contents = archive::unpack(&bytes).unwrap();
        contents.insert(name.into(), b"#!/bin/sh\ntouch ran\n".into());
        verify(&archive::pack(&contents, Target::HOST).unwrap())
            .ends(1, &[&format!("but {name:?} differs\n")]);
    }
    assert!(!tree.path("ran").exists());
}
