//! Tests that hold for random inputs. Each seed gives the same input on every run.

use crate::{Run, Scratch, TIME_LIMIT, judge, llrl, twins};
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use llrl_bootstrap::reduce::{self, kind_of};
use std::ops::Range;
use std::time::{Duration, Instant};

pub use llrl_bootstrap::generate::pick;

/// `LLRL_SEEDS=FROM..TO`, or the first `count` seeds.
fn seeds(count: u64) -> Range<u64> {
    let Ok(text) = std::env::var("LLRL_SEEDS") else {
        return 0..count;
    };
    let range = text.split_once("..");
    range
        .and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?))
        .filter(|range| !range.is_empty())
        .expect("LLRL_SEEDS is written FROM..TO, as in 0..100")
}

/// Runs `check` in a new folder for each seed. The folder of a seed that fails is kept.
pub fn for_each_seed(count: u64, check: impl Fn(&mut Rng, &Scratch) -> Result<()>) {
    let mut failed = Vec::new();
    for seed in seeds(count) {
        let scratch = Scratch::default();
        if let Err(error) = check(&mut Rng::with_seed(seed), &scratch) {
            eprintln!("seed {seed}, in {}: {error:#}", scratch.keep().display());
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}

/// Runs a check of the program `entry`. If that fails, the error ends with a small program that fails
/// in the same way, which is also left as `reduced.llrl`.
///
/// The check is given the time for one run of the program, since a candidate may loop for ever.
pub fn check_or_reduce(
    scratch: &Scratch,
    entry: &str,
    check: impl Fn(Duration) -> Result<()>,
) -> Result<()> {
    let start = Instant::now();
    let Err(error) = check(TIME_LIMIT) else {
        return Ok(());
    };
    let (original, fault) = (scratch.read(entry), format!("{error:#}"));
    let limit = (start.elapsed() * 2).max(Duration::from_secs(2));
    let program = reduce::Program {
        folder: &scratch.path(""),
        entry,
        arguments: &[entry.to_owned()],
    };
    let reduced = reduce::reduce(&llrl().path, &program, |folder| {
        scratch.write(
            entry,
            std::fs::read(folder.join(entry)).expect("the candidate is there"),
        );
        check(limit).is_err_and(|error| kind_of(&format!("{error:#}")) == kind_of(&fault))
    });
    scratch.write(entry, original);
    let reduced = reduced.with_context(|| format!("{fault}\ncannot reduce {entry}"))?;
    scratch.write("reduced.llrl", &reduced);
    bail!("{fault}\n{entry} is reduced to:\n{reduced}")
}

/// Runs each twin with the same words. All must accept or refuse them, with the same text.
pub fn agreed(scratch: &Scratch, words: &[&str]) -> Result<Run> {
    let mut first: Option<Run> = None;
    for twin in twins() {
        let mut command = scratch.command(&twin.path);
        // Stage 0 looks for no warnings.
        let run = Run::try_of(command.arg("--no-warnings").args(words))?;
        let last_lines: Vec<_> = run.stderr.lines().rev().take(4).collect();
        ensure!(
            matches!(run.status, Some(0 | 1)),
            "{} crashed with {:?}: {last_lines:?}",
            twin.name,
            run.status
        );
        ensure!(
            run.status == Some(0) || run.stderr.contains("error["),
            "{} failed without a diagnostic: {last_lines:?}",
            twin.name
        );
        if let Some(first) = &first {
            let same = |a: &str, b: &str| judge::same(a.as_ref(), b.as_ref(), "the twins differ");
            same(&first.stderr, &run.stderr)?;
            same(&first.stdout, &run.stdout)?;
            ensure!(first.status == run.status, "the twins' statuses differ");
        }
        first = Some(run);
    }
    first.context("there is no compiler to test")
}
