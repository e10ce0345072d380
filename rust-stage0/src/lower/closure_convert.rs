//! Closure conversion, the third lowering pass. The twin has the reasons.

use super::ir::Lowered;
use crate::layout::shape::{Scalar, scalar_shape};
use crate::model::program::Program;
use crate::specialize::op::{FuncId, Op, logical_file};
use crate::specialize::tree::{Batch, Form, Node, Var};

struct Converter<'a> {
    program: &'a Program,
    earlier: &'a Lowered,
    first: u32,
    captures: &'a [Vec<Var>],
}

impl Converter<'_> {
    fn captures_of(&self, id: FuncId) -> &[Var] {
        match id.0.checked_sub(self.first) {
            Some(index) => &self.captures[index as usize],
            None => &[Var::SITE][..self.earlier.function(id).captures],
        }
    }

    fn convert(&self, node: &mut Node, in_std: bool) {
        let place = node.place;
        match &node.form {
            Form::Apply(Op::Call(id) | Op::Closure(id), _) => {
                let captures = self
                    .captures_of(*id)
                    .iter()
                    .map(|&var| Node::variable(place, var));
                node.children.splice(0..0, captures);
            }
            Form::Variable(Var::SITE) if !in_std => {
                let file = logical_file(&self.program.module(place.module).path);
                let text = format!("{file}:{}", place.line);
                node.form = Form::Apply(
                    Op::Text(text.as_bytes().into()),
                    scalar_shape(Scalar::Pointer),
                );
            }
            _ => {}
        }
        for child in &mut node.children {
            self.convert(child, in_std);
        }
    }
}

pub fn closure_convert(
    program: &Program,
    batch: &mut Batch,
    captures: &[Vec<Var>],
    earlier: &Lowered,
) {
    let converter = Converter {
        program,
        earlier,
        first: batch.first,
        captures,
    };
    for (function, captured) in batch.functions.iter_mut().zip(captures) {
        converter.convert(&mut function.body, function.in_std);
        let body = std::mem::replace(&mut function.body, Node::unit(function.place));
        function.body = body.declaring(captured, false, &batch.variables);
        function.captures = captured.len();
        function.params.splice(0..0, captured.iter().copied());
    }
}
