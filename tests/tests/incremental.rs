//! After any series of edits, a build with the cache gives what a build without it does.

use anyhow::ensure;
use llrl_tests::property::for_each_seed;
use llrl_tests::{Run, Scratch, llrl};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

/// Modules in which each `«a|b»` is one of its alternatives. Some choices do not compile.
const PROJECT: [(&str, &str); 9] = [
    (
        "base",
        r#"«|

        »(export Shape shape: shape/_ _.Shape Kind kind:_ Size size base twice Number)
        «|(function (filler x) (lambda (y) (: x y)))»
        (type-alias Number «I32|I64|U8»)
        («record|value-record» Shape «[width Number] [name String]|[name String] [width Number]»)
        («data|value-data» Kind «kind:round (kind:long I64)|(kind:long I64) kind:round»)
        (class (Size A) (function (size a) {(-> A I64)} «1|2»))
        (instance Size.Shape (Size Shape) «|(function (size a) 7)|(transparent-function (size a) 8)»)
        (instance Display.Shape (Display Shape)
          («function|transparent-function» (display! out shape)
            (display! out «(shape/name shape)|(get (array "x")[0])»)))
        («function|transparent-function» base {I64} «10|20|(/ 60 2)»)
        («function|transparent-function» (twice x) {(forall A) (-> A (: A A))} «(: x x)|(id (: x x))»)"#,
    ),
    (
        "words",
        r#"(export word) (function word {String} "«one|two|three»")"#,
    ),
    (
        "macros",
        r#"(import "~/words" word) (export spelled)
        (macro (spelled s) (ok (s:string «word|(string word "s")»)))"#,
    ),
    (
        "middle",
        r#"(import "~/base" _) (import "~/macros" _) (export make kind-of total «|base»)
        (function (make) (shape: :width «3|200» :name (spelled)))
        (function (kind-of n) (if (> n «0|15») (kind:long n) kind:round))
        (function (total items) «|(ignore base)» (it/sum (it/map size items)))
        «|(println! "middle")»"#,
    ),
    (
        "far",
        r#"(import "~/middle" make) (export shown)
        (function (shown) {(-> String)} (string (make) «"!"|"?"»))"#,
    ),
    // What chibi inlines into the loop of `main`, with and without a local function of its own.
    (
        "small",
        r#"(export step counting)
        (function (inner n) {(-> I64 I64)} «(+ n 1)|(* n 3)|(/ 100 n)|(if (< n 9) (+ (inner 9) 1) n)»)
        (function (step n) {(-> I64 I64)} «(inner n)|n|(begin (print! n n n n n n n n n) n)»)
        (function (counting k) {(-> I64 (-> I64 I64))}
          «(lambda (n) (+ n k))|(lambda (n) (* n k))|step»)"#,
    ),
    // What `-O` decides for the whole program: which calls are in a cycle, what has one mention,
    // which entries there are, whether a panic is caught, and which types are packed.
    (
        "whole",
        r#"(import "std/memory" ptr/temporary) (import "std/panic" catch-panic)
        (export run ping List list:_ leaf:_)
        (data Leaf leaf:none (leaf:some I64))
        (data List list:end (list:more Leaf List))
        (function (ping n) {(-> I64 I64)} (print! n) (if (< n 1) 0 (pong (- n 1))))
        (function (pong n) {(-> I64 I64)} (print! n n n n n n) «(ping n)|(+ (ping n) 1)|n»)
        (function (once n) {(-> I64 I64)} (print! n "a" n "b" n "c") n)
        (function (run n) {(-> I64 I64)}
          «|(ignore (once 2))» «|(ignore (ptr/temporary list:end))»
          «|(ignore (catch-panic (^0 (once 1))))»
          «|(ignore ((get (array ping pong)[(conv n)]) 1))»
          (once n))"#,
    ),
    // It fills several units, which an edit of `whole` concerns only by those decisions.
    (
        "wide",
        r#"(import "~/whole" ping list:_ leaf:_) (export wide)
        ($for [$f] ([a] [b] [c] [d] [e] [f] [g] [h])
          (function ($f n) {(-> I64 I64)}
            (print! (match (get (array (list:more (leaf:some n) list:end))[0])
                      [(list:more (leaf:some (let m)) _) m] [_ 0]))
            ($for [$k] ([1] [2] [3] [4] [5] [6]) (print! (string n $k (get (array n $k)[1]) n)))
            (ping n)))
        (function (wide) (it/sum (it/map (^1 (%1 1)) (array a b c d e f g h))))"#,
    ),
    (
        "main",
        r#"«(import "~/far" _) (import "~/base" _)|(import "~/base" _) (import "~/far" _)»
        (import "~/middle" _) (import "~/whole" run) (import "~/wide" wide)
        (import "~/small" _)
        (for n (iterator/range 1 3 1) (println! (step n) ((get (array (counting n))[0]) n)))
        (println! (run 1) (wide))
        (println! (shown) (make) (shape/width (make)) (total (array (make))) «base|(debug (twice 1))»)
        (println! (match (kind-of base) [kind:round 0] [(kind:long (let n)) n]))"#,
    ),
];

