//! Compares the dumps and diagnostics of two compilers, phase by phase, up to the first difference.

mod compare;
pub mod coverage;
mod origin;
mod subject;

use crate::progress::Progress;
use crate::tree::Tree;
use crate::{Outcome, parallel};
use anyhow::Result;
use serde_json::json;
use std::path::{Path, PathBuf};
use subject::subjects_at;

pub use compare::{Finding, compare};
pub use subject::{Subject, source_files};

/// In pipeline order.
pub const PHASES: [&str; 9] = [
    "read", "expanded", "resolved", "types", "typed", "lowered", "llvm-ir", "asm", "obj",
];
/// The dumps that the twins write themselves. LLVM makes the others from `llvm-ir`.
pub const OWN_PHASES: &[&str] = PHASES.split_at(7).0;

/// The lists of options that show `phases`. Each option that changes the IR gets a run.
pub fn runs_of<'a>(phases: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut runs = Vec::new();
    for phase in PHASES.into_iter().filter(|phase| phases.contains(phase)) {
        let variants: &[&[&str]] = match phase {
            "lowered" => &[&[], &["-O"]],
            "llvm-ir" => &[&["-g"], &["-O"]],
            // Without `-O`, llrl would take chibi, which has no twin.
            "asm" | "obj" => &[&["-b", "llvm"], &["-O"]],
            _ => &[&[]],
        };
        runs.extend(
            variants
                .iter()
                .map(|variant| [&["--emit", phase], *variant].concat()),
        );
        // The tree still has what lowering drops as dead, and `explain` relies on its dump.
        runs.extend((phase == "lowered").then(|| vec!["--dump-after", "closure-convert"]));
    }
    runs
}

/// One fault shows in many programs, so only the smallest is reduced.
fn reduce_smallest(compilers: [&Path; 2], found: &mut [(&Subject, Finding)]) {
    let reducible = found.iter_mut().filter(|(subject, finding)| {
        subject.reducible_bytes().is_some() && finding.can_be_narrowed()
    });
    if let Some((subject, finding)) = reducible.min_by_key(|(it, _)| it.reducible_bytes()) {
        let progress = Progress::start(&format!("reducing {}", subject.name));
        match compare::reduced(compilers, subject, finding) {
            Ok(text) => finding.reduced = Some(text),
            Err(error) => progress.note(&format!("cannot reduce it: {error:#}")),
        }
    }
}

pub fn parity(
    tree: &Tree,
    compilers: [&Path; 2],
    paths: &[PathBuf],
    generated: u64,
    phases: &[&str],
    jobs: usize,
) -> Result<Outcome> {
    let scratch = tempfile::tempdir()?;
    let mut subjects = Vec::new();
    for path in paths {
        subjects.extend(subjects_at(tree, path, scratch.path())?);
    }
    for seed in 0..generated {
        subjects.push(Subject::generated(tree, seed)?);
    }
    let runs = runs_of(phases);
    let progress = Progress::counting(&format!("comparing {}", phases.join(", ")), subjects.len());
    let findings = parallel::map(&subjects, jobs, |subject| {
        let finding = compare(compilers.map(|compiler| (compiler, subject)), &runs);
        if finding.is_some() {
            progress.note(&format!("differs: {}", subject.name));
        }
        progress.advance();
        finding.map(|finding| finding.narrowed(tree))
    });
    drop(progress);
    let found = subjects.iter().zip(findings);
    let mut found: Vec<_> = found
        .filter_map(|(subject, finding)| Some((subject, finding?)))
        .collect();
    reduce_smallest(compilers, &mut found);
    let mut findings: Vec<Finding> = found.into_iter().map(|(_, finding)| finding).collect();
    findings.sort_by(|a, b| a.subject.cmp(&b.subject));

    let mut text = String::new();
    if !findings.is_empty() {
        text += &format!(
            "--- {}\n+++ {}\n",
            tree.name_of(compilers[0]),
            tree.name_of(compilers[1])
        );
    }
    text.extend(findings.iter().map(|finding| finding.render() + "\n"));
    let agree = subjects.len() - findings.len();
    text += &format!("{agree} agree, {} differ\n", findings.len());
    Ok(Outcome {
        success: findings.is_empty(),
        text,
        json: json!({ "agree": agree, "findings": findings }),
    })
}
