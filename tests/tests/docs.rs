//! Runs the programs in README.md and docs/ as cases.
//!
//! A code block marked `llrl` is a whole program, and holds its own `;; out:` or `;; error:` lines.
//! One that starts with `; file: NAME` is instead a module for the next program on its page.
//! Fragments are marked `lisp`.

use anyhow::Result;
use llrl_bootstrap::case::Case;
use llrl_bootstrap::files;
use llrl_tests::{Scratch, judge, root, run_trials, trial, twins};
use std::process::ExitCode;

fn main() -> Result<ExitCode> {
    let mut trials = Vec::new();
    let mut pages = files::list(&root().join("docs"))?;
    pages.retain(|page| page.extension().is_some_and(|it| it == "md"));
    pages.push(root().join("README.md"));
    for page in pages {
        let mut modules = Vec::new();
        for (line, block) in llrl_blocks(&String::from_utf8(files::read(&page)?)?) {
            if let Some(name) = block
                .lines()
                .next()
                .and_then(|first| first.strip_prefix("; file: "))
            {
                modules.push((name.to_owned(), block));
                continue;
            }
            modules.push(("main.llrl".to_owned(), block));
            let sources = std::mem::take(&mut modules);
            let name = format!("{}:{line}", page.strip_prefix(root())?.display());
            trials.push(trial(name, move || check(&sources)));
        }
        anyhow::ensure!(
            modules.is_empty(),
            "{} ends with a module that no program uses",
            page.display()
        );
    }
    Ok(run_trials(trials))
}

/// Each block, with the line that its fence is on.
fn llrl_blocks(page: &str) -> Vec<(usize, String)> {
    let mut blocks = Vec::new();
    let mut lines = page.lines().zip(1..);
    while let Some((_, number)) = lines.find(|(line, _)| *line == "```llrl") {
        let body = lines.by_ref().take_while(|(line, _)| *line != "```");
        blocks.push((number, body.map(|(line, _)| format!("{line}\n")).collect()));
    }
    blocks
}

fn check(sources: &[(String, String)]) -> Result<()> {
    let scratch = Scratch::default();
    sources
        .iter()
        .for_each(|(name, text)| scratch.write(name, text));
    judge::check(
        &Case::discover(&scratch.path(""))?[0],
        &twins(),
        false,
        &scratch.path("../cache"),
    )
}
