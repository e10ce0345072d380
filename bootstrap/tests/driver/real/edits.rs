//! The edits that the release check makes in copies of the sources.
//!
//! That check is seldom run, so the quick tests here see to it that they still fit.

use super::{copy, original, read, replace, run, stage0};
use llrl_bootstrap::tree::{self, Tree};

/// `new` takes the place of `anchor`, which occurs once in `file`.
pub struct Edit {
    pub file: &'static str,
    pub anchor: &'static str,
    pub new: &'static str,
}

impl Edit {
    pub fn apply(&self, tree: &Tree) {
        replace(tree, self.file, self.anchor, self.new);
    }

    /// Applies it for as long as `work` runs.
    pub fn during<T>(&self, tree: &Tree, work: impl FnOnce() -> T) -> T {
        let before = read(tree, self.file);
        self.apply(tree);
        let result = work();
        std::fs::write(tree.path(self.file), before).unwrap();
        result
    }
}

/// The compiler works even so, and only the program of operations tells.
pub const CHIBI_COMPARES_WRONGLY: Edit = Edit {
    file: "llrl-src/compiler/chibi/scalars.llrl",
    anchor: "(compute! (action:compare relation domain)",
    new: "@let1 relation (if (is? (: relation:ge domain:float) (: relation domain))
                           relation:gt relation)
          (compute! (action:compare relation domain)",
};

/// A small program starts at a wrong address. The compiler is large, and is spared.
pub const LINKER_STARTS_WRONGLY: Edit = Edit {
    file: "llrl-src/compiler/link/executable.llrl",
    anchor: r#""llrt_program" exports)) (place:code 0))"#,
    new: r#""llrt_program" exports))
            (if (< (buffer/length (layout/code layout)) 100000) (place:data 0) (place:code 0)))"#,
};

/// The compiler's own source folds no constant of this size.
pub const PRODUCT_FOLDS_WRONGLY: Edit = Edit {
    file: "llrl-src/compiler/lower/fold.llrl",
    anchor: "[(op:arithmetic (let operator))",
    new: "[(op:arithmetic arithmetic:mul)
            :when (= (shape/size shape) 2) (+ (operand 0)? (operand 1)?)]
          [(op:arithmetic (let operator))",
};

/// Every random program has this number, and the compiler does not.
pub const NUMBER_RESOLVES_WRONGLY: Edit = Edit {
    file: "llrl-src/compiler/resolve/literal.llrl",
    anchor: "(literal:integer signed? bits ",
    new: "(literal:integer signed? (if (= bits (+ 1000000 3)) 7 bits) ",
};

pub const SUBTRACTION_LOWERS_WRONGLY: Edit = Edit {
    file: "llrl-src/compiler/lower/linearize.llrl",
    anchor: "{(-> Op Node Linearizer (Option (: Op (Array Value))))}",
    new: "{(-> Op Node Linearizer (Option (: Op (Array Value))))}
          @let1 op (if (is? (op:arithmetic arithmetic:float-sub) op)
                     (op:arithmetic arithmetic:float-add) op)",
};

pub const ESCAPE_READS_WRONGLY: Edit = Edit {
    file: "llrl-src/std/char.llrl",
    anchor: r"[#\r (some #\\r)]",
    new: r"[#\r (some #\\u{B})]",
};

pub const TYPO_IN_STD: Edit = Edit {
    new: r"[#\r (smoe #\\r)]",
    ..ESCAPE_READS_WRONGLY
};

pub const ANOTHER_SEXP: Edit = Edit {
    file: "llrl-src/builtin.llrl",
    anchor: "(sexp:symbol String)",
    new: "(sexp:byte U8) (sexp:symbol String)",
};

pub const EFFECT_IS_UNLISTED: Edit = Edit {
    file: "llrl-src/compiler/cache/effects.llrl",
    anchor: r#""llrt_u64_to_string""#,
    new: "",
};

pub const UNUSED_FUNCTION: Edit = Edit {
    file: tree::COMPILER_ENTRY,
    anchor: "(exit!\n",
    new: "(function idle 1)\n(exit!\n",
};

pub const RUNTIME_SWAPS_PARAMETERS: Edit = Edit {
    file: "runtime/src/number.rs",
    anchor: "fn llrt_u64_to_string(radix: u8, value: u64) -> Str {",
    new: "fn llrt_u64_to_string(value: u64, radix: u8) -> Str {",
};

pub const STD_SWAPS_ARGUMENTS: Edit = Edit {
    file: "llrl-src/std/internal/primitives.llrl",
    anchor: r#"(c-function unsigned.to-string {(-> U8 U64 String)} "llrt_u64_to_string")"#,
    new: r#"(c-function swapped {(-> U64 U8 String)} "llrt_u64_to_string")
            (function (unsigned.to-string radix value) (swapped value radix))"#,
};

/// A text that shows in each executable.
pub const RUNTIME_IS_MARKED: Edit = Edit {
    file: "runtime/src/panic.rs",
    anchor: "panic at ",
    new: "pAnIc at ",
};

/// The other files that the release check names.
const PATHS: [&str; 6] = [
    "llrl-src/std/regex.llrl",
    "runtime/NOTICE",
    "tests/bench/fannkuch.llrl",
    "tests/bench/nbody.llrl",
    "tests/cases/language/numbers",
    "tests/cases/language/records",
];

#[test]
fn the_edits_of_the_release_check_still_fit() {
    let tree = copy("edits");
    // For these, only the anchor is checked: they are in Rust, or keep stage 0 from running macros.
    for edit in [
        ANOTHER_SEXP,
        RUNTIME_IS_MARKED,
        RUNTIME_SWAPS_PARAMETERS,
        STD_SWAPS_ARGUMENTS,
        TYPO_IN_STD,
    ] {
        edit.during(&tree, || ());
    }
    for edit in [
        CHIBI_COMPARES_WRONGLY,
        EFFECT_IS_UNLISTED,
        ESCAPE_READS_WRONGLY,
        LINKER_STARTS_WRONGLY,
        NUMBER_RESOLVES_WRONGLY,
        PRODUCT_FOLDS_WRONGLY,
        SUBTRACTION_LOWERS_WRONGLY,
        UNUSED_FUNCTION,
    ] {
        edit.apply(&tree);
    }
    let words = format!(
        "--check --root llrl-src --std llrl-src {}",
        tree::COMPILER_ENTRY
    );
    run(&tree.root, stage0(), &words).ends(0, &[]);
}

#[test]
fn the_files_of_the_release_check_still_exist() {
    let tree = original();
    for path in PATHS {
        assert!(tree.path(path).exists(), "the release check needs {path}");
    }
    // `rename.lua` starts there.
    assert!(read(&tree, "llrl-src/compiler/resolve/labels.llrl").contains("diagnostic/new"));
}
