//! The crates that a tree needs: finding their `.crate` files, and checking them against the locks.
//!
//! A lock has the hash of the packed file. So an unpacked crate, as `cargo vendor` or cargo's own
//! cache keeps it, cannot be checked, and is never used.

use super::cargo_settings::{self, SettingsFile};
use super::environment::Environment;
use super::lock::{self, Lock};
use crate::tree::{self, Tree};
use crate::{files, process};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::path::PathBuf;

const CARGO_LOCK: &str = "Cargo.lock";

/// A packed crate that has the hash which its lock gives.
pub struct Crate {
    pub name: String,
    pub version: String,
    pub bytes: Vec<u8>,
}

impl Crate {
    /// The folder in the packed file, and that file's name before `.crate`.
    pub fn stem(&self) -> String {
        format!("{}-{}", self.name, self.version)
    }
}

#[derive(Deserialize)]
struct CargoLock {
    package: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    version: String,
    /// The tree's own crates have none.
    source: Option<String>,
    checksum: Option<String>,
}

/// The crates of `Cargo.lock` that are no part of the tree.
pub fn of_cargo_lock(tree: &Tree, environment: &Environment) -> Result<Vec<Crate>> {
    if !tree.path(CARGO_LOCK).exists() {
        // The build names that fault, since it runs with `--locked`.
        return Ok(Vec::new());
    }
    let lock: CargoLock = toml::from_slice(&files::read(&tree.path(CARGO_LOCK))?)
        .with_context(|| format!("cannot read {CARGO_LOCK}"))?;
    let places = Places::new(tree, environment, CARGO_LOCK)?;
    let mut crates = Vec::new();
    for entry in lock.package.iter().filter(|entry| entry.source.is_some()) {
        let Entry { name, version, .. } = entry;
        let sha256 = (entry.checksum.as_ref())
            .with_context(|| format!("{CARGO_LOCK} has no checksum for {name} {version}"))?;
        crates.push(places.take(name, version, sha256, &["fetch", "--locked"])?);
    }
    Ok(crates)
}

/// The crate that carries the source of the pinned libgc.
pub fn collector(tree: &Tree, environment: &Environment, lock: &Lock) -> Result<Crate> {
    let it = &lock.collector;
    // This downloads a crate that is no dependency.
    let download = [
        "info",
        "--registry=crates-io",
        &format!("{}@{}", it.name, it.version),
    ];
    Places::new(tree, environment, lock::PATH)?.take(&it.name, &it.version, &it.sha256, &download)
}

/// The places where packed crates are kept on this machine.
struct Places<'a> {
    tree: &'a Tree,
    environment: &'a Environment,
    /// The file that gives the hashes, for messages.
    lock: &'static str,
    /// The tree's `vendor/`, and those that cargo's settings name.
    local_registries: Vec<PathBuf>,
}

impl<'a> Places<'a> {
    fn new(tree: &'a Tree, environment: &'a Environment, lock: &'static str) -> Result<Self> {
        let settings = cargo_settings::read(&tree.root, cargo_settings::cargo_home())?;
        let mut local_registries = vec![tree.path(tree::VENDOR)];
        local_registries.extend(settings.iter().flat_map(SettingsFile::local_registries));
        Ok(Places {
            tree,
            environment,
            lock,
            local_registries,
        })
    }

    fn find(&self, file_name: &str) -> Option<PathBuf> {
        // Cargo keeps its downloads in one folder for each registry.
        let home = cargo_settings::cargo_home();
        let cache = home.and_then(|home| home.join("registry/cache").read_dir().ok());
        let downloads = cache.into_iter().flatten().flatten().map(|it| it.path());
        let folders = self.local_registries.iter().cloned().chain(downloads);
        folders
            .map(|folder| folder.join(file_name))
            .find(|file| file.is_file())
    }

    /// If the crate is not at hand, cargo runs with the words `download` and the user's settings.
    fn take(&self, name: &str, version: &str, sha256: &str, download: &[&str]) -> Result<Crate> {
        let (file_name, lock) = (format!("{name}-{version}.crate"), self.lock);
        if self.find(&file_name).is_none() {
            let mut cargo = self.environment.command("cargo");
            process::succeed(cargo.args(download).current_dir(&self.tree.root))
                .with_context(|| format!("cannot download {file_name}"))?;
        }
        let Some(file) = self.find(&file_name) else {
            bail!(
                "cargo has not downloaded {file_name}. If its settings name a `directory` of \
                 unpacked crates, those cannot be checked against {lock}.\n\
                 help: name a registry or a `local-registry`, or put the .crate files in {}/",
                tree::VENDOR
            );
        };
        let bytes = files::read(&file)?;
        let found = files::sha256(&bytes);
        ensure!(
            found == sha256,
            "{} is not the crate that {lock} names: its SHA-256 is {found}, and should be {sha256}",
            file.display()
        );
        Ok(Crate {
            name: name.to_owned(),
            version: version.to_owned(),
            bytes,
        })
    }
}
