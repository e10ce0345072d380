//! What is left to port to stage 0: where the twins behave differently, and which files have changed.

use super::build::{COMPILER, Search};
use crate::case::Case;
use crate::parity::{self, Finding, Subject};
use crate::progress::Progress;
use crate::tree::Tree;
use crate::twins;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

/// Stage 0 has no cache, so each case takes it seconds. `parity` is for more.
const MOST_COMPARED: usize = 5;

pub struct Port {
    /// The llrl files that have changed while their twins have not.
    unported: BTreeSet<[String; 2]>,
    /// The pairs of which either file has changed, the Rust file first.
    changed: BTreeSet<[String; 2]>,
    pub finding: Option<Finding>,
    /// What the comparison gave, if it was wanted and found no difference.
    remark: Option<String>,
}

impl Port {
    pub fn find(tree: &Tree, search: &mut Search, cases: &[Case]) -> Result<Port> {
        let mut port = Port {
            unported: twins::unported(tree)?,
            changed: twins::changed_pairs(tree),
            finding: None,
            remark: None,
        };
        if cases.is_empty() || port.changed.is_empty() {
            return Ok(port);
        }
        let stage0 = match search.stage0()? {
            Ok(stage0) => tree.path(stage0.path),
            Err(cause) => {
                port.remark = Some(format!("the twins were not compared: {}", cause.trim_end()));
                return Ok(port);
            }
        };
        let compared = &cases[..cases.len().min(MOST_COMPARED)];
        port.finding = first_difference(tree, &stage0, compared)?;
        port.remark = port
            .finding
            .is_none()
            .then(|| match compared.len() == cases.len() {
                true => "the twins agree on these cases".into(),
                false => format!("the twins agree on the first {MOST_COMPARED} of these cases"),
            });
        Ok(port)
    }

    /// The changed files of the pass in which the twins first differ.
    fn suspects(&self) -> Vec<[String; 2]> {
        let origins = self.finding.iter().flat_map(|finding| &finding.origin);
        let pairs = origins.flat_map(|origin| origin.files.clone());
        let pairs = pairs.filter(|pair| self.changed.contains(pair));
        pairs.map(|[rust, llrl]| [llrl, rust]).collect()
    }

    /// Pairs of an llrl file and its twin, in the order in which to port them.
    pub fn files(&self) -> Vec<[String; 2]> {
        let suspects = self.suspects();
        let others = self.unported.iter().filter(|pair| !suspects.contains(pair));
        suspects.iter().chain(others).cloned().collect()
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        if let Some(finding) = &self.finding {
            text += &format!(
                "stage 0 (-) and {COMPILER} (+) differ on {}",
                finding.render()
            );
        }
        text.extend(self.remark.iter().map(|remark| format!("{remark}\n")));
        let files = self.files();
        if !files.is_empty() {
            text += "still to port to stage 0:\n";
        } else if self.finding.is_none() {
            text += "nothing to port to stage 0\n";
        }
        text.extend(
            files
                .iter()
                .map(|[llrl, rust]| format!("  {llrl} -> {rust}\n")),
        );
        text
    }
}

fn first_difference(tree: &Tree, stage0: &Path, cases: &[Case]) -> Result<Option<Finding>> {
    let _progress = Progress::start("comparing the twins on the cases");
    let llrl = tree.path(COMPILER);
    for case in cases {
        let mut subject = Subject::case(tree, case)?.with_std_of(tree);
        // A case that both reject has failed already.
        subject.must_compile = false;
        let sides = [(stage0, &subject), (&llrl, &subject)];
        let compare = |phases| parity::compare(sides, &parity::runs_of(phases));
        // The last dump shows whether they differ, and only then is the first such dump looked for.
        if let Some(last) = compare(&["llvm-ir"]) {
            return Ok(Some(
                compare(parity::OWN_PHASES).unwrap_or(last).narrowed(tree),
            ));
        }
    }
    Ok(None)
}
