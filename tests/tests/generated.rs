//! Random well-typed programs. The twins must give the same IR, and `-O` the same output as none,
//! also with a collection at every allocation, and so must chibi.

use anyhow::{Result, ensure};
use llrl_bootstrap::{generate, process};
use llrl_tests::property::{agreed, check_or_reduce, for_each_seed};
use llrl_tests::{Run, Scratch, TIME_LIMIT, Twin, judge, llrl, target, twins};
use std::time::Duration;

fn output(scratch: &Scratch, twin: &Twin, words: &[&str], limit: Duration) -> Result<String> {
    let mut command = scratch.command(&twin.path);
    let run = Run::from(process::capture(
        command
            .arg("--no-warnings")
            .args(target().flags())
            .args(words),
        b"",
        limit,
    )?);
    ensure!(
        run.status == Some(0),
        "{} {words:?}: {:?} {}",
        twin.name,
        run.status,
        run.stderr
    );
    Ok(run.stdout)
}

fn check_meaning(scratch: &Scratch, limit: Duration) -> Result<()> {
    let (mut outputs, flag) = (Vec::new(), format!("--target={}", target()));
    for words in [&["main"][..], &["main", "-O"], &["main", "-O", "-fstress"]] {
        let dump = agreed(scratch, &[words, &[&flag, "--emit", "llvm-ir"]].concat())?;
        ensure!(dump.status == Some(0), "{:.2000}", dump.stderr);
        outputs.push(output(scratch, &twins()[0], words, limit)?);
    }
    let [plain, optimized, stressed] = [0, 1, 2].map(|index| outputs[index].as_bytes());
    for words in [&["main"][..], &["main", "-fstress"]] {
        let found = output(scratch, &llrl(), words, limit)?;
        judge::same(plain, found.as_bytes(), "chibi changes the output")?;
    }
    judge::same(plain, optimized, "`-O` changes the output")?;
    judge::same(plain, stressed, "collections change the output")
}

#[test]
fn programs_mean_the_same_on_both_twins_and_with_optimisation() {
    for_each_seed(2, |random, scratch| {
        scratch.write("main.llrl", generate::program(random));
        check_or_reduce(scratch, "main.llrl", |limit| check_meaning(scratch, limit))?;
        let lines = output(scratch, &llrl(), &["main"], TIME_LIMIT)?
            .lines()
            .count();
        ensure!(lines == generate::LINES, "lines are lost");
        Ok(())
    });
}

#[test]
fn a_seed_that_fails_ends_as_a_few_lines() {
    let program = generate::program(&mut fastrand::Rng::with_seed(0));
    let scratch = Scratch::with(&[("main.llrl", &program)]);
    // It stands for a compiler that gets one function of std wrong.
    let check = |_| {
        let text = String::from_utf8(scratch.read("main.llrl"))?;
        ensure!(
            !text.contains("(string/unsafe-array "),
            "wrong at byte {}",
            text.len()
        );
        Ok(())
    };
    let message = check_or_reduce(&scratch, "main.llrl", check)
        .unwrap_err()
        .to_string();
    let reduced = String::from_utf8(scratch.read("reduced.llrl")).unwrap();
    assert!(
        message.starts_with("wrong at byte") && message.ends_with(&reduced),
        "{message}"
    );
    assert!(
        reduced.contains("(string/unsafe-array ") && reduced.lines().count() < 5,
        "{reduced}"
    );
    scratch
        .compile(&llrl(), &["--check", "reduced.llrl"])
        .succeeds();
    assert_eq!(scratch.read("main.llrl"), program.as_bytes());
}
