//! Runs cargo so that it sees only the tree and the crates of `Cargo.lock`.
//!
//! Cargo reads settings from its home, and from each folder at or above the one that it runs in, and
//! no option stops that. So it gets an empty home and runs in `/`. It also gets a build folder that
//! no other cargo uses, since it would reuse what was built there under other settings.

use super::environment::{CARGO_WORKING_FOLDER, Environment};
use super::{cargo_settings, crates, registry};
use crate::files;
use crate::tree::{self, Tree};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Cargo<'a> {
    tree: &'a Tree,
    environment: &'a Environment,
    folder: PathBuf,
    /// The setting that names our registry, in TOML.
    registry: String,
}

impl<'a> Cargo<'a> {
    /// Checks the crates, and makes cargo's home and its registry anew in `folder`.
    pub(super) fn new(
        tree: &'a Tree,
        environment: &'a Environment,
        folder: PathBuf,
    ) -> Result<Self> {
        for file in cargo_settings::read(Path::new(CARGO_WORKING_FOLDER), None)? {
            file.check_harmless()?;
        }
        let contents = registry::of(crates::of_cargo_lock(tree, environment)?)?;
        let registry = folder.join("registry");
        files::remove(&folder.join("home"))?;
        files::remove(&registry)?;
        files::create_folder(&registry.join("index"))?;
        for (path, bytes) in contents {
            files::write_atomically(&registry.join(path), &bytes, 0o644)?;
        }
        let name = registry
            .to_str()
            .context("cargo needs the tree's path to be UTF-8")?;
        Ok(Cargo {
            tree,
            environment,
            registry: format!(
                "source.checked.local-registry={}",
                serde_json::to_string(name)?
            ),
            folder,
        })
    }

    /// The command `cargo WORDS`, on the tree.
    pub fn command(&self, words: &[String]) -> Command {
        let mut command = self.environment.command("cargo");
        command
            .args(words)
            .args(["--frozen", "--manifest-path"])
            .arg(self.tree.path("Cargo.toml"))
            .current_dir(CARGO_WORKING_FOLDER)
            .env("CARGO_HOME", self.folder.join("home"))
            .env("CARGO_TARGET_DIR", self.folder.join("target"));
        let own_settings = self.tree.path(tree::CARGO_SETTINGS);
        if own_settings.is_file() {
            command.arg("--config").arg(own_settings);
        }
        command
            .args(["--config", "source.crates-io.replace-with='checked'"])
            .args(["--config", &self.registry]);
        command
    }
}
