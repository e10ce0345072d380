//! How input is read and run.

use crate::{feed, repl, session};
use llrl_tests::Scratch;

#[test]
fn an_exclamation_mark_acts_as_at_the_top_level() {
    session(
        r#"
llrl> (function (half n) {(-> I32 (Result I32 String))} (if (= (% n 2) 0) (ok (/ n 2)) (err "odd")))
(function half {(-> I32 (Result I32 String))})
llrl> (half 4)!
2 {I32}
llrl> (+ 1 (result/map-err (^1 "never") (ok 2))!)
3 {I32}
llrl> :type (half 4)!
{I32}
llrl> (println! (half 3)!) (println! "not reached")
! odd
! the input exited with status 1
llrl> ((lambda () (ok (half 3)!)))
(err "odd") {(Result I32 String)}
"#,
    );
    let typed = ":typed (begin (ok #t) {(Result Bool String)})!\n";
    let run = feed(&mut repl(&Scratch::default()), typed);
    assert!(run.stdout.contains("try!/exit"), "{}", run.stderr);
}

#[test]
fn an_input_ends_with_its_brackets() {
    session(
        r#"
llrl> (array "(" ; )
  ... 
  ...   "two )
  ... lines" (string #\)))
(array "(" "two )\nlines" ")") {(Array String)}
llrl> '
  ... a
'a {(Syntax Sexp)}
llrl> (begin "\q)" é
  ...   (println! "part of a faulty form"))
! error[read]: unknown escape
llrl> ) 1
! error[read]: `)` closes nothing
llrl> (+ 1
! error[read]: this `(` is never closed
"#,
    );
}

#[test]
fn input_is_read_as_a_file_is() {
    let input = b"\xef\xbb\xbf(+ 1\r\n\t2)\r\n\r\n\"\xff\"\r\n\"last\"";
    let run = feed(&mut repl(&Scratch::default()), input);
    assert_eq!(run.stdout, "3 {I32}\n\"last\" {String}\n");
    run.fails(1, "not UTF-8");
}

#[test]
fn code_reads_the_lines_after_its_own() {
    session(
        r#"
llrl> (c-function getchar {I32} "getchar")
(c-function getchar {I32})
llrl> (array getchar getchar)
llrl> A
(array 65 10) {(Array I32)}
llrl> 1
1 {I32}
"#,
    );
}
