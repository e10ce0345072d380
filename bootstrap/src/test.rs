//! `test`: the lints, the bootstrap and every test, summed up in one count.

use crate::Outcome;
use crate::bootstrap::bootstrap;
use crate::judge::LIBRARIES_VARIABLE;
use crate::parity::{self, Subject};
use crate::setup::Toolchain;
use crate::stages::{Builder, Options};
use crate::target::Target;
use crate::tree::{self, Tree};
use anyhow::{Context, Result};
use serde::Serialize;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

/// The case tests compare whole executables and diagnostics, so dumps are compared on these alone.
const PARITY_PATHS: [&str; 2] = ["llrl-src", "examples"];

/// It names the target that the integration tests build for.
pub const TARGET_VARIABLE: &str = "LLRL_TEST_TARGET";

/// The integration tests that follow that variable.
const TARGET_TESTS: [(&str, &str); 5] = [
    ("headers", "--test system_headers"),
    ("guarantees", "--test targets"),
    ("C signatures", "--test chibi random_signatures"),
    ("generated programs", "--test generated"),
    ("cases", "--test cases"),
];

#[derive(Default, Serialize)]
struct Tally {
    passed: usize,
    failed: usize,
    failed_steps: Vec<&'static str>,
}

/// How many checks of a step passed, and how many failed.
type Count = (usize, usize);

fn one(success: bool) -> Count {
    if success { (1, 0) } else { (0, 1) }
}

impl Tally {
    fn step(&mut self, name: &'static str, run: impl FnOnce() -> Result<Count>) -> Result<bool> {
        eprintln!("== {name}");
        let start = Instant::now();
        let (passed, failed) = run()?;
        let result = if failed == 0 { "ok" } else { "FAILED" };
        eprintln!(
            "== {name}: {result} ({:.0} s)",
            start.elapsed().as_secs_f64()
        );
        self.passed += passed;
        self.failed += failed;
        self.failed_steps.extend((failed > 0).then_some(name));
        Ok(failed == 0)
    }

    fn outcome(self) -> Result<Outcome> {
        let mut text: String = self
            .failed_steps
            .iter()
            .map(|step| format!("failed: {step}\n"))
            .collect();
        text += &format!("{} passed, {} failed\n", self.passed, self.failed);
        Ok(Outcome {
            success: self.failed == 0,
            text,
            json: serde_json::to_value(self)?,
        })
    }
}

pub fn test(tree: &Tree, toolchain: Toolchain) -> Result<Outcome> {
    let mut tally = Tally::default();
    let lint = |words| {
        Ok(one(cargo(tree, words)
            .stdout(io::stderr())
            .status()?
            .success()))
    };
    let shown = |outcome: Outcome| {
        eprint!("{}", outcome.text);
        one(outcome.success)
    };
    tally.step("rustfmt", || lint("fmt --all --check"))?;
    tally.step("clippy", || {
        lint("clippy --quiet --workspace --all-targets -- -D warnings")
    })?;
    // The lock stays with us, so that no other run replaces a stage under the tests.
    let mut builder = Builder::new(tree, toolchain, &Options::default())?;
    tally.step("bootstrap", || bootstrap(&mut builder).map(shown))?;
    // After a mismatch the tests still run, since they often show its cause in a small program.
    if builder.manifest.stage(2).is_some() {
        tally.step("type-check llrl-src", || check_llrl_source(tree))?;
        tally.step("warnings in llrl-src", || {
            let mut check = stage2(
                tree,
                "build --no-cache --check --deny-warnings --root llrl-src",
            );
            Ok(one(check.status()?.success()))
        })?;
        tally.step("llrl fmt", || {
            let mut check = stage2(tree, "fmt --check llrl-src examples");
            Ok(one(check.stdout(io::stderr()).status()?.success()))
        })?;
        tally.step("unit tests in llrl", || llrl_test(tree))?;
        tally.step("tests", || count_tests(cargo_test(tree, "--workspace")))?;
        tally.step("parity", || {
            let twins = [tree.path(tree::STAGE0), tree.path(tree::stage_path(2))];
            let paths = PARITY_PATHS.map(|path| tree.path(path));
            let jobs = std::thread::available_parallelism()?.get();
            parity::parity(
                tree,
                [&twins[0], &twins[1]],
                &paths,
                0,
                parity::OWN_PHASES,
                jobs,
            )
            .map(shown)
        })?;
    }
    tally.outcome()
}

