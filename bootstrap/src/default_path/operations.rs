//! Writes the program that runs every operation of the IR and every shape of call.
//!
//! The operations come from the compiler's own table. One on numbers is tried on every type that
//! its signature allows. Any other must be called in `by_hand.llrl`, so none can be left out.

use anyhow::{Result, ensure};

/// The compiler's table of builtin ops, from which all operations of the IR are made.
pub const TABLE: &str = "llrl-src/compiler/specialize/builtin_table.llrl";

const HEADER: &str = include_str!("header.llrl");
const BY_HAND: &str = include_str!("by_hand.llrl");

/// An op of the table. Its signature has a letter for each operand, and then one for the result.
pub struct Op<'a> {
    pub name: &'a str,
    signature: &'a str,
}

/// The table gives each signature as a string, after those of the names that have it.
pub fn ops_in(table: &str) -> Result<Vec<Op<'_>>> {
    let is_signature = |text: &str| text.chars().all(|letter| "ifjgbdwpsu_*".contains(letter));
    let strings = table
        .lines()
        .filter(|line| !line.starts_with("(import "))
        .filter_map(|line| line.split(';').next())
        .flat_map(|code| code.split('"').skip(1).step_by(2));
    let (mut ops, mut names) = (Vec::new(), Vec::new());
    for text in strings {
        if is_signature(text) {
            ensure!(!names.is_empty(), "{TABLE}: {text:?} follows no name");
            let signature = text;
            ops.extend(names.drain(..).map(|name| Op { name, signature }));
        } else {
            names.push(text);
        }
    }
    ensure!(names.is_empty(), "{TABLE}: {names:?} has no signature");
    ensure!(!ops.is_empty(), "{TABLE} has no op");
    Ok(ops)
}

pub fn program(table: &str) -> Result<String> {
    let mut text = HEADER.to_owned();
    for scalar in [&INTEGERS[..], &FLOATS, &["Bool"]].concat() {
        let values = edges(scalar).join(" ");
        text += &format!("(define edges/{scalar} {{(Array {scalar})}} (array {values}))\n");
    }
    for op in ops_in(table)? {
        let Some(typings) = typings(op.signature) else {
            ensure!(
                is_tried_in(BY_HAND, op.name),
                "nothing tries the builtin op {:?}: declare and call it in \
                 bootstrap/src/default_path/by_hand.llrl",
                op.name
            );
            continue;
        };
        for types in typings {
            text += &trial(op.name, &types);
        }
    }
    text += BY_HAND;
    for (number, (parameters, result)) in call_shapes().iter().enumerate() {
        text += &calls(number, parameters, result);
    }
    Ok(text)
}

/// Whether `source` declares the op as `op.NAME` and calls it, directly or from a list of names.
fn is_tried_in(source: &str, name: &str) -> bool {
    // A name that ends in a dot goes on with a number.
    let name = format!("{name}{}", if name.ends_with('.') { "1" } else { "" });
    let is_declared = source.contains(&format!("[\"{name}\" ("));
    let names_it = |line: &str| {
        let mut words = line.split([' ', '(', ')']);
        match line.starts_with("($for1 $name ") {
            true => words.any(|word| word == format!("\"{name}\"")),
            false => words.any(|word| word == format!("op.{name}")),
        }
    };
    is_declared && source.lines().any(names_it)
}

/// The IR's integers have no sign, so these four stand for all eight.
const INTEGERS: [&str; 4] = ["U8", "U16", "U32", "U64"];
const FLOATS: [&str; 2] = ["F32", "F64"];

/// The types of the operands and the result, for each way to use an op on numbers. The letters are
/// those of `fits?` in the table.
fn typings(signature: &str) -> Option<Vec<Vec<&'static str>>> {
    let mut typings = vec![Vec::new()];
    for (place, letter) in signature.chars().enumerate() {
        let choices: &[&str] = match letter {
            'i' | 'j' => &INTEGERS,
            'f' | 'g' => &FLOATS,
            'b' => &["Bool"],
            'd' => &["U32"],
            'w' => &["U64"],
            _ => return None,
        };
        let is_like_first = place > 0 && matches!(letter, 'i' | 'f');
        let mut longer = Vec::new();
        for types in &typings {
            let fits = |choice: &&&str| !is_like_first || **choice == types[0];
            longer.extend(
                choices
                    .iter()
                    .filter(fits)
                    .map(|it| [types, &[*it][..]].concat()),
            );
        }
        typings = longer;
    }
    // `trial` has forms for one operand, and for two of one type.
    let has_form = |types: &Vec<&str>| types.len() == 2 || types.len() == 3 && types[0] == types[1];
    typings.iter().all(has_form).then_some(typings)
}

