//! `bench`: how fast the compiler and its programs are, each figure beside a baseline of the same run.

mod builds;
mod http;
mod lsp;
mod memory;
mod programs;
mod projects;
pub mod scaling;
mod searches;
mod threads;

use crate::Outcome;
use crate::stages::Builder;
use crate::tree::Tree;
use anyhow::Result;
use serde_json::json;
use std::path::Path;

const PARTS: [&str; 12] = [
    "bootstrap",
    "hello",
    "rebuild",
    "medium",
    "large",
    "optimised",
    "tools",
    "lsp",
    "chibi",
    "threads",
    "http",
    "programs",
];

pub fn names() -> Vec<&'static str> {
    PARTS.into_iter().chain(programs::names()).collect()
}

/// Measures the `chosen` parts and programs, or all. `builder` must not reuse stages.
pub fn bench<'a>(
    tree: &Tree,
    compiler: &Path,
    chosen: &[String],
    builder: impl FnOnce() -> Result<Builder<'a>>,
) -> Result<Outcome> {
    let wants = |name: &str| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name);
    let mut parts = Vec::new();
    if wants("bootstrap") {
        parts.push(("bootstrap", builds::bootstrap(tree, builder()?)?));
    }
    if wants("hello") {
        parts.push(("hello", builds::hello(tree, compiler)?));
    }
    if wants("rebuild") {
        parts.push(("rebuild", builds::rebuild(tree, compiler)?));
    }
    for (name, title, count) in [
        ("medium", "30,000 lines", projects::MEDIUM_MODULES),
        ("large", "200,000 lines", projects::LARGE_MODULES),
    ] {
        if wants(name) {
            parts.push((name, projects::default_builds(title, compiler, count)?));
        }
    }
    if wants("optimised") {
        parts.push(("optimised", projects::optimised_builds(compiler)?));
    }
    if wants("tools") {
        parts.push(("tools", searches::tools(compiler)?));
    }
    if wants("chibi") {
        parts.push(("chibi", programs::compare_back_ends(tree, compiler)?));
    }
    if wants("lsp") {
        parts.push(("lsp", lsp::language_server(compiler)?));
    }
    if wants("threads") {
        parts.push(("threads", threads::parallel_map(tree, compiler)?));
    }
    if wants("http") {
        parts.push(("http", http::servers(compiler)?));
    }
    let names: Vec<_> = programs::names()
        .into_iter()
        .filter(|name| wants("programs") || wants(name))
        .collect();
    if !names.is_empty() {
        parts.push(("programs", programs::compare(tree, compiler, &names)?));
    }
    let texts: Vec<_> = parts.iter().map(|(_, part)| part.text.as_str()).collect();
    let mut json = json!({});
    for (name, part) in &parts {
        json[name] = part.json.clone();
    }
    Ok(Outcome {
        success: parts.iter().all(|(_, part)| part.success),
        text: texts.join("\n"),
        json,
    })
}
