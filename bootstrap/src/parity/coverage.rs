//! How much of stage 0's back end a run of parity reaches. A fault in the rest would pass it.

use crate::progress::Progress;
use crate::setup::Toolchain;
use crate::stages::cargo;
use crate::tree::Tree;
use crate::{Outcome, files, process};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 5] = ["layout", "specialize", "lower", "abi", "llvm"];
const BUILD_FOLDER: &str = "target/coverage";

/// A stage 0 that counts what it runs.
pub struct Counting {
    pub compiler: PathBuf,
    counts: tempfile::TempDir,
}

impl Counting {
    pub fn build(tree: &Tree, toolchain: &Toolchain) -> Result<Counting> {
        let _progress = Progress::start("building a stage 0 that counts its lines");
        let counts = tempfile::tempdir()?;
        let mut command = toolchain.command("cargo");
        command
            .args(["rustc", "--package", "llrl-stage0", "--bin", "llrl0"])
            .args(["--target-dir", BUILD_FOLDER])
            .arg("--message-format=json-render-diagnostics")
            .env("RUSTFLAGS", "-Cinstrument-coverage")
            // Build scripts count too, and would leave their files in the tree.
            .env("LLVM_PROFILE_FILE", "/dev/null");
        let report = process::succeed(command.current_dir(&tree.root))?;
        let compiler = cargo::reported(&cargo::STAGE0, &report);
        Ok(Counting {
            compiler: compiler.context("cargo's report does not name stage 0")?,
            counts,
        })
    }

    /// The variable that makes each run add its counts to one of a few files.
    pub fn variable(&self) -> (&'static str, PathBuf) {
        ("LLVM_PROFILE_FILE", self.counts.path().join("%4m.profraw"))
    }

    pub fn report(&self, tree: &Tree, toolchain: &Toolchain) -> Result<Outcome> {
        let (raw, merged) = (
            files::list(self.counts.path())?,
            self.counts.path().join("all"),
        );
        let mut merge = toolchain.command(toolchain.llvm_tool("llvm-profdata")?);
        process::succeed(
            merge
                .args(["merge", "-sparse", "-o"])
                .arg(&merged)
                .args(raw),
        )?;
        let mut export = toolchain.command(toolchain.llvm_tool("llvm-cov")?);
        export
            .args(["export", "-format=lcov", "-instr-profile"])
            .args([&merged, &self.compiler])
            .args(FOLDERS.map(|folder| tree.path("rust-stage0/src").join(folder)));
        summarize(tree, &String::from_utf8(process::succeed(&mut export)?)?)
    }
}

/// From a listing in lcov's format.
fn summarize(tree: &Tree, listing: &str) -> Result<Outcome> {
    let (mut run, mut all, mut missed) = (0, 0, Vec::new());
    for section in listing.split("end_of_record") {
        let Some(file) = section.lines().find_map(|line| line.strip_prefix("SF:")) else {
            continue;
        };
        let source = String::from_utf8(files::read(file.as_ref())?)?;
        let functions: BTreeMap<usize, &str> = (1..)
            .zip(source.lines())
            .filter_map(|(number, line)| Some((number, function_name(line)?)))
            .collect();
        // For each function: its lines that did not run, and all of its lines.
        let mut tallies = BTreeMap::<(usize, &str), (usize, usize)>::new();
        for (line, count) in section.lines().filter_map(line_count) {
            let start = functions.range(..=line).next_back();
            let tally = tallies.entry(start.map_or((0, "(top)"), |(at, name)| (*at, *name)));
            let tally = tally.or_default();
            *tally = (tally.0 + usize::from(count == 0), tally.1 + 1);
        }
        for ((line, function), (lines_missed, lines)) in tallies {
            (run, all) = (run + lines - lines_missed, all + lines);
            let place = format!("{}:{line}", tree.name_of(Path::new(file)));
            missed.extend(
                (lines_missed > 0).then(|| (place, function.to_owned(), lines_missed, lines)),
            );
        }
    }
    ensure!(all > 0, "llvm-cov counted no line");
    let percent = (run as f64 / all as f64 * 1000.0).floor() / 10.0;
    let mut text = String::from("functions with lines that did not run:\n");
    let mut functions = Vec::new();
    for (place, function, lines_missed, lines) in missed {
        text += &format!("  {place} {function}: {lines_missed} of {lines}\n");
        functions.push(json!({
            "place": place, "function": function, "missed": lines_missed, "lines": lines,
        }));
    }
    let folders = FOLDERS.join(", ");
    text +=
        &format!("coverage: {percent:.1}% of the lines of {folders} in stage 0 ({run} of {all})\n");
    Ok(Outcome {
        success: true,
        text,
        json: json!({ "percent": percent, "run": run, "lines": all, "missed": functions }),
    })
}

fn line_count(record: &str) -> Option<(usize, u64)> {
    let (line, count) = record.strip_prefix("DA:")?.split_once(',')?;
    Some((line.parse().ok()?, count.parse().ok()?))
}

fn function_name(line: &str) -> Option<&str> {
    let (before, rest) = line.split_once("fn ")?;
    let is_modifier = |word: &str| word.starts_with("pub") || ["const", "unsafe"].contains(&word);
    let name = rest.split(['(', '<']).next()?;
    before.split_whitespace().all(is_modifier).then_some(name)
}
