//! Finding test cases and reading their `;; KEY: TEXT` lines. See tests/cases/README.md.

use crate::files;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

pub struct Case {
    /// `NAME.llrl`, or a folder with a `main.llrl`.
    pub path: PathBuf,
    pub entry: PathBuf,
    directives: Vec<(String, String)>,
}

impl Case {
    /// The cases at or below `path`, in sorted order.
    pub fn discover(path: &Path) -> Result<Vec<Case>> {
        ensure!(path.exists(), "{}: no such file or folder", path.display());
        if path.join("main.llrl").exists() {
            return Ok(vec![Case::load(path, path.join("main.llrl"))?]);
        }
        if !path.is_dir() {
            let is_source = path
                .extension()
                .is_some_and(|extension| extension == "llrl");
            return is_source
                .then(|| Case::load(path, path.to_owned()))
                .into_iter()
                .collect();
        }
        let mut children = Vec::new();
        for child in path
            .read_dir()
            .with_context(|| format!("cannot list {}", path.display()))?
        {
            children.push(child?.path());
        }
        children.sort();
        let mut cases = Vec::new();
        for child in children {
            cases.extend(Case::discover(&child)?);
        }
        Ok(cases)
    }

    fn load(path: &Path, entry: PathBuf) -> Result<Case> {
        let bytes = files::read(&entry)?;
        let text = String::from_utf8_lossy(&bytes);
        let directives = text
            .trim_start_matches('\u{feff}')
            .lines()
            .filter_map(|line| {
                let (key, rest) = line.strip_prefix(";; ")?.split_once(':')?;
                let value = if rest.is_empty() {
                    rest
                } else {
                    rest.strip_prefix(' ')?
                };
                Some((key.to_owned(), value.to_owned()))
            });
        Ok(Case {
            path: path.to_owned(),
            entry,
            directives: directives.collect(),
        })
    }

    pub fn folder(&self) -> &Path {
        self.entry.parent().expect("an entry is a file")
    }

    pub fn entry_name(&self) -> String {
        self.entry
            .file_name()
            .expect("an entry is a file")
            .display()
            .to_string()
    }

    pub fn all(&self, key: &str) -> Vec<&str> {
        let matching = self.directives.iter().filter(|(found, _)| found == key);
        matching.map(|(_, value)| value.as_str()).collect()
    }

    /// The values of `key`, split into words with a shell's quoting.
    pub fn words(&self, key: &str) -> Result<Vec<String>> {
        shlex::split(&self.all(key).join(" "))
            .with_context(|| format!("{}: unclosed quote in `;; {key}:`", self.entry.display()))
    }

    /// The contents of `NAME.extension`, if there is such a file.
    pub fn sidecar(&self, extension: &str) -> Result<Option<Vec<u8>>> {
        let path = self.entry.with_extension(extension);
        path.exists().then(|| files::read(&path)).transpose()
    }
}
