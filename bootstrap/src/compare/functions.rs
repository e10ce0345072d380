//! Which functions have other code in two builds of one program.
//!
//! One changed function moves or renumbers most others, so plain bytes would name nearly all.

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The largest alignment of a symbol that marks the end of a section.
const END_ALIGNMENT: u64 = 8;

/// A function with its size on each side: in bytes, or in lines of IR. A side may lack it.
#[derive(Serialize)]
pub struct Changed {
    pub name: String,
    pub sizes: [Option<usize>; 2],
}

/// Those whose size changed most come first.
fn changed<T>(
    sides: [&BTreeMap<&str, T>; 2],
    size: impl Fn(&T) -> usize,
    is_same: impl Fn(&T, &T) -> bool,
) -> Vec<Changed> {
    let names: BTreeSet<&str> = sides.iter().flat_map(|it| it.keys().copied()).collect();
    let mut changed = Vec::new();
    for name in names {
        let bodies = sides.map(|side| side.get(name));
        if !matches!(bodies, [Some(old), Some(new)] if is_same(old, new)) {
            changed.push(Changed {
                name: name.to_owned(),
                sizes: bodies.map(|body| body.map(&size)),
            });
        }
    }
    changed.sort_by_key(|function| {
        let [old, new] = function.sizes.map(Option::unwrap_or_default);
        std::cmp::Reverse(old.abs_diff(new))
    });
    changed
}

/// In two texts of LLVM IR.
pub fn in_ir(texts: [&str; 2]) -> Vec<Changed> {
    let [old, new] = texts.map(definitions);
    changed([&old, &new], Vec::len, |old, new| old == new)
}

fn definitions(text: &str) -> BTreeMap<&str, Vec<String>> {
    let (mut functions, mut lines) = (BTreeMap::new(), text.lines());
    while let Some(head) = lines.find(|line| line.starts_with("define ")) {
        let symbol = head.split_once('@').map_or(head, |(_, rest)| rest);
        let name = match symbol.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => symbol.split('(').next(),
        };
        let body = std::iter::once(head).chain(lines.by_ref().take_while(|line| *line != "}"));
        functions.insert(name.unwrap_or(head), body.map(without_ordinals).collect());
    }
    functions
}

/// Constants (`@7`) and metadata (`!7`) are counted through a whole unit.
fn without_ordinals(line: &str) -> String {
    let pieces = line.split_inclusive(['@', '!']);
    pieces
        .map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_digit()))
        .collect()
}

/// In two executables. Anything else has no functions.
pub fn in_executables(files: [&[u8]; 2]) -> Vec<Changed> {
    let [Ok(old), Ok(new)] = files.map(Executable::parse) else {
        return Vec::new();
    };
    let size = |bodies: &Vec<Body>| bodies.iter().map(|body| body.code.len()).sum();
    changed([&old.functions, &new.functions], size, |a, b| {
        let mut pairs = a.iter().zip(b);
        a.len() == b.len() && pairs.all(|(a, b)| is_same_code([(&old, a), (&new, b)]))
    })
}

struct Body<'a> {
    address: u64,
    code: &'a [u8],
}

#[derive(Default)]
struct Executable<'a> {
    /// Local functions may share a name.
    functions: BTreeMap<&'a str, Vec<Body<'a>>>,
    /// The name of the function that starts at an address. Of several names, the first in order.
    starts: BTreeMap<u64, &'a str>,
    /// The addresses of data, and of the stubs for shared libraries. The linker's symbols for the end
    /// of a section, such as `_end`, may be aligned to just past it.
    data: Vec<Range<u64>>,
}

impl<'a> Executable<'a> {
    fn parse(bytes: &'a [u8]) -> object::Result<Executable<'a>> {
        let (file, mut executable) = (object::File::parse(bytes)?, Executable::default());
        for symbol in file.symbols().filter(|it| it.kind() == SymbolKind::Text) {
            let Some(index) = symbol.section_index() else {
                continue;
            };
            let (name, address) = (symbol.name()?, symbol.address());
            let code = file
                .section_by_index(index)?
                .data_range(address, symbol.size())?;
            let code = code.unwrap_or_default();
            let bodies = executable.functions.entry(name).or_default();
            bodies.push(Body { address, code });
            let first = executable.starts.entry(address).or_insert(name);
            *first = name.min(first);
        }
        for section in file.sections().filter(|it| it.address() > 0) {
            let (name, start) = (section.name()?, section.address());
            if section.kind() != SectionKind::Text || name.starts_with(".plt") {
                executable
                    .data
                    .push(start..start + section.size() + END_ALIGNMENT);
            }
        }
        Ok(executable)
    }

    /// Where the four bytes at `offset` lead if they are a displacement: to a function, or to any data.
    fn target(&self, body: &Body, offset: usize) -> Option<&'a str> {
        let field = body.code.get(offset..)?.first_chunk()?;
        let end = body.address + offset as u64 + 4;
        let address = end.checked_add_signed(i32::from_le_bytes(*field).into())?;
        let is_data = self.data.iter().any(|range| range.contains(&address));
        (self.starts.get(&address).copied()).or(is_data.then_some("(data)"))
    }
}

/// Whether each differing byte is in a displacement that leads to the same place on both sides.
/// The linker has left no relocations, so any four bytes that could be one are taken for one.
fn is_same_code(sides: [(&Executable, &Body); 2]) -> bool {
    let [old, new] = sides.map(|(_, body)| body.code);
    let has_moved = |offset: usize| {
        let [old, new] = sides.map(|(executable, body)| executable.target(body, offset));
        old.is_some() && old == new
    };
    old.len() == new.len()
        && (0..old.len()).all(|at| old[at] == new[at] || (at.saturating_sub(3)..=at).any(has_moved))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process;

    fn names(changed: Vec<Changed>) -> Vec<String> {
        changed.into_iter().map(|it| it.name).collect()
    }

    #[test]
    fn a_function_that_is_only_renumbered_has_not_changed() {
        let ir = |ordinal: u32, value: u32| {
            format!(
                "define void @\"~/a:same\"() !dbg !{ordinal} {{\n  call void @f(ptr @{ordinal})\n}}\n\
                 define i32 @other() {{\n  ret i32 {value}\n}}\n"
            )
        };
        assert_eq!(names(in_ir([&ir(9, 1), &ir(10, 2)])), ["other"]);
    }

    #[test]
    fn a_function_that_has_only_moved_has_not_changed() {
        let folder = tempfile::tempdir().unwrap();
        let build = |growth: &str, constant: u32, callee: &str| {
            let source = format!(
                "#include <stdio.h>\nint count;\nint first(void) {{ return 1; }}\n\
                 int grows(void) {{ {growth} return 2; }}\n\
                 int constant(void) {{ return {constant}; }}\n\
                 int calls(void) {{ return {callee}(); }}\n\
                 int main(void) {{ puts(\"text\"); return first() + count; }}\n"
            );
            std::fs::write(folder.path().join("main.c"), source).unwrap();
            let mut cc = std::process::Command::new("cc");
            process::succeed(cc.arg("main.c").current_dir(&folder)).unwrap();
            std::fs::read(folder.path().join("a.out")).unwrap()
        };
        let (old, new) = (build("", 5, "first"), build("count++;", 6, "grows"));
        assert_eq!(
            names(in_executables([&old, &new])),
            ["grows", "calls", "constant"]
        );
    }
}
