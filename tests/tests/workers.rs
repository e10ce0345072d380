//! The workers of `llrl`: no result depends on how many there are.

use llrl_tests::{Run, Scratch, llrl};

const MODULES: usize = 60;

const MACROS: &str = r#"(import "std/io" _)
(export twice shout note crash refuse)
(macro (twice s) (s/match s [(_ ,x) (ok `(+ ,x ,x))] [_ (err "one operand")]))
(macro (shout s) (println! s) (ok '1))
(macro (note s)
  (ignore (with-file! "notes" "a" (^1 (write-bytes! (string/unsafe-array (string s "\n")) %1))))
  (ok '1))
(macro (crash _) (assert #f "on purpose"))
(macro (refuse _) (err "not today"))
"#;

/// Each imports the one before it and one further back, and so has to wait for other workers.
fn module(number: usize, extra: &str) -> String {
    let imports: String = [number - 1, number / 2]
        .iter()
        .filter(|&&other| other > 0)
        .map(|other| format!("(import \"~/m{other}\" _)\n"))
        .collect();
    let (before, half) = match number {
        1 => ("x".to_owned(), "0".to_owned()),
        _ => (
            format!("(run{} x)", number - 1),
            format!("(string/length (show{0} (box{0}: x)))", number / 2),
        ),
    };
    let steps: String = (0..20)
        .map(|step| {
            format!(
                "(function (step{step} x) {{(-> U64 U64)}}\n  \
                 (% (it/sum (vector (twice x) {step} {number})) 1009))\n"
            )
        })
        .collect();
    let calls: String = (0..20).map(|step| format!(" step{step}")).collect();
    format!(
        "(import \"~/macros\" _)\n{imports}(export run{number} show{number} box{number}: _.Box{number})\n\
         (derive (DebugDisplay) record (Box{number} A) [item A])\n\
         (function (show{number} box) (string (debug box)))\n\
         {steps}(function (run{number} x) {{(-> U64 U64)}} (|> (+ {before} {half}){calls}))\n\
         {extra}\n"
    )
}

/// `extras` are added to the modules of the chain. `leaves` are modules that only `main` imports.
fn project(extras: &[(usize, &str)], leaves: &[&str]) -> Scratch {
    let scratch = Scratch::with(&[("macros.llrl", MACROS)]);
    for number in 1..=MODULES {
        let extra = extras.iter().find(|extra| extra.0 == number);
        let text = module(number, extra.map_or("", |extra| extra.1));
        scratch.write(&format!("m{number}.llrl"), text);
    }
    let mut main: String = (1..=MODULES)
        .map(|number| format!("(import \"~/m{number}\" _)\n(println! (run{number} 1))\n"))
        .collect();
    for (number, leaf) in leaves.iter().enumerate() {
        let text = format!("(import \"~/macros\" _)\n{leaf}\n");
        scratch.write(&format!("leaf{number}.llrl"), text);
        main += &format!("(import \"~/leaf{number}\")\n");
    }
    scratch.write("main.llrl", main);
    scratch
}

fn build(scratch: &Scratch, flags: &[&str]) -> Run {
    let mut command = scratch.command(llrl().path);
    Run::of(command.args(flags).args(["-o", "app", "main.llrl"]))
}

/// The messages, the executable and the macros' notes, which are then removed.
fn outcome(scratch: &Scratch, flags: &[&str]) -> (String, Vec<u8>, String) {
    let run = build(scratch, flags);
    let take = |name: &str| {
        let bytes = std::fs::read(scratch.path(name)).unwrap_or_default();
        _ = std::fs::remove_file(scratch.path(name));
        bytes
    };
    let notes = String::from_utf8(take("notes")).unwrap();
    (run.stdout + &run.stderr, take("app"), notes)
}

/// The outcome of one process, which must be that of workers and of the cache that they leave.
fn agreed(scratch: &Scratch) -> (String, Vec<u8>, String) {
    let alone = outcome(scratch, &["-j1", "--no-cache"]);
    for flags in [&["-j2", "--no-cache"][..], &["-j5"], &["-j1"]] {
        let other = outcome(scratch, flags);
        assert_eq!((&other.0, &other.2), (&alone.0, &alone.2), "{flags:?}");
        assert!(other.1 == alone.1, "{flags:?} gives other bytes");
    }
    alone
}

/// Those in the remark of `--timings` that ends so.
fn numbers(run: &Run, ending: &str) -> Vec<usize> {
    let line = run.stderr.lines().find(|line| line.ends_with(ending));
    line.unwrap().split(' ').flat_map(str::parse).collect()
}

fn rows(run: &Run) -> Vec<&str> {
    let lines = run.stderr.lines();
    lines
        .filter_map(|line| Some(line.split_once(" MB  ")?.1))
        .collect()
}

#[test]
fn workers_give_the_same_bytes_and_warnings() {
    let unused = "(function idle {I32} 0)";
    let (messages, app, _) = agreed(&project(&[(7, unused), (50, unused)], &[]));
    assert_eq!(messages.matches("warning[unused]").count(), 2, "{messages}");
    assert!(!app.is_empty());
}

#[test]
fn workers_do_the_work_and_fill_the_cache() {
    let scratch = project(&[], &[]);
    let first = build(&scratch, &["-j2", "--timings"]);
    first.succeeds();
    let all = numbers(&first, "modules cached")[1];
    assert_eq!(numbers(&first, "modules cached"), [0, all]);
    assert_eq!(numbers(&first, "checked by workers"), [all - 1]);

    // With `-g` the modules are cached, but the code is not.
    let debug = build(&scratch, &["-j2", "-g", "--timings"]);
    assert!(rows(&debug).contains(&"workers"), "{}", debug.stderr);
    let shared = scratch.read("app");
    assert!(shared == outcome(&scratch, &["-j1", "-g", "--no-cache"]).1);

    // A small build starts none.
    scratch.write("m30.llrl", module(30, "; A comment."));
    let second = build(&scratch, &["-j2", "--timings"]);
    assert!(!rows(&second).contains(&"workers"), "{}", second.stderr);

    // The entries of all importers are found to be stale only on the way.
    scratch.write(
        "macros.llrl",
        format!("{MACROS}(macro (new _) (ok '1))\n(export new)"),
    );
    let third = build(&scratch, &["-j2", "--check", "--timings"]);
    assert!(rows(&third).contains(&"workers"), "{}", third.stderr);
    assert!(outcome(&scratch, &["-j2"]) == outcome(&scratch, &["-j1", "--no-cache"]));
}

#[test]
fn faults_come_in_the_same_order() {
    let faults = [
        "(println! (+ 1 \"one\"))",
        "(println! (refuse))",
        "(println! unknown)",
        "(data Plain plain) (println! plain)",
        "(import \"~/absent\")",
        "(println! (",
    ];
    let (messages, app, _) = agreed(&project(&[(40, "(function wrong {I32} \"\")")], &faults));
    assert_eq!(
        messages.matches("\nerror[").count(),
        faults.len(),
        "{messages}"
    );
    assert!(app.is_empty());
}

#[test]
fn imports_count_however_they_are_written() {
    let extras = [
        (45, "  (import \"~/leaf0\" leaf) (ignore leaf)"),
        (50, "(ignore \"\n(import \\\"~/absent\\\")\")"),
        (55, "($when ($feature \"never\")\n(import \"~/main\"))"),
    ];
    let (messages, app, _) = agreed(&project(
        &extras,
        &["(export leaf) (function leaf (twice 1))"],
    ));
    assert_eq!(messages, "");
    assert!(!app.is_empty());
}

#[test]
fn macros_have_their_effects_once_and_in_order() {
    let extras = [
        (3, "(ignore (shout a))"),
        (20, "(ignore (note b))"),
        (21, "(ignore (+ (shout c) (note d)))"),
    ];
    let (messages, app, notes) = agreed(&project(&extras, &["(ignore (+ (shout e) (note f)))"]));
    assert_eq!(messages, "(shout a)\n(shout c)\n(shout e)\n");
    assert_eq!(notes, "(note b)\n(note d)\n(note f)\n");
    assert!(!app.is_empty());
}

#[test]
fn a_macro_that_crashes_ends_the_build_at_the_same_place() {
    let (messages, _, notes) = agreed(&project(&[(30, "(crash)")], &["(ignore (note late))"]));
    assert_eq!(messages.matches("on purpose").count(), 1, "{messages}");
    assert_eq!(notes, "");
}

#[test]
fn a_fault_in_a_batch_is_reported_once() {
    let scratch = project(&[], &[]);
    let endless = "(function (grow x) {(forall A) (-> A U64)} (grow (some x)))";
    scratch.write("m1.llrl", module(1, endless).replace("(+ x 0)", "(grow x)"));
    let (messages, app, _) = agreed(&scratch);
    assert_eq!(messages.matches("never ends").count(), 1, "{messages}");
    assert!(app.is_empty());
}

/// How many modules a check has to analyse.
fn missed(scratch: &Scratch) -> usize {
    let run = build(scratch, &["-j2", "--check", "--timings"]);
    run.succeeds();
    let numbers = numbers(&run, "modules cached");
    numbers[1] - numbers[0]
}

#[test]
fn an_archive_hides_no_newer_entry_and_keeps_an_older_one() {
    let scratch = project(&[], &[]);
    missed(&scratch);
    // `main` keeps its text, and so its key, but now needs another interface.
    scratch.write(
        "m60.llrl",
        module(60, "(export new) (function new {I32} 0)"),
    );
    assert_eq!([missed(&scratch), missed(&scratch)], [2, 0]);

    let rewrite = |comment: &str| {
        for number in 1..MODULES {
            scratch.write(&format!("m{number}.llrl"), module(number, comment));
        }
        missed(&scratch)
    };
    assert_eq!([rewrite("; A branch."), rewrite("")], [MODULES - 1, 0]);
}

#[test]
fn a_build_that_runs_out_of_descriptors_says_so() {
    let scratch = Scratch::with(&[("main.llrl", "(println! 1)")]);
    // One of these leaves room for the linker's log, but not for a copy of the standard error.
    for limit in 5..=8 {
        let script = format!("ulimit -n {limit}; exec \"$0\" -O -j2 -o app main");
        let mut limited = scratch.command("sh");
        limited.args(["-c", &script]).arg(llrl().path);
        Run::of(&mut limited).fails(1, "error[");
    }
}
