//! `install`, `dist` and `add-release`: what leaves the tree is always a stage that was just
//! verified.

pub mod archive;
pub mod list;
pub mod provenance;
pub mod signature;

use crate::bootstrap::bootstrap;
use crate::stages::{Builder, Options};
use crate::target::Target;
use crate::{Outcome, cross, files, process, tree};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::collections::BTreeMap;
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

/// The compiler also gets the runtimes of the `wanted` targets. One that an earlier install has left
/// would not fit it, and so is built anew too.
pub fn install(builder: Builder, prefix: &Path, wanted: &[Target]) -> Result<Outcome> {
    let own = builder.options.target.unwrap_or(Target::HOST);
    let is_needed = |it: &Target| wanted.contains(it) || prefix.join(it.runtime_path()).exists();
    let others = Target::ALL
        .into_iter()
        .filter(|&it| it != own)
        .filter(is_needed);
    // A fault of set-up shows before the bootstrap, which builds the host's runtime by itself.
    let with_builder = |target: Target| {
        let other = (!target.is_host()).then(|| builder.for_target(target));
        anyhow::Ok((target, other.transpose()?))
    };
    let others = others.map(with_builder).collect::<Result<Vec<_>>>()?;
    if_verified(builder, |builder| {
        let (path, compiler) = (prefix.join("bin/llrl"), verified_compiler(&builder)?);
        let mut text = String::new();
        for (target, other) in &others {
            let built = match other {
                Some(other) => cross::build_runtime(other)?.path,
                None => tree::RUNTIME.to_owned(),
            };
            let bytes = files::read(&builder.tree.path(built))?;
            let copy = prefix.join(target.runtime_path());
            files::write_atomically(&copy, &bytes, 0o644)?;
            text += &written(&copy, &bytes).text;
        }
        // So that a pinned compiler outlives the tree.
        for library in builder.toolchain.llvm_libraries()? {
            let name = library.file_name().context("a library has a name")?;
            let copy = prefix.join("lib/llrl").join(name);
            files::write_atomically(&copy, &files::read(&library)?, 0o755)?;
        }
        files::write_atomically(&path, &compiler, 0o755)?;
        let mut outcome = written(&path, &compiler);
        outcome.text.insert_str(0, &text);
        Ok(outcome)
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
        list::add(
            tree,
            version,
            commit,
            &builder.manifest,
            other_targets(&builder)?,
        )?;
        let path = tree.path(list::PATH);
        Ok(written(&path, &files::read(&path)?))
    })
}

/// Their code hashes need none of their tools.
fn other_targets(builder: &Builder) -> Result<BTreeMap<Target, list::OtherTarget>> {
    let (tree, scratch) = (builder.tree, tempfile::tempdir()?);
    let mut found = BTreeMap::new();
    for target in Target::ALL.into_iter().filter(|target| !target.is_host()) {
        let code = scratch.path().join("code.ll");
        let mut emit = builder.toolchain.command(tree.path(tree::stage_path(2)));
        emit.args(builder.source_arguments())
            .args(target.flags())
            .args([
                "-O",
                "--no-cache",
                "--emit",
                "llvm-ir",
                tree::COMPILER_ENTRY,
            ]);
        process::succeed(emit.arg("-o").arg(&code).current_dir(&tree.root))?;
        let code_sha256 = files::sha256_of_file(&code)?;
        found.insert(target, list::OtherTarget { code_sha256 });
    }
    Ok(found)
}

/// With a `key`, each file gets a signature.
pub fn dist(builder: Builder, out: &Path, key: Option<&Path>) -> Result<Outcome> {
    if let Some(key) = key {
        ensure!(key.is_file(), "--sign {}: no such file", key.display());
    }
    let (tree, toolchain) = (builder.tree, builder.toolchain.clone());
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
        drop(builder);
        if_verified(Builder::new(tree, toolchain, &options)?, |builder| {
            write_archive(&builder, out, key)
        })
    })
}

fn write_archive(builder: &Builder, out: &Path, key: Option<&Path>) -> Result<Outcome> {
    let target = builder.manifest.target;
    let bytes = archive::pack(&archive::contents(builder)?, target)?;
    let top = archive::top(target);
    let (name, sha256) = (format!("{top}.tar.gz"), files::sha256(&bytes));
    let commit = provenance::clean_commit(builder);
    let statement = provenance::statement(&builder.manifest, &sha256, commit.as_deref())?;
    let statement = format!("{statement:#}\n");
    // The archives of several targets may share the folder, and so the list.
    let mut sums = String::new();
    for other in Target::ALL.map(|it| archive::top(it) + ".tar.gz") {
        if other == name {
            sums += &format!("{sha256}  {name}\n");
        } else if out.join(&other).is_file() {
            sums += &format!("{}  {other}\n", files::sha256_of_file(&out.join(&other))?);
        }
    }
    let names = [&name, &format!("{top}.intoto.json"), "SHA256SUMS"];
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
