//! Checks each snapshot on both twins. `snapshot` in the driver says what a snapshot is.

use anyhow::{Context, Result, ensure};
use llrl_bootstrap::case::Case;
use llrl_bootstrap::snapshot;
use llrl_tests::{root, run_trials, trial, twins};
use std::path::Path;
use std::process::ExitCode;

fn main() -> Result<ExitCode> {
    let folder = root().join(snapshot::FOLDER);
    let mut trials = Vec::new();
    for case in Case::discover(&folder)? {
        let name = case.path.strip_prefix(&folder)?.display().to_string();
        trials.push(trial(name, move || {
            let kind = snapshot::kind_of(&case, root());
            let kind = kind.context("a snapshot is in the folder of its kind")?;
            snapshot::check(&case, kind, &twins(), tempfile::tempdir()?.path())
        }));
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
