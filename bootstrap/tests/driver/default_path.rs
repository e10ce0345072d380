//! The checks of chibi, the linker and std, on stand-ins. `real/default_path` has the real ones.

use crate::{COMPILER, Sandbox, drifting, with_hook};
use llrl_bootstrap::default_path::{FOLDER, operations};
use llrl_bootstrap::files;

/// The builds of the compiler that the checks have made since the last call.
fn take_builds(tree: &Sandbox) -> Vec<String> {
    let log = tree.read("default-path.log");
    tree.write("default-path.log", "");
    let builder = |line: &str| Some(line.split("/bootstrap/").nth(1)?.split('/').next()?.into());
    log.lines().filter_map(builder).collect()
}

#[test]
fn the_manifest_has_the_compiler_that_chibi_built() {
    let tree = Sandbox::new(COMPILER);
    let run = tree.run("bootstrap");
    let hash = files::sha256_of_file(&tree.path(FOLDER).join("llrl")).unwrap();
    run.ends(0, &[&hash, "default path: chibi's compiler builds itself"]);
    let manifest = tree.manifest();
    assert_eq!(manifest["default_path"]["sha256"], hash);
    let code = &manifest["stages"][2]["code_sha256"];
    assert_eq!(manifest["default_path"]["code_sha256"], *code);
}

#[test]
fn the_checks_are_reused_only_for_the_same_inputs() {
    let tree = Sandbox::new(COMPILER);
    let builds = |words| {
        tree.run(words).ends(0, &["fixpoint verified"]);
        take_builds(&tree)
    };
    assert_eq!(builds("bootstrap"), ["stage1", "default-path"]);
    assert!(builds("bootstrap").is_empty());
    assert_eq!(tree.manifest()["default_path"]["reused"], true);
    assert_eq!(builds("bootstrap --force -j1"), ["stage2", "default-path"]);
    // The stand-in's stages do not change with std.
    tree.write("llrl-src/std/io/new.llrl", "");
    assert_eq!(builds("bootstrap").len(), 2);
    let imports = tree.read(&format!("{FOLDER}/all-of-std.llrl"));
    assert!(imports.ends_with("(import \"std/io/new\")\n(import \"std/prelude\")\n"));
}

#[test]
fn after_a_drift_the_last_stage_is_the_one_that_is_checked() {
    let only_in = |stage: &str| {
        let fault = format!("case $0:$phase in */{stage}/*:nothing) exit 1 ;; esac\n");
        let tree = Sandbox::new(&drifting().replace("# before\n", &fault));
        tree.run("bootstrap --allow-drift")
    };
    only_in("stage1").ends(0, &["converged"]);
    only_in("stage2").ends(1, &["the default path is broken"]);
}

#[test]
fn each_fault_of_the_default_path_fails_and_is_named() {
    // Each pattern is matched with `BACK_END:PHASE:PROGRAM:ENTRY:OUTPUT`.
    let crash = r#"sed -i '1a kill -SEGV $$' "$output""#;
    for (pattern, fault, cause) in [
        (
            "*:all-of-std.llrl:",
            "echo in regex; exit 1",
            "std does not type-check",
        ),
        ("chibi:program:hello*::?*", crash, "hello.llrl` (signal: 11"),
        (
            "chibi:program:hello*::?*",
            "chmod -x $output",
            "does not run",
        ),
        (
            "*:program:tour*::?*",
            "sed -i /caught/d $output",
            "expected: caught",
        ),
        (
            "*:program:tour*::?*",
            "sed -i /^exit/d $output",
            "should with 101",
        ),
        (
            "chibi:program:tour*::?*",
            "sed -i '1a echo frame >&2' $output",
            "chibi: frame",
        ),
        (
            "chibi:program:operations*",
            "echo echo ge.f >> $output",
            "chibi: ge.f",
        ),
        (
            "*:program:operations*",
            crash,
            "operations.llrl` ends with signal: 11",
        ),
        ("*:nothing:::", "exit 1", "a new package does not work"),
        (
            "*/llrl-again",
            "echo >> $output",
            "does not build itself to the same bytes",
        ),
        (
            "*/default-path/llrl",
            crash,
            "that chibi built does not work",
        ),
        (
            "*/code.ll",
            "echo >> $output",
            "generates other code than stage 2",
        ),
    ] {
        let subject = "$back_end:$phase:$program:$entry:$output";
        let hook = format!("case {subject} in {pattern}) {fault} ;; esac");
        let tree = Sandbox::new(&with_hook("after", &hook));
        let texts = ["stage 1 = stage 2, but the default path is broken", cause];
        // The second run must not take the first for a success.
        tree.run("bootstrap").ends(1, &texts);
        tree.run("install --prefix out").ends(1, &texts);
        assert_eq!(tree.manifest()["fixpoint"], "failed");
        assert!(!tree.path("out").exists());
    }
}

#[test]
fn a_new_op_is_tried_or_stops_the_bootstrap() {
    let tree = Sandbox::new(COMPILER);
    let table = r#"[(| "integer.rotate" "integer.turn") (direct "iii" op:rotate)] ; "comment""#;
    tree.write(operations::TABLE, table);
    tree.run("bootstrap").ends(0, &[]);
    let program = tree.read(&format!("{FOLDER}/operations.llrl"));
    for declared in [
        r#"U8 U8)} "integer.rotate")"#,
        r#"U64 U64)} "integer.turn")"#,
    ] {
        assert!(program.contains(declared), "{declared}");
    }
    for (table, cause) in [
        (
            r#"["ptr.swap" (: "ppu" swap)]"#,
            "nothing tries the builtin op \"ptr.swap\"",
        ),
        (
            r#"["float.fma" (: "ffff" fma)]"#,
            "nothing tries the builtin op \"float.fma\"",
        ),
        (r#"["not" (: "bb" not)] ["lone" other]"#, "has no signature"),
        ("", "has no op"),
    ] {
        tree.write(operations::TABLE, table);
        tree.run("bootstrap").ends(1, &[cause]);
    }
}
