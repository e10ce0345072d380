//! The passes from the specialised tree to the IR that is printed for LLVM, in one table.

use super::analyze::analyze_variables;
use super::closure_convert::closure_convert;
use super::compact::compact;
use super::inline::inline;
use super::ir::Lowered;
use super::linearize::linearize;
use super::verify::{Verdict, verify_closed, verify_linear};
use crate::model::program::Program;
use crate::specialize::op::FuncId;
use crate::specialize::tree::{Batch, Var};

/// A batch on its way. Its functions join `lowered` when they are linearised.
pub struct Work<'a> {
    pub program: &'a Program,
    pub batch: Batch,
    /// For each function of the batch.
    pub captures: Vec<Vec<Var>>,
    pub lowered: &'a mut Lowered,
}

/// What a pass leaves, which decides how that is verified and dumped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Tree,
    Captures,
    ClosedTree,
    Blocks,
}

pub struct Pass {
    pub name: &'static str,
    /// Its files in both twins, the main one first.
    pub files: &'static str,
    pub output: Output,
    /// Whether it runs only with `-O`.
    pub optimizes: bool,
    run: fn(&mut Work),
}

pub const PASSES: [Pass; 6] = [
    Pass {
        name: "specialize",
        files: "specialize/expr specialize/builtin specialize/builtin_table specialize/pattern \
                specialize/layout layout/shape layout/variants specialize/construct specialize/c_values \
                specialize/functions specialize/callee specialize/symbol",
        output: Output::Tree,
        optimizes: false,
        // It made the batch, and stands here so that its result can be dumped.
        run: |_| {},
    },
    Pass {
        name: "analyze",
        files: "lower/analyze",
        output: Output::Captures,
        optimizes: false,
        run: |work| work.captures = analyze_variables(&work.batch, work.lowered),
    },
    Pass {
        name: "closure-convert",
        files: "lower/closure_convert",
        output: Output::ClosedTree,
        optimizes: false,
        run: |work| closure_convert(work.program, &mut work.batch, &work.captures, work.lowered),
    },
    Pass {
        name: "linearize",
        files: "lower/linearize lower/fold lower/matching lower/builder",
        output: Output::Blocks,
        optimizes: false,
        run: |work| {
            for (id, function) in (work.batch.first..).zip(&work.batch.functions) {
                let linear = linearize(&work.batch, FuncId(id), function);
                work.lowered.functions.push(linear);
            }
        },
    },
    Pass {
        name: "compact",
        files: "lower/compact",
        output: Output::Blocks,
        optimizes: false,
        run: |work| {
            for function in &mut work.lowered.functions[work.batch.first as usize..] {
                function.body = compact(std::mem::take(&mut function.body));
            }
        },
    },
    Pass {
        name: "inline",
        files: "lower/inline lower/fold lower/thread lower/spread lower/builder lower/compact",
        output: Output::Blocks,
        optimizes: true,
        run: |work| inline(work.lowered, FuncId(work.batch.first)),
    },
];

#[derive(Clone, Copy)]
pub struct Plan {
    pub optimize: bool,
    /// Whether to check the result of each pass.
    pub verify: bool,
    /// The name of the pass to stop after, if not the last.
    pub last: Option<&'static str>,
    /// Is told the name of each pass as that ends.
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
    };
    for pass in PASSES.iter().filter(|it| plan.optimize || !it.optimizes) {
        (pass.run)(&mut work);
        (plan.after)(pass.name);
        if plan.verify {
            verify(pass, &work);
            (plan.after)("verify");
        }
        if plan.last == Some(pass.name) {
            break;
        }
    }
    work
}

fn verify(pass: &Pass, work: &Work) {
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
        Output::Blocks => {
            for function in &work.lowered.functions[work.batch.first as usize..] {
                insist(verify_linear(work.lowered, function), &function.symbol);
            }
        }
    }
}
