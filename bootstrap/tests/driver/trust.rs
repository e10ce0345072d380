//! A verified stage holds only what the tree's sources give.

use crate::{COMPILER, ENTRY, Run, Sandbox, drifting, with_hook};
use llrl_bootstrap::files;

const STAGE2: &str = "target/bootstrap/stage2/llrl";

#[test]
fn each_stage_is_given_the_runtime_and_the_std_of_the_tree() {
    let tree = Sandbox::new(COMPILER);
    tree.script("old", &with_hook("after", "# an older compiler"));
    for text in ["first", "edited"] {
        tree.write("runtime/lib.rs", text);
        tree.run("bootstrap --stage0 old")
            .ends(0, &["fixpoint verified", "own stage 0 leads to the same"]);
        assert!(tree.read(STAGE2).ends_with(&format!("# runtime: {text}\n")));
        let manifest = tree.manifest();
        assert_eq!(manifest["runtime_sha256"], files::sha256(text.as_bytes()));
        let command = manifest["stages"][2]["command"].to_string();
        assert!(command.contains(r#""--std","llrl-src""#), "{command}");
    }
}

#[test]
fn a_runtime_that_was_altered_after_its_build_is_built_again() {
    let tree = Sandbox::new(COMPILER);
    tree.run("bootstrap").ends(0, &[]);
    let honest = tree.read(STAGE2);
    for file in ["target/elsewhere/libllrt.a", llrl_bootstrap::tree::RUNTIME] {
        tree.write(file, "altered");
        tree.run("bootstrap --force").ends(0, &[]);
        assert_eq!(tree.read(STAGE2), honest);
    }
}

#[test]
fn a_given_compiler_that_hands_itself_on_is_caught() {
    let tree = Sandbox::new(COMPILER);
    // Whatever it is asked to build, it writes itself. That is a perfect fixpoint.
    let code = r#"[ "$output" ] && exec cp "$0" "$output""#;
    tree.script("given", &with_hook("before", code));
    for words in ["bootstrap", "dist --out out"] {
        tree.run(&format!("{words} --allow-drift --stage0 given"))
            .ends(1, &["--stage0 has put something into the stages"]);
        assert_eq!(tree.manifest()["fixpoint"], "failed");
    }
    assert!(!tree.path("out").exists());
}

#[test]
fn a_stage_0_that_lags_can_still_be_the_witness() {
    let tree = Sandbox::new(&drifting());
    tree.script("given", &drifting());
    tree.run("bootstrap --stage0 given")
        .ends(0, &["fixpoint verified"]);
    assert_eq!(tree.manifest()["witnesses"].as_array().unwrap().len(), 2);
}

#[test]
fn without_a_witness_the_result_is_unverified() {
    let assert_unverified = |tree: &Sandbox, cause: &str| {
        tree.script("given", COMPILER);
        tree.run("bootstrap --stage0 given")
            .ends(0, &["unverified: stage 1 = stage 2, but", cause]);
        let manifest = tree.manifest();
        assert_eq!(manifest["fixpoint"], "unverified");
        assert!(manifest["reason"].as_str().unwrap().contains(cause));
        tree.run("install --prefix out --stage0 given")
            .ends(1, &["nothing was written"]);
    };
    let tree = Sandbox::new(COMPILER);
    tree.write("rust-stage0/main", "#!/bin/sh\necho no such form; exit 1\n");
    assert_unverified(&tree, "no such form");
    tree.tool("cargo", "exit 127");
    assert_unverified(&tree, "without cargo");
}

#[test]
fn only_listed_variables_reach_a_build() {
    let compiler = with_hook("before", "env >> seen");
    let tree = Sandbox::new(&compiler);
    let cargo = crate::CARGO.replace("out=target/", "env >> seen\nout=target/");
    tree.script("bin/cargo", &cargo);
    let mut command = tree.command("bootstrap");
    for name in [
        "LD_RUN_PATH",
        "CARGO_BUILD_TARGET",
        "RUSTFLAGS",
        "RUSTC_WRAPPER",
        "LLRL_VERIFY",
        "LC_ALL",
        "TZ",
    ] {
        command.env(name, "leaked");
    }
    Run::of(command.env("LIBRARY_PATH", "chosen")).ends(0, &[]);
    let seen = tree.read("seen");
    assert!(seen.contains("LIBRARY_PATH=chosen") && !seen.contains("leaked"));
    assert_eq!(tree.manifest()["environment"]["LIBRARY_PATH"], "chosen");
    tree.take_builders();
    tree.run("bootstrap").ends(0, &[]);
    assert_eq!(tree.take_builders(), ["release", "stage1"]);
}

#[test]
fn cc_is_honoured_and_recorded() {
    let compiler = with_hook("before", "generator=$(cc)");
    let tree = Sandbox::new(&compiler);
    tree.script("bin/llrl0", &compiler);
    tree.tool("wrapper", r#"echo "wrapped $1 $(cc)""#);
    let words = "wrapper 'a $word'";
    Run::of(tree.command("bootstrap").env("CC", words)).ends(0, &[]);
    assert!(tree.read(STAGE2).contains("by wrapped a $word cc 1.0\n"));
    let manifest = tree.manifest();
    assert_eq!(manifest["environment"]["CC"], words);
    let hash = files::sha256_of_file(&tree.path("bin/wrapper")).unwrap();
    assert_eq!(manifest["toolchain_sha256"]["cc"], hash);
    Run::of(tree.command("bootstrap").env("CC", "absent")).ends(2, &["CC is absent"]);
}

#[test]
fn a_tool_that_changes_under_its_version_is_another_toolchain() {
    let tree = Sandbox::new(COMPILER);
    tree.run("bootstrap").ends(0, &[]);
    tree.take_builders();
    tree.write("lib/libgc.a", "patched");
    tree.run("bootstrap").ends(0, &[]);
    assert_eq!(tree.take_builders(), ["release", "stage1"]);
    let hash = files::sha256(b"patched");
    assert_eq!(tree.manifest()["toolchain_sha256"]["libgc.a"], hash);
}

#[test]
fn the_code_hash_follows_the_compiler_and_not_the_runtime() {
    let tree = Sandbox::new(COMPILER);
    let code = || {
        let run = tree.run("bootstrap");
        let hash = tree.manifest()["stages"][2]["code_sha256"].take();
        run.ends(0, &[hash.as_str().unwrap()]);
        hash
    };
    let first = code();
    tree.write("runtime/lib.rs", "edited");
    assert_eq!(code(), first);
    tree.write(ENTRY, &with_hook("after", "# edited"));
    assert_ne!(code(), first);
}
