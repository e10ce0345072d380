//! The source tree: where it is, which files belong to it, and the lock on its stages.

use crate::files;
use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use std::fs::{File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub const STAGE0: &str = "target/release/llrl0";
pub const MANIFEST: &str = "target/bootstrap/manifest.json";
pub const COMPILER_ENTRY: &str = "llrl-src/compiler/main.llrl";

/// What the stages are built from.
const BUILD_INPUTS: [&str; 6] = [
    ".cargo",
    "Cargo.lock",
    "Cargo.toml",
    "llrl-src",
    "runtime",
    "rust-stage0",
];
/// The parts of those that stage 0 is not built from.
const LLRL_COMPILER: [&str; 2] = ["llrl-src/compiler", "llrl-src/tools"];
/// The rest of a whole source tree.
const OTHER_PARTS: [&str; 9] = [
    ".ci",
    ".gitignore",
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "bootstrap",
    "docs",
    "examples",
    "tests",
];

/// The path of an llrl stage (1 and up), from the root of the tree.
pub fn stage_path(stage: u32) -> String {
    format!("target/bootstrap/stage{stage}/llrl")
}

pub struct Tree {
    pub root: PathBuf,
}

impl Tree {
    /// The tree at `source`, or the nearest one at or above the working directory.
    pub fn find(source: Option<&Path>) -> Result<Tree> {
        let is_root = |folder: &Path| folder.join("llrl-src").is_dir();
        let root = match source {
            Some(folder) => {
                let name = folder.display();
                ensure!(
                    is_root(folder),
                    "{name} is not an llrl source tree: it has no llrl-src"
                );
                folder.canonicalize()?
            }
            None => std::env::current_dir()?
                .ancestors()
                .find(|folder| is_root(folder))
                .context("no llrl source tree here or above; give one with --source DIR")?
                .to_owned(),
        };
        Ok(Tree { root })
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// How to name `path` in a command that runs at the root.
    pub fn name_of(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if inside.components().count() > 1 => inside.display().to_string(),
            _ => path.display().to_string(),
        }
    }

    /// Every file of the tree, from the root, in sorted order.
    pub fn source_files(&self) -> Result<Vec<PathBuf>> {
        self.files_of(&[&BUILD_INPUTS[..], &OTHER_PARTS[..]].concat())
    }

    /// A hash of the names and contents of all that the stages are built from.
    pub fn source_sha256(&self) -> Result<String> {
        self.sha256_of(self.files_of(&BUILD_INPUTS)?)
    }

    /// The same for stage 0 alone.
    pub fn stage0_source_sha256(&self) -> Result<String> {
        let mut inputs = self.files_of(&BUILD_INPUTS)?;
        inputs.retain(|file| !LLRL_COMPILER.iter().any(|part| file.starts_with(part)));
        self.sha256_of(inputs)
    }

    fn sha256_of(&self, inputs: Vec<PathBuf>) -> Result<String> {
        let mut hasher = Sha256::new();
        for file in inputs {
            hasher.update(file.as_os_str().as_bytes());
            hasher.update([0]);
            hasher.update(files::sha256_of_file(&self.path(file))?);
        }
        Ok(format!("{:x}", hasher.finalize()))
    }

    fn files_of(&self, parts: &[&str]) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for part in parts
            .iter()
            .map(|part| self.path(part))
            .filter(|part| part.exists())
        {
            for file in files::list(&part)? {
                found.push(file.strip_prefix(&self.root)?.to_owned());
            }
        }
        found.sort();
        Ok(found)
    }

    /// Waits until no other run uses the stages. The lock lasts while the file is open anywhere.
    pub fn lock(&self) -> Result<File> {
        files::create_folder(&self.path("target/bootstrap"))?;
        let path = self.path("target/bootstrap/lock");
        let context = || format!("cannot lock {}", path.display());
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path);
        let file = file.with_context(context)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            eprintln!("waiting for another run to release {}", path.display());
        }
        file.lock().with_context(context)?;
        Ok(file)
    }
}
