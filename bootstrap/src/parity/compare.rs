//! Runs two compilers on one program, and locates their first difference.

use super::subject::Subject;
use crate::difference::Difference;
use crate::tree::{self, Tree};
use crate::{reduce, twins};
use serde::Serialize;
use std::path::Path;

const DUMPS_DIFFER: &str = "the dumps differ";
const DIAGNOSTICS_DIFFER: &str = "the diagnostics differ";
const BOTH_REJECT: &str = "both reject it";
const NO_ANSWER: &str = "a compiler did not finish";

/// A compiler, and the program as it gets it.
pub type Side<'a> = (&'a Path, &'a Subject);

#[derive(Serialize)]
pub struct Finding {
    pub subject: String,
    /// The options that show it, such as `--emit lowered`.
    pub options: String,
    pub problem: String,
    pub origin: Option<Origin>,
    pub difference: Option<Difference>,
    /// A small program with the same problem.
    pub reduced: Option<String>,
}

impl Finding {
    /// Both reject nearly any small text, and each try at a hang would take minutes.
    pub fn can_be_reduced(&self) -> bool {
        ![BOTH_REJECT, NO_ANSWER]
            .iter()
            .any(|it| self.problem.starts_with(it))
    }

    /// Leaves out the files of its pass that have not changed, if others have.
    pub fn narrowed(mut self, tree: &Tree) -> Finding {
        if let Some(origin) = &mut self.origin {
            origin.files = twins::suspects(tree, &origin.files);
        }
        self
    }

    pub fn render(&self) -> String {
        let difference = self
            .difference
            .as_ref()
            .map(Difference::render)
            .unwrap_or_default();
        let origin = self.origin.as_ref().map(Origin::render).unwrap_or_default();
        let reduced = self.reduced.as_ref().map(|text| {
            let lines: String = text.lines().map(|line| format!("    {line}\n")).collect();
            format!("  reduced to:\n{lines}")
        });
        let reduced = reduced.unwrap_or_default();
        format!(
            "{} ({}): {}\n{origin}{difference}{reduced}",
            self.subject,
            self.options,
            self.problem.trim_end()
        )
    }
}

/// Runs both compilers with each list of options, and stops at the first finding or rejection.
pub fn compare(sides: [Side; 2], runs: &[Vec<&str>]) -> Option<Finding> {
    for options in runs {
        match compare_run(sides, options) {
            Err(finding) if finding.problem == DUMPS_DIFFER => {
                return Some(locate(sides, options, *finding));
            }
            Err(finding) if finding.problem == DIAGNOSTICS_DIFFER => {
                return Some(locate_diagnostic(sides, options, *finding));
            }
            Err(finding) => return Some(*finding),
            Ok(Agreement::Accepted) => {}
            Ok(Agreement::Rejected) => {
                let options = [&options[..], &["--error-format", "json"]].concat();
                return compare_run(sides, &options).err().map(|finding| *finding);
            }
        }
    }
    None
}

/// A small program on which the same options show the same problem. The second compiler finds it.
pub fn reduced(
    compilers: [&Path; 2],
    subject: &Subject,
    finding: &Finding,
) -> anyhow::Result<String> {
    let options: Vec<&str> = finding.options.split(' ').collect();
    subject.reduce(compilers[1], |candidate| {
        let found = compare_run(compilers.map(|compiler| (compiler, candidate)), &options);
        found.is_err_and(|it| reduce::kind_of(&it.problem) == reduce::kind_of(&finding.problem))
    })
}

enum Agreement {
    Accepted,
    Rejected,
}

fn compare_run(sides: [Side; 2], options: &[&str]) -> Result<Agreement, Box<Finding>> {
    let subject = sides[0].1;
    let finding = |problem: String, difference| {
        Box::new(Finding {
            subject: subject.name.clone(),
            options: options.join(" "),
            problem,
            origin: None,
            difference,
            reduced: None,
        })
    };
    let run = |(compiler, subject): Side| {
        let output = subject
            .run(compiler, options)
            .map_err(|error| finding(format!("{NO_ANSWER}: {error:#}"), None))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let has_diagnostic = errors.contains("error[") || errors.contains("\"code\"");
        if output.status.success() || (output.status.code() == Some(1) && has_diagnostic) {
            return Ok(output);
        }
        Err(finding(
            format!(
                "{} ended with {}\n{errors}",
                compiler.display(),
                output.status
            ),
            None,
        ))
    };
    let (a, b) = (run(sides[0])?, run(sides[1])?);
    if let Some(difference) = Difference::between(&a.stderr, &b.stderr) {
        return Err(finding(DIAGNOSTICS_DIFFER.into(), Some(difference)));
    }
    if a.status != b.status {
        return Err(finding(
            format!("one ended with {}, the other with {}", a.status, b.status),
            None,
        ));
    }
    if let Some(difference) = Difference::between(&a.stdout, &b.stdout) {
        return Err(finding(DUMPS_DIFFER.into(), Some(difference)));
    }
    if a.status.success() {
        Ok(Agreement::Accepted)
    } else if subject.must_compile {
        Err(finding(
            format!("{BOTH_REJECT}\n{}", String::from_utf8_lossy(&a.stderr)),
            None,
        ))
    } else {
        Ok(Agreement::Rejected)
    }
}

