//! The large stack on which a compiler and its macros run.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;

use boehm_gc_sys as gc;

use super::cleanup;
use crate::arch::{Code, Context, call_closure, switch_stack};
use crate::escape::{self, Failure};
use crate::libc::{self, SignalInfo};
use crate::panic::{fail, write_error};
use crate::string::Str;
use crate::threads::start::ARE_ALLOWED;
use crate::{Global, callback, fault, heap, signal};

const STACK_SIZE: usize = 1 << 30;
const GUARD_SIZE: usize = 1 << 20;
/// A compiler keeps most of what it allocates at first, so early collections would free little. But
/// fresh pages cost time too, and each worker takes as many again.
const BETWEEN_COLLECTIONS: usize = 40 << 20;
const MOST_BETWEEN_COLLECTIONS: usize = 128 << 20;

const FIRST_HEAP: usize = 32 << 20;

static BOTTOM: Global<usize> = Global::new(0);
static OVERFLOW_REPORT: Global<Str> = Global::new(Str::EMPTY);

/// Runs a compiler. If it fills the stack outside a macro, the process writes `overflow_report`
/// and exits with 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_run_compiler(
    code: Code,
    environment: *mut c_void,
    overflow_report: Str,
) {
    let start = libc::mmap(
        0,
        STACK_SIZE,
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE,
        -1,
        0,
    );
    if start == -1 {
        fail("cannot reserve 1 GB of addresses for the compiler's stack");
    }
    let start = start as usize;
    libc::mprotect(start, GUARD_SIZE, libc::PROT_NONE);
    BOTTOM.set(start + STACK_SIZE);
    OVERFLOW_REPORT.set(overflow_report);
    for (number, _) in fault::FAULTS {
        signal::handle(number, on_fault);
    }
    cleanup::handle_interrupts();
    heap::collect_seldom(BETWEEN_COLLECTIONS);
    // Asked for 0 bytes, the collector still adds a mapping, and the REPL comes here for each input.
    let size = gc::GC_get_heap_size() + gc::GC_get_unmapped_bytes();
    if size < FIRST_HEAP {
        gc::GC_expand_hp(FIRST_HEAP - size);
    }

    let were_allowed = ARE_ALLOWED.0.replace(false);
    let old_bottom = signal::stack_bottom();
    switch_stack(
        code,
        environment,
        old_bottom,
        BOTTOM.get(),
        run_on_new_stack,
    );
    ARE_ALLOWED.set(were_allowed);
    libc::munmap(start, STACK_SIZE);
    crate::start::handle_faults();
    cleanup::llrt_remove_temporaries();
}

/// Says that the compiler is about to allocate so much, and to keep most of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_expect_to_keep(bytes: usize) {
    if bytes > BETWEEN_COLLECTIONS {
        heap::collect_seldom(bytes.min(MOST_BETWEEN_COLLECTIONS));
    }
}

/// Collects well before [`BETWEEN_COLLECTIONS`], for a compiler that forks again and again. A fork
/// copies every mapping, and the collector adds one for the headers of each megabyte that it first
/// uses: after a fork, the kernel no longer merges those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_collect_early() {
    const LEAST_GARBAGE: usize = 8 << 20;
    if gc::GC_get_bytes_since_gc() > LEAST_GARBAGE.max(gc::GC_get_heap_size() / 8) {
        gc::GC_gcollect();
    }
}

unsafe extern "C" fn run_on_new_stack(
    code: Code,
    environment: *mut c_void,
    old_bottom: usize,
    old_top: usize,
) {
    gc::GC_add_roots(old_top as *mut c_void, old_bottom as *mut c_void);
    set_stack_bottom(BOTTOM.get());
    call_closure(environment, code);
    if !escape::has_failed() {
        set_stack_bottom(old_bottom);
        gc::GC_remove_roots(old_top as *mut c_void, old_bottom as *mut c_void);
    }
}

unsafe fn set_stack_bottom(address: usize) {
    let bottom = gc::GC_stack_base {
        mem_base: address as *mut c_void,
    };
    gc::GC_alloc_lock();
    gc::GC_set_stackbottom(null_mut(), &bottom);
    gc::GC_alloc_unlock();
}

unsafe extern "C" fn on_fault(number: c_int, info: &SignalInfo, context: &mut Context) {
    if callback::redirect_late_call(context) {
        return;
    }
    let overflowed =
        number == libc::SIGSEGV && signal::is_stack_overflow(info, context, BOTTOM.get());
    if escape::is_in_macro() {
        let failure = if overflowed {
            Failure::Overflow
        } else {
            Failure::Fault(number)
        };
        return escape::stop_macro_after_signal(failure, context);
    }
    cleanup::llrt_remove_temporaries();
    if overflowed {
        write_error(OVERFLOW_REPORT.get().as_slice());
        libc::_exit(1);
    }
    fault::report_and_die(number, info, context);
}
