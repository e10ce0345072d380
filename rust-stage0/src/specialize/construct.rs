//! Direct calls of what has no body: constructors, C functions, builtin ops and the methods of a
//! `Dyn`.

use super::builtin::Call;
use super::callback::CCall;
use super::callee::Implementation;
use super::context::Context;
use super::op::{Contents, Op, Place};
use super::term::TermId;
use super::tree::Node;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::Span;
use crate::layout::shape::{Scalar, scalar_shape};
use crate::layout::variants::Layout;
use crate::model::tree::EntityKind;

pub fn construct(layout: &Layout, tag: u32, mut operands: Vec<Node>, place: Place) -> Node {
    let variant = &layout.variants[tag as usize];
    let mut offsets = variant.offsets.clone();
    if let Some(pointer) = layout.pointer
        && !operands.is_empty()
    {
        let contents = Contents {
            size: variant.size,
            offsets: offsets.into(),
        };
        let cell = Node::apply(
            place,
            Op::Cell(contents),
            scalar_shape(Scalar::Pointer),
            operands,
        );
        operands = vec![cell];
        offsets = vec![pointer];
    }
    if let Some(scalar) = layout.tag {
        operands.insert(0, Node::bits(place, scalar, u64::from(tag)));
        offsets.insert(0, 0);
    }
    let op = if operands.is_empty() {
        Op::Bits(0)
    } else {
        Op::Pack(offsets.into())
    };
    Node::apply(place, op, layout.shape.clone(), operands)
}

impl<'p> Context<'p> {
    pub fn primitive(
        &mut self,
        callee: &Implementation<'p>,
        mut operands: Vec<Node>,
        place: Place,
        span: Span,
    ) -> Fallible<Node> {
        let entity = self.program.entity(callee.entity);
        let result = self.ground(&callee.bindings, callee.result, span)?;
        let op = match &entity.kind {
            EntityKind::Method { .. } => {
                return self.dispatch(callee.entity, callee, operands, place, span);
            }
            EntityKind::BuiltinOp { op, .. } if self.is_dyn_op(op, callee) => {
                return self.dyn_op(op, callee, operands.remove(0), place, span);
            }
            EntityKind::BuiltinOp { op, .. } => op,
            EntityKind::Constructor(constructor) => match &constructor.op {
                Some(op) if &**op == "tag" => {
                    let scalar = self.tagged_scalar(result, callee.entity, span)?;
                    return Ok(Node::bits(place, scalar, u64::from(constructor.tag)));
                }
                Some(op) => op,
                None => {
                    let layout = self.layout(result, span)?;
                    let packed = &layout.variants[constructor.tag as usize].packed;
                    let field = |(operand, &packed)| match packed {
                        true => self.pack(operand, place),
                        false => operand,
                    };
                    let fields = operands.into_iter().zip(packed).map(field).collect();
                    return Ok(construct(&layout, constructor.tag, fields, place));
                }
            },
            EntityKind::CFunction { symbol, .. } => {
                if symbol.is_empty() || symbol.contains(['\0', ':']) {
                    let message = "a C symbol cannot be empty or hold a NUL or a colon";
                    return Err(Diagnostic::new(Code::Link, entity.span, message).into());
                }
                self.refuse_function(result, span)?;
                let call = CCall {
                    op: Op::CallC(symbol.clone()),
                    types: &self.operand_types(callee, span)?,
                    result: self.shape(result, span)?,
                    place,
                    span,
                };
                return self.call_c(call, operands);
            }
            _ => unreachable!("every other value has a body"),
        };
        let types = self.operand_types(callee, span)?;
        let shapes = types
            .iter()
            .map(|&ty| self.shape(ty, span))
            .collect::<Fallible<_>>()?;
        let call = Call {
            name: op,
            declared: entity.span,
            span,
            place,
            variables: self.tables.terms.get(callee.key).args.clone(),
            types,
            shapes,
            result: self.shape(result, span)?,
        };
        self.builtin(&call, operands)
    }

    fn operand_types(&mut self, callee: &Implementation<'p>, span: Span) -> Fallible<Vec<TermId>> {
        let params = callee.params.unwrap_or_default();
        params
            .iter()
            .map(|ty| self.ground(&callee.bindings, ty, span))
            .collect()
    }
}
