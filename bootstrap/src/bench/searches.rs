//! The tools on a package of 200,000 lines: the language server's searches, and the size of `doc`.

use super::builds::{median_of_c, table};
use super::memory::peak_during;
use super::projects::{LARGE_MODULES, Project, llrl};
use crate::generate::project;
use crate::lsp_client::{Client, position_after};
use crate::progress::Progress;
use crate::{Outcome, files, process};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::path::Path;
use std::time::Instant;

/// Each search comes straight after an edit. One before them fills the cache, and is not timed.
fn search(project: &Project) -> Result<Vec<(String, f64)>> {
    let (name, source) = project::module(3, 0);
    let uri = format!("file://{}", project.path().join(name).display());
    let at = |word: &str| -> Result<Value> {
        let start = source.rfind(word).context("the module has the name")?;
        Ok(json!({
            "textDocument": { "uri": uri }, "position": position_after(&source[..=start]),
            "context": { "includeDeclaration": true }, "newName": "fresh-name",
        }))
    };
    let (references, rename) = ("textDocument/references", "textDocument/rename");
    // Each has a file that its answer must name.
    let searches = [
        ("references, private", references, at("classify3")?, "/m3."),
        ("references, exported", references, at("weight3")?, "/m7."),
        ("rename, private", rename, at("classify3")?, "/m3."),
        ("rename, exported", rename, at("weight3")?, "/m7."),
        (
            "workspace symbols",
            "workspace/symbol",
            json!({ "query": "weight19" }),
            "/m1999.",
        ),
    ];
    let mut client = Client::start(project.command().args(["lsp", "--time-limit", "0"]))?;
    client.initialize(json!({ "capabilities": {} }))?;
    client.open(&uri, &source)?;
    client.request(references, at("weight3")?)?;
    let mut rows = Vec::new();
    for (round, (name, method, params, file)) in searches.into_iter().enumerate() {
        let version = client.change(&uri, &format!("{source}(function _edit {{U64}} {round})"))?;
        client.diagnostics(version)?;
        let start = Instant::now();
        let answer = client.request(method, params)?;
        rows.push((name.into(), start.elapsed().as_secs_f64()));
        ensure!(
            answer.to_string().contains(file),
            "the answer to `{name}` is wrong"
        );
    }
    Ok(rows)
}

pub fn tools(compiler: &Path) -> Result<Outcome> {
    let _progress = Progress::start("measuring the tools on 200,000 lines");
    let project = Project::new(llrl(compiler, ""), LARGE_MODULES)?;
    let c_seconds = median_of_c(project.path())?;
    let (rows, peak) = peak_during(|| search(&project));
    let mut outcome = table("tools, 200,000 lines", &rows?, c_seconds);
    process::succeed(project.command().args(["doc", "large:.", "-o", "pages"]))?;
    let pages = files::list(&project.path().join("pages"))?;
    let sizes = pages.iter().map(|page| Ok(page.metadata()?.len()));
    let pages_bytes = sizes.sum::<Result<u64>>()?;
    for (name, key, bytes) in [
        (
            "peak memory of the server with workers",
            "peak_rss_bytes",
            peak,
        ),
        ("pages of doc", "pages_bytes", pages_bytes),
    ] {
        outcome.text += &format!("{name:40} {:6.1} MB\n", bytes as f64 / 1e6);
        outcome.json[key] = json!(bytes);
    }
    Ok(outcome)
}
