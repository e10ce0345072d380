//! `bootstrap/pinned.lock`: the packages of the pinned toolchain.

use crate::files;
use crate::tree::Tree;
use anyhow::{Context, Result, bail, ensure};
use std::path::PathBuf;
use walkdir::WalkDir;

pub const PATH: &str = "bootstrap/pinned.lock";

pub struct Package {
    pub name: String,
    pub version: String,
    pub build: String,
    pub sha256: String,
}

pub struct Lock {
    pub packages: Vec<Package>,
    /// The crate that carries the source of libgc.
    pub collector: Package,
    /// Of the lines that count, so that comments and line ends do not.
    pub sha256: String,
}

impl Lock {
    pub fn load(tree: &Tree) -> Result<Lock> {
        let text = String::from_utf8(files::read(&tree.path(PATH))?).context(PATH)?;
        let (mut packages, mut collector, mut meaning) = (Vec::new(), None, String::new());
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let words: Vec<&str> = line.split_whitespace().collect();
            let (kind, package) = match words[..] {
                [] => continue,
                [first, ..] if first.starts_with('#') => continue,
                [kind @ ("conda" | "crate"), name, version, build, sha256] => {
                    let [name, version, build, sha256] =
                        [name, version, build, sha256].map(str::to_owned);
                    let package = Package {
                        name,
                        version,
                        build,
                        sha256,
                    };
                    (kind, package)
                }
                _ => bail!("{PATH}:{number}: expected `conda|crate NAME VERSION BUILD SHA-256`"),
            };
            meaning += &(words.join(" ") + "\n");
            match kind {
                "conda" => packages.push(package),
                _ => collector = Some(package),
            }
        }
        Ok(Lock {
            packages,
            collector: collector.with_context(|| format!("{PATH} names no crate for libgc"))?,
            sha256: files::sha256(meaning.as_bytes()),
        })
    }

    pub fn version_of(&self, name: &str) -> Result<&str> {
        let package = self.packages.iter().find(|package| package.name == name);
        Ok(&package
            .with_context(|| format!("{PATH} lacks {name}"))?
            .version)
    }
}

impl Package {
    /// The file of this conda package below one of `folders`, if it has the hash that the lock gives.
    pub fn checked_file(&self, folders: &[PathBuf]) -> Result<PathBuf> {
        let name = format!("{}-{}-{}.conda", self.name, self.version, self.build);
        let entries = folders
            .iter()
            .flat_map(|it| WalkDir::new(it).max_depth(6))
            .flatten();
        let mut others = Vec::new();
        for entry in entries.filter(|entry| entry.file_name() == name.as_str()) {
            let found = files::sha256_of_file(entry.path())?;
            if found == self.sha256 {
                return Ok(entry.into_path());
            }
            others.push(format!("{} has {found}", entry.path().display()));
        }
        ensure!(
            !others.is_empty(),
            "{name} is not in {}",
            folders[0].display()
        );
        bail!(
            "{name} is not the package that {PATH} names: its SHA-256 should be {}, but {}",
            self.sha256,
            others.join(", ")
        )
    }
}
