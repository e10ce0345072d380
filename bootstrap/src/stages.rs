//! The bootstrap: build the stages, compare their hashes, and write the manifest.

use crate::manifest::{FORMAT, Fixpoint, Manifest, Stage};
use crate::progress::Progress;
use crate::setup::Toolchain;
use crate::tree::{self, Tree};
use crate::{Outcome, explain, files, process};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args, Clone, Default)]
pub struct Options {
    /// Start from this llrl0 or llrl, and do not run cargo
    #[arg(long, value_name = "PATH")]
    pub stage0: Option<PathBuf>,
    /// With 3, build stage 3 even if stages 1 and 2 are identical
    #[arg(long, value_name = "2|3", value_parser = clap::value_parser!(u32).range(2..=3))]
    pub stages: Option<u32>,
    /// Accept 1 ≠ 2 = 3 as "converged"
    #[arg(long)]
    pub allow_drift: bool,
    /// Rebuild the llrl stages even if their inputs have not changed
    #[arg(long)]
    pub force: bool,
    /// Keep the stages up to N whatever has changed; the result is "unverified"
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=2))]
    pub keep_stage: Option<u32>,
    /// Workers for each build; never changes a hash
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub jobs: Option<u32>,
    /// Rebuild stage 0 even if its inputs have not changed
    #[arg(skip)]
    pub force_stage0: bool,
}

/// The crates of this tree that stage 0 is made of.
const STAGE0_CRATES: [&str; 4] = ["boehm_gc-sys", "llrl-runtime", "llrl-src", "llrl-stage0"];

/// Stored in a stage's folder once the stage is complete.
#[derive(Serialize, Deserialize)]
pub struct Record {
    inputs_sha256: String,
    pub stage: Stage,
}

impl Record {
    /// The record of the llrl stage that `executable` is.
    pub fn beside(executable: &Path) -> Option<Record> {
        Record::load(&executable.with_file_name("record.json"))
            .filter(|record| record.stage.stage > 0)
    }

    fn path(tree: &Tree, stage: u32) -> PathBuf {
        tree.path(tree::stage_path(stage))
            .with_file_name("record.json")
    }

    /// The record of a stage, if its file is still as it was built.
    fn of_intact(tree: &Tree, stage: u32) -> Option<Record> {
        let record = Record::load(&Record::path(tree, stage))?;
        let hash = files::sha256_of_file(&tree.path(&record.stage.path)).ok()?;
        (hash == record.stage.sha256).then_some(record)
    }

    fn load(path: &Path) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    fn save(tree: &Tree, inputs_sha256: String, stage: &Stage) -> Result<()> {
        let record = Record {
            inputs_sha256,
            stage: stage.clone(),
        };
        let path = Record::path(tree, stage.stage);
        files::write_atomically(&path, &serde_json::to_vec(&record)?, 0o644)
    }
}

/// A build that ran and failed. It is a verdict (status 1), where other errors are set-up faults.
#[derive(Debug)]
pub struct BuildFailure(String);

impl std::fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BuildFailure {}

/// A run of the driver on one tree. It holds the tree's lock until it is dropped.
pub struct Builder<'a> {
    pub tree: &'a Tree,
    pub manifest: Manifest,
    options: Options,
    lock: File,
}

