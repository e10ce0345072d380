//! `verify`: does our own tree lead to someone else's manifest, archive or executable?
//!
//! Only hashes, versions and bytes to compare are taken from the file: never a command or a path.

use crate::bootstrap::bootstrap;
use crate::release::{archive, verified_compiler};
use crate::setup::{Identity, RUN_PATH, Toolchain, Wishes};
use crate::stages::manifest::{Fixpoint, Manifest, code_sha256_in};
use crate::stages::{Builder, Options};
use crate::tree::Tree;
use crate::{Outcome, files};
use anyhow::{Context, Result};
use object::{Object, ObjectSection};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const SHOWN_FILES: usize = 20;

pub struct Request<'a> {
    pub tree: &'a Tree,
    pub wishes: Wishes,
    pub stage0: Option<PathBuf>,
}

fn verified(details: &str) -> Outcome {
    Outcome::verdict(true, "verified", details)
}

fn rejected(result: &str, details: &str) -> Outcome {
    Outcome::verdict(false, result, details)
}

fn both(what: &str, here: &str, there: &str) -> String {
    let [what, there] = [what, there].map(|text| text.replace(char::is_control, "?"));
    format!("{what} differs\n  here:  {here}\n  there: {there}\n")
}

pub fn verify(request: &Request, path: &Path) -> Result<Outcome> {
    let bytes = files::read(path)?;
    match bytes[..] {
        [0x7f, b'E', b'L', b'F', ..] => verify_executable(request, &bytes),
        [0x1f, 0x8b, ..] => verify_archive(request, &bytes),
        _ => verify_manifest(request, &Manifest::parse(&bytes, path)?, |_| Ok(None)),
    }
}

impl Request<'_> {
    fn builder(&self, pinned: bool, options: Options) -> Result<Builder<'_>> {
        let wishes = Wishes {
            pinned: pinned || self.wishes.pinned,
            ..self.wishes
        };
        let options = Options {
            stage0: self.stage0.clone(),
            force: true,
            force_stage0: true,
            ..options
        };
        Builder::new(self.tree, Toolchain::prepare(self.tree, wishes)?, &options)
    }
}

/// Bootstraps, and lets `compare` judge if that proved something.
fn rebuild(
    mut builder: Builder,
    compare: impl FnOnce(&Builder) -> Result<Outcome>,
) -> Result<Outcome> {
    let ours = bootstrap(&mut builder)?;
    let outcome = match builder.manifest.fixpoint {
        Fixpoint::Failed => rejected("failed", "the bootstrap fails here"),
        Fixpoint::Unverified => rejected("unverified", "the bootstrap proves nothing here"),
        Fixpoint::Identical | Fixpoint::Converged => compare(&builder)?,
    };
    Ok(outcome.after(&ours))
}

/// Adds to an outcome what can be said across toolchains.
fn with_code_hashes(mut outcome: Outcome, ours: &Manifest, theirs: Option<&str>) -> Outcome {
    let ours = ours.stage(2).and_then(|it| it.code_sha256.as_deref());
    if let (Some(here), Some(there)) = (ours, theirs) {
        outcome.json["code_hashes_agree"] = json!(here == there);
        outcome.text += &match here == there {
            true => format!("the code hashes agree: {here}\n"),
            false => both("the code hash", here, there),
        };
    }
    outcome
}

fn differing_entries(ours: &BTreeMap<String, String>, theirs: &BTreeMap<String, String>) -> String {
    let describe = |name: &String| {
        let [here, there] = [ours, theirs].map(|all| all.get(name).map_or("(none)", |it| it));
        (here != there).then(|| both(name, here, there))
    };
    let names: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    names.into_iter().filter_map(describe).collect()
}

/// Format 1 knows only the versions.
fn differing_tools(ours: &Identity, theirs: &Manifest) -> String {
    let mut text = differing_entries(&ours.versions, &theirs.identity.versions);
    if text.is_empty() && theirs.format > 1 {
        text += &differing_entries(&ours.files, &theirs.identity.files);
        text += &differing_entries(&ours.settings, &theirs.identity.settings);
    }
    text
}

