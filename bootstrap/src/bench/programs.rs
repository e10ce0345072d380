//! The CPU time of each program in tests/bench, built with `-O`, over that of its twins.

use crate::progress::Progress;
use crate::tree::Tree;
use crate::{Outcome, process};
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::Path;
use std::process::Command;
use xshell::{Cmd, Shell, cmd};

const RUNS: usize = 3;
const QUIET_AND_COLD: [&str; 2] = ["--no-warnings", "--no-cache"];
/// Each size makes the C twin run for a few tenths of a second.
const PROGRAMS: [(&str, u32); 22] = [
    ("binary-trees", 16),
    ("nbody", 1_500_000),
    ("fannkuch", 10),
    ("hash-map-churn", 5_000_000),
    ("ord-map-churn", 2_000_000),
    ("word-frequency", 1_500_000),
    ("interpreter", 300),
    ("iterator-pipeline", 50_000_000),
    ("matrix-multiply", 35),
    ("number-table", 180_000),
    ("ledger", 3_000_000),
    ("log-report", 350_000),
    ("red-black-tree", 180_000),
    ("heap-churn", 600_000),
    ("regex-log", 200_000),
    ("json-typed", 180_000),
    ("text-search", 5_000),
    ("lru-cache", 1_500_000),
    ("shortest-paths", 40),
    ("tokeniser", 2_000),
    ("edit-distance", 8_000),
    ("record-sort", 150),
];

pub fn names() -> [&'static str; PROGRAMS.len()] {
    PROGRAMS.map(|(name, _)| name)
}

/// The least CPU time of several runs, the output, and the peak memory in megabytes.
fn fastest_run(program: &Path, size: u32, runs: usize) -> Result<(f64, Vec<u8>, f64)> {
    let mut best = (f64::INFINITY, Vec::new(), 0.0);
    for _ in 0..runs {
        let output = tempfile::tempfile()?;
        let usage = process::measure(
            Command::new(program)
                .arg(size.to_string())
                .current_dir(program.with_file_name(""))
                .stdout(output.try_clone()?),
        )?;
        ensure!(
            usage.status.success(),
            "{} ended with {}",
            program.display(),
            usage.status
        );
        best = (
            best.0.min(usage.cpu_seconds),
            process::contents(output)?,
            usage.peak_rss_bytes as f64 / 1e6,
        );
    }
    Ok(best)
}

/// The programs without `-O`: chibi's code over LLVM's, and over that with `-O`.
pub fn compare_back_ends(tree: &Tree, compiler: &Path) -> Result<Outcome> {
    let sh = Shell::new()?;
    let scratch = sh.create_temp_dir()?;
    let built = scratch.path().join("program");
    let mut text = format!(
        "{:18} {:>8} {:>8} {:>6} {:>8} {:>6}\n",
        "without -O", "chibi", "LLVM", "ratio", "with -O", "ratio"
    );
    let (mut rows, mut logarithms, mut success) = (Vec::new(), [0.0; 2], true);
    for (name, size) in PROGRAMS {
        let _progress = Progress::start(&format!("measuring {name} without -O"));
        let source = tree.path(format!("tests/bench/{name}.llrl"));
        let measure = |mode: &str| {
            let build = cmd!(sh, "{compiler} {QUIET_AND_COLD...} {mode}");
            build.arg("-o").args([&built, &source]).quiet().run()?;
            fastest_run(&built, size, 1)
        };
        let (chibi, output, _) = measure("-bchibi")?;
        let (llvm, llvm_output, _) = measure("-bllvm")?;
        let (optimised, optimised_output, _) = measure("-O")?;
        let ratios = [chibi / llvm, chibi / optimised];
        text += &format!(
            "{name:18} {chibi:6.2} s {llvm:6.2} s {:6.2} {optimised:6.2} s {:6.2}\n",
            ratios[0], ratios[1]
        );
        rows.push(json!({
            "name": name, "seconds": chibi, "llvm_seconds": llvm, "optimised_seconds": optimised,
        }));
        logarithms = [0, 1].map(|index| logarithms[index] + ratios[index].ln());
        success &= output == llvm_output && output == optimised_output;
    }
    let [mean, over_optimised] = logarithms.map(|sum| (sum / rows.len() as f64).exp());
    text += &format!("{:36} {mean:6.2} {over_optimised:15.2}\n", "geometric mean");
    Ok(Outcome {
        success,
        text,
        json: json!({ "rows": rows, "geometric_mean": mean, "over_optimised": over_optimised }),
    })
}

