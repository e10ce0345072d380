//! Prints the specialised tree for `--dump-after`: a line for each node, above its children.
//! The twin has the reasons.

use super::dump::{constant_text, operation_head, shape_text};
use crate::layout::shape::{Scalar, Shape, scalar_shape};
use crate::specialize::op::{FuncId, Op};
use crate::specialize::tree::{Batch, Form, Function, Node, Pattern, Test, Var};

const MOST_INDENTATION: usize = 80;

fn variable_text(batch: &Batch, var: Var) -> String {
    let variable = &batch.variables[var.0 as usize];
    let shape = shape_text(&variable.shape);
    format!("{}'{}::{shape}", variable.name, var.0)
}

fn variables_text(batch: &Batch, vars: &[Var]) -> String {
    let texts: Vec<String> = vars.iter().map(|&var| variable_text(batch, var)).collect();
    texts.join(", ")
}

pub fn dump_captures(batch: &Batch, function: &Function, captures: &[Var]) -> String {
    let captures = variables_text(batch, captures);
    format!("function {} captures ({captures})\n", function.symbol)
}

pub fn dump_tree(batch: &Batch, function: &Function) -> String {
    let (params, result) = (variables_text(batch, &function.params), &function.result);
    let mut text = format!(
        "function {}({params}) -> {}\n",
        function.symbol,
        shape_text(result)
    );
    write_node(batch, &function.body, 2, &mut text);
    text
}

fn write_node(batch: &Batch, node: &Node, indentation: usize, text: &mut String) {
    let margin = " ".repeat(indentation.min(MOST_INDENTATION));
    *text += &format!(
        "{margin}{} @{}\n",
        form_text(batch, &node.form),
        node.place.line
    );
    for child in &node.children {
        write_node(batch, child, indentation + 2, text);
    }
}

fn op_text(batch: &Batch, op: &Op, shape: &Shape) -> String {
    let symbol = |id: FuncId| batch.functions[id.0 as usize].symbol.clone();
    constant_text(op, shape).unwrap_or_else(|| operation_head(op, symbol))
}

fn form_text(batch: &Batch, form: &Form) -> String {
    match form {
        Form::Variable(var) => variable_text(batch, *var),
        Form::Bind(var) => format!("bind {}", variable_text(batch, *var)),
        Form::Apply(op, shape) => format!("{}::{}", op_text(batch, op, shape), shape_text(shape)),
        Form::Sequence => "sequence".into(),
        Form::If => "if".into(),
        Form::While(number) => format!("while {number}"),
        Form::Break(number) => format!("break {number}"),
        Form::Continue(number) => format!("continue {number}"),
        Form::Match(patterns) => {
            let clause = |pattern| format!(" [{}]", pattern_text(batch, pattern));
            format!("match{}", patterns.iter().map(clause).collect::<String>())
        }
        Form::Guard => "guard".into(),
        Form::Block(number) => format!("block {number}"),
        Form::Leave(number) => format!("leave {number}"),
        Form::Unreachable => "unreachable".into(),
    }
}

fn pattern_text(batch: &Batch, pattern: &Pattern) -> String {
    match pattern {
        Pattern::Any => "_".into(),
        Pattern::Bind(var, inner) => {
            format!(
                "{} = {}",
                variable_text(batch, *var),
                pattern_text(batch, inner)
            )
        }
        Pattern::Case(case) => {
            let mut text = match &case.test {
                Test::Always => "(fields".into(),
                Test::Tag {
                    scalar,
                    value,
                    count,
                } => format!("({} {value}/{count}", scalar.name()),
                Test::Range(scalar, low, high) => format!("({} {low}..{high}", scalar.name()),
                Test::Elements(size, front, back) => format!("(elements[{size}] {front}..{back}"),
                Test::SplitAt(offset) => format!("(split-at {offset}"),
                Test::NonNull(true) => "(non-null".into(),
                Test::NonNull(false) => "(null".into(),
                Test::Equals(op) => {
                    format!("(= {}", op_text(batch, op, &scalar_shape(Scalar::F64)))
                }
            };
            text.extend(case.pointer.map(|offset| format!(" via {offset}")));
            for field in &case.fields {
                let (shape, inner) = (
                    shape_text(&field.shape),
                    pattern_text(batch, &field.pattern),
                );
                text += &format!(" {}::{shape} {inner}", field.offset);
            }
            text + ")"
        }
        Pattern::Alternatives(alternatives) => {
            let one = |(inner, _): &(Pattern, _)| format!(" {}", pattern_text(batch, inner));
            format!("(|{})", alternatives.iter().map(one).collect::<String>())
        }
    }
}
