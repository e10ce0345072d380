//! `verify`: does our own tree lead to someone else's manifest, archive, statement or executable?
//!
//! Only hashes, versions and bytes to compare are taken from the file: never a command or a path.
//! All that it says of itself is a claim until our own build has given the same.

pub(crate) mod compare;
mod report;

use crate::bootstrap::bootstrap;
use crate::release::provenance::{self, Recipe};
use crate::release::{archive, list, signature, verified_compiler};
use crate::setup::{RUN_PATH, Toolchain, Wishes};
use crate::stages::manifest::{FORMAT, Fixpoint, Manifest, code_sha256_in, parse_json};
use crate::stages::{Builder, Options};
use crate::target::Target;
use crate::tree::Tree;
use crate::{Outcome, files};
use anyhow::{Context, Result, anyhow, ensure};
use compare::{Difference, differences, fields_of, hashes_of, parts_of};
use object::{Object, ObjectSection};
use report::Report;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub struct Request<'a> {
    pub tree: &'a Tree,
    pub wishes: Wishes,
    pub stage0: Option<PathBuf>,
    /// The keys that may have signed the file, in the format of ssh-keygen's `allowed_signers`.
    pub signers: Option<PathBuf>,
}

pub fn verify(request: &Request, path: &Path) -> Result<Outcome> {
    let bytes = files::read(path)?;
    let mut report = Report::default();
    if let Some(signers) = &request.signers {
        match signature::signer(signers, path, &bytes)? {
            Ok(signer) => {
                report.note(&format!("signed by {signer}"));
                report.signer = Some(signer);
            }
            Err(cause) => return Ok(report.rejected("not signed", &cause)),
        }
    } else if signature::path_for(path).exists() {
        report.note("not checked: its signature, for which --signers is needed");
    }
    let mut check = Check {
        request,
        path,
        report,
    };
    match bytes[..] {
        [0x7f, b'E', b'L', b'F', ..] => check.executable(&bytes),
        [0x1f, 0x8b, ..] => check.archive(&bytes),
        _ => match parse_json(&bytes) {
            Ok(json) if provenance::is_statement(&json) => check.statement(&json),
            Ok(_) => check.manifest(&Manifest::parse(&bytes, path)?),
            Err(error) => Err(unreadable(path, &bytes, &error)),
        },
    }
}

/// For a file that is no executable, no archive and no JSON.
fn unreadable(path: &Path, bytes: &[u8], error: &serde_json::Error) -> anyhow::Error {
    let (name, text) = (path.display(), String::from_utf8_lossy(bytes));
    if text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with('{')
    {
        return anyhow!("{name} is a damaged manifest or statement: {error}");
    }
    let what = if bytes.is_empty() {
        "empty"
    } else {
        "of another kind"
    };
    anyhow!(
        "{name} is {what}; `verify` takes a .tar.gz of `dist`, its .intoto.json, a manifest or an llrl executable"
    )
}

/// The check of one file.
struct Check<'a> {
    request: &'a Request<'a>,
    path: &'a Path,
    report: Report,
}

impl<'a> Check<'a> {
    fn manifest(&mut self, theirs: &Manifest) -> Result<Outcome> {
        let recipe = Recipe::of_manifest(theirs);
        self.rebuild_by(&recipe, |check, builder| {
            let found = differences(
                &builder.manifest.results(),
                &theirs.results(),
                theirs.format,
            );
            if let Some(outcome) = check.objection(&recipe, builder, &found) {
                return Ok(outcome);
            }
            let others = "stage 0, any witnesses, and the paths, commands, times and memory";
            check.report.note(&format!("not checked: {others}"));
            let has_all_hashes =
                theirs.runtime_sha256.is_some() && !theirs.identity.files.is_empty();
            Ok(check.report.verified(match has_all_hashes {
                false => "every llrl stage has the manifest's hash, and the toolchain its versions",
                true => {
                    "every llrl stage, the runtime and the toolchain have the manifest's hashes"
                }
            }))
        })
    }

    fn archive(&mut self, bytes: &[u8]) -> Result<Outcome> {
        let open = || -> Result<_> {
            let contents = archive::unpack(bytes)?;
            let manifest = contents.get(Path::new(archive::MANIFEST)).cloned();
            Ok((contents, manifest.context("it has no manifest.json")?))
        };
        let (theirs, manifest) = match open() {
            Ok(opened) => opened,
            Err(error) => {
                let summary = format!("this is no whole archive of `dist`: {error:#}");
                return Ok(self.report.rejected("mismatch", &summary));
            }
        };
        let recipe = Recipe::of_manifest(&Manifest::parse(&manifest, archive::MANIFEST.as_ref())?);
        self.repack_by(&recipe, |check, builder| {
            let ours = archive::contents(builder)?;
            if archive::pack(&ours, recipe.target)? == bytes {
                return Ok(check.report.verified("this tree gives the same archive"));
            }
            let found = differences(&hashes_of(&ours), &hashes_of(&theirs), FORMAT);
            let packing = "the files agree, but they are packed otherwise";
            let outcome = check.objection(&recipe, builder, &found);
            Ok(outcome.unwrap_or_else(|| check.report.rejected("mismatch", packing)))
        })
    }

