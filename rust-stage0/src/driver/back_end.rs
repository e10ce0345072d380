//! Runs the passes from checked modules to LLVM's text.

use crate::abi::entries::Entries;
use crate::base::diagnostic::Fallible;
use crate::llvm::printer::Target;
use crate::llvm::unit::{Unit, program_units};
use crate::lower::dump::dump_function;
use crate::lower::dump_tree::{dump_captures, dump_tree};
use crate::lower::ir::Lowered;
use crate::lower::passes::{Output, Pass, Plan, run_passes};
use crate::model::program::Program;
use crate::os::timings::lap;
use crate::specialize::functions::specialize_program;
use crate::specialize::op::{FuncId, Op, Place};

const PROGRAM_ROOT: FuncId = FuncId(0);

#[derive(Clone, Copy, Debug, Default)]
pub struct BackEndOptions {
    pub optimize: bool,
    pub debug_info: bool,
    /// Whether to check the result of each pass.
    pub verify: bool,
}

fn plan(options: &BackEndOptions, last: Option<&'static str>) -> Plan {
    Plan {
        optimize: options.optimize,
        verify: options.verify,
        last,
        after: lap,
    }
}

pub fn lower_program(program: &Program, options: &BackEndOptions) -> Fallible<Lowered> {
    let batch = specialize_program(program, options.optimize, options.debug_info)?;
    let mut lowered = Lowered::default();
    run_passes(program, batch, &mut lowered, plan(options, None));
    Ok(lowered)
}

fn is_own(program: &Program, place: Place) -> bool {
    program.module(place.module).path.starts_with("~/")
}

/// The functions of the current package, or `all`, as the pass leaves them.
pub fn dump_after(
    program: &Program,
    options: &BackEndOptions,
    pass: &Pass,
    all: bool,
) -> Fallible<String> {
    let batch = specialize_program(program, options.optimize, options.debug_info)?;
    let mut lowered = Lowered::default();
    let work = run_passes(program, batch, &mut lowered, plan(options, Some(pass.name)));
    let mut texts = Vec::new();
    for (index, function) in work.batch.functions.iter().enumerate() {
        if all || is_own(program, function.place) {
            texts.push(match pass.output {
                Output::Tree | Output::ClosedTree => dump_tree(&work.batch, function),
                Output::Captures => dump_captures(&work.batch, function, &work.captures[index]),
                Output::Blocks => {
                    dump_function(program, work.lowered, &work.lowered.functions[index])
                }
            });
        }
    }
    Ok(texts.join("\n"))
}

/// The functions that the program reaches: those of the current package, or `all`.
pub fn dump_lowered(program: &Program, lowered: &Lowered, all: bool) -> String {
    let mut entries = Entries::default();
    let mut texts = Vec::new();
    for entry in entries.reach(lowered, PROGRAM_ROOT) {
        let function = lowered.function(entry.id);
        if (all || is_own(program, function.place)) && !entries.forwards(entry) {
            texts.push(dump_function(program, lowered, function));
        }
    }
    texts.join("\n")
}

fn catches_panics(lowered: &Lowered) -> bool {
    let mut ops = lowered.functions.iter().flat_map(|it| it.body.ops());
    ops.any(|op| matches!(op, Op::CallC(symbol) if &**symbol == "llrt_catch"))
}

pub fn print_units(program: &Program, lowered: &Lowered, options: &BackEndOptions) -> Vec<Unit> {
    let mut entries = Entries::default();
    let reached = entries.reach(lowered, PROGRAM_ROOT);
    entries.find_cycles(lowered);
    let target = Target {
        program,
        lowered,
        entries: &entries,
        optimize: options.optimize,
        debug_info: options.debug_info,
        catches_panics: catches_panics(lowered),
        for_macros: false,
    };
    program_units(&target, &reached, PROGRAM_ROOT)
}
