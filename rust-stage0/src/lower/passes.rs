//! The passes from the specialised tree to the lowered IR, in one table. The twin explains it.

use super::analyze::analyze_variables;
use super::closure_convert::closure_convert;
use super::compact::compact;
use super::escape::promote_cells;
use super::inline::{CallGraph, inline_calls, inline_spread};
use super::ir::{Body, Lowered};
use super::keep_alive::keep_alive;
use super::linearize::linearize;
use super::split::split_values;
use super::thread::thread_jumps;
use super::verify::{Verdict, verify_closed, verify_linear};
use crate::layout::targets::Target;
use crate::model::program::Program;
use crate::specialize::op::FuncId;
use crate::specialize::tree::{Batch, Var};

pub struct Work<'a> {
    pub program: &'a Program,
    pub batch: Batch,
    pub captures: Vec<Vec<Var>>,
    pub lowered: &'a mut Lowered,
    pub optimize: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Tree,
    Captures,
    ClosedTree,
    Blocks,
    Scalars,
}

type RunBody = fn(&Target, Body) -> Body;

enum Runner {
    Batch(fn(&mut Work)),
    EachBody(RunBody),
    BottomUp(fn(FuncId, &mut Lowered, &CallGraph) -> Body),
}

pub struct Pass {
    pub name: &'static str,
    pub files: &'static str,
    pub output: Output,
    pub optimizes: bool,
    runner: Runner,
}

impl Pass {
    const fn new(name: &'static str, files: &'static str, runner: Runner) -> Self {
        Self {
            name,
            files,
            output: Output::Blocks,
            optimizes: false,
            runner,
        }
    }

    const fn giving(self, output: Output) -> Self {
        Self { output, ..self }
    }

    const fn optimizing(mut self) -> Self {
        self.optimizes = true;
        self
    }
}

const SPECIALIZE: &str = "specialize/expr specialize/builtin specialize/builtin_table \
    specialize/pattern specialize/layout layout/shape layout/variants specialize/construct \
    specialize/c_values specialize/functions specialize/callee specialize/symbol";
const LINEARIZE: &str = "lower/linearize lower/fold lower/matching lower/ranges lower/builder";
const INLINE: &str = "lower/inline lower/fold lower/builder lower/compact lower/escape";
const KEEP_ALIVE: &str = "lower/keep_alive lower/no_gc_loops";
const SPLIT: &str = "lower/split lower/splitter lower/demand lower/c_call layout/c_convention";

#[rustfmt::skip]
pub const PASSES: [Pass; 11] = [
    Pass::new("specialize", SPECIALIZE, Runner::Batch(|_| {})).giving(Output::Tree),
    Pass::new("analyze", "lower/analyze", Runner::Batch(analyze_all)).giving(Output::Captures),
    Pass::new("closure-convert", "lower/closure_convert", Runner::Batch(convert_all))
        .giving(Output::ClosedTree),
    Pass::new("linearize", LINEARIZE, Runner::Batch(linearize_all)),
    Pass::new("compact", "lower/compact lower/analyses", Runner::EachBody(|_, it| compact(it))),
    Pass::new("escape", "lower/escape", Runner::EachBody(|_, it| promote_cells(it))),
    Pass::new("inline", INLINE, Runner::BottomUp(inline_calls)).optimizing(),
    Pass::new("thread", "lower/thread lower/analyses", Runner::BottomUp(thread_one)).optimizing(),
    Pass::new("spread", "lower/spread lower/inline", Runner::BottomUp(inline_spread)).optimizing(),
    Pass::new("keep-alive", KEEP_ALIVE, Runner::EachBody(|_, it| keep_alive(it))).optimizing(),
    Pass::new("split", SPLIT, Runner::EachBody(split_values)).giving(Output::Scalars),
];

fn analyze_all(work: &mut Work) {
    work.captures = analyze_variables(&work.batch, work.lowered);
}

fn convert_all(work: &mut Work) {
    closure_convert(work.program, &mut work.batch, &work.captures, work.lowered);
}

