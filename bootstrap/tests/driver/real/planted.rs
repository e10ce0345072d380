//! Faults and features planted in a copy of the real compiler.
//!
//! What can be is planted in a module of its own, so that little depends on the compiler's text.

use super::{assert_stands_alone, build_without_cargo, command, copy, read, replace, stage0};
use crate::Run;
use llrl_bootstrap::tree::{self, Tree};
use std::sync::LazyLock;

const MODULE: &str = "llrl-src/compiler/planted.llrl";

/// Adds a module to the compiler, which then prints `shown` if `PLANTED` is set.
fn plant(tree: &Tree, declarations: &str, shown: &str) {
    let module = format!(
        "(import \"std/system\" getenv time)\n{declarations}\n\
         (when (is? (some _) (getenv \"PLANTED\")) (println! {shown}))\n"
    );
    std::fs::write(tree.path(MODULE), module).unwrap();
    let entry = format!(
        "(import \"~/compiler/planted\")\n{}",
        read(tree, tree::COMPILER_ENTRY)
    );
    std::fs::write(tree.path(tree::COMPILER_ENTRY), entry).unwrap();
}

/// A tree whose llrl compiler has two changes that stage 0 lacks, and its first bootstrap. Two
/// tests share it, since a stage is dear.
static DRIFTED: LazyLock<(Tree, Run)> = LazyLock::new(|| {
    let tree = copy("drifted");
    // The code generator gets an instruction wrong, which only the planted function has.
    replace(
        &tree,
        "llrl-src/compiler/llvm/operation.llrl",
        "[(op:bits (let bits))",
        r#"[(op:arithmetic arithmetic:float-rem) (binary! "fdiv")] [(op:bits (let bits))"#,
    );
    // It calls itself, and so is not inlined away.
    let function = "(function (remainders x) {(-> F64 F64)}
                      (if (< x 1.0) x (% (remainders (/ x 2.0)) 7.0)))";
    plant(&tree, function, "(remainders (time))");
    // A new form.
    replace(
        &tree,
        "llrl-src/compiler/resolve/expr.llrl",
        r#"["if""#,
        r#"["if-not" (some (expr-form:if (operand 0) (operand 2) (operand 1)))] ["if""#,
    );
    let run = build_without_cargo(&tree, "bootstrap", &stage0());
    (tree, run)
});

#[test]
fn a_difference_in_one_code_generator_is_caught_and_its_function_named() {
    let (_, run) = &*DRIFTED;
    run.ends(
        1,
        &[
            "the twins disagree",
            "--emit llvm-ir",
            "open rust-stage0/src/llvm/operation.rs and llrl-src/compiler/llvm/operation.llrl",
            "in module ~/compiler/planted\n",
        ],
    );
    let has_line = |start: &str, text: &str| {
        let mut lines = run.stdout.lines();
        assert!(
            lines.any(|line| line.starts_with(start) && line.contains(text)),
            "no `{start}...{text}` in:\n{}",
            run.stdout
        );
    };
    has_line("  in define", "~/compiler/planted:remainders");
    has_line("-  %", " = frem ");
    has_line("+  %", " = fdiv ");
}

#[test]
fn a_form_is_added_to_llrl_alone_and_then_used_in_the_compiler() {
    let (tree, _) = &*DRIFTED;
    let next = tree.path(tree::stage_path(2));
    assert_stands_alone(&next);

    replace(
        tree,
        MODULE,
        "(remainders (time))",
        r#"(if-not #f "taken" "skipped")"#,
    );
    build_without_cargo(tree, "bootstrap", &stage0())
        .ends(1, &["stage 1 was not built", "`if-not`", "planted.llrl"]);
    build_without_cargo(tree, "bootstrap", &next).ends(0, &["unverified: stage 1 = stage 2"]);
    let mut stage2 = command(&tree.root, tree.path(tree::stage_path(2)), "--version");
    Run::of(stage2.env("PLANTED", "1")).ends(0, &["taken\n"]);
}

#[test]
fn a_macro_that_reads_the_clock_is_caught_and_its_caller_named() {
    let tree = copy("clock");
    let clock = r#"(import "std/system" time) (export now)
                   (macro (now _) (ok (s:string (string (time)))))"#;
    std::fs::write(tree.path("llrl-src/compiler/planted_clock.llrl"), clock).unwrap();
    let declarations = r#"(import "~/compiler/planted_clock" now) (function built-at (now))"#;
    plant(&tree, declarations, "built-at");
    build_without_cargo(&tree, "bootstrap --allow-drift", &stage0()).ends(
        1,
        &[
            "the compiler is unstable",
            "--emit expanded",
            "in module ~/compiler/planted\n",
            "in (function built-at",
        ],
    );
}
