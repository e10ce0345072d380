//! Parity finds each kind of difference, and never passes without comparing.

use crate::{COMPILER, Run, Sandbox, drifting, with_hook};

fn compare(first: &str, second: &str, words: &str) -> Run {
    let tree = Sandbox::new(COMPILER);
    tree.write("llrl-src/std/list.llrl", "");
    tree.write(
        "tests/cases/runs.llrl",
        ";; out: 1\n;; flags: -f 'two words'\n",
    );
    tree.write("tests/cases/rejected/main.llrl", ";; error: type 1\n");
    tree.write("empty/README", "");
    tree.script("bin/first", first);
    tree.script("bin/second", second);
    tree.run(format!("parity --stage0 bin/first --llrl bin/second {words}").trim())
}

#[test]
fn covers_the_cases_std_and_the_compiler() {
    compare(COMPILER, COMPILER, "").ends(0, &["24 agree, 0 differ"]);
    compare(COMPILER, COMPILER, "--generated 0").ends(0, &["4 agree, 0 differ"]);
}

#[test]
fn names_the_first_phase_that_differs() {
    let run = compare(COMPILER, &drifting(), "tests/cases/runs.llrl");
    run.ends(
        1,
        &[
            "runs.llrl (--dump-after late --emit-all): the dumps differ",
            "or rust-stage0/src/lower/helper.rs and llrl-src/compiler/lower/helper.llrl",
            "0 agree, 1 differ",
        ],
    );
    compare(COMPILER, &drifting(), "--phase read,types").ends(0, &["4 agree"]);
}

#[test]
fn names_the_pass_of_a_crash_and_of_a_difference_that_lowering_drops() {
    let words = "--phase lowered tests/cases/runs.llrl";
    let crashing = with_hook("before", "case $phase in late | lowered) exit 101 ;; esac");
    compare(COMPILER, &crashing, words).ends(1, &["exit status: 101", "first in pass late"]);
    let dead_code = "case $phase in late | closure-convert) echo dead ;; esac";
    compare(COMPILER, &with_hook("before", dead_code), words).ends(1, &["first in pass late"]);
}

#[test]
fn machine_code_is_compared_as_llvm_makes_it() {
    let chibi_by_default = COMPILER
        .replace("generator=original", "generator=chibi")
        .replace("    -o)", "    -O | llvm) generator=original ;;\n    -o)");
    let words = "--phase asm,obj tests/cases/runs.llrl";
    compare(COMPILER, &chibi_by_default, words).ends(0, &["1 agree"]);
    compare(COMPILER, &drifting(), words).ends(1, &["--emit asm -b llvm"]);
}

#[test]
fn finds_a_difference_that_only_optimisation_shows() {
    let optimizing = drifting()
        .replace("generator=changed", "generator=original")
        .replace("    -o)", "    -O) generator=changed ;;\n    -o)");
    compare(
        COMPILER,
        &optimizing,
        "--phase lowered tests/cases/runs.llrl",
    )
    .ends(1, &["(--dump-after late --emit-all -O)"]);
}

#[test]
fn compares_diagnostics_in_both_formats() {
    let rejecting = |json: &str| {
        let code = format!(
            "case $* in *json*) echo '{{\"code\":{json}}}' ;; *) echo 'error[type]' ;; esac >&2"
        );
        format!("#!/bin/sh\n{code}\nexit 1\n")
    };
    compare(&rejecting("1"), &rejecting("1"), "tests/cases/rejected").ends(0, &["1 agree"]);
    compare(&rejecting("1"), &rejecting("2"), "tests/cases/rejected")
        .ends(1, &["json): the diagnostics differ"]);
    compare(COMPILER, &rejecting("1"), "tests/cases/rejected").ends(1, &["the diagnostics differ"]);
    for valid in ["tests/cases/runs.llrl", "llrl-src/std", "llrl-src/compiler"] {
        compare(&rejecting("1"), &rejecting("1"), valid).ends(1, &["both reject it"]);
    }
}

#[test]
fn a_type_error_is_blamed_on_resolve_if_the_trees_differ() {
    let compiler = |resolved: &str, ending: &str| {
        format!("#!/bin/sh\ncase $* in *resolved*) printf '{resolved}' ;; esac\n{ending}\n")
    };
    let accepting = compiler(r"; module ~/lib\nx\n; module ~/main\ny\n", "exit 0");
    for (resolved, pass) in [
        (r"; module ~/lib\nz\n", "resolved"),
        (r"; module ~/lib\nx\n", "types"),
    ] {
        let rejecting = compiler(resolved, "echo 'error[type]' >&2; exit 1");
        compare(&accepting, &rejecting, "tests/cases/runs.llrl").ends(
            1,
            &[&format!("the diagnostics differ\n  first in pass {pass}\n")],
        );
    }
}

#[test]
fn equal_crashes_are_no_agreement() {
    for code in ["kill -SEGV $$", "echo unknown option >&2; exit 1"] {
        let broken = with_hook("before", code);
        compare(&broken, &broken, "").ends(1, &["0 agree, 24 differ"]);
    }
}

#[test]
fn a_path_without_programs_is_a_fault() {
    compare(COMPILER, COMPILER, "empty").ends(2, &["holds no llrl program"]);
    compare(COMPILER, COMPILER, "absent.llrl").ends(2, &["no such file"]);
}
