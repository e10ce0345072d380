//! Dumps and diagnostics, pinned byte for byte with one expectation for both twins.
//!
//! `tests/snapshots/KIND/NAME.llrl` is compared with `NAME.expected`. KIND is a phase of `--emit`, or
//! `after-PASS` for `--dump-after`, or `diagnostics`.

use crate::case::Case;
use crate::judge::{self, TIME_LIMIT, Twin};
use crate::{files, process};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;

pub const FOLDER: &str = "tests/snapshots";

/// Stage 0 has no chibi, so these are taken of the last twin alone, which is `llrl`.
const CHIBI_KINDS: [&str; 3] = ["steps", "allocation", "asm"];

/// The KIND of a case in the tree at `root`, if it is a snapshot.
pub fn kind_of<'a>(case: &'a Case, root: &Path) -> Option<&'a str> {
    let inside = case.path.strip_prefix(root.join(FOLDER)).ok()?;
    Some(inside.to_str()?.split_once('/')?.0)
}

/// With `LLRL_BLESS=1` the first twin rewrites the expectation.
pub fn check(case: &Case, kind: &str, twins: &[Twin], cache: &Path) -> Result<()> {
    let twins = if CHIBI_KINDS.contains(&kind) {
        &twins[twins.len() - 1..]
    } else {
        twins
    };
    let path = case.entry.with_extension("expected");
    if std::env::var_os("LLRL_BLESS").is_some() {
        files::write_atomically(&path, &take(case, kind, &twins[0], cache)?, 0o644)?;
    }
    let expected = files::read(&path).context("LLRL_BLESS=1 writes a new snapshot")?;
    for twin in twins {
        let problem = format!("{} (+) differs from the snapshot (-)", twin.name);
        judge::same(&expected, &take(case, kind, twin, cache)?, &problem)?;
    }
    Ok(())
}

fn take(case: &Case, kind: &str, twin: &Twin, cache: &Path) -> Result<Vec<u8>> {
    let is_dump = kind != "diagnostics";
    let scratch = tempfile::tempdir()?;
    let work = scratch.path().join("work");
    judge::copy_files(case, &work)?;
    let mut command = Command::new(&twin.path);
    command
        .current_dir(work)
        .env("LLRL_CACHE", cache)
        .env("LLRL_VERIFY", "1");
    command.args(match kind.strip_prefix("after-") {
        Some(pass) => ["--dump-after", pass],
        None if is_dump => ["--emit", kind],
        None => ["-o", "../program"],
    });
    // So that a dump is the same on every host. A case's own `--target` comes later, and wins.
    command.args(is_dump.then_some("--target=x86_64-linux"));
    command.args(case.words("flags")?).arg(case.entry_name());
    let output = process::capture(&mut command, b"", TIME_LIMIT)?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let wanted = if is_dump { 0 } else { 1 };
    ensure!(
        output.status.code() == Some(wanted),
        "{} ended with {}:\n{errors}",
        twin.name,
        output.status
    );
    let text = if is_dump {
        output.stdout
    } else {
        output.stderr
    };
    ensure!(!text.is_empty(), "{} printed nothing", twin.name);
    Ok(text)
}
