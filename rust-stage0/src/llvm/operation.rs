//! Prints the statements of a function. The twin has the reasons.

use super::code::{Code, Operand, operand_list};
use super::names::{
    arithmetic_instruction, cast_instruction, compare_instruction, intrinsic_function,
};
use super::printer::Printer;
use crate::abi::entries::Entry;
use crate::layout::shape::Scalar;
use crate::lower::ir::Value;
use crate::specialize::op::{Annotation, Op};

impl Printer<'_> {
    pub fn statement(&mut self, id: Value) -> Vec<Operand> {
        let (body, it) = (&self.function.body, self.function.body.value(id));
        if let Op::Part(index) = it.op {
            return vec![self.values[it.args[0].0 as usize][index].clone()];
        }
        self.wipe_before(&it.op, &it.shape);
        let (scalars, operands) = (it.shape.registers(), self.operands(&it.args));
        let suffix = it.args.last().map_or("", |&last| self.access_suffix(last));
        let code = &mut self.code;
        let binary = |name: &str| format!("{name} {}, {}", operands[0].typed(), operands[1].text);
        let address = |text| Operand::new(Scalar::Pointer, text);
        let fill = |address: Operand, offsets: &[u64], code: &mut Code| {
            for (operand, &offset) in operands.iter().zip(offsets) {
                code.store(operand, &address, offset, "");
            }
            address
        };
        let single = match &it.op {
            Op::Bits(bits) => Operand::constant(scalars[0], *bits),
            Op::Text(bytes) => address(code.globals.string(bytes)),
            Op::Static(symbol) => address(code.globals.static_word(symbol)),
            Op::Quote(syntax) => address(code.globals.quote(syntax)),
            &Op::Arithmetic(it) => code.compute(scalars[0], &binary(arithmetic_instruction(it))),
            &Op::Compare(relation, domain) => {
                code.compute(scalars[0], &binary(&compare_instruction(relation, domain)))
            }
            &Op::Convert(it) => code.cast(cast_instruction(it), &operands[0], scalars[0]),
            Op::Intrinsic(operator) => {
                let name = intrinsic_function(*operator);
                let rest = format!("@llvm.{name}({})", operand_list(&operands));
                return code.call("call ", &scalars, &rest);
            }
            Op::Element(size) => {
                let (index, base) = (operands[0].typed(), operands[1].typed());
                let text = format!("getelementptr [{size} x i8], {base}, {index}");
                code.compute(Scalar::Pointer, &text)
            }
            Op::Copy { size, overlap } => {
                let text = format!("mul {}, {size}", operands[1].typed());
                let bytes = code.compute(Scalar::I64, &text);
                let name = if *overlap { "memmove" } else { "memcpy" };
                let list = operand_list(&[operands[2].clone(), operands[0].clone(), bytes]);
                return code.call("call ", &[], &format!("@llvm.{name}({list}, i1 false)"));
            }
            Op::Reinterpret => code.convert(&operands[0], scalars[0]),
            Op::Cell(contents) => fill(code.allocate(contents.size), &contents.offsets, code),
            Op::Slot(contents) => fill(code.slot(contents.size), &contents.offsets, code),
            Op::CResult(size) | Op::CStack(size) => code.slot(*size),
            Op::Load(offset) => code.load(scalars[0], &operands[0], *offset, suffix),
            Op::Store(offset) => {
                match body.value(it.args[1]).op {
                    Op::CResult(_) => code.clear_pointer(&operands[1], *offset),
                    _ => code.store(&operands[0], &operands[1], *offset, suffix),
                }
                return Vec::new();
            }
            Op::Declare(named) => {
                self.declare_variable(named, &operands[0].text, it.place.line);
                return Vec::new();
            }
            Op::Scope(scope) => {
                self.enter_scope(*scope);
                return Vec::new();
            }
            Op::Annotate(annotation) => return self.annotation(*annotation, &operands),
            Op::Runtime(routine) => return code.call_routine(*routine, &scalars, &operands),
            Op::Closure(id) => self.address(Entry::closure(*id)),
            Op::Call(_) | Op::CallClosure => return self.call(&it.op, &it.shape, operands),
            Op::CallC(_) | Op::CallCAddress => return self.call_c(it, &operands),
            Op::Parameter | Op::Pack(_) | Op::Extract(_) | Op::Part(_) => {
                unreachable!("the body has been split into scalars")
            }
        };
        vec![single]
    }

    fn annotation(&mut self, annotation: Annotation, operands: &[Operand]) -> Vec<Operand> {
        let code = &mut self.code;
        match annotation {
            Annotation::KeepAlive => code.keep_alive(&operands[0]),
            Annotation::Header => return operands.to_vec(),
            Annotation::Pin => return vec![code.pin(operands)],
            Annotation::DeferKeepAlive(number) => {
                code.frame += &format!("  %k{number} = alloca ptr\n");
                code.run(&format!("store {}, ptr %k{number}", operands[0].typed()));
            }
            Annotation::KeepDeferred(number) => {
                let base = code.compute(Scalar::Pointer, &format!("load ptr, ptr %k{number}"));
                code.keep_alive(&base);
                code.run(&format!("store ptr undef, ptr %k{number}"));
            }
            Annotation::AssumeReadable(size) => {
                let callee = format!("@llvm.strip.invariant.group({})", operands[0].typed());
                let call = format!("call align 8 dereferenceable({size}) ptr {callee}");
                return vec![code.compute(Scalar::Pointer, &call)];
            }
        }
        Vec::new()
    }
}
