//! The sections and symbols in which two executables differ.

use object::{Object, ObjectSection, ObjectSymbol};
use std::collections::{BTreeMap, BTreeSet};

const SHOWN_NAMES: usize = 20;

/// The bytes under each name. Local symbols may share one.
type Named<'a> = BTreeMap<&'a str, Vec<&'a [u8]>>;

#[derive(Default)]
pub struct Parts<'a> {
    pub sections: Named<'a>,
    pub symbols: Named<'a>,
}

impl<'a> Parts<'a> {
    pub fn of(bytes: &'a [u8]) -> object::Result<Parts<'a>> {
        let file = object::File::parse(bytes)?;
        let mut parts = Parts::default();
        for section in file.sections() {
            parts
                .sections
                .entry(section.name()?)
                .or_default()
                .push(section.data()?);
        }
        for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
            if let Some(index) = symbol.section_index() {
                let data = file
                    .section_by_index(index)?
                    .data_range(symbol.address(), symbol.size())?;
                parts
                    .symbols
                    .entry(symbol.name()?)
                    .or_default()
                    .push(data.unwrap_or_default());
            }
        }
        Ok(parts)
    }
}

/// Those that changed in size come first: the others often differ only in shifted addresses.
pub fn differing<'a>(a: &Named<'a>, b: &Named<'a>) -> Vec<&'a str> {
    let names: BTreeSet<&str> = a.keys().chain(b.keys()).copied().collect();
    let mut names: Vec<&str> = names
        .into_iter()
        .filter(|name| a.get(name) != b.get(name))
        .collect();
    let size = |parts: &Named, name: &str| {
        parts
            .get(name)
            .map(|all| all.iter().map(|bytes| bytes.len()).sum::<usize>())
    };
    names.sort_by_key(|name| size(a, name) == size(b, name));
    names
}

pub fn listing(what: &str, names: &[&str]) -> String {
    let mut text = format!("{what} that differ: {}\n", names.len());
    text.extend(
        names
            .iter()
            .take(SHOWN_NAMES)
            .map(|name| format!("  {name}\n")),
    );
    if names.len() > SHOWN_NAMES {
        text += "  …\n";
    }
    text
}
