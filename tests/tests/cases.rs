//! Every case, benchmark program and example, on both twins, with and without `-O`.

use llrl_bootstrap::case::Case;
use llrl_tests::{judge, root, run_trials, trial, twins};
use std::process::ExitCode;
use std::sync::Arc;

fn main() -> anyhow::Result<ExitCode> {
    let mut trials = Vec::new();
    for folder in ["tests/cases", "tests/bench", "examples"] {
        let cases = Case::discover(&root().join(folder))?;
        anyhow::ensure!(!cases.is_empty(), "{folder} holds no case");
        for case in cases.into_iter().map(Arc::new) {
            for (mode, optimize) in [("plain", false), ("optimized", true)] {
                let name = format!("{}::{mode}", case.path.strip_prefix(root())?.display());
                let case = case.clone();
                trials.push(trial(name, move || judge::check(&case, &twins(), optimize)));
            }
        }
    }
    Ok(run_trials(trials))
}
