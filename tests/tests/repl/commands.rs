//! The commands that start with a colon, and the command line.

use crate::{feed, repl, session};
use llrl_tests::{Run, Scratch};

#[test]
fn commands_run_nothing() {
    session(
        r#"
llrl> :t (begin (println! "no")
  ...   1.5)
{(forall A) A (where (FPNumber A))}
llrl> :expand (function (f) (|> 1 (g 2)))
(function (f) (g 2 1))
llrl> :type (function (f) 1)
! error[syntax]: expected an expression, found a declaration
llrl> :lower
! error[syntax]: `:lower` takes one form
llrl> :load "file"
! error[syntax]: unknown command `:load`
llrl> :quit
llrl> (println! "after the end")
"#,
    );
    let input = "(function (halve n) {(-> F64 F64)} (/ n 2))\n(halve 1)\n:lower (halve 1)\n:help";
    let run = feed(&mut repl(&Scratch::default()), input);
    for part in ["function <input>/1:halve(n::", ":expand FORM"] {
        assert!(run.succeeds().contains(part), "{}", run.stdout);
    }
}

#[test]
fn one_step_of_expansion_has_readable_names() {
    session(
        r#"
llrl> (macro (again s) (s/match s [(_ ,e) (let1 x (gensym) (ok `(let1 ,x ,e (,\max ,x ,x))))] [_ (err "one form")]))
(macro again {(-> (Syntax Sexp) (Result (Syntax Sexp) String))})
llrl> :step (again (again 1))
(let1 #:g1 (again 1) (\max #:g1 #:g1))
llrl> :step (again)
! error[macro]: the macro `again` failed: one form
llrl> :time (function (f) 1)
! error[syntax]: expected an expression, found a declaration
llrl> :step (not #t)
! error[macro]: this is no call of a macro
"#,
    );
}

#[test]
fn an_expression_is_shown_at_each_stage_and_timed() {
    let cube = "(function (cube n) {(-> I64 I64)} (* n n n))";
    for (command, parts) in [
        (
            ":typed cube",
            ["function cube#0 (n'0 {I64})", "(std/integer:Mul.I64)"],
        ),
        (":typed (cube 2)", ["call {I64}", "2 {I64}"]),
        (":lower (cube 2)", ["call <input>/1:cube(2)", "mul(n, n)"]),
        (":optimize (cube 2)", ["return 8", "mul(n, n)"]),
        (":llvm (cube 2)", ["ret i64 8", "mul i64"]),
        #[cfg(target_arch = "x86_64")]
        (":asm (cube 2)", ["$8, %eax", "imulq"]),
        #[cfg(target_arch = "x86_64")]
        (":chibi (cube 2)", ["jmp     <input>/1:cube", "imulq"]),
        #[cfg(target_arch = "aarch64")]
        (":asm (cube 2)", ["w0, #8", "mul "]),
        #[cfg(target_arch = "aarch64")]
        (":chibi (cube 2)", ["b       <input>/1:cube", "mul "]),
        (
            ":time (array/length (array/new (cube 2) 1000000))",
            ["1000000 {U64}\n", " 8.0 MB\n"],
        ),
    ] {
        let run = feed(&mut repl(&Scratch::default()), format!("{cube}\n{command}"));
        for part in parts {
            assert!(run.succeeds().contains(part), "{command}: {}", run.stdout);
        }
    }
}

#[test]
fn the_command_line_is_checked() {
    let scratch = Scratch::default();
    let run = |word| Run::of(repl(&scratch).arg(word));
    assert!(run("--help").succeeds().starts_with("usage: llrl repl"));
    run("-O").fails(1, "unknown option `-O`");
    run("main.llrl").fails(1, "takes no file");
}
