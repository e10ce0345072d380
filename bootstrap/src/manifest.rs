//! The record of a bootstrap. Its fields are a public format: later releases must read format 1.

use crate::files;
use crate::setup::Toolchain;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const FORMAT: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fixpoint {
    /// Every llrl stage has the same hash.
    Identical,
    /// Stage 1 differs, stages 2 and 3 agree, and that was allowed.
    Converged,
    Failed,
    /// A stage was kept whatever its inputs, so the hashes prove nothing.
    Unverified,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stage {
    pub stage: u32,
    pub path: String,
    pub built_by: String,
    pub command: Vec<String>,
    pub sha256: String,
    pub bytes: u64,
    pub seconds: f64,
    pub peak_rss_bytes: u64,
    pub reused: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    pub fixpoint: Fixpoint,
    pub source_sha256: String,
    pub toolchain: Toolchain,
    pub stages: Vec<Stage>,
}

impl Manifest {
    pub fn load(path: &Path) -> Result<Manifest> {
        let damaged = || format!("{} is a damaged manifest", path.display());
        let bytes = files::read(path)?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let json: serde_json::Value = serde_json::from_slice(text).with_context(damaged)?;
        let format = json["format"]
            .as_u64()
            .context("it has no format")
            .with_context(damaged)?;
        ensure!(
            format <= FORMAT,
            "{} has format {format}, and this release reads format {FORMAT}; use a later release",
            path.display()
        );
        let manifest: Manifest = serde_json::from_value(json).with_context(damaged)?;
        manifest.check_shape().with_context(damaged)?;
        Ok(manifest)
    }

    fn check_shape(&self) -> Result<()> {
        let is_hash = |text: &str| {
            text.len() == 64
                && text
                    .bytes()
                    .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        };
        ensure!(self.format > 0, "formats start at 1");
        ensure!(
            is_hash(&self.source_sha256),
            "source_sha256 is not a SHA-256 hash"
        );
        let mut previous = None;
        for Stage { stage, sha256, .. } in &self.stages {
            ensure!(*stage <= 3, "there is no stage {stage}");
            ensure!(
                previous < Some(stage),
                "stage {stage} is repeated or out of order"
            );
            ensure!(
                is_hash(sha256),
                "the sha256 of stage {stage} is not a SHA-256 hash"
            );
            previous = Some(stage);
        }
        let needed = match self.fixpoint {
            Fixpoint::Identical | Fixpoint::Unverified => 2,
            Fixpoint::Converged => 3,
            Fixpoint::Failed => 0,
        };
        for number in 1..=needed {
            ensure!(self.stage(number).is_some(), "stage {number} is missing");
        }
        Ok(())
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest is plain data") + "\n"
    }

    pub fn stage(&self, number: u32) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.stage == number)
    }

    /// The stages that are compared: all but stage 0.
    pub fn llrl_stages(&self) -> impl Iterator<Item = &Stage> {
        self.stages.iter().filter(|stage| stage.stage > 0)
    }

    pub fn is_verified(&self) -> bool {
        matches!(self.fixpoint, Fixpoint::Identical | Fixpoint::Converged)
    }

    pub fn table(&self) -> String {
        let row = |stage: &str, built_by: &str, time: &str, memory: &str, sha256: &str| {
            format!("{stage:<5}  {built_by:<8}  {time:>7}  {memory:>11}  {sha256}\n")
        };
        let mut text = row("stage", "built by", "time", "peak memory", "SHA-256");
        for stage in &self.stages {
            let (time, memory) = if stage.command.is_empty() {
                ("-".to_owned(), "-".to_owned())
            } else if stage.reused {
                ("reused".to_owned(), "-".to_owned())
            } else {
                let megabytes = stage.peak_rss_bytes / 1_000_000;
                (format!("{:.1} s", stage.seconds), format!("{megabytes} MB"))
            };
            let built_by = match (stage.stage, stage.command.is_empty()) {
                (0, true) => "(given)".to_owned(),
                (0, false) => "cargo".to_owned(),
                (number, _) => format!("stage {}", number - 1),
            };
            text += &row(
                &stage.stage.to_string(),
                &built_by,
                &time,
                &memory,
                &stage.sha256,
            );
        }
        text
    }
}
