//! How llrl functions call each other.
//!
//! The arguments are the environment, for a closure; then the address for the result, if that does
//! not fit in registers; then the scalars of each parameter.

use crate::layout::shape::{Part, Scalar, Shape};
use crate::lower::ir::{Body, Function, Statement, Value};
use crate::specialize::op::Op;

/// How many bytes below its frame a function touches on entry, if it stores or calls C. The twin
/// says why.
pub const STACK_MARGIN: u64 = 16384;

/// Whether it writes to memory that outlives its frame, other than to fill a new cell. C may too.
pub fn updates_memory(body: &Body) -> bool {
    let is_slot = |&address: &Value| matches!(body.value(address).op, Op::Slot(_));
    let updates = |statement: &Statement| match statement.op {
        Op::Store(_) | Op::Copy { .. } => !statement.args.last().is_some_and(is_slot),
        Op::CallC(_) | Op::CallCAddress => true,
        _ => false,
    };
    body.values.iter().any(updates)
}

/// The scalars that a result comes back in; `None` if it goes through memory. LLVM would add a
/// hidden pointer to any more, and lose tail calls. Its fast selector handles only one.
pub fn result_registers(shape: &Shape, optimize: bool) -> Option<Vec<Scalar>> {
    let scalars = shape.registers();
    let floats = scalars.iter().filter(|scalar| scalar.is_float()).count();
    let fits = scalars.len() <= 1 || (optimize && floats <= 2 && scalars.len() - floats <= 3);
    fits.then_some(scalars)
}

/// The scalars of the parameters from `first` up to `end`.
pub fn parameter_scalars(function: &Function, first: usize, end: usize) -> Vec<Scalar> {
    let body = &function.body;
    body.blocks[0].params[first..end]
        .iter()
        .flat_map(|&param| body.value(param).shape.registers())
        .collect()
}

/// The machine parameters of an entry.
pub fn entry_scalars(function: &Function, is_closure: bool, optimize: bool) -> Vec<Scalar> {
    let has_out = result_registers(&function.result, optimize).is_none();
    let mut scalars = vec![Scalar::Pointer; usize::from(is_closure) + usize::from(has_out)];
    let first = if is_closure { function.captures } else { 0 };
    let end = function.body.blocks[0].params.len();
    scalars.extend(parameter_scalars(function, first, end));
    scalars
}

/// An environment has a word for each scalar.
pub fn environment_parts(scalars: &[Scalar]) -> Vec<Part> {
    let part = |(index, &scalar)| Part {
        offset: 8 * index as u64,
        scalar,
    };
    scalars.iter().enumerate().map(part).collect()
}

/// A lone pointer is its own environment.
pub fn is_own_environment(scalars: &[Scalar]) -> bool {
    scalars == [Scalar::Pointer]
}
