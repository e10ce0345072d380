//! A fault in `resolve` and one in lowering are each located, reduced, bisected and compared.

use super::edits::{NUMBER_RESOLVES_WRONGLY, SUBTRACTION_LOWERS_WRONGLY};
use super::{DRIVER, copy, read, run};
use crate::{Run, commit};
use llrl_bootstrap::tree::Tree;

const RESOLVE: &str = NUMBER_RESOLVES_WRONGLY.file;
const LOWER: &str = SUBTRACTION_LOWERS_WRONGLY.file;
const CASE: &str = "tests/cases/planted.llrl";

fn xtask(tree: &Tree, words: &str) -> Run {
    run(&tree.root, DRIVER, &format!("{words} --no-install"))
}

fn write(tree: &Tree, file: &str, text: &str) {
    std::fs::write(tree.path(file), text).unwrap();
}

/// A commit that breaks nothing.
fn commit_prose(tree: &Tree) {
    write(tree, "README.md", &(read(tree, "README.md") + "\n"));
    commit(&tree.root, "Prose");
}

/// Asserts that parity on random programs names the pass and the file, and gives the reduced program.
fn locate_and_reduce(tree: &Tree, pass: &str, file: &str) -> String {
    let report = xtask(
        tree,
        "parity --json --generated 3 tests/bench/fannkuch.llrl",
    );
    let report = report.ends(1, &[]).json();
    let findings = report["findings"].as_array().unwrap();
    for finding in findings {
        assert_eq!(finding["origin"]["pass"], pass, "{finding:#}");
        assert!(
            finding["origin"]["files"].to_string().contains(file),
            "{finding:#}"
        );
    }
    let reduced = findings.iter().find_map(|it| it["reduced"].as_str());
    let reduced = reduced.unwrap_or_else(|| panic!("nothing is reduced in {report:#}"));
    assert!((1..10).contains(&reduced.lines().count()), "{reduced}");
    reduced.to_owned()
}

/// One test, since both faults share the compiler of the first commit.
#[test]
#[ignore = "release check"]
fn planted_faults_are_located_reduced_and_bisected() {
    let tree = copy("workbench");
    let sound = read(&tree, RESOLVE);
    commit(&tree.root, "Sound");
    commit_prose(&tree);

    NUMBER_RESOLVES_WRONGLY.apply(&tree);
    commit(&tree.root, "Resolve a number wrongly");
    commit_prose(&tree);
    let reduced = locate_and_reduce(&tree, "resolved", RESOLVE);
    assert!(reduced.contains("1000003"), "{reduced}");
    write(&tree, CASE, "(println! 1000003)\n;; out: 1000003\n");
    xtask(&tree, "bisect HEAD~3 tests/cases/planted.llrl")
        .ends(0, &["+7\n", " Resolve a number wrongly\n"]);

    write(&tree, RESOLVE, &sound);
    commit(&tree.root, "Mend that");
    SUBTRACTION_LOWERS_WRONGLY.apply(&tree);
    commit(&tree.root, "Lower a subtraction wrongly");
    commit_prose(&tree);
    locate_and_reduce(&tree, "linearize", LOWER);
    xtask(&tree, "bisect HEAD~3").ends(0, &["stage 1 ≠ stage 2", " Lower a subtraction wrongly\n"]);

    xtask(&tree, "compare HEAD~2 --same --only fannkuch").ends(0, &["1 the same"]);
    let compared = xtask(&tree, "compare HEAD~2 --same --only bench/nbody");
    compared.ends(1, &["the executables differ", " ~/nbody:energy"]);
    assert!(!compared.stdout.contains(" GC_"), "{}", compared.stdout);
}
