//! Compares the dumps and diagnostics of two compilers, phase by phase, up to the first difference.

use crate::case::Case;
use crate::difference::Difference;
use crate::progress::Progress;
use crate::tree::{self, Tree};
use crate::{Outcome, files, process};
use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// In pipeline order.
pub const PHASES: [&str; 7] = [
    "read", "expanded", "types", "lowered", "llvm-ir", "asm", "obj",
];
/// The dumps that the twins write themselves. LLVM makes the others from `llvm-ir`.
pub const OWN_PHASES: &[&str] = PHASES.split_at(5).0;

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// A program to give to both compilers.
pub struct Subject {
    name: String,
    folder: PathBuf,
    arguments: Vec<String>,
    /// Two equal rejections of a valid program would leave its later dumps unchecked.
    must_compile: bool,
}

impl Subject {
    pub fn compiler(tree: &Tree) -> Subject {
        Subject::compiler_module(tree, tree::COMPILER_ENTRY)
    }

    fn compiler_module(tree: &Tree, entry: &str) -> Subject {
        let arguments = ["--root", "llrl-src", entry].map(str::to_owned).into();
        Subject {
            name: entry.to_owned(),
            folder: tree.root.clone(),
            arguments,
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

    /// A program in `scratch` that imports the std modules at or below `path`.
    pub fn library(tree: &Tree, path: &Path, scratch: &Path) -> Result<Subject> {
        let mut source = String::from("(no-implicit-std)\n");
        for file in source_files(path)? {
            let module = file.strip_prefix(tree.path("llrl-src"))?.with_extension("");
            source += &format!("(import \"{}\")\n", module.display());
        }
        let folder = scratch.join(files::sha256(source.as_bytes()));
        files::write_atomically(&folder.join("main.llrl"), source.as_bytes(), 0o644)?;
        let arguments = vec!["main.llrl".into()];
        Ok(Subject {
            name: tree.name_of(path),
            folder,
            arguments,
            must_compile: true,
        }
        .with_all_packages())
    }

    fn case(tree: &Tree, case: &Case) -> Result<Subject> {
        let mut arguments = case.words("flags")?;
        arguments.push(case.entry_name());
        let runs = !case.all("out").is_empty() || !case.all("exit").is_empty();
        let must_compile = runs && case.all("error").is_empty();
        Ok(Subject {
            name: tree.name_of(&case.path),
            folder: case.folder().into(),
            arguments,
            must_compile,
        })
    }

    pub fn run(&self, compiler: &Path, options: &[&str]) -> Result<Output> {
        let mut command = Command::new(compiler);
        command
            .current_dir(&self.folder)
            .arg("--no-cache")
            .args(options);
        // A case may bring an option of its own that is already there.
        command.args(
            self.arguments
                .iter()
                .filter(|word| !options.contains(&word.as_str())),
        );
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

/// A compiler, and the program as it gets it.
pub type Side<'a> = (&'a Path, &'a Subject);

#[derive(Serialize)]
pub struct Finding {
    pub subject: String,
    /// The options that show it, such as `--emit lowered`.
    pub options: String,
    pub problem: String,
    pub difference: Option<Difference>,
}

impl Finding {
    pub fn render(&self) -> String {
        let difference = self
            .difference
            .as_ref()
            .map(Difference::render)
            .unwrap_or_default();
        format!(
            "{} ({}): {}\n{difference}",
            self.subject,
            self.options,
            self.problem.trim_end()
        )
    }
}

/// Runs both compilers with each list of options, and stops at the first finding or rejection.
pub fn compare(sides: [Side; 2], runs: &[Vec<&str>]) -> Option<Finding> {
    for options in runs {
        match compare_run(sides, options) {
            Err(finding) => return Some(*finding),
            Ok(Agreement::Accepted) => {}
            Ok(Agreement::Rejected) => {
                let options = [&options[..], &["--error-format", "json"]].concat();
                return compare_run(sides, &options).err().map(|finding| *finding);
            }
        }
    }
    None
}

enum Agreement {
    Accepted,
    Rejected,
}

fn compare_run(sides: [Side; 2], options: &[&str]) -> Result<Agreement, Box<Finding>> {
    let subject = sides[0].1;
    let finding = |problem: String, difference| {
        Box::new(Finding {
            subject: subject.name.clone(),
            options: options.join(" "),
            problem,
            difference,
        })
    };
    let run = |(compiler, subject): Side| {
        let output = subject
            .run(compiler, options)
            .map_err(|error| finding(format!("{error:#}"), None))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let has_diagnostic = errors.contains("error[") || errors.contains("\"code\"");
        if output.status.success() || (output.status.code() == Some(1) && has_diagnostic) {
            return Ok(output);
        }
        Err(finding(
            format!(
                "{} ended with {}\n{errors}",
                compiler.display(),
                output.status
            ),
            None,
        ))
    };
    let (a, b) = (run(sides[0])?, run(sides[1])?);
    if let Some(difference) = Difference::between(&a.stderr, &b.stderr) {
        return Err(finding("the diagnostics differ".into(), Some(difference)));
    }
    if a.status != b.status {
        return Err(finding(
            format!("one ended with {}, the other with {}", a.status, b.status),
            None,
        ));
    }
    if let Some(difference) = Difference::between(&a.stdout, &b.stdout) {
        return Err(finding("the dumps differ".into(), Some(difference)));
    }
    if a.status.success() {
        Ok(Agreement::Accepted)
    } else if subject.must_compile {
        Err(finding(
            format!("both reject it\n{}", String::from_utf8_lossy(&a.stderr)),
            None,
        ))
    } else {
        Ok(Agreement::Rejected)
    }
}

/// The lists of options that show `phases`. Each option that changes the IR gets a run.
fn runs_of<'a>(phases: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut runs = Vec::new();
    for phase in PHASES.into_iter().filter(|phase| phases.contains(phase)) {
        let variants: &[&[&str]] = match phase {
            "llvm-ir" => &[&["-g"], &["-O"]],
            "asm" | "obj" => &[&[], &["-O"]],
            _ => &[&[]],
        };
        runs.extend(
            variants
                .iter()
                .map(|variant| [&["--emit", phase], *variant].concat()),
        );
    }
    runs
}

fn subjects_at(tree: &Tree, path: &Path, scratch: &Path) -> Result<Vec<Subject>> {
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

pub fn parity(
    tree: &Tree,
    compilers: [&Path; 2],
    paths: &[PathBuf],
    phases: &[&str],
    jobs: usize,
) -> Result<Outcome> {
    let scratch = tempfile::tempdir()?;
    let mut subjects = Vec::new();
    for path in paths {
        subjects.extend(subjects_at(tree, path, scratch.path())?);
    }
    let runs = runs_of(phases);
    let progress = Progress::counting(&format!("comparing {}", phases.join(", ")), subjects.len());
    let next = AtomicUsize::new(0);
    let work = || {
        let mut findings = Vec::new();
        while let Some(subject) = subjects.get(next.fetch_add(1, Ordering::Relaxed)) {
            if let Some(finding) = compare(compilers.map(|compiler| (compiler, subject)), &runs) {
                progress.note(&format!("differs: {}", subject.name));
                findings.push(finding);
            }
            progress.advance();
        }
        findings
    };
    let mut findings: Vec<Finding> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("a worker panicked"))
            .collect()
    });
    findings.sort_by(|a, b| a.subject.cmp(&b.subject));

    let mut text = String::new();
    if !findings.is_empty() {
        text += &format!(
            "--- {}\n+++ {}\n",
            tree.name_of(compilers[0]),
            tree.name_of(compilers[1])
        );
    }
    text.extend(findings.iter().map(|finding| finding.render() + "\n"));
    let agree = subjects.len() - findings.len();
    text += &format!("{agree} agree, {} differ\n", findings.len());
    Ok(Outcome {
        success: findings.is_empty(),
        text,
        json: json!({ "agree": agree, "findings": findings }),
    })
}
