//! The time that people wait for a build, beside that of `cc` on a hello world.

use super::memory::peak_during;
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

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn compile_c(folder: &Path) -> Result<f64> {
    let source = "#include <stdio.h>\nint main(void) { puts(\"Hello\"); }\n";
    std::fs::write(folder.join("hello.c"), source)?;
    seconds(folder, Path::new("cc"), "-o hello hello.c")
}

pub fn median_of_c(folder: &Path) -> Result<f64> {
    let runs = (0..HELLO_RUNS).map(|_| compile_c(folder));
    Ok(median(runs.collect::<Result<_>>()?))
}

pub fn table(title: &str, rows: &[(String, f64)], c_seconds: f64) -> Outcome {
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

pub fn bootstrap(tree: &Tree, mut builder: Builder) -> Result<Outcome> {
    let (outcome, peak) = peak_during(|| crate::bootstrap::bootstrap(&mut builder));
    let outcome = outcome?;
    if !outcome.success {
        return Ok(outcome);
    }
    let stages = &builder.manifest.stages[1..];
    let checks = builder.manifest.default_path.as_ref();
    let checks = checks.context("a verified bootstrap has checked the default path")?;
    // Those checks start together with stage 2.
    let seconds = stages[0].seconds + stages[1].seconds.max(checks.seconds);
    let rows = [
        ("to the verdict, without cargo".into(), seconds),
        ("stage 1".into(), stages[0].seconds),
        ("stage 2".into(), stages[1].seconds),
    ];
    let mut outcome = table(
        "bootstrap",
        &rows,
        median_of_c(tempfile::tempdir()?.path())?,
    );
    // The source grows, so this is the figure to compare between commits.
    let lines = compiled_lines(tree)?;
    let each = (stages[0].seconds + stages[1].seconds) / lines as f64;
    let name = format!("both, for each of {lines} lines");
    outcome.text += &format!("{name:40} {:6.0} µs\n", each * 1e6);
    outcome.text += &format!(
        "{:40} {:6} MB\n",
        "peak memory of all processes",
        peak / 1_000_000
    );
    outcome.json["seconds_for_each_line"] = json!(each);
    outcome.json["peak_rss_bytes"] = json!(peak);
    Ok(outcome)
}

/// Of the compiler and std, without their unit tests.
fn compiled_lines(tree: &Tree) -> Result<usize> {
    let mut sources = files::list(&tree.path("llrl-src"))?;
    sources.retain(|file| file.extension() == Some("llrl".as_ref()));
    sources.retain(|file| !file.starts_with(tree.path("llrl-src/tests")));
    let lines = |file| Ok(std::fs::read_to_string(file)?.lines().count());
    sources.iter().map(lines).sum()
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
