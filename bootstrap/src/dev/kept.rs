//! The compilers that `dev` may build with, each known by what went into it and into its builders.
//!
//! A fault can outlive its source. A compiler that reads `\r` wrongly compiles the `\r` in the mended
//! source wrongly too, and so hands the fault on. So each compiler lists the versions of files that
//! it, or one of its builders, has replaced. When the tree is back at such a version, the compiler
//! holds a reverted edit.

use super::sources::{self, Sources, Versions};
use crate::files;
use crate::setup::Toolchain;
use crate::stages::Builder;
use crate::tree::{self, Tree};
use anyhow::Result;
use serde::{Deserialize, Serialize};

const FOLDER: &str = "target/dev/kept";
const LIST: &str = "target/dev/kept.json";
const MOST_OF_A_KIND: usize = 3;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// Stage 2 of a bootstrap that vouched for it.
    Verified,
    Stage0,
    /// Built by one of those.
    FirstGeneration,
    /// Built by a compiler that is not verified itself.
    LaterGeneration,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Compiler {
    pub kind: Kind,
    /// From the root of the tree.
    pub path: String,
    pub sha256: String,
    pub sources: Sources,
    /// The older versions of files that it, or one of its builders, has replaced.
    pub replaced: Versions,
}

impl Compiler {
    pub fn is_trusted(&self) -> bool {
        matches!(self.kind, Kind::Verified | Kind::Stage0)
    }

    /// The files of which it holds an edit that the tree has taken back.
    pub fn reverted_files<'a>(&'a self, now: &'a Sources) -> Vec<&'a str> {
        let versions = self.replaced.intersection(&now.llrl);
        versions.map(|(file, _)| file.as_str()).collect()
    }

    /// Several sources may give one file. Their entries stay apart, as each vouches for its own.
    fn is_same_entry(&self, other: &Compiler) -> bool {
        self.kind == other.kind && self.path == other.path && self.sources == other.sources
    }

    /// Whether the tree has only gone forward since this compiler.
    fn leads_to(&self, now: &Sources) -> bool {
        self.replaced.is_disjoint(&now.llrl)
    }

    /// The versions that came before those of a compiler which follows it.
    fn history(&self) -> impl Iterator<Item = (String, String)> {
        self.replaced.union(&self.sources.llrl).cloned()
    }
}

/// The latest first. The caller holds the tree's lock.
pub struct Kept<'a> {
    tree: &'a Tree,
    compilers: Vec<Compiler>,
}

impl<'a> Kept<'a> {
    pub fn load(tree: &'a Tree, toolchain: &Toolchain) -> Result<Kept<'a>> {
        toolchain.lend_libraries(&tree.path("target/dev"))?;
        // Nothing is lost with a damaged list but time.
        let bytes = std::fs::read(tree.path(LIST)).unwrap_or_default();
        let compilers = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Kept { tree, compilers })
    }

    /// Those of the given kinds whose files are as they were built.
    pub fn of(&self, kinds: &'a [Kind]) -> impl Iterator<Item = &Compiler> {
        self.compilers.iter().filter(|compiler| {
            let hash = || files::sha256_of_file(&self.tree.path(&compiler.path));
            kinds.contains(&compiler.kind) && hash().is_ok_and(|it| it == compiler.sha256)
        })
    }

    pub fn add_stage0(&mut self, sources: &Sources) -> Result<Compiler> {
        self.store(Kind::Stage0, tree::STAGE0, sources, Versions::new(), None)
    }

    fn add_verified(&mut self, sources: &Sources) -> Result<Compiler> {
        let mut earlier = sources::committed_versions(self.tree);
        let last = self.of(&[Kind::Verified]).find(|it| it.leads_to(sources));
        earlier.extend(last.into_iter().flat_map(|it| it.sources.llrl.clone()));
        let replaced = earlier.difference(&sources.llrl).cloned().collect();
        self.store(
            Kind::Verified,
            &tree::stage_path(2),
            sources,
            replaced,
            None,
        )
    }

    pub fn add_built(&mut self, path: &str, sources: &Sources, by: &Compiler) -> Result<Compiler> {
        let mut earlier = sources::committed_versions(self.tree);
        let last = self
            .compilers
            .iter()
            .find(|it| it.kind != Kind::Stage0 && it.leads_to(sources));
        earlier.extend(last.into_iter().flat_map(Compiler::history));
        if by.kind != Kind::Stage0 {
            earlier.extend(by.history());
        }
        let kind = match by.is_trusted() {
            true => Kind::FirstGeneration,
            false => Kind::LaterGeneration,
        };
        let mut replaced: Versions = earlier.difference(&sources.llrl).cloned().collect();
        // `--from` may have chosen a builder with a reverted edit. That stays in what it builds.
        replaced.extend(by.replaced.iter().cloned());
        self.store(kind, path, sources, replaced, Some(by))
    }

    /// Makes room by dropping the oldest of its kind, but not its builder `by`, which is still in use.
    fn store(
        &mut self,
        kind: Kind,
        path: &str,
        sources: &Sources,
        replaced: Versions,
        by: Option<&Compiler>,
    ) -> Result<Compiler> {
        let bytes = files::read(&self.tree.path(path))?;
        let sha256 = files::sha256(&bytes);
        let prefix = match kind {
            Kind::Verified => "verified",
            Kind::Stage0 => "stage0",
            Kind::FirstGeneration | Kind::LaterGeneration => "unverified",
        };
        let compiler = Compiler {
            kind,
            path: format!("{FOLDER}/{prefix}-{}", &sha256[..8]),
            sha256,
            sources: sources.clone(),
            replaced,
        };
        files::write_atomically(&self.tree.path(&compiler.path), &bytes, 0o755)?;
        self.compilers.retain(|it| !it.is_same_entry(&compiler));
        let count = self.compilers.iter().filter(|it| it.kind == kind).count();
        let may_go = |it: &Compiler| it.kind == kind && by.is_none_or(|by| !it.is_same_entry(by));
        if count >= MOST_OF_A_KIND
            && let Some(oldest) = self.compilers.iter().rposition(may_go)
        {
            self.compilers.remove(oldest);
        }
        self.compilers.insert(0, compiler.clone());
        let list = serde_json::to_vec(&self.compilers)?;
        files::write_atomically(&self.tree.path(LIST), &list, 0o644)?;
        for file in files::list(&self.tree.path(FOLDER))? {
            if !self.compilers.iter().any(|it| file.ends_with(&it.path)) {
                files::remove(&file)?;
            }
        }
        Ok(compiler)
    }
}

/// Keeps the compilers of a bootstrap that has vouched for them.
pub fn keep_verified(builder: &Builder) -> Result<()> {
    let (tree, sources) = (builder.tree, Sources::of(builder.tree)?);
    if tree.source_sha256()? != builder.manifest.source_sha256 {
        return Ok(());
    }
    let mut kept = Kept::load(tree, &builder.toolchain)?;
    if builder.options.stage0.is_none() {
        kept.add_stage0(&sources)?;
    }
    kept.add_verified(&sources).map(drop)
}
