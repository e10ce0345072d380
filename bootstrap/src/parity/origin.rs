//! The pass in which a difference arises, and the files of that pass in both twins.

use crate::difference::Difference;
use crate::tree;
use serde::Serialize;

/// The step of the compilers that a difference first shows after.
#[derive(Serialize)]
pub struct Origin {
    pub pass: String,
    /// Pairs of a Rust file and its llrl twin, the likeliest first.
    pub files: Vec<[String; 2]>,
}

impl Origin {
    /// From a line as `--list-passes` prints it.
    pub fn parse(line: &str) -> Option<Origin> {
        let mut words = line.split(' ');
        Some(Origin {
            pass: words.next()?.to_owned(),
            files: words.map(tree::twin_files).collect(),
        })
    }

    pub fn of_phase(phase: &str) -> Option<Origin> {
        let mut origins = PHASE_FILES.into_iter().filter_map(Origin::parse);
        origins.find(|origin| origin.pass == phase)
    }

    /// Every dump runs the whole front end, so only an error's code tells which pass gave it.
    pub fn of_diagnostic(difference: &Difference) -> Option<Origin> {
        let is_changed = |line: &&str| line.starts_with(['-', '+']);
        let lines = difference.diff.lines();
        let mut lines = lines.clone().filter(is_changed).chain(lines);
        let code =
            lines.find_map(|line| line.get(1..)?.strip_prefix("error[")?.split(']').next())?;
        Origin::of_phase(match code {
            "read" | "preprocess" => "read",
            "macro" => "expanded",
            "syntax" | "duplicate" | "unresolved" => "resolved",
            "kind" | "type" | "instance" | "ambiguous" | "share" | "pattern" => "types",
            _ => return None,
        })
    }

    pub fn render(&self) -> String {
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
    "expanded syntax/expand syntax/form macros/runner macros/marshal syntax/dump",
    "resolved resolve/expr resolve/pattern resolve/labels resolve/literal resolve/declare \
     resolve/define resolve/scheme resolve/alias resolve/resolver modules/table model/dump",
    "types types/expr types/solve types/unify types/dump",
    "typed types/expr types/solve types/numbers types/instances types/export model/dump",
    "llvm-ir llvm/operation llvm/function llvm/call llvm/globals llvm/debug llvm/unit \
     llvm/names abi/convention abi/datum abi/entries",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_that_is_named_exists() {
        let tree = tree::Tree::find(None).unwrap();
        let origins = PHASE_FILES.map(|line| Origin::parse(line).unwrap());
        for file in origins.iter().flat_map(|it| it.files.iter().flatten()) {
            assert!(tree.path(file).exists(), "{file}");
        }
    }
}
