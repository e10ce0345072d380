//! What a user sees of a program that fails: the report of a panic, and the lines that `-g` adds.

use llrl_tests::{Run, Scratch, twins};

const OUT_OF_RANGE: &str = "Out of range: the index is 7 but the length is 3";

/// Each stands on line 3 of a function of its own, in which `zero` is 0.
const FAULTS: [(&str, &str); 12] = [
    ("(assert (= zero 1) \"no luck\")", "no luck"),
    ("(assert-eq? zero 1)", "Assertion failed: 0 != 1"),
    ("(get (array 1 2 3)[(+ zero 7)])", OUT_OF_RANGE),
    ("(set! (vector 1 2 3)[(+ zero 7)] 0)", OUT_OF_RANGE),
    (
        "(string/substring (+ zero 7) 9 \"abc\")",
        "string/substring: the range is 7 to 9 and the length is 3",
    ),
    ("(option/force (when? (= zero 1) 1))", "option/force"),
    (
        "(result/force (if (= zero 1) (ok 1) (err \"bad\")))",
        "result/force",
    ),
    ("(/ 1 zero)", "division by zero"),
    ("(% 1 zero)", "division by zero"),
    (
        "(/ -128 {I8} (- (conv zero) 1))",
        "division overflows: the least integer by -1",
    ),
    (
        "(it/sum (it/map (^1 (/ %1 zero)) (array 1)))",
        "division by zero",
    ),
    (
        "(it/sum (it/map option/force (array none {(Option I32)})))",
        "option/force",
    ),
];

/// Runs `check` after each build of `main` as `program`: by each twin, with and without `-O`.
fn for_each_build(scratch: &Scratch, options: &[&str], check: impl Fn()) {
    for twin in twins() {
        for words in [&["main", "-oprogram"][..], &["main", "-oprogram", "-O"]] {
            scratch
                .compile(&twin, &[words, options].concat())
                .succeeds();
            check();
        }
    }
}

fn panic_after_unfinished_line(report: String) -> Run {
    Run {
        status: Some(101),
        stdout: "unfinished line".into(),
        stderr: report + "note: run with LLRL_BACKTRACE=1 to see the calls that led here\n",
    }
}

fn faulty_program() -> Scratch {
    let scratch = Scratch::default();
    let mut main = "(import \"std/system\" args)\n(print! \"unfinished line\")\n".to_string();
    for (index, (fault, _)) in FAULTS.iter().enumerate() {
        let module =
            format!("(export fail)\n(function (fail zero) {{(-> U64 unit)}}\n{fault}\nunit)");
        scratch.write(&format!("my lib/fault-{index}.llrl"), module);
        main += &format!("(import \"~/my lib/fault-{index}\" [fail-{index} fail])\n");
        main += &format!("(when (= (get (args)[0]) \"{index}\")\n  ");
        main += &format!("(fail-{index} (- (array/length (args)) 1)))\n");
    }
    scratch.write("main.llrl", main);
    scratch
}

#[test]
fn a_panic_names_the_users_line() {
    let scratch = faulty_program();
    for_each_build(&scratch, &[], || {
        for (index, (_, cause)) in FAULTS.iter().enumerate() {
            let report = format!("panic at my lib/fault-{index}.llrl:3: {cause}\n");
            let run = scratch.run("program", &[&index.to_string()]);
            assert_eq!(run, panic_after_unfinished_line(report));
        }
    });
}

#[test]
fn a_stack_overflow_is_a_panic() {
    let source = r#"(function (deep n) {(-> U64 String)} (string (deep (+ n 1)) n))
        (print! "unfinished line")
        (deep 0)"#;
    let scratch = Scratch::with(&[("main.llrl", source)]);
    for_each_build(&scratch, &[], || {
        let expected = panic_after_unfinished_line("panic: stack overflow\n".into());
        assert_eq!(scratch.run("program", &[]), expected);
    });
}

/// Prints the address of its call, as an offset in the executable.
const MARK: &str = r#"#include <stdio.h>
extern char __executable_start[];
void mark(void) { printf("%lx\n", (char *)__builtin_return_address(0) - 1 - __executable_start); }
"#;

const MARKED_MODULE: &str = r#"(export mark visit)
(c-function mark {(-> unit)} "mark")
(function (visit f)
  (mark)
  (f)
  (for _ (array 1)
    (mark))
  (print! ""))
"#;

const MARKED_MAIN: &str = r#"(import "~/my lib/marks" _)
(visit (lambda ()
  (mark)
  (print! "")))
(when #t
  (mark)
  (print! ""))
"#;

#[test]
fn line_tables_lead_from_an_address_to_the_source() {
    let scratch = Scratch::with(&[
        ("mark.c", MARK),
        ("my lib/marks.llrl", MARKED_MODULE),
        ("main.llrl", MARKED_MAIN),
    ]);
    for_each_build(&scratch, &["-g", "-cmark.c"], || {
        let run = scratch.run("program", &[]);
        let mut addr2line = scratch.command("addr2line");
        let places = Run::of(
            addr2line
                .args(["-e", "program"])
                .args(run.succeeds().lines()),
        );
        assert_eq!(
            places.succeeds(),
            "my lib/marks.llrl:4\nmain.llrl:3\nmy lib/marks.llrl:7\nmain.llrl:6\n"
        );
    });
}
