//! The checks of the default path. The stages are built through LLVM and `cc`, and use only a part
//! of std. Without `-O`, users get chibi and llrl's own linker, and may import all of it.

pub mod operations;
mod programs;

use crate::setup::Toolchain;
use crate::stages::Builder;
use crate::stages::manifest::{DefaultPath, Manifest, Stage};
use crate::tree::{self, Tree};
use crate::{files, process};
use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

/// All that the checks write. It stays, so that a failure can be looked into.
pub const FOLDER: &str = "target/bootstrap/default-path";

/// Code that was compiled wrongly may never end. A sound step takes a few seconds.
const TIME_LIMIT: Duration = Duration::from_secs(300);
const EMULATION_SLOWDOWN: u32 = 6;

/// The checks for one bootstrap. They borrow no `Builder`, so they can run while it builds a stage.
pub struct Checks<'a> {
    tree: &'a Tree,
    toolchain: Toolchain,
    /// [`FOLDER`], or its counterpart for another target.
    folder: String,
    /// The words that make a compiler build the tree's, less the output.
    words: Vec<String>,
    /// For what the stages were built from.
    manifest: Manifest,
    force: bool,
}

/// What checks that passed leave behind, so that a later run need not repeat them.
#[derive(Serialize, Deserialize)]
struct Record {
    inputs_sha256: String,
    result: DefaultPath,
}

impl<'a> Checks<'a> {
    pub fn new(builder: &Builder<'a>) -> Result<Checks<'a>> {
        let mut words = builder.source_arguments();
        words.push(tree::COMPILER_ENTRY.into());
        words.extend(builder.options.jobs.map(|jobs| format!("-j{jobs}")));
        Ok(Checks {
            tree: builder.tree,
            toolchain: builder.toolchain.clone(),
            folder: builder.place(FOLDER),
            words,
            manifest: builder.manifest.clone(),
            force: builder.options.force,
        })
    }

    /// Checks `stage`, a compiler of the host, for the target. An error says what does not hold.
    pub fn run(&self, stage: &Stage) -> Result<DefaultPath> {
        let (start, folder) = (Instant::now(), self.tree.path(&self.folder));
        let operations = programs::operations_of(self.tree)?;
        let Manifest {
            source_sha256,
            runtime_sha256,
            identity,
            ..
        } = &self.manifest;
        let built_from = (source_sha256, runtime_sha256, identity);
        let inputs = (&stage.sha256, built_from, &operations, programs::SMALL);
        let inputs_sha256 = files::sha256(&serde_json::to_vec(&inputs)?);
        let record = folder.join("record.json");
        if let Some(result) = earlier_result(&record, &inputs_sha256).filter(|_| !self.force) {
            return Ok(result);
        }
        files::remove(&record)?;
        files::remove(&folder)?;
        files::create_folder(&folder)?;

        let compiler = self.tree.path(&stage.path);
        let caches = tempfile::tempdir_in(&folder)?;
        let runner = |folder: &Path, cache: &str| Runner {
            toolchain: &self.toolchain,
            folder: folder.to_owned(),
            cache: caches.path().join(cache),
        };
        let (tried, rebuilt) = std::thread::scope(|scope| {
            let rebuilt = scope.spawn(|| self.rebuild(&runner(&self.tree.root, "own"), &compiler));
            let user = runner(&folder, "user");
            let tried = programs::try_all(self.tree, &user, &compiler, &operations);
            (tried, rebuilt.join().expect("the checks do not panic"))
        });
        // A small program shows a fault more clearly than the compiler does.
        tried?;
        let [sha256, code_sha256] = rebuilt?;
        ensure!(
            self.tree.source_sha256()? == self.manifest.source_sha256,
            "the sources changed while it was checked"
        );
        let result = DefaultPath {
            sha256,
            code_sha256,
            seconds: (start.elapsed().as_secs_f64() * 1e3).round() / 1e3,
            reused: false,
        };
        let passed = Record {
            inputs_sha256,
            result,
        };
        files::write_atomically(&record, &serde_json::to_vec(&passed)?, 0o644)?;
        Ok(passed.result)
    }

    /// Has chibi and our linker build the compiler, and that build itself. Gives its hash, and the
    /// code hash that it generates.
    fn rebuild(&self, runner: &Runner, stage: &Path) -> Result<[String; 2]> {
        let build = |builder: Command, flags: &[&str], name: &str| {
            let output = format!("{}/{name}", self.folder);
            let mut words = [flags, &["--no-warnings", "-o", &output]].concat();
            words.extend(self.words.iter().map(String::as_str));
            runner.build(builder, &words)?;
            files::sha256_of_file(&self.tree.path(output))
        };
        let first = build(self.toolchain.command(stage), &[], "llrl")
            .context("chibi cannot build the compiler")?;
        // Its entries in the cache are its own, since their keys include the executable.
        let built = self.tree.path(&self.folder).join("llrl");
        let built = || self.toolchain.command_on_target(&built);
        let fails = "the compiler that chibi built does not work";
        let second = build(built()?, &[], "llrl-again").context(fails)?;
        ensure!(
            first == second,
            "the compiler that chibi built does not build itself to the same bytes\n  \
             llrl:       {first}\n  llrl-again: {second}"
        );
        let code = build(built()?, &["-O", "--emit", "llvm-ir"], "code.ll").context(fails)?;
        Ok([first, code])
    }
}

fn earlier_result(record: &Path, inputs_sha256: &str) -> Option<DefaultPath> {
    let record: Record = serde_json::from_slice(&std::fs::read(record).ok()?).ok()?;
    (record.inputs_sha256 == inputs_sha256).then_some(DefaultPath {
        reused: true,
        ..record.result
    })
}

/// Runs compilers and programs in one folder, with one cache.
#[derive(Clone)]
struct Runner<'a> {
    toolchain: &'a Toolchain,
    folder: PathBuf,
    cache: PathBuf,
}

impl Runner<'_> {
    fn run(&self, mut command: Command, words: &[&str]) -> Result<Output> {
        command.args(words).current_dir(&self.folder);
        command
            .env("LLRL_CACHE", &self.cache)
            .env("LLRL_BACKTRACE", "1");
        let slowdown = if self.toolchain.target.is_host() {
            1
        } else {
            EMULATION_SLOWDOWN
        };
        process::capture(&mut command, b"", TIME_LIMIT * slowdown)
    }

    /// Runs a compiler, which has to succeed.
    fn build(&self, compiler: Command, words: &[&str]) -> Result<()> {
        let given = compiler.get_args().map(|it| it.display().to_string());
        let all = Vec::from_iter(given.chain(words.iter().map(|&it| it.to_owned())));
        let output = self.run(compiler, words)?;
        if output.status.success() {
            return Ok(());
        }
        let (words, status) = (all.join(" "), output.status);
        let log = [output.stdout, output.stderr].concat();
        let log = String::from_utf8_lossy(&log);
        Err(anyhow!("`llrl {words}` ended with {status}\n{log}"))
    }
}
