//! The checks of the default path, with the real compilers.

use super::edits::{CHIBI_COMPARES_WRONGLY, LINKER_STARTS_WRONGLY};
use super::release::Verified;
use super::{DRIVER, copy, original, read, run, scratch, stage0};
use llrl_bootstrap::default_path::operations::{self, TABLE};
use std::collections::BTreeSet;

/// The strings on those lines of a file for which `is_wanted` holds.
fn strings_in(file: &str, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let text = read(&original(), file);
    let lines = text.lines().filter(|line| is_wanted(line.trim_start()));
    let strings = lines.flat_map(|line| line.split('"').skip(1).step_by(2));
    strings.map(str::to_owned).collect()
}

/// The twin's table is laid out otherwise, so it shows whether ours is read rightly.
#[test]
fn the_driver_finds_every_builtin_op() {
    let twin = read(&original(), "rust-stage0/src/specialize/builtin_table.rs");
    let arms = twin.lines().filter_map(|line| line.split_once(" => "));
    let patterns = arms.flat_map(|(pattern, _)| pattern.split('"').skip(1).step_by(2));
    let expected: BTreeSet<_> = patterns.chain(["field.store."]).collect();
    let table = read(&original(), TABLE);
    let ops = operations::ops_in(&table).unwrap();
    assert_eq!(
        ops.iter().map(|op| op.name).collect::<BTreeSet<_>>(),
        expected
    );
}

/// An operation of the IR need not have a builtin op, so the table alone does not show this.
#[test]
fn the_program_has_every_operation_of_the_ir() {
    let (tree, folder) = (original(), scratch("operations"));
    let program = operations::program(&read(&tree, TABLE)).unwrap();
    std::fs::write(folder.join("main.llrl"), program).unwrap();
    // `split` removes some operations, and makes others.
    let dumps = ["--dump-after escape", "--emit lowered"]
        .map(|dump| run(&folder, stage0(), &format!("-g {dump} main.llrl")));
    let exits = ["tail call ", "tail call-closure", "unreachable"];
    let lines = dumps
        .iter()
        .flat_map(|it| it.ends(0, &exits).stdout.lines());
    let heads = lines.filter_map(|line| line.split_once(" = ")?.1.split([' ', '[', '(']).next());
    let heads: BTreeSet<_> = heads.collect();
    // A comparison is printed as its relation, a dot and its domain.
    let found: BTreeSet<_> = heads
        .iter()
        .flat_map(|it| it.split('.').chain([*it]))
        .collect();

    let is_clause = |line: &str| line.starts_with('[');
    let mut names = strings_in("llrl-src/compiler/specialize/operators.llrl", is_clause);
    let is_operation = |line: &str| line.starts_with("[op:") || line.starts_with("[(op:");
    let printed = strings_in("llrl-src/compiler/lower/dump.llrl", is_operation);
    let words = printed
        .iter()
        .filter_map(|text| text.split([' ', '[']).next());
    names.extend(
        words
            .filter(|it| it.starts_with(char::is_alphabetic))
            .map(str::to_owned),
    );
    assert!(
        names.contains("rem.f") && names.contains("move"),
        "{names:?}"
    );
    names.retain(|name| !found.contains(name.as_str()));
    assert_eq!(names, BTreeSet::new());
}

/// One copy serves all faults, since its stage 0 is dear.
#[test]
#[ignore = "release check"]
fn faults_in_chibi_the_linker_and_std_fail_the_bootstrap() {
    let (_turn, tree) = (Verified::new(), copy("default-path"));
    let assert_caught = |cause: &str| {
        let texts = ["stage 1 = stage 2, but the default path is broken", cause];
        run(&tree.root, DRIVER, "install --prefix out").ends(1, &texts);
        assert!(!tree.path("out").exists());
    };
    CHIBI_COMPARES_WRONGLY.during(&tree, || {
        assert_caught("chibi: float.ge (F32 F32 Bool) of:")
    });
    LINKER_STARTS_WRONGLY.during(&tree, || assert_caught("hello.llrl` ends with"));
    let file = "llrl-src/std/regex.llrl";
    let broken = read(&tree, file) + "(function broken {I32} \"text\")\n";
    std::fs::write(tree.path(file), broken).unwrap();
    assert_caught("std does not type-check");
}
