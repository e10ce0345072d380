//! Runs the passes from checked modules to LLVM's text, for the program and for its macros.

use crate::base::Name;
use crate::base::diagnostic::Checked;
use crate::llvm::entries::Entries;
use crate::llvm::printer::Target;
use crate::llvm::unit::{Unit, print_unit, program_units};
use crate::lower::analyze::analyze_variables;
use crate::lower::closure_convert::closure_convert;
use crate::lower::compact::compact;
use crate::lower::dump::dump_function;
use crate::lower::inline::inline;
use crate::lower::ir::Lowered;
use crate::lower::linearize::linearize;
use crate::lower::verify::{Verdict, verify_closed, verify_linear};
use crate::modules::program::Program;
use crate::resolve::tree::EntityId;
use crate::specialize::functions::Specializer;
use crate::specialize::op::FuncId;
use crate::specialize::tree::Batch;

const PROGRAM_ROOT: FuncId = FuncId(0);

#[derive(Clone, Copy, Debug, Default)]
pub struct BackEndOptions {
    pub optimize: bool,
    pub debug_info: bool,
    /// Whether to check the result of each pass.
    pub verify: bool,
}

fn insist(verdict: Verdict, pass: &str, symbol: &str) {
    if let Err(fault) = verdict {
        panic!("after {pass}, in {symbol}: {fault}");
    }
}

/// Checks the functions from `first` on.
fn verify_all(lowered: &Lowered, first: usize, pass: &str) {
    for function in &lowered.functions[first..] {
        insist(verify_linear(lowered, function), pass, &function.symbol);
    }
}

/// Adds the batch's functions to `lowered`.
fn lower_batch(program: &Program, batch: Batch, lowered: &mut Lowered, verify: bool) {
    let captures = analyze_variables(&batch, lowered);
    let batch = closure_convert(program, batch, &captures, lowered);
    let first = lowered.functions.len();
    for (index, function) in batch.functions.iter().enumerate() {
        if verify {
            insist(verify_closed(function), "closure-convert", &function.symbol);
        }
        let id = FuncId((first + index) as u32);
        lowered.functions.push(linearize(&batch, id, function));
    }
    if verify {
        verify_all(lowered, first, "linearize");
    }
    for function in &mut lowered.functions[first..] {
        function.body = compact(std::mem::take(&mut function.body));
    }
    if verify {
        verify_all(lowered, first, "compact");
    }
}

pub fn lower_program(program: &Program, options: &BackEndOptions) -> Checked<Lowered> {
    let batch = Specializer::default().program(program)?;
    let mut lowered = Lowered::default();
    lower_batch(program, batch, &mut lowered, options.verify);
    if options.optimize {
        inline(&mut lowered, PROGRAM_ROOT);
        if options.verify {
            verify_all(&lowered, 0, "inline");
        }
    }
    Ok(lowered)
}

/// The functions that the program reaches: those of the current package, or `all`.
pub fn dump_lowered(program: &Program, lowered: &Lowered, all: bool) -> String {
    let mut entries = Entries::default();
    let mut texts = Vec::new();
    for entry in entries.reach(lowered, PROGRAM_ROOT) {
        let function = lowered.function(entry.id);
        let is_own = program.module(function.place.module).path.starts_with("~/");
        if (all || is_own) && !entries.forwards(entry) {
            texts.push(dump_function(program, lowered, function));
        }
    }
    texts.join("\n")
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
        for_macros: false,
    };
    program_units(&target, &reached, PROGRAM_ROOT)
}

/// What a macro needs beyond the units of earlier macros.
#[derive(Debug)]
pub struct MacroUnit {
    pub ir: String,
    /// The symbol of a C function `void (Result *out, Syntax call)`.
    pub entry: String,
    pub c_symbols: Vec<Name>,
}

#[derive(Debug, Default)]
pub struct MacroCompiler {
    specializer: Specializer,
    lowered: Lowered,
    entries: Entries,
    verify: bool,
}

impl MacroCompiler {
    pub fn new(verify: bool) -> Self {
        Self {
            verify,
            ..Self::default()
        }
    }

    pub fn compile(&mut self, program: &Program, id: EntityId) -> Checked<MacroUnit> {
        let batch = self.specializer.macro_call(program, id)?;
        let root = FuncId(batch.first);
        lower_batch(program, batch, &mut self.lowered, self.verify);
        let reached = self.entries.reach(&self.lowered, root);
        let target = Target {
            program,
            lowered: &self.lowered,
            entries: &self.entries,
            optimize: false,
            debug_info: false,
            for_macros: true,
        };
        let (ir, c_symbols) = print_unit(&target, &reached, None);
        let entry = self.lowered.function(root).symbol.to_string();
        Ok(MacroUnit {
            ir,
            entry,
            c_symbols,
        })
    }
}
