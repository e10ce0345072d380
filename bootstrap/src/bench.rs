//! `bench`: the CPU time of each program in tests/bench, built with `-O`, over that of its C twin.

use crate::progress::Progress;
use crate::tree::Tree;
use crate::{Outcome, process};
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::Path;
use std::process::Command;
use xshell::{Shell, cmd};

const RUNS: usize = 3;
/// Each size makes the C twin run for a few tenths of a second.
const PROGRAMS: [(&str, u32); 8] = [
    ("binary-trees", 16),
    ("nbody", 1_500_000),
    ("fannkuch", 10),
    ("hash-map-churn", 5_000_000),
    ("ord-map-churn", 2_000_000),
    ("word-frequency", 1_500_000),
    ("interpreter", 300),
    ("iterator-pipeline", 50_000_000),
];

pub fn names() -> [&'static str; 8] {
    PROGRAMS.map(|(name, _)| name)
}

/// The least CPU time of several runs, and the output.
fn fastest_run(program: &Path, size: u32) -> Result<(f64, Vec<u8>)> {
    let mut best = (f64::INFINITY, Vec::new());
    for _ in 0..RUNS {
        let output = tempfile::tempfile()?;
        let usage = process::measure(
            Command::new(program)
                .arg(size.to_string())
                .stdout(output.try_clone()?),
        )?;
        ensure!(
            usage.status.success(),
            "{} ended with {}",
            program.display(),
            usage.status
        );
        best = (best.0.min(usage.cpu_seconds), process::contents(output)?);
    }
    Ok(best)
}

pub fn bench(tree: &Tree, compiler: &Path, chosen: &[String]) -> Result<Outcome> {
    let sh = Shell::new()?;
    sh.change_dir(tree.path("tests/bench"));
    let scratch = tempfile::tempdir()?;
    let (ours, twin) = (scratch.path().join("llrl"), scratch.path().join("c"));
    let mut text = format!("{:18} {:>8} {:>8} {:>6}\n", "program", "llrl", "C", "ratio");
    let (mut rows, mut logarithms, mut success) = (Vec::new(), 0.0, true);
    for (name, size) in PROGRAMS {
        if !chosen.is_empty() && !chosen.iter().any(|chosen| chosen == name) {
            continue;
        }
        let _progress = Progress::start(&format!("measuring {name}"));
        cmd!(sh, "{compiler} -O -o {ours} {name}.llrl")
            .quiet()
            .run()?;
        cmd!(sh, "cc -O2 -o {twin} {name}.c -lm").quiet().run()?;
        let (seconds, output) = fastest_run(&ours, size)?;
        let (c_seconds, c_output) = fastest_run(&twin, size)?;
        let (ratio, agrees) = (seconds / c_seconds, output == c_output);
        let remark = if agrees { "" } else { "  the outputs differ" };
        text += &format!("{name:18} {seconds:6.2} s {c_seconds:6.2} s {ratio:6.2}{remark}\n");
        rows.push(
            json!({ "name": name, "seconds": seconds, "c_seconds": c_seconds, "agrees": agrees }),
        );
        logarithms += ratio.ln();
        success &= agrees;
    }
    let mean = (logarithms / rows.len() as f64).exp();
    text += &format!("{:36} {mean:6.2}\n", "geometric mean");
    Ok(Outcome {
        success,
        text,
        json: json!({ "programs": rows, "geometric_mean": mean }),
    })
}
