//! Dumps and diagnostics, pinned byte for byte with one expectation for both twins.
//!
//! `snapshots/KIND/NAME.llrl` is compared with `NAME.expected`. KIND is a phase of `--emit`, or
//! `after-PASS` for `--dump-after`, or `diagnostics`. With `LLRL_BLESS=1` the first twin rewrites the expectations.

use anyhow::{Context, Result, ensure};
use llrl_bootstrap::case::Case;
use llrl_bootstrap::{files, process};
use llrl_tests::{TIME_LIMIT, Twin, judge, root, run_trials, trial, twins};
use std::path::Path;
use std::process::ExitCode;

fn main() -> Result<ExitCode> {
    let folder = root().join("tests/snapshots");
    let mut trials = Vec::new();
    for case in Case::discover(&folder)? {
        let name = case.path.strip_prefix(&folder)?.display().to_string();
        let kind = name
            .split_once('/')
            .context("a snapshot is in the folder of its kind")?
            .0
            .to_owned();
        trials.push(trial(name, move || check(&case, &kind)));
    }
    trials.push(trial("every pass has some".into(), move || {
        cover_passes(&folder)
    }));
    Ok(run_trials(trials))
}

fn cover_passes(folder: &Path) -> Result<()> {
    let listed = llrl_tests::Scratch::default().compile(&twins()[0], &["--list-passes"]);
    for line in listed.succeeds().lines() {
        let pass = line.split_whitespace().next().context("an empty line")?;
        let found = folder.join(format!("after-{pass}")).is_dir();
        ensure!(found, "the pass `{pass}` has no snapshots");
    }
    Ok(())
}

fn check(case: &Case, kind: &str) -> Result<()> {
    let twins = twins();
    let path = case.entry.with_extension("expected");
    if std::env::var_os("LLRL_BLESS").is_some() {
        files::write_atomically(&path, &snapshot(case, kind, &twins[0])?, 0o644)?;
    }
    let expected = files::read(&path).context("LLRL_BLESS=1 writes a new snapshot")?;
    for twin in &twins {
        let problem = format!("{} (+) differs from the snapshot (-)", twin.name);
        judge::same(&expected, &snapshot(case, kind, twin)?, &problem)?;
    }
    Ok(())
}

fn snapshot(case: &Case, kind: &str, twin: &Twin) -> Result<Vec<u8>> {
    let is_dump = kind != "diagnostics";
    let scratch = llrl_tests::Scratch::default();
    judge::copy_files(case, &scratch.path(""))?;
    let mut command = scratch.command(&twin.path);
    command.args(match kind.strip_prefix("after-") {
        Some(pass) => ["--dump-after", pass],
        None if is_dump => ["--emit", kind],
        None => ["-o", "../program"],
    });
    command.args(case.words("flags")?).arg(case.entry_name());
    let output = process::capture(&mut command, b"", TIME_LIMIT)?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let wanted = if is_dump { 0 } else { 1 };
    ensure!(
        output.status.code() == Some(wanted),
        "{} ended with {}:\n{errors}",
        twin.name,
        output.status
    );
    let text = if is_dump {
        output.stdout
    } else {
        output.stderr
    };
    ensure!(!text.is_empty(), "{} printed nothing", twin.name);
    Ok(text)
}
