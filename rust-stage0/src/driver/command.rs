//! The compiler as a command: from its words to its exit status.

use std::ffi::{OsString, c_void};
use std::io::IsTerminal;
use std::panic::{AssertUnwindSafe, catch_unwind};

use llrl_runtime::host::stack::llrt_run_compiler;
use llrl_runtime::string::Str;

use super::build::build;
use super::entries::find_entries;
use super::options::{Goal, Options, Parsed, parse_options};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::render::{Format, render};
use crate::base::span::Sources;
use crate::lower::passes::PASSES;
use crate::os::files::{write_standard_error, write_standard_output};

const NAME: &str = "llrl0";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn error_format(options: &Options) -> Format {
    let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    if options.json_errors {
        Format::Json
    } else if std::io::stderr().is_terminal() && !no_colour {
        Format::Colour
    } else {
        Format::Plain
    }
}

/// Runs `work` with the runtime started, on the stack that compilers and macros need.
fn on_large_stack(format: Format, work: impl FnOnce() -> i32) -> i32 {
    unsafe extern "C" fn call(closure: *mut c_void) {
        // SAFETY: this is the pointer that is passed below.
        unsafe { (*closure.cast::<&mut dyn FnMut()>())() }
    }
    let overflow = Diagnostic::unplaced(
        Code::Limit,
        "the program is nested too deeply for the compiler's 1 GB of stack",
    );
    let report = render(&Sources::default(), &overflow, format);
    let (mut work, mut status) = (Some(work), 101);
    let mut closure: &mut dyn FnMut() = &mut || {
        if let Some(Ok(ours)) = work.take().map(|work| catch_unwind(AssertUnwindSafe(work))) {
            status = ours;
        }
    };
    // SAFETY: this runs once, on the main thread, and the closure and the report outlive the call.
    unsafe {
        llrl_runtime::start::start_runtime();
        llrt_run_compiler(
            call,
            (&raw mut closure).cast(),
            Str::borrow(report.as_bytes()),
        );
    }
    status
}

fn show(text: &str) -> Parsed<i32> {
    write_standard_output(text.as_bytes()).map_err(|error| error.message)?;
    Ok(0)
}

fn obey(words: &[OsString]) -> Parsed<i32> {
    let options = parse_options(words)?;
    match options.goal {
        Goal::Help => show(&format!(
            "usage: {NAME} [OPTION | ENTRY]... [-- ARG...]\n\n{}",
            llrl_src::USAGE
        )),
        Goal::Version => show(&format!("{NAME} {VERSION}\n")),
        Goal::ListPasses => show(
            &PASSES
                .map(|it| format!("{} {}\n", it.name, it.files))
                .concat(),
        ),
        _ => {
            let entries = find_entries(&options.root, &options.entries)?;
            let format = error_format(&options);
            if options.chibi {
                write_standard_error(
                    "note: for llrl0, `-b chibi` means an unoptimised LLVM build\n",
                );
            }
            Ok(on_large_stack(format, || build(&options, entries, format)))
        }
    }
}

/// Call it once, on the main thread.
pub fn run_command(words: &[OsString]) -> i32 {
    obey(words).unwrap_or_else(|fault| {
        write_standard_error(&format!(
            "error: {fault}\n  = help: `--help` lists the options\n"
        ));
        1
    })
}
