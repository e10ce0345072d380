//! A mutation fuzzer. Damaged copies of the cases must crash neither twin, and get the same answer.
//!
//! One run of a compiler takes a whole batch as its entries, so std is checked once for all. The
//! mutants that have no error go on through both back ends, to machine code. None is run, and none
//! imports another, so the only macros that run are those of std.

use anyhow::{Result, ensure};
use fastrand::Rng;
use llrl_bootstrap::files;
use llrl_tests::property::{agreed, check_or_reduce, for_each_seed, pick};
use llrl_tests::{Run, Scratch, llrl, root};
use std::ops::Range;

const BATCH: usize = 150;
const LARGEST_SAMPLE: usize = 3000;

/// What the samples have too little of.
const WORDS: &str = r#"( ) [ ] { } () . @ ' ` , ,@ ~ \ ? ! " # #\ #\\ #\é #t _ : -> * ; "" "\q" "日本"
    -0 1e999 nan -inf 256 -129 18446744073709551615 18446744073709551616 -9223372036854775809 0x 0b2
    $x $let $let1 $for $for1 $when $not $symbol $feature let match if while begin return annotate
    quote capture function data value-data c-data class instance forall where import export unit
    | :when break continue #x #xFF #b-1 #o8 "\u{d800}" "\u{" #\\u{110000} "\0""#;
const BYTES: &[u8] = b"\0\t\n\r\x0c\x1b\x7f\x80\xc3\xe2\xef\xf4\xff ";

/// The small programs of the tree that stand alone and declare no macro.
fn samples() -> Result<Vec<Vec<u8>>> {
    let mut samples = Vec::new();
    for folder in ["bare", "language", "reject", "std", "../snapshots"] {
        for path in files::list(&root().join("tests/cases").join(folder))? {
            let text = String::from_utf8_lossy(&files::read(&path)?).into_owned();
            let lines = text.lines().filter(|line| !line.starts_with(';'));
            let code = lines.collect::<Vec<_>>().join("\n");
            if path.extension().is_some_and(|it| it == "llrl")
                && (1..LARGEST_SAMPLE).contains(&code.len())
                && !code.contains("(macro ")
                && !code.contains("\"~")
            {
                samples.push(code.into_bytes());
            }
        }
    }
    Ok(samples)
}

/// A word or a bracketed form of the text. Strings are not told from code.
fn some_datum(random: &mut Rng, text: &[u8]) -> Range<usize> {
    let (mut data, mut open, mut word) = (Vec::new(), Vec::new(), 0);
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => open.push(at),
            b')' | b']' | b'}' => data.extend(open.pop().map(|start| start..at + 1)),
            b' ' | b'\n' => {}
            _ => continue,
        }
        data.extend((word < at).then_some(word..at));
        word = at + 1;
    }
    random.choice(data).unwrap_or(0..text.len())
}

fn mutate(random: &mut Rng, text: &mut Vec<u8>, samples: &[Vec<u8>]) {
    let datum = some_datum(random, text);
    let old = text[datum.clone()].to_vec();
    let at = random.usize(..=text.len());
    let word = pick(random, &WORDS.split_whitespace().collect::<Vec<_>>()).as_bytes();
    let own = &text[some_datum(random, text)];
    let sample = pick(random, samples);
    let foreign = &sample[some_datum(random, sample)];
    let list = |items: &[&[u8]]| [b"(", &items.join(&b' ')[..], b")"].concat();
    let (place, new) = match random.u8(..20) {
        0 => (at..at, vec![*pick(random, BYTES)]),
        1 => (at..text.len().min(at + random.usize(1..9)), vec![]),
        2 => (at..at, word.to_vec()),
        3 | 4 => (datum, vec![]),
        5 | 6 => (datum, word.to_vec()),
        7 => (datum, list(&[word, &old])),
        8 => (datum, list(&[own, &old])),
        9 => (datum, list(&[b"$for1 $x", &list(&[&old, own]), b"$x"])),
        10 => (datum, [&old, &b" "[..], foreign].concat()),
        11 => (
            datum,
            [&old, &b" "[..]].concat().repeat(random.usize(2..20)),
        ),
        12..15 => (datum, foreign.to_vec()),
        _ => (datum, own.to_vec()),
    };
    text.splice(place, new);
}

fn check_batch(random: &mut Rng, scratch: &Scratch, samples: &[Vec<u8>]) -> Result<()> {
    let names: Vec<_> = (0..BATCH).map(|n| format!("mutant-{n}.llrl")).collect();
    for name in &names {
        let mut text = pick(random, samples).clone();
        for _ in 0..*pick(random, &[1, 1, 1, 2, 2, 5]) {
            mutate(random, &mut text, samples);
        }
        std::fs::write(scratch.path(name), text)?;
    }
    let entries: Vec<_> = names.iter().map(String::as_str).collect();
    let options: &[&str] = if random.bool() { &["-O"] } else { &["-g"] };
    let reach = check_mutants(scratch, &entries, options).or_else(|error| {
        for entry in &entries {
            check_or_reduce(scratch, entry, |_| {
                check_mutants(scratch, &[entry], options).map(drop)
            })?;
        }
        Err(error.context("no mutant fails alone"))
    })?;
    ensure!(reach.read_error, "the mutants were not read");
    ensure!(reach.back_ends, "no mutant reaches the back ends");
    Ok(())
}

/// What at least one of the mutants has come to.
struct Reach {
    read_error: bool,
    back_ends: bool,
}

fn check_mutants(scratch: &Scratch, entries: &[&str], options: &[&str]) -> Result<Reach> {
    let compile =
        |options: &[&str], entries: &[&str]| agreed(scratch, &[options, entries].concat());
    let mut entries = entries.to_vec();
    let errors = compile(&["--check"], &entries)?.stderr;
    let read_error = errors.contains("error[read]");
    for crash in ["ended in a panic", "(SIG", "overflowed its stack"] {
        ensure!(!errors.contains(crash), "a macro of std crashed: {crash}");
    }
    entries.retain(|name| !errors.contains(name));
    // Specialisation can still refuse a mutant. It stops at the first, so the rest go again.
    loop {
        if entries.is_empty() {
            return Ok(Reach {
                read_error,
                back_ends: false,
            });
        }
        let printed = compile(&[options, &["--emit", "llvm-ir"]].concat(), &entries)?;
        if printed.status == Some(0) {
            break;
        }
        let count = entries.len();
        entries.retain(|name| !printed.stderr.contains(name));
        ensure!(
            entries.len() < count,
            "an error names no mutant: {}",
            printed.stderr
        );
    }
    for back_end in [
        &[options, &["-b", "llvm"]].concat()[..],
        &["-b", "chibi", "-g"],
    ] {
        let mut command = scratch.command(llrl().path);
        command.args(["--no-warnings", "--emit", "obj", "-o", "mutants.o"]);
        let run = Run::try_of(command.args(back_end).args(&entries))?;
        ensure!(
            run.status == Some(0),
            "{back_end:?} gives {:?}: {:.2000}",
            run.status,
            run.stderr
        );
    }
    Ok(Reach {
        read_error,
        back_ends: true,
    })
}

#[test]
fn mutants_get_the_same_answer_from_both_twins() {
    let samples = samples().unwrap();
    for_each_seed(2, |random, scratch| check_batch(random, scratch, &samples));
}
