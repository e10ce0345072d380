//! The settings files that cargo reads on this machine. They may say where crates come from, and
//! nothing that reaches the bytes of a stage.

use crate::files;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// The tables that are about downloads, or about cargo's own command line.
const HARMLESS: [&str; 10] = [
    "alias",
    "cache",
    "cargo-new",
    "credential-alias",
    "http",
    "net",
    "registries",
    "registry",
    "source",
    "term",
];

pub struct SettingsFile {
    pub path: PathBuf,
    table: Table,
}

impl SettingsFile {
    /// What the file's relative paths start from: the folder above its own.
    fn base(&self) -> &Path {
        self.path.ancestors().nth(2).unwrap_or(Path::new("/"))
    }

    /// The value that `[env]` gives to a variable.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let entry = self.table.get("env")?.get(name)?;
        let value = entry.get("value").unwrap_or(entry).as_str()?;
        Some(match entry.get("relative").and_then(Value::as_bool) {
            Some(true) => self.base().join(value).into(),
            _ => value.into(),
        })
    }

    /// The folders of packed crates that `[source]` names.
    pub fn local_registries(&self) -> Vec<PathBuf> {
        let sources = self.table.get("source").and_then(Value::as_table);
        let sources = sources.into_iter().flat_map(Table::values);
        sources
            .filter_map(|source| Some(self.base().join(source.get("local-registry")?.as_str()?)))
            .collect()
    }

    pub fn check_harmless(&self) -> Result<()> {
        for key in self.table.keys().filter(|key| *key != "include") {
            ensure!(
                HARMLESS.contains(&key.as_str()),
                "{} sets `{key}`, which could reach the stages: cargo reads this file wherever it \
                 runs. Move the setting to a file in another folder",
                self.path.display()
            );
        }
        Ok(())
    }

    fn included(&self) -> Vec<PathBuf> {
        let list = self.table.get("include").and_then(Value::as_array);
        let file = |entry: &Value| {
            let name = entry.get("path").unwrap_or(entry).as_str()?;
            Some(self.path.parent()?.join(name)).filter(|file| file.is_file())
        };
        list.into_iter().flatten().filter_map(file).collect()
    }
}

pub fn cargo_home() -> Option<PathBuf> {
    match std::env::var_os("CARGO_HOME").filter(|given| !given.is_empty()) {
        Some(given) => Some(given.into()),
        None => Some(std::env::home_dir()?.join(".cargo")),
    }
}

/// The files that cargo reads when it runs in `folder` with this `home`.
pub fn read(folder: &Path, home: Option<PathBuf>) -> Result<Vec<SettingsFile>> {
    let folders = folder.ancestors().map(|it| it.join(".cargo")).chain(home);
    let names = ["config", "config.toml"];
    let mut pending: Vec<PathBuf> = folders
        .filter_map(|it| {
            names
                .map(|name| it.join(name))
                .into_iter()
                .find(|it| it.is_file())
        })
        .collect();
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some(path) = pending.pop() {
        if seen.insert(path.canonicalize()?) {
            let table = toml::from_slice(&files::read(&path)?)
                .with_context(|| format!("cannot read {}", path.display()))?;
            let file = SettingsFile { path, table };
            pending.extend(file.included());
            found.push(file);
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::SettingsFile;

    #[test]
    fn only_settings_for_downloads_are_harmless() {
        let check = |text: &str| {
            let (path, table) = ("config.toml".into(), toml::from_str(text).unwrap());
            SettingsFile { path, table }.check_harmless()
        };
        check("net.offline = true\nsource.crates-io.replace-with = 'mirror'").unwrap();
        for text in [
            "env.CC = 'x'",
            "build.rustflags = []",
            "paths = []",
            "newer = 1",
        ] {
            assert!(check(text).is_err(), "{text}");
        }
    }
}
