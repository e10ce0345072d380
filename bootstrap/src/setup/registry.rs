//! Makes a *local registry* of cargo: a folder of packed crates, with an index.
//!
//! The index is derived from the crates' own manifests. Its format is in the Cargo Book, under
//! "Registry Index".

use super::crates::Crate;
use crate::files;
use anyhow::{Context, Result, bail};
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The files of a registry, by their paths in it.
pub type Registry = BTreeMap<PathBuf, Vec<u8>>;

/// A `Cargo.toml`, as `cargo package` has normalised it.
#[derive(Deserialize)]
struct Manifest {
    package: Package,
    #[serde(default)]
    features: BTreeMap<String, Vec<String>>,
    #[serde(flatten)]
    on_any_target: Dependencies,
    #[serde(default)]
    target: BTreeMap<String, Dependencies>,
}

#[derive(Deserialize)]
struct Package {
    links: Option<String>,
}

#[derive(Deserialize)]
struct Dependencies {
    #[serde(default)]
    dependencies: BTreeMap<String, Dependency>,
    #[serde(default, rename = "build-dependencies")]
    build_dependencies: BTreeMap<String, Dependency>,
    /// They are never built, but a feature may name one.
    #[serde(default, rename = "dev-dependencies")]
    dev_dependencies: BTreeMap<String, Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    version: String,
    package: Option<String>,
    #[serde(default)]
    features: Vec<String>,
    #[serde(default)]
    optional: bool,
    #[serde(rename = "default-features", alias = "default_features")]
    default_features: Option<bool>,
}

pub fn of(crates: Vec<Crate>) -> Result<Registry> {
    let mut registry = Registry::new();
    for packed in crates {
        let file_name = format!("{}.crate", packed.stem());
        let entry = index_entry(&packed).with_context(|| format!("cannot read {file_name}"))?;
        let versions = registry.entry(index_path(&packed.name)).or_default();
        versions.extend(format!("{entry}\n").bytes());
        registry.insert(file_name.into(), packed.bytes);
    }
    Ok(registry)
}

fn index_path(name: &str) -> PathBuf {
    let name = name.to_lowercase();
    let part = |start, length| String::from_iter(name.chars().skip(start).take(length));
    let folder = match name.len() {
        1 | 2 => name.len().to_string(),
        3 => format!("3/{}", part(0, 1)),
        _ => format!("{}/{}", part(0, 2), part(2, 2)),
    };
    Path::new("index").join(folder).join(name)
}

fn index_entry(packed: &Crate) -> Result<Value> {
    let manifest = manifest_of(packed)?;
    let mut dependencies = index_dependencies(&manifest.on_any_target, None);
    for (target, on_target) in &manifest.target {
        dependencies.extend(index_dependencies(on_target, Some(target)));
    }
    Ok(json!({
        "name": packed.name, "vers": packed.version, "cksum": files::sha256(&packed.bytes),
        "deps": dependencies, "features": manifest.features, "links": manifest.package.links,
    }))
}

fn index_dependencies(tables: &Dependencies, target: Option<&str>) -> Vec<Value> {
    let mut entries = Vec::new();
    for (kind, table) in [
        ("normal", &tables.dependencies),
        ("build", &tables.build_dependencies),
        ("dev", &tables.dev_dependencies),
    ] {
        entries.extend(table.iter().map(|(name, it)| {
            json!({
                "name": name, "package": it.package, "req": it.version, "features": it.features,
                "optional": it.optional, "default_features": it.default_features.unwrap_or(true),
                "target": target, "kind": kind,
            })
        }));
    }
    entries
}

fn manifest_of(packed: &Crate) -> Result<Manifest> {
    let wanted = Path::new(&packed.stem()).join("Cargo.toml");
    for entry in tar::Archive::new(GzDecoder::new(&packed.bytes[..])).entries()? {
        let mut entry = entry?;
        if entry.path()? == wanted {
            let mut text = String::new();
            entry.read_to_string(&mut text)?;
            return Ok(toml::from_str(&text)?);
        }
    }
    bail!("it has no Cargo.toml")
}
