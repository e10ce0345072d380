//! The rows of docs/limits.md, from just below and just above, and programs that grow without end.

use llrl_bootstrap::process;
use llrl_tests::property::agreed;
use llrl_tests::{Scratch, twins};
use std::fs::File;

const MOST_MEMORY: u64 = 2_000_000_000;
const CHECK: &[&str] = &["--no-cache", "--check", "main"];
const LOWER: &[&str] = &["--no-cache", "--emit", "lowered", "-o", "dump", "main"];

fn folder_with(source: &str) -> Scratch {
    Scratch::with(&[
        ("macros.llrl", include_str!("macros.llrl")),
        ("main.llrl", source),
    ])
}

fn bare(body: String) -> String {
    format!("(no-implicit-std) (import \"builtin\" _)\n{body}")
}

fn calling(call: &str) -> String {
    format!("(import \"~/macros\" _)\n({call})")
}

fn each(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(" ")
}

fn nested(count: usize, open: &str, core: &str) -> String {
    open.repeat(count) + core + &")".repeat(count)
}

/// Each twin must refuse with the same text, in bounded memory.
#[track_caller]
fn refused_in(scratch: &Scratch, words: &[&str], message: &str) {
    let mut texts = Vec::new();
    for twin in twins() {
        // The shell's limits only spare the machine if this test fails.
        let script = "ulimit -t 120; ulimit -v 6000000; exec \"$@\" 2> errors";
        let mut command = scratch.command("sh");
        command.args(["-c", script, "sh"]).arg(&twin.path);
        let usage = process::measure(command.args(words)).unwrap();
        let (name, bytes) = (twin.name, usage.peak_rss_bytes);
        let text = String::from_utf8(scratch.read("errors")).unwrap();
        assert_eq!(usage.status.code(), Some(1), "{name}: {text:.500}");
        assert!(text.contains(message), "{name}: {text:.500}");
        assert!(bytes < MOST_MEMORY, "{name} took {bytes} bytes");
        texts.push(text);
    }
    texts.iter().for_each(|text| assert_eq!(*text, texts[0]));
}

#[track_caller]
fn refused(words: &[&str], source: &str, message: &str) {
    refused_in(&folder_with(source), words, message);
}

#[track_caller]
fn edge(words: &[&str], sizes: [usize; 2], message: &str, program: impl Fn(usize) -> String) {
    let run = agreed(&folder_with(&program(sizes[0])), words).unwrap();
    assert_eq!(run.status, Some(0), "{:.500}", run.stderr);
    refused(words, &program(sizes[1]), message);
}

#[test]
fn size_of_a_file() {
    let scratch = Scratch::default();
    let sparse = File::create(scratch.path("main.llrl")).unwrap();
    sparse.set_len(100 << 30).unwrap();
    refused_in(&scratch, CHECK, "`main.llrl` is larger than 1 GiB");
}

#[test]
fn nesting() {
    for open in ["(begin ", "(begin @ begin "] {
        let levels = open.matches("begin").count();
        let sizes = [2000 / levels, 2000 / levels + 1];
        edge(LOWER, sizes, "more than 2000 levels", |count| {
            bare(nested(count, open, "1"))
        });
    }
}

#[test]
fn data_of_the_preprocessor() {
    edge(CHECK, [9900, 10_000], "more than 10000000 data", |count| {
        let (row, rounds) = ("1 ".repeat(1000), "1 ".repeat(count));
        bare(format!(
            "($let1 $row ({row}) ($for1 _ ({rounds}) ($let1 _ $row)))"
        ))
    });
}

#[test]
fn depth_of_expansion() {
    edge(CHECK, [10_000, 10_001], "more than 10000 levels", |count| {
        calling(&format!("levels {count}"))
    });
}

#[test]
fn size_of_expansion() {
    edge(
        CHECK,
        [21, 22],
        "more than 5000000 list elements",
        |count| calling(&format!("shared-data {count}")),
    );
}

#[test]
fn memory_of_a_macro() {
    edge(CHECK, [500, 600], "one call may take 512 MiB", |count| {
        calling(&format!("mebibytes {count}"))
    });
}

#[test]
fn arity() {
    for (start, item, end, things) in [
        ("(function (f", "x#", ") 1)", "17 parameters"),
        ("(function (f g) (g", "#", "))", "17 arguments"),
        ("(:", "#", ")", "17 elements"),
        ("(data T (t", "I32", "))", "17 fields"),
    ] {
        edge(LOWER, [16, 17], things, |count| {
            let items = each(count, |index| item.replace('#', &index.to_string()));
            bare(format!("{start} {items}{end}"))
        });
    }
}

const PAIR: &str = "(function (pair x) (: x x))";

#[test]
fn parts_of_a_type() {
    edge(CHECK, [18, 19], "the type of this is too large", |count| {
        bare(format!("{PAIR} {}", nested(count, "(pair ", "#t")))
    });
}

#[test]
fn parts_of_a_kind() {
    edge(CHECK, [12, 14], "this kind is too large", |count| {
        let double = |kind, _| format!("(-> {kind} {kind})");
        bare(format!(
            "(data (T (F {})) t)",
            (0..count).fold("*".to_string(), double)
        ))
    });
}

#[test]
fn constraints_of_a_scheme() {
    edge(CHECK, [1000, 1001], "too many constraints", |count| {
        let classes = each(count, |index| format!("(class (C{index} A))"));
        let all = each(count, |index| format!("(C{index} A)"));
        bare(format!(
            "{classes} (function (f a) {{(forall A) (-> A A) (where {all})}} a)"
        ))
    });
}

