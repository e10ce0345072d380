//! What cargo builds: the runtime archive and stage 0.

use super::job::Job;
use super::manifest::Stage;
use super::record::Record;
use super::{Builder, describe};
use crate::progress::Progress;
use crate::tree::{self, Tree};
use crate::{files, process};
use anyhow::Result;
use serde_json::Value;
use std::path::PathBuf;

pub struct Product {
    title: &'static str,
    package: &'static str,
    /// The crates of this tree that are compiled anew when a source has changed.
    crates: [&'static str; 2],
    pub path: &'static str,
    folder: &'static str,
    source_sha256: fn(&Tree) -> Result<String>,
    /// The file, if this line of cargo's report names it.
    find: fn(&Value) -> Option<PathBuf>,
}

pub const RUNTIME: Product = Product {
    title: "the runtime",
    package: "llrl-runtime",
    crates: ["boehm_gc-sys", "llrl-runtime"],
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
    crates: ["llrl-src", "llrl-stage0"],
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

impl Builder<'_> {
    fn cargo_words(&self, verb: &str, crates: &[&str]) -> Vec<String> {
        // Each toolchain keeps its own dependencies.
        let folder = match self.toolchain.identity.pinned {
            true => "target/pinned/cargo",
            false => "target",
        };
        let packages = crates.iter().flat_map(|name| ["--package", name]);
        let words = ["cargo", verb, "--release"].into_iter().chain(packages);
        words
            .chain(["--target-dir", folder])
            .map(str::to_owned)
            .collect()
    }

    pub fn cargo_build_words(&self, product: &Product) -> Vec<String> {
        let mut words = self.cargo_words("build", &[product.package]);
        words.extend(self.options.jobs.map(|jobs| format!("-j{jobs}")));
        words
    }

    /// Why cargo cannot build anything here, if that is so.
    pub fn why_no_cargo(&self) -> Option<String> {
        let mut command = self.toolchain.command("cargo");
        command.args(["tree", "--quiet", "--package", RUNTIME.package]);
        let error = process::succeed(command.current_dir(&self.tree.root)).err()?;
        Some(format!("{error:#}"))
    }

    pub fn build_with_cargo(&self, product: &Product) -> Result<Stage> {
        let job = self.job(product.title, product.folder)?;
        let sources = (product.source_sha256)(self.tree)?;
        let inputs = serde_json::to_vec(&(&sources, &self.toolchain.identity))?;
        let inputs_sha256 = files::sha256(&inputs);
        let current = Record::of_intact(self.tree, &job.folder)
            .filter(|record| record.inputs_sha256 == inputs_sha256 && !self.options.force_stage0);
        // Cargo goes by file times, and does not look into what it has built. It is asked even so,
        // since it also knows its own settings.
        if let Some(record) = current {
            let mut stage = self.run_cargo_build(&job, product)?;
            stage.reused = true;
            if stage.sha256 == record.stage.sha256 {
                return Ok(stage);
            }
        }
        let _progress = Progress::start(&format!("{}: building with cargo", product.title));
        files::remove(&self.tree.path(tree::MANIFEST))?;
        Record::remove(&job.folder)?;
        let file = self.tree.path(product.path);
        let old = files::read(&file);
        let clean = self.cargo_words("clean", &product.crates);
        job.run(self.toolchain.command("cargo").args(&clean[1..]), None)?;
        // If the build fails, there is still a stage 0 to keep.
        if let Ok(bytes) = old {
            files::write_atomically(&file, &bytes, 0o755)?;
        }
        let stage = self.run_cargo_build(&job, product)?;
        if (product.source_sha256)(self.tree)? != sources {
            return Err(job.failure("the sources changed during its build"));
        }
        Record::save(&job.folder, inputs_sha256, &stage)?;
        Ok(stage)
    }

    /// Cargo's settings can move the file, so it is taken from where cargo says that it is.
    fn run_cargo_build(&self, job: &Job, product: &Product) -> Result<Stage> {
        let (words, report) = (self.cargo_build_words(product), tempfile::tempfile()?);
        let mut command = self.toolchain.command("cargo");
        command
            .args(&words[1..])
            .arg("--message-format=json-render-diagnostics");
        let usage = job.run(&mut command, Some(&report))?;
        let built = reported(product, &process::contents(report)?)
            .ok_or_else(|| job.failure("cargo's report does not name it"))?;
        let (bytes, file) = (files::read(&built)?, self.tree.path(product.path));
        if !files::read(&file).is_ok_and(|old| old == bytes) {
            files::write_atomically(&file, &bytes, 0o755)?;
        }
        describe(self.tree, 0, product.path, "cargo", words, Some(usage))
    }
}
