//! Checks the invariants that the lowering passes promise. A failure is a bug of ours.

use std::collections::HashSet;

use super::ir::{Body, ExitKind, Function, Label, Lowered, Value};
use crate::layout::shape::{Scalar, Shape, closure_shape};
use crate::specialize::op::Op;
use crate::specialize::tree::{self, Form, Node, Pattern, Var};

pub type Verdict = Result<(), &'static str>;

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

/// After closure conversion, a function uses only variables that it binds.
pub fn verify_closed(function: &tree::Function) -> Verdict {
    fn bind_all(pattern: &Pattern, bound: &mut HashSet<Var>) {
        match pattern {
            Pattern::Any => {}
            Pattern::Bind(var, inner) => {
                bound.insert(*var);
                bind_all(inner, bound);
            }
            Pattern::Case(case) => case
                .fields
                .iter()
                .for_each(|field| bind_all(&field.pattern, bound)),
            Pattern::Alternatives(alternatives) => alternatives
                .iter()
                .for_each(|(inner, _)| bind_all(inner, bound)),
        }
    }
    fn is_closed(node: &Node, bound: &mut HashSet<Var>) -> bool {
        match &node.form {
            Form::Variable(var) => return bound.contains(var),
            Form::Bind(var) => _ = bound.insert(*var),
            Form::Match(patterns) => patterns.iter().for_each(|pattern| bind_all(pattern, bound)),
            _ => {}
        }
        node.children.iter().all(|child| is_closed(child, bound))
    }
    let mut bound = function.params.iter().copied().collect();
    require(is_closed(&function.body, &mut bound), "a variable is free")
}

/// Shapes agree wherever values are passed, and every path defines a value before it uses it.
pub fn verify_linear(lowered: &Lowered, function: &Function) -> Verdict {
    let body = &function.body;
    let shapes = |values: &[Value]| shapes_of(body, values);
    for block in &body.blocks {
        for &value in &block.statements {
            let statement = body.value(value);
            verify_operation(
                lowered,
                &statement.op,
                &shapes(&statement.args),
                &statement.shape,
            )?;
        }
        let exit = &block.exit;
        let args = shapes(&exit.args);
        let target_count = match &exit.kind {
            ExitKind::Goto => 1,
            ExitKind::Branch => 2,
            ExitKind::Switch(cases) => cases.len() + 1,
            ExitKind::Return | ExitKind::TailCall(_) | ExitKind::Unreachable => 0,
        };
        require(
            exit.targets.len() == target_count,
            "an exit has the wrong number of targets",
        )?;
        for &target in &exit.targets {
            let passed = if let ExitKind::Goto = exit.kind {
                &args[..]
            } else {
                &[]
            };
            require(
                shapes(&body.block(target).params) == passed,
                "a jump does not fit its target",
            )?;
        }
        match &exit.kind {
            ExitKind::Return => {
                require(args[0] == function.result, "a result has the wrong shape")?
            }
            ExitKind::TailCall(op) => verify_operation(lowered, op, &args, &function.result)?,
            _ => {}
        }
    }
    let (mut seen, mut defined) = (
        vec![false; body.blocks.len()],
        vec![false; body.values.len()],
    );
    verify_paths(body, Label(0), &mut seen, &mut defined)
}

fn shapes_of(body: &Body, values: &[Value]) -> Vec<Shape> {
    values
        .iter()
        .map(|&value| body.value(value).shape.clone())
        .collect()
}

fn verify_operation(lowered: &Lowered, op: &Op, args: &[Shape], result: &Shape) -> Verdict {
    let is_address = |index: usize| args[index].scalar() == Some(Scalar::Pointer);
    let fits = match op {
        Op::Parameter => false,
        Op::Arithmetic(_) => args[0] == *result && args[1] == *result,
        Op::Compare(..) => args[0] == args[1],
        Op::Pack(offsets) => offsets
            .iter()
            .zip(args)
            .all(|(offset, field)| offset + field.size <= result.size),
        Op::Extract(offset) => offset + result.size <= args[0].size,
        Op::Load(_) => is_address(0),
        Op::Store(_) | Op::Element(_) => is_address(1),
        Op::CallClosure => args.last() == Some(&closure_shape()),
        Op::Call(id) => {
            let callee = lowered.function(*id);
            callee.result == *result
                && shapes_of(&callee.body, &callee.body.blocks[0].params) == args
        }
        Op::Closure(id) => {
            let callee = lowered.function(*id);
            shapes_of(
                &callee.body,
                &callee.body.blocks[0].params[..callee.captures],
            ) == args
        }
        _ => true,
    };
    require(fits, "an operation does not fit its operands")
}

/// Follows one path to each block; LLVM's verifier checks the others.
fn verify_paths(body: &Body, label: Label, seen: &mut [bool], defined: &mut [bool]) -> Verdict {
    if std::mem::replace(&mut seen[label.0 as usize], true) {
        return Ok(());
    }
    let block = body.block(label);
    let require_defined = |args: &[Value], defined: &[bool]| {
        require(
            args.iter().all(|arg| defined[arg.0 as usize]),
            "a value is used before it is defined",
        )
    };
    for &value in block.params.iter().chain(&block.statements) {
        require_defined(&body.value(value).args, defined)?;
        defined[value.0 as usize] = true;
    }
    require_defined(&block.exit.args, defined)?;
    for &target in &block.exit.targets {
        verify_paths(body, target, seen, defined)?;
    }
    for value in block.params.iter().chain(&block.statements) {
        defined[value.0 as usize] = false;
    }
    Ok(())
}
