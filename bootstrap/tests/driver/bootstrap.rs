//! Verdicts, reuse, the lock, and explanations.

use crate::{COMPILER, ENTRY, Run, Sandbox, drifting, with_hook};
use llrl_bootstrap::files;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const STAGE1: &str = "target/bootstrap/stage1/llrl";
const STAGE2: &str = "target/bootstrap/stage2/llrl";

#[test]
fn agreeing_twins_reach_the_fixpoint() {
    let tree = Sandbox::new(COMPILER);
    let run = tree.build("bootstrap");
    let hash = files::sha256_of_file(&tree.path(STAGE2)).unwrap();
    run.ends(0, &["fixpoint verified", "peak memory", &hash]);
    assert_eq!(tree.take_builders(), ["bin", "stage1"]);
    let manifest = tree.manifest();
    assert_eq!(manifest["format"], 3);
    assert_eq!(manifest["fixpoint"], "identical");
    assert_eq!(manifest["toolchain"]["llvm"], "22.1.0");
    let stage2 = &manifest["stages"][2];
    assert_eq!(stage2["sha256"], hash);
    assert_eq!(stage2["built_by"], STAGE1);
    assert_eq!(stage2["bytes"], tree.read(STAGE2).len());
    assert!(stage2["peak_rss_bytes"].as_u64().unwrap() > 0);
}

#[test]
fn the_command_in_the_manifest_builds_its_stage() {
    let tree = Sandbox::new(COMPILER);
    let stage = tree.build("bootstrap --json").json()["stages"][2].take();
    let words: Vec<String> = serde_json::from_value(stage["command"].clone()).unwrap();
    files::remove(&tree.path(STAGE2)).unwrap();
    let mut command = Command::new(tree.path(&words[0]));
    Run::of(
        command
            .args(&words[1..])
            .current_dir(tree.path(""))
            .env("LLRL_CACHE", "."),
    )
    .ends(0, &[]);
    assert_eq!(
        stage["sha256"],
        files::sha256_of_file(&tree.path(STAGE2)).unwrap()
    );
}

#[test]
fn each_stage_has_an_empty_cache_of_its_own() {
    let tree = Sandbox::new(COMPILER);
    tree.build("bootstrap --stages 3")
        .ends(0, &["stage 1 = stage 2 = stage 3"]);
    tree.build("bootstrap --force").ends(0, &[]);
    let log = tree.read("builds.log");
    assert_eq!(
        log.lines().filter(|line| line.ends_with(" 0")).count(),
        5,
        "{log}"
    );
}

#[test]
fn disagreeing_twins_are_explained() {
    let tree = Sandbox::new(&drifting());
    let explanation = [
        "first in pass late",
        "open rust-stage0/src/lower/late.rs and llrl-src/compiler/lower/late.llrl",
        "in module ~/lower",
        "in function ~/lower:signed",
        "-  ret original\n+  ret changed",
    ];
    tree.build("bootstrap")
        .ends(1, &["the twins disagree", "--allow-drift"])
        .ends(1, &explanation);
    assert_eq!(tree.take_builders(), ["bin", "stage1", "stage2"]);
    assert_eq!(tree.manifest()["fixpoint"], "failed");
    tree.run("explain 1 2").ends(1, &explanation);
    tree.run("explain").ends(1, &explanation);
    tree.run("explain 2 3").ends(0, &["identical"]);
    tree.build("bootstrap --allow-drift")
        .ends(0, &["converged"]);
    assert_eq!(tree.manifest()["fixpoint"], "converged");
}

#[test]
fn a_stage_2_that_cannot_build_is_explained_without_its_errors() {
    let hook =
        "grep -qx '# translated by changed' \"$0\" && { echo 'error[type]: false' >&2; exit 1; }";
    let tree = Sandbox::new(&drifting().replace("# before\n", &format!("{hook}\n")));
    for words in ["bootstrap", "bootstrap --allow-drift"] {
        let run = tree.build(words);
        run.ends(
            1,
            &[
                "(stage 1 ≠ stage 2), and stage 2 cannot build",
                "first in pass late",
            ],
        );
        assert!(!run.stdout.contains("error[type]"), "{}", run.stdout);
    }
    assert!(
        tree.read("target/bootstrap/stage3/build.log")
            .contains("error[type]")
    );
}

#[test]
fn a_stage_1_that_cannot_build_is_compared_on_the_std_that_it_accepts() {
    let hook = r#"if [ "$entry" = llrl-src/compiler/main.llrl ] || grep -qs std/refused "$entry"; then
                    printf 'error[macro]: first\n\nerror[macro]: second\n' >&2; exit 1
                  fi
                  [ "$phase" = resolved ] && echo wrong"#;
    let tree = Sandbox::new(&with_hook("before", hook));
    tree.write("llrl-src/std/refused.llrl", "");
    let run = tree.run("bootstrap");
    run.ends(
        1,
        &["stage 2 was not built", "first\n", "first in pass resolved"],
    );
    assert!(!run.stdout.contains("second"), "{}", run.stdout);
}

