//! One attempt to build the tree's compiler: a builder runs, and the result must run a program.

use crate::judge::TIME_LIMIT;
use crate::process;
use crate::stages::Builder;
use anyhow::{Result, ensure};
use std::process::Command;
use std::time::Duration;

pub const CACHE: &str = "target/dev/cache";
/// Where the new compiler waits until it has run `PROBE`.
pub const NEXT: &str = "target/dev/next";

/// It takes a macro, so it needs every pass and the JIT.
const PROBE: &str = "(when #t (println! (+ 40 2)))\n";

/// Why one compiler did not build the tree's.
pub struct Fault {
    pub kind: FaultKind,
    pub text: String,
}

#[derive(PartialEq)]
pub enum FaultKind {
    /// It gave diagnostics.
    Rejected,
    /// It crashed, or did not end.
    Broke,
    /// What it built cannot run `PROBE`.
    BadResult,
}

pub fn build_and_probe(builder: &Builder, compiler: &str) -> Result<(), Fault> {
    build_next(builder, compiler)?;
    probe_next(builder).map_err(|error| Fault {
        kind: FaultKind::BadResult,
        text: format!("{error:#}\nit is left at {NEXT}"),
    })
}

/// Runs a compiler at the root of the tree, with the cache of `dev`.
pub fn command(builder: &Builder, compiler: &str) -> Command {
    let tree = builder.tree;
    let mut command = builder.toolchain.command(tree.path(compiler));
    command
        .env("LLRL_CACHE", tree.path(CACHE))
        .current_dir(&tree.root);
    command
}

fn build_next(builder: &Builder, compiler: &str) -> Result<(), Fault> {
    let broke = |text| Fault {
        kind: FaultKind::Broke,
        text,
    };
    let mut command = command(builder, compiler);
    // They would bury an error. `advice` shows them after a build that works.
    command
        .arg("--no-warnings")
        .args(builder.compiler_arguments(NEXT));
    let output = process::capture(&mut command, b"", TIME_LIMIT)
        .map_err(|error| broke(format!("{error:#}")))?;
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    match output.status.code() {
        Some(0) => Ok(()),
        Some(1) => Err(Fault {
            kind: FaultKind::Rejected,
            text,
        }),
        _ => Err(broke(format!("it ended with {}\n{text}", output.status))),
    }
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
