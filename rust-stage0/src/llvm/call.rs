//! Prints calls and returns. The twin has the reasons.

use super::code::{Operand, operand_list};
use super::globals::global_name;
use super::names::{convention_keyword, result_type};
use super::printer::Printer;
use super::trampoline::{needs_trampoline, trampoline};
use crate::abi::entries::Entry;
use crate::base::Name;
use crate::layout::shape::{Scalar, Shape, environment_parts, is_own_environment};
use crate::lower::ir::Statement;
use crate::specialize::op::Op;

/// The keyword of the callee's convention, and the call's text from the callee on.
type Invocation = (&'static str, String);

impl Printer<'_> {
    pub fn captures(&mut self, environment: Operand, scalars: &[Scalar]) -> Vec<Operand> {
        if is_own_environment(scalars) {
            return vec![environment];
        }
        let parts = environment_parts(scalars);
        self.code.load_parts(&parts, &environment)
    }

    pub fn address(&mut self, entry: Entry) -> Operand {
        let symbol = entry.symbol(self.build.lowered);
        if self.code.globals.introduce(&symbol) {
            let signature = self.build.signature(entry, &[]);
            self.code.globals.declarations += &format!("declare {signature}\n");
        }
        Operand::new(Scalar::Pointer, global_name(&symbol))
    }

    fn invocation(
        &mut self,
        op: &Op,
        out: Option<Operand>,
        mut args: Vec<Operand>,
        results: Option<&[Scalar]>,
    ) -> Invocation {
        let entries = self.build.entries;
        let (address, environment, is_tail_callable) = match op.function().map(Entry::direct) {
            Some(entry) => (self.address(entry), None, entries.is_tail_callable(entry)),
            None => {
                let environment = args.pop();
                let address = args.pop().expect("a closure is two scalars");
                (address, environment, true)
            }
        };
        let mut all = Vec::from_iter(environment.into_iter().chain(out).chain(args));
        if let Some(scalars) = results
            && is_tail_callable
            && needs_trampoline(&all, self.build.target)
        {
            let params = Vec::from_iter(all.iter().map(|it| it.scalar));
            let name = trampoline(&params, scalars, self.code.globals);
            all.push(address);
            return ("", format!("{name}({})", operand_list(&all)));
        }
        let text = format!("{}({})", address.text, operand_list(&all));
        (convention_keyword(is_tail_callable), text)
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

    pub fn call(&mut self, op: &Op, result: &Shape, args: Vec<Operand>) -> Vec<Operand> {
        let registers = self.result_registers(result);
        let out = Operand::new(Scalar::Pointer, "%scratch");
        let address = registers.is_none().then(|| out.clone());
        let results = registers.as_deref().unwrap_or_default();
        let (keyword, rest) = self.invocation(op, address, args, Some(results));
        if let Some(scalars) = registers {
            return self.code.call(&format!("call {keyword}"), &scalars, &rest);
        }
        self.scratch_size = self.scratch_size.max(result.size);
        self.code.call(&format!("call {keyword}"), &[], &rest);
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

    pub fn tail_call(&mut self, op: &Op, args: Vec<Operand>) {
        let (keyword, rest) = self.invocation(op, self.out.clone(), args, None);
        let scalars = self.result_registers(&self.function.result);
        let scalars = scalars.unwrap_or_default();
        let ty = result_type(&scalars);
        let is_marked = !keyword.is_empty() || (self.build.optimize && !self.pops);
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
        if self.pops {
            let null = Operand::constant(Scalar::Pointer, 0);
            self.code.keep_alive(value.first().unwrap_or(&null));
        }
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
                let mut whole = Name::from("poison");
                for (index, field) in value.iter().enumerate() {
                    let text = format!("insertvalue {ty} {whole}, {}, {index}", field.typed());
                    whole = self.code.compute(field.scalar, &text).text;
                }
                self.code.run(&format!("ret {ty} {whole}"));
            }
        }
    }
}