const CLASS: &str = "(class (C A) (function (use a) {(-> A I32)} 0)) (instance C.Bool (C Bool))";

#[test]
fn depth_of_instances() {
    edge(LOWER, [20, 21], "to a depth of 20", |count| {
        let instance = "(instance C.Option (forall A) (C (Option A)) (where (C A)))";
        bare(format!(
            "{CLASS} {instance} (use {})",
            nested(count, "(some ", "#t")
        ))
    });
}

#[test]
fn instances_for_a_constraint() {
    edge(CHECK, [15, 16], "at most 100000 instances", |count| {
        let instance = "(instance C.Pair (forall A B) (C (: A B)) (where (C A) (C B)))";
        bare(format!(
            "{CLASS} {PAIR} {instance} (use {})",
            nested(count, "(pair ", "#t")
        ))
    });
}

/// A clause for each way in which pigeons can fail to have a hole each to themselves.
fn pigeonholes(holes: usize) -> String {
    let clause = |cell: &dyn Fn(usize, usize) -> &'static str| {
        let row = |pigeon| format!("(: {})", each(holes, |hole| cell(pigeon, hole).into()));
        format!("[(: {}) 0]\n", each(holes + 1, row))
    };
    let homeless = |one| clause(&|pigeon, _| if pigeon == one { "#f" } else { "_" });
    let shared = |a, b, full| {
        let is_set = |pigeon, hole| hole == full && (pigeon == a || pigeon == b);
        clause(&|pigeon, hole| if is_set(pigeon, hole) { "#t" } else { "_" })
    };
    let crowded = |a| each(a, |b| each(holes, |hole| shared(a, b, hole)));
    let clauses = each(holes + 1, homeless) + &each(holes + 1, crowded);
    bare(format!("(function (f x) (match x {clauses}))"))
}

#[test]
fn steps_of_coverage() {
    edge(CHECK, [4, 9], "this `match` is too complex", pigeonholes);
}

/// The types of the arguments come round again after `count` calls.
#[test]
fn chain_of_specialisations() {
    edge(LOWER, [255, 257], "`f` never ends", |count| {
        let variables = each(count, |index| format!("A{index}"));
        let rotated = each(count, |index| format!("A{}", (index + 1) % count));
        bare(format!(
            "(data (T {variables}) t)
            (function (f x) {{(forall {variables}) (-> (T {variables}) I32)}} (f t {{(T {rotated})}}))
            (f t {{(T Bool {})}})",
            "I32 ".repeat(count - 1)
        ))
    });
}

#[test]
fn copies_of_a_function() {
    let function = |index| {
        let (name, next) = (format!("f{index}"), format!("f{}", index + 1));
        format!("({name} x) ({next} (some x)) ({next} (: x #t))")
    };
    edge(LOWER, [14, 40], "more than 20000 copies", |count| {
        let functions = each(count, |index| format!("(function {})", function(index)));
        bare(format!("{functions} (function (f{count} x) #t) (f0 #t)"))
    });
    edge(LOWER, [8, 40], "more than 20000 copies", |count| {
        let functions = each(count, |index| format!("[{}]", function(index)));
        bare(format!("(let ({functions} [(f{count} x) #t]) (f0 #t))"))
    });
}

#[test]
fn expressions_of_a_function() {
    edge(LOWER, [4, 6], "over 5000000 expressions", |count| {
        let function = format!("(transparent-function (repeat x) {})", "x ".repeat(16));
        bare(function + &nested(count, "(repeat ", "unit"))
    });
}

#[test]
fn size_of_a_value() {
    edge(LOWER, [16, 17], "over 1048576 bytes", |count| {
        let row = format!("(function (row x) (: {}))", "x ".repeat(16));
        let cell = format!(
            "(bytes (: {}) {})",
            "#t ".repeat(15),
            "#t ".repeat(count - 15)
        );
        let bytes = format!("(: {})", "Bool ".repeat(15)) + &" Bool".repeat(count - 15);
        bare(format!(
            "{row} (value-data B (bytes {bytes})) {}",
            nested(4, "(row ", &cell)
        ))
    });
}

#[test]
fn errors_shown() {
    for (count, is_cut) in [(1000, false), (1001, true)] {
        let source = bare(each(count, |index| format!("unknown-{index}\n")));
        let errors = agreed(&folder_with(&source), CHECK).unwrap().stderr;
        assert_eq!(errors.matches("error[unresolved]").count(), 1000);
        assert_eq!(errors.contains("only the first 1000 of 1001"), is_cut);
    }
}

#[test]
fn endless_expansion() {
    for (call, message) in [
        ("calls-twice", "error[limit]"),
        ("adds-operand", "error[limit]"),
        ("doubles-operands 1", "error[limit]"),
        ("shared-code 60", "error[limit]"),
        ("doubles-text \"a\"", "ran out of memory"),
        ("hoards", "ran out of memory"),
    ] {
        refused(CHECK, &calling(call), message);
    }
}

#[test]
fn endless_types() {
    let scheme = "{(forall A) (-> A I32)}";
    let body = "(f (some x)) (f (: x #t))";
    let squares = each(40, |n| format!("(function (f{} x) (f{n} (f{n} x)))", n + 1));
    for source in [
        format!("(function (f x) {scheme} {body}) (f 1)"),
        format!("(transparent-function (f x) {scheme} {body}) (f 1)"),
        format!("(let ([(f x) {scheme} {body}]) (f 1))"),
        format!("(function (f0 x) (: x x)) {squares}"),
        "(value-data (T A) t (more (T (: A A)))) t {(T I32)}".into(),
    ] {
        refused(LOWER, &bare(source), "error[limit]");
    }
}
