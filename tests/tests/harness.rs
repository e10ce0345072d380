//! The case harness itself: each kind of wrong expectation, and each difference of twins, fails.

use llrl_bootstrap::case::Case;
use llrl_tests::{Run, Scratch, Twin, judge, twins};

const PRINTS_HI: &str = "(no-implicit-std)
(import \"builtin\" String)
(c-function puts {(-> String unit)} \"puts\")
(puts \"hi\")
";
const REJECTED: &str = "(no-implicit-std)\nabsent\n";

fn problem(twins: &[Twin], program: &str, expectations: &str) -> Option<String> {
    let scratch = Scratch::with(&[("main.llrl", &format!("{program}{expectations}\n"))]);
    let case = &Case::discover(&scratch.path("")).unwrap()[0];
    judge::check(case, twins, false, &scratch.path("../cache"))
        .err()
        .map(|error| format!("{error:#}"))
}

#[test]
fn a_wrong_expectation_fails() {
    let twins = &twins()[..1];
    assert_eq!(problem(twins, PRINTS_HI, ";; out: hi"), None);
    assert_eq!(
        problem(twins, REJECTED, ";; error: unresolved 2\n;; says: absent"),
        None
    );
    for (program, expectations, reason) in [
        (PRINTS_HI, "", "expects nothing"),
        (PRINTS_HI, ";; out: ho", "-ho\n+hi"),
        (PRINTS_HI, ";; out: hi\n;; out:", "differs"),
        (PRINTS_HI, ";; exit: 0", "+hi"),
        (PRINTS_HI, ";; out: hi\n;; exit: 1", "expected status 1"),
        (PRINTS_HI, ";; out: hi\n;; stderr: oops", "lacks \"oops\""),
        (PRINTS_HI, ";; out: hi\n;; stdrr: oops", "one of the keys"),
        (PRINTS_HI, ";; out: hi\n;;exit: 1", "one of the keys"),
        (PRINTS_HI, ";; out: hi\n;; exit:1", "one of the keys"),
        (PRINTS_HI, ";; out: hi\n;; says: oops", "no effect"),
        (REJECTED, ";; error: any\n;; out: hi", "no effect"),
        (PRINTS_HI, ";; error: any", "expected a rejection"),
        (REJECTED, ";; exit: 1", "did not compile"),
        (REJECTED, ";; error: type 2", "lacks \"error[type]\""),
        (REJECTED, ";; error: unresolved 1", "lacks \"main.llrl:1:\""),
        (REJECTED, ";; error: any\n;; says: oops", "lacks \"oops\""),
    ] {
        let found = problem(twins, program, expectations).unwrap_or_default();
        assert!(found.contains(reason), "{expectations:?} gave {found:?}");
    }
}

#[test]
fn twins_that_differ_fail() {
    for (script, reason) in [
        ("exec \"$real\" -g \"$@\"", "different executables"),
        ("echo chatter >&2; exec \"$real\" \"$@\"", "+chatter"),
    ] {
        let mut twins = twins();
        twins.truncate(1);
        let scratch = Scratch::with(&[(
            "script",
            &format!("#!/bin/sh\nreal=${{0%/*}}/real\n{script}\n"),
        )]);
        std::os::unix::fs::symlink(&twins[0].path, scratch.path("real")).unwrap();
        Run::of(scratch.command("install").args(["script", "wrapper"])).succeeds();
        twins.push(Twin {
            name: "wrapper".into(),
            path: scratch.path("wrapper"),
        });
        let found = problem(&twins, PRINTS_HI, ";; out: hi").unwrap_or_default();
        assert!(found.contains(reason), "{script:?} gave {found:?}");
    }
}
