//! The warnings of `llrl`.

use llrl_tests::{Scratch, llrl};
use serde_json::Value;

const MACROS: &str = r#"(export declare waste hidden passed Shown shown Shown.I32)
(macro (declare s) (s/match s [(_ ,name) (ok `(function (,name spare) 1))] [_ (err "")]))
(macro (waste _s) (ok '(let ([idle 1]) (hidden))))
(function (hidden) 1)
(function (passed) 2)
(class (Shown A) (function (shown value) {(-> A String)}))
(instance Shown.I32 (Shown I32) (function (shown _value) ""))
"#;

/// Each `‸` marks the start of a warning with this code, and there is no other.
#[track_caller]
fn warns(code: &str, marked: &str) {
    let source = marked.replace('‸', "");
    let scratch = Scratch::with(&[("main.llrl", &source), ("macros.llrl", MACROS)]);
    let run = scratch.compile(&llrl(), &["--check", "--error-format=json", "main.llrl"]);
    run.succeeds();
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    for line in run.stderr.lines().rev() {
        let warning: Value = serde_json::from_str(line).unwrap();
        assert_eq!(
            (&warning["code"], &warning["warning"]),
            (&code.into(), &true.into())
        );
        assert_eq!(warning["file"], "main.llrl", "{line}");
        let index = |name: &str| warning[name].as_u64().unwrap() as usize - 1;
        lines[index("line")].insert(index("column"), '‸');
    }
    assert_eq!(lines.join("\n"), marked);
}

#[test]
fn unused_variables_and_functions() {
    warns(
        "unused",
        r#"(import "std/test" test)
(export open)
(record Point [x I32] [y I32])
(function (open ‸a _b point) (with1 (point: :x ‸:y) point x))
(function (‸alone n) (if (= n 0) 0 (alone (- n 1))))
(function (_spare) 1)
(function (tested) 1)
(function (traced) 1)
(define ‸limit 1)
(test "it" (assert (= (tested) 1)))
(let ([‸n 1] [(‸f) 2] [shown 3])
  ($when ($feature "trace") (println! shown (traced)))
  (let1 n 2 (println! n)))
(for ‸item (array 1) (println! (match (left 1) [(| (left (let v)) (right (let v))) v])))
(match (left 1) [(| (left (let ‸w)) (right (let ‸w))) (^2 %1)])"#,
    );
}

#[test]
fn functions_that_only_call_each_other() {
    warns(
        "unused",
        r#"(export open)
(function (‸tick n) (if (= n 0) 0 (tock (helper n))))
(function (‸tock n) (let1 (again) (tick n) (again)))
(function (helper n) (- n 1))
(function (open n) (if (= n 0) 0 (shut (- n 1))))
(function (shut n) (open n))
(function (_spare n) (if (= n 0) 0 (kept (- n 1))))
(function (kept n) (_spare n))
(function (‸through-lambda n) ((lambda () (through-lambda n))))
(class (Walk A) (function (walk x) {(-> A Bool)} (step x)))
(function (step x) {(forall A) (-> A Bool) (where (Walk A))} (walk x))
(let ([(‸ping) (pong)] [(‸pong) (ping)] [(‸alone) (alone)] [(first) (second)] [(second) (first)])
  first)"#,
    );
}

#[test]
fn unused_imports_and_what_macros_wrote() {
    warns(
        "unused",
        r#"(import "std/sort" ‸_)
(import "std/strings" string/trim ‸string/words [cut string/split-once])
(import "std/json" json:null Display.Json ‸Eq.Json)
(import "std/deque")
(import "~/macros" declare waste hidden passed)
(export passed)
(declare made)
(println! (string/trim "") (debug (cut "a" "b")) json:null (waste))"#,
    );
}

#[test]
fn dropped_results() {
    warns(
        "unused-result",
        r#"(import "std/fs" write-file!)
(import "std/io" IoError stdout stderr with-file!)
(function (save) (write-file! "f" ""))
(function (greet) (println! "a")! (eprintln! "b"))
(function (both) (save)! (println! "c"))
(function (log file)
  ‸(fprintln! file "x")
  (when #t ‸(save))
  (for _ (array 1) (if #t ‸(save) (print! "")))
  (ignore (save))
  (let1 _kept (save) (ok unit)))
(greet)
‸(both)
(fprintln! stderr "d")
(flush! stdout) {(Result _ IoError)}
(display-all! text/empty 1 2)
‸(with-file! "f" "w" log)"#,
    );
}

#[test]
fn causes_whose_type_nothing_decides() {
    warns(
        "unit-cause",
        r#"(import "std/error" _)
(function (cause error) (error/cause? error))
(define failure (error/new "a"))
(for found (‸error/cause? failure) (println! found))
(println! (debug (array/map (^1 (is? (some _) (‸error/cause? %1))) (array failure))))
(println! (debug (error/cause? failure) {(Option String)}))
(println! (debug (cause failure) {(Option I32)}))"#,
    );
}

#[test]
fn they_come_from_the_cache_too_and_only_for_the_current_package() {
    let main = "(import \"lib/a\" one)\n(let1 n (one) (println! 2))";
    let library = "(export one) (function (one) (let1 idle 0 1))";
    let scratch = Scratch::with(&[("main.llrl", main), ("lib/a.llrl", library)]);
    // An unchanged build is known as such only once its files are older than the clock's tick.
    std::thread::sleep(std::time::Duration::from_millis(100));
    let build =
        |words: &[&str]| scratch.compile(&llrl(), &[words, &["-plib", "main.llrl"]].concat());
    let first = build(&["-oapp"]);
    first.fails(
        0,
        "warning[unused]: the variable `n` is never used\n --> main.llrl:2:7",
    );
    assert_eq!(first.stderr.matches("warning[").count(), 1);
    assert_eq!(build(&["-oapp"]), first);
    assert_eq!(build(&["-oother"]), first);
    assert_eq!(build(&["--no-warnings"]).stderr, "");
    build(&["--deny-warnings", "-odenied"]).fails(1, &first.stderr);
    assert!(!scratch.path("denied").exists());
}
