//! How llrl functions call each other. The twin has the rules and their reasons.

use super::entries::Entry;
use crate::layout::shape::{Scalar, Shape};
use crate::layout::targets::Target;
use crate::lower::ir::{Body, Function, Statement, Value};
use crate::specialize::op::Op;

pub const STACK_MARGIN: u64 = 16384;

pub fn updates_memory(body: &Body) -> bool {
    let is_slot = |&address: &Value| matches!(body.value(address).op, Op::Slot(_));
    let updates = |statement: &Statement| match statement.op {
        Op::Store(_) | Op::Copy { .. } => !statement.args.last().is_some_and(is_slot),
        Op::CallC(_) | Op::CallCAddress => true,
        _ => false,
    };
    body.values.iter().any(updates)
}

pub fn result_registers(shape: &Shape, optimize: bool, target: &Target) -> Option<Vec<Scalar>> {
    let scalars = shape.registers();
    let floats = scalars.iter().filter(|scalar| scalar.is_float()).count();
    let fits = floats <= target.float_results && scalars.len() - floats <= target.integer_results;
    (scalars.len() <= 1 || (optimize && fits)).then_some(scalars)
}

pub fn parameter_scalars(function: &Function, first: usize, end: usize) -> Vec<Scalar> {
    let body = &function.body;
    body.blocks[0].params[first..end]
        .iter()
        .flat_map(|&param| body.value(param).shape.registers())
        .collect()
}

pub fn entry_scalars(entry: Entry, function: &Function, has_out: bool) -> Vec<Scalar> {
    let is_closure = entry.is_closure;
    let mut scalars = vec![Scalar::Pointer; usize::from(is_closure) + usize::from(has_out)];
    let first = if is_closure { function.captures } else { 0 };
    let end = function.body.blocks[0].params.len();
    scalars.extend(parameter_scalars(function, first, end));
    scalars
}
