//! What a macro shares with the compiler that runs it.
//!
//! A macro is compiled from the tree's std, but it runs inside the builder: it calls the builder's
//! runtime, and reads the builder's S-expressions. Where the two disagree on a signature or a layout,
//! the macro crashes or computes nonsense. So those declarations are compared before a build.

use crate::files;
use crate::tree::Tree;
use anyhow::Result;
use std::collections::BTreeMap;

const BUILTIN: &str = "llrl-src/builtin.llrl";
/// Stage 0's copy of the types in `SHARED_TYPES`.
pub const MIRROR: &str = "rust-stage0/src/macros/mirror.rs";
/// What a macro takes and what it returns.
const SHARED_TYPES: [&str; 2] = ["Sexp", "Result"];

/// Each declaration by its name, without comments and blanks.
pub type Fingerprint = BTreeMap<String, String>;

pub fn fingerprint(tree: &Tree) -> Result<Fingerprint> {
    let mut found = Fingerprint::new();
    for file in tree.files_of(&["runtime/src"])? {
        let text = code(&files::read(&tree.path(&file))?, "//");
        found.extend(runtime_functions(&text));
        // The structs of libc are the system's, and pass between no macro and the runtime.
        if !file.ends_with("libc.rs") {
            found.extend(c_structs(&text));
        }
    }
    let builtin = read(tree, BUILTIN, ";");
    for name in SHARED_TYPES {
        let constructors = constructors(&builtin, name);
        found.extend(constructors.map(|it| (name.to_owned(), it.join(" "))));
    }
    Ok(found)
}

/// The names that the two declare differently. A function that only one has is no danger: a macro
/// that needs it is not linked.
pub fn differences<'a>(builder: &'a Fingerprint, tree: &Fingerprint) -> Vec<&'a str> {
    let differing = builder
        .iter()
        .filter(|(name, then)| tree.get(*name).is_some_and(|now| now != *then));
    differing.map(|(name, _)| name.as_str()).collect()
}

pub fn is_mirrored(name: &str) -> bool {
    SHARED_TYPES.contains(&name)
}

/// Whether stage 0 numbers the constructors of `Sexp` otherwise than the tree does.
pub fn mirror_has_other_tags(tree: &Tree) -> bool {
    let ours = constructors(&read(tree, BUILTIN, ";"), "Sexp");
    let (Some(ours), Some(theirs)) = (ours, variants(&read(tree, MIRROR, "//"), "Sexp")) else {
        return false;
    };
    let bare_name = |constructor: &String| {
        let name = constructor.trim_start_matches('(').split([' ', ')']).next();
        let name = name.unwrap_or_default().trim_start_matches("sexp:");
        name.replace('-', "")
    };
    let ours: Vec<String> = ours.iter().map(bare_name).collect();
    // A few have another name in Rust.
    let is_moved = |(tag, name)| {
        theirs
            .iter()
            .position(|it| it == name)
            .is_some_and(|it| it != tag)
    };
    ours.len() != theirs.len() || ours.iter().enumerate().any(is_moved)
}

fn read(tree: &Tree, file: &str, comment: &str) -> String {
    code(&std::fs::read(tree.path(file)).unwrap_or_default(), comment)
}

/// The text on one line, without comments, and with one blank between words.
fn code(bytes: &[u8], comment: &str) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines = text.lines().filter_map(|line| line.split(comment).next());
    lines
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Splits at each `separator` outside brackets, up to the first bracket that closes none.
fn items(text: &str, separator: char) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        if depth < 0 || (depth == 0 && character == separator) {
            items.push(text[start..at].trim());
            start = at + 1;
        }
        if depth < 0 {
            break;
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

fn identifier(text: &str) -> &str {
    let end = text.find(|it: char| !it.is_alphanumeric() && it != '_');
    &text[..end.unwrap_or(text.len())]
}

/// The names of parameters count, since two of one type may have changed places.
fn runtime_functions(text: &str) -> impl Iterator<Item = (String, String)> {
    let declarations = text.split("extern \"C\" fn ").skip(1);
    declarations
        .filter(|it| it.starts_with("llrt_"))
        .map(|rest| {
            let signature = rest.split('{').next().unwrap_or_default();
            let signature = signature.replace(' ', "").replace(",)", ")");
            (identifier(rest).to_owned(), signature)
        })
}

fn c_structs(text: &str) -> impl Iterator<Item = (String, String)> {
    text.split("#[repr(C)]").skip(1).filter_map(|rest| {
        let rest = rest.split_once("struct ")?.1;
        let fields = items(rest.split_once('{')?.1, ',');
        Some((
            identifier(rest).to_owned(),
            fields.join(",").replace("pub ", ""),
        ))
    })
}

/// Those of a `value-data`, as they are written.
fn constructors(builtin: &str, name: &str) -> Option<Vec<String>> {
    let mut declarations = builtin.split("(value-data ").skip(1);
    let declaration = declarations.find(|it| identifier(it.trim_start_matches('(')) == name)?;
    let constructors = items(declaration, ' ').into_iter().skip(1);
    Some(constructors.map(str::to_owned).collect())
}

/// The names of those of an `enum`, in lower case.
fn variants(rust: &str, name: &str) -> Option<Vec<String>> {
    let body = rust.split_once(&format!("enum {name} {{"))?.1;
    let names = items(body, ',').into_iter().map(identifier);
    Some(names.map(str::to_lowercase).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The declarations are found by their text, so a new way to write them must fail here.
    #[test]
    fn it_finds_all_that_this_tree_declares() {
        let tree = Tree::find(None).unwrap();
        let found = fingerprint(&tree).unwrap();
        assert!(found["Sexp"].contains("(sexp:bool Bool) (sexp:symbol String)"));
        assert_eq!(found["Result"], "(err E) (ok T)");
        assert!(found.contains_key("Str") && found.contains_key("Parsed"));
        let mut named = 0;
        for file in tree.files_of(&["llrl-src/std"]).unwrap() {
            let text = std::fs::read_to_string(tree.path(file)).unwrap();
            for name in text.split('"').filter(|it| it.starts_with("llrt_")) {
                assert!(found.contains_key(name), "no signature of {name}");
                named += 1;
            }
        }
        assert!(named > 0);
        let mirrored = variants(&read(&tree, MIRROR, "//"), "Sexp").unwrap();
        assert!(mirrored.contains(&"cons".into()) && !mirror_has_other_tags(&tree));
    }
}
