//! Prints the statements of a function. The twin has the reasons.

use super::code::{Operand, operand_list, pieces};
use super::demand::words;
use super::names::{
    arithmetic_instruction, cast_instruction, compare_instruction, intrinsic_function,
};
use super::printer::Printer;
use crate::abi::entries::Entry;
use crate::layout::shape::{Part, Scalar, Shape};
use crate::lower::ir::Value;
use crate::specialize::op::{Annotation, Op};

impl Printer<'_> {
    pub fn statement(&mut self, id: Value) -> Vec<Operand> {
        let statement = self.function.body.value(id);
        let (shape, args) = (&statement.shape, &statement.args[..]);
        self.wipe_before(&statement.op, shape);
        match &statement.op {
            Op::Pack(offsets) if shape.boxed => {
                let address = self.code.allocate(shape.size);
                self.fill(address, offsets, args)
            }
            Op::Pack(offsets) => {
                let mut all = Vec::new();
                for (&offset, &arg) in offsets.iter().zip(args) {
                    all.extend(pieces(&self.shape(arg).parts, offset, &self.value(arg)));
                }
                self.code.gather(&shape.parts, 0, &all)
            }
            Op::Extract(offset) => self.extract(args[0], *offset, shape),
            Op::Reinterpret => self.reinterpret(args[0], shape),
            Op::Static(symbol) => {
                let address = self.code.globals.static_word(symbol);
                vec![Operand::new(Scalar::Pointer, address)]
            }
            Op::Declare(named) => {
                self.declare_variable(named, args[0], statement.place);
                Vec::new()
            }
            Op::Scope(scope) => {
                self.enter_scope(*scope);
                Vec::new()
            }
            Op::Cell(contents) => {
                let address = self.code.allocate(contents.size);
                self.fill(address, &contents.offsets, args)
            }
            Op::Slot(contents) => {
                let address = self.code.slot(contents.size);
                self.fill(address, &contents.offsets, args)
            }
            Op::Load(offset) => self.access(args[0], shape, |it, address| {
                it.load_demanded(id, shape, &address, *offset)
            }),
            Op::Store(offset) => self.access(args[1], &self.shape(args[0]), |it, address| {
                it.fill(address, &[*offset], &args[..1]);
                Vec::new()
            }),
            Op::CallC(symbol) => {
                let callee = self.code.c_function(symbol);
                self.call_c(&callee, args, shape)
            }
            Op::CallCAddress => {
                let callee = self.value(args[0]).remove(0);
                self.call_c(&callee, &args[1..], shape)
            }
            op => {
                let operands = self.scalars(args);
                self.operation(op, shape, operands)
            }
        }
    }

    fn operation(&mut self, op: &Op, shape: &Shape, operands: Vec<Operand>) -> Vec<Operand> {
        let scalars = shape.registers();
        let code = &mut self.code;
        let binary = |name: &str| format!("{name} {}, {}", operands[0].typed(), operands[1].text);
        match op {
            Op::Bits(bits) => {
                let constant = |&scalar| Operand::constant(scalar, *bits);
                scalars.iter().map(constant).collect()
            }
            Op::Text(bytes) => {
                let address = Operand::new(Scalar::Pointer, code.globals.string(bytes));
                let length = Operand::constant(Scalar::I64, bytes.len() as u64);
                [address, length][..scalars.len()].to_vec()
            }
            Op::Quote(syntax) => vec![Operand::new(Scalar::Pointer, code.globals.quote(syntax))],
            Op::Arithmetic(operator) => {
                vec![code.compute(scalars[0], &binary(arithmetic_instruction(*operator)))]
            }
            Op::Compare(relation, domain) => {
                vec![code.compute(
                    scalars[0],
                    &binary(&compare_instruction(*relation, *domain)),
                )]
            }
            Op::Convert(operator) => {
                vec![code.cast(cast_instruction(*operator), &operands[0], scalars[0])]
            }
            Op::Intrinsic(operator) => {
                let name = intrinsic_function(*operator);
                let rest = format!("@llvm.{name}({})", operand_list(&operands));
                code.call("call ", &scalars, &rest)
            }
            Op::Element(size) => {
                let (index, base) = (operands[0].typed(), operands[1].typed());
                let text = format!("getelementptr [{size} x i8], {base}, {index}");
                vec![code.compute(Scalar::Pointer, &text)]
            }
            Op::Copy { size, overlap } => {
                let text = format!("mul {}, {size}", operands[1].typed());
                let bytes = code.compute(Scalar::I64, &text);
                let intrinsic = if *overlap { "memmove" } else { "memcpy" };
                code.copy(intrinsic, &operands[0], &bytes, &operands[2]);
                Vec::new()
            }
            Op::Annotate(annotation) => self.annotation(*annotation, &operands),
            Op::Runtime(routine) => code.call_routine(*routine, &scalars, &operands),
            Op::Closure(id) => {
                let environment = self.environment(operands);
                vec![self.address(Entry::closure(*id)), environment]
            }
            Op::Call(_) | Op::CallClosure => self.call(op, shape, operands),
            _ => unreachable!("`statement` handles the others"),
        }
    }

    fn annotation(&mut self, annotation: Annotation, operands: &[Operand]) -> Vec<Operand> {
        let code = &mut self.code;
        match annotation {
            Annotation::KeepAlive => code.keep_alive(&operands[0]),
            Annotation::Pin => return vec![code.pin(&operands[0], &operands[1])],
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

    fn access<T>(
        &mut self,
        address: Value,
        shape: &Shape,
        at: impl Fn(&mut Self, Operand) -> T,
    ) -> T {
        self.code.access = self.access_suffix(address, shape);
        let result = at(self, self.values[address.0 as usize][0].clone());
        self.code.access = "";
        result
    }

    fn fill(&mut self, address: Operand, offsets: &[u64], fields: &[Value]) -> Vec<Operand> {
        for (&offset, &field) in offsets.iter().zip(fields) {
            let (shape, value) = (self.shape(field), self.value(field));
            self.code.store(&shape, &value, &address, offset);
        }
        vec![address]
    }

    fn load_demanded(
        &mut self,
        id: Value,
        shape: &Shape,
        address: &Operand,
        offset: u64,
    ) -> Vec<Operand> {
        if shape.boxed || !self.build.optimize {
            return self.code.load(shape, address, offset);
        }
        let demanded = self.demanded[id.0 as usize];
        let load = |part: &Part| match demanded & words(part.offset, 1) {
            0 => Operand::constant(part.scalar, 0),
            _ => self.code.load_part(part, address, offset),
        };
        shape.parts.iter().map(load).collect()
    }

    fn extract(&mut self, whole: Value, offset: u64, shape: &Shape) -> Vec<Operand> {
        let (source, value) = (self.shape(whole), self.value(whole));
        if shape.boxed {
            vec![self.code.offset(&value[0], offset)]
        } else if source.boxed {
            self.code.load(shape, &value[0], offset)
        } else {
            let all = pieces(&source.parts, 0, &value);
            self.code.gather(&shape.parts, offset, &all)
        }
    }

    fn reinterpret(&mut self, operand: Value, shape: &Shape) -> Vec<Operand> {
        let source = self.shape(operand);
        if !source.boxed && !shape.boxed {
            return self.extract(operand, 0, shape);
        }
        let address = self.code.slot(source.size.max(shape.size));
        self.fill(address.clone(), &[0], &[operand]);
        self.code.load(shape, &address, 0)
    }

    fn call_c(&mut self, callee: &Operand, args: &[Value], result: &Shape) -> Vec<Operand> {
        let argument = |&arg: &Value| (self.shape(arg), self.value(arg));
        let args: Vec<_> = args.iter().map(argument).collect();
        self.code.call_c(callee, &args, result, self.build.target)
    }
}
