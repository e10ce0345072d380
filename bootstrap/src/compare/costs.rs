//! What the builds cost on each side: the time and allocation of each pass, memory and size.

use super::Side;
use super::programs::{Group, Program};
use crate::process;
use crate::progress::Progress;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct TimingsRow {
    pass: String,
    nanoseconds: f64,
    bytes: f64,
}

/// The figures of one run over some programs, by name and unit, in the order of first mention.
#[derive(Default)]
struct Figures(Vec<(String, Unit, f64)>);

#[derive(Clone, Copy, PartialEq, Serialize)]
enum Unit {
    #[serde(rename = "ms")]
    Milliseconds,
    #[serde(rename = "MB")]
    Megabytes,
    #[serde(rename = "bytes")]
    Bytes,
}

impl Figures {
    fn get(&self, name: &str, unit: Unit) -> Option<f64> {
        let mut figures = self.0.iter();
        let found = figures.find(|figure| figure.0 == name && figure.1 == unit);
        found.map(|figure| figure.2)
    }

    fn entry(&mut self, name: &str, unit: Unit) -> &mut f64 {
        let found = self.0.iter().position(|it| it.0 == name && it.1 == unit);
        let index = found.unwrap_or_else(|| {
            self.0.push((name.to_owned(), unit, 0.0));
            self.0.len() - 1
        });
        &mut self.0[index].2
    }

    /// Adds a row of `--timings`. Older commits write `1 ms  NAME`, even when asked for JSON.
    fn add_line(&mut self, line: &str) {
        if let Ok(row) = serde_json::from_str::<TimingsRow>(line) {
            *self.entry(&row.pass, Unit::Milliseconds) += row.nanoseconds / 1e6;
            *self.entry(&row.pass, Unit::Megabytes) += row.bytes / 1e6;
        } else if let Some((time, name)) = line.split_once(" ms ")
            && let Ok(time) = time.trim().parse::<f64>()
        {
            *self.entry(name.trim(), Unit::Milliseconds) += time;
        }
    }

    /// Adds a build without a cache, so that every pass does all of its work.
    fn add_build(&mut self, side: &Side, program: &Program, options: &[&str]) -> Result<()> {
        let (folder, log) = (tempfile::tempdir()?, tempfile::tempfile()?);
        let path = folder.path().join("output");
        let mut command = side.build(program, options);
        command
            .args(["--no-cache", "--timings", "--error-format", "json", "-o"])
            .arg(&path);
        command.stdout(log.try_clone()?).stderr(log.try_clone()?);
        let usage = process::measure(&mut command)?;
        let log = String::from_utf8_lossy(&process::contents(log)?).into_owned();
        let (name, status) = (&program.name, usage.status);
        ensure!(
            status.success(),
            "the compiler of {} ended with {status} on {name}\n{log}",
            side.name
        );
        for line in log.lines() {
            self.add_line(line);
        }
        *self.entry(CPU_TIME, Unit::Milliseconds) += usage.cpu_seconds * 1e3;
        let peak = self.entry(PEAK_MEMORY, Unit::Megabytes);
        *peak = peak.max(usage.peak_rss_bytes as f64 / 1e6);
        *self.entry(SIZE, Unit::Bytes) += path.metadata()?.len() as f64;
        Ok(())
    }
}

const CPU_TIME: &str = "CPU time";
const PEAK_MEMORY: &str = "peak memory";
const SIZE: &str = "size";

/// One figure over all runs.
#[derive(Clone, Copy, Serialize)]
struct Spread {
    least: f64,
    median: f64,
    most: f64,
}

impl Spread {
    fn of(mut values: Vec<f64>) -> Option<Spread> {
        values.sort_by(f64::total_cmp);
        let count = values.len();
        Some(Spread {
            least: *values.first()?,
            median: (values[(count - 1) / 2] + values[count / 2]) / 2.0,
            most: *values.last()?,
        })
    }

    fn render(&self, unit: Unit) -> String {
        let (median, half_range) = (self.median, (self.most - self.least) / 2.0);
        match unit {
            Unit::Milliseconds => format!("{median:.1} ms {:>8}", format!("±{half_range:.1}")),
            Unit::Megabytes => format!("{median:.1} MB {:8}", ""),
            Unit::Bytes => format!("{median:.0} bytes {:5}", ""),
        }
    }
}

#[derive(Serialize)]
struct Row {
    name: String,
    unit: Unit,
    /// A side has none for a pass that its compiler does not report.
    sides: [Option<Spread>; 2],
}

impl Row {
    /// Of allocation. A ratio would mislead, as the collector hands out whole blocks to small passes.
    fn growth(&self) -> String {
        let [Some(old), Some(new)] = self.sides else {
            return String::new();
        };
        match new.median - old.median {
            growth if growth.abs() < 0.05 => "~".into(),
            growth => format!("{growth:+.1} MB"),
        }
    }

    /// `~` where the ranges of the runs overlap, so that noise does not pass for a change.
    fn change(&self) -> String {
        match self.sides {
            [Some(old), Some(new)] if old.least <= new.most && new.least <= old.most => "~".into(),
            [Some(old), Some(new)] if old.median > 0.0 => {
                format!("{:+.1}%", (new.median / old.median - 1.0) * 100.0)
            }
            _ => String::new(),
        }
    }
}

