//! The part of the release check that tries to get something past the verdict.

use super::release::Verified;
use super::{DRIVER, command, copy, read, replace};
use crate::Run;
use llrl_bootstrap::files;
use llrl_bootstrap::tree::{self, Tree};

/// A text of the runtime, and what the tests turn it into.
const PLAIN: &str = "panic at ";
const MARKED: &str = "pAnIc at ";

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
    let panic = read(&tree, "runtime/src/panic.rs").replace(PLAIN, MARKED);
    std::fs::write(tree.path("runtime/src/panic.rs"), panic).unwrap();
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

    // The compiler's own source folds no constant of this size.
    let fold = "llrl-src/compiler/lower/fold.llrl";
    let wrong = r#"[(op:arithmetic arithmetic:mul)
                     :when (= (shape/size shape) 2) (+ (operand 0)? (operand 1)?)]
                   [(op:arithmetic (let operator))"#;
    replace(&tree, fold, "[(op:arithmetic (let operator))", wrong);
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
    let with_edit = |file: &str, anchor: &str, replacement: &str, words: &str| {
        let before = read(&tree, file);
        replace(&tree, file, anchor, replacement);
        let run = driver(words);
        write(file, &before);
        run
    };
    driver("bootstrap").ends(0, &["fixpoint verified"]);
    write(
        "tests/cases/return.llrl",
        "(println! (char/unicode-scalar #\\\\r))\n;; out: 13\n",
    );
    let (char, escape) = ("llrl-src/std/char.llrl", r"[#\r (some #\\r)]");
    with_edit(char, escape, r"[#\r (some #\\u{B})]", "dev cases/return").ends(1, &["+11"]);
    driver("dev cases/return").ends(0, &["kept/verified-", "1 passed"]);

    let run = with_edit(char, escape, r"[#\r (smoe #\\r)]", "dev");
    run.ends(1, &["`smoe`"]);
    assert!(!run.stderr.contains("stage 0"), "{}", run.stderr);
    let symbol = "(sexp:symbol String)";
    with_edit(
        "llrl-src/builtin.llrl",
        symbol,
        &format!("(sexp:byte U8) {symbol}"),
        "dev",
    )
    .ends(1, &["another `Sexp`", "port that change first"]);
    let effects = "llrl-src/compiler/cache/effects.llrl";
    with_edit(effects, "\"llrt_u64_to_string\"", "", "dev")
        .ends(0, &["can reach the C function `llrt_u64_to_string`"]);
    with_edit(
        tree::COMPILER_ENTRY,
        "(exit!\n",
        "(function idle 1)\n(exit!\n",
        "dev",
    )
    .ends(0, &["`idle` is never used"]);

    // The builder's runtime would take the value for the radix.
    let (number, primitives) = (
        "runtime/src/number.rs",
        "llrl-src/std/internal/primitives.llrl",
    );
    let head = "fn llrt_u64_to_string(radix: u8, value: u64) -> Str {";
    let moved = "fn llrt_u64_to_string(value: u64, radix: u8) -> Str {";
    replace(&tree, number, head, moved);
    let declared = r#"(c-function unsigned.to-string {(-> U8 U64 String)} "llrt_u64_to_string")"#;
    let swapped = r#"(c-function swapped {(-> U64 U8 String)} "llrt_u64_to_string")
                     (function (unsigned.to-string radix value) (swapped value radix))"#;
    replace(&tree, primitives, declared, swapped);
    driver("dev cases/return").ends(
        0,
        &["with stage 0", "another `llrt_u64_to_string`", "1 passed"],
    );
}
