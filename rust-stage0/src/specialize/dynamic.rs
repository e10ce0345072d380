//! Packs values with their methods, and calls those. The twin has the scheme.

use super::callee::{Implementation, stand_in};
use super::context::Context;
use super::layout::{split_scheme, value_scheme};
use super::op::{Contents, FuncId, Op, Place};
use super::term::TermId;
use super::tree::{Form, Function, Node};
use crate::base::diagnostic::Fallible;
use crate::base::span::Span;
use crate::layout::shape::{Scalar, Shape, closure_shape, scalar_shape};
use crate::model::hierarchy::{Ancestor, hierarchy};
use crate::model::tree::{EntityId, TypeCon};
use crate::model::typing::Type;

fn address_shape() -> Shape {
    scalar_shape(Scalar::Pointer)
}

impl<'p> Context<'p> {
    fn ancestors(&self, class: EntityId) -> Vec<Ancestor<'p>> {
        hierarchy(class, |id| self.program.entity(id))
    }

    /// The position of the parameter whose type is the first type variable.
    fn subject_position(&self, id: EntityId) -> usize {
        let scheme = value_scheme(self.program, id);
        let is_packed = |ty: &Type| matches!(ty, Type::Param(id) if *id == scheme.params[0].id);
        let params = split_scheme(scheme).0.unwrap_or_default();
        let position = params.iter().position(is_packed);
        position.expect("a method of a `Dyn` takes the value")
    }

    pub fn is_dyn_op(&self, op: &str, callee: &Implementation) -> bool {
        op.starts_with("dyn.") && &*self.program.module(callee.module).path == "std/dyn"
    }

    pub fn dyn_op(
        &mut self,
        op: &str,
        callee: &Implementation<'p>,
        operand: Node,
        place: Place,
        span: Span,
    ) -> Fallible<Node> {
        let args = self.tables.terms.get(callee.key).args.clone();
        match op {
            "dyn.table" => {
                let class = self.tables.terms.packed_class(args[1]);
                let class = class.expect("only a `Dyn` has an instance of `Pack`");
                self.table(class, args[0], args[2], place, span)
            }
            "dyn.value" => {
                let shape = self.shape(args[0], span)?;
                if shape == address_shape() {
                    return Ok(operand);
                }
                let cell = Op::Cell(Contents {
                    size: shape.size,
                    offsets: [0].into(),
                });
                Ok(Node::apply(place, cell, address_shape(), vec![operand]))
            }
            _ => {
                let given = &value_scheme(self.program, callee.entity).givens[0];
                let method = self.table_methods(given.constraint.class)[0];
                self.dispatch(method, callee, vec![operand], place, span)
            }
        }
    }

    fn table_methods(&self, class: EntityId) -> Vec<EntityId> {
        let ancestors = self.ancestors(class).into_iter();
        ancestors
            .flat_map(|it| &it.class.methods)
            .copied()
            .collect()
    }

    /// A new table for `ty`, whose instance of `class` is `evidence`.
    fn table(
        &mut self,
        class: EntityId,
        ty: TermId,
        evidence: TermId,
        place: Place,
        span: Span,
    ) -> Fallible<Node> {
        let (program, step) = (self.program, closure_shape().size);
        let (mut instances, mut thunks) = (Vec::new(), Vec::new());
        for ancestor in self.ancestors(class) {
            let instance = match ancestor.via {
                Some((subclass, index)) => {
                    self.tables
                        .terms
                        .superclass(program, instances[subclass], index, span)?
                }
                None => evidence,
            };
            instances.push(instance);
            for &method in &ancestor.class.methods {
                let head = TypeCon::Declared(stand_in(program, method, "/text").unwrap_or(method));
                let key = self.tables.terms.intern(program, head, vec![ty, instance]);
                let thunk = Op::Closure(self.thunk(key, thunks.len(), place, span)?);
                thunks.push(Node::apply(place, thunk, closure_shape(), Vec::new()));
            }
        }
        let count = thunks.len() as u64;
        let cell = Op::Cell(Contents {
            size: step * count,
            offsets: (0..count).map(|index| step * index).collect(),
        });
        Ok(Node::apply(place, cell, address_shape(), thunks))
    }

    /// The function at `position` in the table, which calls that of `key`.
    fn thunk(
        &mut self,
        key: TermId,
        position: usize,
        place: Place,
        span: Span,
    ) -> Fallible<FuncId> {
        let callee = self.callee(key);
        let called = self.need(key, span)?;
        let result = self.result_shape(&callee, span)?;
        let subject = self.subject_position(callee.entity);
        let id = self.push_request(None, span);
        let parent = std::mem::replace(&mut self.current, id);
        let (mut params, mut operands) = (Vec::new(), Vec::new());
        for (index, ty) in callee.params.unwrap_or_default().iter().enumerate() {
            let shape = self.ground_shape(&callee.bindings, ty, span)?;
            let in_cell = index == subject && shape != address_shape();
            let passed = if in_cell {
                address_shape()
            } else {
                shape.clone()
            };
            let param = self.fresh_variable("operand".into(), passed);
            let given = Node::variable(place, param);
            params.push(param);
            operands.push(match in_cell {
                true => Node::apply(place, Op::Load(0), shape, vec![given]),
                false => given,
            });
        }
        self.current = parent;
        let symbol = format!("{}'method-{}", self.group.symbol, position + 1);
        self.request(id).function = Some(Function {
            symbol: symbol.into(),
            place,
            in_std: false,
            captures: 0,
            params,
            result: result.clone(),
            body: Node::apply(place, Op::Call(called), result, operands),
        });
        Ok(id)
    }

    /// Calls the thunk of `method` in the table of one of the operands.
    pub fn dispatch(
        &mut self,
        method: EntityId,
        callee: &Implementation<'p>,
        operands: Vec<Node>,
        place: Place,
        span: Span,
    ) -> Fallible<Node> {
        let terms = &self.tables.terms;
        let class = terms.packed_class(terms.get(callee.key).args[0]);
        let methods = self.table_methods(class.expect("only a `Dyn` has a table"));
        let position = methods.iter().position(|&it| it == method);
        let position = position.expect("the table has each method") as u64;
        let (mut steps, mut vars) = (Vec::new(), Vec::new());
        for (ty, operand) in callee.params.unwrap_or_default().iter().zip(operands) {
            let shape = self.ground_shape(&callee.bindings, ty, span)?;
            let var = self.fresh_variable("operand".into(), shape);
            steps.push(Node::new(place, Form::Bind(var), vec![operand]));
            vars.push(var);
        }
        let subject = self.subject_position(callee.entity);
        let part = |offset| {
            let packed = Node::variable(place, vars[subject]);
            Node::apply(place, Op::Extract(offset), address_shape(), vec![packed])
        };
        let load = Op::Load(position * closure_shape().size);
        let result = self.result_shape(callee, span)?;
        let mut args: Vec<_> = vars.iter().map(|&var| Node::variable(place, var)).collect();
        args[subject] = part(address_shape().size);
        args.push(Node::apply(place, load, closure_shape(), vec![part(0)]));
        steps.push(Node::apply(place, Op::CallClosure, result, args));
        Ok(Node::sequence(place, steps))
    }
}
