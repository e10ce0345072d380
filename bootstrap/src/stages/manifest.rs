//! The record of a bootstrap. Its fields are a public format: later releases must read every one.

use crate::files;
use crate::setup::Identity;
use crate::target::Target;
use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

pub const FORMAT: u64 = 3;

/// A compiler writes this, the hash of the code and a line feed into each compiler that it builds.
const CODE_LABEL: &str = "llrl code_sha256 ";

pub fn is_hash(text: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    text.len() == 64 && text.bytes().all(is_digit)
}

/// Reads JSON as editors save it, with or without a byte-order mark.
pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

pub fn code_sha256_in(executable: &[u8]) -> Option<String> {
    memchr::memmem::find_iter(executable, CODE_LABEL).find_map(|at| {
        let line = executable[at + CODE_LABEL.len()..].get(..65)?;
        let hash = str::from_utf8(line).ok()?.strip_suffix('\n')?;
        is_hash(hash).then(|| hash.to_owned())
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fixpoint {
    /// Every llrl stage has the same hash.
    Identical,
    /// Stage 1 differs, stages 2 and 3 agree, and that was allowed.
    Converged,
    Failed,
    /// Nothing shows that the last stage holds only what the sources give.
    Unverified,
}

impl Fixpoint {
    pub fn is_verified(self) -> bool {
        matches!(self, Fixpoint::Identical | Fixpoint::Converged)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stage {
    pub stage: u32,
    pub path: String,
    pub built_by: String,
    pub command: Vec<String>,
    pub sha256: String,
    /// Of the LLVM IR that its builder generated. Stage 0 and format 1 have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_sha256: Option<String>,
    pub bytes: u64,
    pub seconds: f64,
    pub peak_rss_bytes: u64,
    pub reused: bool,
}

/// The checks of the default path, which have passed.
#[derive(Clone, Serialize, Deserialize)]
pub struct DefaultPath {
    /// Of the compiler as chibi and llrl's own linker build it.
    pub sha256: String,
    /// The code hash that this compiler generates for its own source.
    pub code_sha256: String,
    pub seconds: f64,
    pub reused: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    #[serde(default)]
    pub target: Target,
    pub fixpoint: Fixpoint,
    /// Why the result is `unverified`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub source_sha256: String,
    pub runtime_sha256: Option<String>,
    #[serde(flatten)]
    pub identity: Identity,
    pub stages: Vec<Stage>,
    /// The stages that the tree's own stage 0 led to, when another was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<Stage>,
    /// In a bootstrap from another host: the compiler as that host's stage 2 builds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_host: Option<Stage>,
    /// From format 3 on, every verified bootstrap has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_path: Option<DefaultPath>,
}

impl Manifest {
    pub fn load(path: &Path) -> Result<Manifest> {
        Manifest::parse(&files::read(path)?, path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Manifest> {
        let damaged = || format!("{} is a damaged manifest", path.display());
        let json: serde_json::Value = parse_json(bytes).with_context(damaged)?;
        let format = json["format"]
            .as_u64()
            .context("it has no format")
            .with_context(damaged)?;
        ensure!(
            format <= FORMAT,
            "{} has format {format}, and this release reads up to {FORMAT}; use a later release",
            path.display()
        );
        let manifest: Manifest = serde_json::from_value(json).with_context(damaged)?;
        manifest.check_shape().with_context(damaged)?;
        Ok(manifest)
    }

    fn check_shape(&self) -> Result<()> {
        ensure!(self.format > 0, "formats start at 1");
        ensure!(
            is_hash(&self.source_sha256),
            "source_sha256 is not a SHA-256 hash"
        );
        let mut previous = None;
        for Stage {
            stage,
            sha256,
            code_sha256,
            ..
        } in &self.stages
        {
            ensure!(
                code_sha256.as_deref().is_none_or(is_hash),
                "the code_sha256 of stage {stage} is not a SHA-256 hash"
            );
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
            Fixpoint::Unverified if self.from_host.is_some() => 1,
            Fixpoint::Converged if self.from_host.is_some() => 2,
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
        self.fixpoint.is_verified()
    }

    pub fn code_sha256(&self) -> Option<&str> {
        self.stage(2)?.code_sha256.as_deref()
    }

    /// All that the same sources and toolchain must give again, by the names that messages use.
    pub fn results(&self) -> BTreeMap<String, String> {
        let mut results = BTreeMap::new();
        let mut add = |name: String, value: Option<&String>| {
            results.extend(value.map(|value| (name, value.clone())));
        };
        let fixpoint = serde_json::json!(self.fixpoint).to_string();
        add("the fixpoint".into(), Some(&fixpoint));
        let from_host = self.from_host.as_ref().map(|it| &it.sha256);
        add("the host's build".into(), from_host);
        add("the runtime".into(), self.runtime_sha256.as_ref());
        for stage in self.llrl_stages() {
            let name = format!("stage {}", stage.stage);
            add(
                format!("the code hash of {name}"),
                stage.code_sha256.as_ref(),
            );
            add(
                format!("the size of {name}"),
                Some(&stage.bytes.to_string()),
            );
            add(name, Some(&stage.sha256));
        }
        if let Some(checks) = &self.default_path {
            add("chibi's compiler".into(), Some(&checks.sha256));
            add(
                "the code hash of chibi's compiler".into(),
                Some(&checks.code_sha256),
            );
        }
        results
    }

    pub fn table(&self) -> String {
        let row = |stage: &str, built_by: &str, time: &str, memory: &str, sha256: &str| {
            format!("{stage:<5}  {built_by:<8}  {time:>7}  {memory:>11}  {sha256}\n")
        };
        let mut text = row("stage", "built by", "time", "peak memory", "SHA-256");
        let numbered = self.stages.iter().map(|it| (it.stage.to_string(), it));
        let from_host = self.from_host.iter().map(|it| ("host".to_owned(), it));
        for (name, stage) in numbered.chain(from_host) {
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
            text += &row(&name, &built_by, &time, &memory, &stage.sha256);
        }
        if let Some(checks) = &self.default_path {
            let time = match checks.reused {
                true => "reused".to_owned(),
                false => format!("{:.1} s", checks.seconds),
            };
            text += &row("chibi", "itself", &time, "-", &checks.sha256);
        }
        let codes = self
            .stages
            .iter()
            .filter_map(|it| Some((it.stage, it.code_sha256.as_ref()?)));
        for (number, hash) in codes {
            text += &format!(
                "{:<39}{hash}\n",
                format!("code of stage {number}, on any toolchain")
            );
        }
        text
    }
}
