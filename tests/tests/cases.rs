//! Every case, benchmark program and example, on both twins, with and without `-O`.

use llrl_bootstrap::case::Case;
use llrl_tests::{judge, root, run_trials, target, trial, twins};
use std::process::ExitCode;
use std::sync::Arc;

fn main() -> anyhow::Result<ExitCode> {
    // With one cache for all, each comparison with stage 0 also tests what other cases stored.
    let cache = tempfile::tempdir()?;
    let mut trials = Vec::new();
    for folder in ["tests/cases", "tests/bench", "examples"] {
        let cases = Case::discover(&root().join(folder))?;
        anyhow::ensure!(!cases.is_empty(), "{folder} holds no case");
        for case in cases.into_iter().map(Arc::new) {
            for (mode, optimize) in [("plain", false), ("optimized", true)] {
                let name = format!("{}::{mode}", case.path.strip_prefix(root())?.display());
                let (case, cache) = (case.clone(), cache.path().to_owned());
                trials.push(trial(name, move || {
                    judge::check_for(target(), &case, &twins(), optimize, &cache)
                }));
            }
        }
    }
    Ok(run_trials(trials))
}
