//! Builds the tree's compiler with the most trusted compiler that can do it.

use super::attempt::{self, Fault, FaultKind, NEXT};
use super::kept::{Compiler, Kept, Kind};
use super::macro_interface::{self, MIRROR};
use super::sources::{Sources, Versions};
use crate::commits::{self, Commit};
use crate::files;
use crate::progress::Progress;
use crate::stages::{BuildFailure, Builder, cargo};
use crate::tree::Tree;
use anyhow::Result;
use std::path::Path;

pub const COMPILER: &str = "target/dev/llrl";
const UNVERIFIED: [Kind; 2] = [Kind::FirstGeneration, Kind::LaterGeneration];

/// A compiler that was tried, and did not build the tree's.
struct Attempt {
    name: String,
    is_trusted: bool,
    fault: Fault,
}

pub struct Built {
    pub by: Compiler,
    /// Names that compiler, and says why no better one was used.
    pub account: String,
}

/// One run's search for a compiler that builds the tree's.
pub struct Search<'a> {
    builder: &'a Builder<'a>,
    kept: Kept<'a>,
    sources: Sources,
    failed: Vec<Attempt>,
    /// A line for each compiler that was passed over.
    notes: Vec<String>,
    passed_over_reverted: bool,
}

impl<'a> Search<'a> {
    pub fn new(builder: &'a Builder<'a>) -> Result<Search<'a>> {
        Ok(Search {
            builder,
            kept: Kept::load(builder.tree, &builder.toolchain)?,
            sources: Sources::of(builder.tree)?,
            failed: Vec::new(),
            notes: Vec::new(),
            passed_over_reverted: false,
        })
    }

    /// Replaces `COMPILER`, or gives the words for why it cannot.
    pub fn build(&mut self, from: Option<&str>) -> Result<Result<Built, String>> {
        let tree = self.builder.tree;
        self.builder.build_with_cargo(&cargo::RUNTIME)?;
        files::create_folder(&tree.path("target/dev"))?;
        self.builder
            .toolchain
            .lend_libraries(&tree.path("target"))?;
        let found = match from {
            Some(word) => self.try_given(word)?,
            None => self.try_in_order_of_trust()?,
        };
        let Some((by, name)) = found else {
            return Ok(Err(self.failure()));
        };
        // Else the list would tie the compiler to sources that it was not built from.
        if Sources::of(tree)? != self.sources {
            return Ok(Err("the sources changed during the build".into()));
        }
        self.kept.add_built(NEXT, &self.sources, &by)?;
        std::fs::rename(tree.path(NEXT), tree.path(COMPILER))?;
        let mut account = format!("built {COMPILER} with {name}\n");
        for Attempt { name, fault, .. } in &self.failed {
            let cause = fault.text.lines().next().unwrap_or_default();
            account += &format!("  {name} cannot: {cause}\n");
        }
        account.extend(self.notes.iter().map(|note| format!("  {note}\n")));
        Ok(Ok(Built { by, account }))
    }

    fn try_in_order_of_trust(&mut self) -> Result<Option<(Compiler, String)>> {
        let verified = self.usable_verified();
        if let Some(compiler) = &verified
            && let Some(found) = self.attempt(compiler, name_of(compiler))?
        {
            return Ok(Some(found));
        }
        // Stage 0 takes long, and rejects what its verified twin does.
        let is_twin = verified.is_some_and(|it| it.sources.rust == self.sources.rust);
        let has = |search: &Self, kind| search.failed.iter().any(|it| it.fault.kind == kind);
        if !(has(self, FaultKind::BadResult) || (is_twin && has(self, FaultKind::Rejected))) {
            match self.stage0()? {
                Ok(compiler) => {
                    if let Some(found) = self.attempt(&compiler, name_of(&compiler))? {
                        return Ok(Some(found));
                    }
                }
                Err(note) => self.notes.push(note),
            }
        }
        // If a trusted compiler builds a bad one, the fault is the tree's.
        if has(self, FaultKind::BadResult) {
            return Ok(None);
        }
        let unverified: Vec<Compiler> = self.kept.of(&UNVERIFIED).cloned().collect();
        for compiler in unverified {
            if !self.is_usable(&compiler) {
                continue;
            }
            if let Some(found) = self.attempt(&compiler, name_of(&compiler))? {
                return Ok(Some(found));
            }
            // The latest knows the most. If it finds the same errors, they are the source's own.
            if let [first, .., last] = &self.failed[..]
                && last.fault.kind == FaultKind::Rejected
                && last.fault.text == first.fault.text
            {
                break;
            }
        }
        Ok(None)
    }

    /// `word` is the path of a kept compiler, or else names a commit.
    fn try_given(&mut self, word: &str) -> Result<Option<(Compiler, String)>> {
        let tree = self.builder.tree;
        let kinds = &[Kind::Verified, Kind::FirstGeneration, Kind::LaterGeneration];
        let is_named = |it: &&Compiler| Path::new(word).ends_with(&it.path);
        let (compiler, name) = match self.kept.of(kinds).find(is_named) {
            Some(kept) => (kept.clone(), name_of(kept)),
            None => {
                let commit = Commit::find(tree, word)?;
                let name = format!("the compiler of {}", commit.title);
                (self.compiler_of(&commit)?, name)
            }
        };
        if let Some(conflict) = self.conflict(&compiler) {
            self.notes.push(format!("{name} {conflict}"));
            return Ok(None);
        }
        self.attempt(&compiler, name)
    }

    fn compiler_of(&self, commit: &Commit) -> Result<Compiler> {
        let (tree, folder) = (self.builder.tree, tempfile::tempdir()?);
        let path = commits::Kept::of_commit(tree, &self.builder.toolchain, commit)?.llrl();
        commit.unpack(tree, folder.path())?;
        let root = folder.path().to_owned();
        Ok(Compiler {
            // Its own stage 0 has built it.
            kind: Kind::FirstGeneration,
            path: tree.name_of(&path),
            sha256: files::sha256_of_file(&path)?,
            sources: Sources::of(&Tree { root })?,
            replaced: Versions::new(),
        })
    }

    /// The tree's own stage 0, built if need be, or else why it cannot run the tree's macros.
    pub fn stage0(&mut self) -> Result<Result<Compiler, String>> {
        if self.is_mirror_behind() {
            return Ok(Err(format!(
                "stage 0 would give macros other data than llrl-src/builtin.llrl declares\n\
                 help: port that change first, to {MIRROR} and marshal.rs beside it"
            )));
        }
        let is_current = |it: &&Compiler| it.sources.rust == self.sources.rust;
        if let Some(compiler) = self.kept.of(&[Kind::Stage0]).find(is_current) {
            return Ok(Ok(compiler.clone()));
        }
        // Cargo takes long, and the errors may be a plain typo.
        if let Some(Attempt { name, fault, .. }) = self.failed.first() {
            eprintln!("{name} cannot build it:\n{}", first_paragraph(&fault.text));
        }
        match self.builder.build_with_cargo(&cargo::STAGE0) {
            Ok(_) => Ok(Ok(self.kept.add_stage0(&self.sources)?)),
            Err(error) => Ok(Err(error.downcast::<BuildFailure>()?.to_string())),
        }
    }

    /// Whether a type that stage 0 mirrors has changed, and the mirror has not followed.
    fn is_mirror_behind(&self) -> bool {
        let mirror = |sources: &Sources| sources.rust.iter().find(|it| it.0 == MIRROR).cloned();
        let is_behind = |then: &Sources| {
            let changed = macro_interface::differences(&then.interface, &self.sources.interface);
            changed.into_iter().any(macro_interface::is_mirrored)
                && mirror(then) == mirror(&self.sources)
        };
        macro_interface::mirror_has_other_tags(self.builder.tree)
            || self
                .kept
                .of(&[Kind::Verified])
                .any(|it| is_behind(&it.sources))
    }

    /// Why the compiler cannot run the tree's macros, if that is so.
    fn conflict(&self, compiler: &Compiler) -> Option<String> {
        let changed =
            macro_interface::differences(&compiler.sources.interface, &self.sources.interface);
        let names = changed.join("`, `");
        (!changed.is_empty())
            .then(|| format!("cannot run the tree's macros: it has another `{names}`"))
    }

    /// Whether the compiler may build the tree's. If not, a note says why.
    fn is_usable(&mut self, compiler: &Compiler) -> bool {
        let reverted = compiler.reverted_files(&self.sources).join(", ");
        let reverted = (!reverted.is_empty())
            .then(|| format!("holds an edit of {reverted} that was reverted"));
        self.passed_over_reverted |= reverted.is_some() && !compiler.is_trusted();
        let Some(cause) = self.conflict(compiler).or(reverted) else {
            return true;
        };
        let note = format!("{} {cause}", compiler.path);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
        false
    }

    fn usable_verified(&mut self) -> Option<Compiler> {
        let compilers: Vec<Compiler> = self.kept.of(&[Kind::Verified]).cloned().collect();
        if compilers.is_empty() {
            self.notes.push(
                "no verified compiler is kept; `cargo xtask bootstrap` makes one, which is quicker"
                    .into(),
            );
        }
        compilers.into_iter().find(|it| self.is_usable(it))
    }

    /// Gives the compiler and its name back if it has built a working one at `NEXT`.
    fn attempt(&mut self, compiler: &Compiler, name: String) -> Result<Option<(Compiler, String)>> {
        files::remove(&self.builder.tree.path(NEXT))?;
        let _progress = Progress::start(&format!("building with {name}"));
        match attempt::build_and_probe(self.builder, &compiler.path) {
            Ok(()) => return Ok(Some((compiler.clone(), name))),
            Err(fault) => self.failed.push(Attempt {
                name,
                is_trusted: compiler.is_trusted(),
                fault,
            }),
        }
        Ok(None)
    }

    /// A trusted compiler may stop at a new form and never reach the real error. So the errors shown
    /// are those of the latest unverified compiler that gave any.
    fn failure(&self) -> String {
        let mut not_crashed = self
            .failed
            .iter()
            .filter(|it| it.fault.kind != FaultKind::Broke);
        let latest = not_crashed.clone().find(|it| !it.is_trusted);
        let shown = latest.or(not_crashed.next_back()).or(self.failed.first());
        let mut text = String::new();
        text.extend(shown.map(|it| format!("with {}:\n{}\n", it.name, it.fault.text.trim_end())));
        text.extend(self.notes.iter().map(|note| format!("note: {note}\n")));
        if self.passed_over_reverted {
            text += "help: if the tree needs a form of that compiler, run `dev` once without the \
                     use of the form. `--from PATH` builds with it all the same\n";
        }
        text
    }
}

fn name_of(compiler: &Compiler) -> String {
    match compiler.kind {
        Kind::Stage0 => "stage 0".into(),
        _ => compiler.path.clone(),
    }
}

fn first_paragraph(text: &str) -> &str {
    text.split("\n\n").next().unwrap_or_default().trim_end()
}
