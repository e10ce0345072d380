//! The time that `llrl lsp` takes to answer about a file of 500 lines, with a warm cache.

use crate::Outcome;
use crate::lsp_client::{Client, position_after};
use crate::progress::Progress;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const URI: &str = "untitled:bench";
const LINES: usize = 500;
const RUNS: usize = 21;
const TARGET_MILLISECONDS: f64 = 200.0;

const IMPORTS: &str = r#"(import "std/hash-map" _)
(import "std/record" _)
"#;

/// Repeated with another number for `#`. Nearly every line calls a macro.
const SECTION: &str = r#"
; A line of a ledger.
(derive (Eq DebugDisplay) record Entry# [name String] [amount I64])

; The sum for each name.
(function (totals# entries) {(-> (Array Entry#) (HashMap String I64))}
  @let1 sums hash-map/empty
  (for (entry#: (let name) (let amount)) entries
    @let1 before (option/unwrap 0 (hash-map/get? name sums))
    (hash-map/insert! name (+ before amount) sums))
  sums)

(function (report# entries limit)
  @let1 large (it/filter (^1 (> (entry#/amount %1) limit)) entries)
  (match (hash-map/get? "rent" (totals# (collect large)))
    [(some (let sum))
      (cond
        [(< sum 0) (string "owed " (- 0 sum))]
        [else (string "paid " sum)])]
    [none "nothing"]))

(println! (report# (array (entry#: "rent" 700) (entry#: "tea" 3)) 10))
"#;

/// At least `LINES` lines.
fn source() -> String {
    let sections = (0..LINES.div_ceil(SECTION.lines().count()))
        .map(|number| SECTION.replace('#', &number.to_string()));
    IMPORTS.to_owned() + &sections.collect::<String>()
}

fn at(before: &str) -> Value {
    json!({ "textDocument": { "uri": URI }, "position": position_after(before) })
}

/// Each step is checked, so that a quick wrong answer does not count.
fn round(client: &mut Client, source: &str, number: usize) -> Result<Vec<(&'static str, f64)>> {
    let mut times = Vec::new();
    let mut step = |name, work: &mut dyn FnMut(&mut Client) -> Result<bool>| {
        let start = Instant::now();
        ensure!(work(client)?, "the answer to `{name}` is wrong");
        times.push((name, start.elapsed().as_secs_f64() * 1000.0));
        Ok(())
    };
    let call = format!("{source}(println! {number} (report0");
    let mentions = |answer: Value, text: &str| answer.to_string().contains(text);
    step("edit, then diagnostics of a fault", &mut |client| {
        let version = client.change(URI, &format!("{call} misspelt 1))"))?;
        Ok(client.diagnostics(version)?.len() == 1)
    })?;
    step("edit, then completion", &mut |client| {
        client.change(URI, &format!("{call} arr"))?;
        let items = client.request("textDocument/completion", at(&format!("{call} arr")))?;
        Ok(mentions(items, "array/empty"))
    })?;
    step("edit, then diagnostics of none", &mut |client| {
        let version = client.change(URI, &format!("{call} array/empty 1))"))?;
        Ok(client.diagnostics(version)?.is_empty())
    })?;
    for (name, method, expected) in [
        ("hover", "textDocument/hover", "Entry0"),
        ("definition", "textDocument/definition", URI),
        ("symbols", "textDocument/documentSymbol", "report9"),
    ] {
        step(name, &mut |client| {
            Ok(mentions(client.request(method, at(&call))?, expected))
        })?;
    }
    step("completion with nothing typed", &mut |client| {
        let items = client.request("textDocument/completion", at(source))?;
        Ok(mentions(items, "vector/push!"))
    })?;
    Ok(times)
}

/// The medians, each beside the target. Missing that is shown, but is no failure.
pub fn language_server(compiler: &Path) -> Result<Outcome> {
    let _progress = Progress::start("measuring the language server");
    let scratch = tempfile::tempdir()?;
    let mut command = Command::new(compiler);
    command.arg("lsp").current_dir(scratch.path());
    let mut client = Client::start(command.env("LLRL_CACHE", scratch.path().join("cache")))?;
    client.initialize(json!({ "capabilities": {} }))?;
    let source = source();
    let version = client.open(URI, &source)?;
    let faults = client.diagnostics(version)?;
    ensure!(faults.is_empty(), "the file has faults: {faults:?}");

    let rounds = (0..RUNS).map(|number| round(&mut client, &source, number));
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    let title = format!("language server, {} lines", source.lines().count());
    let mut text = format!("{title:40} {:>9} {:>9}\n", "time", "target");
    let mut json = json!({ "target_milliseconds": TARGET_MILLISECONDS, "milliseconds": {} });
    for (index, (name, _)) in rounds[0].iter().enumerate() {
        let mut times: Vec<_> = rounds.iter().map(|round| round[index].1).collect();
        times.sort_by(f64::total_cmp);
        let median = times[RUNS / 2];
        let verdict = if median > TARGET_MILLISECONDS {
            "  missed"
        } else {
            ""
        };
        text += &format!("{name:40} {median:6.0} ms {TARGET_MILLISECONDS:6.0} ms{verdict}\n");
        json["milliseconds"][name] = json!(median);
    }
    Ok(Outcome {
        success: true,
        text,
        json,
    })
}
