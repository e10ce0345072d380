//! Random `match` expressions against brute force, which tries each clause on each value.
//!
//! The checker must find the same useless clauses and alternatives and the same missing values, and
//! the compiled code must take the same clause.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use llrl_tests::property::{agreed, for_each_seed, pick};
use llrl_tests::{Scratch, judge};
use std::collections::BTreeSet;

const MATCHES: usize = 60;
const MOST_VALUES: usize = 60;
const HEADER: &str = r#"(no-implicit-std) (import "builtin" _)
(import "std/array" Array array) (import "std/string" string)
(c-function putchar {(-> I32 I32)} "putchar")
(data Light red amber green)
(value-data (Maybe A) nothing (just A))
(data (Shape A B) dot (line A) (area A B))
(value-data (Only A) (only A))
(function yes #t)
(function no #f)
"#;

/// A value, or a pattern: a constructor, a literal, `_`, `|` or `..`, and what it is applied to.
#[derive(Clone)]
struct Term {
    head: String,
    parts: Vec<Term>,
}

fn term(head: &str, parts: Vec<Term>) -> Term {
    let head = head.into();
    Term { head, parts }
}

impl std::fmt::Display for Term {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        // Errors are told apart by their lines, so each alternative starts one.
        let gap = if self.head == "|" { "\n    " } else { " " };
        let parts: String = self.parts.iter().map(|it| format!("{gap}{it}")).collect();
        match parts.is_empty() && self.head != "array" {
            true => write!(out, "{}", self.head),
            false => write!(out, "({}{parts})", self.head),
        }
    }
}

fn parse<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Term> {
    match words.next()? {
        ")" => None,
        "(" => {
            let head = words.next()?;
            Some(term(head, std::iter::from_fn(|| parse(words)).collect()))
        }
        word => Some(term(word, vec![])),
    }
}

/// The values that stand for all those that no literal names, on either side of those that are.
const UNNAMED: &str = r#"-77 77 7.5 #\z #\ü "other" "otz" "oz" "z""#;

/// Ranges of `I16` are made of these runs. The first value of each stands for all of it.
const RUNS: [(i32, i32); 5] = [(-32768, -3), (-2, -2), (-1, 1), (2, 8), (9, 32767)];

/// A type, and all its values.
fn some_type(random: &mut Rng, depth: u32) -> (String, Vec<Term>) {
    if depth == 0 || random.u8(..5) == 0 {
        let (name, values) = pick(
            random,
            &[
                ("Bool", "#t #f"),
                ("Light", "red amber green"),
                ("unit", "unit"),
                ("I8", "-77 -1 0 77"),
                ("F64", "0.5 7.5"),
                ("Char", "#\\z #\\é #\\ü"),
                ("String", r#""" "ot" "other" "otz" "oz" "z""#),
                ("I16", "-32768 -2 -1 2 9"),
            ],
        );
        let values = values.split(' ').map(|value| term(value, vec![]));
        return (name.to_string(), values.collect());
    }
    let (a, firsts) = some_type(random, depth - 1);
    let (b, seconds) = some_type(random, depth - 1);
    let ones = |head| firsts.iter().map(move |x| term(head, vec![x.clone()]));
    let twos = |head| {
        let pairs = firsts
            .iter()
            .flat_map(|x| seconds.iter().map(move |y| [x, y]));
        pairs.map(move |pair| term(head, pair.map(Term::clone).into()))
    };
    let bare = |head| [term(head, vec![])];
    match random.u8(..8) {
        6.. if firsts.len() <= 3 => (format!("(Array {a})"), arrays(&firsts)),
        0 => (format!("(Only {a})"), ones("only").collect()),
        1 => (
            format!("(Maybe {a})"),
            ones("just").chain(bare("nothing")).collect(),
        ),
        2 => {
            let values = twos("area").chain(ones("line")).chain(bare("dot"));
            (format!("(Shape {a} {b})"), values.collect())
        }
        _ => (format!("(: {a} {b})"), twos(":").collect()),
    }
}

/// Those of three elements also stand for the longer ones, since no pattern can tell them apart.
fn arrays(elements: &[Term]) -> Vec<Term> {
    let mut all = vec![term("array", vec![])];
    for index in 0.. {
        let shorter = all[index].parts.clone();
        if shorter.len() == 3 {
            break;
        }
        let longer =
            |last: &Term| term("array", [&shorter[..], std::slice::from_ref(last)].concat());
        all.extend(elements.iter().map(longer));
    }
    all
}

fn is_rest(part: &Term) -> bool {
    part.head == ".." && part.parts.is_empty()
}

fn some_array_pattern(random: &mut Rng, values: &[&Term]) -> Term {
    let elements: Vec<_> = values.iter().flat_map(|it| &it.parts).collect();
    let element = |random: &mut Rng| match random.u8(..3) {
        0 => term("_", vec![]),
        _ => some_pattern(random, &elements),
    };
    let mut parts: Vec<_> = (0..random.u8(..3)).map(|_| element(random)).collect();
    if random.bool() {
        parts.push(term("..", vec![]));
        parts.extend(random.bool().then(|| element(random)));
    }
    term("array", parts)
}

/// A range or a prefix, if `values` are of a type that has one.
fn some_interval(random: &mut Rng, values: &[&Term]) -> Option<Term> {
    let atom = |text: String| term(&text, vec![]);
    if values.iter().any(|it| it.head == "-32768") {
        let first = random.usize(..RUNS.len());
        let (low, high) = (RUNS[first].0, RUNS[random.usize(first..RUNS.len())].1);
        return Some(match low == high {
            true => atom(low.to_string()),
            false => term("..", vec![atom(low.to_string()), atom(high.to_string())]),
        });
    }
    (values[0].head.starts_with('"') && random.bool()).then(|| {
        let prefix = format!("{:?}", pick(random, &["o", "ot", "other"]));
        term("string", vec![atom(prefix), atom("_".into())])
    })
}

/// A pattern for one of `values`, or a choice between several.
fn some_pattern(random: &mut Rng, values: &[&Term]) -> Term {
    if random.u8(..8) == 0 {
        let alternatives = (0..random.u8(2..4)).map(|_| some_pattern(random, values));
        return term("|", alternatives.collect());
    }
    if let Some(interval) = some_interval(random, values) {
        return interval;
    }
    let head = &pick(random, values).head;
    if head == "array" {
        return some_array_pattern(random, values);
    }
    let alike: Vec<_> = values.iter().filter(|it| it.head == *head).collect();
    let part = |index| {
        let parts: Vec<_> = alike.iter().map(|it| &it.parts[index]).collect();
        match random.u8(..4) {
            0 => term("_", vec![]),
            _ => some_pattern(random, &parts),
        }
    };
    match UNNAMED.split(' ').any(|it| it == head) {
        true => term("_", vec![]),
        false => term(head, (0..alike[0].parts.len()).map(part).collect()),
    }
}

/// The part of `value` that part `index` of a pattern meets. After a rest, it counts from the end.
fn part_met<'a>(parts: &[Term], index: usize, value: &'a Term) -> &'a Term {
    match parts[..index].iter().any(is_rest) {
        true => &value.parts[value.parts.len() + index - parts.len()],
        false => &value.parts[index],
    }
}

