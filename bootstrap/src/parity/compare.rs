//! Runs two compilers on one program, and locates their first difference.

use super::origin::Origin;
use super::subject::Subject;
use crate::difference::{Difference, shared_module_differs};
use crate::tree::Tree;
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
    /// Whether to look for its pass, and for a smaller program. Both compilers reject nearly any
    /// small text, and each try at a hang would take minutes.
    pub fn can_be_narrowed(&self) -> bool {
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
            Err(finding) if finding.can_be_narrowed() => {
                return Some(locate(sides, options, *finding));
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

/// Narrows what `options` have shown down to a pass.
fn locate(sides: [Side; 2], options: &[&str], finding: Finding) -> Finding {
    let (phase, settings) = match options {
        ["--emit", phase, settings @ ..] => (*phase, settings),
        ["--dump-after", _, settings @ ..] => ("lowered", settings),
        _ => return finding,
    };
    let is_dump = finding.problem == DUMPS_DIFFER;
    // An error or a crash may be the front end's, whichever dump was asked for.
    let is_after_front_end = ["lowered", "llvm-ir"].contains(&phase)
        && (is_dump || compare_run(sides, &["--emit", "typed"]).is_ok());
    if is_after_front_end && let Some(earlier) = first_in_passes(sides, settings, &finding) {
        return earlier;
    }
    let origin = match is_dump || is_after_front_end {
        true => Origin::of_phase(phase),
        false => finding.difference.as_ref().and_then(|difference| {
            first_before_error(sides).or_else(|| Origin::of_diagnostic(difference))
        }),
    };
    Finding { origin, ..finding }
}

/// A pass may only report what an earlier one got wrong. These dumps show that despite the error.
fn first_before_error(sides: [Side; 2]) -> Option<Origin> {
    let differs = |phase: &&str| {
        let options = ["--emit", phase, "--emit-all"];
        match sides.map(|(compiler, subject)| subject.run(compiler, &options)) {
            [Ok(a), Ok(b)] => shared_module_differs(&a.stdout, &b.stdout),
            _ => false,
        }
    };
    Origin::of_phase(["expanded", "resolved"].into_iter().find(differs)?)
}

/// The first pass of `--list-passes` after which the compilers differ, or crash as in `finding`.
fn first_in_passes(sides: [Side; 2], settings: &[&str], finding: &Finding) -> Option<Finding> {
    let table = sides[0].1.run(sides[0].0, &["--list-passes"]).ok()?.stdout;
    let table = String::from_utf8_lossy(&table);
    table.lines().filter_map(Origin::parse).find_map(|origin| {
        let options = [&["--dump-after", &origin.pass, "--emit-all"], settings].concat();
        let earlier = compare_run(sides, &options).err()?;
        // Any other failure is the refusal of a pass that runs only with `-O`.
        let is_same_fault = earlier.difference.is_some()
            || earlier.problem.lines().next() == finding.problem.lines().next();
        is_same_fault.then_some(Finding {
            origin: Some(origin),
            ..*earlier
        })
    })
}