/// The tests that build and run programs of another target.
pub fn test_target(tree: &Tree, toolchain: Toolchain, target: Target) -> Result<Outcome> {
    let options = Options {
        target: Some(target),
        ..Options::default()
    };
    let libraries = toolchain.test_libraries_for(tree, target)?;
    let (mut tally, mut builder) = (Tally::default(), Builder::new(tree, toolchain, &options)?);
    tally.step("bootstrap", || {
        eprint!("{}", bootstrap(&mut builder)?.text);
        Ok(one(builder.manifest.is_verified()))
    })?;
    if builder.manifest.target == target && builder.manifest.stage(2).is_some() {
        let unit_tests = |words: &str| {
            let words = format!("test --no-cache --root llrl-src {words}");
            count_tests(stage2(tree, &words))
        };
        // The encoders are compared with LLVM's disassembler, which the host has.
        tally.step("unit tests of the compiler", || {
            unit_tests("llrl-src/tests/compiler")
        })?;
        tally.step("unit tests of std", || {
            unit_tests(&format!("--target {target} llrl-src/tests/std"))
        })?;
        for (name, words) in TARGET_TESTS {
            tally.step(name, || {
                let mut command = cargo_test(tree, &format!("--package llrl-tests {words}"));
                command.env(TARGET_VARIABLE, target.to_string());
                command.env(LIBRARIES_VARIABLE, &libraries);
                count_tests(command)
            })?;
        }
    }
    tally.outcome()
}

fn cargo(tree: &Tree, words: &str) -> Command {
    let mut command = Command::new("cargo");
    command.args(words.split(' ')).current_dir(&tree.root);
    command
}

/// Checks every module, also those that the compiler does not import.
fn check_llrl_source(tree: &Tree) -> Result<Count> {
    let (stage0, scratch) = (tree.path(tree::STAGE0), tempfile::tempdir()?);
    let library = Subject::library(tree, &tree.path("llrl-src/std"), scratch.path())?;
    let (mut passed, mut failed) = (0, 0);
    for subject in [library, Subject::all_compiler_modules(tree)?] {
        let output = subject.run(&stage0, &["--check"])?;
        io::stderr().write_all(&output.stderr)?;
        *(if output.status.success() {
            &mut passed
        } else {
            &mut failed
        }) += 1;
    }
    Ok((passed, failed))
}

fn stage2(tree: &Tree, words: &str) -> Command {
    let mut command = Command::new(tree.path(tree::stage_path(2)));
    command.args(words.split(' ')).current_dir(&tree.root);
    command
}

fn llrl_test(tree: &Tree) -> Result<Count> {
    count_tests(stage2(
        tree,
        "test --no-cache --deny-warnings --root llrl-src llrl-src/tests",
    ))
}

fn cargo_test(tree: &Tree, words: &str) -> Command {
    let mut command = cargo(tree, &format!("test --quiet --no-fail-fast {words}"));
    // These would narrow the tests to other compilers, or make the snapshots pass.
    command
        .env_remove("LLRL_TEST_COMPILERS")
        .env_remove(TARGET_VARIABLE)
        .env_remove("LLRL_BLESS");
    command
}

/// Shows the output of a test runner, and adds up its summaries.
fn count_tests(mut command: Command) -> Result<Count> {
    let mut child = command
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let (mut passed, mut failed) = (0, 0);
    for line in BufReader::new(child.stdout.take().context("the output is piped")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        eprintln!("{line}");
        if let Some(count) = parse_summary(&line) {
            passed += count.0;
            failed += count.1;
        }
    }
    // A test program that does not compile, or that crashes, prints no summary.
    let success = child.wait()?.success() && passed > 0;
    Ok((passed, if success { failed } else { failed.max(1) }))
}

/// The last line of a test program of Rust, or of `llrl test`.
fn parse_summary(line: &str) -> Option<Count> {
    let words: Vec<&str> = line
        .trim_start_matches("test result: ")
        .split(' ')
        .collect();
    match words[..] {
        [_, passed, "passed;", failed, "failed;", ..] | [passed, "passed,", failed, "failed"] => {
            Some((passed.parse().ok()?, failed.parse().ok()?))
        }
        _ => None,
    }
}
