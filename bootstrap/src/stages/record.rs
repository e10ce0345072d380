//! What a finished build leaves beside its product, so that a later run can reuse it.

use super::manifest::Stage;
use crate::files;
use crate::tree::Tree;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::Path;

const NAME: &str = "record.json";

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub inputs_sha256: String,
    pub stage: Stage,
}

impl Record {
    /// The record of the llrl stage that `executable` is.
    pub fn beside(executable: &Path) -> Option<Record> {
        Record::load(executable.parent()?).filter(|record| record.stage.stage > 0)
    }

    /// The record in `folder`, if its product is still as it was built.
    pub fn of_intact(tree: &Tree, folder: &Path) -> Option<Record> {
        let record = Record::load(folder)?;
        let hash = files::sha256_of_file(&tree.path(&record.stage.path)).ok()?;
        (hash == record.stage.sha256).then_some(record)
    }

    fn load(folder: &Path) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(folder.join(NAME)).ok()?).ok()
    }

    pub fn save(folder: &Path, inputs_sha256: String, stage: &Stage) -> Result<()> {
        let record = Record {
            inputs_sha256,
            stage: stage.clone(),
        };
        files::write_atomically(&folder.join(NAME), &serde_json::to_vec(&record)?, 0o644)
    }

    pub fn remove(folder: &Path) -> Result<()> {
        files::remove(&folder.join(NAME))
    }
}