/// The step of the compilers that a difference first shows after.
#[derive(Serialize)]
pub struct Origin {
    pub pass: String,
    /// Pairs of a Rust file and its llrl twin, the likeliest first.
    pub files: Vec<[String; 2]>,
}

impl Origin {
    /// From a line as `--list-passes` prints it.
    fn parse(line: &str) -> Option<Origin> {
        let mut words = line.split(' ');
        Some(Origin {
            pass: words.next()?.to_owned(),
            files: words.map(tree::twin_files).collect(),
        })
    }

    fn render(&self) -> String {
        let mut text = format!("  first in pass {}\n", self.pass);
        for (index, [rust, llrl]) in self.files.iter().enumerate() {
            let lead = if index == 0 { "open" } else { "  or" };
            text += &format!("  {lead} {rust} and {llrl}\n");
        }
        text
    }
}

/// The steps outside the compilers' table of passes, in its format.
const PHASE_FILES: [&str; 6] = [
    "read read/reader read/token read/preprocess read/print",
    "expanded syntax/expand syntax/form macros/marshal syntax/dump",
    "resolved resolve/expr resolve/pattern resolve/labels resolve/literal resolve/declare \
     resolve/define resolve/scheme resolve/alias resolve/resolver modules/table model/dump",
    "types types/expr types/solve types/unify types/dump",
    "typed types/expr types/solve types/numbers types/instances types/export model/dump",
    "llvm-ir llvm/operation llvm/function llvm/call llvm/c_call llvm/globals llvm/debug llvm/unit \
     llvm/names abi/convention layout/c_convention abi/datum abi/entries",
];

/// Narrows a difference in the diagnostics of `options` down to a pass.
fn locate_diagnostic(sides: [Side; 2], options: &[&str], mut finding: Finding) -> Finding {
    let front_end = ["--emit", "typed"];
    let is_late = matches!(options, ["--emit", "lowered" | "llvm-ir", ..]);
    if is_late && compare_run(sides, &front_end).is_ok() {
        return locate(sides, options, finding);
    }
    finding.origin = finding.difference.as_ref().and_then(origin_of_diagnostic);
    finding
}

/// Every dump runs the whole front end, so only its code tells which pass gave an error.
fn origin_of_diagnostic(difference: &Difference) -> Option<Origin> {
    let is_changed = |line: &&str| line.starts_with(['-', '+']);
    let lines = difference.diff.lines();
    let mut lines = lines.clone().filter(is_changed).chain(lines);
    let code = lines.find_map(|line| line.get(1..)?.strip_prefix("error[")?.split(']').next())?;
    let phase = match code {
        "read" | "preprocess" => "read",
        "macro" => "expanded",
        "syntax" | "duplicate" | "unresolved" => "resolved",
        "kind" | "type" | "instance" | "ambiguous" | "pattern" => "types",
        _ => return None,
    };
    origin_of_phase(phase)
}

fn origin_of_phase(phase: &str) -> Option<Origin> {
    let mut origins = PHASE_FILES.into_iter().filter_map(Origin::parse);
    origins.find(|origin| origin.pass == phase)
}

/// Narrows a difference in the dump of `options` down to a pass.
fn locate(sides: [Side; 2], options: &[&str], mut finding: Finding) -> Finding {
    let ["--emit", phase, settings @ ..] = options else {
        return finding;
    };
    if ["lowered", "llvm-ir"].contains(phase) {
        let table = sides[0].1.run(sides[0].0, &["--list-passes"]);
        let table = table.map(|output| output.stdout).unwrap_or_default();
        for origin in String::from_utf8_lossy(&table)
            .lines()
            .filter_map(Origin::parse)
        {
            let options = [&["--dump-after", &origin.pass, "--emit-all"], settings].concat();
            if let Err(earlier) = compare_run(sides, &options)
                && [DUMPS_DIFFER, DIAGNOSTICS_DIFFER].contains(&&*earlier.problem)
            {
                return Finding {
                    origin: Some(origin),
                    ..*earlier
                };
            }
        }
    }
    finding.origin = origin_of_phase(phase);
    finding
}
