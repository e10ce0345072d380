//! Builds and runs a case, and holds the result against its `;;` lines. See tests/cases/README.md.

use crate::case::Case;
use crate::difference::Difference;
use crate::target::Target;
use crate::{files, process};
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;
use tempfile::TempDir;

/// It names a folder of C libraries for another target. A cross `cc` ignores `LIBRARY_PATH`.
pub const LIBRARIES_VARIABLE: &str = "LLRL_TEST_LIBRARIES";

/// Only there to end a hang: no test depends on how fast the machine is.
pub const TIME_LIMIT: Duration = Duration::from_secs(180);

/// A compiler under test.
pub struct Twin {
    /// Its file's name: `llrl0` or `llrl`.
    pub name: String,
    pub path: PathBuf,
}

pub fn copy_files(case: &Case, folder: &Path) -> Result<()> {
    for file in files::list(&case.path)? {
        files::copy(&file, &folder.join(file.strip_prefix(case.folder())?))?;
    }
    Ok(())
}

/// A copy of a case in `work`, and its executable beside that.
struct Copy(TempDir);

impl Copy {
    fn of(case: &Case) -> Result<Copy> {
        let folder = tempfile::tempdir()?;
        copy_files(case, &folder.path().join("work"))?;
        Ok(Copy(folder))
    }

    /// Undoes what a run has done to the files.
    fn refresh(&self, case: &Case) -> Result<()> {
        let work = self.0.path().join("work");
        files::remove(&work)?;
        copy_files(case, &work)
    }

    fn program(&self) -> PathBuf {
        self.0.path().join("program")
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path().join("work"));
        command
    }
}

/// Checks the case without `-O`, and then with it.
pub fn check_both_builds(case: &Case, twins: &[Twin], cache: &Path) -> Result<()> {
    let check = |optimize| check(case, twins, optimize, cache);
    check(false)?;
    check(true).context("with -O")
}

/// Checks the case on each twin. The twins must also agree in every byte of their diagnostics and
/// of LLVM's executable, so one run of the program stands for all. Without `-O`, the last twin also
/// builds it with its default back end, and that program runs too.
pub fn check(case: &Case, twins: &[Twin], optimize: bool, cache: &Path) -> Result<()> {
    check_for(Target::HOST, case, twins, optimize, cache)
}

