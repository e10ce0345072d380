//! `dev`: build the tree's compiler with a kept one, try cases on it, and say what is left to port.

mod advice;
mod attempt;
mod build;
mod kept;
mod macro_interface;
mod port;
mod sources;

use crate::case::Case;
use crate::judge::{self, Twin};
use crate::progress::Progress;
use crate::setup::Toolchain;
use crate::stages::{self, BuildFailure, Builder};
use crate::tree::Tree;
use crate::{Outcome, files, snapshot};
use advice::Advice;
use anyhow::Result;
use attempt::CACHE;
use build::{COMPILER, Search};
use port::Port;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use kept::keep_verified;

const WATCH_INTERVAL: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct Options {
    /// Cases, snapshots or folders of them, or parts of their paths
    #[arg(value_name = "CASE")]
    cases: Vec<PathBuf>,
    /// Build with the compiler of this commit, or with this one of target/dev/kept
    #[arg(long, value_name = "REV")]
    from: Option<String>,
    /// Do it again at each save
    #[arg(long)]
    pub watch: bool,
}

fn find_cases(tree: &Tree, words: &[PathBuf]) -> Result<Vec<Case>> {
    let mut folders = vec!["tests/cases", snapshot::FOLDER];
    folders.retain(|folder| tree.path(folder).exists());
    let mut cases = Vec::new();
    for word in words {
        cases.extend(Case::find(tree, &folders, word)?);
    }
    Ok(cases)
}

fn check(tree: &Tree, case: &Case) -> Result<()> {
    let compiler = [Twin {
        name: "llrl".into(),
        path: tree.path(COMPILER),
    }];
    let cache = tree.path(CACHE);
    if let Some(kind) = snapshot::kind_of(case, &tree.root) {
        return snapshot::check(case, kind, &compiler, &cache);
    }
    judge::check_both_builds(case, &compiler, &cache)
}

pub fn dev(tree: &Tree, toolchain: &Toolchain, options: &Options) -> Result<Outcome> {
    let cases = find_cases(tree, &options.cases)?;
    let builder = Builder::new(tree, toolchain.clone(), &stages::Options::default())?;
    let mut search = Search::new(&builder)?;
    let built = match search.build(options.from.as_deref())? {
        Ok(built) => built,
        Err(cause) => {
            let details = format!("{COMPILER} stays as it was\n{cause}");
            return Ok(Outcome::verdict(false, "failed", &details));
        }
    };
    let advice = Advice::gather(&builder, &built.by)?;
    let mut text = built.account + &advice.render();
    let mut failed = Vec::new();
    if !cases.is_empty() {
        let progress = Progress::counting("cases", cases.len());
        for case in &cases {
            if let Err(fault) = check(tree, case) {
                let name = tree.name_of(&case.path);
                text += &format!("FAILED {name}: {}\n", format!("{fault:#}").trim_end());
                failed.push(name);
            }
            progress.advance();
        }
        text += &format!(
            "{} passed, {} failed\n",
            cases.len() - failed.len(),
            failed.len()
        );
    }
    let port = Port::find(tree, &mut search, &cases)?;
    text += &port.render();
    Ok(Outcome {
        success: failed.is_empty(),
        text,
        json: json!({
            "path": COMPILER, "built_by": built.by.path, "builder_is_trusted": built.by.is_trusted(),
            "warnings": advice.warnings, "uncached_by": advice.unknown_functions,
            "passed": cases.len() - failed.len(), "failed": failed,
            "to_port": port.files(), "difference": port.finding,
        }),
    })
}

/// Changes when a source or one of the cases is saved with other contents.
fn watched_hashes(tree: &Tree, cases: &[PathBuf]) -> Result<Vec<String>> {
    let mut hashes = vec![tree.source_sha256()?];
    for case in cases {
        // What a case imports or expects lies beside it.
        let beside = ["stdout", "stdin", "expected"].map(|it| case.with_extension(it));
        for file in files::list(case)?.iter().chain(&beside) {
            hashes.extend(files::sha256_of_file(file));
        }
    }
    Ok(hashes)
}

/// Runs `dev` again at each change, and ends only with an error.
pub fn watch(
    tree: &Tree,
    toolchain: &Toolchain,
    options: &Options,
    mut show: impl FnMut(&Outcome) -> Result<()>,
) -> Result<Outcome> {
    let cases = find_cases(tree, &options.cases)?;
    let cases: Vec<PathBuf> = cases.iter().map(|it| Path::to_owned(&it.path)).collect();
    let mut last = None;
    loop {
        // While an editor saves, a file may be gone for a moment.
        let now = watched_hashes(tree, &cases).ok();
        if now.is_some() && now != last {
            last = now;
            match dev(tree, toolchain, options) {
                Ok(outcome) => show(&outcome)?,
                Err(error) if error.is::<BuildFailure>() => eprintln!("failed: {error:#}"),
                Err(error) => eprintln!("error: {error:#}"),
            }
            eprintln!("waiting for a change");
        }
        std::thread::sleep(WATCH_INTERVAL);
    }
}
