//! An in-toto statement with SLSA v1 provenance. It holds only what the driver saw: it is not signed,
//! and names no host, repository or time.

use super::archive::TOP;
use crate::stages::manifest::Manifest;
use anyhow::{Context, Result};
use serde_json::{Value, json};

fn resource(name: &str, sha256: &str) -> Value {
    json!({ "name": name, "digest": { "sha256": sha256 } })
}

pub fn statement(manifest: &Manifest, archive: &str, sha256: &str) -> Result<String> {
    let compiler = manifest.stage(2).context("a release has a stage 2")?;
    let identity = &manifest.identity;
    let mut dependencies = vec![resource("sources", &manifest.source_sha256)];
    dependencies.extend(identity.files.iter().map(|(name, it)| resource(name, it)));
    let mut byproducts = Vec::new();
    byproducts.extend(
        manifest
            .runtime_sha256
            .iter()
            .map(|it| resource("runtime", it)),
    );
    for stage in manifest.llrl_stages() {
        let name = format!("stage {}", stage.stage);
        byproducts.push(resource(&name, &stage.sha256));
        let code = stage.code_sha256.iter();
        byproducts.extend(code.map(|it| resource(&format!("code of {name}"), it)));
    }
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [
            resource(archive, sha256),
            resource(&format!("{TOP}/bin/llrl"), &compiler.sha256),
        ],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": "urn:llrl:dist:v1",
                "externalParameters": {
                    "pinned": identity.pinned,
                    "environment": identity.settings,
                },
                "internalParameters": {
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
    });
    Ok(format!("{statement:#}\n"))
}
