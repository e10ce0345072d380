//! What the driver asks of git: which commit a name means, and its files.

use crate::tree::Tree;
use crate::{files, process};
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

/// A git that works on the repository round `folder`, also when a hook or `git bisect run` has
/// named another in the environment.
pub fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(name);
    }
    git.current_dir(folder).env("LC_ALL", "C");
    git
}

/// What git prints, without the last line's end.
pub fn ask(folder: &Path, words: &[&str]) -> Result<String> {
    let output = process::succeed(command(folder).args(words))?;
    Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
}

pub struct Commit {
    pub hash: String,
    /// The short hash and the subject.
    pub title: String,
}

impl Commit {
    pub fn find(tree: &Tree, revision: &str) -> Result<Commit> {
        let root = &tree.root;
        ask(root, &["rev-parse", "--git-dir"])
            .with_context(|| format!("cannot read the commits of {}", root.display()))?;
        let peeled = format!("{revision}^{{commit}}");
        let hash = ask(
            root,
            &["rev-parse", "--verify", "--end-of-options", &peeled],
        )
        .ok()
        .with_context(|| format!("{revision}: no such commit"))?;
        let words = [
            "log",
            "-1",
            "--no-show-signature",
            "--format=%h %s",
            &hash,
            "--",
        ];
        let title = ask(root, &words)?;
        Ok(Commit { hash, title })
    }

    /// Writes the commit's files into `folder`.
    pub fn unpack(&self, tree: &Tree, folder: &Path) -> Result<()> {
        let words = ["archive", "--format=tar", &self.hash];
        let archive = process::succeed(command(&tree.root).args(words))?;
        files::create_folder(folder)?;
        let unpacked = tar::Archive::new(&archive[..]).unpack(folder);
        unpacked.with_context(|| format!("cannot write to {}", folder.display()))
    }
}
