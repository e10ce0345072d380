//! What is amiss in a compiler that builds: warnings, and modules that the cache cannot hold.

use super::attempt;
use super::build::COMPILER;
use super::kept::{Compiler, Kind};
use super::sources::Sources;
use crate::judge::TIME_LIMIT;
use crate::process;
use crate::stages::Builder;
use anyhow::Result;
use std::collections::BTreeSet;

const LINT: &str = "llrl-src/compiler/lint/";
const EFFECTS: &str = "llrl-src/compiler/cache/effects.llrl";
/// What comes before the name of a C function in a remark of `--timings`.
const REMARK: &str = "are not cached: it can reach the C function `";

pub struct Advice {
    /// As the compiler prints them.
    pub warnings: String,
    /// The C functions that macros reach, and that `EFFECTS` does not list.
    pub unknown_functions: BTreeSet<String>,
}

impl Advice {
    /// Runs the check that `test` runs.
    pub fn gather(builder: &Builder, built_by: &Compiler) -> Result<Advice> {
        // The builder has every module in its cache, so it is asked unless it would answer otherwise.
        let now = Sources::of(builder.tree)?;
        let mut changed = now.llrl.difference(&built_by.sources.llrl);
        let is_outdated = changed.any(|(file, _)| file.starts_with(LINT) || file == EFFECTS);
        let checker = match is_outdated || built_by.kind == Kind::Stage0 {
            true => COMPILER,
            false => &built_by.path,
        };
        let mut command = attempt::command(builder, checker);
        command.args(["build", "--check", "--timings", "--root", "llrl-src"]);
        let output = process::capture(&mut command, b"", TIME_LIMIT)?;
        let report = String::from_utf8_lossy(&output.stderr);
        let is_timing = |line: &&str| {
            let mut words = line.split_whitespace();
            words.next().is_some_and(|it| it.parse::<f64>().is_ok()) && words.next() == Some("ms")
        };
        let warnings = report
            .split_inclusive('\n')
            .take_while(|line| !is_timing(line));
        let named = |line: &str| Some(line.split_once(REMARK)?.1.split('`').next()?.to_owned());
        Ok(Advice {
            warnings: warnings.collect(),
            unknown_functions: report.lines().filter_map(named).collect(),
        })
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        if !self.warnings.trim().is_empty() {
            text += &format!(
                "{}\nnote: `cargo xtask test` fails on these\n",
                self.warnings.trim_end()
            );
        }
        for name in &self.unknown_functions {
            text += &format!(
                "note: modules are not cached, since their macros can reach the C function `{name}`\n\
                 help: if its result follows from its arguments, list it in {EFFECTS}\n"
            );
        }
        text
    }
}
