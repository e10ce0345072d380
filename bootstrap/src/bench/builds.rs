//! The time that people wait for a build, beside that of `cc` on a hello world.

use crate::generate::project;
use crate::progress::Progress;
use crate::stages::Builder;
use crate::tree::{self, Tree};
use crate::{Outcome, files, process};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::Path;
use std::process::Command;

const HELLO_RUNS: usize = 21;
const REBUILD_RUNS: usize = 3;
/// One that few modules import, and one that nearly all do.
const EDITED_MODULES: [&str; 2] = ["lower/inline.llrl", "base/span.llrl"];

/// Each has a hundred lines.
const LARGE_MODULES: usize = 2000;

/// The wall time of a command that runs in `folder`, with the cache there.
fn seconds(folder: &Path, program: &Path, words: &str) -> Result<f64> {
    Ok(measure(folder, program, words)?.seconds)
}

fn measure(folder: &Path, program: &Path, words: &str) -> Result<process::Usage> {
    let mut command = Command::new(program);
    command.args(words.split(' ')).current_dir(folder);
    let usage = process::measure(command.env("LLRL_CACHE", folder.join("cache")))?;
    let name = program.display();
    ensure!(usage.status.success(), "{name} ended with {}", usage.status);
    Ok(usage)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn compile_c(folder: &Path) -> Result<f64> {
    let source = "#include <stdio.h>\nint main(void) { puts(\"Hello\"); }\n";
    std::fs::write(folder.join("hello.c"), source)?;
    seconds(folder, Path::new("cc"), "-o hello hello.c")
}

fn median_of_c(folder: &Path) -> Result<f64> {
    let runs = (0..HELLO_RUNS).map(|_| compile_c(folder));
    Ok(median(runs.collect::<Result<_>>()?))
}

fn table(title: &str, rows: &[(String, f64)], c_seconds: f64) -> Outcome {
    let mut text = format!("{title:40} {:>9} {:>9} {:>7}\n", "time", "cc", "ratio");
    let mut json = json!({ "cc_seconds": c_seconds, "seconds": {} });
    for (name, seconds) in rows {
        let ratio = seconds / c_seconds;
        text += &format!("{name:40} {seconds:7.3} s {c_seconds:7.3} s {ratio:7.2}\n");
        json["seconds"][name] = json!(seconds);
    }
    Outcome {
        success: true,
        text,
        json,
    }
}

pub fn bootstrap(mut builder: Builder) -> Result<Outcome> {
    let outcome = crate::bootstrap::bootstrap(&mut builder)?;
    if !outcome.success {
        return Ok(outcome);
    }
    let stages = &builder.manifest.stages[1..];
    let checks = builder.manifest.default_path.as_ref();
    let checks = checks.context("a verified bootstrap has checked the default path")?;
    // Those checks start together with stage 2.
    let seconds = stages[0].seconds + stages[1].seconds.max(checks.seconds);
    let rows = [("to the verdict, without cargo".into(), seconds)];
    let mut outcome = table(
        "bootstrap",
        &rows,
        median_of_c(tempfile::tempdir()?.path())?,
    );
    let peak = stages.iter().map(|stage| stage.peak_rss_bytes).max();
    let peak = peak.context("a fixpoint has stages")?;
    add_peak("peak memory of a stage", peak, &mut outcome);
    Ok(outcome)
}

fn add_peak(name: &str, bytes: u64, outcome: &mut Outcome) {
    outcome.text += &format!("{name:40} {:6} MB\n", bytes / 1_000_000);
    outcome.json["peak_rss_bytes"] = json!(bytes);
}

pub fn hello(tree: &Tree, compiler: &Path) -> Result<Outcome> {
    let _progress = Progress::start("measuring hello world");
    let scratch = tempfile::tempdir()?;
    let (folder, stage0) = (scratch.path(), tree.path(tree::STAGE0));
    let build = |compiler: &Path, greeting: &str| {
        let source = format!("(println! \"{greeting}\")\n");
        std::fs::write(folder.join("hello.llrl"), source)?;
        seconds(folder, compiler, "-o hello hello.llrl")
    };
    // The kinds take turns, so that a busy moment slows them all.
    let mut times: [Vec<f64>; 4] = Default::default();
    for _ in 0..HELLO_RUNS {
        files::remove(&folder.join("cache"))?;
        times[0].push(build(&stage0, "Hello")?);
        times[1].push(build(compiler, "Hello")?);
        times[2].push(build(compiler, "Hello again")?);
        times[3].push(compile_c(folder)?);
    }
    let [stage0, cold, warm, c_seconds] = times.map(median);
    let rows = [
        ("llrl, just edited, warm cache".into(), warm),
        ("llrl, empty cache".into(), cold),
        ("llrl0".into(), stage0),
    ];
    Ok(table("hello world", &rows, c_seconds))
}

/// Puts a new statement at the start of the module's first function with parameters.
fn edit_a_body(path: &Path, round: usize) -> Result<()> {
    let mut source = String::from_utf8(files::read(path)?)?;
    let start = source.find("\n(function (").context("it has no function")?;
    let body = start + source[start..].find("}\n").context("it has no signature")? + 2;
    source.insert_str(body, &format!("  (string \"edit \" {round})\n"));
    Ok(std::fs::write(path, source)?)
}

pub fn rebuild(tree: &Tree, compiler: &Path) -> Result<Outcome> {
    let _progress = Progress::start("measuring rebuilds of the compiler");
    let scratch = tempfile::tempdir()?;
    let (folder, source) = (scratch.path(), tree.path("llrl-src"));
    for file in files::list(&source)? {
        files::copy(&file, &folder.join(file.strip_prefix(&source)?))?;
    }
    let build = || seconds(folder, compiler, "-o llrl compiler/main.llrl");
    let mut times: [Vec<f64>; 2] = Default::default();
    for _ in 0..REBUILD_RUNS {
        files::remove(&folder.join("cache"))?;
        times[0].push(seconds(
            folder,
            compiler,
            "-bllvm -o llrl compiler/main.llrl",
        )?);
        files::remove(&folder.join("cache"))?;
        times[1].push(build()?);
    }
    let [llvm, chibi] = times.map(median);
    let mut rows = vec![
        ("empty cache, -b llvm".into(), llvm),
        ("empty cache".into(), chibi),
    ];
    for module in EDITED_MODULES {
        let runs = (0..REBUILD_RUNS).map(|round| {
            edit_a_body(&folder.join("compiler").join(module), round)?;
            build()
        });
        let seconds = median(runs.collect::<Result<_>>()?);
        rows.push((format!("after an edit of {module}"), seconds));
    }
    let mut outcome = table("the compiler, without -O", &rows, median_of_c(folder)?);
    outcome.text += &format!("{:40} {:27.2}\n", "empty cache, over -b llvm", chibi / llvm);
    Ok(outcome)
}

pub fn large(compiler: &Path) -> Result<Outcome> {
    let _progress = Progress::start("measuring builds of 200,000 lines");
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    project::write(folder, LARGE_MODULES)?;
    let c_seconds = median_of_c(folder)?;
    let build = || measure(folder, compiler, "-o program main.llrl");
    let cold = build()?;
    let mut times: [Vec<f64>; 2] = Default::default();
    for _ in 0..REBUILD_RUNS {
        times[0].push(build()?.seconds);
    }
    for round in 1..=REBUILD_RUNS {
        std::fs::write(folder.join("m1.llrl"), project::module(1, round))?;
        times[1].push(build()?.seconds);
    }
    let [unchanged, edited] = times.map(median);
    let rows = [
        ("empty cache".into(), cold.seconds),
        ("nothing changed".into(), unchanged),
        ("one body edited, which most depend on".into(), edited),
    ];
    let mut outcome = table("200,000 lines", &rows, c_seconds);
    add_peak(
        "peak memory, empty cache",
        cold.peak_rss_bytes,
        &mut outcome,
    );
    Ok(outcome)
}
