//! `install` and `dist`: what leaves the tree is always a stage that was just verified.

use crate::manifest::{Manifest, Stage};
use crate::stages::Builder;
use crate::{Outcome, files, tree};
use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use std::path::Path;

/// Bootstraps, and hands the bytes of stage 2 to `deliver` if the fixpoint holds.
fn with_verified_stage(
    mut builder: Builder,
    deliver: impl FnOnce(Builder, &[u8]) -> Result<Outcome>,
) -> Result<Outcome> {
    let mut bootstrap = builder.bootstrap()?;
    if !builder.manifest.is_verified() {
        bootstrap.text += "nothing was written: the compiler is not verified\n";
        return Ok(Outcome {
            success: false,
            ..bootstrap
        });
    }
    let stage = builder
        .manifest
        .stage(2)
        .context("a verified bootstrap has a stage 2")?;
    let bytes = files::read(&builder.tree.path(&stage.path))?;
    ensure!(
        files::sha256(&bytes) == stage.sha256,
        "{} changed after it was verified",
        stage.path
    );
    let mut outcome = deliver(builder, &bytes)?;
    outcome.text.insert_str(0, &bootstrap.text);
    Ok(outcome)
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
    with_verified_stage(builder, |_, compiler| {
        let path = prefix.join("bin/llrl");
        files::write_atomically(&path, compiler, 0o755)?;
        Ok(written(&path, compiler))
    })
}

pub fn dist(builder: Builder, out: &Path) -> Result<Outcome> {
    with_verified_stage(builder, |builder, compiler| {
        let top = format!("llrl-{}-x86_64-linux", env!("CARGO_PKG_VERSION"));
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        // No time, owner or permission of the tree's files reaches the archive.
        let mut add = |path: &Path, bytes: &[u8], mode| {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(mode);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(ARCHIVE_TIME);
            archive.append_data(&mut header, Path::new(&top).join(path), bytes)
        };
        let tree = builder.tree;
        add(Path::new("bin/llrl"), compiler, 0o755)?;
        add(
            Path::new("manifest.json"),
            without_measurements(&builder.manifest).to_json().as_bytes(),
            0o644,
        )?;
        for file in tree.source_files()? {
            let bytes = files::read(&tree.path(&file))?;
            let mode = if bytes.starts_with(b"#!") {
                0o755
            } else {
                0o644
            };
            add(&Path::new("src").join(file), &bytes, mode)?;
        }
        let bytes = archive.into_inner()?.finish()?;
        let name = format!("{top}.tar.gz");
        files::write_atomically(&out.join(&name), &bytes, 0o644)?;
        let sums = format!("{}  {name}\n", files::sha256(&bytes));
        files::write_atomically(&out.join("SHA256SUMS"), sums.as_bytes(), 0o644)?;
        Ok(written(&out.join(name), &bytes))
    })
}

/// The start of the year 2000. Some tools take a time of zero for a missing file.
const ARCHIVE_TIME: u64 = 946_684_800;

/// Drops what varies between two runs: times, memory, job counts and stage 0.
fn without_measurements(manifest: &Manifest) -> Manifest {
    let stages = manifest.llrl_stages().map(|stage| {
        let mut stage = Stage {
            seconds: 0.0,
            peak_rss_bytes: 0,
            reused: false,
            ..stage.clone()
        };
        stage.command.retain(|word| !word.starts_with("-j"));
        // Any stage 0 that reaches this fixpoint builds the same stage 1.
        if let (1, Some(program)) = (stage.stage, stage.command.first_mut()) {
            *program = tree::STAGE0.into();
            stage.built_by = tree::STAGE0.into();
        }
        stage
    });
    Manifest {
        stages: stages.collect(),
        ..manifest.clone()
    }
}
