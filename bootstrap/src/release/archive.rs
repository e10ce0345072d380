//! The archive of `dist`, whose bytes follow from the tree and the toolchain alone.

use super::verified_compiler;
use crate::stages::Builder;
use crate::stages::manifest::{DefaultPath, Manifest, Stage};
use crate::target::Target;
use crate::tree;
use anyhow::{Result, ensure};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};

pub const COMPILER: &str = "bin/llrl";
pub const MANIFEST: &str = "manifest.json";

/// The start of the year 2000. Some tools take a time of zero for a missing file.
const TIME: u64 = 946_684_800;
/// Far more than a true archive holds. A forged one must not fill the memory.
const LARGEST: u64 = 1 << 30;

/// The files, by their paths below the top folder.
pub type Contents = BTreeMap<PathBuf, Vec<u8>>;

/// The name of the top folder, and of the archive.
pub fn top(target: Target) -> String {
    format!("llrl-{}-{target}", env!("CARGO_PKG_VERSION"))
}

pub fn contents(builder: &Builder) -> Result<Contents> {
    let tree = builder.tree;
    let manifest = without_measurements(&builder.manifest).to_json();
    let mut contents = Contents::from([
        (COMPILER.into(), verified_compiler(builder)?),
        (MANIFEST.into(), manifest.into_bytes()),
        ("NOTICE".into(), tree.read("runtime/NOTICE".as_ref())?),
    ]);
    for file in tree.source_files()? {
        contents.insert(Path::new("src").join(&file), tree.read(&file)?);
    }
    add_crates(builder, &mut contents)?;
    Ok(contents)
}

/// They stay packed, so that cargo checks them against `Cargo.lock` when it builds the driver.
fn add_crates(builder: &Builder, contents: &mut Contents) -> Result<()> {
    for (path, bytes) in builder.toolchain.vendored_crates(builder.tree)? {
        contents.insert(Path::new("src").join(tree::VENDOR).join(path), bytes);
    }
    let settings = contents.entry(Path::new("src").join(tree::CARGO_SETTINGS));
    settings.or_default().extend(tree::USE_VENDOR.as_bytes());
    Ok(())
}

/// No time, owner or permission of the tree's files reaches the archive.
pub fn pack(contents: &Contents, target: Target) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, bytes) in contents {
        let runs = path == Path::new(COMPILER) || bytes.starts_with(b"#!/");
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(if runs { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(TIME);
        archive.append_data(&mut header, Path::new(&top(target)).join(path), &bytes[..])?;
    }
    Ok(archive.into_inner()?.finish()?)
}

/// Reads an archive into memory. Nothing of it reaches the disk.
pub fn unpack(bytes: &[u8]) -> Result<Contents> {
    let mut plain = Vec::new();
    GzDecoder::new(bytes)
        .take(LARGEST)
        .read_to_end(&mut plain)?;
    ensure!((plain.len() as u64) < LARGEST, "it holds more than 1 GiB");
    let (mut contents, mut first_top) = (Contents::new(), None);
    for entry in tar::Archive::new(&plain[..]).entries()? {
        let mut entry = entry?;
        let (kind, name) = (entry.header().entry_type(), entry.path()?.into_owned());
        if kind.is_dir() {
            continue;
        }
        // Past any of these checks, `contents` would not be the files that `tar` unpacks.
        ensure!(kind.is_file(), "{name:?} is neither a file nor a folder");
        let mut parts = name.iter();
        let top = parts.next().map(OsStr::to_owned);
        ensure!(
            *first_top.get_or_insert(top.clone()) == top,
            "{name:?} is in another top folder than the first file"
        );
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        let earlier = contents.insert(parts.collect(), bytes);
        ensure!(earlier.is_none(), "it has {name:?} twice");
    }
    Ok(contents)
}

/// Drops what varies between two runs: times, memory, job counts and stage 0.
fn without_measurements(manifest: &Manifest) -> Manifest {
    let plain = |stage: &Stage| {
        let mut stage = Stage {
            seconds: 0.0,
            peak_rss_bytes: 0,
            reused: false,
            ..stage.clone()
        };
        stage.command.retain(|word| !word.starts_with("-j"));
        stage
    };
    let default_path = manifest.default_path.clone().map(|checks| DefaultPath {
        seconds: 0.0,
        reused: false,
        ..checks
    });
    Manifest {
        stages: manifest.llrl_stages().map(plain).collect(),
        from_host: manifest.from_host.as_ref().map(plain),
        default_path,
        ..manifest.clone()
    }
}
