//! The grammar as far as expansion needs it: what each part of a list stands for.
//!
//! Any list fits here. Whether it has the right shape is found when its names are resolved.

use crate::read::sexp::{Sexp, Syntax, symbol_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    TopLevel,
    Expr,
    Clause,
    Pattern,
    Type,
    Kind,
    /// What a function or `let` defines, with its annotation.
    Head,
    Definitions,
    Definition,
    Method,
    /// The head of a type or class.
    TypeHead,
    Forall,
    TypeParam,
    Where,
    /// A constraint or a constructor: a name and types.
    Applied,
    BuiltinConstructor,
    /// Has no part that is expanded.
    Plain,
    Quoted,
}

use Position::*;

impl Position {
    /// Whether a macro may be called here.
    pub fn expands(self) -> bool {
        matches!(self, TopLevel | Expr | Clause | Pattern | Type | Kind)
    }
}

/// Whether this macro of the prelude is one only at the top level.
pub fn declares_only(name: &str) -> bool {
    matches!(name, "record" | "value-record" | "define")
}

/// The position of `items[index]`, in a list that stands at `parent`.
pub fn child_position(parent: Position, items: &[&Syntax], index: usize) -> Position {
    let keyword = symbol_name(items[0]).map_or("", |name| name);
    match (parent, keyword, index) {
        (TopLevel, _, _) => declaration_part(keyword, items, index),
        (Expr, "quote" | "capture", _) => Quoted,
        (Expr | Head, "annotate", 2..) => scheme_part(items, index),
        (Expr, "let", 1) => Definitions,
        (Expr, "match", 2..) => Clause,
        (Clause, _, 0) => Pattern,
        (Definition, _, 0) | (Method, _, 1) => Head,
        (Expr | Clause | Definition | Method, _, _) => Expr,
        (Type | Kind | Quoted, _, _) => parent,
        (Definitions, _, _) => Definition,
        (BuiltinConstructor, _, 0) => Applied,
        (_, _, 0) | (Pattern, "let", 1) | (Head | BuiltinConstructor | Plain, _, _) => Plain,
        (Pattern, _, _) => Pattern,
        (TypeHead | Forall, _, _) => TypeParam,
        (TypeParam, _, _) => Kind,
        (Where, _, _) => Applied,
        (Applied, _, _) => Type,
    }
}

fn declaration_part(keyword: &str, items: &[&Syntax], index: usize) -> Position {
    match (keyword, index) {
        ("begin", _) => TopLevel,
        ("function" | "transparent-function" | "macro" | "c-function" | "builtin-op", 1) => Head,
        ("data" | "value-data" | "c-data" | "builtin-type" | "class" | "sealed-class", 1) => {
            TypeHead
        }
        ("type-alias", 1) => TypeHead,
        ("type-alias", _) => Type,
        ("data" | "value-data" | "c-data", _) => Applied,
        ("builtin-type", 3..) => BuiltinConstructor,
        ("class" | "sealed-class", 2) if starts_with(items[2], "where") => Where,
        ("class" | "sealed-class", _) => Method,
        ("instance", 2..) => instance_part(items, index),
        ("c-function" | "builtin-op" | "builtin-type" | "instance", _) => Plain,
        ("import" | "export" | "no-implicit-std", _) => Plain,
        _ => child_position(Expr, items, index),
    }
}

fn instance_part(items: &[&Syntax], index: usize) -> Position {
    let head = if starts_with(items[2], "forall") {
        3
    } else {
        2
    };
    if index < head {
        Forall
    } else if index == head {
        Applied
    } else if index == head + 1 && starts_with(items[index], "where") {
        Where
    } else {
        Method
    }
}

fn scheme_part(items: &[&Syntax], index: usize) -> Position {
    if index == 2 && starts_with(items[index], "forall") {
        Forall
    } else if index + 1 == items.len() && starts_with(items[index], "where") {
        Where
    } else {
        Type
    }
}

fn starts_with(syntax: &Syntax, keyword: &str) -> bool {
    matches!(&syntax.sexp, Sexp::Cons(head, _) if symbol_name(head).is_some_and(|name| &**name == keyword))
}
