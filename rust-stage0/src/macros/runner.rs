//! Compiles, links and calls macros for the front end.

use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, CString, c_void};

use llrl_runtime::host::guard::{self, Entry};
use llrl_runtime::host::linkage;
use llrl_runtime::libc;
use llrl_runtime::string::Str;

use super::compile::MacroCompiler;
use super::marshal::Marshaller;
use super::mirror::MacroResult;
use crate::base::diagnostic::Fallible;
use crate::base::hash::stable_hash;
use crate::layout::targets::HOST_TARGET;
use crate::llvm::api::{EmitOptions, Jit, Machine, emit_unit};
use crate::llvm::unit::Unit;
use crate::model::program::Program;
use crate::model::tree::EntityId;
use crate::os::timings::lap;
use crate::read::sexp::Syntax;
use crate::syntax::host::{MacroCall, MacroFailure, MacroHost, macro_error};

/// Gives the handle of the C code that the program is linked with, if there is any.
pub type LoadLibrary = Box<dyn Fn() -> Fallible<Option<*mut c_void>>>;

/// It must be made and used inside `llrt_run_compiler`.
pub struct MacroRunner {
    compiler: MacroCompiler,
    /// Started by the first macro.
    linker: Option<(Machine, Jit)>,
    load_library: LoadLibrary,
    /// Loaded by the first macro that needs it.
    library: Option<*mut c_void>,
    /// The C functions whose addresses are known, and those that the JIT has yet to be given.
    found: HashSet<CString>,
    undefined: Vec<(CString, u64)>,
    entries: HashMap<EntityId, Entry>,
    marshaller: Marshaller,
    timeout: u32,
    verify: bool,
}

pub fn runtime_symbols() -> Vec<(&'static CStr, u64)> {
    // SAFETY: the table is static, and its names are C strings.
    let symbols = (0..).map_while(|index| unsafe { linkage::llrt_macro_symbol(index) });
    symbols
        .map(|symbol| {
            (
                unsafe { CStr::from_ptr(symbol.name) },
                symbol.address as u64,
            )
        })
        .collect()
}

/// # Safety
///
/// `text` is a valid string.
unsafe fn copy_text(text: Str) -> String {
    String::from_utf8_lossy(unsafe { text.as_slice() }).into_owned()
}

impl MacroRunner {
    /// Until [`Self::finish`], standard output goes to standard error.
    pub fn start(root: &str, load_library: LoadLibrary, timeout: u32, verify: bool) -> Self {
        let root = Str::borrow(root.to_string().leak().as_bytes());
        // SAFETY: this is the runtime's thread, and the string is static.
        let marshaller = unsafe {
            linkage::llrt_set_package_root(root);
            guard::llrt_begin_macros();
            Marshaller::new()
        };
        let given = runtime_symbols().into_iter();
        let undefined: Vec<(CString, _)> = given.map(|(name, at)| (name.into(), at)).collect();
        Self {
            compiler: MacroCompiler::new(verify),
            linker: None,
            load_library,
            library: None,
            found: undefined.iter().map(|(name, _)| name.clone()).collect(),
            undefined,
            entries: HashMap::new(),
            marshaller,
            timeout,
            verify,
        }
    }

    /// Gives the paths that macros have read, and those that they could not open.
    pub fn finish(self) -> [Vec<String>; 2] {
        // SAFETY: this is the runtime's thread, and the runtime owns the strings.
        let logs = unsafe {
            guard::llrt_end_macros();
            [linkage::llrt_macro_reads(), linkage::llrt_macro_misses()].map(|log| copy_text(log))
        };
        logs.map(|log| log.split_terminator('\0').map(String::from).collect())
    }

    /// Whether a program could call the C function.
    fn find_c_function(&mut self, name: &str) -> Fallible<bool> {
        let name = CString::new(name).expect("a C symbol has no NUL");
        // SAFETY: the name ends in a NUL.
        let in_libc = || unsafe { !linkage::llrt_find_in_libc(name.as_ptr()).is_null() };
        if self.found.contains(&name) || in_libc() {
            return Ok(true);
        }
        if self.library.is_none() {
            self.library = (self.load_library)()?;
        }
        // SAFETY: the library stays loaded.
        let find = |library| unsafe { libc::dlsym(library, name.as_ptr()) } as u64;
        let address = self.library.map_or(0, find);
        if address != 0 {
            // The JIT's own search could find the function of a library that LLVM needs.
            self.found.insert(name.clone());
            self.undefined.push((name, address));
        }
        Ok(address != 0)
    }

    fn link(&mut self, unit: &Unit, entry: &str) -> Result<u64, String> {
        let options = EmitOptions {
            target: HOST_TARGET,
            cpu: HOST_TARGET.generic_cpu,
            assembly: false,
            verify: self.verify,
        };
        let (machine, jit) = match &mut self.linker {
            Some(linker) => linker,
            unstarted => unstarted.insert((Machine::new(false, options), Jit::new()?)),
        };
        for (name, address) in self.undefined.drain(..) {
            jit.define(&name, address)?;
        }
        jit.load(&emit_unit(machine, unit, options), entry)
    }

    fn compile(&mut self, program: &Program, call: &MacroCall) -> Fallible<Entry> {
        let compiled = self.compiler.compile(program, call.entity)?;
        for name in &compiled.c_symbols {
            if !self.find_c_function(name)? {
                let what = format!("needs the C function `{name}`, which does not exist");
                let note =
                    "a macro may call the runtime, the collector, libc, libm and what `-c` names";
                return Err(Box::new(macro_error(call, &what).with_note(note)));
            }
        }
        let unit = Unit {
            name: "macro".to_string(),
            ir: compiled.ir,
            optimize: false,
        };
        match self.link(&unit, &compiled.entry) {
            // SAFETY: the back end gives the entry this signature.
            Ok(address) => Ok(unsafe { std::mem::transmute::<u64, Entry>(address) }),
            Err(cause) => Err(Box::new(macro_error(
                call,
                &format!("cannot be linked: {cause}"),
            ))),
        }
    }

    fn run(&mut self, entry: Entry, call: &MacroCall) -> Result<Syntax, MacroFailure> {
        let form = self.marshaller.copy_in(&call.form);
        let mut result = MacroResult::Err(Str::EMPTY);
        // SAFETY: the mirror has the layout of generated code, and `result` is on the stack, where
        // the collector sees it. What a macro does with raw pointers is up to its author.
        unsafe {
            let failure =
                guard::llrt_call_macro(entry, (&raw mut result).cast(), form.cast(), self.timeout);
            if failure.length > 0 {
                let error = macro_error(call, &copy_text(failure));
                return Err(MacroFailure::Fatal(Box::new(error)));
            }
            match result {
                MacroResult::Err(text) => Err(MacroFailure::Refused(copy_text(text))),
                MacroResult::Ok(node) => self.marshaller.copy_out(node),
            }
        }
    }
}

impl MacroHost for MacroRunner {
    fn begin_module(&mut self, path: &str) {
        // SAFETY: this is the runtime's thread.
        unsafe { guard::llrt_begin_module(stable_hash(path.as_bytes())) };
        self.marshaller.forget();
    }

    fn expand(&mut self, program: &Program, call: &MacroCall) -> Result<Syntax, MacroFailure> {
        lap("expand");
        if !self.entries.contains_key(&call.entity) {
            let entry = self.compile(program, call).map_err(MacroFailure::Fatal)?;
            self.entries.insert(call.entity, entry);
            lap("compile macros");
        }
        let result = self.run(self.entries[&call.entity], call);
        lap("run macros");
        result
    }
}
