//! Checks the invariants that the lowering passes promise. The twin says which.

use std::collections::HashSet;

use super::analyses::Cfg;
use super::ir::{Body, Exit, ExitKind, Function, Lowered, Value};
use crate::layout::shape::{Scalar, Shape, closure_shape, scalar_shape, slice_shape, unit_shape};
use crate::specialize::op::{Annotation::*, Op, Routine};
use crate::specialize::operators::{Conversion, Conversion::*, Domain, Intrinsic::*};
use crate::specialize::tree::{self, Form, Node, Pattern, Var};

pub type Verdict = Result<(), &'static str>;

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

pub fn verify_closed(function: &tree::Function) -> Verdict {
    fn bind_all(pattern: &Pattern, bound: &mut HashSet<Var>) {
        match pattern {
            Pattern::Any => {}
            Pattern::Bind(var, inner) => {
                bound.insert(*var);
                bind_all(inner, bound);
            }
            Pattern::Case(it) => (it.fields.iter()).for_each(|it| bind_all(&it.pattern, bound)),
            Pattern::Alternatives(all) => all.iter().for_each(|(it, _)| bind_all(it, bound)),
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

pub fn verify_linear(lowered: &Lowered, split: bool, function: &Function) -> Verdict {
    let body = &function.body;
    let mut defined = vec![false; body.values.len()];
    for block in &body.blocks {
        for value in block.params.iter().chain(&block.statements) {
            let is_new = !std::mem::replace(&mut defined[value.0 as usize], true);
            require(is_new, "a value is defined twice")?;
        }
        let is_parameter = |&value: &Value| matches!(body.value(value).op, Op::Parameter);
        let are_parameters = block.params.iter().all(is_parameter);
        require(are_parameters, "a parameter is made by an operation")?;
        for it in body.statements(block) {
            let args = shapes_of(body, &it.args);
            let is_split = !split || is_on_scalars(&it.op, &args, &it.shape);
            require(is_split, "a value has not been split")?;
            let is_fitting = fits(lowered, split, &it.op, &args, &it.shape);
            require(is_fitting, "an operation does not fit its operands")?;
        }
        verify_exit(lowered, split, body, &block.exit, &function.result)?;
    }
    let (cfg, mut children) = (Cfg::new(body), vec![Vec::new(); body.blocks.len()]);
    for &label in &cfg.order[1..] {
        children[cfg.dominators[label]].push(label);
    }
    let ok = is_dominated(body, 0, &children, &mut vec![false; body.values.len()]);
    require(ok, "a value is used where its definition does not dominate")
}

fn shapes_of(body: &Body, values: &[Value]) -> Vec<Shape> {
    Vec::from_iter(values.iter().map(|&value| body.value(value).shape.clone()))
}

fn is_on_scalars(op: &Op, args: &[Shape], result: &Shape) -> bool {
    let are_plain = args.iter().all(|arg| arg.is_plain());
    match op {
        Op::Pack(_) | Op::Extract(_) => false,
        Op::Part(_) => true,
        Op::Call(_) | Op::CallClosure | Op::Runtime(_) | Op::CallC(_) | Op::CallCAddress => {
            are_plain
        }
        _ => are_plain && (result.is_plain() || *result == unit_shape()),
    }
}

fn passed_as<'a>(shapes: impl IntoIterator<Item = &'a Shape>, split: bool) -> Vec<Shape> {
    let shapes = shapes.into_iter();
    match split {
        true => Vec::from_iter(shapes.flat_map(|it| it.registers()).map(scalar_shape)),
        false => shapes.cloned().collect(),
    }
}

fn verify_exit(all: &Lowered, split: bool, body: &Body, exit: &Exit, result: &Shape) -> Verdict {
    let args = shapes_of(body, &exit.args);
    let (target_count, is_fitting) = match &exit.kind {
        ExitKind::Goto => (1, args == passed_as(&args, split)),
        ExitKind::Branch => (2, args == [scalar_shape(Scalar::I8)]),
        ExitKind::Switch(cases) => (cases.len() + 1, args.len() == 1 && is_integer(&args[0])),
        ExitKind::Return => (0, args == passed_as([result], split)),
        ExitKind::TailCall(op @ (Op::Call(_) | Op::CallClosure)) => {
            (0, fits(all, split, op, &args, result))
        }
        ExitKind::TailCall(_) => (0, false),
        ExitKind::Unreachable => (0, args.is_empty()),
    };
    let has_targets = exit.targets.len() == target_count;
    require(has_targets, "an exit has the wrong number of targets")?;
    require(is_fitting, "an exit does not fit its operands")?;
    let is_goto = matches!(exit.kind, ExitKind::Goto);
    for &target in &exit.targets {
        let exists = (1..body.blocks.len()).contains(&(target.0 as usize));
        require(exists, "a jump leads to the entry or nowhere")?;
        let wanted = shapes_of(body, &body.block(target).params);
        let passed = if is_goto { &args[..] } else { &[] };
        require(wanted == passed, "a jump does not fit its target")?;
    }
    Ok(())
}

fn is_dominated(body: &Body, label: usize, children: &[Vec<usize>], defined: &mut [bool]) -> bool {
    let block = &body.blocks[label];
    let has = |args: &[Value], defined: &[bool]| args.iter().all(|arg| defined[arg.0 as usize]);
    let values = || block.params.iter().chain(&block.statements);
    for &value in values() {
        if !has(&body.value(value).args, defined) {
            return false;
        }
        defined[value.0 as usize] = true;
    }
    let mut below = children[label].iter();
    let holds = has(&block.exit.args, defined)
        && below.all(|&child| is_dominated(body, child, children, defined));
    values().for_each(|value| defined[value.0 as usize] = false);
    holds
}

fn is_integer(shape: &Shape) -> bool {
    shape.scalar().is_some_and(Scalar::is_integer)
}

fn is_float(shape: &Shape) -> bool {
    shape.scalar().is_some_and(Scalar::is_float)
}

fn fits(lowered: &Lowered, split: bool, op: &Op, args: &[Shape], result: &Shape) -> bool {
    let scalars = [Scalar::Pointer, Scalar::I64, Scalar::I32, Scalar::I8].map(scalar_shape);
    let ([address, word, int, boolean], text, unit) = (&scalars, &slice_shape(), &unit_shape());
    let is = |it: &[&Shape], to: &Shape| result == to && passed_as(it.to_vec(), split) == args;
    let are_inside = |offsets: &[u64], size| {
        let mut fields = offsets.iter().zip(args);
        offsets.len() == args.len() && fields.all(|(offset, field)| offset + field.size <= size)
    };
    let parameters = |callee: &Function| shapes_of(&callee.body, &callee.body.blocks[0].params);
    match (op, args) {
        (Op::Bits(_), []) => result.scalar().is_some() || result.size == 0,
        (Op::Text(_), []) => result == text || result == address,
        (Op::Quote(_) | Op::Static(_) | Op::CResult(_) | Op::CStack(_), []) => result == address,
        (Op::Arithmetic(_), _) if !is(&[result, result], result) => false,
        (Op::Arithmetic(it), _) if it.name().ends_with(".f") => is_float(result),
        (Op::Arithmetic(_), _) => is_integer(result),
        (Op::Compare(_, domain), [first, _]) if first.scalar().is_some() => {
            is(&[first, first], boolean) && (*domain == Domain::Float) == is_float(first)
        }
        (Op::Convert(operator), [from]) => converts(*operator, from, result),
        (Op::Intrinsic(Popcount), [from]) => from == result && is_integer(result),
        (Op::Intrinsic(FloatToSigned | FloatToUnsigned), [it]) => {
            is_float(it) && is_integer(result)
        }
        (Op::Intrinsic(Pow), _) => is(&[result, result], result) && is_float(result),
        (Op::Intrinsic(_), [from]) => from == result && is_float(result),
        (Op::Reinterpret, [_]) | (Op::CallC(_), _) => true,
        (Op::Pack(offsets), _) => are_inside(offsets, result.size),
        (Op::Extract(offset), [whole]) => offset + result.size <= whole.size,
        (Op::Cell(it) | Op::Slot(it), _) => are_inside(&it.offsets, it.size) && result == address,
        (Op::Load(_), [first]) | (Op::CallCAddress, [first, ..]) => first == address,
        (Op::Store(_), [value, _]) => is(&[value, address], unit),
        (Op::Element(_), _) => is(&[word, address], address),
        (Op::Copy { .. }, _) => is(&[address, word, address], unit),
        (Op::Runtime(routine), _) => match routine {
            Routine::Alloc => is(&[word], address),
            Routine::AllocArray | Routine::AllocPlainArray => is(&[word, word], address),
            Routine::PanicAt => is(&[text, address], unit),
            Routine::StringEq => is(&[text, text], boolean),
            Routine::StringCmp => is(&[text, text], int),
            Routine::StringConcat => is(&[text, text], text),
            Routine::StringGenid => is(&[], text),
        },
        (Op::Call(id), _) => {
            let callee = lowered.function(*id);
            passed_as(&parameters(callee), split) == args && callee.result == *result
        }
        (Op::Closure(_), _) if split => is(&[], address),
        (Op::Closure(id), _) => {
            let callee = lowered.function(*id);
            parameters(callee)[..callee.captures] == *args && *result == closure_shape()
        }
        (Op::CallClosure, _) => args.ends_with(&passed_as([&closure_shape()], split)),
        (Op::Part(index), [_]) => passed_as(args, true).get(*index) == Some(result),
        (Op::Declare(_), [_]) | (Op::Scope(_), []) => result == unit,
        (Op::Annotate(KeepAlive | DeferKeepAlive(_)), _) => is(&[address], unit),
        (Op::Annotate(Pin), _) => is(&[address, address], address),
        (Op::Annotate(KeepDeferred(_)), _) => is(&[], unit),
        (Op::Annotate(Header | AssumeReadable(_)), _) => is(&[address], address),
        _ => false,
    }
}

fn converts(operator: Conversion, from: &Shape, to: &Shape) -> bool {
    let are_both = |test: fn(&Shape) -> bool| test(from) && test(to);
    match operator {
        ZeroExtend | SignExtend => are_both(is_integer) && from.size < to.size,
        Truncate => are_both(is_integer) && from.size > to.size,
        FloatWiden => are_both(is_float) && from.size < to.size,
        FloatNarrow => are_both(is_float) && from.size > to.size,
        SignedToFloat | UnsignedToFloat => is_integer(from) && is_float(to),
    }
}
