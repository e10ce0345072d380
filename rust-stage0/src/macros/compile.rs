//! Runs the passes from a checked macro to LLVM's text.

use crate::abi::entries::Entries;
use crate::base::Name;
use crate::base::diagnostic::Fallible;
use crate::layout::targets::HOST_TARGET;
use crate::llvm::printer::Build;
use crate::llvm::unit::print_unit;
use crate::lower::ir::Lowered;
use crate::lower::passes::{Plan, run_passes};
use crate::model::program::Program;
use crate::model::tree::EntityId;
use crate::specialize::callee::is_in_std;
use crate::specialize::functions::Specializer;
use crate::specialize::op::FuncId;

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

    pub fn compile(&mut self, program: &Program, id: EntityId) -> Fallible<MacroUnit> {
        // The limits count all that a macro needs, also what earlier macros have brought in.
        if !is_in_std(program, id.module) {
            Specializer::default().macro_call(program, id)?;
        }
        let batch = self.specializer.macro_call(program, id)?;
        let root = FuncId(batch.first);
        let plan = Plan {
            target: HOST_TARGET,
            optimize: false,
            verify: self.verify,
            shows_inlined: false,
            last: None,
            after: |_| {},
        };
        run_passes(program, batch, &mut self.lowered, plan);
        let reached = self.entries.reach(&self.lowered, root);
        let build = Build {
            target: HOST_TARGET,
            program,
            lowered: &self.lowered,
            entries: &self.entries,
            optimize: false,
            debug_info: false,
            catches_panics: true,
            for_macros: true,
        };
        let (ir, c_symbols) = print_unit(&build, &reached, None);
        let entry = self.lowered.function(root).symbol.to_string();
        Ok(MacroUnit {
            ir,
            entry,
            c_symbols,
        })
    }
}
