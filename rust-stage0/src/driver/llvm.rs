//! From a lowered program to LLVM's text, assembly, an object file or an executable.

use super::back_end::{BackEndOptions, PROGRAM_ROOT, Reached, print_units};
use super::link::{link_executable, link_object};
use super::options::{Goal, Options};
use super::product::Product;
use super::runtime::find_runtime;
use crate::base::diagnostic::Fallible;
use crate::llvm::api::{EmitOptions, emit_units};
use crate::llvm::payload::{needs_payload, payload_unit};
use crate::llvm::unit::Unit;
use crate::lower::ir::Lowered;
use crate::model::program::Program;
use crate::os::files;
use crate::os::timings::lap;

/// Heads the text of each unit with a comment that names it.
fn join_units(units: &[Unit], comment: &str, texts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut dump = Vec::new();
    for (unit, text) in units.iter().zip(texts) {
        dump.extend_from_slice(format!("{comment} {}\n", unit.name).as_bytes());
        dump.extend_from_slice(text.as_ref());
    }
    dump
}

pub fn generate_with_llvm(
    options: &Options,
    program: &Program,
    lowered: Lowered,
    reached: Reached,
    back_end: &BackEndOptions,
) -> Fallible<Product> {
    let mut units = print_units(program, &lowered, reached, back_end);
    let is_compiler = options.only.is_none() && needs_payload(PROGRAM_ROOT, &lowered);
    drop(lowered);
    let code = || {
        join_units(
            &units,
            ";",
            &Vec::from_iter(units.iter().map(|unit| &unit.ir)),
        )
    };
    lap("print LLVM IR");
    if options.goal == Goal::LlvmIr {
        return Ok(Product::Dump(code()));
    }
    let runtime = match is_compiler || options.goal == Goal::Executable {
        true => find_runtime(options)?,
        false => Vec::new(),
    };
    if is_compiler {
        units.push(payload_unit(&code(), &runtime, options.target));
    }

    let assembly = options.goal == Goal::Assembly;
    let jobs = match options.jobs {
        0 => std::thread::available_parallelism().map_or(1, usize::from),
        jobs => jobs as usize,
    };
    let settings = EmitOptions {
        target: options.target,
        cpu: options.cpu.clone().leak(),
        assembly,
        verify: back_end.verify,
    };
    let codes = emit_units(&units, settings, jobs);
    lap("LLVM");
    if assembly {
        return Ok(Product::Dump(join_units(&units, "#", &codes)));
    }

    let scratch = files::make_scratch_folder()?;
    let mut objects = Vec::new();
    for (unit, code) in units.iter().zip(&codes) {
        objects.push(files::write_scratch_file(
            &scratch,
            &format!("{}.o", unit.name),
            code,
        )?);
    }
    let product = if options.goal == Goal::Object {
        Product::Dump(files::read_file(&link_object(
            &scratch,
            &objects,
            options.target,
        )?)?)
    } else {
        Product::Executable(link_executable(
            &scratch,
            &objects,
            &runtime,
            &options.link_words,
            options.target,
        )?)
    };
    lap("link");
    Ok(product)
}
