//! Prints the linear IR for `--emit lowered`, in the manner of Julia's `Meta.lower`.
//! The twin has the reasons.

use std::collections::HashMap;

use super::ir::{Exit, ExitKind, Function, Label, Lowered, Statement, Value};
use crate::base::Name;
use crate::layout::shape::{Scalar, Shape};
use crate::model::program::Program;
use crate::read::print::print_syntax;
use crate::specialize::op::{FuncId, Op, Place, logical_file};

struct Dumper<'a> {
    program: &'a Program,
    lowered: &'a Lowered,
    function: &'a Function,
    /// How each value is written, by value.
    texts: Vec<String>,
    place: Option<Place>,
    text: String,
}

pub fn shape_text(shape: &Shape) -> String {
    if shape.boxed {
        return format!("boxed[{}]", shape.size);
    }
    let names: Vec<&str> = shape.registers().into_iter().map(Scalar::name).collect();
    match names[..] {
        [] => "unit".into(),
        [name] => name.into(),
        _ => format!("{{{}}}", names.join(", ")),
    }
}

pub fn quoted_bytes(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        if (b' '..=b'~').contains(&byte) && byte != b'"' && byte != b'\\' {
            text.push(byte as char);
        } else {
            text += &format!("\\{byte:02x}");
        }
    }
    text + "\""
}

pub fn constant_text(op: &Op, shape: &Shape) -> Option<String> {
    Some(match (op, shape.scalar()) {
        (Op::Bits(_), None) => "unit".into(),
        (Op::Bits(_), Some(Scalar::Pointer)) => "null".into(),
        (Op::Bits(bits), Some(scalar)) if scalar.is_float() => format!("0x{bits:016x}"),
        (Op::Bits(bits), _) => bits.to_string(),
        (Op::Text(bytes), _) => quoted_bytes(bytes),
        (Op::Quote(syntax), _) => format!("'{}", print_syntax(syntax)),
        _ => return None,
    })
}

pub fn operation_head(op: &Op, symbol: impl Fn(FuncId) -> Name) -> String {
    let list = |offsets: &[u64]| Vec::from_iter(offsets.iter().map(u64::to_string)).join(" ");
    match op {
        Op::Parameter | Op::Bits(_) | Op::Text(_) | Op::Quote(_) => unreachable!("no statement"),
        Op::Arithmetic(operator) => operator.name().into(),
        Op::Compare(relation, domain) => format!("{}.{}", relation.name(), domain.suffix()),
        Op::Convert(operator) => operator.name().into(),
        Op::Intrinsic(operator) => operator.name().into(),
        Op::Reinterpret => "reinterpret".into(),
        Op::Pack(offsets) => format!("pack[{}]", list(offsets)),
        Op::Extract(offset) => format!("extract[{offset}]"),
        Op::Cell(contents) => format!("cell[{}]", list(&contents.offsets)),
        Op::Slot(contents) => format!("slot[{}]", list(&contents.offsets)),
        Op::Load(offset) => format!("load[{offset}]"),
        Op::Store(offset) => format!("store[{offset}]"),
        Op::Element(size) => format!("element[{size}]"),
        Op::Copy { size, overlap } if *overlap => format!("move[{size}]"),
        Op::Copy { size, .. } => format!("copy[{size}]"),
        Op::Runtime(routine) => format!("call {}", routine.symbol()),
        Op::CallC(symbol) => format!("call-c {symbol}"),
        Op::CallCAddress => "call-c".into(),
        Op::Call(id) => format!("call {}", symbol(*id)),
        Op::Closure(id) => format!("closure {}", symbol(*id)),
        Op::CallClosure => "call-closure".into(),
        Op::Static(symbol) => format!("static {symbol}"),
        Op::Declare(it) => format!("declare[{} {}] {}", it.scope, it.outer, it.name),
        Op::Annotate(annotation) => annotation.name(),
        Op::Part(index) => format!("part[{index}]"),
        Op::CResult(size) => format!("c-result[{size}]"),
        Op::CStack(size) => format!("c-stack[{size}]"),
        Op::Scope(scope) => format!("scope[{scope}]"),
    }
}

