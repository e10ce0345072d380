//! What a compiler is made from, as far as that decides whether it may build the tree's.

use super::macro_interface::{self, Fingerprint};
use crate::commits::git;
use crate::tree::Tree;
use crate::{files, process};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The tools are left out, since no build runs them.
const LLRL: [&str; 4] = [
    "llrl-src/builtin.llrl",
    "llrl-src/compiler",
    "llrl-src/std",
    "runtime",
];
/// Stage 0 is given the tree's std, so the one that it holds does not count.
const RUST: [&str; 5] = [
    ".cargo",
    "Cargo.lock",
    "Cargo.toml",
    "runtime",
    "rust-stage0",
];

/// Paths from the root, each with a hash of its contents.
pub type Versions = BTreeSet<(String, String)>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    pub llrl: Versions,
    pub rust: Versions,
    pub interface: Fingerprint,
}

impl Sources {
    pub fn of(tree: &Tree) -> Result<Sources> {
        Ok(Sources {
            llrl: versions(tree, &LLRL)?,
            rust: versions(tree, &RUST)?,
            interface: macro_interface::fingerprint(tree)?,
        })
    }
}

fn versions(tree: &Tree, parts: &[&str]) -> Result<Versions> {
    let mut versions = Versions::new();
    for file in tree.files_of(parts)? {
        versions.insert((
            file.display().to_string(),
            files::sha256(&tree.read(&file)?),
        ));
    }
    Ok(versions)
}

/// The versions that `HEAD` has of the files which are edited now. Without git there are none.
pub fn committed_versions(tree: &Tree) -> Versions {
    if !tree.path(".git").exists() {
        return Versions::new();
    }
    let words = [&["diff", "--name-only", "-z", "HEAD", "--"][..], &LLRL].concat();
    let edited = git::ask(&tree.root, &words).unwrap_or_default();
    let committed = |file: &str| {
        let mut git = git::command(&tree.root);
        let bytes = process::succeed(git.args(["cat-file", "blob", &format!("HEAD:{file}")]));
        Some((file.to_owned(), files::sha256(&bytes.ok()?)))
    };
    edited
        .split_terminator('\0')
        .filter_map(committed)
        .collect()
}
