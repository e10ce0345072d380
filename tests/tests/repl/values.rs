//! How the values of expressions are shown.

use crate::{feed, repl, session};
use llrl_tests::Scratch;

#[test]
fn values_are_shown_with_their_types() {
    session(
        r#"
llrl> 1.5 "a\n" (: #t 7 {U8}) unit
1.5 {F64}
"a\n" {String}
(: #t 7) {(: Bool U8)}
llrl> (ok 1)
(ok 1) {(forall A) (Result I32 A)}
llrl> (begin (print! "once ") 2)
once 2 {I32}
llrl> (import "std/arithmetic" add)
llrl> add
<function> {(forall A) (-> A A A) (where (Add A))}
llrl> zero
! error[ambiguous]
llrl> (import "std/io" stdin) (fprint! stdin "no")
(err io-error:other) {(Result unit IoError)}
"#,
    );
}

#[test]
fn a_value_needs_no_instance_to_be_shown() {
    session(
        r#"
llrl> (data (List A) nil (cons A (List A)))
(type (List A))
(constructor nil {(forall A) (List A)})
(constructor cons {(forall A) (-> A (List A) (List A))})
llrl> (import "std/ord-map" ord-map)
llrl> (ord-map (: 1 (cons not nil)))
(ord-map (: 1 (cons <function> nil))) {(OrdMap I32 (List (-> Bool Bool)))}
llrl> (instance Display.List (forall A) (Display (List A)) (where (Eq A))
  ...   (function (display! out list) (write-string! "a list" out)))
(instance Display.List (forall A) (Display (List A)) (where (Eq A)))
llrl> (some (cons 1 nil)) (cons not nil)
(some a list) {(Option (List I32))}
(cons <function> nil) {(List (-> Bool Bool))}
llrl> (data (Nest A) (leaf A) (deeper (Nest (: A A))))
(type (Nest A))
(constructor leaf {(forall A) (-> A (Nest A))})
(constructor deeper {(forall A) (-> (Nest (: A A)) (Nest A))})
llrl> (deeper (leaf (: 1 2)))
(deeper (leaf (: 1 2))) {(Nest I32)}
"#,
    );
}

#[test]
fn a_value_that_holds_itself_is_cut_short() {
    let input = "(data Knot (knot (Ref (Option Knot))))
        (let1 end (ref none) (set! end (some (knot end))) (knot end))";
    let run = feed(&mut repl(&Scratch::default()), input);
    let shown = run.succeeds().lines().last().unwrap();
    let endless = "(knot (ref (some ".repeat(1000);
    assert_eq!(shown, format!("{}... {{Knot}}", &endless[..10_000]));
}
