//! Calls of C, which may be given functions. The twin has the scheme.

use super::context::Context;
use super::op::{FuncId, Op, Place};
use super::term::TermId;
use super::tree::{Form, Function, Node};
use crate::base::diagnostic::Fallible;
use crate::base::span::Span;
use crate::layout::c_convention::CLocation;
use crate::layout::shape::{Part, Scalar, Shape, closure_shape, scalar_shape, unit_shape};
use crate::layout::targets::CallbackFrame;
use crate::model::tree::TypeCon;

pub struct CCall<'a> {
    pub op: Op,
    pub types: &'a [TermId],
    pub result: Shape,
    pub place: Place,
    pub span: Span,
}

impl Context<'_> {
    fn is_function_type(&self, ty: TermId) -> bool {
        matches!(self.tables.terms.get(ty).head, TypeCon::Function(_))
    }

    fn is_global(&mut self, node: &Node) -> bool {
        matches!(node.form, Form::Apply(Op::Closure(id), _)
            if id.0 < self.first || self.request(id).key.is_some())
    }

    fn keep_value(
        &mut self,
        shape: Shape,
        value: Node,
        place: Place,
        steps: &mut Vec<Node>,
    ) -> Node {
        let var = self.fresh_variable("operand".into(), shape);
        steps.push(Node::new(place, Form::Bind(var), vec![value]));
        Node::variable(place, var)
    }

    pub fn call_c(&mut self, call: CCall, operands: Vec<Node>) -> Fallible<Node> {
        let (place, span) = (call.place, call.span);
        let calls_back = call.types.iter().any(|&ty| self.is_function_type(ty));
        let runtime =
            |name: &str, shape, args| Node::apply(place, Op::CallC(name.into()), shape, args);
        let (mut steps, mut args, mut closings) = (Vec::new(), Vec::new(), Vec::new());
        for (&ty, mut value) in call.types.iter().zip(operands) {
            let is_global = Node::bits(place, Scalar::I64, self.is_global(&value).into());
            if calls_back {
                let shape = self.shape(ty, span)?;
                value = self.keep_value(shape, value, place, &mut steps);
            }
            args.push(if self.is_function_type(ty) {
                let adapter = Op::Closure(self.adapter(ty, place, span)?);
                let adapter = Node::apply(place, adapter, closure_shape(), Vec::new());
                closings.push(runtime("llrt_run_cleanup", unit_shape(), Vec::new()));
                let address = scalar_shape(Scalar::Pointer);
                runtime(
                    "llrt_open_callback",
                    address,
                    vec![adapter, value, is_global],
                )
            } else {
                self.widen_for_c(ty, value, span)?
            });
        }
        let value = Node::apply(place, call.op, call.result.clone(), args);
        if !calls_back {
            return Ok(value);
        }
        closings.push(self.keep_value(call.result, value, place, &mut steps));
        steps.extend(closings);
        Ok(Node::sequence(place, steps))
    }

    fn adapter(&mut self, ty: TermId, place: Place, span: Span) -> Fallible<FuncId> {
        let types = self.tables.terms.get(ty).args.clone();
        let (&result_type, param_types) = types.split_last().expect("a function has a result");
        let id = self.push_request(None, span);
        let parent = std::mem::replace(&mut self.current, id);
        let frame = self.fresh_variable("frame".into(), scalar_shape(Scalar::Pointer));
        self.current = parent;
        let base = || Node::variable(place, frame);
        let load = |offset, shape| Node::apply(place, Op::Load(offset), shape, vec![base()]);
        let store = |offset, value, base| {
            Node::apply(place, Op::Store(offset), unit_shape(), vec![value, base])
        };
        let copy = |from, to| store(to, load(from, scalar_shape(Scalar::I64)), base());
        let result = self.shape(result_type, span)?;
        let (mut shapes, mut args) = (Vec::new(), Vec::new());
        for &param in param_types {
            self.refuse_function(param, span)?;
            shapes.push(self.shape(param, span)?);
        }
        let layout = &self.tables.target.callback_frame;
        let locations = (self.tables.target.c_convention)(&shapes, &result);
        let offsets = |register| frame_offsets(register, layout);
        for (value, location) in shapes.into_iter().zip(locations.arguments) {
            let (shape, location, referent) = match location {
                CLocation::Reference(inner) => (scalar_shape(Scalar::Pointer), *inner, Some(value)),
                _ => (value, location, None),
            };
            let passed = match location {
                CLocation::Registers(registers) => {
                    let pairs = registers.into_iter().map(offsets);
                    let moves = pairs.map(|(part, saved)| copy(saved, part));
                    Node::sequence(place, moves.chain([load(layout.scratch, shape)]).collect())
                }
                CLocation::Stack(offset) => load(layout.stack + offset, shape),
                CLocation::Reference(_) => unreachable!("an address is passed by value"),
            };
            args.push(match referent {
                Some(shape) => Node::apply(place, Op::Load(0), shape, vec![passed]),
                None => passed,
            });
        }
        args.push(load(layout.closure, closure_shape()));
        let call = Node::apply(place, Op::CallClosure, result, args);
        let value = self.widen_for_c(result_type, call, span)?;
        let address = load(layout.result_address, scalar_shape(Scalar::Pointer));
        let steps = match locations.result {
            None => vec![store(0, value, address)],
            Some(registers) => {
                let mut steps = vec![store(layout.scratch, value, base())];
                let pairs = registers.into_iter().map(offsets);
                steps.extend(pairs.map(|(part, saved)| copy(part, saved)));
                steps
            }
        };
        self.group.adapter_count += 1;
        let symbol = format!(
            "{}'callback-{}",
            self.group.symbol, self.group.adapter_count
        );
        self.request(id).function = Some(Function {
            symbol: symbol.into(),
            place,
            in_std: false,
            captures: 0,
            params: vec![frame],
            result: unit_shape(),
            body: Node::sequence(place, steps),
        });
        Ok(id)
    }
}

fn frame_offsets((part, index): (Part, u64), layout: &CallbackFrame) -> (u64, u64) {
    let saved = [layout.integers, layout.floats][usize::from(part.scalar.is_float())];
    (layout.scratch + part.offset, saved + 8 * index)
}
