//! `verify` and `repro`.

use crate::{COMPILER, Run, Sandbox, with_hook};
use serde_json::{Value, json};

/// Written by the first release, for the stand-in compiler. Never regenerate it.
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
    tree.write(
        "theirs.json",
        &format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n")),
    );
    tree.build("verify theirs.json")
        .ends(0, &["verified: every llrl stage"]);
    assert_eq!(tree.take_builders(), ["bin", "stage1"]);
}

#[test]
fn verify_tells_the_causes_apart() {
    let hash = || json!("0".repeat(64));
    verify_altered(|theirs| theirs["source_sha256"] = hash()).ends(1, &["other sources"]);
    verify_altered(|theirs| theirs["toolchain"]["libgc"] = json!("7.6"))
        .ends(1, &["another toolchain: libgc differs", "7.6"]);
    verify_altered(|theirs| theirs["stages"][2]["sha256"] = hash())
        .ends(1, &["mismatch", "stage 2 differs"]);
    verify_altered(|theirs| theirs["fixpoint"] = json!("failed")).ends(1, &["mismatch"]);
}

#[test]
fn a_damaged_or_later_manifest_is_a_fault() {
    verify_altered(|theirs| *theirs = json!({ "format": 2 }))
        .ends(2, &["format 2", "later release"]);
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
        "$(date +%z)",
        "$LC_ALL",
        "$(umask)",
        "$(stat -c %Y \"$entry\")",
        "$jobs",
    ] {
        let compiler = with_hook("before", &format!("generator={leak}"))
            .replace("    -o)", "    -j*) jobs=$1 ;;\n    -o)");
        let tree = Sandbox::new(&compiler);
        tree.script("bin/llrl0", &compiler);
        tree.build("repro")
            .ends(1, &["fixpoint verified", "mismatch: stage 1 differs"]);
    }
}
