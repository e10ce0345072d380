//! The interface of std: its exact exports, what its macros say about a malformed use, and which
//! files count as a macro's inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use llrl_tests::{Scratch, root, twins};

type Names = BTreeSet<String>;

/// Expands the braces and the `@` references of one word of `std-exports.txt`.
fn expand(word: &str, entries: &BTreeMap<String, Names>) -> Vec<String> {
    let Some((before, rest)) = word.split_once('{') else {
        return match word.strip_prefix('@') {
            Some(entry) => entries[entry].iter().cloned().collect(),
            None => vec![word.to_string()],
        };
    };
    let (choices, after) = rest.split_once('}').expect("a brace is not closed");
    choices
        .split(',')
        .flat_map(|choice| expand(choice, entries))
        .flat_map(|choice| expand(&format!("{before}{choice}{after}"), entries))
        .collect()
}

fn expected_exports() -> BTreeMap<String, Names> {
    let text = include_str!("../std-exports.txt").replace("\n ", " ");
    let mut entries = BTreeMap::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        let Some(entry) = words.next() else { continue };
        let mut names = Names::new();
        for word in words {
            match word.strip_prefix('~') {
                None => names.extend(expand(word, &entries)),
                Some(word) => {
                    for name in expand(word, &entries) {
                        assert!(names.remove(&name), "{entry} has no {name} to take out");
                    }
                }
            }
        }
        entries.insert(entry.to_string(), names);
    }
    entries.retain(|entry, _| entry.contains('/'));
    entries
}

fn public_modules(folder: &Path, path: &str) -> Names {
    let mut modules = Names::new();
    for entry in folder.read_dir().unwrap() {
        let file = entry.unwrap().path();
        let path = format!("{path}/{}", file.file_stem().unwrap().display());
        if !file.is_dir() {
            modules.insert(path);
        } else if path != "std/internal" {
            modules.extend(public_modules(&file, &path));
        }
    }
    modules
}

/// The names in a `types` dump, whose lines look like `(function name ...)` or `(type (Name ...))`.
fn declared_names(dump: &str) -> Names {
    let declarations = dump.lines().filter(|line| line.starts_with('('));
    declarations
        .filter_map(|line| line.split(' ').nth(1))
        .map(|word| word.trim_matches(['(', ')']).to_string())
        .collect()
}

fn words<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| format!("\n{name}")).collect()
}

#[test]
fn the_list_covers_every_public_module() {
    let expected = expected_exports();
    let listed: Names = expected.keys().cloned().collect();
    assert_eq!(listed, public_modules(&root().join("llrl-src/std"), "std"));
    let sizes = [0, 1, 2].map(|stage| expected[&format!("std/prelude/stage-{stage}")].len());
    assert_eq!(sizes, [27, 270, 899]);
}

/// A probe imports the listed names one by one, which fails if one is missing. It also imports all
/// and declares every other name that std has, which is a duplicate if that is exported too.
#[test]
fn modules_export_exactly_the_listed_names() {
    let expected = expected_exports();
    let imports: String = expected
        .keys()
        .map(|path| format!("(import {path:?})\n"))
        .collect();
    for twin in twins() {
        let scratch = Scratch::with(&[("all.llrl", &imports)]);
        let dump = scratch.compile(&twin, &["--emit", "types", "--emit-all", "all.llrl"]);
        let everything = declared_names(dump.succeeds());
        let mut arguments = vec!["--check".to_string()];
        for (path, names) in &expected {
            assert!(names.is_subset(&everything), "{:?}", names - &everything);
            // With a prefix, since a declaration may take a name that the prelude has.
            let others: Names = (&everything - names)
                .iter()
                .map(|it| format!("p/{it}"))
                .collect();
            let (listed, others) = (words(names), words(&others));
            let probe = format!(
                "(no-implicit-std)\n(import {path:?} [p/_ _] {listed})\n(data Probe {others})\n"
            );
            let file = format!("{path}.llrl").replace('/', "-");
            scratch.write(&file, probe);
            arguments.push(file);
        }
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        scratch.compile(&twin, &arguments).succeeds();
    }
}

#[test]
fn a_malformed_use_of_a_macro_is_a_macro_error_at_its_line() {
    let source = include_str!("../malformed-macro-uses.llrl");
    let uses = source
        .lines()
        .zip(1..)
        .filter(|(line, _)| line.starts_with('(') && !line.starts_with("(import"));
    let expected: Vec<_> = uses
        .map(|(_, number)| ("macro".to_string(), number))
        .collect();
    for twin in twins() {
        let scratch = Scratch::with(&[("main.llrl", source)]);
        let run = scratch.compile(&twin, &["--check", "--error-format", "json", "main.llrl"]);
        let place = |line: &str| {
            let error: serde_json::Value = serde_json::from_str(line).unwrap();
            assert!(
                !error["message"].as_str().unwrap().contains("panic"),
                "{line}"
            );
            (
                error["code"].as_str().unwrap().to_string(),
                error["line"].as_u64().unwrap(),
            )
        };
        assert_eq!(run.stderr.lines().map(place).collect::<Vec<_>>(), expected);
        assert_eq!(run.status, Some(1));
    }
}

#[test]
fn a_file_that_a_macro_reads_through_std_is_a_dependency() {
    let reader = r#"(import "std/fs" _) (import "std/posix" read-whole-file) (export look)
        (macro (look s)
          (read-file! "text.in")
          (read-file-bytes! "bytes.in")
          (read-lines! "lines.in")
          (file-status! "status.in")
          (read-whole-file "posix.in")
          (write-file! "written.out" "")
          (ok 'unit))"#;
    let inputs = ["text.in", "bytes.in", "lines.in", "status.in", "posix.in"];
    for twin in twins() {
        let main = "(import \"~/reader\" _) (look)";
        let scratch = Scratch::with(&[("reader.llrl", reader), ("main.llrl", main)]);
        for input in inputs {
            scratch.write(input, "");
        }
        let arguments = ["main.llrl", "-o", "app", "--dep-file", "app.d"];
        scratch.compile(&twin, &arguments).succeeds();
        let listed = String::from_utf8(scratch.read("app.d")).unwrap();
        assert!(
            inputs.iter().all(|input| listed.contains(input)),
            "{listed}"
        );
        assert!(!listed.contains("written.out"), "{listed}");
    }
}
