//! Runs the passes from checked modules to LLVM's text.

use std::collections::HashSet;

use super::selection::Selection;
use crate::abi::entries::{Entries, Entry};
use crate::base::diagnostic::Fallible;
use crate::layout::targets::Target;
use crate::llvm::printer::Build;
use crate::llvm::unit::{Unit, program_units};
use crate::lower::dump::dump_function;
use crate::lower::dump_tree::{dump_captures, dump_tree};
use crate::lower::inline::reaches_c;
use crate::lower::ir::Lowered;
use crate::lower::passes::{Output, Pass, Plan, Work, run_passes};
use crate::model::program::Program;
use crate::os::timings::lap;
use crate::specialize::functions::specialize_program;
use crate::specialize::op::FuncId;
use crate::specialize::symbol::head_symbol;

pub const PROGRAM_ROOT: FuncId = FuncId(0);

#[derive(Clone, Copy, Debug, Default)]
pub struct BackEndOptions {
    pub target: &'static Target,
    pub optimize: bool,
    pub debug_info: bool,
    /// Whether to check the result of each pass.
    pub verify: bool,
    /// Whether a dump may show a function that was inlined away.
    pub shows_inlined: bool,
}

fn lower_until<'a>(
    last: Option<&'static str>,
    program: &'a Program,
    options: &BackEndOptions,
    lowered: &'a mut Lowered,
) -> Fallible<Work<'a>> {
    let (target, optimize) = (options.target, options.optimize);
    let batch = specialize_program(program, target, optimize, options.debug_info)?;
    let plan = Plan {
        target,
        optimize,
        verify: options.verify,
        shows_inlined: options.shows_inlined,
        last,
        after: lap,
    };
    Ok(run_passes(program, batch, lowered, plan))
}

pub fn lower_program(program: &Program, options: &BackEndOptions) -> Fallible<Lowered> {
    let mut lowered = Lowered::default();
    lower_until(None, program, options, &mut lowered)?;
    Ok(lowered)
}

/// The selected functions, as the pass leaves them.
pub fn dump_after(
    program: &Program,
    options: &BackEndOptions,
    pass: &Pass,
    selection: Selection,
) -> Fallible<String> {
    let mut lowered = Lowered::default();
    let work = lower_until(Some(pass.name), program, options, &mut lowered)?;
    let functions = work
        .batch
        .functions
        .iter()
        .map(|it| (&*it.symbol, it.place));
    let shown = selection.functions(program, &Vec::from_iter(functions))?;
    let mut texts = Vec::new();
    for (index, function) in work.batch.functions.iter().enumerate() {
        if shown[index] {
            texts.push(match pass.output {
                Output::Tree | Output::ClosedTree => dump_tree(&work.batch, function),
                Output::Captures => dump_captures(&work.batch, function, &work.captures[index]),
                Output::Blocks | Output::Scalars => {
                    dump_function(program, work.lowered, &work.lowered.functions[index])
                }
            });
        }
    }
    Ok(texts.join("\n"))
}

/// The machine functions to print, by symbol, and how all of the program's are called.
pub struct Reached {
    list: Vec<Entry>,
    entries: Entries,
}

pub fn reach_all(lowered: &Lowered) -> Reached {
    let mut entries = Entries::default();
    let list = entries.reach(lowered, PROGRAM_ROOT);
    Reached { list, entries }
}

/// Those of the functions that are `shown`. With `inlined`, also one that no call is left of.
fn reach_shown(lowered: &Lowered, shown: &[bool], inlined: bool) -> Reached {
    let Reached {
        mut list,
        mut entries,
    } = reach_all(lowered);
    let called: HashSet<_> = list.iter().map(|entry| entry.id.0).collect();
    for (id, function) in (0..).zip(&lowered.functions) {
        let symbol = &*function.symbol;
        if inlined && shown[id as usize] && head_symbol(symbol) == symbol && !called.contains(&id) {
            list.extend(entries.reach(lowered, FuncId(id)));
        }
    }
    list.retain(|entry| shown[entry.id.0 as usize]);
    list.sort_by_cached_key(|entry| entry.symbol(lowered));
    Reached { list, entries }
}

pub fn reach_selected(
    program: &Program,
    lowered: &Lowered,
    selection: Selection,
) -> Fallible<Reached> {
    let functions = Vec::from_iter(lowered.functions.iter().map(|it| (&*it.symbol, it.place)));
    let shown = selection.functions(program, &functions)?;
    Ok(reach_shown(lowered, &shown, selection.only.is_some()))
}

pub fn dump_lowered(program: &Program, lowered: &Lowered, reached: &Reached) -> String {
    let bodies = reached
        .list
        .iter()
        .filter(|&&it| !reached.entries.forwards(it));
    let texts = bodies.map(|it| dump_function(program, lowered, lowered.function(it.id)));
    Vec::from_iter(texts).join("\n")
}

pub fn print_units(
    program: &Program,
    lowered: &Lowered,
    reached: Reached,
    options: &BackEndOptions,
) -> Vec<Unit> {
    let Reached { list, mut entries } = reached;
    entries.find_cycles(lowered);
    let build = Build {
        target: options.target,
        program,
        lowered,
        entries: &entries,
        optimize: options.optimize,
        debug_info: options.debug_info,
        catches_panics: reaches_c("llrt_catch", PROGRAM_ROOT, lowered),
        for_macros: false,
    };
    program_units(&build, &list, PROGRAM_ROOT)
}
