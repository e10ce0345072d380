//! The table of what the compilers know of std, checked against std and between the twins.

use llrl_tests::{Scratch, llrl, root};

/// A row without a name stands for its whole module.
#[derive(Debug, PartialEq)]
struct Row {
    module: String,
    name: Option<String>,
    /// In lower case and without hyphens, so that it is the same in both twins.
    role: String,
}

/// The rows are the lines with a quoted module before `role_prefix`.
fn rows(path: &str, role_prefix: &str) -> Vec<Row> {
    let text = std::fs::read_to_string(root().join(path)).unwrap();
    let row = |line: &str| {
        let (key, role) = line.split_once(role_prefix)?;
        let mut quoted = key.split('"').skip(1).step_by(2).map(str::to_owned);
        let role = role.chars().filter(char::is_ascii_alphabetic);
        Some(Row {
            module: quoted.next()?,
            name: quoted.next(),
            role: role.collect::<String>().to_lowercase(),
        })
    };
    let rows: Vec<_> = text.lines().filter_map(row).collect();
    assert!(!rows.is_empty(), "{path}");
    rows
}

fn llrl_rows() -> Vec<Row> {
    rows("llrl-src/compiler/model/well_known.llrl", "well-known:")
}

#[test]
fn the_twins_have_the_same_rows_on_layouts_and_errors() {
    let mut expected = llrl_rows();
    // The rows of warnings and tools come last.
    let shared = expected.iter().take_while(|row| row.role != "testrunner");
    expected.truncate(shared.count());
    let found = rows("rust-stage0/src/model/well_known.rs", "WellKnown::");
    assert_eq!(found, expected);
}

fn is_declared(module: &str, name: Option<&str>) -> bool {
    let scratch = Scratch::with(&[("main.llrl", &format!("(import {module:?})\n"))]);
    let only = name.map(|name| format!("{module}:{name}"));
    let mut words = vec!["--emit", "resolved", "main.llrl"];
    if let Some(only) = &only {
        words.extend(["--only", only]);
    }
    scratch.compile(&llrl(), &words).status == Some(0)
}

#[test]
fn each_row_names_a_declaration() {
    for row in llrl_rows() {
        assert!(is_declared(&row.module, row.name.as_deref()), "{row:?}");
    }
    assert!(!is_declared("std/array", Some("<Header>")));
    assert!(!is_declared("std/no-such-module", None));
}
