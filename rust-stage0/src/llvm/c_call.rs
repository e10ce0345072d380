//! Prints calls of C functions. The twin has the reasons.

use super::code::{Code, Operand, pieces};
use super::globals::global_name;
use crate::base::Name;
use crate::layout::c_convention::CLocation;
use crate::layout::shape::{Scalar, Shape, scalar_shape};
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
        let out = locations.result.is_none().then(|| self.slot(result.size));
        let sret = |slot: &Operand| format!("ptr sret([{} x i8]) {}", result.size, slot.text);
        let mut words = Vec::from_iter(out.iter().map(sret));
        for ((shape, value), location) in args.iter().zip(locations.arguments) {
            self.c_argument(shape, value, location, &mut words);
        }
        let ty = if out.is_none() { "(...)" } else { "(ptr, ...)" };
        let rest = format!("{ty} {}({})", callee.text, words.join(", "));
        let parts = Vec::from_iter(locations.result.iter().flatten().map(|&(part, _)| part));
        let scalars = Vec::from_iter(parts.iter().map(|part| part.scalar));
        let operands = self.call("call ", &scalars, &rest);
        let Some(slot) = out else {
            return self.gather(&result.parts, 0, &pieces(&parts, 0, &operands));
        };
        let value = self.load(result, &slot, 0);
        self.clear_pointers(result, &slot);
        value
    }

    fn c_argument(
        &mut self,
        shape: &Shape,
        value: &[Operand],
        location: CLocation,
        words: &mut Vec<String>,
    ) {
        if let CLocation::Registers(registers) = location {
            let parts = Vec::from_iter(registers.iter().map(|&(part, _)| part));
            let operands = self.gather(&parts, 0, &pieces(&shape.parts, 0, value));
            return words.extend(operands.iter().map(Operand::typed));
        }
        let (size, copy) = (shape.size, self.slot(shape.size));
        self.store(shape, value, &copy, 0);
        match location {
            CLocation::Reference(inner) => {
                self.c_argument(&scalar_shape(Scalar::Pointer), &[copy], *inner, words)
            }
            _ => words.push(format!("ptr byval([{size} x i8]) align 8 {}", copy.text)),
        }
    }
}