    fn statement(&mut self, theirs: &Value) -> Result<Outcome> {
        let name = self.path.display();
        let recipe = Recipe::of_statement(theirs)
            .with_context(|| format!("{name} is a damaged statement"))?;
        ensure!(
            recipe.format <= FORMAT,
            "{name} has format {}, and this release reads up to {FORMAT}; use a later release",
            recipe.format
        );
        self.repack_by(&recipe, |check, builder| {
            let sha256 =
                files::sha256(&archive::pack(&archive::contents(builder)?, recipe.target)?);
            // Only a clean checkout knows its commit. Any other tree has to take their word.
            let (claimed, known) = (recipe.commit.as_ref(), provenance::clean_commit(builder));
            let commit = claimed.map(|claimed| known.as_ref().unwrap_or(claimed).as_str());
            let ours = provenance::statement(&builder.manifest, &sha256, commit)?;
            let found = differences(&fields_of(&ours), &fields_of(theirs), FORMAT);
            if let Some(outcome) = check.objection(&recipe, builder, &found) {
                return Ok(outcome);
            }
            check.report.note(&format!(
                "not checked: your copy of the archive, whose SHA-256 must be {sha256}"
            ));
            Ok(check.report.verified(match (claimed, known) {
                (Some(_), None) => {
                    "this tree gives the same statement, but for its commit, which is only \
                     claimed: this tree is no clean checkout"
                }
                _ => "this tree gives the same statement",
            }))
        })
    }

    fn executable(&mut self, theirs: &[u8]) -> Result<Outcome> {
        let pinned = memchr::memmem::find(theirs, RUN_PATH.as_bytes()).is_some();
        let options = Options {
            allow_drift: true,
            target: Target::of_executable(theirs),
            ..Options::default()
        };
        let mut builder = self.builder(pinned, options)?;
        let their_code = code_sha256_in(theirs);
        if let Some(outcome) = self.rebuild(&mut builder, FORMAT, their_code.as_deref())? {
            return Ok(outcome);
        }
        let (ours, report) = (verified_compiler(&builder)?, &mut self.report);
        if ours == theirs {
            return Ok(report.verified("this tree gives the same executable"));
        }
        let [here, there] = [&ours, theirs].map(files::sha256);
        report.note_difference("the executable", &here, &there);
        report.note_code_hash(builder.manifest.code_sha256(), their_code.as_deref());
        // Whatever the file says of its toolchain, another one would hardly give the same length.
        if ours.len() == theirs.len() {
            let count = ours.iter().zip(theirs).filter(|(a, b)| a != b).count();
            let summary = format!(
                "the executable differs, in {count} of its {} bytes",
                ours.len()
            );
            return Ok(report.rejected("mismatch", &summary));
        }
        // The sources fix the pinned toolchain, and every toolchain gives the same code hash.
        let may_be_honest = !pinned && report.code_hashes_agree == Some(true);
        Ok(match (tools_named_in(&ours), tools_named_in(theirs)) {
            (Some(here), Some(there)) if here != there && may_be_honest => {
                report.note_difference("its .comment section", &here, &there);
                report.another_toolchain("its .comment section differs")
            }
            _ => report.rejected("mismatch", "the executable differs"),
        })
    }

