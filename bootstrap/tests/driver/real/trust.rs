//! The part of the release check that tries to get something past the verdict.

use super::edits::{self, Edit, RUNTIME_IS_MARKED};
use super::release::Verified;
use super::{DRIVER, command, copy, read};
use crate::Run;
use llrl_bootstrap::files;
use llrl_bootstrap::tree::{self, Tree};

/// A text of the runtime, and what the tests turn it into.
const PLAIN: &str = RUNTIME_IS_MARKED.anchor;
const MARKED: &str = RUNTIME_IS_MARKED.new;

fn stage2(tree: &Tree) -> Vec<u8> {
    files::read(&tree.path(tree::stage_path(2))).unwrap()
}

/// One copy serves all steps, since its stage 0 is dear.
#[test]
#[ignore = "release check"]
fn only_the_tree_decides_the_bytes() {
    let (ours, tree) = (Verified::new(), copy("trust"));
    let driver = |words: &str| command(&tree.root, DRIVER, words);
    let honest = ["fixpoint verified", &ours.sha256];

    files::link("nowhere", &tree.path("llrl-src/std/.#vector.llrl")).unwrap();
    Run::of(driver("bootstrap").env("LD_RUN_PATH", "/nowhere/lib")).ends(0, &honest);

    let mut altered = stage2(&tree);
    let places: Vec<_> = memchr::memmem::find_iter(&altered, PLAIN).collect();
    assert!(!places.is_empty());
    for at in places {
        altered[at..][..MARKED.len()].copy_from_slice(MARKED.as_bytes());
    }
    files::write_atomically(&tree.path("altered"), &altered, 0o755).unwrap();
    Run::of(&mut driver("bootstrap --stage0 altered --allow-drift")).ends(0, &honest);

    let is_marked = || memchr::memmem::find(&stage2(&tree), MARKED.as_bytes()).is_some();
    files::copy(&tree.path(tree::stage_path(2)), &tree.path("honest")).unwrap();
    RUNTIME_IS_MARKED.apply(&tree);
    let target = llrl_bootstrap::target::Target::HOST.rust_triple();
    Run::of(driver("bootstrap").env("CARGO_BUILD_TARGET", target)).ends(0, &["fixpoint verified"]);
    assert!(is_marked());
    Run::of(&mut driver("bootstrap --stage0 honest")).ends(0, &["fixpoint verified"]);
    assert!(is_marked());

    let word = "(export new-word)\n(function new-word {String} \"\")\n";
    std::fs::write(tree.path("llrl-src/std/new-word.llrl"), word).unwrap();
    let entry = read(&tree, tree::COMPILER_ENTRY) + "(import \"std/new-word\" _) (ignore new-word)";
    std::fs::write(tree.path(tree::COMPILER_ENTRY), entry).unwrap();
    Run::of(&mut driver("dev tests/cases/language/numbers")).ends(0, &[" passed, 0 failed"]);

    let fold = edits::PRODUCT_FOLDS_WRONGLY.file;
    edits::PRODUCT_FOLDS_WRONGLY.apply(&tree);
    Run::of(&mut driver("dev")).ends(0, &["fold.llrl -> rust-stage0/src/lower/fold.rs"]);
    let words = "parity --llrl target/dev/llrl tests/cases/language/numbers";
    Run::of(&mut driver(words)).ends(1, &["first in pass", &format!("fold.rs and {fold}")]);
}

#[test]
#[ignore = "release check"]
fn the_twins_give_the_same_machine_code() {
    let words = "parity --phase asm,obj tests/cases/language/records";
    Verified::new().run(words).ends(0, &[" agree, 0 differ"]);
}

#[test]
#[ignore = "release check"]
fn parity_holds_and_runs_nearly_all_of_the_back_end() {
    let result = Verified::new().run("parity --coverage --json");
    let percent = result.ends(0, &[]).json()["coverage"]["percent"].as_f64();
    assert!(percent.unwrap() >= 95.0, "{}", result.stdout);
}

#[test]
#[ignore = "release check"]
fn dev_builds_what_the_tree_says() {
    let tree = copy("dev");
    let driver = |words: &str| Run::of(&mut command(&tree.root, DRIVER, words));
    let write = |file: &str, text: &str| std::fs::write(tree.path(file), text).unwrap();
    let with_edit = |edit: Edit, words: &str| edit.during(&tree, || driver(words));
    driver("bootstrap").ends(0, &["fixpoint verified"]);
    write(
        "tests/cases/return.llrl",
        "(println! (char/unicode-scalar #\\\\r))\n;; out: 13\n",
    );
    with_edit(edits::ESCAPE_READS_WRONGLY, "dev cases/return").ends(1, &["+11"]);
    driver("dev cases/return").ends(0, &["kept/verified-", "1 passed"]);

    let run = with_edit(edits::TYPO_IN_STD, "dev");
    run.ends(1, &["`smoe`"]);
    assert!(!run.stderr.contains("stage 0"), "{}", run.stderr);
    with_edit(edits::ANOTHER_SEXP, "dev").ends(1, &["another `Sexp`", "port that change first"]);
    with_edit(edits::EFFECT_IS_UNLISTED, "dev")
        .ends(0, &["can reach the C function `llrt_u64_to_string`"]);
    with_edit(edits::UNUSED_FUNCTION, "dev").ends(0, &["`idle` is never used"]);

    // The builder's runtime would take the value for the radix.
    edits::RUNTIME_SWAPS_PARAMETERS.apply(&tree);
    edits::STD_SWAPS_ARGUMENTS.apply(&tree);
    driver("dev cases/return").ends(
        0,
        &["with stage 0", "another `llrt_u64_to_string`", "1 passed"],
    );
}