#[test]
fn a_fault_in_resolve_is_put_down_to_the_file_that_changed() {
    let tree = Sandbox::new(COMPILER);
    for module in ["resolve/expr", "resolve/hidden", "specialize/expr"] {
        for file in llrl_bootstrap::tree::twin_files(module) {
            tree.write(&file, "");
        }
    }
    tree.run("bootstrap").ends(0, &[]);
    let hook = "[ \"$phase\" = resolved ] && echo wrong";
    tree.write(
        ENTRY,
        &drifting().replace("# before\n", &format!("{hook}\n")),
    );
    for module in ["resolve/hidden", "specialize/expr"] {
        tree.write(&format!("llrl-src/compiler/{module}.llrl"), "edited");
    }
    let expected = "first in pass resolved\n  open rust-stage0/src/resolve/hidden.rs and \
                    llrl-src/compiler/resolve/hidden.llrl\n  at line";
    tree.run("bootstrap").ends(1, &[expected]);
    tree.run("explain").ends(1, &[expected]);
}

#[test]
fn an_unstable_compiler_fails_even_with_drift_allowed() {
    let tree = Sandbox::new(&with_hook("before", "generator=$$"));
    tree.build("bootstrap --allow-drift").ends(
        1,
        &["the compiler is unstable", "in function ~/lower:signed"],
    );
    assert_eq!(tree.manifest()["fixpoint"], "failed");
}

#[test]
fn a_third_stage_that_differs_fails() {
    let tree = Sandbox::new(&with_hook(
        "before",
        "case $0 in */stage2/*) generator=late ;; esac",
    ));
    tree.build("bootstrap").ends(0, &[]);
    tree.build("bootstrap --stages 3")
        .ends(1, &["the compiler is unstable"]);
}