/// The same for any target. Under the emulator, each program runs with two sizes of page.
pub fn check_for(
    target: Target,
    case: &Case,
    twins: &[Twin],
    optimize: bool,
    cache: &Path,
) -> Result<()> {
    case.check_directives()?;
    let expects = |key| !case.all(key).is_empty();
    let has_expectation = ["out", "error", "exit"].into_iter().any(expects);
    ensure!(
        has_expectation || case.sidecar("stdout")?.is_some(),
        "the case expects nothing"
    );
    let mut flags = case.words("flags")?;
    if optimize && !flags.iter().any(|flag| flag == "-O") {
        flags.push("-O".into());
    }
    if let Ok(folder) = std::env::var(LIBRARIES_VARIABLE)
        && flags.iter().any(|flag| flag.starts_with("-c-l"))
    {
        flags.extend([format!("-c-L{folder}"), format!("-c-Wl,-rpath,{folder}")]);
    }

    let build = |twin: &Twin, backend: &str| {
        let scratch = Copy::of(case)?;
        let mut command = scratch.command(&twin.path);
        // The builds with LLVM verify the IR, and the one with the default back end is a user's.
        match backend {
            "default" => command.env_remove("LLRL_VERIFY"),
            _ => command.env("LLRL_VERIFY", "1"),
        };
        command
            .env("LLRL_CACHE", cache)
            // Stage 0 looks for no warnings.
            .args(["-b", backend, "--no-warnings"])
            .args(target.flags())
            .args(&flags)
            .args(["-o", "../program", &case.entry_name()]);
        let output = process::capture(&mut command, b"", TIME_LIMIT)?;
        judge_build(case, &output).with_context(|| format!("{} -b {backend}", twin.name))?;
        anyhow::Ok((scratch, output))
    };
    let mut builds = Vec::new();
    for twin in twins {
        let (scratch, output) = build(twin, "llvm")?;
        builds.push((twin, scratch, output));
    }
    let (first, scratch, output) = builds.first().context("there is no compiler to test")?;
    for (other, other_scratch, other_output) in &builds[1..] {
        let pair = format!("{} and {}", first.name, other.name);
        same(
            &output.stderr,
            &other_output.stderr,
            &format!("the diagnostics of {pair} differ"),
        )?;
        same(
            &output.stdout,
            &other_output.stdout,
            &format!("{pair} print different text"),
        )?;
        ensure!(
            expects("error")
                || files::read(&scratch.program())? == files::read(&other_scratch.program())?,
            "{pair} build different executables; `cargo xtask parity` on this case says where"
        );
    }
    let input = case.sidecar("stdin")?.unwrap_or_default();
    let run = |scratch: &Copy| {
        if expects("error") {
            return Ok(());
        }
        let run_with = |page_size: Option<&str>| {
            let mut command = target.command(scratch.program(), |it| scratch.command(it.as_ref()));
            command.envs(page_size.map(|size| ("QEMU_PAGESIZE", size)));
            command.args(case.words("args")?);
            judge_run(case, &process::capture(&mut command, &input, TIME_LIMIT)?)
        };
        run_with(None)?;
        if !target.is_host() {
            scratch.refresh(case)?;
            run_with(Some("65536")).context("with pages of 64 KiB")?;
        }
        anyhow::Ok(())
    };
    run(scratch)?;
    match twins.last().filter(|_| !flags.iter().any(|it| it == "-O")) {
        Some(last) => run(&build(last, "default")?.0).context("with the default back end"),
        None => Ok(()),
    }
}

pub fn same(expected: &[u8], found: &[u8], problem: &str) -> Result<()> {
    match Difference::between(expected, found) {
        Some(difference) => bail!(
            "{problem} at line {}:\n{}",
            difference.line,
            difference.diff
        ),
        None => Ok(()),
    }
}

fn judge_build(case: &Case, build: &Output) -> Result<()> {
    let (status, errors) = (build.status, String::from_utf8_lossy(&build.stderr));
    let expected = case.words("error")?;
    let Some((code, place)) = expected.split_first() else {
        ensure!(case.all("error").is_empty(), "`;; error:` needs a code");
        ensure!(status.success(), "did not compile ({status}):\n{errors}");
        return Ok(());
    };
    ensure!(
        status.code() == Some(1),
        "expected a rejection, got {status}:\n{errors}"
    );
    let mut wanted = vec![if code == "any" {
        "error[".into()
    } else {
        format!("error[{code}]")
    }];
    wanted.extend(place.first().map(|place| {
        if place.contains(':') {
            format!("{place}:")
        } else {
            format!("{}:{place}:", case.entry_name())
        }
    }));
    for text in wanted.iter().map(String::as_str).chain(case.all("says")) {
        ensure!(
            errors.contains(text),
            "the diagnostic lacks {text:?}:\n{errors}"
        );
    }
    Ok(())
}

fn judge_run(case: &Case, run: &Output) -> Result<()> {
    let (status, errors) = (run.status, String::from_utf8_lossy(&run.stderr));
    let expected: i32 = case.all("exit").first().unwrap_or(&"0").trim().parse()?;
    ensure!(
        status.code() == Some(expected),
        "expected status {expected}, got {status}:\n{errors}"
    );
    let lines = || {
        case.all("out")
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    let output = case.sidecar("stdout")?.unwrap_or_else(|| lines().into());
    same(
        &output,
        &run.stdout,
        "the output (+) differs from the expected (-)",
    )?;
    for text in case.all("stderr") {
        ensure!(
            errors.contains(text),
            "standard error lacks {text:?}:\n{errors}"
        );
    }
    Ok(())
}
