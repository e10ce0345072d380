//! Which module of std exports a name, for the help of a diagnostic.
//!
//! Analysing all of std would take too long, so this only looks at the text. It misses a name that
//! a macro declares and a wildcard exports.

use std::collections::HashMap;

use super::header::parse_header;
use super::loader::Inputs;
use crate::base::Name;
use crate::base::span::Sources;
use crate::read::preprocess::preprocess;
use crate::read::reader::read_file;
use crate::read::sexp::{Syntax, list_items, symbol_name};

/// Modules that only serve or gather the others.
const UNLISTED: [&str; 3] = ["std/boot/", "std/internal/", "std/prelude"];

/// A module that declares a name is preferred to one that passes it on.
pub fn std_exporters(inputs: &Inputs) -> HashMap<Name, Name> {
    let mut exporters = HashMap::new();
    for (file_name, bytes) in &inputs.embedded {
        if UNLISTED.iter().any(|prefix| file_name.starts_with(prefix)) {
            continue;
        }
        let path: Name = file_name.trim_end_matches(".llrl").into();
        let Ok((file, data)) = read_file(&mut Sources::default(), file_name.into(), bytes) else {
            continue;
        };
        let forms = preprocess(file, &data, &inputs.features, &mut Vec::new());
        let declared: Vec<_> = forms.iter().flat_map(declared_names).collect();
        for item in parse_header(&path, file, &forms, &mut Vec::new()).exports {
            for name in declared.iter().filter_map(|name| item.rename(name)) {
                exporters.insert(name, path.clone());
            }
            if !item.is_pattern() {
                exporters.entry(item.new).or_insert_with(|| path.clone());
            }
        }
    }
    exporters
}

fn declared_names(form: &Syntax) -> Vec<Name> {
    let items = list_items(form).unwrap_or_default();
    let count = match items
        .first()
        .and_then(|head| symbol_name(head))
        .map_or("", |name| name)
    {
        "data" | "value-data" | "c-data" | "class" | "sealed-class" => items.len(),
        "function"
        | "transparent-function"
        | "macro"
        | "c-function"
        | "builtin-op"
        | "builtin-type"
        | "type-alias"
        | "instance" => 1,
        _ => 0,
    };
    items
        .iter()
        .skip(1)
        .take(count)
        .filter_map(|part| leading_name(part))
        .collect()
}

fn leading_name(form: &Syntax) -> Option<Name> {
    let Some(items) = list_items(form) else {
        return symbol_name(form).cloned();
    };
    match symbol_name(items.first()?).map_or("", |name| name) {
        "annotate" | "function" | "transparent-function" => leading_name(items.get(1)?),
        "where" => None,
        _ => leading_name(items[0]),
    }
}