#[test]
fn a_failed_or_missing_stage_shows_its_log() {
    for (code, cause) in [
        ("exit 3", "exit status: 3"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("exit 0", "did not write"),
        (": > \"$output\"; exit 0", "did not write"),
        ("echo >> \"$entry\"", "the sources changed"),
    ] {
        let tree = Sandbox::new(COMPILER);
        tree.build("bootstrap").ends(0, &[]);
        tree.write(
            ENTRY,
            &with_hook("before", &format!("echo the log >&2; {code}")),
        );
        tree.build("bootstrap")
            .ends(1, &["stage 2 was not built", cause, "the log"]);
        assert_eq!(tree.manifest()["fixpoint"], "failed");
    }
}

#[test]
fn stages_are_reused_by_their_inputs_and_not_by_time() {
    let tree = Sandbox::new(COMPILER);
    let rebuilt_by = |words| {
        tree.build(words).ends(0, &["fixpoint verified"]);
        tree.take_builders()
    };
    rebuilt_by("bootstrap");
    tree.write(ENTRY, COMPILER);
    assert!(rebuilt_by("bootstrap -j7").is_empty());
    assert_eq!(tree.manifest()["stages"][2]["reused"], true);
    assert_eq!(rebuilt_by("bootstrap --force"), ["bin", "stage1"]);
    tree.write("llrl-src/std/new.llrl", "");
    assert_eq!(rebuilt_by("bootstrap"), ["bin", "stage1"]);
    tree.tool("ld", "echo ld 2.0");
    assert_eq!(rebuilt_by("bootstrap"), ["bin", "stage1"]);
    tree.script("bin/llrl0", &with_hook("after", "# another stage 0"));
    assert_eq!(rebuilt_by("bootstrap"), ["bin", "release"]);
}

#[test]
fn the_files_of_editors_are_no_inputs() {
    let tree = Sandbox::new(COMPILER);
    tree.build("bootstrap").ends(0, &[]);
    tree.take_builders();
    for name in ["main.llrl~", "#main.llrl#", ".main.llrl.swp"] {
        tree.write(&format!("llrl-src/compiler/{name}"), "");
    }
    std::os::unix::fs::symlink("nowhere", tree.path("llrl-src/compiler/.#main.llrl")).unwrap();
    tree.build("bootstrap").ends(0, &[]);
    assert!(tree.take_builders().is_empty());
}

#[test]
fn stage_0_goes_by_hashes_though_cargo_does_not() {
    const STAGE0: &str = "target/release/llrl0";
    let tree = Sandbox::new(COMPILER);
    let reuses_stage0 = |words: &str| {
        tree.run(words).ends(0, &["fixpoint verified"]);
        assert_eq!(tree.read(STAGE0), tree.read("rust-stage0/main"));
        tree.manifest()["stages"][0]["reused"] == true
    };
    tree.write("rust-stage0/main", COMPILER);
    assert!(!reuses_stage0("bootstrap"));
    tree.write(ENTRY, &with_hook("after", "# edited"));
    assert!(reuses_stage0("bootstrap"));
    tree.write("rust-stage0/main", &with_hook("after", "# edited"));
    assert!(!reuses_stage0("bootstrap"));
    tree.script(STAGE0, &COMPILER[..20]);
    assert!(!reuses_stage0("bootstrap"));
    assert!(!reuses_stage0("verify target/bootstrap/manifest.json"));

    tree.write("rust-stage0/main", "(");
    tree.run("bootstrap").ends(1, &["stage 0 was not built"]);
    tree.run("bootstrap --keep-stage 0")
        .ends(0, &["unverified"]);
}

#[test]
fn a_truncated_or_deleted_stage_is_not_reused() {
    let tree = Sandbox::new(COMPILER);
    tree.build("bootstrap").ends(0, &[]);
    tree.take_builders();
    tree.script(STAGE1, &COMPILER[..20]);
    tree.run("explain 1 2")
        .ends(1, &["has changed since it was built", "20 now"]);
    tree.build("bootstrap --keep-stage 1")
        .ends(2, &["cannot keep stage 1"]);
    tree.build("bootstrap").ends(0, &[]);
    assert_eq!(tree.take_builders(), ["bin"]);
    files::remove(&tree.path(STAGE2)).unwrap();
    tree.run("explain 1 2").ends(2, &["cannot read"]);
    tree.build("bootstrap").ends(0, &[]);
    assert_eq!(tree.take_builders(), ["stage1"]);
}

#[test]
fn a_kept_stage_gives_an_unverified_result() {
    let tree = Sandbox::new(COMPILER);
    tree.build("bootstrap").ends(0, &[]);
    tree.take_builders();
    tree.write(ENTRY, &with_hook("after", "# edited"));
    tree.build("bootstrap --keep-stage 1")
        .ends(0, &["unverified"]);
    assert_eq!(tree.take_builders(), ["stage1"]);
    assert_eq!(tree.manifest()["fixpoint"], "unverified");
    tree.build("bootstrap").ends(0, &["fixpoint verified"]);
    assert_eq!(tree.take_builders(), ["bin", "stage1"]);
}

#[test]
fn a_stage_can_be_the_next_stage_0() {
    let tree = Sandbox::new(&drifting());
    tree.build("bootstrap --allow-drift")
        .ends(0, &["converged"]);
    for stage in [STAGE2, STAGE1] {
        tree.run(&format!("bootstrap --force --stage0 {stage}"))
            .ends(0, &["fixpoint verified"]);
    }
}

#[test]
fn after_a_kill_the_next_run_waits_for_the_orphan_and_is_right() {
    let tree = Sandbox::new(COMPILER);
    let stall = "if [ -p started ]; then echo > started; read line < resume; echo junk > \"$output\"; exit; fi";
    tree.script("bin/llrl0", &with_hook("before", stall));
    Run::of(Command::new("mkfifo").args([tree.path("started"), tree.path("resume")])).ends(0, &[]);
    let start = || {
        let mut command = tree.command("bootstrap --stage0 bin/llrl0");
        command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut first = start();
    tree.read("started");
    first.kill().unwrap();
    first.wait().unwrap();
    files::remove(&tree.path("started")).unwrap();

    let mut second = start();
    let mut lines = BufReader::new(second.stderr.take().unwrap()).lines();
    let line = lines.next().unwrap().unwrap();
    std::fs::write(tree.path("resume"), "\n").unwrap();
    assert!(second.wait().unwrap().success());
    assert!(line.contains("waiting for another run"), "{line}");
    assert_eq!(tree.read(STAGE1), tree.read(STAGE2));
    assert!(tree.read(STAGE1).starts_with(COMPILER));
}

#[test]
fn equal_dumps_lead_to_sections_and_symbols() {
    let tree = Sandbox::new(COMPILER);
    for (name, value) in [("a", 1), ("b", 2)] {
        tree.write(
            "main.c",
            &format!("int planted(void) {{ return {value}; }} int main() {{ return 0; }}"),
        );
        Run::of(
            Command::new("cc")
                .args(["main.c", "-o", name])
                .current_dir(tree.path("")),
        )
        .ends(0, &[]);
    }
    let run = tree.run("explain a b");
    run.ends(
        1,
        &[
            "every dump",
            "  .text\n",
            "symbols that differ: 1\n  planted\n",
        ],
    );
}

#[test]
fn usage_faults_are_status_2() {
    let tree = Sandbox::new(COMPILER);
    tree.run("bootstrap --source bin")
        .ends(2, &["not an llrl source tree"]);
    tree.run("bootstrap --stage0 absent")
        .ends(2, &["no such file"]);
    tree.run(&format!("bootstrap --stage0 {ENTRY}"))
        .ends(2, &["not an executable"]);
    tree.run("bootstrap --stages 4").ends(2, &["--stages"]);
    assert!(tree.run("bootstrap --json --stage0 absent").json()["error"].is_string());
}

#[test]
fn the_tree_is_found_from_a_folder_inside_it() {
    let tree = Sandbox::new(COMPILER);
    let mut command = tree.command("bootstrap --stage0 ../../bin/llrl0");
    Run::of(command.current_dir(tree.path("llrl-src/compiler"))).ends(0, &["fixpoint verified"]);
    assert_eq!(tree.manifest()["stages"][0]["path"], "bin/llrl0");
}
