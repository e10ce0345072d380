//! `compare` sees each kind of change, builds no more than it must, and never passes unchecked.

use crate::{COMPILER, ENTRY, Sandbox, drifting, with_hook};

/// A tree with one commit, two cases and a benchmark.
fn committed(compiler: &str) -> Sandbox {
    let tree = Sandbox::new(compiler);
    tree.write("tests/cases/one.llrl", "one\n");
    tree.write("tests/cases/two/main.llrl", "two\n");
    tree.write("tests/bench/fast.llrl", "fast\n");
    tree.commit("First");
    tree
}

/// The stand-in compiler, made to write `extra` into what it builds from `entry`. Its log is kept out
/// of the cases.
fn adding(entry: &str, extra: &str) -> String {
    let add = format!(r#"[ "$entry" != {entry} ] || echo "{extra}" >> "$output""#);
    with_hook("after", &add).replace(">> $log", r#">> "$TMPDIR/$log""#)
}

fn plain() -> String {
    adding("nothing", "")
}

#[test]
fn a_refactoring_passes_and_any_other_output_fails() {
    let tree = committed(&plain());
    tree.write(ENTRY, &(plain() + "# tidied\n"));
    tree.run("compare --same")
        .ends(0, &["4 the same, 0 differ"]);
    let warning = plain().replace("# before", "[ $entry = main.llrl ] && echo careful >&2");
    let only_with = |flag: &str| {
        let hook = format!("case $words in *{flag}*) generator=changed ;; esac");
        plain()
            .replace("# before", &hook)
            .replace("back_end=chibi", "back_end=chibi words=$*")
    };
    for (source, texts) in [
        (
            adding("one.llrl", "x"),
            ["tests/cases/one.llrl: the executables differ", "1 differ"],
        ),
        (
            warning,
            [
                "tests/cases/two: the diagnostics differ\n+careful",
                "1 differ",
            ],
        ),
        (
            only_with("-O"),
            [
                "one.llrl (-O --emit llvm-ir): the IR differs",
                "compiler (-O): ",
            ],
        ),
        (
            only_with("-g"),
            [
                "compiler (-g): the executables differ",
                "also with -g -b llvm --emit llvm-ir",
            ],
        ),
    ] {
        tree.write(ENTRY, &source);
        tree.run("compare --same").ends(1, &texts);
    }
}

#[test]
fn each_side_has_its_own_runtime() {
    // The real compiler holds the runtime that it was built with, and links programs with that.
    let holding = plain().replace(
        "# before",
        r#": "${runtime:=$(sed -n 's/^# runtime: //p' "$0")}""#,
    );
    let tree = committed(&holding);
    tree.write("runtime/lib.rs", "changed");
    tree.run("compare --same --only one")
        .ends(1, &["0 the same, 1 differ"]);
}

#[test]
fn equal_failures_are_not_the_same_output() {
    let failing =
        |code: &str| plain().replace("# before", &format!("[ $entry = one.llrl ] && {code}"));
    let tree = committed(&failing("exit 1"));
    for _ in 0..2 {
        tree.run("compare --same")
            .ends(1, &["one.llrl: both compilers ended with exit status: 1"]);
    }
    tree.write("tests/cases/one.llrl", ";; error: type 1\n");
    tree.run("compare --same").ends(0, &[]);
    tree.write(ENTRY, &failing("kill -SEGV $$"));
    tree.run("compare --same")
        .ends(1, &["the compiler of the tree ended with signal: 11"]);
}

#[test]
fn a_commit_is_built_once_and_its_output_remembered() {
    let tree = committed(&plain());
    let builders = |words: &str| {
        tree.run(words).ends(0, &[]);
        let mut builders = tree.take_builders();
        builders.sort();
        builders.dedup();
        builders.len()
    };
    tree.write(ENTRY, &(plain() + "# first step\n"));
    assert_eq!(builders("compare --same"), 3, "stage 0 and both sides");
    assert_eq!(builders("compare --same"), 1, "the tree's side alone");
    tree.commit("Second");
    tree.write(ENTRY, &(plain() + "# second step\n"));
    let run = tree.run("compare --same");
    assert!(
        !run.ends(0, &[]).stderr.contains("Second"),
        "{}",
        run.stderr
    );

    // What is remembered of a case does not outlive its text.
    let ignoring_edits = plain().replace(r#"cat "$entry";"#, r#"grep -v '^edit$' "$entry";"#);
    tree.write(ENTRY, &ignoring_edits);
    tree.run("compare --same --only one").ends(0, &[]);
    tree.write("tests/cases/one.llrl", "one\nedit\n");
    tree.run("compare --same --only one").ends(1, &["1 differ"]);
}

#[test]
fn a_damaged_compiler_is_built_again() {
    let tree = committed(&plain());
    tree.run("compare --same --only one").ends(0, &[]);
    for folder in tree.path("target/commits/kept").read_dir().unwrap() {
        std::fs::write(folder.unwrap().path().join("llrl"), "").unwrap();
    }
    tree.run("compare --same --only one")
        .ends(0, &["1 the same"]);
}

#[test]
fn it_shows_each_pass_and_only_same_fails_on_a_change() {
    let timed = |compiler: &str, line: &str| {
        compiler.replace(
            "    -o)",
            &format!("    --timings) echo '{line}' >&2 ;;\n    -o)"),
        )
    };
    let tree = committed(&timed(
        COMPILER,
        r#"{"pass":"types","nanoseconds":10000000,"bytes":2000000}"#,
    ));
    tree.write(
        ENTRY,
        &timed(
            &drifting(),
            r#"{"pass":"types","nanoseconds":15000000,"bytes":1000000}"#,
        ),
    );
    let run = tree.run("compare --runs 2 --only compiler,tests/bench");
    run.ends(
        0,
        &[
            "the compiler, -O",
            "benchmarks",
            "peak memory",
            "size",
            "2 differ",
        ],
    );
    let words = run.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.contains("types 10.0 ms ±0.0 15.0 ms ±0.0 +50.0% -1.0 MB"),
        "{words}"
    );
}

#[test]
fn faults_of_usage_are_named() {
    Sandbox::new(COMPILER)
        .run("compare")
        .ends(2, &["cannot read the commits"]);
    let tree = committed(COMPILER);
    tree.run("compare absent")
        .ends(2, &["absent: no such commit"]);
    tree.run("compare --only absent")
        .ends(2, &["absent: no such case"]);
    tree.run("compare --llrl absent")
        .ends(2, &["absent: no such compiler"]);
    tree.write("rust-stage0/main", "(");
    tree.commit("Broken");
    tree.write("rust-stage0/main", COMPILER);
    tree.run("compare").ends(1, &["Broken does not build"]);
}