    fn builder(&self, pinned: bool, options: Options) -> Result<Builder<'a>> {
        let Request { tree, wishes, .. } = *self.request;
        let wishes = Wishes {
            pinned: pinned || wishes.pinned,
            ..wishes
        };
        let options = Options {
            stage0: self.request.stage0.clone(),
            force: true,
            force_stage0: true,
            ..options
        };
        Builder::new(tree, Toolchain::prepare(tree, wishes)?, &options)
    }

    /// Bootstraps our tree. Gives a verdict only if that is not verified, so that nothing can be
    /// compared.
    fn rebuild(
        &mut self,
        builder: &mut Builder,
        format: u64,
        their_code: Option<&str>,
    ) -> Result<Option<Outcome>> {
        self.report.rebuild = bootstrap(builder)?.text;
        Ok(match builder.manifest.fixpoint {
            Fixpoint::Identical | Fixpoint::Converged => {
                let agree = builder.manifest.code_sha256() == their_code;
                self.report.code_hashes_agree = their_code.map(|_| agree);
                None
            }
            // The compilers of that time may lack what this driver asks of them.
            Fixpoint::Failed if format < FORMAT => Some(self.another_driver(format)),
            Fixpoint::Failed => Some(self.report.rejected("failed", "the bootstrap fails here")),
            Fixpoint::Unverified => {
                let summary = "the bootstrap proves nothing here";
                Some(self.report.rejected("unverified", summary))
            }
        })
    }

    /// Bootstraps as the file says that it was made, and lets `compare` judge the result.
    fn rebuild_by(
        &mut self,
        recipe: &Recipe,
        compare: impl FnOnce(&mut Self, &Builder) -> Result<Outcome>,
    ) -> Result<Outcome> {
        if let Some(outcome) = self.other_sources(recipe)? {
            return Ok(outcome);
        }
        ensure!(
            recipe.format == FORMAT || recipe.target.is_host(),
            "these sources build only on {}; verify the file there",
            recipe.target
        );
        let options = Options {
            stages: recipe.has_stage3.then_some(3),
            allow_drift: recipe.fixpoint == Fixpoint::Converged,
            target: Some(recipe.target),
            ..Options::default()
        };
        let mut builder = self.builder(recipe.identity.pinned, options)?;
        // Across toolchains only the code hash can be compared. Without one, a build would be wasted.
        if recipe.code_sha256.is_none()
            && recipe.target.is_host()
            && let Some(evidence) = self.list_tools(recipe, &builder)
        {
            return Ok(self.report.another_toolchain(&evidence));
        }
        match self.rebuild(&mut builder, recipe.format, recipe.code_sha256.as_deref())? {
            Some(outcome) => Ok(outcome),
            None => compare(self, &builder),
        }
    }

    /// The same for the files of `dist`, whose bytes depend on the format that the driver writes.
    fn repack_by(
        &mut self,
        recipe: &Recipe,
        compare: impl FnOnce(&mut Self, &Builder) -> Result<Outcome>,
    ) -> Result<Outcome> {
        if recipe.format == FORMAT {
            return self.rebuild_by(recipe, compare);
        }
        let outcome = self.other_sources(recipe)?;
        Ok(outcome.unwrap_or_else(|| self.another_driver(recipe.format)))
    }

    fn other_sources(&mut self, recipe: &Recipe) -> Result<Option<Outcome>> {
        let (tree, there) = (self.request.tree, &recipe.source_sha256);
        let here = tree.source_sha256_in_format(recipe.format)?;
        if here == *there {
            return Ok(None);
        }
        self.report
            .note_difference("the hash of the sources", &here, there);
        let named = match list::load(tree)?
            .iter()
            .find(|it| it.source_sha256 == *there)
        {
            Some(release) => format!("those of release {}", release.title()),
            None => "another tree".to_owned(),
        };
        let summary = format!("the file names {named}; there, run {}", self.own_command());
        Ok(Some(self.report.rejected("other sources", &summary)))
    }

    /// Notes each part of the toolchain that is not as claimed, and sums them up.
    fn list_tools(&mut self, recipe: &Recipe, builder: &Builder) -> Option<String> {
        let [ours, theirs] = [&builder.manifest.identity, &recipe.identity].map(parts_of);
        self.report
            .list(&differences(&ours, &theirs, recipe.format))
    }

    /// The verdict against the file, if it claims another toolchain or anything was `found` to differ.
    fn objection(
        &mut self,
        recipe: &Recipe,
        ours: &Builder,
        found: &[Difference],
    ) -> Option<Outcome> {
        let Some(evidence) = self.list_tools(recipe, ours) else {
            let summary = format!(
                "same sources and toolchain, but {}",
                self.report.list(found)?
            );
            if recipe.format < FORMAT {
                let help = format!(
                    "help: to build as its driver did, run {}",
                    self.own_command()
                );
                self.report.note(&help);
            }
            return Some(self.report.rejected("mismatch", &summary));
        };
        let report = &mut self.report;
        match found {
            [] => report.note("the build gives each hash of a result that the file has"),
            _ => report.note_code_hash(ours.manifest.code_sha256(), recipe.code_sha256.as_deref()),
        }
        Some(if report.code_hashes_agree == Some(false) {
            report.rejected(
                "mismatch",
                "the code hash differs, which no toolchain explains",
            )
        } else if recipe.identity.pinned {
            let summary = format!("these sources pin the toolchain, but {evidence}");
            report.rejected("mismatch", &summary)
        } else {
            report.another_toolchain(&evidence)
        })
    }

    fn another_driver(&self, format: u64) -> Outcome {
        let summary = format!(
            "the file has format {format}, and only this tree's own driver builds as it was \
             built; in the tree, run {}",
            self.own_command()
        );
        self.report.rejected("another driver", &summary)
    }

    /// The command that has a tree's own driver check the file.
    fn own_command(&self) -> String {
        let path = std::path::absolute(self.path).unwrap_or(self.path.to_owned());
        let path = path.display().to_string();
        let word = shlex::try_quote(&path).unwrap_or("FILE".into());
        format!("`cargo xtask verify {word}`")
    }
}

/// What the compilers that made an executable wrote about themselves.
fn tools_named_in(executable: &[u8]) -> Option<String> {
    let file = object::File::parse(executable).ok()?;
    let text = String::from_utf8_lossy(file.section_by_name(".comment")?.data().ok()?);
    Some(text.trim_matches('\0').replace('\0', "; "))
}
