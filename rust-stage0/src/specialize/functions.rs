//! The roots of specialisation, and the work list of the functions that they need. Twin of
//! specialize/functions.llrl, which gives the contract and the reasons. The twin has the reasons.

use std::collections::HashMap;

use super::callee::{Implementation, is_in_std};
use super::context::{Context, Frame, Group, Tables};
use super::op::{FuncId, Op};
use super::packing::Packing;
use super::symbol::{function_symbol, top_level_symbol};
use super::term::{Bindings, TermId};
use super::tree::{Batch, Form, Function, Node, Var};
use crate::base::Name;
use crate::base::diagnostic::Fallible;
use crate::base::span::Span;
use crate::layout::shape::{Scalar, Shape, scalar_shape, unit_shape};
use crate::layout::targets::Target;
use crate::model::program::Program;
use crate::model::sharing::Sharing;
use crate::model::tree::{EntityId, Expr, ModuleId, TypeCon};

#[derive(Debug, Default)]
pub struct Specializer {
    tables: Tables,
}

pub fn specialize_program(
    program: &Program,
    target: &'static Target,
    optimize: bool,
    debug_info: bool,
) -> Fallible<Batch> {
    let with = |packing| {
        let mut specializer = Specializer::default();
        specializer.tables.target = target;
        specializer.tables.layouts.packing = packing;
        specializer.tables.debug_types = (debug_info && !optimize).then(Default::default);
        specializer
    };
    let mut first = with(Packing::new(optimize));
    let batch = first.program(program)?;
    match first.tables.layouts.packing.corrected() {
        Some(corrected) => with(corrected).program(program),
        None => Ok(batch),
    }
}

impl Specializer {
    fn program(&mut self, program: &Program) -> Fallible<Batch> {
        let last = ModuleId(program.modules.len() as u32 - 1);
        let file = program.module(last).file;
        let span = Span {
            file,
            start: 0,
            end: 0,
            expansion: None,
        };
        self.batch(program, span, |context| {
            let place = context.place_in(last, span);
            let mut steps = Vec::new();
            for (index, module) in program.modules.iter().enumerate() {
                for (ordinal, expr) in module.tree.expressions.iter().enumerate() {
                    let id = context.top_level(ModuleId(index as u32), ordinal as u32 + 1, expr)?;
                    steps.push(Node::apply(place, Op::Call(id), unit_shape(), Vec::new()));
                }
            }
            steps.push(Node::unit(place));
            Ok(root(
                "llrl:'program".into(),
                Vec::new(),
                unit_shape(),
                Node::sequence(place, steps),
            ))
        })
    }

    pub fn macro_call(&mut self, program: &Program, id: EntityId) -> Fallible<Batch> {
        let span = program.entity(id).span;
        self.batch(program, span, |context| {
            let place = context.place_in(id.module, span);
            let key = context
                .tables
                .terms
                .intern(program, TypeCon::Declared(id), Vec::new());
            let callee = context.callee(key);
            let result = context.result_shape(&callee, span)?;
            let call = context.fresh_variable("call".into(), scalar_shape(Scalar::Pointer));
            let answer = context.fresh_variable("answer".into(), result.clone());
            let op = Op::Call(context.need(key, span)?);
            let value = Node::apply(place, op, result.clone(), vec![Node::variable(place, call)]);
            let steps = vec![
                Node::new(place, Form::Bind(answer), vec![value]),
                Node::variable(place, answer),
            ];
            let symbol = function_symbol(program, &context.tables.terms, id.module, key);
            Ok(root(
                format!("{symbol}'macro").into(),
                vec![call],
                result,
                Node::sequence(place, steps),
            ))
        })
    }

    fn batch<'p>(
        &'p mut self,
        program: &'p Program,
        span: Span,
        make_root: impl FnOnce(&mut Context<'p>) -> Fallible<Function>,
    ) -> Fallible<Batch> {
        let first = self.tables.function_count;
        let mut context = Context {
            program,
            tables: &mut self.tables,
            first,
            requests: Vec::new(),
            pending: Vec::new(),
            counts: HashMap::new(),
            variables: Vec::new(),
            current: FuncId(first),
            group: Group::default(),
            sharing: Sharing::new(program, &[]),
        };
        context.fresh_variable("site".into(), scalar_shape(Scalar::Pointer));
        let id = context.push_request(None, span);
        let outcome = make_root(&mut context).and_then(|function| {
            context.request(id).function = Some(function);
            context.drain()
        });
        if let Err(error) = outcome {
            for key in context.requests.iter().filter_map(|request| request.key) {
                context.tables.known.remove(&key);
            }
            return Err(error);
        }
        context.tables.function_count += context.requests.len() as u32;
        let functions = context
            .requests
            .into_iter()
            .map(|request| request.function.expect("the work list is empty"));
        Ok(Batch {
            first,
            functions: functions.collect(),
            variables: context.variables,
        })
    }
}

fn root(symbol: Name, params: Vec<Var>, result: Shape, body: Node) -> Function {
    Function {
        symbol,
        place: body.place,
        in_std: false,
        captures: 0,
        params,
        result,
        body,
    }
}

impl<'p> Context<'p> {
    fn start_group(&mut self, id: FuncId, symbol: Name, module: ModuleId) {
        self.current = id;
        self.group = Group {
            symbol,
            in_std: is_in_std(self.program, module),
            ..Group::default()
        };
    }

    fn top_level(&mut self, module: ModuleId, ordinal: u32, expr: &'p Expr) -> Fallible<FuncId> {
        self.current = FuncId(self.first);
        let id = self.push_request(None, expr.span);
        let symbol = top_level_symbol(&self.program.module(module).path, ordinal);
        self.start_group(id, symbol.clone(), module);
        let frame = self.push_frame(Frame::new(module, Bindings::default()));
        let value = self.expr(frame, expr)?;
        let place = value.place;
        let body = Node::sequence(place, vec![value, Node::unit(place)]);
        self.request(id).function = Some(root(symbol, Vec::new(), unit_shape(), body));
        Ok(id)
    }

    fn drain(&mut self) -> Fallible<()> {
        while let Some(id) = self.pending.pop() {
            let key = self.request(id).key.expect("only keyed functions wait");
            let span = self.request(id).span;
            self.request(id).function = Some(self.define(id, key, span)?);
        }
        Ok(())
    }

    fn define(&mut self, id: FuncId, key: TermId, span: Span) -> Fallible<Function> {
        let callee = self.callee(key);
        let symbol = function_symbol(self.program, &self.tables.terms, callee.module, key);
        self.start_group(id, symbol.clone(), callee.module);
        match callee.function {
            Some(function) => {
                let frame = self.push_frame(Frame::new(callee.module, callee.bindings));
                self.function(frame, function, symbol)
            }
            None => self.wrap_primitive(&callee, symbol, span),
        }
    }

    fn wrap_primitive(
        &mut self,
        callee: &Implementation<'p>,
        symbol: Name,
        span: Span,
    ) -> Fallible<Function> {
        let place = self.place_in(callee.module, self.program.entity(callee.entity).span);
        let mut params = Vec::new();
        for ty in callee.params.unwrap_or_default() {
            let shape = self.ground_shape(&callee.bindings, ty, span)?;
            params.push(self.fresh_variable("operand".into(), shape));
        }
        let operands = params
            .iter()
            .map(|&param| Node::variable(place, param))
            .collect();
        Ok(Function {
            symbol,
            place,
            in_std: self.group.in_std,
            captures: 0,
            params,
            result: self.result_shape(callee, span)?,
            body: self.primitive(callee, operands, place, span)?,
        })
    }
}
