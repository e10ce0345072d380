//! The `read` and `expanded` dumps.

use super::form::{Form, Shape};
use crate::model::program::Program;
use crate::read::print::{print_syntax, write_syntax};
use crate::read::sexp::{Location, Sexp, Syntax, list_items, node, proper_list};

const LINE_WIDTH: i64 = 100;

/// Deeper lists are not indented further, so that a dump is linear in size.
const MAX_INDENT: usize = 60;

pub fn dump_read(forms: &[Syntax]) -> String {
    let mut out = String::new();
    for form in forms {
        write_indented(&mut out, form, 0);
        out.push('\n');
    }
    out
}

/// A captured use is shown as `\name`.
pub fn to_syntax(program: &Program, form: &Form) -> Syntax {
    let symbol = |text: String| node(Location::GENERATED, Sexp::Symbol(text.into()));
    match &form.shape {
        Shape::Datum(syntax) => match syntax.sexp {
            Sexp::Use(captured) => match program.captured_entity(captured) {
                Some(id) => symbol(format!("\\{}", program.entity(id).name)),
                None => syntax.clone(),
            },
            _ => syntax.clone(),
        },
        Shape::List(items) => proper_list(
            Location::GENERATED,
            items.iter().map(|item| to_syntax(program, item)).collect(),
        ),
        Shape::Failed => symbol("#<failed>".into()),
    }
}

/// A list that does not fit its line has an element on each line, except that a short operand
/// stays with a symbol at the head.
fn write_indented(out: &mut String, syntax: &Syntax, indent: usize) {
    let room = LINE_WIDTH - indent as i64;
    let Some(items) = list_items(syntax).filter(|_| room_after(syntax, room) < 0) else {
        return write_syntax(out, syntax);
    };
    let inner = (indent + 2).min(MAX_INDENT);
    out.push('(');
    for (index, item) in items.iter().enumerate() {
        if index == 1
            && matches!(items[0].sexp, Sexp::Symbol(_))
            && room_after(item, room_after(items[0], room - 2)) >= 0
        {
            out.push(' ');
        } else if index > 0 {
            out.push('\n');
            *out += &" ".repeat(inner);
        }
        write_indented(out, item, inner);
    }
    out.push(')');
}

/// What is left of `room` after `syntax`. It stops counting once that is negative.
fn room_after(mut syntax: &Syntax, mut room: i64) -> i64 {
    if !matches!(syntax.sexp, Sexp::Cons(..)) {
        return room - print_syntax(syntax).len() as i64;
    }
    while let Sexp::Cons(item, rest) = &syntax.sexp
        && room >= 0
    {
        room = room_after(item, room - 1);
        syntax = rest;
    }
    room - 1
}
