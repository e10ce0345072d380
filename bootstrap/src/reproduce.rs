//! `verify` and `repro`: do other people's builds, and builds under other conditions, match ours?

use crate::manifest::{Fixpoint, Manifest};
use crate::setup::Toolchain;
use crate::stages::{Builder, Options};
use crate::tree::{self, Tree};
use crate::{Outcome, explain, files};
use anyhow::{Context, Result};
use serde_json::json;
use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

fn verdict(result: &str, details: String) -> Outcome {
    Outcome {
        success: matches!(result, "verified" | "reproduced"),
        text: format!("{result}: {}\n", details.trim_end()),
        json: json!({ "result": result, "details": details.trim_end() }),
    }
}

/// The numbers of the llrl stages that only one manifest has, or that have different hashes.
fn differing_stages(ours: &Manifest, theirs: &Manifest) -> BTreeSet<u32> {
    let numbers = ours
        .llrl_stages()
        .chain(theirs.llrl_stages())
        .map(|stage| stage.stage);
    numbers
        .filter(|number| hash_of(ours, *number) != hash_of(theirs, *number))
        .collect()
}

fn hash_of(manifest: &Manifest, number: u32) -> &str {
    manifest
        .stage(number)
        .map_or("(none)", |stage| &stage.sha256)
}

fn describe_stages(ours: &Manifest, theirs: &Manifest, numbers: &BTreeSet<u32>) -> String {
    let describe = |number: &u32| {
        let (here, there) = (hash_of(ours, *number), hash_of(theirs, *number));
        format!("stage {number} differs\n  here:  {here}\n  there: {there}\n")
    };
    numbers.iter().map(describe).collect()
}

/// Takes only hashes, versions and the verdict from `theirs`: never a command or a path.
pub fn verify(
    tree: &Tree,
    toolchain: Toolchain,
    stage0: Option<PathBuf>,
    theirs: &Manifest,
) -> Result<Outcome> {
    let options = Options {
        stage0,
        force: true,
        force_stage0: true,
        stages: theirs.stage(3).map(|_| 3),
        allow_drift: theirs.fixpoint == Fixpoint::Converged,
        ..Options::default()
    };
    let mut builder = Builder::new(tree, toolchain, &options)?;
    let (here, there) = (&builder.manifest.source_sha256, &theirs.source_sha256);
    if here != there {
        let details =
            format!("the manifest is for another tree\n  here:  {here}\n  there: {there}");
        return Ok(verdict("other sources", details));
    }
    let ours = &builder.manifest.toolchain;
    let mut other_parts = String::new();
    for part in ours
        .keys()
        .chain(theirs.toolchain.keys())
        .collect::<BTreeSet<_>>()
    {
        let [here, there] =
            [ours, &theirs.toolchain].map(|all| all.get(part).map_or("(none)", String::as_str));
        if here != there {
            let (part, there) = (part.escape_debug(), there.escape_debug());
            other_parts += &format!("{part} differs\n  here:  {here}\n  there: {there}\n");
        }
    }
    if !other_parts.is_empty() {
        return Ok(verdict("another toolchain", other_parts));
    }
    let bootstrap = builder.bootstrap()?;
    let ours = &builder.manifest;
    let differing = differing_stages(ours, theirs);
    let mut outcome = if !bootstrap.success {
        verdict("failed", "the bootstrap fails here".into())
    } else if !differing.is_empty() {
        let stages = describe_stages(ours, theirs, &differing);
        verdict(
            "mismatch",
            format!("same sources and toolchain, but {stages}"),
        )
    } else if ours.fixpoint != theirs.fixpoint {
        let (here, there) = (json!(ours.fixpoint), json!(theirs.fixpoint));
        verdict(
            "mismatch",
            format!("the fixpoint is {here} here, and {there} in the manifest"),
        )
    } else {
        verdict(
            "verified",
            "every llrl stage has the hash that the manifest gives".into(),
        )
    };
    outcome.text.insert_str(0, &bootstrap.text);
    Ok(outcome)
}

