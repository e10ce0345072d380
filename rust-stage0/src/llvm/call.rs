//! Prints calls and returns. The twin has the reasons.

use super::code::{Operand, operand_list};
use super::globals::global_name;
use super::names::{convention_keyword, result_type};
use super::printer::Printer;
use crate::abi::entries::Entry;
use crate::base::Name;
use crate::layout::shape::{Scalar, Shape, environment_parts, is_own_environment};
use crate::lower::ir::Statement;
use crate::specialize::op::Op;

struct PartialCall {
    address: Operand,
    environment: Option<Operand>,
    is_tail_callable: bool,
}

impl Printer<'_> {
    pub fn captures(&mut self, environment: Operand, scalars: &[Scalar]) -> Vec<Operand> {
        if is_own_environment(scalars) {
            return vec![environment];
        }
        self.code
            .load_parts(&environment_parts(scalars), &environment)
    }

    pub fn address(&mut self, entry: Entry) -> Operand {
        let symbol = entry.symbol(self.build.lowered);
        if self.code.globals.introduce(&symbol) {
            let signature = self.build.signature(entry, &[]);
            self.code.globals.declarations += &format!("declare {signature}\n");
        }
        Operand::new(Scalar::Pointer, global_name(&symbol))
    }

    fn partial_call(&mut self, op: &Op, args: &mut Vec<Operand>) -> PartialCall {
        let Some(id) = op.function() else {
            let environment = args.pop();
            return PartialCall {
                address: args.pop().expect("a closure is two scalars"),
                environment,
                is_tail_callable: true,
            };
        };
        PartialCall {
            address: self.address(Entry::direct(id)),
            environment: None,
            is_tail_callable: self.build.entries.is_tail_callable(Entry::direct(id)),
        }
    }

    fn invocation(callee: PartialCall, out: Option<Operand>, args: Vec<Operand>) -> String {
        let all: Vec<Operand> = callee
            .environment
            .into_iter()
            .chain(out)
            .chain(args)
            .collect();
        format!("{}({})", callee.address.text, operand_list(&all))
    }

    pub fn wipe_before(&mut self, op: &Op, result: &Shape) {
        match *op {
            Op::Call(id) if self.build.entries.is_recursion(self.id, id) => {
                if self.has_stale_pointers {
                    self.code.wipe_stack();
                }
                self.has_stale_pointers = false;
            }
            Op::Call(_) | Op::CallClosure | Op::Runtime(_) => {
                self.has_stale_pointers |= result.has_pointers;
            }
            _ => {}
        }
    }

    pub fn call(&mut self, op: &Op, result: &Shape, mut args: Vec<Operand>) -> Vec<Operand> {
        let callee = self.partial_call(op, &mut args);
        let keywords = format!("call {}", convention_keyword(callee.is_tail_callable));
        if let Some(scalars) = self.result_registers(result) {
            let rest = Self::invocation(callee, None, args);
            return self.code.call(&keywords, &scalars, &rest);
        }
        self.scratch_size = self.scratch_size.max(result.size);
        let out = Operand::new(Scalar::Pointer, "%scratch");
        let rest = Self::invocation(callee, Some(out.clone()), args);
        self.code.call(&keywords, &[], &rest);
        let value = self.code.load_parts(&result.parts, &out);
        for part in (result.parts.iter()).filter(|it| it.scalar == Scalar::Pointer) {
            self.code.clear_pointer(&out, part.offset);
        }
        value
    }

    fn c_function(&mut self, symbol: &Name) -> String {
        let (name, globals) = (global_name(symbol), &mut self.code.globals);
        if globals.introduce(symbol) {
            globals.declarations += &format!("declare void {name}(...) nounwind\n");
            globals.c_symbols.push(symbol.clone());
        }
        name
    }

    pub fn call_c(&mut self, call: &Statement, operands: &[Operand]) -> Vec<Operand> {
        let (callee, first) = match &call.op {
            Op::CallC(symbol) => (self.c_function(symbol), 0),
            _ => (operands[0].text.to_string(), 1),
        };
        let (mut words, mut ty) = (Vec::new(), "(...)");
        for (&arg, it) in call.args.iter().zip(operands).skip(first) {
            words.push(match self.function.body.value(arg).op {
                Op::CResult(size) => {
                    ty = "(ptr, ...)";
                    format!("ptr sret([{size} x i8]) {}", it.text)
                }
                Op::CStack(size) => format!("ptr byval([{size} x i8]) align 8 {}", it.text),
                _ => it.typed(),
            });
        }
        let rest = format!("{ty} {callee}({})", words.join(", "));
        self.code.call("call ", &call.shape.registers(), &rest)
    }

    pub fn tail_call(&mut self, op: &Op, mut args: Vec<Operand>) {
        let callee = self.partial_call(op, &mut args);
        let keyword = convention_keyword(callee.is_tail_callable);
        let scalars = self.result_registers(&self.function.result);
        let scalars = scalars.unwrap_or_default();
        let ty = result_type(&scalars);
        let rest = Self::invocation(callee, self.out.clone(), args);
        let is_marked = self.build.optimize || !keyword.is_empty();
        let marker = if is_marked { "tail " } else { "" };
        let instruction = format!("{marker}call {keyword}{ty} {rest}");
        if scalars.is_empty() {
            self.code.run(&instruction);
            return self.code.run("ret void");
        }
        let result = self.code.compute(scalars[0], &instruction);
        self.code.run(&format!("ret {ty} {}", result.text));
    }

    pub fn return_value(&mut self, value: &[Operand]) {
        if let Some(out) = &self.out {
            for (part, operand) in self.function.result.parts.iter().zip(value) {
                self.code.store(operand, out, part.offset, "");
            }
            return self.code.run("ret void");
        }
        let ty = result_type(&self.function.result.registers());
        match value {
            [] => self.code.run("ret void"),
            [only] => self.code.run(&format!("ret {}", only.typed())),
            _ => {
                let mut whole = Operand::new(Scalar::Pointer, "poison");
                for (index, field) in value.iter().enumerate() {
                    let text = format!(
                        "insertvalue {ty} {}, {}, {index}",
                        whole.text,
                        field.typed()
                    );
                    whole = self.code.compute(field.scalar, &text);
                }
                self.code.run(&format!("ret {ty} {}", whole.text));
            }
        }
    }
}