pub fn compare(tree: &Tree, compiler: &Path, chosen: &[&str]) -> Result<Outcome> {
    let sh = Shell::new()?;
    let scratch = sh.create_temp_dir()?;
    sh.change_dir(scratch.path());
    let has_ocaml = cmd!(sh, "ocamlopt -version").quiet().read().is_ok();
    let built = scratch.path().join("program");
    let mut text = format!("{:18} {:>8} {:>8} {:>6}", "program", "llrl", "C", "ratio");
    text += "     llrl        C";
    text += if has_ocaml {
        "    OCaml  ratio\n"
    } else {
        "\n"
    };
    let (mut rows, mut logarithms, mut success) = (Vec::new(), 0.0, true);
    let (mut worst, mut memory_logarithms) = (0.0_f64, 0.0);
    for (name, size) in PROGRAMS.into_iter().filter(|row| chosen.contains(&row.0)) {
        let _progress = Progress::start(&format!("measuring {name}"));
        let [llrl, c, ocaml] =
            ["llrl", "c", "ml"].map(|suffix| tree.path(format!("tests/bench/{name}.{suffix}")));
        let measure = |build: Cmd| {
            build.quiet().run()?;
            fastest_run(&built, size, RUNS)
        };
        let (seconds, output, memory) = measure(cmd!(
            sh,
            "{compiler} {QUIET_AND_COLD...} -O -o program {llrl}"
        ))?;
        let (c_seconds, c_output, c_memory) = measure(cmd!(sh, "cc -O2 -o program {c} -lm"))?;
        let (ratio, mut agrees) = (seconds / c_seconds, output == c_output);
        let mut row = json!({ "name": name, "seconds": seconds, "c_seconds": c_seconds });
        text += &format!("{name:18} {seconds:6.2} s {c_seconds:6.2} s {ratio:6.2}");
        text += &format!(" {memory:5.0} MB {c_memory:5.0} MB");
        row["megabytes"] = json!(memory);
        row["c_megabytes"] = json!(c_memory);
        if has_ocaml && ocaml.is_file() {
            // The name of an OCaml module cannot hold a hyphen.
            sh.copy_file(ocaml, "twin.ml")?;
            let (seconds, output, _) = measure(cmd!(sh, "ocamlopt -o program twin.ml"))?;
            text += &format!(" {seconds:6.2} s {:6.2}", seconds / c_seconds);
            row["ocaml_seconds"] = json!(seconds);
            agrees &= output == c_output;
        }
        text += if agrees {
            "\n"
        } else {
            "  the outputs differ\n"
        };
        row["agrees"] = json!(agrees);
        rows.push(row);
        logarithms += ratio.ln();
        memory_logarithms += (memory / c_memory).ln();
        worst = worst.max(ratio);
        success &= agrees;
    }
    let mean = (logarithms / rows.len() as f64).exp();
    let memory = (memory_logarithms / rows.len() as f64).exp();
    text += &format!("{:36} {mean:6.2} {memory:17.2}\n", "geometric mean");
    text += &format!("{:36} {worst:6.2}\n", "worst");
    Ok(Outcome {
        success,
        text,
        json: json!({ "rows": rows, "geometric_mean": mean, "worst": worst, "memory_mean": memory }),
    })
}