/// Of an integer or a character.
fn number(literal: &Term) -> i32 {
    match literal.head.strip_prefix("#\\") {
        Some("\\0") => 0,
        Some(text) => text.parse::<char>().unwrap() as i32,
        None => literal.head.parse().unwrap(),
    }
}

fn fits(pattern: &Term, value: &Term) -> bool {
    let parts = &pattern.parts;
    let part_fits =
        |index| is_rest(&parts[index]) || fits(&parts[index], part_met(parts, index, value));
    let length_fits = match parts.iter().any(is_rest) {
        true => value.parts.len() + 1 >= parts.len(),
        false => value.parts.len() == parts.len(),
    };
    match pattern.head.as_str() {
        "_" => true,
        "|" => parts.iter().any(|it| fits(it, value)),
        ".." => (number(&parts[0])..=number(&parts[1])).contains(&number(value)),
        "string" => value.head.starts_with(parts[0].head.trim_end_matches('"')),
        head => head == value.head && length_fits && (0..parts.len()).all(part_fits),
    }
}

/// Drops each alternative that is the first to fit none of `values`, which all fit the pattern, and
/// notes its line. `line` goes from the first line of the pattern to its last.
fn prune(pattern: &mut Term, mut values: Vec<&Term>, line: &mut usize, dropped: &mut Vec<usize>) {
    if matches!(pattern.head.as_str(), ".." | "string") {
        return;
    }
    if pattern.head != "|" {
        let parts = pattern.parts.clone();
        for (index, part) in pattern
            .parts
            .iter_mut()
            .enumerate()
            .filter(|it| !is_rest(it.1))
        {
            let values = values.iter().map(|value| part_met(&parts, index, value));
            prune(part, values.collect(), line, dropped);
        }
        return;
    }
    pattern.parts.retain_mut(|part| {
        let own: Vec<_> = values.extract_if(.., |value| fits(part, value)).collect();
        *line += 1;
        if own.is_empty() {
            dropped.push(*line);
            *line += part.to_string().matches('\n').count();
            return false;
        }
        prune(part, own, line, dropped);
        true
    });
}

struct Clause {
    pattern: Term,
    /// What its guard gives.
    guard: Option<bool>,
}

struct Match {
    type_name: String,
    values: Vec<Term>,
    clauses: Vec<Clause>,
}

impl Match {
    fn random(random: &mut Rng) -> Match {
        let mut types = std::iter::repeat_with(|| some_type(random, 3));
        let (type_name, values) = types.find(|it| it.1.len() <= MOST_VALUES).unwrap();
        let clauses = (0..random.usize(1..12)).map(|_| Clause {
            pattern: some_pattern(random, &values.iter().collect::<Vec<_>>()),
            guard: (random.u8(..5) == 0).then(|| random.bool()),
        });
        Match {
            type_name,
            clauses: clauses.collect(),
            values,
        }
    }

