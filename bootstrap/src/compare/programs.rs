//! The programs that both compilers build. Each is the same source on both sides.

use crate::case::Case;
use crate::files;
use crate::setup::Toolchain;
use crate::tree::{self, Tree};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

const COMPILER: &str = "compiler";
const BENCHMARKS: &str = "tests/bench";
const CASES: &str = "tests/cases";

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Compiler,
    Benchmarks,
    Cases,
    /// Programs from elsewhere, which the user has named.
    Others,
}

impl Group {
    pub const ALL: [Group; 4] = [
        Group::Compiler,
        Group::Benchmarks,
        Group::Cases,
        Group::Others,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Group::Compiler => "the compiler",
            Group::Benchmarks => "benchmarks",
            Group::Cases => "cases",
            Group::Others => "other programs",
        }
    }
}

pub struct Program {
    pub name: String,
    pub group: Group,
    folder: PathBuf,
    flags: Vec<String>,
    entry: String,
    /// Whether an error is what it is there to show.
    pub may_be_rejected: bool,
    /// A hash of all its files, where those are known.
    pub sha256: Option<String>,
}

impl Program {
    /// The compiler's source in `commit`, and not in the tree: it stays the same from one step of a
    /// change to the next, and uses nothing that only the tree's compiler has.
    fn compiler(commit: &Tree) -> Result<Program> {
        Ok(Program {
            name: COMPILER.into(),
            group: Group::Compiler,
            folder: commit.root.clone(),
            flags: vec!["--root".into(), "llrl-src".into()],
            entry: tree::COMPILER_ENTRY.into(),
            may_be_rejected: false,
            sha256: Some(sha256_below(&commit.path("llrl-src"))?),
        })
    }

    fn case(tree: &Tree, case: &Case) -> Result<Program> {
        let group = match &case.path {
            path if path.starts_with(tree.path(BENCHMARKS)) => Group::Benchmarks,
            path if path.starts_with(tree.path(CASES)) => Group::Cases,
            _ => Group::Others,
        };
        // A case of the tree stands alone. Any other file may import its neighbours.
        let sha256 = (group != Group::Others).then(|| sha256_below(&case.path));
        Ok(Program {
            name: tree.name_of(&case.path),
            group,
            folder: case.folder().into(),
            flags: case.words("flags")?,
            entry: case.entry_name(),
            may_be_rejected: !case.all("error").is_empty(),
            sha256: sha256.transpose()?,
        })
    }

    /// The command that builds it. No `--std` or `--runtime` is given, so each compiler takes its own.
    pub fn build(&self, toolchain: &Toolchain, compiler: &Path, options: &[&str]) -> Command {
        let mut command = toolchain.command(compiler);
        command
            .current_dir(&self.folder)
            .args(options)
            .args(&self.flags)
            .arg(&self.entry);
        command
    }
}

fn sha256_below(path: &Path) -> Result<String> {
    let mut hashes = Vec::new();
    for file in files::list(path)? {
        let name = file.strip_prefix(path)?.display().to_string();
        hashes.push((name, files::sha256_of_file(&file)?));
    }
    Ok(files::sha256(&serde_json::to_vec(&hashes)?))
}

/// All programs, or those that `words` choose. A word is `compiler`, a path, or a part of the paths
/// of cases and benchmarks. The compiler, whose builds are the longest, comes first.
pub fn choose(tree: &Tree, commit: &Tree, words: &[PathBuf]) -> Result<Vec<Program>> {
    let is_compiler = |word: &PathBuf| {
        let path = word.canonicalize();
        word == Path::new(COMPILER) || path.is_ok_and(|it| it.starts_with(tree.path("llrl-src")))
    };
    let mut cases = Vec::new();
    if words.is_empty() {
        cases.extend(Case::discover(&tree.path(BENCHMARKS))?);
        cases.extend(Case::discover(&tree.path(CASES))?);
    }
    for word in words.iter().filter(|word| !is_compiler(word)) {
        cases.extend(Case::find(tree, &[BENCHMARKS, CASES], word)?);
    }
    cases.sort_by(|a, b| a.path.cmp(&b.path));
    cases.dedup_by(|a, b| a.path == b.path);
    let mut programs = Vec::new();
    if words.is_empty() || words.iter().any(is_compiler) {
        programs.push(Program::compiler(commit)?);
    }
    for case in &cases {
        programs.push(Program::case(tree, case)?);
    }
    Ok(programs)
}
