//! What cargo builds: the runtime archive and stage 0.

use super::job::Job;
use super::manifest::Stage;
use super::record::Record;
use super::{Builder, describe};
use crate::progress::Progress;
use crate::setup::Cargo;
use crate::tree::{self, Tree};
use crate::{files, process};
use anyhow::Result;
use serde_json::Value;
use std::path::PathBuf;

pub struct Product {
    title: &'static str,
    package: &'static str,
    /// The crates of this tree that it is made of. They are compiled anew for each build.
    crates: &'static [&'static str],
    pub path: &'static str,
    folder: &'static str,
    source_sha256: fn(&Tree) -> Result<String>,
    /// The file, if this line of cargo's report names it.
    find: fn(&Value) -> Option<PathBuf>,
}

pub const RUNTIME: Product = Product {
    title: "the runtime",
    package: "llrl-runtime",
    crates: &["boehm_gc-sys", "llrl-runtime"],
    path: tree::RUNTIME,
    folder: "target/bootstrap/runtime",
    source_sha256: Tree::runtime_source_sha256,
    find: |line| {
        let is_ours = line["package_id"].as_str()?.contains("#llrl-runtime@");
        let folder = line["out_dir"].as_str().filter(|_| is_ours)?;
        Some(PathBuf::from(folder).join("libllrt.a"))
    },
};

pub const STAGE0: Product = Product {
    title: "stage 0",
    package: "llrl-stage0",
    crates: &["boehm_gc-sys", "llrl-runtime", "llrl-src", "llrl-stage0"],
    path: tree::STAGE0,
    folder: "target/bootstrap/stage0",
    source_sha256: Tree::stage0_source_sha256,
    find: |line| {
        let is_ours = line["target"]["name"] == "llrl0";
        Some(line["executable"].as_str().filter(|_| is_ours)?.into())
    },
};

/// The file of `product` that a report of cargo names.
pub fn reported(product: &Product, report: &[u8]) -> Option<PathBuf> {
    let lines = report.split(|byte| *byte == b'\n');
    lines
        .filter_map(|line| serde_json::from_slice(line).ok())
        .find_map(|line| (product.find)(&line))
}

fn cargo_words(verb: &str, crates: &[&str]) -> Vec<String> {
    let packages = crates.iter().flat_map(|name| ["--package", name]);
    let words = ["cargo", verb, "--release"].into_iter().chain(packages);
    words.map(str::to_owned).collect()
}

impl Builder<'_> {
    fn cargo_target(&self) -> Option<String> {
        let target = self.toolchain.target;
        (!target.is_host()).then(|| format!("--target={}", target.rust_triple()))
    }

    pub fn cargo_build_words(&self, product: &Product) -> Vec<String> {
        let mut words = cargo_words("build", &[product.package]);
        words.extend(self.cargo_target());
        words.extend(self.options.jobs.map(|jobs| format!("-j{jobs}")));
        words
    }

    /// Why cargo cannot build anything here, if that is so.
    pub fn why_no_cargo(&self) -> Option<String> {
        let words = ["tree", "--quiet", "--package", RUNTIME.package].map(str::to_owned);
        let cargo = self.toolchain.cargo(self.tree);
        let answer = cargo.and_then(|cargo| process::succeed(&mut cargo.command(&words)));
        Some(format!("{:#}", answer.err()?))
    }

    /// Cargo goes by file times, and knows neither `cc` nor libgc. So hashes decide what is reused.
    pub fn build_with_cargo(&self, product: &Product) -> Result<Stage> {
        let job = self.job(product.title, &self.place(product.folder))?;
        let sources = (product.source_sha256)(self.tree)?;
        let setup = (self.tree.cargo_setup_sha256()?, &self.toolchain.identity);
        let setup_sha256 = files::sha256(&serde_json::to_vec(&setup)?);
        let inputs_sha256 = files::sha256([&sources[..], &setup_sha256].concat().as_bytes());
        let current = Record::of_intact(self.tree, &job.folder)
            .filter(|record| record.inputs_sha256 == inputs_sha256 && !self.options.force_stage0);
        if current.is_some() {
            let words = self.cargo_build_words(product);
            return describe(
                self.tree,
                0,
                &self.place(product.path),
                "cargo",
                words,
                None,
            );
        }
        let _progress = Progress::start(&format!("{}: building with cargo", product.title));
        files::remove(&self.tree.path(self.place(tree::MANIFEST)))?;
        Record::remove(&job.folder)?;
        self.drop_stale_dependencies(&setup_sha256)?;
        let cargo = self.toolchain.cargo(self.tree)?;
        let mut clean = cargo.command(&cargo_words("clean", product.crates)[1..]);
        job.run(&mut clean, None)?;
        // For another target, the scripts of the build and their results are in separate folders.
        if let Some(target) = self.cargo_target() {
            job.run(clean.arg(target), None)?;
        }
        let stage = self.run_cargo_build(&cargo, &job, product)?;
        if (product.source_sha256)(self.tree)? != sources {
            return Err(job.failure("the sources changed during its build"));
        }
        Record::save(&job.folder, inputs_sha256, &stage)?;
        Ok(stage)
    }

    /// Empties cargo's folder, unless all in it was built with this set-up and may be reused.
    fn drop_stale_dependencies(&self, setup_sha256: &str) -> Result<()> {
        let folder = self.toolchain.cargo_folder(self.tree);
        let stamp = folder.join("stamp");
        let is_current = std::fs::read_to_string(&stamp).is_ok_and(|it| it == setup_sha256);
        if is_current && !self.options.force_stage0 {
            return Ok(());
        }
        files::remove(&stamp)?;
        files::remove(&folder)?;
        files::write_atomically(&stamp, setup_sha256.as_bytes(), 0o644)
    }

    /// The tree's settings can move the file, so it is taken from where cargo says that it is.
    fn run_cargo_build(&self, cargo: &Cargo, job: &Job, product: &Product) -> Result<Stage> {
        let (words, report) = (self.cargo_build_words(product), tempfile::tempfile()?);
        let mut command = cargo.command(&words[1..]);
        command.arg("--message-format=json-render-diagnostics");
        let usage = job.run(&mut command, Some(&report))?;
        let built = reported(product, &process::contents(report)?)
            .ok_or_else(|| job.failure("cargo's report does not name it"))?;
        let path = self.place(product.path);
        files::write_atomically(&self.tree.path(&path), &files::read(&built)?, 0o755)?;
        describe(self.tree, 0, &path, "cargo", words, Some(usage))
    }
}
