//! `llrl test` and `std/test`.

use llrl_tests::{Run, Scratch, llrl, twins};

const IMPORT: &str = "(import \"std/test\" test)";

fn test(scratch: &Scratch, words: &[&str]) -> Run {
    scratch.compile(&llrl(), &[&["test"], words].concat())
}

fn package() -> Scratch {
    let main =
        format!("{IMPORT} (import \"~/lib/a\") (import \"geo\")\n(assert #f)\n(test \"first\")");
    let inner = format!("{IMPORT}\n(test \"first\") (test \"second\" (assert-eq? 1 2))");
    let foreign = format!("{IMPORT} (assert #f) (test \"foreign\")");
    Scratch::with(&[
        ("app/main.llrl", &main),
        ("app/lib/a.llrl", &inner),
        ("geo/prelude.llrl", &foreign),
    ])
}

#[test]
fn each_way_to_fail_ends_only_its_own_test() {
    let source = r#"(import "std/test" test)
(import "std/system" exit!)
(c-function raise {(-> I32 I32)} "raise")
(test "panic"
  (println! "shown")
  (assert-eq? 1 2))
(test "error" (err "why")! unit)
(test "exit" (exit! 0))
(test "signal" (ignore (raise 9)))
(test "passes" (ignore (println! "hidden")))
"#;
    let expected = r#"FAIL a.llrl:4: panic
     the test panicked
     | shown
     | panic at a.llrl:6: Assertion failed: 1 != 2
     | note: run with LLRL_BACKTRACE=1 to see the calls that led here
FAIL a.llrl:7: error
     the test gave an error
     | error in "error": "why"
FAIL a.llrl:8: exit
     the test exited before its end, with status 0
FAIL a.llrl:9: signal
     the test was ended by signal 9
ok   a.llrl:10: passes
1 passed, 4 failed
"#;
    let scratch = Scratch::with(&[("a.llrl", source)]);
    for words in [&[][..], &["-O"]] {
        let run = test(&scratch, words);
        assert_eq!((run.status, &*run.stdout), (Some(1), expected), "{run:?}");
    }
}

#[test]
fn a_test_that_hangs_is_ended() {
    let source = format!("{IMPORT} (c-function pause {{I32}} \"pause\") (test \"t\" (loop pause))");
    let run = test(&Scratch::with(&[("a.llrl", &source)]), &["--timeout=1"]);
    let expected = "FAIL a.llrl:1: t\n     the test took more than 1 s\n0 passed, 1 failed\n";
    assert_eq!(run.stdout, expected);
}

#[test]
fn only_the_end_of_long_output_is_shown() {
    let body = "(for (let n) (iterator/range 0 100000 1) (println! n)) (assert #f)";
    let source = format!("{IMPORT} (test \"t\" {body})");
    let run = test(&Scratch::with(&[("a.llrl", &source)]), &[]);
    let lines: Vec<_> = run.stdout.lines().collect();
    assert!(lines[2].ends_with(" bytes left out]"), "{}", lines[2]);
    assert_eq!(lines[lines.len() - 4], "     | 99999");
    assert!((10_000..12_000).contains(&lines.len()), "{}", lines.len());
}

#[test]
fn only_the_tests_of_the_given_files_run() {
    let scratch = package();
    let run = |words: &[&str]| test(&scratch, &[&["--root", "app", "-pgeo"], words].concat());
    assert!(run(&[]).stdout.ends_with("\n2 passed, 1 failed\n"));
    let only_main = "ok   app/main.llrl:3: first\n1 passed, 0 failed\n";
    assert_eq!(run(&["app/main.llrl"]).succeeds(), only_main);
    assert_eq!(run(&["--filter", "main"]).succeeds(), only_main);
    let by_name = run(&["--filter=fir"]);
    assert!(by_name.succeeds().ends_with("\n2 passed, 0 failed\n"));
    run(&["--filter", "third"]).fails(1, "no test of 3 matches `third`");
    // The cache must not hand the program of the tests to an ordinary build.
    let build = ["--root", "app", "-pgeo", "-ftest", "app/main.llrl"];
    scratch
        .compile(&llrl(), &build)
        .fails(101, "Assertion failed");
}

#[test]
fn a_folder_outside_the_working_directory_is_the_root() {
    let scratch = package();
    let mut command = scratch.command(llrl().path);
    command.current_dir(scratch.path("geo"));
    let run = Run::of(command.args(["test", "-p", "geo:.", "../app"]));
    assert!(run.stdout.ends_with("\n2 passed, 1 failed\n"), "{run:?}");
}

#[test]
fn faults_are_explained() {
    let scratch = Scratch::default();
    test(&scratch, &[]).fails(1, "there is no `test` form");
    test(&scratch, &["missing"]).fails(1, "cannot read `missing`");
    test(&scratch, &["--filter"]).fails(1, "`--filter` needs a value");
    test(&scratch, &["--timeout", "soon"]).fails(1, "takes a whole number");
    test(&scratch, &["-o", "tests"]).fails(1, "no option that chooses an output");
    for (form, fault) in [
        ("(test \"asserts nothing\" (= 1 2))", "error[type]"),
        (
            "(function (f) (test \"never runs\"))",
            "only at the top level",
        ),
        ("(test unnamed)", "error[macro]"),
    ] {
        scratch.write("a.llrl", format!("{IMPORT}\n{form}"));
        let run = test(&scratch, &[]);
        run.fails(1, fault);
        run.fails(1, "a.llrl:2:");
    }
}

#[test]
fn only_the_feature_puts_tests_into_a_program() {
    let plain = "(println! 1)\n";
    let tested = format!("{plain}{IMPORT} (test \"t\" (ignore (println! 2)))");
    for twin in twins() {
        let scratch = Scratch::default();
        let [without, with] = [plain, &tested].map(|source| {
            scratch.write("a.llrl", source);
            scratch.compile(&twin, &["-o", "a.out", "a"]).succeeds();
            scratch.read("a.out")
        });
        assert!(without == with, "the executables differ");
        let run = scratch.compile(&twin, &["-f", "test", "a"]);
        assert_eq!(run.succeeds(), "1\n2\n");
    }
}