#[derive(Serialize)]
pub struct Table {
    title: String,
    rows: Vec<Row>,
}

impl Table {
    fn new(title: String, runs: &[Vec<Figures>; 2]) -> Table {
        let mut rows: Vec<Row> = Vec::new();
        for (name, unit, _) in runs.iter().rev().flatten().flat_map(|run| &run.0) {
            if !rows
                .iter()
                .any(|row| row.name == *name && row.unit == *unit)
            {
                let values = |runs: &Vec<Figures>| {
                    runs.iter().filter_map(|run| run.get(name, *unit)).collect()
                };
                rows.push(Row {
                    name: name.clone(),
                    unit: *unit,
                    sides: runs.each_ref().map(|runs| Spread::of(values(runs))),
                });
            }
        }
        let last = ["total", CPU_TIME, PEAK_MEMORY, SIZE];
        rows.sort_by_key(|row| last.iter().position(|name| *name == row.name));
        Table { title, rows }
    }

    /// A pass's allocation is shown beside its time, and only as a change.
    pub fn render(&self, names: [&str; 2]) -> String {
        let line = |[name, old, new, change, allocated]: [&str; 5]| {
            let line = format!("{name:26} {old:>22} {new:>22} {change:>8} {allocated:>10}");
            line.trim_end().to_owned() + "\n"
        };
        let [old, new] = names.map(|name| format!("{name:17}"));
        let mut text = line([&self.title, &old, &new, "change", "allocated"]);
        let is_allocation = |row: &&Row| row.unit == Unit::Megabytes && row.name != PEAK_MEMORY;
        for row in self.rows.iter().filter(|row| !is_allocation(row)) {
            let [old, new] = row.sides.map(|it| it.map(|it| it.render(row.unit)));
            let [old, new] = [old, new].map(Option::unwrap_or_default);
            let mut allocations = self.rows.iter().filter(is_allocation);
            let allocated = allocations.find(|it| it.name == row.name).map(Row::growth);
            let name = format!("  {}", row.name);
            text += &line([
                &name,
                &old,
                &new,
                &row.change(),
                &allocated.unwrap_or_default(),
            ]);
        }
        text
    }
}

/// A table for each group of programs, with and without `-O`. One build runs at a time, and the
/// sides take turns, so that a change in the machine's load falls on both.
pub fn measure(sides: &[Side; 2], programs: &[&Program], runs: usize) -> Result<Vec<Table>> {
    const BUILDS: [&[&str]; 2] = [&[], &["-O"]];
    let progress = Progress::counting("timing the builds", programs.len() * BUILDS.len() * runs);
    let mut tables = Vec::new();
    for group in Group::ALL {
        let members: Vec<_> = programs.iter().filter(|it| it.group == group).collect();
        for options in BUILDS.into_iter().filter(|_| !members.is_empty()) {
            let mut all_runs = [Vec::new(), Vec::new()];
            for run in 0..runs {
                let mut figures = [Figures::default(), Figures::default()];
                for program in &members {
                    for side in [run % 2, 1 - run % 2] {
                        figures[side].add_build(&sides[side], program, options)?;
                    }
                    progress.advance();
                }
                for (side, figures) in all_runs.iter_mut().zip(figures) {
                    side.push(figures);
                }
            }
            let title = [&[group.name()], options].concat().join(", ");
            tables.push(Table::new(title, &all_runs));
        }
    }
    Ok(tables)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(old: &[String], new: &[String]) -> Vec<String> {
        let run = |log: &String| {
            let mut figures = Figures::default();
            log.lines().for_each(|line| figures.add_line(line));
            figures
        };
        let runs = [old, new].map(|logs| logs.iter().map(run).collect());
        let text = Table::new("title".into(), &runs).render(["old", "new"]);
        let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        text.lines().skip(1).map(words).collect()
    }

    fn row(pass: &str, milliseconds: u64, megabytes: u64) -> String {
        let [nanoseconds, bytes] = [milliseconds, megabytes].map(|it| it * 1_000_000);
        let row = serde_json::json!({ "pass": pass, "nanoseconds": nanoseconds, "bytes": bytes });
        format!("{row}\n")
    }

    #[test]
    fn a_change_is_shown_only_where_the_runs_do_not_overlap() {
        let log = |read, allocated, types| row("read", read, allocated) + &row("types", types, 1);
        let (old, new) = (
            [log(9, 2, 9), log(11, 2, 11)],
            [log(10, 3, 14), log(14, 3, 16)],
        );
        let expected = [
            "read 10.0 ms ±1.0 12.0 ms ±2.0 ~ +1.0 MB",
            "types 10.0 ms ±1.0 15.0 ms ±1.0 +50.0% ~",
        ];
        assert_eq!(table(&old, &new), expected);
    }

    #[test]
    fn the_lines_of_older_commits_are_read() {
        let old = "       4 ms  front end\n             3 of 4 modules\n       6 ms  total";
        let new = row("read", 2, 1) + "{\"remark\":\"1 ms late\"}\n" + &row("total", 3, 1);
        let expected = [
            "read 2.0 ms ±0.0",
            "front end 4.0 ms ±0.0",
            "total 6.0 ms ±0.0 3.0 ms ±0.0 -50.0%",
        ];
        assert_eq!(table(&[old.into()], &[new]), expected);
    }
}
