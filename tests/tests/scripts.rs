//! Every script of `tests/scripts`, on both twins and with `-O`. See scripts/README.md.

use anyhow::{Context, Result, bail};
use libtest_mimic::{Completion, Trial};
use llrl_bootstrap::{files, process};
use llrl_tests::{Scratch, TIME_LIMIT, llrl, root, run_trials, twins};
use std::path::Path;
use std::process::ExitCode;

/// The status of a script whose rule does not apply here.
const NOT_APPLICABLE: i32 = 77;

fn main() -> Result<ExitCode> {
    let mut compilers: Vec<_> = twins().into_iter().map(|twin| (twin, "")).collect();
    compilers.push((llrl(), " -O"));
    let mut trials = Vec::new();
    for script in files::list(&root().join("tests/scripts"))? {
        if script.extension().is_none_or(|extension| extension != "sh") {
            continue;
        }
        let text = String::from_utf8(files::read(&script)?)?;
        let llrl_only = text.lines().any(|line| line == "# llrl only");
        let chosen = |(twin, flags): &&(llrl_tests::Twin, &str)| {
            !llrl_only || (twin.path == llrl().path && flags.is_empty())
        };
        for (twin, flags) in compilers.iter().filter(chosen) {
            let shown = script.strip_prefix(root())?.display();
            let name = format!("{shown}::{}{flags}", twin.name);
            let (script, compiler) = (script.clone(), twin.path.clone());
            let flags = *flags;
            trials.push(Trial::ignorable_test(name, move || {
                check(&script, &compiler, flags).map_err(|error| format!("{error:#}").into())
            }));
        }
    }
    Ok(run_trials(trials))
}

fn check(script: &Path, compiler: &Path, flags: &str) -> Result<Completion> {
    let scratch = Scratch::default();
    // Scripts split `$LLRL` into words, so it names a link whose path has no blanks.
    let link = scratch.path("../llrl");
    std::os::unix::fs::symlink(compiler, &link)?;
    let mut command = scratch.command("bash");
    command
        .arg(script)
        .env("LLRL", format!("{}{flags}", link.display()))
        .env("HERE", script.parent().context("a script is in a folder")?)
        .env("PEAK_MEGABYTES", env!("CARGO_BIN_EXE_peak-megabytes"));
    let output = process::capture(&mut command, b"", TIME_LIMIT)?;
    match output.status.code() {
        Some(0) => Ok(Completion::Completed),
        Some(NOT_APPLICABLE) => Ok(Completion::ignored_with("it does not apply here")),
        _ => bail!(
            "{}{}",
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr)
        ),
    }
}
