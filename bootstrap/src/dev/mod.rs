//! `dev`: build the tree's compiler with the last one, try cases on it, and say what is left to port.

mod twins;

use crate::case::Case;
use crate::judge::{self, TIME_LIMIT, Twin};
use crate::progress::Progress;
use crate::setup::Toolchain;
use crate::stages::{BuildFailure, Builder, Options, cargo};
use crate::tree::{self, Tree};
use crate::{Outcome, files, process};
use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use twins::note_twins_in_step;

const COMPILER: &str = "target/dev/llrl";
/// The last compiler that built a working one. It stays when an edit breaks the next.
const KEPT: &str = "target/dev/last-good";
const NEXT: &str = "target/dev/next";
const CACHE: &str = "target/dev/cache";

/// It takes a macro, so it needs every pass and the JIT.
const PROBE: &str = "(when #t (println! (+ 40 2)))\n";

const WATCH_INTERVAL: Duration = Duration::from_millis(300);

fn find_cases(tree: &Tree, words: &[PathBuf]) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for word in words {
        cases.extend(Case::find(tree, &["tests/cases"], word)?);
    }
    Ok(cases)
}

/// The compilers that earlier runs left, the latest first.
fn earlier_compilers(tree: &Tree) -> Vec<String> {
    let mut found = vec![COMPILER.to_owned(), tree::stage_path(2)];
    found.sort_by_key(|path| {
        std::cmp::Reverse(tree.path(path).metadata().and_then(|it| it.modified()).ok())
    });
    found.push(KEPT.into());
    let mut seen = BTreeSet::new();
    found.retain(|path| files::sha256_of_file(&tree.path(path)).is_ok_and(|it| seen.insert(it)));
    found
}

fn build_next(builder: &Builder, compiler: &str) -> Result<()> {
    let _progress = Progress::start(&format!("building with {compiler}"));
    let tree = builder.tree;
    let mut command = builder.toolchain.command(tree.path(compiler));
    command
        .args(builder.compiler_arguments(NEXT))
        .env("LLRL_CACHE", tree.path(CACHE))
        .current_dir(&tree.root);
    let output = process::capture(&mut command, b"", TIME_LIMIT)?;
    let (status, errors) = (output.status, String::from_utf8_lossy(&output.stderr));
    ensure!(status.success(), "{errors}{compiler} ended with {status}");
    Ok(())
}

fn probe_next(builder: &Builder) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    std::fs::write(scratch.path().join("probe.llrl"), PROBE)?;
    let mut command = builder.toolchain.command(builder.tree.path(NEXT));
    command.arg("probe.llrl").current_dir(scratch.path());
    command.env("LLRL_CACHE", builder.tree.path(CACHE));
    let output = process::capture(&mut command, b"", Duration::from_secs(60))?;
    let [text, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(
        output.status.success() && text == "42\n",
        "the new compiler cannot run {}: it ended with {}\n{text}{errors}",
        PROBE.trim_end(),
        output.status
    );
    Ok(())
}

/// Gives the name of the compiler that did it, or the first fault. Each earlier compiler gets a try,
/// since the fault may be its own, and at last stage 0.
fn build_compiler(builder: &Builder) -> Result<Result<String>> {
    let tree = builder.tree;
    builder.build_with_cargo(&cargo::RUNTIME)?;
    files::create_folder(&tree.path("target/dev"))?;
    files::remove(&tree.path(NEXT))?;
    builder.toolchain.lend_libraries(&tree.path("target"))?;
    let mut first_fault = None;
    for compiler in earlier_compilers(tree)
        .into_iter()
        .chain([tree::STAGE0.into()])
    {
        let ready = match compiler.as_str() {
            tree::STAGE0 => builder.build_with_cargo(&cargo::STAGE0).map(drop),
            _ => Ok(()),
        };
        let built = ready.and_then(|()| build_next(builder, &compiler));
        match built.and_then(|()| probe_next(builder)) {
            Ok(()) => {
                let bytes = files::read(&tree.path(&compiler))?;
                files::write_atomically(&tree.path(KEPT), &bytes, 0o755)?;
                std::fs::rename(tree.path(NEXT), tree.path(COMPILER))?;
                return Ok(Ok(compiler));
            }
            Err(fault) => first_fault = first_fault.or(Some(fault)),
        }
    }
    let fault = first_fault.context("stage 0 is always tried")?;
    Ok(Err(match tree.path(NEXT).exists() {
        true => anyhow!("{fault:#}\nit is left at {NEXT}"),
        false => fault,
    }))
}

pub fn dev(tree: &Tree, toolchain: &Toolchain, words: &[PathBuf]) -> Result<Outcome> {
    let cases = find_cases(tree, words)?;
    let builder = Builder::new(tree, toolchain.clone(), &Options::default())?;
    let built_by = match build_compiler(&builder)? {
        Ok(compiler) => compiler,
        Err(fault) => {
            let details = format!("{COMPILER} stays as it was\n{fault:#}");
            return Ok(Outcome::verdict(false, "failed", &details));
        }
    };
    let mut text = format!("built {COMPILER} with {built_by}\n");
    let compiler = [Twin {
        name: "llrl".into(),
        path: tree.path(COMPILER),
    }];
    let (progress, mut failed) = (Progress::counting("cases", cases.len()), Vec::new());
    for case in &cases {
        let check = |optimize| judge::check(case, &compiler, optimize, &tree.path(CACHE));
        if let Err(fault) = check(false).and_then(|()| check(true).context("with -O")) {
            let name = tree.name_of(&case.path);
            text += &format!("FAILED {name}: {}\n", format!("{fault:#}").trim_end());
            failed.push(name);
        }
        progress.advance();
    }
    let passed = cases.len() - failed.len();
    if !cases.is_empty() {
        text += &format!("{passed} passed, {} failed\n", failed.len());
    }
    let to_port = twins::unported(tree)?;
    text += match to_port.is_empty() {
        true => "nothing to port to stage 0\n",
        false => "still to port to stage 0:\n",
    };
    for [llrl, rust] in &to_port {
        text += &format!("  {llrl} -> {rust}\n");
    }
    Ok(Outcome {
        success: failed.is_empty(),
        text,
        json: json!({
            "path": COMPILER, "built_by": built_by, "passed": passed, "failed": failed,
            "to_port": to_port,
        }),
    })
}

/// Changes when a source or one of the cases is saved with other contents.
fn watched_hashes(tree: &Tree, cases: &[PathBuf]) -> Result<Vec<String>> {
    let mut hashes = vec![tree.source_sha256()?];
    for case in cases {
        // What a case imports or expects lies beside it.
        let stem = case.with_extension("");
        let beside = ["stdout", "stdin"].map(|it| stem.with_extension(it));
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
    words: &[PathBuf],
    mut show: impl FnMut(&Outcome) -> Result<()>,
) -> Result<Outcome> {
    let cases = find_cases(tree, words)?;
    let cases: Vec<PathBuf> = cases.iter().map(|it| Path::to_owned(&it.path)).collect();
    let mut last = None;
    loop {
        // While an editor saves, a file may be gone for a moment.
        let now = watched_hashes(tree, &cases).ok();
        if now.is_some() && now != last {
            last = now;
            match dev(tree, toolchain, words) {
                Ok(outcome) => show(&outcome)?,
                Err(error) if error.is::<BuildFailure>() => eprintln!("failed: {error:#}"),
                Err(error) => eprintln!("error: {error:#}"),
            }
            eprintln!("waiting for a change");
        }
        std::thread::sleep(WATCH_INTERVAL);
    }
}