impl<'a> Builder<'a> {
    pub fn new(tree: &'a Tree, toolchain: Toolchain, options: &Options) -> Result<Builder<'a>> {
        if let Some(path) = &options.stage0 {
            let name = path.display();
            ensure!(path.is_file(), "--stage0 {name}: no such file");
            let is_executable = path.metadata()?.mode() & 0o111 != 0;
            ensure!(is_executable, "--stage0 {name}: not an executable file");
        }
        let lock = tree.lock()?;
        let manifest = Manifest {
            format: FORMAT,
            fixpoint: Fixpoint::Failed,
            source_sha256: tree.source_sha256()?,
            toolchain,
            stages: Vec::new(),
        };
        Ok(Builder {
            tree,
            manifest,
            options: options.clone(),
            lock,
        })
    }

    pub fn bootstrap(&mut self) -> Result<Outcome> {
        let verdict = match self.build_and_compare() {
            Ok(verdict) => verdict,
            Err(error) => format!("failed: {}", error.downcast::<BuildFailure>()?),
        };
        let path = self.tree.path(tree::MANIFEST);
        files::write_atomically(&path, self.manifest.to_json().as_bytes(), 0o644)?;
        let mut json = serde_json::to_value(&self.manifest)?;
        json["verdict"] = verdict.trim_end().into();
        Ok(Outcome {
            success: self.manifest.fixpoint != Fixpoint::Failed,
            text: format!("{}\n{}\n", self.manifest.table(), verdict.trim_end()),
            json,
        })
    }

    fn build_and_compare(&mut self) -> Result<String> {
        // Stage 0 is the compiler written in Rust: the one that needs no llrl to build.
        let stage0 = self.build_stage0()?;
        // Stage 1 is the compiler written in llrl, as stage 0 translates it.
        let stage1 = self.build_stage(&stage0)?;
        // Stage 2 is the same source as it translates itself. Equal bytes mean the twins agree.
        let stage2 = self.build_stage(&stage1)?;
        let identical = stage1.sha256 == stage2.sha256;
        let kept = self.options.keep_stage;
        // Stage 3 tells a difference between the twins from a compiler that never settles.
        let stage3 = if self.options.stages == Some(3) || (!identical && kept.is_none()) {
            Some(self.build_stage(&stage2)?)
        } else {
            None
        };
        let stable = stage3
            .as_ref()
            .is_none_or(|stage3| stage3.sha256 == stage2.sha256);
        let (fixpoint, verdict) = match (kept, stage3) {
            (Some(kept), _) => {
                let relation = if identical { "are identical" } else { "differ" };
                let text = format!("stages up to {kept} were kept; stages 1 and 2 {relation}");
                (Fixpoint::Unverified, format!("unverified: {text}"))
            }
            (None, Some(stage3)) if !stable => {
                let text = "failed: the compiler is unstable (stage 2 ≠ stage 3)";
                (
                    Fixpoint::Failed,
                    format!("{text}\n{}", self.explain(&stage2, &stage3)),
                )
            }
            (None, stage3) if identical => {
                let also = if stage3.is_some() { " = stage 3" } else { "" };
                (
                    Fixpoint::Identical,
                    format!("fixpoint verified: stage 1 = stage 2{also}"),
                )
            }
            _ if self.options.allow_drift => (
                Fixpoint::Converged,
                "converged: stage 1 ≠ stage 2 = stage 3".to_owned(),
            ),
            _ => {
                let text = "failed: the twins disagree (stage 1 ≠ stage 2 = stage 3)";
                let help = "help: if stage 0 is meant to lag behind llrl-src, give --allow-drift";
                (
                    Fixpoint::Failed,
                    format!("{text}\n{}{help}", self.explain(&stage1, &stage2)),
                )
            }
        };
        self.manifest.fixpoint = fixpoint;
        Ok(verdict)
    }

    fn explain(&self, a: &Stage, b: &Stage) -> String {
        match explain::explain(
            self.tree,
            &self.tree.path(&a.path),
            &self.tree.path(&b.path),
        ) {
            Ok(outcome) => outcome.text,
            Err(error) => format!("cannot explain the difference: {error:#}\n"),
        }
    }

    pub fn build_stage0(&mut self) -> Result<Stage> {
        let stage = if let Some(given) = &self.options.stage0 {
            let path = self.tree.name_of(&given.canonicalize()?);
            self.describe(0, self.set_aside(path)?, "--stage0", Vec::new(), None)?
        } else {
            self.build_with_cargo()?
        };
        self.manifest.stages.push(stage.clone());
        Ok(stage)
    }

    fn build_with_cargo(&self) -> Result<Stage> {
        let cargo = |verb: &str, crates: &[&str]| -> Vec<String> {
            let packages = crates.iter().flat_map(|name| ["--package", name]);
            let words = ["cargo", verb, "--release"].into_iter().chain(packages);
            words
                .chain(["--target-dir", "target"])
                .map(str::to_owned)
                .collect()
        };
        let mut command = cargo("build", &["llrl-stage0"]);
        command.extend(self.options.jobs.map(|jobs| format!("-j{jobs}")));
        let describe =
            |usage| self.describe(0, tree::STAGE0.into(), "cargo", command.clone(), usage);
        let file = self.tree.path(tree::STAGE0);
        if self.options.keep_stage.is_some() {
            ensure!(file.is_file(), "cannot keep stage 0: it has not been built");
            return describe(None);
        }
        let sources = self.tree.stage0_source_sha256()?;
        let inputs = serde_json::to_vec(&(&sources, &self.manifest.toolchain))?;
        let inputs_sha256 = files::sha256(&inputs);
        let current = Record::of_intact(self.tree, 0)
            .filter(|record| record.inputs_sha256 == inputs_sha256 && !self.options.force_stage0);
        let _progress = Progress::start(match current {
            Some(_) => "stage 0: checking with cargo",
            None => "stage 0: building with cargo",
        });
        // Cargo goes by file times, and does not look into what it has built. Even so it has the
        // last word on a current stage, since it also knows its own settings.
        if current.is_none() {
            files::remove(&self.tree.path(tree::MANIFEST))?;
            files::remove(&Record::path(self.tree, 0))?;
            let old = files::read(&file);
            self.run(0, &cargo("clean", &STAGE0_CRATES))?;
            // If the build fails, there is still a stage 0 to keep.
            if let Ok(bytes) = old {
                files::write_atomically(&file, &bytes, 0o755)?;
            }
        }
        let mut stage = describe(Some(self.run(0, &command)?))?;
        if self.tree.stage0_source_sha256()? != sources {
            return Err(self.failure(0, "the sources changed during its build"));
        }
        stage.reused = current.is_some_and(|record| record.stage.sha256 == stage.sha256);
        Record::save(self.tree, inputs_sha256, &stage)?;
        Ok(stage)
    }

    /// A given stage 0 may be one of the stages that this run replaces. Then a copy stands in.
    fn set_aside(&self, path: String) -> Result<String> {
        let given = self.tree.path(&path);
        let is_given = |stage| {
            self.tree
                .path(tree::stage_path(stage))
                .canonicalize()
                .is_ok_and(|path| path == given)
        };
        if !(1..=3).any(is_given) {
            return Ok(path);
        }
        let copy = tree::stage_path(0);
        files::write_atomically(&self.tree.path(&copy), &files::read(&given)?, 0o755)?;
        Ok(copy)
    }

    /// Builds the stage after `builder`, or reuses it if no input has changed.
    pub fn build_stage(&mut self, builder: &Stage) -> Result<Stage> {
        let number = builder.stage + 1;
        let path = tree::stage_path(number);
        let words = [
            &builder.path,
            "-O",
            "--root",
            "llrl-src",
            "-o",
            &path,
            tree::COMPILER_ENTRY,
        ];
        let mut command: Vec<String> = words.map(str::to_owned).into();
        command.push("-c-lLLVM-22".into());
        let Manifest {
            source_sha256,
            toolchain,
            ..
        } = &self.manifest;
        let inputs = (&builder.sha256, source_sha256, toolchain, &command);
        let inputs_sha256 = files::sha256(&serde_json::to_vec(&inputs)?);
        command.extend(self.options.jobs.map(|jobs| format!("-j{jobs}")));

        let file = self.tree.path(&path);
        let keep = self.options.keep_stage >= Some(number);
        let stage = match Record::of_intact(self.tree, number) {
            Some(record)
                if keep || (!self.options.force && record.inputs_sha256 == inputs_sha256) =>
            {
                eprintln!("stage {number}: reused");
                Stage {
                    reused: true,
                    ..record.stage
                }
            }
            None if keep => bail!("cannot keep stage {number}: {path} is missing or damaged"),
            _ => {
                files::remove(&self.tree.path(tree::MANIFEST))?;
                files::remove(file.parent().context("a stage has a folder")?)?;
                let _progress =
                    Progress::start(&format!("stage {number}: building with {}", builder.path));
                let usage = self.run(number, &command)?;
                if !file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
                    return Err(self.failure(number, &format!("its build did not write {path}")));
                }
                // Else the record would tie this stage to sources that it was not built from.
                if self.tree.source_sha256()? != self.manifest.source_sha256 {
                    return Err(self.failure(number, "the sources changed during its build"));
                }
                let stage = self.describe(number, path, &builder.path, command, Some(usage))?;
                Record::save(self.tree, inputs_sha256, &stage)?;
                stage
            }
        };
        self.manifest.stages.push(stage.clone());
        Ok(stage)
    }

