//! `bench --scaling`: ten times the input may cost at most twelve times the time and the memory.
//!
//! Each kind of program grows in one direction. All fold the same numbers into a checksum and print
//! it, so a build that is quick but wrong does not count.

use crate::process::{self, Usage};
use crate::progress::Progress;
use crate::{Outcome, files};
use anyhow::{Result, ensure};
use serde_json::json;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const FACTOR: usize = 10;
const WORST_RATIO: f64 = 12.0;
const MODULUS: usize = 1_000_003;
const STATEMENTS_IN_A_FUNCTION: usize = 50;
/// Within the reader's limit.
const DEEPEST_NEST: usize = 1900;

type Generator = fn(usize) -> String;
const KINDS: [(&str, Generator); 7] = [
    ("functions", functions),
    ("let-chain", let_chain),
    ("list", list),
    ("match", wide_match),
    ("instances", instances),
    ("macro-calls", macro_calls),
    ("nesting", nesting),
];

/// Irregular, so that the optimiser finds no formula.
fn number(index: usize) -> usize {
    (index * index * 11 + index * 5 + 3) % 9973
}

fn checksum(size: usize) -> usize {
    (0..size).fold(1, |sum, index| (sum * 31 + number(index)) % MODULUS)
}

fn lines(range: Range<usize>, line: impl Fn(usize) -> String) -> String {
    range.map(|index| line(index) + "\n").collect()
}

/// A binary tree of functions with inferred types, numbered in the order of their calls.
fn functions(size: usize) -> String {
    let mut text = "(println! (f0 1))\n".to_string();
    let mut trees = vec![(0, size)];
    while let Some((root, end)) = trees.pop() {
        let middle = usize::midpoint(root + 1, end);
        let mut body = format!("(mix x {})", number(root));
        for (start, end) in [(root + 1, middle), (middle, end)] {
            if start < end {
                body = format!("(f{start} {body})");
                trees.push((start, end));
            }
        }
        text += &format!("(function (f{root} x) {body})\n");
    }
    text
}

fn let_chain(size: usize) -> String {
    let bindings = lines(0..size, |n| {
        format!("[x{} (mix x{n} {})]", n + 1, number(n))
    });
    format!("(let* ([x0 1]\n{bindings}) (println! x{size}))")
}

fn list(size: usize) -> String {
    let items = lines(0..size, |index| number(index).to_string());
    format!("(function items {{(Array I64)}} (array\n{items}))\n(println! (it/fold mix 1 items))")
}

fn wide_match(size: usize) -> String {
    let clauses = lines(0..size, |index| format!("[{index} {}]", number(index)));
    format!(
        "(function (look-up key) {{(-> I64 I64)}} (match key\n{clauses}[_ -1]))\n\
         (println! (it/fold mix 1 (it/map look-up (iterator/range 0 {size} 1))))"
    )
}

/// Shares the indices out among functions, whose bodies update the cell `x`.
fn in_parts(size: usize, each: usize, body: impl Fn(Range<usize>) -> String) -> String {
    let parts = 0..size.div_ceil(each);
    let functions = lines(parts.clone(), |part| {
        let body = body(part * each..size.min((part + 1) * each));
        format!("(function (part{part} x) {{(-> (Ref I64) unit)}}\n{body})")
    });
    let calls = lines(parts, |part| format!("(part{part} x)"));
    format!("{functions}(let1 x (ref 1)\n{calls}(println! ~x))")
}

fn instances(size: usize) -> String {
    let declarations = lines(0..size, |n| {
        let method = format!("(function (code a) {})", number(n));
        format!("(data T{n} t{n}:) (instance Code.T{n} (Code T{n}) {method})")
    });
    let uses = in_parts(size, STATEMENTS_IN_A_FUNCTION, |part| {
        lines(part, |index| format!("(note! x (code t{index}:))"))
    });
    format!(
        "(class (Code A) (function (code a) {{(-> A I64)}}))\n\
         (function (note! x k) {{(-> (Ref I64) I64 unit)}} (set! x (mix ~x k)))\n\
         {declarations}{uses}"
    )
}

fn macro_calls(size: usize) -> String {
    let statement = |n| format!("(let1 k {} (when (<= 0 k) (set! x (mix ~x k))))", number(n));
    in_parts(size, STATEMENTS_IN_A_FUNCTION, |part| {
        lines(part, statement)
    })
}

fn nesting(size: usize) -> String {
    in_parts(size, DEEPEST_NEST, |part| {
        let opening = "(mix ".repeat(part.len());
        let closing = lines(part, |index| format!("{})", number(index)));
        format!("(set! x {opening}~x\n{closing})")
    })
}

fn build(compiler: &Path, mode: &[&str], generate: Generator, size: usize) -> Result<Usage> {
    let scratch = tempfile::tempdir()?;
    let mix = format!("(function (mix x k) {{(-> I64 I64 I64)}} (% (+ (* x 31) k) {MODULUS}))");
    let source = format!("{mix}\n{}\n", generate(size));
    files::write_atomically(&scratch.path().join("main.llrl"), source.as_ref(), 0o644)?;
    let mut command = Command::new(compiler);
    command.current_dir(&scratch).args(mode);
    let usage = process::measure(command.args(["--no-cache", "-j1", "-oprogram", "main"]))?;
    let name = compiler.display();
    ensure!(usage.status.success(), "{name} ended with {}", usage.status);
    let mut program = Command::new(scratch.path().join("program"));
    let output = process::capture(&mut program, b"", Duration::from_secs(60))?.stdout;
    let is_right = output == format!("{}\n", checksum(size)).as_bytes();
    ensure!(is_right, "a program built by {name} gives a wrong checksum");
    Ok(usage)
}

/// Builds each kind at `size` and at ten times that, with and without `-O`.
pub fn scaling(compilers: [(&str, &Path); 2], size: usize) -> Result<Outcome> {
    let sizes = [size, size * FACTOR];
    let title = format!("from {} to {}", sizes[0], sizes[1]);
    let mut text = format!(
        "{title:24} {:>17} ratio {:>19} ratio\n",
        "CPU", "peak memory"
    );
    let (mut rows, mut success) = (Vec::new(), true);
    for (kind, generate) in KINDS {
        let _progress = Progress::start(&format!("measuring {kind}"));
        for (name, compiler) in compilers {
            for mode in [&[][..], &["-O"]] {
                let [small, large] = sizes.map(|size| build(compiler, mode, generate, size));
                let usages = [small?, large?];
                let seconds = usages.each_ref().map(|usage| usage.cpu_seconds);
                let bytes = usages.each_ref().map(|usage| usage.peak_rss_bytes);
                let (time, memory) = (seconds[1] / seconds[0], bytes[1] as f64 / bytes[0] as f64);
                let scales = time <= WORST_RATIO && memory <= WORST_RATIO;
                text += &format!(
                    "{kind:14} {name:6} {:2} {:6.2} s {:6.2} s {time:5.1} {:6} MB {:6} MB {memory:5.1}{}\n",
                    mode.concat(),
                    seconds[0],
                    seconds[1],
                    bytes[0] / 1_000_000,
                    bytes[1] / 1_000_000,
                    if scales { "" } else { "  too steep" }
                );
                rows.push(json!({
                    "kind": kind, "compiler": name, "optimized": !mode.is_empty(),
                    "cpu_seconds": seconds, "peak_rss_bytes": bytes, "scales": scales,
                }));
                success &= scales;
            }
        }
    }
    Ok(Outcome {
        success,
        text,
        json: json!({ "sizes": sizes, "rows": rows }),
    })
}