/// If the manifest holds, `further` may still find a difference.
fn verify_manifest(
    request: &Request,
    theirs: &Manifest,
    further: impl FnOnce(&Builder) -> Result<Option<Outcome>>,
) -> Result<Outcome> {
    let (here, there) = (request.tree.source_sha256()?, &theirs.source_sha256);
    if here != *there {
        let details =
            format!("the manifest is for another tree\n  here:  {here}\n  there: {there}");
        return Ok(rejected("other sources", &details));
    }
    let options = Options {
        stages: theirs.stage(3).map(|_| 3),
        allow_drift: theirs.fixpoint == Fixpoint::Converged,
        ..Options::default()
    };
    let builder = request.builder(theirs.identity.pinned, options)?;
    let tools = differing_tools(&builder.manifest.identity, theirs);
    let other_versions = builder.manifest.identity.versions != theirs.identity.versions;
    let their_code = theirs.stage(2).and_then(|it| it.code_sha256.as_deref());
    if other_versions && their_code.is_none() {
        return Ok(rejected("another toolchain", &tools));
    }
    rebuild(builder, |builder| {
        let ours = &builder.manifest;
        let stages = ours.describe_differences(theirs);
        let outcome = if other_versions || (!stages.is_empty() && !tools.is_empty()) {
            rejected("another toolchain", &tools)
        } else if !stages.is_empty() {
            let details = format!("same sources and toolchain, but {stages}");
            rejected("mismatch", &details)
        } else if ours.fixpoint != theirs.fixpoint {
            let (here, there) = (json!(ours.fixpoint), json!(theirs.fixpoint));
            let details = format!("the fixpoint is {here} here, and {there} in the manifest");
            rejected("mismatch", &details)
        } else {
            let fine = || verified("every llrl stage has the hash that the manifest gives");
            further(builder)?.unwrap_or_else(fine)
        };
        Ok(with_code_hashes(outcome, ours, their_code))
    })
}

fn verify_archive(request: &Request, bytes: &[u8]) -> Result<Outcome> {
    let open = || -> Result<_> {
        let contents = archive::unpack(bytes)?;
        let name = Path::new(archive::MANIFEST);
        let manifest = contents
            .get(name)
            .context("it has no manifest.json")?
            .clone();
        Ok((contents, manifest))
    };
    let (theirs, manifest) = match open() {
        Ok(opened) => opened,
        Err(error) => {
            let details = format!("this is no whole archive of `dist`: {error:#}");
            return Ok(rejected("mismatch", &details));
        }
    };
    let manifest = Manifest::parse(&manifest, archive::MANIFEST.as_ref())?;
    verify_manifest(request, &manifest, |builder| {
        let ours = archive::contents(builder)?;
        if archive::pack(&ours)? == bytes {
            return Ok(Some(verified("this tree gives the same archive")));
        }
        let names: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        let differing: Vec<_> = names
            .into_iter()
            .filter(|name| ours.get(*name) != theirs.get(*name))
            .collect();
        let tools = differing_tools(&builder.manifest.identity, &manifest);
        Ok(Some(match differing[..] {
            [] => rejected("mismatch", "the files agree, but they are packed otherwise"),
            [only] if only == Path::new(archive::MANIFEST) && !tools.is_empty() => {
                let details = format!("all files agree but the manifest, since {tools}");
                rejected("another toolchain", &details)
            }
            _ => {
                let mut details = format!("files that differ: {}\n", differing.len());
                let shown = differing.iter().take(SHOWN_FILES);
                details.extend(shown.map(|name| format!("  {name:?}\n")));
                rejected("mismatch", &details)
            }
        }))
    })
}

/// What the compilers that made an executable wrote about themselves.
fn signatures(executable: &[u8]) -> Option<String> {
    let file = object::File::parse(executable).ok()?;
    let text = String::from_utf8_lossy(file.section_by_name(".comment")?.data().ok()?);
    Some(text.trim_matches('\0').replace('\0', "; "))
}

fn verify_executable(request: &Request, theirs: &[u8]) -> Result<Outcome> {
    let pinned = memchr::memmem::find(theirs, RUN_PATH.as_bytes()).is_some();
    let options = Options {
        allow_drift: true,
        ..Options::default()
    };
    rebuild(request.builder(pinned, options)?, |builder| {
        let ours = verified_compiler(builder)?;
        let outcome = match (signatures(&ours), signatures(theirs)) {
            _ if ours == theirs => verified("this tree gives the same executable"),
            (Some(here), Some(there)) if here != there => {
                let details = both("its .comment section", &here, &there);
                rejected("another toolchain", &details)
            }
            _ => {
                let [here, there] = [&ours, theirs].map(files::sha256);
                rejected("mismatch", &both("the executable", &here, &there))
            }
        };
        let their_code = code_sha256_in(theirs);
        Ok(with_code_hashes(
            outcome,
            &builder.manifest,
            their_code.as_deref(),
        ))
    })
}
