//! What an input defines or imports, and how long that lasts.

use crate::{feed, repl, replay, session};
use llrl_tests::Scratch;

#[test]
fn a_redefinition_holds_for_later_inputs() {
    session(
        r#"
llrl> (data Id (id: I32)) (function (number-of id) (match id [(id: (let n)) n]))
(type (Id))
(constructor id: {(-> I32 Id)})
(function number-of {(-> Id I32)})
llrl> (data Id (id: String))
(type (Id))
(constructor id: {(-> String Id)})
llrl> (number-of (id: "a"))
! error[type]
! two different types have the same name
llrl> (instance Default.Id (Default Id) (function default (id: "old")))
(instance Default.Id (Default Id))
llrl> (function kept {Id} default)
(function kept {Id})
llrl> (instance Default.Id (Default Id) (function default (id: "new")))
(instance Default.Id (Default Id))
llrl> (instance Another (Default Id) (function default (id: "third")))
! error[instance]
! overlap
llrl> (array kept default)
(array (id: "old") (id: "new")) {(Array Id)}
llrl> (function kept (not "a"))
! error[type]
llrl> kept
(id: "old") {Id}
llrl> (function (max n) {(-> I32 I32)} (if (= n 0) 7 (max (- n 1))))
(function max {(-> I32 I32)})
llrl> (function (debug-display!) {(-> String)} "mine")
(function debug-display! {(-> String)})
llrl> (: (max 3) (debug-display!))
(: 7 "mine") {(: I32 String)}
"#,
    );
}

#[test]
fn a_macro_serves_at_once_and_runs_once() {
    let input = r#"(macro (m call) (println! "expanding") (ok '1)) (m)
        (macro (m call) (ok '2)) (m)"#;
    let run = feed(&mut repl(&Scratch::default()), input);
    let values = run.succeeds().lines().filter(|line| !line.starts_with('('));
    assert_eq!(values.collect::<Vec<_>>(), ["1 {I32}", "2 {I32}"]);
    assert_eq!(run.stderr, "expanding\n");
}

#[test]
fn modules_come_from_packages_and_run_once() {
    let scratch = Scratch::with(&[
        ("base.llrl", "(export)\n(println! \"base runs\")"),
        (
            "shapes.llrl",
            r#"(import "~/base") (export origin)
            (data Point (point: I32)) (function origin (point: 0)) (println! "shapes runs")"#,
        ),
        (
            "other.llrl",
            "(import \"~/base\") (println! \"other runs\")",
        ),
        (
            "elsewhere/prelude.llrl",
            r#"(export loud?) (function loud? ($feature "loud"))"#,
        ),
    ]);
    replay(
        repl(&scratch).args(["-p", "lib:elsewhere", "-f", "loud", "--", "a b", "-c"]),
        r#"
llrl> (import "~/shapes" nothing)
! error[unresolved]
llrl> (import "~/shapes" origin) (import "~/shapes" [home origin])
base runs
shapes runs
llrl> (import "~/other") (assert #f "after the import")
other runs
! panic at <input>/3.llrl:1: after the import
llrl> (import "~/other") (import "~/base")
llrl> home
(point: 0) {Point}
llrl> (import "~/missing" _)
! error[import]: there is no module `~/missing`
! <input>/6.llrl:1:9
llrl> (import "lib" _) (import "std/system" args) (: loud? (args))
(: #t (array "a b" "-c")) {(: Bool (Array String))}
"#,
    );
}

#[test]
fn definitions_outlive_every_failure() {
    replay(
        repl(&Scratch::default()).args(["--macro-timeout", "1"]),
        r#"
llrl> (import "std/memory" _) (import "std/system" exit!)
llrl> (function (deep n) {(-> I32 I32)} (if (= n 0) 0 (+ 1 (deep (- n 1)))))
(function deep {(-> I32 I32)})
llrl> (deep -1) (println! "not reached")
! panic: stack overflow
llrl> (begin (println! "before") (/ 1 0))
before
! division by zero
llrl> (ptr/load (ptr/from-address 8)) {I32}
! the input was ended by a signal: Segmentation fault
llrl> (exit! 0)
! the input exited with status 0
llrl> (c-function absent {I32} "no_such_function") absent
(c-function absent {I32})
! error[link]: the C function `no_such_function` does not exist
llrl> (macro (fail call)
  ...   (s/match call
  ...     [(_ :panic) (assert #f "in the macro")]
  ...     [(_ :crash) (ptr/load (ptr/from-address 8))]
  ...     [(_ :loop) (loop)]
  ...     [_ (err "refused")]))
(macro fail {(-> (Syntax Sexp) (Result (Syntax Sexp) String))})
llrl> (fail :panic)
! error[macro]: the macro `fail` ended in a panic
llrl> (fail :crash)
! error[macro]: the macro `fail` used an invalid address
llrl> (fail :loop)
! error[macro]: the macro `fail` used over 1 s
llrl> (fail)
! error[macro]: the macro `fail` failed: refused
llrl> (deep 1000)
1000 {I32}
"#,
    );
}

#[test]
fn globals_callbacks_documentation_and_c() {
    let scratch = Scratch::with(&[("apply.c", "int apply(int f(int)) { return f(20); }")]);
    let transcript = r#"
llrl> (define total (ref 1))
(define total {(Ref I32)})
llrl> (c-function apply {(-> (-> I32 I32) I32)} "apply")
(c-function apply {(-> (-> I32 I32) I32)})
llrl> (macro (peek _s) (set! total (+ ~total 5)) (ok (s:integer #f (conv ~total))))
(macro peek {(-> (Syntax Sexp) (Result (Syntax Sexp) String))})
llrl> (set! total (let1 more ~total (apply (^1 (+ %1 more)))))
llrl> (: (peek) ~total)
(: 6 21) {(: I32 I32)}
llrl> :doc Option
(type (Option A))
(constructor none {(forall A) (Option A)})
(constructor some {(forall A) (-> A (Option A))})

A value that may be absent.
llrl> :d sqrt
! error[unresolved]: unknown name `sqrt`
! (import "std/math" sqrt)
"#;
    replay(repl(&scratch).args(["-c", "apply.c"]), transcript);
    feed(repl(&scratch).arg("-c-lno-such"), "").fails(1, "error[link]");
}

#[test]
fn reload_reads_the_files_again_and_keeps_the_declarations() {
    let first = "(export n old) (function n 1) (function old 0)";
    let scratch = Scratch::with(&[("a.llrl", first)]);
    let transcript = r#"
llrl> (import "~/a" _) (import "std/fs" write-file!)
llrl> (function twice {I32} (* 2 n)) (ignore 0) (function stale {I32} old)
(function twice {I32})
(function stale {I32})
llrl> (write-file! "a.llrl" "(export n) (function n 1 {String})")
llrl> :reload
! error[
llrl> (: twice stale)
(: 2 0) {(: I32 I32)}
llrl> (write-file! "a.llrl" "(export n) (function n 5)")
llrl> :reload
! error[unresolved]: unknown name `old`
reloaded
llrl> :r
reloaded
llrl> twice
10 {I32}
"#;
    replay(&mut repl(&scratch), transcript);
}
