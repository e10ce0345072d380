//! Every script of `tests/scripts`, on both twins and with `-O`. See scripts/README.md.

use anyhow::{Context, Result, bail, ensure};
use libtest_mimic::{Completion, Trial};
use llrl_bootstrap::{files, process};
use llrl_tests::{Scratch, TIME_LIMIT, Twin, llrl, root, run_trials, twins};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

/// The status of a script whose rule does not apply here.
const NOT_APPLICABLE: i32 = 77;

/// Programs that do nothing. A script that takes one for a working compiler checks nothing.
const STAND_INS: [&str; 2] = ["/bin/true", "/bin/false"];
/// A script may wait for something that a stand-in never does. Until then it has not passed.
const STAND_IN_TIME_LIMIT: Duration = Duration::from_secs(5);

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
        let chosen = |(twin, flags): &&(Twin, &str)| !llrl_only || is_default(&twin.path, flags);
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

/// Whether it is `llrl` as a user runs it.
fn is_default(compiler: &Path, flags: &str) -> bool {
    compiler == llrl().path && flags.is_empty()
}

fn command(scratch: &Scratch, script: &Path, compiler: &Path, flags: &str) -> Result<Command> {
    // Scripts split `$LLRL` into words, so it names a link whose path has no blanks.
    let link = scratch.path("../llrl");
    std::os::unix::fs::symlink(compiler, &link)?;
    let mut command = scratch.command("bash");
    command
        .arg(script)
        .env("LLRL", format!("{}{flags}", link.display()))
        .env("HERE", script.parent().context("a script is in a folder")?)
        .env("PEAK_MEGABYTES", env!("CARGO_BIN_EXE_peak-megabytes"));
    if is_default(compiler, flags) {
        command.env_remove("LLRL_VERIFY");
    }
    Ok(command)
}

fn check_that_it_can_fail(script: &Path) -> Result<()> {
    for stand_in in STAND_INS {
        let scratch = Scratch::default();
        let mut command = command(&scratch, script, Path::new(stand_in), "")?;
        if let Ok(output) = process::capture(&mut command, b"", STAND_IN_TIME_LIMIT) {
            ensure!(
                !matches!(output.status.code(), Some(0 | NOT_APPLICABLE)),
                "it does not fail with {stand_in} as the compiler: {}",
                output.status
            );
        }
    }
    Ok(())
}

fn check(script: &Path, compiler: &Path, flags: &str) -> Result<Completion> {
    let scratch = Scratch::default();
    let mut command = command(&scratch, script, compiler, flags)?;
    let output = process::capture(&mut command, b"", TIME_LIMIT)?;
    match output.status.code() {
        Some(0) => {
            if is_default(compiler, flags) {
                check_that_it_can_fail(script)?;
            }
            Ok(Completion::Completed)
        }
        Some(NOT_APPLICABLE) => Ok(Completion::ignored_with("it does not apply here")),
        _ => bail!(
            "{}{}",
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr)
        ),
    }
}