fn linearize_all(work: &mut Work) {
    for (id, function) in (work.batch.first..).zip(&work.batch.functions) {
        let linear = linearize(&work.batch, FuncId(id), function, work.optimize);
        work.lowered.functions.push(linear);
    }
}

fn thread_one(id: FuncId, lowered: &mut Lowered, _: &CallGraph) -> Body {
    let function = &mut lowered.functions[id.0 as usize];
    thread_jumps(std::mem::take(&mut function.body), function.place)
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub target: &'static Target,
    pub optimize: bool,
    pub verify: bool,
    pub shows_inlined: bool,
    pub last: Option<&'static str>,
    pub after: fn(&'static str),
}

pub fn run_passes<'a>(
    program: &'a Program,
    batch: Batch,
    lowered: &'a mut Lowered,
    plan: Plan,
) -> Work<'a> {
    let mut work = Work {
        program,
        batch,
        captures: Vec::new(),
        lowered,
        optimize: plan.optimize,
    };
    let (mut waiting, mut has_inlined) = (Vec::new(), false);
    for pass in PASSES.iter().filter(|it| plan.optimize || !it.optimizes) {
        match pass.runner {
            Runner::Batch(run) => {
                run(&mut work);
                end_pass(pass, &all_functions(&work), &work, plan);
            }
            Runner::EachBody(run) => waiting.push((pass, run)),
            Runner::BottomUp(_) if std::mem::replace(&mut has_inlined, true) => {}
            Runner::BottomUp(_) => {
                run_each_body(&std::mem::take(&mut waiting), false, &mut work, plan);
                run_bottom_up(&mut work, plan);
            }
        }
        if plan.last == Some(pass.name) {
            break;
        }
    }
    run_each_body(&waiting, has_inlined, &mut work, plan);
    work
}

fn all_functions(work: &Work) -> Vec<FuncId> {
    Vec::from_iter((work.batch.first..work.lowered.functions.len() as u32).map(FuncId))
}

const CHUNK_SIZE: usize = 32;

fn run_each_body(rows: &[(&Pass, RunBody)], has_inlined: bool, work: &mut Work, plan: Plan) {
    let ids = match has_inlined && !plan.shows_inlined {
        true => CallGraph::new(work.lowered, FuncId(work.batch.first)).order,
        false => all_functions(work),
    };
    for chunk in ids.chunks(CHUNK_SIZE) {
        for (pass, run) in rows {
            for id in chunk {
                let function = &mut work.lowered.functions[id.0 as usize];
                function.body = run(plan.target, std::mem::take(&mut function.body));
            }
            end_pass(pass, chunk, work, plan);
        }
    }
}

fn run_bottom_up(work: &mut Work, plan: Plan) {
    let mut graph = CallGraph::new(work.lowered, FuncId(work.batch.first));
    let mut shown = Vec::new();
    for id in std::mem::take(&mut graph.order) {
        let index = id.0 as usize;
        for pass in &PASSES {
            if let Runner::BottomUp(run) = pass.runner {
                let body = run(id, work.lowered, &graph);
                shown.extend((plan.last == Some(pass.name)).then(|| (index, body.clone())));
                work.lowered.functions[index].body = body;
                end_pass(pass, &[id], work, plan);
            }
        }
        graph.finish(id, &work.lowered.function(id).body);
    }
    for (index, body) in shown {
        work.lowered.functions[index].body = body;
    }
}

fn end_pass(pass: &Pass, changed: &[FuncId], work: &Work, plan: Plan) {
    (plan.after)(pass.name);
    if !plan.verify {
        return;
    }
    let insist = |verdict: Verdict, symbol: &str| {
        if let Err(fault) = verdict {
            panic!("after {}, in {symbol}: {fault}", pass.name);
        }
    };
    match pass.output {
        Output::Tree | Output::Captures => {}
        Output::ClosedTree => {
            for function in &work.batch.functions {
                insist(verify_closed(function), &function.symbol);
            }
        }
        Output::Blocks | Output::Scalars => {
            for function in changed.iter().map(|&id| work.lowered.function(id)) {
                let verdict = verify_linear(work.lowered, pass.output == Output::Scalars, function);
                insist(verdict, &function.symbol);
            }
        }
    }
    (plan.after)("verify");
}
