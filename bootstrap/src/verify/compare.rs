//! Finds what differs between our build and someone else's file. Each side becomes named values.

use crate::files;
use crate::release::archive::Contents;
use crate::setup::Identity;
use crate::stages::manifest::FORMAT;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

type Values = BTreeMap<String, String>;

/// One thing that is not here as the file has it.
pub struct Difference {
    pub what: String,
    pub here: String,
    pub there: String,
}

/// The values that differ, or that only one side has. A file of an earlier `format` may lack some.
pub fn differences(ours: &Values, theirs: &Values, format: u64) -> Vec<Difference> {
    let difference = |name: &String| {
        let [here, there] = [ours, theirs].map(|all| all.get(name));
        let shown = |value: Option<&String>| value.map_or("(none)", |it| it).to_owned();
        (here != there).then(|| Difference {
            what: name.clone(),
            here: shown(here),
            there: shown(there),
        })
    };
    let required = ours.keys().filter(|_| format == FORMAT);
    let names: BTreeSet<_> = required.chain(theirs.keys()).collect();
    names.into_iter().filter_map(difference).collect()
}

pub fn parts_of(toolchain: &Identity) -> Values {
    let mut parts = toolchain.versions.clone();
    let files = toolchain.files.iter();
    parts.extend(files.map(|(name, hash)| (format!("the hash of {name}"), hash.clone())));
    let settings = toolchain.settings.iter();
    parts.extend(settings.map(|(name, value)| (format!("${name}"), value.clone())));
    parts.insert("--pinned".into(), toolchain.pinned.to_string());
    parts
}

pub fn hashes_of(archive: &Contents) -> Values {
    let entry = |(path, bytes): (&PathBuf, &Vec<u8>)| (format!("{path:?}"), files::sha256(bytes));
    archive.iter().map(entry).collect()
}

/// Each value in `json` that holds no other, by its JSON pointer.
pub fn fields_of(json: &Value) -> Values {
    let children: Vec<(String, &Value)> = match json {
        Value::Object(map) => map.iter().map(|(key, it)| (key.clone(), it)).collect(),
        Value::Array(items) => (0..).map(|index| format!("{index}")).zip(items).collect(),
        _ => Vec::new(),
    };
    if children.is_empty() {
        return BTreeMap::from([(String::new(), json.to_string())]);
    }
    let mut fields = BTreeMap::new();
    for (key, child) in children {
        let key = key.replace('~', "~0").replace('/', "~1");
        let below = fields_of(child).into_iter();
        fields.extend(below.map(|(pointer, value)| (format!("/{key}{pointer}"), value)));
    }
    fields
}