pub fn repro(tree: &Tree, toolchain: Toolchain, options: &Options) -> Result<Outcome> {
    let mut builder = Builder::new(tree, toolchain, options)?;
    let first = builder.bootstrap()?;
    if !builder.manifest.is_verified() {
        return Ok(Outcome {
            success: false,
            ..first
        });
    }
    // Outside the tree, so that cargo finds none of the original's files above the copy.
    let scratch = tempfile::Builder::new().prefix("llrl-repro").tempdir()?;
    let copy = Tree {
        root: scratch.path().join("a côpy 写し"),
    };
    // On a disk, the order of a folder's entries often follows from their names alone. In memory it
    // follows from the order of their creation. Only the folders of llrl-src are listed by a build.
    let in_memory = tempfile::Builder::new()
        .prefix("llrl-repro")
        .tempdir_in("/dev/shm")?;
    files::create_folder(&copy.root)?;
    std::os::unix::fs::symlink(in_memory.path(), copy.path("llrl-src"))?;
    copy_differently(tree, &copy)?;
    eprintln!("bootstrapping a copy in {}", copy.root.display());
    let status = second_bootstrap(&builder.manifest, &copy, scratch.path(), options)?
        .stdout(std::io::stderr())
        .status()
        .context("cannot start the second bootstrap")?;

    let mut outcome = if status.success() {
        let (ours, theirs) = (
            &builder.manifest,
            Manifest::load(&copy.path(tree::MANIFEST))?,
        );
        let differing = differing_stages(ours, &theirs);
        match differing.first() {
            None => verdict(
                "reproduced",
                "every llrl stage of the copy has the same hash".into(),
            ),
            Some(number) => {
                let [a, b] = [tree, &copy].map(|tree| tree.path(tree::stage_path(*number)));
                let explanation = explain::explain_builds([(tree, &a), (&copy, &b)])?.text;
                verdict(
                    "mismatch",
                    describe_stages(ours, &theirs, &differing) + &explanation,
                )
            }
        }
    } else {
        verdict(
            "failed",
            format!("the bootstrap of the copy ended with {status}"),
        )
    };
    if !outcome.success {
        std::fs::remove_file(copy.path("llrl-src"))?;
        copy_differently(tree, &copy)?;
        outcome.text += &format!("the copy is kept in {}\n", scratch.keep().display());
    }
    outcome.text.insert_str(0, &first.text);
    Ok(outcome)
}

/// Creates the files in reverse order, and with other times.
fn copy_differently(from: &Tree, to: &Tree) -> Result<()> {
    for (index, file) in from.source_files()?.iter().rev().enumerate() {
        files::copy(&from.path(file), &to.path(file))?;
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + index as u64);
        File::open(to.path(file))?.set_modified(time)?;
    }
    Ok(())
}

fn second_bootstrap(
    first: &Manifest,
    copy: &Tree,
    scratch: &Path,
    options: &Options,
) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["bootstrap", "--no-install", "--source"])
        .arg(&copy.root)
        .current_dir(scratch);
    let usual_jobs = options
        .jobs
        .map_or(std::thread::available_parallelism()?.get(), |jobs| {
            jobs as usize
        });
    command.arg(format!("-j{}", usual_jobs + 1));
    command.args(first.stage(3).map(|_| "--stages=3"));
    command.args(options.allow_drift.then_some("--allow-drift"));
    if let Some(stage0) = &options.stage0 {
        command.arg("--stage0").arg(std::path::absolute(stage0)?);
    }
    // Rust itself stays where it is when HOME moves.
    for (variable, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        if let (None, Some(home)) = (std::env::var_os(variable), std::env::home_dir()) {
            command.env(variable, home.join(folder));
        }
    }
    let home = scratch.join("another home");
    files::create_folder(&home)?;
    let is_plain = std::env::var_os("LC_ALL").is_some_and(|locale| locale == "C");
    command
        .env("HOME", home)
        .env("TZ", "ODD-13:45")
        .env("LC_ALL", if is_plain { "C.UTF-8" } else { "C" });
    // SAFETY: `umask` is async-signal-safe, and cannot fail.
    unsafe {
        command.pre_exec(|| {
            if libc::umask(0o077) == 0o077 {
                libc::umask(0o022);
            }
            Ok(())
        })
    };
    Ok(command)
}
