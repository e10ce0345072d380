//! Says where two stages differ: in the first dump that differs, or else in their ELF contents.

use crate::parity::{self, Finding, Subject};
use crate::progress::Progress;
use crate::stages::Record;
use crate::tree::{self, Tree};
use crate::{Outcome, files};
use anyhow::Result;
use object::{Object, ObjectSection, ObjectSymbol};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const SHOWN_NAMES: usize = 20;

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

/// The bytes under each name. Local symbols may share one.
type Named<'a> = BTreeMap<&'a str, Vec<&'a [u8]>>;

#[derive(Default)]
struct Parts<'a> {
    sections: Named<'a>,
    symbols: Named<'a>,
}

impl<'a> Parts<'a> {
    fn of(bytes: &'a [u8]) -> object::Result<Parts<'a>> {
        let file = object::File::parse(bytes)?;
        let mut parts = Parts::default();
        for section in file.sections() {
            parts
                .sections
                .entry(section.name()?)
                .or_default()
                .push(section.data()?);
        }
        for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
            if let Some(index) = symbol.section_index() {
                let data = file
                    .section_by_index(index)?
                    .data_range(symbol.address(), symbol.size())?;
                parts
                    .symbols
                    .entry(symbol.name()?)
                    .or_default()
                    .push(data.unwrap_or_default());
            }
        }
        Ok(parts)
    }
}

/// Those that changed in size come first: the others often differ only in shifted addresses.
fn differing<'a>(a: &Named<'a>, b: &Named<'a>) -> Vec<&'a str> {
    let names: BTreeSet<&str> = a.keys().chain(b.keys()).copied().collect();
    let mut names: Vec<&str> = names
        .into_iter()
        .filter(|name| a.get(name) != b.get(name))
        .collect();
    let size = |parts: &Named, name: &str| {
        parts
            .get(name)
            .map(|all| all.iter().map(|bytes| bytes.len()).sum::<usize>())
    };
    names.sort_by_key(|name| size(a, name) == size(b, name));
    names
}

fn listing(what: &str, names: &[&str]) -> String {
    let mut text = format!("{what} that differ: {}\n", names.len());
    text.extend(
        names
            .iter()
            .take(SHOWN_NAMES)
            .map(|name| format!("  {name}\n")),
    );
    if names.len() > SHOWN_NAMES {
        text += "  …\n";
    }
    text
}
