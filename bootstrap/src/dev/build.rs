//! Builds the tree's compiler with the most trusted compiler that can do it.

use super::kept::{Compiler, Kept, Kind};
use super::macro_interface::{self, MIRROR};
use super::sources::{Sources, Versions};
use crate::commits::{self, Commit};
use crate::judge::TIME_LIMIT;
use crate::progress::Progress;
use crate::stages::{BuildFailure, Builder, cargo};
use crate::tree::Tree;
use crate::{files, process};
use anyhow::{Result, ensure};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

pub const COMPILER: &str = "target/dev/llrl";
pub const CACHE: &str = "target/dev/cache";
const NEXT: &str = "target/dev/next";
const UNVERIFIED: [Kind; 2] = [Kind::FirstGeneration, Kind::LaterGeneration];

/// It takes a macro, so it needs every pass and the JIT.
const PROBE: &str = "(when #t (println! (+ 40 2)))\n";

/// Why one compiler did not build the tree's.
struct Fault {
    kind: FaultKind,
    text: String,
}

struct Attempt {
    name: String,
    is_trusted: bool,
    fault: Fault,
}

#[derive(PartialEq)]
enum FaultKind {
    /// It gave diagnostics.
    Rejected,
    /// It crashed, or did not end.
    Broke,
    /// What it built cannot run `PROBE`.
    BadResult,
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
        let verified = self.fit_verified();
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
            if !self.is_fit(&compiler) {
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

    fn conflict(&self, compiler: &Compiler) -> Option<String> {
        let changed =
            macro_interface::differences(&compiler.sources.interface, &self.sources.interface);
        let names = changed.join("`, `");
        (!changed.is_empty())
            .then(|| format!("cannot run the tree's macros: it has another `{names}`"))
    }

    /// Notes why the compiler may not be used, if that is so.
    fn is_fit(&mut self, compiler: &Compiler) -> bool {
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

    fn fit_verified(&mut self) -> Option<Compiler> {
        let compilers: Vec<Compiler> = self.kept.of(&[Kind::Verified]).cloned().collect();
        if compilers.is_empty() {
            self.notes.push(
                "no verified compiler is kept; `cargo xtask bootstrap` makes one, which is quicker"
                    .into(),
            );
        }
        compilers.into_iter().find(|it| self.is_fit(it))
    }

    fn attempt(&mut self, compiler: &Compiler, name: String) -> Result<Option<(Compiler, String)>> {
        files::remove(&self.builder.tree.path(NEXT))?;
        let _progress = Progress::start(&format!("building with {name}"));
        let probed = |()| {
            probe_next(self.builder).map_err(|error| Fault {
                kind: FaultKind::BadResult,
                text: format!("{error:#}\nit is left at {NEXT}"),
            })
        };
        match build_next(self.builder, &compiler.path).and_then(probed) {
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
        let mut telling = self
            .failed
            .iter()
            .filter(|it| it.fault.kind != FaultKind::Broke);
        let latest = telling.clone().find(|it| !it.is_trusted);
        let shown = latest.or(telling.next_back()).or(self.failed.first());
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

/// Runs a compiler at the root of the tree, with the cache of `dev`.
pub fn command(builder: &Builder, compiler: &str) -> Command {
    let tree = builder.tree;
    let mut command = builder.toolchain.command(tree.path(compiler));
    command
        .env("LLRL_CACHE", tree.path(CACHE))
        .current_dir(&tree.root);
    command
}

fn build_next(builder: &Builder, compiler: &str) -> Result<(), Fault> {
    let broke = |text| Fault {
        kind: FaultKind::Broke,
        text,
    };
    let mut command = command(builder, compiler);
    // They would bury an error. `advice` shows them after a build that works.
    command
        .arg("--no-warnings")
        .args(builder.compiler_arguments(NEXT));
    let output = process::capture(&mut command, b"", TIME_LIMIT)
        .map_err(|error| broke(format!("{error:#}")))?;
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    match output.status.code() {
        Some(0) => Ok(()),
        Some(1) => Err(Fault {
            kind: FaultKind::Rejected,
            text,
        }),
        _ => Err(broke(format!("it ended with {}\n{text}", output.status))),
    }
}

fn probe_next(builder: &Builder) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    std::fs::write(scratch.path().join("probe.llrl"), PROBE)?;
    let mut command = builder.toolchain.command(builder.tree.path(NEXT));
    command.arg("probe.llrl").current_dir(scratch.path());
    command.env("LLRL_CACHE", builder.tree.path(CACHE));
    let output = process::capture(&mut command, b"", Duration::from_secs(60))?;
    let [text, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(
        output.status.success() && text == "42\n",
        "the new compiler cannot run {}: it ended with {}\n{text}{errors}",
        PROBE.trim_end(),
        output.status
    );
    Ok(())
}
