//! What a stranger can compare a release with: the list of releases, signatures, and the commit.

use crate::TOP;
use crate::{COMPILER, ENTRY, Run, Sandbox, with_hook};
use llrl_bootstrap::release::list;
use llrl_bootstrap::stages::manifest::Manifest;
use llrl_bootstrap::tree::{self, Tree};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Command;

/// Runs a tool of the machine at the root of the tree.
fn tool(tree: &Sandbox, words: &[&str]) -> String {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(tree.path(""));
    Run::of(&mut command).ends(0, &[]).stdout.clone()
}

/// Lists the tree as 9.0.0, and gives the manifest of that. The stand-ins pass for pinned tools.
fn add_to_list(sandbox: &Sandbox) -> (Tree, Manifest) {
    sandbox.run("bootstrap").ends(0, &[]);
    let tree = Tree {
        root: sandbox.path(""),
    };
    let mut built = Manifest::load(&tree.path(tree::MANIFEST)).unwrap();
    assert!(list::add(&tree, "9.0.0", None, &built, [].into()).is_err());
    built.identity.pinned = true;
    list::add(&tree, "9.0.0", None, &built, [].into()).unwrap();
    (tree, built)
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "releases are listed on x86-64")]
fn a_bootstrap_of_listed_sources_matches_the_release_or_fails() {
    let tree = Sandbox::new(COMPILER);
    let (_, built) = add_to_list(&tree);
    tree.run("bootstrap")
        .ends(0, &["matches release 9.0.0: its sources and its code;"])
        .concludes(0, "fixpoint verified");
    assert_eq!(tree.run("bootstrap --json").json()["release"], "9.0.0");

    let (listed, other) = (tree.read(list::PATH), "0".repeat(64));
    tree.write(
        list::PATH,
        &listed.replace(built.code_sha256().unwrap(), &other),
    );
    let texts = [
        "release 9.0.0, and the build does not match",
        &other,
        "nothing was written",
    ];
    tree.run("install --prefix out").ends(1, &texts);
    assert_eq!(tree.manifest()["fixpoint"], "failed");

    tree.write(ENTRY, &with_hook("after", "# edited"));
    let run = tree.run("bootstrap");
    assert!(
        !run.ends(0, &[]).stdout.contains("release"),
        "{}",
        run.stdout
    );
    for damaged in [
        &listed[..50],
        &listed.replace(&built.source_sha256, "short"),
    ] {
        tree.write(list::PATH, damaged);
        tree.run("bootstrap").ends(2, &["releases.json is damaged"]);
    }
}

#[test]
fn a_pinned_bootstrap_must_also_give_each_listed_file() {
    let sandbox = Sandbox::new(COMPILER);
    let (tree, built) = add_to_list(&sandbox);
    let release = list::release_of(&tree).unwrap().unwrap();
    assert_eq!(release.differences(&built), "");
    for (pointer, what) in [
        ("/stages/2/sha256", "the compiler differs"),
        ("/runtime_sha256", "the runtime differs"),
        ("/default_path/sha256", "chibi's compiler differs"),
    ] {
        let mut other = json!(built);
        *other.pointer_mut(pointer).unwrap() = json!("0".repeat(64));
        let mut other: Manifest = serde_json::from_value(other).unwrap();
        assert!(release.differences(&other).starts_with(what));
        other.identity.pinned = false;
        assert_eq!(release.differences(&other), "");
    }
}

#[test]
fn the_list_agrees_with_the_manifest_of_0_1_0_and_the_readme_has_no_hash() {
    let tree = Tree::find(None).unwrap();
    let fixture = tree.path("bootstrap/tests/fixtures/manifest-format-2.json");
    let (built, listed) = (Manifest::load(&fixture), list::load(&tree).unwrap());
    let built = built.unwrap();
    assert_eq!(listed[0].source_sha256, built.source_sha256);
    assert_eq!(listed[0].differences(&built), "");
    let readme = std::fs::read_to_string(tree.path("README.md")).unwrap();
    let mut words = readme.split(|it: char| !it.is_ascii_hexdigit());
    assert_eq!(words.find(|word| word.len() >= 12), None);
}

