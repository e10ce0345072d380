//! Building the stages, each from what its inputs give, or reusing them.

pub mod cargo;
mod job;
pub mod manifest;
pub mod record;

use crate::files;
use crate::process::Usage;
use crate::progress::Progress;
use crate::setup::Toolchain;
use crate::target::Target;
use crate::tree::{self, Tree};
use anyhow::{Result, bail, ensure};
use job::Job;
use manifest::{FORMAT, Fixpoint, Manifest, Stage, code_sha256_in};
use record::Record;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

pub use job::BuildFailure;

#[derive(clap::Args, Clone, Default)]
pub struct Options {
    /// Start from this llrl0 or llrl; the tree's own stage 0 then checks the result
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
    /// After the host's compiler, build and verify that of this system
    #[arg(long, value_name = "NAME")]
    pub target: Option<Target>,
    /// Rebuild the runtime and stage 0 even if their inputs have not changed
    #[arg(skip)]
    pub force_stage0: bool,
}

/// A run of the driver on one tree. It holds the tree's lock until it is dropped.
pub struct Builder<'a> {
    pub tree: &'a Tree,
    pub toolchain: Toolchain,
    pub manifest: Manifest,
    pub options: Options,
    /// Why the stages cannot have the tree's runtime, if that is so.
    pub without_cargo: Option<String>,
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
        toolchain.lend_libraries(&tree.path("target/bootstrap"))?;
        Builder::with_lock(tree, toolchain, options, lock)
    }

    /// A builder in the same run, with the toolchain of another target.
    pub fn for_target(&self, target: Target) -> Result<Builder<'a>> {
        let toolchain = self.toolchain.for_target(self.tree, target)?;
        Builder::with_lock(self.tree, toolchain, &self.options, self.lock.try_clone()?)
    }

    fn with_lock(
        tree: &'a Tree,
        toolchain: Toolchain,
        options: &Options,
        lock: File,
    ) -> Result<Self> {
        let manifest = Manifest {
            format: FORMAT,
            target: toolchain.target,
            fixpoint: Fixpoint::Failed,
            reason: None,
            source_sha256: tree.source_sha256()?,
            runtime_sha256: None,
            identity: toolchain.identity.clone(),
            stages: Vec::new(),
            witnesses: Vec::new(),
            from_host: None,
            default_path: None,
        };
        Ok(Builder {
            tree,
            toolchain,
            manifest,
            options: options.clone(),
            without_cargo: None,
            lock,
        })
    }

    /// Where this builder keeps what the host has at `path`, in `target/bootstrap`.
    pub fn place(&self, path: &str) -> String {
        match self.toolchain.target {
            target if target.is_host() => path.to_owned(),
            target => path.replacen("bootstrap/", &format!("bootstrap/{target}/"), 1),
        }
    }

    fn job(&self, title: &str, folder: &str) -> Result<Job<'_>> {
        let folder = self.tree.path(folder);
        files::create_folder(&folder)?;
        Ok(Job {
            tree: self.tree,
            lock: &self.lock,
            title: title.to_owned(),
            folder,
        })
    }

    /// Builds the runtime that the llrl stages are given, and gives the stage that starts them.
    pub fn build_stage0(&mut self) -> Result<Stage> {
        let given = self.options.stage0.clone();
        let given = given.map(|path| self.take_given(path)).transpose()?;
        if given.is_some() || self.options.keep_stage.is_some() {
            self.without_cargo = self.why_no_cargo();
        }
        if self.without_cargo.is_none() {
            self.manifest.runtime_sha256 = Some(self.build_with_cargo(&cargo::RUNTIME)?.sha256);
        }
        let stage = match given {
            Some(stage) => stage,
            None if self.options.keep_stage.is_some() => {
                let is_built = self.tree.path(tree::STAGE0).is_file();
                ensure!(is_built, "cannot keep stage 0: it has not been built");
                let words = self.cargo_build_words(&cargo::STAGE0);
                describe(self.tree, 0, tree::STAGE0, "cargo", words, None)?
            }
            None => self.build_with_cargo(&cargo::STAGE0)?,
        };
        self.manifest.stages.push(stage.clone());
        Ok(stage)
    }

    /// A given stage 0 may be a file that this run replaces. Then a copy stands in.
    fn take_given(&self, given: PathBuf) -> Result<Stage> {
        let given = given.canonicalize()?;
        let built = (1..=3)
            .flat_map(|number| [tree::stage_path(number), tree::witness_path(number)])
            .chain([tree::STAGE0.to_owned()]);
        let mut built = built.filter_map(|path| self.tree.path(path).canonicalize().ok());
        let mut path = self.tree.name_of(&given);
        if built.any(|file| file == given) {
            path = tree::stage_path(0);
            files::write_atomically(&self.tree.path(&path), &files::read(&given)?, 0o755)?;
        }
        describe(self.tree, 0, &path, "--stage0", Vec::new(), None)
    }

    /// Builds the stage after `builder`.
    pub fn build_stage(&mut self, builder: &Stage) -> Result<Stage> {
        let number = builder.stage + 1;
        let stage = self.build(
            builder,
            &format!("stage {number}"),
            &self.place(&tree::stage_path(number)),
        )?;
        self.manifest.stages.push(stage.clone());
        Ok(stage)
    }

    /// The same, in the line that starts from the tree's own stage 0 when another was given.
    pub fn build_witness(&mut self, builder: &Stage) -> Result<Stage> {
        let number = builder.stage + 1;
        let path = tree::witness_path(number);
        let stage = self.build(builder, &format!("witness {number}"), &path)?;
        self.manifest.witnesses.push(stage.clone());
        Ok(stage)
    }

    /// Has the host's last stage build the compiler of this builder's target.
    pub fn build_from_host(&mut self, builder: &Stage) -> Result<Stage> {
        let stage = self.build(builder, "the host's build", &self.place(tree::FROM_HOST))?;
        self.manifest.from_host = Some(stage.clone());
        Ok(stage)
    }

    /// The arguments that keep a compiler to the tree's sources, std and runtime.
    pub fn source_arguments(&self) -> Vec<String> {
        let mut words = vec!["--root", "llrl-src", "--std", "llrl-src"];
        let runtime = self.place(tree::RUNTIME);
        if self.without_cargo.is_none() {
            words.extend(["--runtime", &runtime]);
        }
        let words = words.into_iter().map(str::to_owned);
        words.chain(self.toolchain.target.flags()).collect()
    }

    /// The arguments that make a compiler build the tree's, from nothing but the tree.
    pub fn compiler_arguments(&self, output: &str) -> Vec<String> {
        let mut words = self.source_arguments();
        words.extend(["-o", output, tree::COMPILER_ENTRY].map(str::to_owned));
        words.extend(self.toolchain.link_words());
        words
    }

    fn build(&self, builder: &Stage, title: &str, path: &str) -> Result<Stage> {
        let number = builder.stage + 1;
        let mut words = vec![builder.path.clone(), "-O".into()];
        words.extend(self.compiler_arguments(path));
        let Manifest {
            source_sha256,
            runtime_sha256,
            identity,
            ..
        } = &self.manifest;
        let inputs = (
            &builder.sha256,
            source_sha256,
            runtime_sha256,
            identity,
            &words,
        );
        let inputs_sha256 = files::sha256(&serde_json::to_vec(&inputs)?);
        words.extend(self.options.jobs.map(|jobs| format!("-j{jobs}")));

        let job = self.job(title, path.trim_end_matches("/llrl"))?;
        let keep = self.options.keep_stage >= Some(number);
        match Record::of_intact(self.tree, &job.folder) {
            Some(record)
                if keep || (!self.options.force && record.inputs_sha256 == inputs_sha256) =>
            {
                eprintln!("{title}: reused");
                return Ok(Stage {
                    reused: true,
                    ..record.stage
                });
            }
            None if keep => bail!("cannot keep {title}: {path} is missing or damaged"),
            _ => {}
        }
        files::remove(&self.tree.path(self.place(tree::MANIFEST)))?;
        files::remove(&job.folder)?;
        files::create_folder(&job.folder)?;
        let _progress = Progress::start(&format!("{title}: building with {}", builder.path));
        // With a shared or warm cache, equal hashes would prove nothing.
        let cache = tempfile::tempdir_in(&job.folder)?;
        let program = self.tree.path(&builder.path);
        let mut command = match builder.path.starts_with(&self.place("target/bootstrap/")) {
            true => self.toolchain.command_on_target(&program)?,
            false => self.toolchain.command(program),
        };
        command.args(&words[1..]).env("LLRL_CACHE", cache.path());
        let usage = job.run(&mut command, None).map_err(|error| {
            // A stage that cannot even start was built wrong.
            match number > 1 && !error.is::<BuildFailure>() {
                true => job.failure(&format!("{error:#}")),
                false => error,
            }
        })?;
        if !self.tree.path(path).metadata().is_ok_and(|it| it.len() > 0) {
            return Err(job.failure(&format!("its build did not write {path}")));
        }
        // Else the record would tie this stage to sources that it was not built from.
        if self.tree.source_sha256()? != *source_sha256 {
            return Err(job.failure("the sources changed during its build"));
        }
        let stage = describe(self.tree, number, path, &builder.path, words, Some(usage))?;
        Record::save(&job.folder, inputs_sha256, &stage)?;
        Ok(stage)
    }
}

fn describe(
    tree: &Tree,
    stage: u32,
    path: &str,
    built_by: &str,
    command: Vec<String>,
    usage: Option<Usage>,
) -> Result<Stage> {
    let bytes = files::read(&tree.path(path))?;
    Ok(Stage {
        stage,
        path: path.to_owned(),
        built_by: built_by.to_owned(),
        command,
        sha256: files::sha256(&bytes),
        code_sha256: code_sha256_in(&bytes).filter(|_| stage > 0),
        bytes: bytes.len() as u64,
        seconds: usage
            .as_ref()
            .map_or(0.0, |usage| (usage.seconds * 1e3).round() / 1e3),
        peak_rss_bytes: usage.as_ref().map_or(0, |usage| usage.peak_rss_bytes),
        reused: usage.is_none(),
    })
}
