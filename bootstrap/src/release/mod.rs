//! `install`, `dist` and `add-release`: what leaves the tree is always a stage that was just
//! verified.

pub mod archive;
pub mod list;
pub mod provenance;
pub mod signature;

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

/// Lists the tree's sources as this version, with the hashes that they give.
pub fn add_release(builder: Builder) -> Result<Outcome> {
    let (tree, version) = (builder.tree, env!("CARGO_PKG_VERSION"));
    let listed = list::load(tree)?;
    let listed = listed.iter().find(|release| release.version == version);
    ensure!(
        listed.is_none_or(|release| release.source_sha256 == builder.manifest.source_sha256),
        "{} has release {version} with other sources; give this tree a version of its own",
        list::PATH
    );
    if_verified(builder, |builder| {
        if listed.is_some() {
            return Ok(Outcome::verdict(true, "listed already", version));
        }
        let commit = provenance::clean_commit(&builder);
        list::add(tree, version, commit, &builder.manifest)?;
        let path = tree.path(list::PATH);
        Ok(written(&path, &files::read(&path)?))
    })
}

/// With a `key`, each file gets a signature.
pub fn dist(builder: Builder, out: &Path, key: Option<&Path>) -> Result<Outcome> {
    if let Some(key) = key {
        ensure!(key.is_file(), "--sign {}: no such file", key.display());
    }
    if_verified(builder, |builder| {
        if builder.options.stage0.is_none() {
            return write_archive(&builder, out, key);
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
            write_archive(&builder, out, key)
        })
    })
}

fn write_archive(builder: &Builder, out: &Path, key: Option<&Path>) -> Result<Outcome> {
    let bytes = archive::pack(&archive::contents(builder)?)?;
    let (name, sha256) = (format!("{}.tar.gz", archive::TOP), files::sha256(&bytes));
    let commit = provenance::clean_commit(builder);
    let statement = provenance::statement(&builder.manifest, &sha256, commit.as_deref())?;
    let (statement, sums) = (format!("{statement:#}\n"), format!("{sha256}  {name}\n"));
    let names = [
        &name,
        &format!("{}.intoto.json", archive::TOP),
        "SHA256SUMS",
    ];
    let contents = [&bytes, statement.as_bytes(), sums.as_bytes()];
    // Signing comes first, so that a key that fails leaves no unsigned release.
    let signatures = key.map(|key| signature::sign(key, &contents)).transpose()?;
    for (index, (name, bytes)) in names.into_iter().zip(contents).enumerate() {
        let path = out.join(name);
        // The signature of other contents would make the new file look forged.
        if !files::read(&path).is_ok_and(|old| old == bytes) {
            files::remove(&signature::path_for(&path))?;
        }
        files::write_atomically(&path, bytes, 0o644)?;
        if let Some(signatures) = &signatures {
            files::write_atomically(&signature::path_for(&path), &signatures[index], 0o644)?;
        }
    }
    Ok(written(&out.join(&name), &bytes))
}