#[test]
fn only_a_file_that_a_listed_key_has_signed_is_verified() {
    let tree = Sandbox::new(COMPILER);
    for name in ["ours", "other"] {
        tool(
            &tree,
            &["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name],
        );
        let line = format!("{name}@example.org {}", tree.read(&format!("{name}.pub")));
        tree.write(&format!("{name}.signers"), &line.replace('\n', "\r\n"));
    }
    tree.run("dist --out out --sign absent")
        .ends(2, &["--sign absent: no such file"]);
    tree.run("dist --out out --sign bin/cc")
        .ends(2, &["cannot sign with bin/cc"]);
    assert!(!tree.path("out").exists());
    tree.run("dist --out out --sign ours").ends(0, &[]);
    let by_hand = "ssh-keygen -Y verify -f ours.signers -I ours@example.org -n file \
                   -s out/SHA256SUMS.sig < out/SHA256SUMS";
    tool(&tree, &["sh", "-c", by_hand]);

    let (archive, statement) = (
        format!("out/{TOP}.tar.gz"),
        format!("out/{TOP}.intoto.json"),
    );
    let verify =
        |file: &str, key: &str| tree.run(&format!("verify {file} --signers {key}.signers"));
    for file in [&archive, &statement] {
        verify(file, "ours")
            .concludes(0, "verified")
            .ends(0, &["signed by ours@example.org"]);
        verify(file, "other").concludes(1, "not signed");
    }
    tree.run(&format!("verify {archive}"))
        .ends(0, &["not checked: its signature"]);
    verify(&archive, "absent").ends(2, &["--signers absent.signers: no such file"]);
    let (pipe, mut keys) = std::io::pipe().unwrap();
    keys.write_all(tree.read("ours.signers").as_bytes())
        .unwrap();
    drop(keys);
    Run::of(
        tree.command(&format!("verify {archive} --signers /dev/stdin"))
            .stdin(pipe),
    )
    .ends(0, &["signed by ours@example.org"]);
    tree.run(&format!("verify {archive} --signers ours.pub"))
        .ends(1, &["(ours.pub:1: "]);
    tree.write(&statement, &(tree.read(&statement) + " "));
    verify(&statement, "ours").concludes(1, "not signed");

    // A true signature does not stand in for the rebuild, and does not outlive its file.
    tree.write("docs/guide.md", "new");
    verify(&archive, "ours").concludes(1, "mismatch");
    tree.run("dist --out out").ends(0, &[]);
    verify(&archive, "ours").concludes(1, "not signed: there is no");
    tree.run("dist --out out --sign ours").ends(0, &[]);
    std::fs::remove_file(tree.path(&archive)).unwrap();
    tree.write("docs/guide.md", "newer");
    tree.run("dist --out out").ends(0, &[]);
    verify(&archive, "ours").concludes(1, "not signed: there is no");
}

#[test]
fn the_statement_names_the_commit_of_a_clean_tree_alone() {
    let tree = Sandbox::new(COMPILER);
    let name = format!("out/{TOP}.intoto.json");
    let named = || {
        tree.run("dist --out out").ends(0, &[]);
        let statement: Value = serde_json::from_str(&tree.read(&name)).unwrap();
        let sources = &statement["predicate"]["buildDefinition"]["resolvedDependencies"][0];
        sources["digest"]["gitCommit"].as_str().map(str::to_owned)
    };
    assert_eq!(named(), None);
    tree.write(".gitignore", "*.ignored\n");
    tree.git("init -q");
    tree.git("add .gitignore .cargo llrl-src runtime");
    tree.git("commit -qm All");
    let commit = tree.git("rev-parse HEAD").trim().to_owned();
    for changed in ["runtime/NOTICE", "llrl-src/std/new.ignored"] {
        tree.write(changed, "changed");
        assert_eq!(named(), None);
        tree.git("checkout -q .");
        tree.git("clean -qfX");
    }
    assert_eq!(named().as_ref(), Some(&commit));

    let verify = |file: &str| tree.run(&format!("verify {file}"));
    verify(&name).ends(0, &["gives the same statement\n"]);
    tree.write("false", &tree.read(&name).replace(&commit, &"0".repeat(40)));
    verify("false")
        .concludes(1, "mismatch")
        .ends(1, &["gitCommit differs"]);
    std::fs::remove_dir_all(tree.path(".git")).unwrap();
    verify(&name).ends(0, &["but for its commit, which is only claimed"]);
}
