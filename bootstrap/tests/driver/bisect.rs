//! `bisect` finds the commit, skips those that do not build, and leaves the repository alone.

use crate::{COMPILER, ENTRY, Sandbox, drifting};

const STAGE0: &str = "rust-stage0/main";

/// A commit `Step N` for each letter: `g` is good, `b` has `fault` as `file`, and `x` does not build.
fn history(letters: &str, file: &str, fault: &str) -> Sandbox {
    let tree = Sandbox::new(COMPILER);
    for (number, letter) in letters.chars().enumerate() {
        tree.write(ENTRY, COMPILER);
        tree.write(STAGE0, COMPILER);
        tree.write("llrl-src/std/prelude.llrl", &number.to_string());
        match letter {
            'b' => tree.write(file, fault),
            'x' => tree.write(STAGE0, "("),
            _ => {}
        }
        tree.commit(&format!("Step {number}"));
    }
    // No commit has the case, as is usual for one that shows a new bug.
    tree.write(
        "tests/cases/yes.llrl",
        "#!/bin/sh\necho yes; exit\n;; out: yes\n",
    );
    tree
}

/// It spoils programs, and still builds itself as before.
fn miscompiling() -> String {
    COMPILER.replace(
        r#"cat "$entry";"#,
        r#"sed 's/^echo yes/echo no/' "$entry";"#,
    )
}

#[test]
fn finds_the_commit_that_broke_the_fixpoint() {
    let tree = history("gxgbxb", ENTRY, &drifting());
    tree.write(ENTRY, "not committed");
    let state =
        || tree.git("status --porcelain") + &tree.git("reflog --all") + &tree.git("worktree list");
    let before = state();
    tree.run("bisect HEAD~5").ends(
        0,
        &["stage 1 ≠ stage 2", "breaks the fixpoint: ", " Step 3\n"],
    );
    assert_eq!(state(), before);
    assert_eq!(tree.read(ENTRY), "not committed");
}

#[test]
fn a_stage_1_that_cannot_build_itself_is_bad() {
    let tree = history("gbb", ENTRY, "#!/bin/sh\necho false error; exit 1\n");
    tree.run("bisect HEAD~2")
        .ends(0, &["stage 2 was not built", " Step 1\n"]);
}

#[test]
fn finds_the_commit_that_broke_a_case_in_either_twin() {
    for (file, fault) in [(ENTRY, "+no"), (STAGE0, "build different executables")] {
        let tree = history("ggbb", file, &miscompiling());
        tree.run("bisect HEAD~3 yes")
            .ends(0, &[fault, "breaks tests/cases/yes.llrl: ", " Step 2\n"]);
    }
}

#[test]
fn names_every_suspect_where_commits_do_not_build() {
    let tree = history("ggxb", ENTRY, &drifting());
    let run = tree.run("bisect HEAD~3");
    run.ends(1, &["one of these", " Step 3\n", " Step 2\n"]);
    assert!(!run.stdout.contains("Step 1"));
}

#[test]
fn commits_after_the_bad_one_play_no_part() {
    for letters in ["gbgg", "gbgb"] {
        history(letters, ENTRY, &drifting())
            .run("bisect HEAD~3 --bad HEAD~2")
            .ends(0, &["breaks the fixpoint: ", " Step 1\n"]);
    }
}

#[test]
fn both_ends_are_checked() {
    let tree = history("ggbbx", ENTRY, &drifting());
    tree.run("bisect HEAD~4")
        .ends(2, &["stage 0 was not built", "--bad"]);
    tree.run("bisect HEAD~4 --bad HEAD~3")
        .ends(2, &["is not broken at"]);
    tree.run("bisect HEAD~2 --bad HEAD~1")
        .ends(2, &["is already broken at"]);
    tree.run("bisect HEAD --bad HEAD~1")
        .ends(2, &["HEAD is not a commit before HEAD~1"]);
    tree.run("bisect HEAD~1 absent")
        .ends(2, &["absent: no such case"]);
}
