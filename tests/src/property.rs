//! Tests that hold for random inputs. Each seed gives the same input on every run.

use crate::{Run, Scratch, judge, twins};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use std::ops::Range;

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
