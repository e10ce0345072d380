//! Prints calls of C functions. The twin has the reasons.

use super::code::{Code, Operand, pieces};
use super::globals::global_name;
use crate::base::Name;
use crate::layout::c_convention::CLocation;
use crate::layout::shape::{Scalar, Shape};
use crate::layout::targets::Target;

impl Code<'_> {
    pub fn c_function(&mut self, symbol: &Name) -> Operand {
        let name = global_name(symbol);
        if self.globals.introduce(symbol) {
            self.globals.declarations += &format!("declare void {name}(...) nounwind\n");
            self.globals.c_symbols.push(symbol.clone());
        }
        Operand::new(Scalar::Pointer, name)
    }

    pub fn call_c(
        &mut self,
        callee: &Operand,
        args: &[(Shape, Vec<Operand>)],
        result: &Shape,
        target: &Target,
    ) -> Vec<Operand> {
        let shapes = Vec::from_iter(args.iter().map(|(shape, _)| shape.clone()));
        let locations = (target.c_convention)(&shapes, result);
        let Some(registers) = locations.result else {
            let out = self.slot(result.size);
            let rest = self.c_arguments(callee, vec![out.typed()], args, locations.arguments);
            self.call("call ", &[], &rest);
            let value = self.load(result, &out, 0);
            self.clear_pointers(result, &out);
            return value;
        };
        let rest = self.c_arguments(callee, Vec::new(), args, locations.arguments);
        let scalars = Vec::from_iter(registers.iter().map(|(part, _)| part.scalar));
        let operands = self.call("call ", &scalars, &rest);
        let parts = Vec::from_iter(registers.iter().map(|&(part, _)| part));
        self.gather(&result.parts, 0, &pieces(&parts, 0, &operands))
    }

    fn c_arguments(
        &mut self,
        callee: &Operand,
        mut words: Vec<String>,
        args: &[(Shape, Vec<Operand>)],
        locations: Vec<CLocation>,
    ) -> String {
        for ((shape, value), location) in args.iter().zip(locations) {
            if let CLocation::Registers(registers) = location {
                let parts = Vec::from_iter(registers.iter().map(|&(part, _)| part));
                let operands = self.gather(&parts, 0, &pieces(&shape.parts, 0, value));
                words.extend(operands.iter().map(Operand::typed));
                continue;
            }
            let copy = self.slot(shape.size);
            self.store(shape, value, &copy, 0);
            let size = shape.size;
            words.push(format!("ptr byval([{size} x i8]) align 8 {}", copy.text));
        }
        format!("(...) {}({})", callee.text, words.join(", "))
    }
}
