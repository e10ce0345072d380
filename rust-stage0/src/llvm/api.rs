//! The one file that calls LLVM: from the text of a unit to machine code, and the JIT's linker.
//!
//! Each unit is parsed in a fresh context, so its code depends on its text alone.
//! The twin has the reasons.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::{self, lljit};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, RelocMode, Target as LlvmTarget, TargetMachine, TargetTriple,
};
use llrl_runtime::libc;

use super::unit::{PIPELINE, Unit};
use crate::layout::targets::{HOST_TARGET, Target};

/// LLVM recurses over long chains of blocks and values.
const WORKER_STACK: usize = 1 << 30;
/// `LLVMJITSymbolGenericFlagsExported`
const EXPORTED: u8 = 1;

#[derive(Clone, Copy, Debug)]
pub struct EmitOptions {
    pub target: &'static Target,
    pub cpu: &'static str,
    /// Whether to give assembly text in place of an object file.
    pub assembly: bool,
    pub verify: bool,
}

/// Registers LLVM's support for the target, once: other threads may be using it already.
fn initialize(target: &Target) {
    static DONE: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut done = DONE.lock().expect("no initialisation has failed");
    if done.contains(&target.llvm_name) {
        return;
    }
    for part in "TargetInfo Target TargetMC AsmPrinter AsmParser".split(' ') {
        let name = format!("LLVMInitialize{}{part}\0", target.llvm_name);
        // SAFETY: the name ends in a zero. A null handle is `RTLD_DEFAULT`, which covers LLVM.
        let address = unsafe { libc::dlsym(null_mut(), name.as_ptr().cast()) };
        assert!(!address.is_null(), "LLVM has no {part} for this target");
        // SAFETY: llvm-c/Target.h declares each of these as `void (void)`.
        let initializer: extern "C" fn() = unsafe { std::mem::transmute(address) };
        initializer();
    }
    done.push(target.llvm_name);
}

pub struct Machine(TargetMachine);

impl Machine {
    pub fn new(optimize: bool, EmitOptions { target, cpu, .. }: EmitOptions) -> Self {
        initialize(target);
        let [cpu, features] = match cpu {
            "native" => [
                TargetMachine::get_host_cpu_name(),
                TargetMachine::get_host_cpu_features(),
            ]
            .map(|it| it.to_string()),
            _ => [cpu.to_owned(), String::new()],
        };
        let triple = TargetTriple::create(target.triple);
        let level = if optimize {
            OptimizationLevel::Default
        } else {
            OptimizationLevel::None
        };
        let target = LlvmTarget::from_triple(&triple).expect("LLVM has this target");
        let machine = target.create_target_machine(
            &triple,
            &cpu,
            &features,
            level,
            RelocMode::PIC,
            CodeModel::Default,
        );
        Self(machine.expect("LLVM has a machine for this processor"))
    }
}

pub fn emit_unit(machine: &Machine, unit: &Unit, options: EmitOptions) -> Vec<u8> {
    let reject = |message| -> ! { panic!("LLVM rejects {}: {message}", unit.name) };
    let context = Context::create();
    let text = MemoryBuffer::create_from_memory_range_copy(unit.ir.as_bytes(), &unit.name);
    let module = context
        .create_module_from_ir(text)
        .unwrap_or_else(|error| reject(error.to_string()));
    if options.verify
        && let Err(error) = module.verify()
    {
        reject(error.to_string());
    }
    if unit.optimize
        && let Err(error) = module.run_passes(PIPELINE, &machine.0, PassBuilderOptions::create())
    {
        reject(error.to_string());
    }
    let kind = if options.assembly {
        FileType::Assembly
    } else {
        FileType::Object
    };
    let code = machine
        .0
        .write_to_memory_buffer(&module, kind)
        .unwrap_or_else(|error| reject(error.to_string()));
    code.as_slice().to_vec()
}

/// The code of each unit, in their order. The longest units start first.
pub fn emit_units(units: &[Unit], options: EmitOptions, jobs: usize) -> Vec<Vec<u8>> {
    let mut order: Vec<usize> = (0..units.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(units[index].ir.len()));
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            let unit = &units[index];
            done.push((
                index,
                emit_unit(&Machine::new(unit.optimize, options), unit, options),
            ));
        }
        done
    };
    let mut done = std::thread::scope(|scope| {
        // If a worker cannot start, the others do its share.
        let start = |_| {
            std::thread::Builder::new()
                .stack_size(WORKER_STACK)
                .spawn_scoped(scope, work)
                .ok()
        };
        let workers: Vec<_> = (1..jobs.min(units.len())).filter_map(start).collect();
        let mut done = work();
        for worker in workers {
            done.extend(worker.join().expect("a worker finishes its units"));
        }
        done
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, code)| code).collect()
}

/// ORC's LLJIT, used to link objects into this process. Its code lives as long as the process.
pub struct Jit(lljit::LLVMOrcLLJITRef);

fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: LLVM gave this error, and it is consumed once.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}

impl Jit {
    pub fn new() -> Result<Self, String> {
        initialize(HOST_TARGET);
        let mut jit = null_mut();
        // SAFETY: a null builder means the defaults.
        check(unsafe { lljit::LLVMOrcCreateLLJIT(&mut jit, null_mut()) })?;
        Ok(Self(jit))
    }

    /// Objects may use what has been defined, and then whatever `dlsym` finds in the process.
    pub fn define(&mut self, name: &CStr, address: u64) -> Result<(), String> {
        // LLJIT brings its own.
        if name == c"atexit" {
            return Ok(());
        }
        // SAFETY: the JIT takes over the interned name.
        unsafe {
            let mut pair = orc2::LLVMOrcCSymbolMapPair {
                Name: lljit::LLVMOrcLLJITMangleAndIntern(self.0, name.as_ptr()),
                Sym: orc2::LLVMJITEvaluatedSymbol {
                    Address: address,
                    Flags: orc2::LLVMJITSymbolFlags {
                        GenericFlags: EXPORTED,
                        TargetFlags: 0,
                    },
                },
            };
            let definition = orc2::LLVMOrcAbsoluteSymbols(&mut pair, 1);
            let library = lljit::LLVMOrcLLJITGetMainJITDylib(self.0);
            check(orc2::LLVMOrcJITDylibDefine(library, definition))
        }
    }

    /// Links an object, which may use earlier ones, and gives the address of its symbol `entry`.
    pub fn load(&mut self, object: &[u8], entry: &str) -> Result<u64, String> {
        let entry = CString::new(entry).expect("a symbol has no NUL");
        let mut address = 0;
        // SAFETY: the JIT takes over the buffer, which is a copy.
        unsafe {
            let bytes = object.as_ptr().cast::<c_char>();
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, object.len(), c"macro".as_ptr());
            let library = lljit::LLVMOrcLLJITGetMainJITDylib(self.0);
            check(lljit::LLVMOrcLLJITAddObjectFile(self.0, library, buffer))?;
            check(lljit::LLVMOrcLLJITLookup(
                self.0,
                &mut address,
                entry.as_ptr(),
            ))?;
        }
        Ok(address)
    }
}
