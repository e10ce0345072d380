//! The list of releases: the hashes that the sources of each release must give.

use crate::files;
use crate::stages::manifest::{Manifest, is_hash, parse_json};
use crate::target::Target;
use crate::tree::Tree;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The list is no hashed source: if it were, adding an entry would change the hash in that entry.
pub const PATH: &str = "bootstrap/releases.json";

/// The list that this driver was built with, for a tree that has none.
const KNOWN: &str = include_str!("../../releases.json");

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub version: String,
    /// A commit that has these sources.
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    /// It says which files the hash of the sources covers.
    manifest_format: u64,
    pub source_sha256: String,
    /// This and `pinned` are of x86_64-linux.
    code_sha256: String,
    pinned: Pinned,
    /// The other targets that the release has.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    targets: BTreeMap<Target, OtherTarget>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OtherTarget {
    pub code_sha256: String,
}

/// The hashes that the pinned toolchain gives.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pinned {
    compiler_sha256: String,
    runtime_sha256: String,
    /// Before format 3, no bootstrap had chibi build the compiler.
    #[serde(skip_serializing_if = "Option::is_none")]
    default_path_sha256: Option<String>,
}

pub fn load(tree: &Tree) -> Result<Vec<Release>> {
    let path = tree.path(PATH);
    let bytes = match path.exists() {
        true => files::read(&path)?,
        false => KNOWN.into(),
    };
    let damaged = || format!("{PATH} is damaged");
    let releases: Vec<Release> = parse_json(&bytes).with_context(damaged)?;
    for release in &releases {
        // A source hash with a slip in it would match no tree, and so check nothing.
        ensure!(
            is_hash(&release.source_sha256),
            "{}: the source_sha256 of {} is not a SHA-256 hash",
            damaged(),
            release.version
        );
    }
    Ok(releases)
}

/// The release whose sources the tree has.
pub fn release_of(tree: &Tree) -> Result<Option<Release>> {
    for release in load(tree)? {
        if tree.source_sha256_in_format(release.manifest_format)? == release.source_sha256 {
            return Ok(Some(release));
        }
    }
    Ok(None)
}

/// Adds the entry for a verified, pinned bootstrap.
pub fn add(
    tree: &Tree,
    version: &str,
    commit: Option<String>,
    built: &Manifest,
    targets: BTreeMap<Target, OtherTarget>,
) -> Result<()> {
    let entry = || {
        Some(Release {
            version: version.to_owned(),
            commit,
            manifest_format: built.format,
            source_sha256: built.source_sha256.clone(),
            code_sha256: built.code_sha256()?.to_owned(),
            pinned: Pinned {
                compiler_sha256: built.stage(2)?.sha256.clone(),
                runtime_sha256: built.runtime_sha256.clone()?,
                default_path_sha256: Some(built.default_path.as_ref()?.sha256.clone()),
            },
            targets,
        })
    };
    let entry = entry().filter(|_| built.is_verified() && built.identity.pinned);
    let mut releases = load(tree)?;
    releases.push(entry.context("only a verified, pinned bootstrap can be listed")?);
    let text = serde_json::to_string_pretty(&releases)? + "\n";
    files::write_atomically(&tree.path(PATH), text.as_bytes(), 0o644)
}

impl Release {
    pub fn title(&self) -> String {
        match &self.commit {
            Some(commit) => format!("{} (commit {commit})", self.version),
            None => self.version.clone(),
        }
    }

    fn code_sha256_of(&self, target: Target) -> Option<&String> {
        match target {
            Target::X86_64 => Some(&self.code_sha256),
            other => Some(&self.targets.get(&other)?.code_sha256),
        }
    }

    pub fn covers(&self, target: Target) -> bool {
        self.code_sha256_of(target).is_some()
    }

    /// Each hash of a bootstrap of these sources that is not the listed one.
    pub fn differences(&self, built: &Manifest) -> String {
        let listed = self.code_sha256_of(built.target);
        let mut pairs = Vec::from_iter(listed.map(|it| ("the code hash", built.code_sha256(), it)));
        if built.identity.pinned {
            let (pinned, runtime) = (&self.pinned, built.runtime_sha256.as_deref());
            let compiler = built.stage(2).map(|it| it.sha256.as_str());
            pairs.push(("the compiler", compiler, &pinned.compiler_sha256));
            pairs.push(("the runtime", runtime, &pinned.runtime_sha256));
            let of_chibi = built.default_path.as_ref().map(|it| it.sha256.as_str());
            let listed = pinned.default_path_sha256.iter();
            pairs.extend(listed.map(|listed| ("chibi's compiler", of_chibi, listed)));
        }
        let mut text = String::new();
        for (what, here, listed) in pairs {
            let here = here.unwrap_or("(none)");
            if here != listed {
                text += &format!("{what} differs\n  here:   {here}\n  listed: {listed}\n");
            }
        }
        text
    }
}
