//! `verify` and `repro`.

use crate::{COMPILER, Run, Sandbox, with_hook};
use llrl_bootstrap::default_path::operations::TABLE;
use llrl_bootstrap::tree::Tree;
use serde_json::{Value, json};

/// Written by a real bootstrap of the first release. Never regenerate it.
const FORMAT_1: &str = include_str!("../fixtures/manifest-format-1.json");

fn verify_altered(alter: impl FnOnce(&mut Value)) -> Run {
    let tree = Sandbox::new(COMPILER);
    tree.build("bootstrap").ends(0, &[]);
    let mut manifest = tree.manifest();
    alter(&mut manifest);
    tree.write("theirs.json", &manifest.to_string());
    tree.build("verify theirs.json")
}

#[test]
fn verify_reads_format_1_and_rebuilds_without_reuse() {
    let tree = Sandbox::new(COMPILER);
    tree.build("bootstrap").ends(0, &[]);
    tree.take_builders();
    let (ours, theirs): (_, Value) = (tree.manifest(), serde_json::from_str(FORMAT_1).unwrap());
    let field =
        |manifest: &Value, path: &str| manifest.pointer(path).unwrap().as_str().unwrap().to_owned();
    // Each verdict quotes the fixture, which then takes our value and so gets one step further.
    let mut text = format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n"));
    let mut step = |verdict: &str, path: &str| {
        tree.write("theirs.json", &text);
        let there = field(&theirs, path);
        tree.build("verify theirs.json").ends(1, &[verdict, &there]);
        text = text.replace(&there, &field(&ours, path));
    };
    step("other sources", "/source_sha256");
    for part in ["rustc", "cc", "linker", "libc", "libgc", "llvm"] {
        step("another toolchain", &format!("/toolchain/{part}"));
    }
    step("mismatch", "/stages/1/sha256");
    tree.write("theirs.json", &text);
    tree.take_builders();
    tree.build("verify theirs.json")
        .ends(0, &["verified: every llrl stage"]);
    assert_eq!(tree.take_builders(), ["bin", "stage1"]);
}

/// Else a later release would answer "other sources" to every earlier manifest.
#[test]
fn the_hash_of_the_sources_is_that_of_format_1() {
    let tree = Sandbox::new("(main)\n");
    for file in [
        "runtime/NOTICE",
        ".cargo/config.toml",
        TABLE,
        "llrl-src/std/prelude.llrl",
    ] {
        std::fs::remove_file(tree.path(file)).unwrap();
    }
    tree.write("runtime/lib.rs", "");
    tree.write("docs/guide.md", "no input");
    let root = tree.path("");
    assert_eq!(
        Tree { root }.source_sha256().unwrap(),
        "99b02ae6a38dfb0d4b1aecfcb23ab30e5dd14e1206ac63740d3e7267dedaf6bb"
    );
}

#[test]
fn verify_tells_the_causes_apart() {
    let hash = || json!("0".repeat(64));
    verify_altered(|theirs| theirs["source_sha256"] = hash()).ends(1, &["other sources"]);
    verify_altered(|theirs| theirs["toolchain"]["libgc"] = json!("7.6")).ends(
        1,
        &[
            "another toolchain: libgc differs",
            "7.6",
            "the code hashes agree",
        ],
    );
    verify_altered(|theirs| {
        theirs["toolchain_sha256"]["cc"] = hash();
        theirs["stages"][2]["sha256"] = hash();
        theirs["stages"][2]["code_sha256"] = hash();
    })
    .ends(
        1,
        &["another toolchain: cc differs", "the code hash differs"],
    );
    verify_altered(|theirs| theirs["stages"][1]["code_sha256"] = hash())
        .ends(1, &["mismatch", "the code hash of stage 1 differs"]);
    verify_altered(|theirs| theirs["stages"][2]["sha256"] = hash())
        .ends(1, &["mismatch", "stage 2 differs"]);
    verify_altered(|theirs| theirs["fixpoint"] = json!("failed")).ends(1, &["mismatch"]);
}

#[test]
fn a_damaged_or_later_manifest_is_a_fault() {
    verify_altered(|theirs| *theirs = json!({ "format": 4 }))
        .ends(2, &["format 4", "later release"]);
    verify_altered(|theirs| *theirs = json!([])).ends(2, &["damaged"]);
    verify_altered(|theirs| theirs["stages"] = json!([]))
        .ends(2, &["damaged", "stage 1 is missing"]);
    verify_altered(|theirs| theirs["stages"][1]["sha256"] = json!("")).ends(2, &["damaged"]);
    verify_altered(|theirs| theirs["stages"][1]["stage"] = json!(2)).ends(2, &["repeated"]);
    let tree = Sandbox::new(COMPILER);
    tree.write("cut.json", &FORMAT_1[..100]);
    tree.build("verify cut.json")
        .ends(2, &["cut.json is a damaged manifest"]);
}

#[test]
fn verify_takes_no_command_or_path_from_a_manifest() {
    let run = verify_altered(|theirs| {
        for stage in theirs["stages"].as_array_mut().unwrap() {
            stage["command"] = json!(["false"]);
            stage["path"] = json!("absent");
            stage["built_by"] = json!("false");
        }
    });
    run.ends(0, &["verified: every llrl stage"]);
}

#[test]
fn repro_passes_a_compiler_that_ignores_its_surroundings() {
    Sandbox::new(COMPILER)
        .build("repro")
        .ends(0, &["reproduced"]);
}

#[test]
fn repro_catches_each_leak_of_the_surroundings() {
    for leak in [
        "$PWD",
        "$HOME",
        "$(umask)",
        "$(stat -c %Y \"$entry\")",
        "$jobs",
        "$(echo $(ls -U llrl-src/std))",
    ] {
        let compiler = with_hook("before", &format!("generator={leak}"))
            .replace("    -o)", "    -j*) jobs=$1 ;;\n    -o)");
        let tree = Sandbox::new(&compiler);
        tree.script("bin/llrl0", &compiler);
        for name in 'a'..='p' {
            tree.write(&format!("llrl-src/std/{name}.llrl"), "");
        }
        tree.build("repro")
            .ends(1, &["fixpoint verified", "mismatch: stage 1 differs"]);
    }
}
