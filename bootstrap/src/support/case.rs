//! Finding test cases and reading their `;; KEY: TEXT` lines. See tests/cases/README.md.

use crate::files;
use crate::tree::Tree;
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};

const KEYS: [&str; 8] = [
    "about", "out", "exit", "stderr", "error", "says", "flags", "args",
];

pub struct Case {
    /// `NAME.llrl`, or a folder with a `main.llrl`.
    pub path: PathBuf,
    pub entry: PathBuf,
    directives: Vec<(String, String)>,
    /// The lines that look like directives, and are none.
    strays: Vec<String>,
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

    /// The cases that a word of the command line names. It is a path, or else a part of the paths of
    /// cases in these folders of the tree.
    pub fn find(tree: &Tree, folders: &[&str], word: &Path) -> Result<Vec<Case>> {
        let (name, mut cases) = (word.to_string_lossy(), Vec::new());
        if word.exists() {
            cases = Case::discover(&word.canonicalize()?)?;
        } else {
            for folder in folders {
                cases.extend(Case::discover(&tree.path(folder))?);
            }
            cases.retain(|case| tree.name_of(&case.path).contains(&*name));
        }
        ensure!(!cases.is_empty(), "{name}: no such case");
        Ok(cases)
    }

    fn load(path: &Path, entry: PathBuf) -> Result<Case> {
        let bytes = files::read(&entry)?;
        let text = String::from_utf8_lossy(&bytes);
        let (mut directives, mut strays) = (Vec::new(), Vec::new());
        for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']) {
            let Some((key, rest)) = line.strip_prefix(";;").and_then(|it| it.split_once(':'))
            else {
                continue;
            };
            let value = rest.strip_prefix(' ').or(rest.is_empty().then_some(rest));
            match (
                key.strip_prefix(' ').filter(|key| KEYS.contains(key)),
                value,
            ) {
                (Some(key), Some(value)) => directives.push((key.to_owned(), value.to_owned())),
                _ if !key.trim().contains(' ') => strays.push(line.to_owned()),
                _ => {}
            }
        }
        Ok(Case {
            path: path.to_owned(),
            entry,
            directives,
            strays,
        })
    }

    /// Refuses an expectation that nothing would check.
    pub fn check_directives(&self) -> Result<()> {
        if let Some(line) = self.strays.first() {
            bail!("`{line}` is not `;; KEY: TEXT` with one of the keys {KEYS:?}");
        }
        let unchecked = match self.all("error").is_empty() {
            true => &["says"][..],
            false => &["out", "exit", "stderr"],
        };
        for key in unchecked {
            ensure!(
                self.all(key).is_empty(),
                "`;; {key}:` has no effect in this case"
            );
        }
        Ok(())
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
