//! The programs that the compilers are compared on.

use crate::case::Case;
use crate::tree::{self, Tree};
use crate::{files, generate, process, reduce};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// A program to give to both compilers.
#[derive(Clone)]
pub struct Subject {
    pub name: String,
    folder: PathBuf,
    arguments: Vec<String>,
    /// The file that may be shrunk, from the folder. The compiler and std have none.
    entry: Option<String>,
    /// Two equal rejections of a valid program would leave its later dumps unchecked.
    pub must_compile: bool,
}

impl Subject {
    pub fn compiler(tree: &Tree) -> Subject {
        Subject::compiler_module(tree, tree::COMPILER_ENTRY)
    }

    fn compiler_module(tree: &Tree, entry: &str) -> Subject {
        let arguments = ["--root", "llrl-src", "--std", "llrl-src", entry]
            .map(str::to_owned)
            .into();
        Subject {
            name: entry.to_owned(),
            folder: tree.root.clone(),
            arguments,
            entry: None,
            must_compile: true,
        }
    }

    /// Every module of llrl-src outside `builtin` and std, each as an entry.
    pub fn all_compiler_modules(tree: &Tree) -> Result<Subject> {
        let mut subject = Subject::compiler(tree);
        let entries = source_files(&tree.path("llrl-src"))?
            .into_iter()
            .map(|file| tree.name_of(&file));
        let is_library =
            |name: &str| name.starts_with("llrl-src/std/") || name == "llrl-src/builtin.llrl";
        subject
            .arguments
            .extend(entries.filter(|name| !is_library(name)));
        Ok(subject)
    }

    /// The same program, with the dumps of every package that it uses.
    pub fn with_all_packages(mut self) -> Subject {
        self.arguments.push("--emit-all".into());
        self
    }

    /// The same program, with the std that `tree` has now in place of the compilers' own.
    pub fn with_std_of(mut self, tree: &Tree) -> Subject {
        if !self.arguments.iter().any(|word| word == "--std") {
            let std = tree.path("llrl-src").display().to_string();
            self.arguments.extend(["--std".into(), std]);
        }
        self
    }

    /// A program in `scratch` that imports the std modules at or below `path`.
    pub fn library(tree: &Tree, path: &Path, scratch: &Path) -> Result<Subject> {
        Subject::importing(tree, &tree.name_of(path), &source_files(path)?, scratch)
    }

    /// The same for the std modules in these files.
    pub fn importing(
        tree: &Tree,
        name: &str,
        modules: &[PathBuf],
        scratch: &Path,
    ) -> Result<Subject> {
        let mut source = String::from("(no-implicit-std)\n");
        for file in modules {
            let module = file.strip_prefix(tree.path("llrl-src"))?.with_extension("");
            source += &format!("(import \"{}\")\n", module.display());
        }
        let folder = scratch.join(files::sha256(source.as_bytes()));
        files::write_atomically(&folder.join("main.llrl"), source.as_bytes(), 0o644)?;
        let std = tree.path("llrl-src").display().to_string();
        let arguments = vec!["--std".into(), std, "main.llrl".into()];
        Ok(Subject {
            name: name.to_owned(),
            folder,
            arguments,
            entry: None,
            must_compile: true,
        }
        .with_all_packages())
    }

    /// A random program. It stays on the disk, so that a finding can be looked into.
    pub fn generated(tree: &Tree, seed: u64) -> Result<Subject> {
        let name = format!("target/parity/generated-{seed}.llrl");
        let source = generate::program(&mut fastrand::Rng::with_seed(seed));
        files::write_atomically(&tree.path(&name), source.as_bytes(), 0o644)?;
        Ok(Subject {
            arguments: vec![name.clone()],
            entry: Some(name.clone()),
            name,
            folder: tree.root.clone(),
            must_compile: true,
        })
    }

    pub fn case(tree: &Tree, case: &Case) -> Result<Subject> {
        let mut arguments = case.words("flags")?;
        arguments.push(case.entry_name());
        let runs = !case.all("out").is_empty() || !case.all("exit").is_empty();
        let must_compile = runs && case.all("error").is_empty();
        Ok(Subject {
            name: tree.name_of(&case.path),
            folder: case.folder().into(),
            arguments,
            entry: Some(case.entry_name()),
            must_compile,
        })
    }

    /// The size of the file that may be shrunk.
    pub fn reducible_bytes(&self) -> Option<u64> {
        Some(
            self.folder
                .join(self.entry.as_ref()?)
                .metadata()
                .ok()?
                .len(),
        )
    }

    /// The smallest entry that `llrl` finds for which `still_fails` holds.
    pub fn reduce(&self, llrl: &Path, still_fails: impl Fn(&Subject) -> bool) -> Result<String> {
        let program = reduce::Program {
            folder: &self.folder,
            entry: self.entry.as_deref().context("it has no file to shrink")?,
            arguments: &self.arguments,
        };
        reduce::reduce(llrl, &program, |folder| {
            still_fails(&Subject {
                folder: folder.to_owned(),
                ..self.clone()
            })
        })
    }

    pub fn run(&self, compiler: &Path, options: &[&str]) -> Result<Output> {
        let mut command = Command::new(compiler);
        command
            .current_dir(&self.folder)
            .env("LLRL_VERIFY", "1")
            .args(["--no-cache", "--no-warnings"])
            .args(options)
            .args(&self.arguments);
        process::capture(&mut command, b"", TIME_LIMIT)
    }
}

pub fn source_files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = files::list(path)?;
    found.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "llrl")
    });
    Ok(found)
}

pub fn subjects_at(tree: &Tree, path: &Path, scratch: &Path) -> Result<Vec<Subject>> {
    ensure!(path.exists(), "{}: no such file or folder", path.display());
    let path = path.canonicalize()?;
    let (std, compiler) = (tree.path("llrl-src/std"), tree.path("llrl-src/compiler"));
    let subjects = if path == tree.path("llrl-src") {
        vec![
            Subject::compiler(tree),
            Subject::library(tree, &std, scratch)?,
        ]
    } else if path == compiler {
        vec![Subject::compiler(tree)]
    } else if path.starts_with(&std) || path == tree.path("llrl-src/builtin.llrl") {
        vec![Subject::library(tree, &path, scratch)?]
    } else if path.starts_with(tree.path("llrl-src")) {
        let module = |file: &PathBuf| Subject::compiler_module(tree, &tree.name_of(file));
        source_files(&path)?.iter().map(module).collect()
    } else {
        let cases = Case::discover(&path)?;
        cases
            .iter()
            .map(|case| Subject::case(tree, case))
            .collect::<Result<_>>()?
    };
    ensure!(
        !subjects.is_empty(),
        "{} holds no llrl program",
        path.display()
    );
    Ok(subjects)
}
