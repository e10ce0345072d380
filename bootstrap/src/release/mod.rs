//! `install` and `dist`: what leaves the tree is always a stage that was just verified.

pub mod archive;
mod provenance;

use crate::bootstrap::bootstrap;
use crate::stages::{Builder, Options};
use crate::{Outcome, files};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::Path;

/// Bootstraps, and goes on to `deliver` if the fixpoint holds.
fn if_verified(
    mut builder: Builder,
    deliver: impl FnOnce(Builder) -> Result<Outcome>,
) -> Result<Outcome> {
    let mut outcome = bootstrap(&mut builder)?;
    if builder.manifest.is_verified() {
        return Ok(deliver(builder)?.after(&outcome));
    }
    outcome.text += "nothing was written: the compiler is not verified\n";
    outcome.success = false;
    Ok(outcome)
}

/// The bytes of stage 2, after a bootstrap that was verified.
pub fn verified_compiler(builder: &Builder) -> Result<Vec<u8>> {
    let stage = builder.manifest.stage(2);
    let stage = stage.context("a verified bootstrap has a stage 2")?;
    let bytes = files::read(&builder.tree.path(&stage.path))?;
    ensure!(
        files::sha256(&bytes) == stage.sha256,
        "{} changed after it was verified",
        stage.path
    );
    Ok(bytes)
}

fn written(path: &Path, bytes: &[u8]) -> Outcome {
    let json = json!({ "path": path.display().to_string(), "sha256": files::sha256(bytes) });
    Outcome {
        success: true,
        text: format!("wrote {}\n", path.display()),
        json,
    }
}

pub fn install(builder: Builder, prefix: &Path) -> Result<Outcome> {
    if_verified(builder, |builder| {
        let (path, compiler) = (prefix.join("bin/llrl"), verified_compiler(&builder)?);
        // So that a pinned compiler outlives the tree.
        for library in builder.toolchain.llvm_libraries()? {
            let name = library.file_name().context("a library has a name")?;
            let copy = prefix.join("lib/llrl").join(name);
            files::write_atomically(&copy, &files::read(&library)?, 0o755)?;
        }
        files::write_atomically(&path, &compiler, 0o755)?;
        Ok(written(&path, &compiler))
    })
}

pub fn dist(builder: Builder, out: &Path) -> Result<Outcome> {
    if_verified(builder, |builder| {
        if builder.options.stage0.is_none() {
            return write_archive(&builder, out);
        }
        // The archive tells how the tree alone leads to its compiler, so that must have happened.
        let options = Options {
            stage0: None,
            allow_drift: true,
            ..builder.options.clone()
        };
        let (tree, toolchain) = (builder.tree, builder.toolchain.clone());
        drop(builder);
        if_verified(Builder::new(tree, toolchain, &options)?, |builder| {
            write_archive(&builder, out)
        })
    })
}

fn write_archive(builder: &Builder, out: &Path) -> Result<Outcome> {
    let bytes = archive::pack(&archive::contents(builder)?)?;
    let (name, sha256) = (format!("{}.tar.gz", archive::TOP), files::sha256(&bytes));
    let statement = provenance::statement(&builder.manifest, &name, &sha256)?;
    files::write_atomically(&out.join(&name), &bytes, 0o644)?;
    for (name, text) in [
        (format!("{}.intoto.json", archive::TOP), statement),
        ("SHA256SUMS".into(), format!("{sha256}  {name}\n")),
    ] {
        files::write_atomically(&out.join(name), text.as_bytes(), 0o644)?;
    }
    Ok(written(&out.join(name), &bytes))
}
