//! The compilers of commits: each is built from its own stage 0, std and runtime, and then kept.
//!
//! A kept compiler is known by its sources and its toolchain, not by its commit. So the one that was
//! built for the tree serves as that of the next commit, and a change to the docs builds nothing.

pub mod git;

use crate::files;
use crate::setup::Toolchain;
use crate::stages::manifest::Stage;
use crate::stages::{Builder, Options};
use crate::tree::Tree;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use git::Commit;

/// One folder for each kept compiler.
const KEPT: &str = "target/commits/kept";
/// The work tree, in which commits are built. Its `target` stays, so that cargo compiles the
/// dependencies once.
const WORK_TREE: &str = "target/commits/work";
const LOCK: &str = "target/commits/lock";
/// The hashes of the two compilers. It is written last, and anew at each use.
const RECORD: &str = "record";
/// Past this many bytes, the compilers that have been unused for longest are removed.
const SIZE_LIMIT: u64 = 256 << 20;

/// Stages 0 and 1 of some sources. Each holds the std and the runtime of those sources.
pub struct Kept {
    /// Others may add files here. They count towards the limit, and go with the compilers.
    pub folder: PathBuf,
}

impl Kept {
    /// The compilers of `commit`, built if need be. If they do not build, the error is a
    /// `BuildFailure`.
    pub fn of_commit(tree: &Tree, toolchain: &Toolchain, commit: &Commit) -> Result<Kept> {
        let checkout = Checkout::new(tree, commit)?;
        let kept = Kept::for_sources(tree, toolchain, &checkout.tree)?;
        if !kept.is_intact() {
            eprintln!("building {}", commit.title);
            let mut builder = Builder::new(&checkout.tree, toolchain.clone(), &Options::default())?;
            kept.build(&mut builder)
                .with_context(|| format!("{} does not build", commit.title))?;
        }
        kept.note_use()?;
        Ok(kept)
    }

    /// The same for the tree as it is now. They are built as its own stages 0 and 1.
    pub fn of_tree(tree: &Tree, toolchain: &Toolchain) -> Result<Kept> {
        let mut builder = Builder::new(tree, toolchain.clone(), &Options::default())?;
        let _lock = files::lock(&tree.path(LOCK))?;
        let kept = Kept::for_sources(tree, toolchain, tree)?;
        if !kept.is_intact() {
            kept.build(&mut builder)?;
        }
        kept.note_use()?;
        Ok(kept)
    }

    /// The place for the compilers of `sources`. They may not be there yet.
    pub fn for_sources(tree: &Tree, toolchain: &Toolchain, sources: &Tree) -> Result<Kept> {
        // The driver that runs now builds them, so that of `sources` is no input.
        let inputs = (
            sources.source_sha256_without_driver()?,
            tree.cargo_setup_sha256()?,
            &toolchain.identity,
        );
        toolchain.lend_libraries(&tree.path(KEPT))?;
        let name = files::sha256(&serde_json::to_vec(&inputs)?);
        Ok(Kept {
            folder: tree.path(KEPT).join(name),
        })
    }

    pub fn llrl(&self) -> PathBuf {
        self.folder.join("llrl")
    }

    pub fn stage0(&self) -> PathBuf {
        self.folder.join("llrl0")
    }

    fn hashes(&self) -> Result<String> {
        let [llrl, stage0] = [self.llrl(), self.stage0()].map(|it| files::sha256_of_file(&it));
        Ok(format!("{}  llrl\n{}  llrl0\n", llrl?, stage0?))
    }

    fn is_intact(&self) -> bool {
        let record = std::fs::read_to_string(self.folder.join(RECORD));
        record.is_ok_and(|record| self.hashes().is_ok_and(|hashes| hashes == record))
    }

    /// Builds stages 0 and 1 and keeps them. Gives stage 1.
    pub fn build(&self, builder: &mut Builder) -> Result<Stage> {
        let stage0 = builder.build_stage0()?;
        let stage1 = builder.build_stage(&stage0)?;
        files::remove(&self.folder)?;
        for (stage, path) in [(&stage0, self.stage0()), (&stage1, self.llrl())] {
            files::copy(&builder.tree.path(&stage.path), &path)?;
        }
        self.note_use()?;
        remove_oldest(self.folder.parent().expect("it is in KEPT"), SIZE_LIMIT)?;
        Ok(stage1)
    }

    fn note_use(&self) -> Result<()> {
        files::write_atomically(&self.folder.join(RECORD), self.hashes()?.as_bytes(), 0o644)
    }
}

/// The work tree, with the files of one commit. No other run uses it until this is dropped.
pub struct Checkout {
    pub tree: Tree,
    _lock: File,
}

impl Checkout {
    pub fn new(tree: &Tree, commit: &Commit) -> Result<Checkout> {
        let lock = files::lock(&tree.path(LOCK))?;
        let root = tree.path(WORK_TREE);
        files::create_folder(&root)?;
        for entry in root.read_dir()? {
            let path = entry?.path();
            if !path.ends_with("target") {
                files::remove(&path)?;
            }
        }
        commit.unpack(tree, &root)?;
        Ok(Checkout {
            tree: Tree { root },
            _lock: lock,
        })
    }
}

/// Keeps the folders in `parent` that were used last, up to `limit` bytes.
fn remove_oldest(parent: &Path, limit: u64) -> Result<()> {
    let mut folders = Vec::new();
    for entry in parent.read_dir()? {
        let folder = entry?.path();
        // This one only leads to the pinned LLVM.
        if !folder.ends_with("lib") {
            let used = folder.join(RECORD).metadata().and_then(|it| it.modified());
            folders.push((used.unwrap_or(SystemTime::UNIX_EPOCH), folder));
        }
    }
    folders.sort();
    let mut bytes = 0;
    for (_, folder) in folders.iter().rev() {
        for file in files::list(folder)? {
            bytes += file.metadata()?.len();
        }
        if bytes > limit {
            files::remove(folder)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn those_unused_for_longest_go_first() {
        let parent = tempfile::tempdir().unwrap();
        for (name, used) in [("a", 2), ("b", 1), ("c", 3)] {
            let record = parent.path().join(name).join(RECORD);
            files::write_atomically(&record, &[0; 100], 0o644).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(used);
            File::open(record).unwrap().set_modified(time).unwrap();
        }
        remove_oldest(parent.path(), 250).unwrap();
        let left = ["a", "b", "c"].map(|name| parent.path().join(name).exists());
        assert_eq!(left, [true, false, true]);
    }
}
