//! Says where two stages differ: in the first dump that differs, or else in their ELF contents.

pub(crate) mod elf;

use crate::parity::{self, Finding, Subject};
use crate::progress::Progress;
use crate::stages::record::Record;
use crate::tree::{self, Tree};
use crate::{Outcome, files, parallel, twins};
use anyhow::Result;
use elf::{Parts, differing, listing};
use serde_json::json;
use std::path::{Path, PathBuf};

/// A stage's number stands for its file.
pub fn resolve(tree: &Tree, word: &Path) -> Result<PathBuf> {
    Ok(match word.to_str().and_then(|word| word.parse().ok()) {
        Some(0) => tree.path(tree::STAGE0),
        Some(number @ 1..=3) => tree.path(tree::stage_path(number)),
        _ => std::path::absolute(word)?,
    })
}

pub fn explain(tree: &Tree, a: &Path, b: &Path) -> Result<Outcome> {
    explain_builds([(tree, a), (tree, b)])
}

/// Each executable comes with the tree that it was built from.
pub fn explain_builds([(tree, a), (other_tree, b)]: [(&Tree, &Path); 2]) -> Result<Outcome> {
    let contents = [files::read(a)?, files::read(b)?];
    if contents[0] == contents[1] {
        let text = "the files are identical\n".into();
        return Ok(Outcome {
            success: true,
            text,
            json: json!({ "identical": true }),
        });
    }
    let mut text = String::new();
    let records = [a, b].map(Record::beside);
    for ((path, record), bytes) in [a, b].iter().zip(&records).zip(&contents) {
        if let Some(Record { stage, .. }) = record
            && stage.sha256 != files::sha256(bytes)
        {
            let (name, now, then) = (tree.name_of(path), bytes.len(), stage.bytes);
            text +=
                &format!("{name} has changed since it was built ({then} bytes then, {now} now)\n");
        }
    }
    // Damage is the whole cause, and no dump would show it.
    let is_damaged = !text.is_empty();
    let finding = if is_damaged {
        None
    } else {
        // Two stages differ because of what their builders did. Other files are asked themselves.
        let compilers = match &records {
            [Some(a), Some(b)] => [
                tree.path(&a.stage.built_by),
                other_tree.path(&b.stage.built_by),
            ],
            _ => [a, b].map(Path::to_owned),
        };
        let [first, second] = compilers.each_ref().map(|path| tree.name_of(path));
        let _progress = Progress::start(&format!("comparing the dumps of {first} and {second}"));
        let finding = compare_dumps([(tree, &compilers[0]), (other_tree, &compilers[1])]);
        let finding = finding.map(|finding| finding.narrowed(tree));
        text += &match &finding {
            Some(finding) => format!("--- {first}\n+++ {second}\n{}", finding.render()),
            None => format!("every dump of {first} and {second} agrees\n"),
        };
        finding
    };
    let mut json = json!({ "identical": false, "damaged": is_damaged, "dumps": finding });
    if finding.is_none_or(|finding| finding.difference.is_none()) {
        match contents.each_ref().map(|bytes| Parts::of(bytes)) {
            [Ok(a), Ok(b)] => {
                let sections = differing(&a.sections, &b.sections);
                let symbols = differing(&a.symbols, &b.symbols);
                text += &listing("sections", &sections);
                text += &listing("symbols", &symbols);
                (json["sections"], json["symbols"]) = (json!(sections), json!(symbols));
            }
            parts => {
                for (path, error) in [a, b].iter().zip(parts.map(Result::err)) {
                    let name = tree.name_of(path);
                    text.extend(
                        error.map(|error| format!("{name} is not a whole ELF file: {error}\n")),
                    );
                }
            }
        }
    }
    Ok(Outcome {
        success: false,
        text,
        json,
    })
}

/// Says where two compilers differ if the second cannot build the tree's. It then gives no dump of
/// that, and its errors may lie far from the fault. So they are compared on as much of std as it accepts.
pub fn explain_refusal(tree: &Tree, compilers: [&Path; 2]) -> Result<String> {
    let [first, second] = compilers.map(|path| tree.name_of(path));
    let _progress = Progress::start(&format!("comparing the dumps of {first} and {second}"));
    let scratch = tempfile::tempdir()?;
    let modules = parity::source_files(&tree.path("llrl-src/std"))?;
    let accepted = parallel::map(
        &modules,
        std::thread::available_parallelism()?.get(),
        |file| {
            let subject = Subject::library(tree, file, scratch.path());
            let checked = subject.and_then(|it| it.run(compilers[1], &["--check"]));
            checked
                .is_ok_and(|it| it.status.success())
                .then(|| file.clone())
        },
    );
    let accepted: Vec<PathBuf> = accepted.into_iter().flatten().collect();
    let subject = Subject::importing(tree, "llrl-src/std", &accepted, scratch.path())?;
    let runs = parity::runs_of(parity::OWN_PHASES);
    let finding = parity::compare(compilers.map(|it| (it, &subject)), &runs);
    if let Some(finding) = finding.filter(|it| it.origin.is_some()) {
        return Ok(format!(
            "--- {first}\n+++ {second}\n{}",
            finding.narrowed(tree).render()
        ));
    }
    let mut text = "no dump of std shows the difference\n".to_owned();
    for [rust, llrl] in twins::changed_pairs(tree) {
        text += &format!("  changed: {rust} or {llrl}\n");
    }
    Ok(text)
}

/// Lets each compiler dump the compiler of its tree, as it would build it.
fn compare_dumps(sides: [(&Tree, &Path); 2]) -> Option<Finding> {
    let runs = parity::OWN_PHASES
        .iter()
        .map(|phase| vec!["--emit", phase, "-O"]);
    let [a, b] = sides.map(|(tree, _)| Subject::compiler(tree).with_all_packages());
    parity::compare(
        [(sides[0].1, &a), (sides[1].1, &b)],
        &runs.collect::<Vec<_>>(),
    )
}