    fn log_path(&self, stage: u32) -> PathBuf {
        self.tree
            .path(tree::stage_path(stage))
            .with_file_name("build.log")
    }

    fn run(&self, stage: u32, words: &[String]) -> Result<process::Usage> {
        let log_path = self.log_path(stage);
        let folder = log_path.parent().context("a log has a folder")?;
        files::create_folder(folder)?;
        let log = File::create(&log_path)?;
        // With a shared or warm cache, equal hashes would prove nothing.
        let cache = tempfile::Builder::new()
            .prefix("cache")
            .tempdir_in(folder)?;
        let program = if stage == 0 {
            words[0].clone().into()
        } else {
            self.tree.path(&words[0])
        };
        let mut command = Command::new::<PathBuf>(program);
        command.args(&words[1..]).current_dir(&self.tree.root);
        if stage > 0 {
            command.env("LLRL_CACHE", cache.path());
        }
        // The build holds the lock too: if we are killed, the next run waits until it has ended.
        command
            .stdin(self.lock.try_clone()?)
            .stdout(log.try_clone()?)
            .stderr(log);
        match process::measure(&mut command) {
            Ok(usage) if usage.status.success() => Ok(usage),
            Ok(usage) => {
                Err(self.failure(stage, &format!("{} ended with {}", words[0], usage.status)))
            }
            Err(error) if stage > 1 => Err(self.failure(stage, &format!("{error:#}"))),
            Err(error) => Err(error),
        }
    }

    fn failure(&self, stage: u32, cause: &str) -> anyhow::Error {
        let path = self.log_path(stage);
        let log = std::fs::read(&path).unwrap_or_default();
        let (name, log) = (self.tree.name_of(&path), String::from_utf8_lossy(&log));
        BuildFailure(format!(
            "stage {stage} was not built: {cause}\n--- {name}\n{log}"
        ))
        .into()
    }

    fn describe(
        &self,
        stage: u32,
        path: String,
        built_by: &str,
        command: Vec<String>,
        usage: Option<process::Usage>,
    ) -> Result<Stage> {
        let file = self.tree.path(&path);
        Ok(Stage {
            stage,
            path,
            built_by: built_by.to_owned(),
            command,
            sha256: files::sha256_of_file(&file)?,
            bytes: file.metadata()?.len(),
            seconds: usage
                .as_ref()
                .map_or(0.0, |usage| (usage.seconds * 1e3).round() / 1e3),
            peak_rss_bytes: usage.as_ref().map_or(0, |usage| usage.peak_rss_bytes),
            reused: usage.is_none(),
        })
    }
}
