//! Prints one entry of a function: its head, its blocks and the jumps between them.
//! The twin has the reasons.

use super::code::{Code, Operand};
use super::debug;
use super::globals::Globals;
use super::names::scalar_type;
use super::printer::{Build, Printer};
use super::switch::print_switch;
use super::trampoline::{NO_SHRINK_WRAPPING, needs_trampoline};
use crate::abi::convention::{entry_scalars, parameter_scalars, updates_memory};
use crate::abi::entries::Entry;
use crate::layout::shape::Scalar;
use crate::lower::ir::{Exit, ExitKind, Value};
use crate::specialize::op::{Op, Place};

const LONGEST_BLOCK: usize = 1000;

pub fn print_entry(build: &Build, globals: &mut Globals, entry: Entry, scope: usize) -> String {
    let function = build.lowered.function(entry.id);
    let mut printer = Printer {
        build,
        id: entry.id,
        function,
        code: Code::new(globals),
        values: vec![Vec::new(); function.body.values.len()],
        out: None,
        pops: false,
        scratch_size: 0,
        has_stale_pointers: false,
        scope,
        scopes: [(0, scope)].into(),
        parameter_count: 0,
        incoming: vec![Vec::new(); function.body.blocks.len()],
    };
    let results = printer.result_registers(&function.result);
    let scalars = entry_scalars(entry, function, results.is_none());
    let register = |&scalar| printer.code.register(scalar);
    let params: Vec<Operand> = scalars.iter().map(register).collect();
    printer.pops = build.entries.is_tail_callable(entry) && needs_trampoline(&params, build.target);
    let mut text = format!("define {}", build.signature(entry, &params));
    if printer.pops {
        text += &format!(" {NO_SHRINK_WRAPPING}");
    }
    if build.debug_info {
        text += &format!(" !dbg !{scope}");
    }
    let args = printer.prologue(entry, params);
    let blocks = if build.entries.forwards(entry) {
        printer.locate(function.place);
        printer.tail_call(&Op::Call(entry.id), args);
        std::mem::take(&mut printer.code.text)
    } else {
        printer.blocks(args)
    };
    text += " {\nb0:\n";
    if printer.scratch_size > 0 {
        let size = printer.scratch_size;
        text += &format!("  %scratch = alloca [{size} x i8], align 8\n");
    }
    text + &printer.code.frame + &blocks + "}\n\n"
}

impl Printer<'_> {
    fn locate(&mut self, place: Place) {
        if self.build.debug_info && place.line > 0 {
            let program = self.build.program;
            self.code.location = debug::location(program, self.function, self.scope, place);
        }
    }

    fn prologue(&mut self, entry: Entry, mut params: Vec<Operand>) -> Vec<Operand> {
        let mut args = Vec::new();
        if entry.is_closure {
            let scalars = parameter_scalars(self.function, 0, self.function.captures);
            args = self.captures(params.remove(0), &scalars);
        }
        if self.result_registers(&self.function.result).is_none() {
            self.out = Some(params.remove(0));
        }
        args.extend(params);
        args
    }

    fn bind(&mut self, params: &[Value], operands: &[Operand]) {
        let mut start = 0;
        for &param in params {
            let end = start + self.function.body.value(param).shape.registers().len();
            self.values[param.0 as usize] = operands[start..end].to_vec();
            start = end;
        }
    }

    fn blocks(&mut self, args: Vec<Operand>) -> String {
        let body = &self.function.body;
        self.bind(&body.blocks[0].params, &args);
        if self.build.catches_panics && updates_memory(body) {
            self.code.probe_stack();
        }
        let mut printed = Vec::new();
        let mut labels = body.blocks.len();
        for (index, block) in body.blocks.iter().enumerate() {
            let mut phis = Vec::new();
            if index > 0 {
                for &param in &block.params {
                    phis.push(self.code.register(body.value(param).shape.parts[0].scalar));
                }
                self.bind(&block.params, &phis);
            }
            let mut label = index;
            for (position, &value) in block.statements.iter().enumerate() {
                if position > 0 && position % LONGEST_BLOCK == 0 {
                    (label, labels) = (labels, labels + 1);
                    self.code.run(&format!("br label %b{label}"));
                    self.code.text += &format!("b{label}:\n");
                }
                let statement = body.value(value);
                if !statement.op.is_for_debugger() && !matches!(statement.op, Op::Annotate(_)) {
                    self.locate(statement.place);
                }
                self.values[value.0 as usize] = self.statement(value);
            }
            if !(self.code.location.is_empty() && matches!(block.exit.kind, ExitKind::Goto)) {
                self.locate(block.exit.place);
            }
            self.exit(label, &block.exit);
            printed.push((phis, std::mem::take(&mut self.code.text)));
        }
        let mut text = String::new();
        for (index, (phis, instructions)) in printed.into_iter().enumerate() {
            if index > 0 {
                text += &format!("b{index}:\n");
            }
            for (position, phi) in phis.iter().enumerate() {
                let source = |(from, args): &(usize, Vec<Operand>)| {
                    format!("[{}, %b{from}]", args[position].text)
                };
                let sources: Vec<String> = self.incoming[index].iter().map(source).collect();
                let ty = scalar_type(phi.scalar);
                text += &format!("  {} = phi {ty} {}\n", phi.text, sources.join(", "));
            }
            text += &instructions;
        }
        text
    }

    fn exit(&mut self, from: usize, exit: &Exit) {
        let label = |index: usize| format!("label %b{}", exit.targets[index].0);
        match &exit.kind {
            ExitKind::Goto => {
                let args = self.operands(&exit.args);
                self.incoming[exit.targets[0].0 as usize].push((from, args));
                self.code.run(&format!("br {}", label(0)));
            }
            ExitKind::Branch => self.branch(exit.args[0], 0, &label(1), &label(0)),
            ExitKind::Switch(cases) if cases.len() == 1 => {
                self.branch(exit.args[0], cases[0], &label(0), &label(1));
            }
            ExitKind::Switch(cases) => {
                let subject = self.operand(exit.args[0]);
                let labelled = cases
                    .iter()
                    .enumerate()
                    .map(|(at, &bits)| (bits, label(at)));
                print_switch(
                    &mut self.code,
                    &subject,
                    labelled.collect(),
                    &label(cases.len()),
                );
            }
            ExitKind::Return => {
                let value = self.operands(&exit.args);
                self.return_value(&value);
            }
            ExitKind::TailCall(op) => {
                let args = self.operands(&exit.args);
                self.tail_call(op, args);
            }
            ExitKind::Unreachable => self.code.run("unreachable"),
        }
    }

    fn branch(&mut self, subject: Value, case: u64, equal: &str, other: &str) {
        let mut test = self.values[subject.0 as usize][0].clone();
        let is_bit = matches!(self.function.body.value(subject).op, Op::Compare(..));
        if !is_bit || case > 1 {
            let text = format!("icmp eq {}, {case}", self.operand(subject).typed());
            test = self.code.compute(Scalar::I8, &text);
        }
        let (yes, no) = if is_bit && case == 0 {
            (other, equal)
        } else {
            (equal, other)
        };
        self.code.run(&format!("br i1 {}, {yes}, {no}", test.text));
    }
}