/// The values at which instructions, encodings and conversions change, as literals.
fn edges(scalar: &str) -> Vec<String> {
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
    match scalar {
        "Bool" => words("#f #t"),
        "F32" | "F64" => words(
            "nan inf -inf 0.0 -0.0 1.0 -1.5 0.5 2.5 0.1 1e-45 1e-310 3e38 128.0 -129.0 65535.5 \
             2147483648.0 -2147483904.0 4294967296.0 9223372036854775808.0 -1e19 2e19",
        ),
        _ => {
            let width = integer_width(scalar);
            let (ones, sign) = (u64::MAX >> (64 - width), 1 << (width - 1));
            let mut values = vec![0, 1, 2, 3, width - 1, width, 0x7F, 0x80, 0xFF];
            values.extend([
                0x9E37_79B9_7F4A_7C15,
                sign - 1,
                sign,
                sign + 1,
                ones - 1,
                ones,
            ]);
            values.extend([0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF, 0x1_0000_0000]);
            // Rounding these to a float in two steps gives another result than in one.
            values.extend([0x8000_0000_0000_0401, 0x8000_0080_0000_0001]);
            values.iter_mut().for_each(|value| *value &= ones);
            values.sort();
            values.dedup();
            values.iter().map(|it| format!("#x{it:X}")).collect()
        }
    }
}

fn integer_width(scalar: &str) -> u64 {
    scalar[1..]
        .parse()
        .expect("an integer type ends in its width")
}

/// The values that are also tried as constant operands: both sides of what fits in an immediate of
/// 8 and of 32 bits. A division panics at -1 and 0, which ends its line, so those come last.
fn constants(scalar: &str) -> Vec<&'static str> {
    let of_width: &[&str] = match scalar {
        "Bool" => return vec!["#f", "#t"],
        "F32" | "F64" => return vec!["nan", "-inf", "-0.0", "0.0", "1.0", "2.5"],
        "U8" => &["7"],
        "U16" => &["15", "-129", "#x8000"],
        "U32" => &["31", "-129", "#x7FFFFFFF", "#x80000000"],
        _ => &[
            "63",
            "-129",
            "#x7FFFFFFF",
            "#x80000000",
            "#xFFFFFFFF",
            "#x-80000000",
            "#x-80000001",
        ],
    };
    [&["1", "8", "#x7F", "#x80", "-128"], of_width, &["-1", "0"]].concat()
}

/// Tries one op at one typing: on variables in registers and in the frame, and on constants.
fn trial(name: &str, types: &[&str]) -> String {
    let (operand, result) = (types[0], types[types.len() - 1]);
    let (op, title) = (format!("{name}/{}", types.join("/")), types.join(" "));
    let mut text = format!("(builtin-op {op} {{(-> {title})}} \"{name}\")\n");
    let value = |operands: &str| format!(" (show ({op} {operands}))");
    // A test that decides a branch has other instructions than one that gives a value.
    let both = |operands: &str| match result {
        "Bool" => format!("{} (show-word (if ({op} {operands}) 1 0))", value(operands)),
        _ => value(operands),
    };
    let mut run = |each: &str, form: &str, variables: &str, body: String| {
        text += &format!("({each} \"{name} ({title}) {form}\" edges/{operand}\n");
        text += &format!("  (lambda ({variables}){body}))\n");
    };
    // More variables live across calls than there are registers that calls keep.
    let copies = |variable: &str| -> String {
        let copy = |n| format!("[{variable}{n} (same {variable})]");
        (0..3).map(copy).collect()
    };
    let constants = || constants(operand).into_iter();
    if types.len() == 2 {
        let fixed: String = constants().map(both).collect();
        let kept: String = ["a", "b"]
            .iter()
            .flat_map(|variable| (0..3).map(move |n| format!("{variable}{n}")))
            .map(|it| value(&it))
            .collect();
        let (a, b) = (copies("a"), copies("b"));
        let body = format!("{} (let1 b a (let ({a}{b}){kept})){fixed}", both("a"));
        run("on-each", "of", "a", body);
        return text;
    }
    let kept: String = (0..3).map(|n| value(&format!("a{n} b{n}"))).collect();
    let (a, b) = (copies("a"), copies("b"));
    let body = format!("{} (let ({a}{b}){kept}{})", both("a b"), value("b a"));
    run("on-pairs", "of", "a b", body);
    let right = constants().map(|it| both(&format!("a {it}")));
    run("on-each", "by constants, of", "a", right.collect());
    let left = constants().map(|it| both(&format!("{it} a")));
    run(
        "on-each",
        "of constants and",
        "a",
        left.collect::<String>() + &value("a a"),
    );
    text
}

