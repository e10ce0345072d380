//! What both compilers need and llrl cannot express: stacks, signal handlers and addresses of
//! functions. The linker drops all this from other programs.

pub mod cleanup;
pub mod guard;
pub mod linkage;
pub mod stack;

/// For the REPL, whose code is in no file.
#[unsafe(no_mangle)]
pub extern "C" fn llrt_forgo_backtraces() {
    crate::backtrace::IS_POSSIBLE.set(false);
}

/// For the REPL, which forks for each input, and so would leave threads behind.
#[unsafe(no_mangle)]
pub extern "C" fn llrt_forbid_threads() {
    crate::threads::start::ARE_ALLOWED.set(false);
}

/// For the JIT, once it has written `size` bytes of code at `start`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_flush_instructions(start: usize, size: usize) {
    crate::arch::flush_instructions(start, size);
}