/// The pieces of a module, each with its alternatives.
fn pieces(text: &str) -> Vec<Vec<&str>> {
    let parts = text.split(['«', '»']);
    parts.map(|part| part.split('|').collect()).collect()
}

/// An output never counts as up to date if a file changed just before its build started.
fn let_files_age() {
    std::thread::sleep(Duration::from_millis(70));
}

/// Builds as a user does, without the verifiers.
fn build_by_default(scratch: &Scratch, words: &[&str]) -> Run {
    let mut command = scratch.command(llrl().path);
    Run::of(command.env_remove("LLRL_VERIFY").args(words))
}

#[test]
fn a_warm_build_equals_a_cold_one_after_each_random_edit() {
    compare_after_edits(&[], 25);
}

#[test]
fn an_optimised_warm_build_equals_a_cold_one_too() {
    compare_after_edits(&["-O"], 12);
}

fn compare_after_edits(mode: &[&str], rounds: usize) {
    for_each_seed(2, |random, scratch| {
        let mut modules = PROJECT.map(|(name, text)| (name, pieces(text)));
        let flag = if random.bool() { "-g" } else { "-j1" };
        let warm_words = [mode, &[flag, "-owarm", "main"]].concat();
        let cold_words = [mode, &[flag, "-ocold", "main", "--no-cache"]].concat();
        let mut successes = 0;
        for _ in 0..rounds {
            for (name, pieces) in &mut modules {
                for alternatives in pieces.iter_mut().filter(|_| random.u8(..8) == 0) {
                    alternatives.rotate_left(1);
                }
                let (path, text) = (format!("{name}.llrl"), pieces.iter().map(|it| it[0]));
                let text: String = text.collect();
                if std::fs::read_to_string(scratch.path(&path)).ok() != Some(text.clone()) {
                    scratch.write(&path, text);
                }
            }
            let_files_age();
            let warm = build_by_default(scratch, &warm_words);
            let cold = scratch.compile(&llrl(), &cold_words);
            ensure!(warm == cold, "{warm:?} is not {cold:?}");
            if warm.status == Some(0) {
                ensure!(scratch.read("warm") == scratch.read("cold"), "they differ");
                scratch.run("warm", &[]).succeeds();
                // A build replaces its output, unless that is up to date.
                let inode = || scratch.path("warm").metadata().map(|it| it.ino());
                let written = inode()?;
                let again = build_by_default(scratch, &warm_words);
                ensure!(again == cold, "{again:?} is not {cold:?}");
                ensure!(inode()? == written, "the repeated build wrote again");
                successes += 1;
            }
        }
        ensure!(successes > rounds * 2 / 5, "few of the programs compile");
        Ok(())
    });
}

#[test]
fn a_command_that_is_repeated_sees_each_change() {
    let scratch = Scratch::with(&[("main.llrl", "(println! 1)")]);
    let output = || {
        let_files_age();
        build_by_default(&scratch, &["-oapp", "main"]).succeeds();
        scratch.run("app", &[]).succeeds().to_owned()
    };
    let source = std::fs::File::options()
        .write(true)
        .open(scratch.path("main.llrl"))
        .unwrap();
    let modified = source.metadata().unwrap().modified().unwrap();
    assert_eq!([output(), output()], ["1\n", "1\n"]);
    std::fs::write(scratch.path("main.llrl"), "(println! 2)").unwrap();
    source.set_modified(modified).unwrap();
    assert_eq!(output(), "2\n");
    scratch.write("app", "damaged");
    assert_eq!(output(), "2\n");
    std::fs::remove_file(scratch.path("app")).unwrap();
    assert_eq!(output(), "2\n");
}
