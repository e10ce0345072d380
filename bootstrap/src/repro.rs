//! `repro`: does a build under other conditions match ours?

use crate::bootstrap::bootstrap;
use crate::setup::Toolchain;
use crate::stages::manifest::{FORMAT, Manifest, Stage};
use crate::stages::{Builder, Options};
use crate::target::Target;
use crate::tree::{self, Tree};
use crate::verify::compare::{Difference, differences};
use crate::{Outcome, explain, files};
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

pub fn repro(tree: &Tree, toolchain: Toolchain, options: &Options) -> Result<Outcome> {
    ensure!(
        options.target.is_none_or(Target::is_host),
        "`repro` takes no other target; `verify` rebuilds one from its manifest"
    );
    let mut builder = Builder::new(tree, toolchain, options)?;
    let first = bootstrap(&mut builder)?;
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
        compare(tree, &builder.manifest, &copy)?
    } else {
        let details = format!("the bootstrap of the copy ended with {status}");
        Outcome::verdict(false, "failed", &details)
    };
    if !outcome.success {
        std::fs::remove_file(copy.path("llrl-src"))?;
        copy_differently(tree, &copy)?;
        outcome.text += &format!("the copy is kept in {}\n", scratch.keep().display());
    }
    Ok(outcome.after(&first))
}

/// The verdict, once both trees have been bootstrapped.
fn compare(tree: &Tree, ours: &Manifest, copy: &Tree) -> Result<Outcome> {
    let theirs = Manifest::load(&copy.path(tree::MANIFEST))?;
    let mut found = differences(&ours.results(), &theirs.results(), FORMAT);
    if found.is_empty() {
        let details = "the copy gives the same runtime, llrl stages and compiler by chibi";
        return Ok(Outcome::verdict(true, "reproduced", details));
    }
    let differs = |stage: &&Stage| {
        let other = theirs.stage(stage.stage);
        other.is_some_and(|other| other.sha256 != stage.sha256)
    };
    let mut explanation = String::new();
    if let Some(first) = ours.llrl_stages().find(differs) {
        let [a, b] = [tree, copy].map(|tree| tree.path(&first.path));
        explanation = explain::explain_builds([(tree, &a), (copy, &b)])?.text;
        // It leads, since the later stages are built by it.
        found.sort_by_key(|it| it.what != format!("stage {}", first.stage));
    }
    let mut details = String::new();
    for Difference { what, here, there } in found {
        details += &format!("{what} differs\n  here:  {here}\n  there: {there}\n");
    }
    Ok(Outcome::verdict(
        false,
        "mismatch",
        &(details + &explanation),
    ))
}

/// Creates the files in reverse order, and with other times.
fn copy_differently(from: &Tree, to: &Tree) -> Result<()> {
    for (index, file) in from.source_files()?.iter().rev().enumerate() {
        files::copy(&from.path(file), &to.path(file))?;
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + index as u64);
        File::open(to.path(file))?.set_modified(time)?;
    }
    if from.path(tree::VENDOR).is_dir() {
        files::link(from.path(tree::VENDOR), &to.path(tree::VENDOR))?;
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
        .arg("bootstrap")
        // The copy gets a pinned toolchain of its own, in another place.
        .arg(if first.identity.pinned {
            "--pinned"
        } else {
            "--no-install"
        })
        .arg("--source")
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
