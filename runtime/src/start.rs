//! The start of a program, and its arguments.

use core::ffi::{c_char, c_int};
use core::ptr::{null, null_mut};

use crate::arch::{self, Context};
use crate::heap::{allow_suspension_in_handler, llrt_alloc_array, start_collector};
use crate::libc::{self, SignalInfo};
use crate::panic::{claim_exit, fail};
use crate::string::Str;
use crate::thread::{MAIN, Panic};
use crate::{Global, callback, escape, fault, output, signal, streams};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Arguments {
    pub count: usize,
    pub items: *const Str,
}

const NO_ARGUMENTS: Arguments = Arguments {
    count: 0,
    items: null(),
};

static ARGUMENTS: Global<Arguments> = Global::new(NO_ARGUMENTS);

/// The body of every program's `main`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_start(
    argc: c_int,
    argv: *const *const c_char,
    program: unsafe extern "C" fn(),
) -> c_int {
    start_runtime();
    llrt_init(argc, argv);
    libc::on_exit(output::report_lost_output, null_mut());
    program();
    claim_exit();
    0
}

/// The root of the program, in an executable that llrl's own linker has made. The loader sets it.
#[unsafe(export_name = "llrt_program")]
static PROGRAM: Global<Option<unsafe extern "C" fn()>> = Global::new(None);

/// The `main` of such an executable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_main(argc: c_int, argv: *const *const c_char) -> c_int {
    match PROGRAM.get() {
        Some(program) => llrt_start(argc, argv, program),
        None => fail("this is the runtime without a program"),
    }
}

/// Starts the collector, and takes over faults. Call it once, on the main thread.
pub unsafe fn start_runtime() {
    arch::set_this_thread(&MAIN);
    streams::start_streams();
    // If it stayed ignored, the system would throw away the status of each child.
    libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    start_collector();
    MAIN.stack_bottom.set(signal::stack_bottom());
    signal::use_handler_stack(
        libc::map_fresh(signal::HANDLER_STACK).unwrap_or_else(|| fail("out of memory")),
    );
    handle_faults();
}

pub(crate) unsafe fn handle_faults() {
    for (number, _) in fault::FAULTS {
        signal::handle(number, on_fault);
    }
}

unsafe extern "C" fn on_fault(number: c_int, info: &SignalInfo, context: &mut Context) {
    const OVERFLOW: &str = "stack overflow";
    if callback::redirect_late_call(context) {
        return;
    }
    let is_overflow = number == libc::SIGSEGV
        && arch::known_thread()
            .is_some_and(|it| signal::is_stack_overflow(info, context, it.stack_bottom.get()));
    let (message, site) = (Str::borrow(OVERFLOW.as_bytes()), null());
    if is_overflow && escape::throw_after_signal(Panic { message, site }, context) {
        return;
    }
    allow_suspension_in_handler(context);
    if is_overflow {
        fail(OVERFLOW);
    }
    fault::report_and_die(number, info, context);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_init(argc: c_int, argv: *const *const c_char) {
    signal::handle(libc::SIGPIPE, streams::on_broken_pipe);
    let count = (argc.max(1) - 1) as usize;
    let items = llrt_alloc_array(count, size_of::<Str>()).cast::<Str>();
    for index in 0..count {
        *items.add(index) = Str::copy_c_string(*argv.add(index + 1));
    }
    ARGUMENTS.set(Arguments { count, items });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_args() -> Arguments {
    if escape::is_in_macro() {
        return NO_ARGUMENTS;
    }
    ARGUMENTS.get()
}