/// Lists of parameters with a result. They lie on both sides of the six integers and eight floats
/// that registers take, and have each class of struct that C knows.
fn call_shapes() -> Vec<(Vec<&'static str>, &'static str)> {
    let cycle = |types: &[&'static str], count| types.iter().copied().cycle().take(count).collect();
    let integers = [
        "I8", "U64", "U16", "I32", "(Ptr U8)", "U8", "I16", "U32", "Bool",
    ];
    let structs = [
        "(: U8 (: U8 U8))",
        "(: F32 F32)",
        "(: F32 I32)",
        "(: F64 I16)",
        "(: I64 F32)",
        "(: F64 F64)",
        "String",
        "(Four F32)",
        "(Four I64)",
    ];
    let mut shapes = vec![
        (vec![], "unit"),
        (vec!["(Ptr U8)"], "I8"),
        (vec!["F32"], "U16"),
        (vec!["I16"], "Bool"),
        (cycle(&integers, 6), "F32"),
        (cycle(&integers, 7), "I32"),
        (cycle(&FLOATS, 8), "F64"),
        (cycle(&FLOATS, 9), "(Ptr U8)"),
        (
            cycle(&["U8", "F64", "I64", "F32"], 15),
            "(Four (Four (: U8 F64)))",
        ),
        (vec!["U8", "Boxed", "(Option F64)"], "Boxed"),
        (cycle(&structs, 15), "U64"),
    ];
    // The struct meets the last free register of its class.
    let late = |last| [&["I64"; 5][..], &["F64"; 7], &[last, "I32", "F32"]].concat();
    shapes.extend(structs.map(|it| (late(it), it)));
    shapes
}

/// Calls one function in every way: directly, in tail position, through closures, and through C.
fn calls(number: usize, parameters: &[&str], result: &str) -> String {
    let each = |word: &dyn Fn(usize) -> String| (0..parameters.len()).map(word).collect::<Vec<_>>();
    let forwards = |words: &[String]| words.join(" ");
    let backwards = |words: &[String]| words.iter().rev().cloned().collect::<Vec<_>>().join(" ");
    let (names, types) = (each(&|n| format!("p{n}")), each(&|n| parameters[n].into()));
    let (all, reversed, reversed_types) = (forwards(&names), backwards(&names), backwards(&types));
    let shown = forwards(&each(&|n| format!("(show p{n})")));
    let bound = forwards(&each(&|n| {
        format!("[p{n} {{{}}} (sample {})]", types[n], n + 1)
    }));
    let types = forwards(&types);
    let mut text = format!(
        "(function (callee{number} {all}) {{(-> {types} {result})}} {shown} (sample 100))
(function (tail{number} {reversed}) {{(-> {reversed_types} {result})}} (callee{number} {all}))
(function (tail-closure{number} f {all}) (f {all}))
(c-function address{number} {{(-> (-> {types} {result}) (Ptr U8))}} \"labs\")
(builtin-op call-c{number} {{(-> (Ptr U8) {types} {result})}} \"call.c\")
(let ({bound})
"
    );
    for (way, call) in [
        ("call", format!("(callee{number} {all})")),
        ("tail call", format!("(tail{number} {reversed})")),
        ("closure", format!("((same callee{number}) {all})")),
        (
            "tail closure",
            format!("(tail-closure{number} callee{number} {all})"),
        ),
        (
            "captures",
            format!("(let1 (local) (callee{number} {all}) (local))"),
        ),
        (
            "C",
            format!("(call-c{number} (address{number} callee{number}) {all})"),
        ),
    ] {
        text += &format!("  (line \"{way} (-> {types} {result})\" (^0 (show {call})))\n");
    }
    text + ")\n"
}

#[cfg(test)]
mod tests {
    use super::is_tried_in;

    #[test]
    fn an_op_that_is_only_declared_is_not_tried() {
        let with = |line: &str| is_tried_in(&format!("([\"ptr\" (-> A A)])\n{line}"), "ptr");
        assert!(with("(show (op.ptr 1))"));
        assert!(with("($for1 $name (\"other\" \"ptr\")"));
        assert!(!with("(line \"ptr\" (op.ptr.load cell))"));
        assert!(!is_tried_in("(op.ptr 1)", "ptr"));
    }

    #[test]
    fn each_op_of_this_tree_is_tried() {
        let tree = crate::tree::Tree::find(None).unwrap();
        super::program(&std::fs::read_to_string(tree.path(super::TABLE)).unwrap()).unwrap();
    }
}
