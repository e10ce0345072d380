//! An in-toto statement with SLSA v1 provenance. It holds only what the driver saw, and names no
//! host, repository or time.

use super::archive;
use crate::process;
use crate::setup::Identity;
use crate::stages::Builder;
use crate::stages::manifest::{Fixpoint, Manifest};
use crate::target::Target;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const TYPE: &str = "https://in-toto.io/Statement/v1";
const BUILD_TYPE: &str = "urn:llrl:dist:v1";
/// The name of the first of the dependencies. The others are the files of the toolchain.
const SOURCES: &str = "sources";

fn resource(name: &str, sha256: &str) -> Value {
    json!({ "name": name, "digest": { "sha256": sha256 } })
}

/// The commit that the tree is a checkout of, if nothing in it has changed or been added.
pub fn clean_commit(builder: &Builder) -> Option<String> {
    let git = |words: &str| {
        let mut git = builder.toolchain.command("git");
        process::succeed(git.args(words.split(' ')).current_dir(&builder.tree.root)).ok()
    };
    let is_top = git("rev-parse --show-prefix")?.trim_ascii().is_empty();
    let is_unchanged = git("status --porcelain --untracked-files=no")?.is_empty();
    // A file that git ignores is still built from and packed.
    let listing = git("ls-files -z")?;
    let names = listing.split(|byte| *byte == 0).map(OsStr::from_bytes);
    let tracked: BTreeSet<_> = names.map(Path::new).collect();
    let sources = builder.tree.source_files().ok()?;
    let is_whole = sources.iter().all(|file| tracked.contains(file.as_path()));
    let commit = String::from_utf8(git("rev-parse --verify HEAD")?).ok()?;
    (is_top && is_unchanged && is_whole).then(|| commit.trim().to_owned())
}

pub fn statement(manifest: &Manifest, archive_sha256: &str, commit: Option<&str>) -> Result<Value> {
    let compiler = manifest.stage(2).context("a release has a stage 2")?;
    let (identity, top) = (&manifest.identity, archive::top(manifest.target));
    let mut dependencies = vec![resource(SOURCES, &manifest.source_sha256)];
    if let Some(commit) = commit {
        dependencies[0]["digest"]["gitCommit"] = commit.into();
    }
    dependencies.extend(identity.files.iter().map(|(name, it)| resource(name, it)));
    let runtime = manifest.runtime_sha256.iter();
    let mut byproducts: Vec<_> = runtime.map(|it| resource("runtime", it)).collect();
    for stage in manifest.llrl_stages() {
        let name = format!("stage {}", stage.stage);
        byproducts.push(resource(&name, &stage.sha256));
        let code = stage.code_sha256.iter();
        byproducts.extend(code.map(|it| resource(&format!("code of {name}"), it)));
    }
    let checks = manifest.default_path.iter();
    byproducts.extend(checks.map(|it| resource("chibi's compiler", &it.sha256)));
    Ok(json!({
        "_type": TYPE,
        "subject": [
            resource(&format!("{top}.tar.gz"), archive_sha256),
            resource(&format!("{top}/bin/llrl"), &compiler.sha256),
        ],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": BUILD_TYPE,
                "externalParameters": {
                    "target": manifest.target,
                    "pinned": identity.pinned,
                    "environment": identity.settings,
                },
                "internalParameters": {
                    "format": manifest.format,
                    "fixpoint": manifest.fixpoint,
                    "toolchain": identity.versions,
                },
                "resolvedDependencies": dependencies,
            },
            "runDetails": {
                "builder": {
                    "id": "urn:llrl:llrl-bootstrap",
                    "version": { "llrl-bootstrap": env!("CARGO_PKG_VERSION") },
                },
                "byproducts": byproducts,
            },
        },
    }))
}

pub fn is_statement(json: &Value) -> bool {
    json["_type"] == TYPE
}

/// What a statement or a manifest says about the way that its compiler was made.
pub struct Recipe {
    /// That of the manifest.
    pub format: u64,
    pub target: Target,
    pub source_sha256: String,
    pub commit: Option<String>,
    pub identity: Identity,
    pub fixpoint: Fixpoint,
    pub has_stage3: bool,
    pub code_sha256: Option<String>,
}

impl Recipe {
    pub fn of_manifest(manifest: &Manifest) -> Recipe {
        Recipe {
            format: manifest.format,
            target: manifest.target,
            source_sha256: manifest.source_sha256.clone(),
            commit: None,
            identity: manifest.identity.clone(),
            fixpoint: manifest.fixpoint,
            has_stage3: manifest.stage(3).is_some(),
            code_sha256: manifest.code_sha256().map(str::to_owned),
        }
    }

    pub fn of_statement(statement: &Value) -> Result<Recipe> {
        let definition = &statement["predicate"]["buildDefinition"];
        ensure!(
            definition["buildType"] == BUILD_TYPE,
            "its buildType is not {BUILD_TYPE}"
        );
        let external = &definition["externalParameters"];
        let internal = &definition["internalParameters"];
        let dependencies = &definition["resolvedDependencies"];
        let mut files = hashes_in(dependencies).context("it has no list of dependencies")?;
        let byproducts = hashes_in(&statement["predicate"]["runDetails"]["byproducts"]);
        let mut byproducts = byproducts.context("it has no list of byproducts")?;
        let commit = dependencies[0]["digest"]["gitCommit"].as_str();
        let target: Option<Target> = serde_json::from_value(external["target"].clone())?;
        Ok(Recipe {
            // Statements began with format 2, and did not name it then.
            format: internal["format"].as_u64().unwrap_or(2),
            target: target.unwrap_or_default(),
            source_sha256: files.remove(SOURCES).context("it names no sources")?,
            commit: commit.map(str::to_owned),
            identity: serde_json::from_value(json!({
                "pinned": external["pinned"],
                "environment": external["environment"],
                "toolchain": internal["toolchain"],
                "toolchain_sha256": files,
            }))?,
            fixpoint: serde_json::from_value(internal["fixpoint"].clone())?,
            has_stage3: byproducts.contains_key("stage 3"),
            code_sha256: byproducts.remove("code of stage 2"),
        })
    }
}

/// The hashes of a list of resources, by their names.
fn hashes_in(resources: &Value) -> Option<BTreeMap<String, String>> {
    let entry = |it: &Value| {
        let (name, sha256) = (it["name"].as_str()?, it["digest"]["sha256"].as_str()?);
        Some((name.to_owned(), sha256.to_owned()))
    };
    resources.as_array()?.iter().map(entry).collect()
}