    fn taken(&self, value: &Term) -> Option<usize> {
        let takes = |it: &Clause| fits(&it.pattern, value) && it.guard != Some(false);
        self.clauses.iter().position(takes)
    }

    /// Mends the `match`, which starts on `line`. Gives the lines of what was useless, and the values
    /// that were missing.
    fn repair(&mut self, mut line: usize) -> (Vec<usize>, Vec<Term>) {
        let (mut useless, mut left) = (Vec::new(), self.values.clone());
        self.clauses.retain_mut(|Clause { pattern, guard }| {
            let own: Vec<_> = left.iter().filter(|it| fits(pattern, it)).collect();
            line += 1;
            if own.is_empty() {
                useless.push(line);
                line += pattern.to_string().matches('\n').count();
                return false;
            }
            prune(pattern, own, &mut line, &mut useless);
            left.retain(|it| guard.is_some() || !fits(pattern, it));
            true
        });
        if !left.is_empty() {
            let (pattern, guard) = (term("_", vec![]), None);
            self.clauses.push(Clause { pattern, guard });
        }
        (useless, left)
    }

    /// Each clause starts a line, and gives a letter.
    fn function(&self, index: usize) -> String {
        let signature = format!("(-> {} I32)", self.type_name);
        let mut text = format!("(function (f{index} x) {{{signature}}} (match x");
        for (Clause { pattern, guard }, letter) in self.clauses.iter().zip(b'a'..) {
            let guard = guard.map_or("", |it| if it { " :when yes" } else { " :when no" });
            text += &format!("\n  [{pattern}{guard} {letter}]");
        }
        text + "))\n"
    }
}

/// Each pattern that the error names must stand for a value that is missing.
fn check_witnesses(label: &str, missing: &[Term]) -> Result<()> {
    for witness in label.split('`').skip(1).step_by(2) {
        let spaced = witness.replace('(', "( ").replace(')', " )");
        let pattern = parse(&mut spaced.split(' ')).context("a witness is a pattern")?;
        let is_real = missing.iter().any(|value| fits(&pattern, value));
        ensure!(is_real, "`{witness}` is not missing");
    }
    Ok(())
}

/// Leaves the matches repaired.
fn check_errors(matches: &mut [Match], scratch: &Scratch) -> Result<()> {
    let (mut source, mut expected, mut missing) = (HEADER.to_string(), BTreeSet::new(), Vec::new());
    for (index, it) in matches.iter_mut().enumerate() {
        let line = source.lines().count() + 1;
        source += &it.function(index);
        let (useless, left) = it.repair(line);
        expected.extend(useless);
        if !left.is_empty() {
            expected.insert(line);
            missing.push(left);
        }
    }
    scratch.write("faulty.llrl", source);
    let errors = agreed(scratch, &["--check", "faulty"])?.stderr;
    let places = errors.split("--> faulty.llrl:").skip(1);
    let lines = places.map(|rest| Ok(rest.split(':').next().unwrap_or(rest).parse()?));
    let found: BTreeSet<usize> = lines.collect::<Result<_>>()?;
    let wrong: Vec<_> = found.symmetric_difference(&expected).collect();
    ensure!(wrong.is_empty(), "wrong verdicts on lines {wrong:?}");

    let labels: Vec<_> = errors
        .lines()
        .filter_map(|it| it.split_once("no clause matches"))
        .collect();
    ensure!(
        labels.len() == missing.len(),
        "not each error names a value"
    );
    let mut pairs = labels.iter().zip(&missing);
    pairs.try_for_each(|((_, label), missing)| check_witnesses(label, missing))
}

fn check_choices(matches: &[Match], scratch: &Scratch) -> Result<()> {
    let (mut source, mut expected) = (HEADER.to_string(), Vec::new());
    for (index, it) in matches.iter().enumerate() {
        source += &it.function(index);
        for value in &it.values {
            source += &format!("(putchar (f{index} {value}))\n");
            expected.push(b'a' + it.taken(value).context("it was repaired")? as u8);
        }
        source += "(putchar 10)\n";
        expected.push(b'\n');
    }
    scratch.write("repaired.llrl", source);
    for words in [&["repaired"][..], &["-O", "repaired"]] {
        let run = agreed(scratch, words)?;
        ensure!(run.status == Some(0), "{}", run.stderr);
        judge::same(&expected, run.stdout.as_ref(), "another clause was taken")?;
    }
    Ok(())
}

#[test]
fn matches_agree_with_brute_force() {
    for_each_seed(2, |random, scratch| {
        let mut matches: Vec<_> = (0..MATCHES).map(|_| Match::random(random)).collect();
        check_errors(&mut matches, scratch)?;
        check_choices(&matches, scratch)
    });
}