fn value_texts(function: &Function) -> Vec<String> {
    let (mut uses, mut count) = (HashMap::new(), 0);
    let text = |it: &Statement| {
        if let Some(text) = constant_text(&it.op, &it.shape) {
            return text;
        }
        let is_named = matches!(it.op, Op::Parameter | Op::Slot(_));
        let is_shown = |name: &Name| is_named && !name.starts_with(['@', '%']);
        let Some(name) = it.name.clone().filter(is_shown) else {
            count += 1;
            return format!("%{count}");
        };
        match *uses
            .entry(name.clone())
            .and_modify(|n| *n += 1)
            .or_insert(1)
        {
            1 => name.to_string(),
            used => format!("{name}'{used}"),
        }
    };
    function.body.values.iter().map(text).collect()
}

pub fn dump_function(program: &Program, lowered: &Lowered, function: &Function) -> String {
    let mut dumper = Dumper {
        program,
        lowered,
        function,
        texts: value_texts(function),
        place: None,
        text: String::new(),
    };
    let body = &function.body;
    let params = dumper.parameters(&body.blocks[0].params);
    let (symbol, result) = (&function.symbol, shape_text(&function.result));
    dumper.text = format!("function {symbol}({params}) -> {result}\n");
    for (index, block) in body.blocks.iter().enumerate() {
        let mut lines = Vec::new();
        if index > 0 && !block.params.is_empty() {
            let line = format!("({})", dumper.parameters(&block.params));
            lines.push((body.value(block.params[0]).place, line));
        }
        let is_shown = |value: &&Value| !body.value(**value).op.is_constant();
        for &value in block.statements.iter().filter(is_shown) {
            lines.push((body.value(value).place, dumper.statement(value)));
        }
        let exits = dumper.exit(&block.exit, Label(index as u32 + 1));
        lines.extend(exits.into_iter().map(|line| (block.exit.place, line)));
        dumper.block(index + 1, lines);
    }
    dumper.text
}

impl Dumper<'_> {
    fn block(&mut self, number: usize, lines: Vec<(Place, String)>) {
        for (index, (place, line)) in lines.into_iter().enumerate() {
            if place.line > 0 && self.place.replace(place) != Some(place) {
                let file = logical_file(&self.program.module(place.module).path);
                self.text += &format!("      @ {file}:{}\n", place.line);
            }
            let margin = match index {
                0 => format!("{number:>3} ─"),
                _ => "    │".into(),
            };
            self.text += &format!("{margin} {line}\n");
        }
    }

    fn values(&self, values: &[Value]) -> String {
        let text = |value: &Value| &self.texts[value.0 as usize][..];
        Vec::from_iter(values.iter().map(text)).join(", ")
    }

    fn typed(&self, value: Value) -> String {
        let shape = shape_text(&self.function.body.value(value).shape);
        format!("{}::{shape}", self.values(&[value]))
    }

    fn parameters(&self, params: &[Value]) -> String {
        Vec::from_iter(params.iter().map(|&param| self.typed(param))).join(", ")
    }

    fn statement(&self, value: Value) -> String {
        let statement = self.function.body.value(value);
        let operation = self.operation(&statement.op, &statement.args);
        format!("{} = {operation}", self.typed(value))
    }

    fn operation(&self, op: &Op, args: &[Value]) -> String {
        let head = operation_head(op, |id| self.lowered.function(id).symbol.clone());
        format!("{head}({})", self.values(args))
    }

    fn exit(&self, exit: &Exit, next: Label) -> Vec<String> {
        let goto = |index: usize| format!("goto #{}", exit.targets[index].0 + 1);
        let args = self.values(&exit.args);
        let operation = |op| self.operation(op, &exit.args);
        let (mut lines, otherwise) = match &exit.kind {
            ExitKind::Goto if args.is_empty() => return vec![goto(0)],
            ExitKind::Goto => return vec![format!("{}({args})", goto(0))],
            ExitKind::Return => return vec![format!("return {args}").trim().into()],
            ExitKind::TailCall(op) => return vec![format!("tail {}", operation(op))],
            ExitKind::Unreachable => return vec!["unreachable".into()],
            ExitKind::Branch => (vec![format!("{} if not {args}", goto(1))], 0),
            ExitKind::Switch(cases) => {
                let line = |(index, case)| format!("{} if {args} is {case}", goto(index));
                (cases.iter().enumerate().map(line).collect(), cases.len())
            }
        };
        if exit.targets[otherwise] != next {
            lines.push(goto(otherwise));
        }
        lines
    }
}
