//! One build, with its log.

use crate::process::{self, Usage};
use crate::tree::Tree;
use anyhow::Result;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

/// A build that ran and failed. It is a verdict (status 1), where other errors are set-up faults.
#[derive(Debug)]
pub struct BuildFailure(String);

impl std::fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BuildFailure {}

pub struct Job<'a> {
    pub tree: &'a Tree,
    pub lock: &'a File,
    /// What is built, as messages name it.
    pub title: String,
    /// For the log and the record.
    pub folder: PathBuf,
}

impl Job<'_> {
    pub fn log_path(&self) -> PathBuf {
        self.folder.join("build.log")
    }

    /// Runs `command`, at the root of the tree unless it has a folder of its own. Its output goes to
    /// `report`, or else to the log.
    pub fn run(&self, command: &mut Command, report: Option<&File>) -> Result<Usage> {
        let log = File::create(self.log_path())?;
        if command.get_current_dir().is_none() {
            command.current_dir(&self.tree.root);
        }
        // The build holds the lock too: if we are killed, the next run waits until it has ended.
        command
            .stdin(self.lock.try_clone()?)
            .stdout(report.unwrap_or(&log).try_clone()?)
            .stderr(log);
        let usage = process::measure(command)?;
        if !usage.status.success() {
            let program = self.tree.name_of(command.get_program().as_ref());
            return Err(self.failure(&format!("{program} ended with {}", usage.status)));
        }
        Ok(usage)
    }

    pub fn failure(&self, cause: &str) -> anyhow::Error {
        let (title, path) = (&self.title, self.log_path());
        let log = std::fs::read(&path).unwrap_or_default();
        let (name, log) = (self.tree.name_of(&path), String::from_utf8_lossy(&log));
        BuildFailure(format!("{title} was not built: {cause}\n--- {name}\n{log}")).into()
    }
}
