//! One build, from the options to the exit status.

use super::back_end::{
    BackEndOptions, dump_after, dump_lowered, lower_program, reach_all, reach_selected,
};
use super::c_library::load_c_library;
use super::dep_file::{included_headers, print_dependencies, witness};
use super::dump::{Listing, join_listings, list_forms, list_trees, list_types};
use super::entries::{Entries, folder_from_root};
use super::front_end::{Analysis, Phase, front_end};
use super::library::embedded_library;
use super::link::run_program;
use super::llvm::generate_with_llvm;
use super::options::{Goal, Options};
use super::product::Product;
use super::runtime::runtime_file;
use crate::base::diagnostic::Fallible;
use crate::base::render::{Format, render_all};
use crate::macros::runner::MacroRunner;
use crate::model::dump::TreeDump;
use crate::model::program::Program;
use crate::modules::loader::{Inputs, Package};
use crate::os::files::{self, EXECUTABLE, PLAIN, write_standard_error};
use crate::os::timings::{lap, show_timings, start_timings};

fn wants_verification() -> bool {
    std::env::var_os("LLRL_VERIFY").is_some_and(|value| !value.is_empty())
}

/// Also gives the paths of all that was read.
fn analyze(options: &Options, entries: Entries) -> (Analysis, Vec<String>) {
    if options.timings {
        start_timings(options.json_errors);
    }
    let mut packages = vec![Package {
        name: "~".to_string(),
        root: entries.root.clone().into(),
    }];
    packages.extend(options.packages.iter().map(|package| Package {
        name: package.name.clone(),
        root: package.root.clone(),
    }));
    let inputs = Inputs {
        entries: entries.modules,
        packages,
        features: options.features.clone(),
        embedded: options.library.clone().unwrap_or_else(embedded_library),
    };
    let phase = match options.goal {
        Goal::Read => Some(Phase::Read),
        Goal::Expanded => Some(Phase::Expanded),
        Goal::Resolved => Some(Phase::Resolved),
        Goal::Types | Goal::Typed => Some(Phase::Checked),
        _ => None,
    };
    let words = options.link_words.clone();
    let load_library = Box::new(move || load_c_library(&words));
    let timeout = options.macro_timeout;
    let mut macros = MacroRunner::start(&entries.root, load_library, timeout, wants_verification());
    let mut analysis = front_end(&inputs, phase, &mut macros);
    if options.debug_info {
        for Package { name, root } in &options.packages {
            let folder = folder_from_root(&entries.root, &root.to_string_lossy());
            let folders = &mut analysis.program.package_folders;
            folders.extend(folder.map(|folder| (name.clone(), folder)));
        }
    }

    let [mut paths, misses] = macros.finish();
    lap("compile macros"); // The JIT has just been freed.
    paths.extend(misses.iter().map(|path| witness(path)));
    paths.extend(
        analysis
            .files_read
            .iter()
            .map(|path| path.display().to_string()),
    );
    paths.extend(
        options
            .link_words
            .iter()
            .filter(|word| files::exists(word))
            .cloned(),
    );
    paths.extend_from_slice(&options.files_read);
    paths.extend(runtime_file(options).filter(|path| files::exists(path)));
    (analysis, paths)
}

fn generate(options: &Options, program: &Program) -> Fallible<Product> {
    let back_end = BackEndOptions {
        target: options.target,
        optimize: options.optimize,
        debug_info: options.debug_info,
        verify: wants_verification(),
        shows_inlined: options.only.is_some() || options.pass.is_some(),
    };
    let selection = options.selection();
    let show = |lowered| -> Fallible<String> {
        Ok(dump_lowered(
            program,
            lowered,
            &reach_selected(program, lowered, selection)?,
        ))
    };
    if let Some(pass) = options.pass {
        let dump = dump_after(program, &back_end, pass, selection)?;
        return Ok(Product::Dump(dump.into()));
    }
    let lowered = lower_program(program, &back_end)?;
    if options.goal == Goal::Lowered {
        return Ok(Product::Dump(show(&lowered)?.into_bytes()));
    }
    if options.verbose {
        write_standard_error(&show(&lowered)?);
    }

    let reached = match options.only.is_none() {
        true => reach_all(&lowered),
        false => reach_selected(program, &lowered, selection)?,
    };
    generate_with_llvm(options, program, lowered, reached, &back_end)
}

fn deliver(options: &Options, product: &Product, inputs: &[String]) -> Fallible<()> {
    if let Some(path) = &options.dep_file {
        let rules = print_dependencies(options.output.as_ref().unwrap_or(path), inputs)?;
        files::write_output(path, rules.as_bytes(), PLAIN)?;
    }
    match (product, &options.output) {
        (Product::Dump(bytes), None) => files::write_standard_output(bytes),
        (Product::Dump(bytes), Some(path)) => files::write_output(path, bytes, PLAIN),
        (Product::Executable(built), Some(path)) => {
            files::write_output(path, &files::read_file(built)?, EXECUTABLE)
        }
        (Product::Executable(_), None) | (Product::Nothing, _) => Ok(()),
    }
}

fn finish(options: &Options, analysis: &Analysis, inputs: &[String]) -> Fallible<i32> {
    let mut inputs = inputs.to_vec();
    if options.dep_file.is_some() && options.goal == Goal::Executable {
        inputs.extend(included_headers(&options.link_words, options.target)?);
    }
    let inputs = &inputs;
    for output in options.output.iter().chain(&options.dep_file) {
        files::protect_inputs(output, inputs)?;
    }
    let program = &analysis.program;
    let dump = |listings: Vec<Listing>| {
        join_listings(&listings, options.selection()).map(|text| Product::Dump(text.into()))
    };
    let product = match options.goal {
        Goal::Check => Product::Nothing,
        Goal::Read | Goal::Expanded => dump(list_forms(&analysis.forms))?,
        Goal::Resolved => dump(list_trees(program, TreeDump::Resolved))?,
        Goal::Types => dump(list_types(program))?,
        Goal::Typed => dump(list_trees(program, TreeDump::Typed))?,
        _ => generate(options, program)?,
    };
    deliver(options, &product, inputs)?;
    lap("write");
    show_timings();
    match &product {
        Product::Executable(built) if options.run => run_program(
            options.output.as_ref().unwrap_or(built),
            &options.arguments,
            options.target,
        ),
        _ => Ok(0),
    }
}

/// What `expanded` or `resolved` has of a program with errors.
fn dump_despite_errors(options: &Options, analysis: &Analysis) {
    if options.output.is_some() {
        return;
    }
    let listings = match options.goal {
        Goal::Expanded => list_forms(&analysis.forms),
        Goal::Resolved => list_trees(&analysis.program, TreeDump::Resolved),
        _ => return,
    };
    if let Ok(dump) = join_listings(&listings, options.selection()) {
        _ = files::write_standard_output(dump.as_bytes());
    }
}

pub fn build(options: &Options, entries: Entries, format: Format) -> i32 {
    let (mut analysis, inputs) = analyze(options, entries);
    let mut status = 1;
    if analysis.diagnostics.is_empty() {
        match finish(options, &analysis, &inputs) {
            Ok(programs_status) => status = programs_status,
            Err(error) => analysis.diagnostics.push(*error),
        }
    } else {
        dump_despite_errors(options, &analysis);
    }
    write_standard_error(&render_all(
        &analysis.program.sources,
        &analysis.diagnostics,
        format,
    ));
    // The process ends now, so freeing each node would only cost time.
    std::mem::forget(analysis);
    status
}
