//! The C functions that macros are linked with.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null_mut;

use crate::Global;
use crate::callback::llrt_open_callback;
use crate::catch::*;
use crate::cores::llrt_cores;
use crate::escape::llrt_probe_stack;
use crate::globals::*;
use crate::heap::*;
use crate::libc::{self, File, Status};
use crate::number::{llrt_decimal_to_f64, llrt_f64_to_fixed, llrt_f64_to_scientific};
use crate::output::{llrt_flush, llrt_print, llrt_write};
use crate::panic::{fail, llrt_exit, llrt_panic_at};
use crate::process::*;
use crate::scalar::*;
use crate::sha256::llrt_compress_sha256;
use crate::signal_pipes::{llrt_unwatch_signal, llrt_watch_signal};
use crate::streams::{llrt_close, llrt_read, llrt_read_line, llrt_seek};
use crate::string::{Str, llrt_string_find};
use crate::symbols::{PUBLIC, Symbol, symbols};
use crate::system::llrt_hash_seed;
use crate::threads::start::*;
use crate::threads::sync::*;
use crate::unicode::*;

/// Beyond [`PUBLIC`]: what generated code calls, and the parts of libc that the compiler has to
/// know about.
static FOR_MACROS: &[Symbol] = symbols! {
    llrt_alloc, llrt_alloc_array, llrt_alloc_plain_array, llrt_allocated_bytes,
    llrt_panic_at, llrt_stress_collector, llrt_fail_allocation, llrt_probe_stack, llrt_hash_seed,
    llrt_package_root, llrt_string_find, llrt_release_outgrown, llrt_compress_sha256,
    llrt_close, llrt_release_child, llrt_read_line, llrt_read, llrt_seek,
    llrt_write, llrt_print, llrt_flush,
    llrt_decimal_to_f64, llrt_f64_to_fixed, llrt_f64_to_scientific,
    llrt_catch, llrt_push_cleanup, llrt_pop_cleanup, llrt_run_cleanup, llrt_open_callback,
    llrt_begin_global, llrt_end_global, llrt_global_cell, llrt_isolate,
    llrt_cores, llrt_threads_allowed, llrt_thread_id, llrt_start_thread, llrt_block,
    llrt_lock, llrt_unlock, llrt_await, llrt_signal, llrt_broadcast,
    llrt_atomic_load, llrt_atomic_store, llrt_atomic_add, llrt_atomic_compare_and_set,
    llrt_is_alphabetic, llrt_is_lowercase, llrt_is_uppercase, llrt_to_lowercase, llrt_to_uppercase,
    llrt_lowercase_at, llrt_uppercase_at, llrt_watch_signal, llrt_unwatch_signal,
    llrt_spawn_process_in, llrt_execute_process_in, llrt_environment,
    llrt_popcount, llrt_u64_to_f32, llrt_u64_to_f64, llrt_float_to_signed, llrt_float_to_unsigned,

    exit = llrt_exit, _exit = llrt_exit, _Exit = llrt_exit, quick_exit = llrt_exit,
    fopen = open_file, opendir = open_directory, open = open_descriptor, stat = read_status,
    lstat = read_link_status,
    // Only the static linker finds these, and before glibc 2.33 also `fstat`.
    atexit = libc::atexit, at_quick_exit = libc::at_quick_exit, pthread_atfork, fstat = libc::fstat,
};

/// A table of functions whose addresses alone are needed, so that their types do not matter.
macro_rules! c_functions {
    ($($name:ident),*) => {{
        unsafe extern "C" { $(fn $name();)* }
        symbols! { $($name),* }
    }};
}

static COLLECTOR: &[Symbol] = include!(concat!(env!("OUT_DIR"), "/collector_functions.rs"));

static PACKAGE_ROOT: Global<Str> = Global::new(Str::EMPTY);
const EMPTY_LOG: Str = Str {
    bytes: null_mut(),
    length: 0,
};
static READS: Global<Str> = Global::new(EMPTY_LOG);
static MISSES: Global<Str> = Global::new(EMPTY_LOG);
/// The sum of the stamps that the logged paths had just before they were opened.
static STAMPS: Global<u64> = Global::new(0);
static WROTE: Global<bool> = Global::new(false);

/// The symbols that `dlsym` does not find, or not in the form that macros need, one by one; null
/// after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_macro_symbol(index: usize) -> Option<&'static Symbol> {
    PUBLIC.iter().chain(FOR_MACROS).chain(COLLECTOR).nth(index)
}

/// The address of a function of libc or libm, or null. The other libraries of a compiler, such as
/// those that LLVM needs, are no part of a program, and so are not searched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_find_in_libc(name: *const c_char) -> *mut c_void {
    // A handle also covers what its library needs, which is libc. Since glibc 2.34, that has all of
    // those after libm.
    let libraries = [
        c"libm.so.6",
        c"libdl.so.2",
        c"libpthread.so.0",
        c"librt.so.1",
        c"libutil.so.1",
        c"libanl.so.1",
    ];
    let has_it = |library: &CStr| {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL);
        !handle.is_null() && !libc::dlsym(handle, name).is_null()
    };
    if !libraries.into_iter().any(has_it) {
        return null_mut();
    }
    // A preloaded library may replace it, as it does for the compiler's own calls.
    libc::dlsym(null_mut(), name)
}

/// For the macros that embed files in a compiler. The string must outlive them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_set_package_root(folder: Str) {
    PACKAGE_ROOT.set(folder);
}

/// The folder of the current package; empty for the working directory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_package_root() -> Str {
    PACKAGE_ROOT.get()
}

/// The files and folders whose contents or status macros have read, each followed by a NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_macro_reads() -> Str {
    READS.get()
}

/// The paths that macros could not open to read, each followed by a NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_macro_misses() -> Str {
    MISSES.get()
}

/// Whether a macro has tried to open a file for writing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_macro_wrote() -> bool {
    WROTE.get()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_forget_macro_opens() {
    for log in [&READS, &MISSES] {
        log.set(Str {
            length: 0,
            ..log.get()
        });
    }
    WROTE.set(false);
    STAMPS.set(0);
}

/// Whether each logged path still leads to the file that it did, unchanged, or still to none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_macro_opens_hold() -> bool {
    let logs = [READS.get().as_slice(), MISSES.get().as_slice()];
    let paths = logs
        .iter()
        .flat_map(|log| log.split_inclusive(|&byte| byte == 0));
    let stamps = paths.map(|path| stamp(path.as_ptr().cast()));
    stamps.fold(0, u64::wrapping_add) == STAMPS.get()
}

/// A hash of the path, of which file it leads to, and of when that last changed.
unsafe fn stamp(path: *const c_char) -> u64 {
    let mut status: Status = core::mem::zeroed();
    libc::stat(path, &mut status);
    let name = CStr::from_ptr(path)
        .to_bytes()
        .iter()
        .map(|&byte| byte.into());
    let facts = [status.device, status.inode]
        .into_iter()
        .chain(status.changed);
    name.chain(facts).fold(0, |hash: u64, word| {
        (hash ^ word)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29)
    })
}

unsafe fn record_read(path: *const c_char, stamp: u64, opened: bool) {
    STAMPS.set(STAMPS.get().wrapping_add(stamp));
    let log = if opened { &READS } else { &MISSES };
    let path = CStr::from_ptr(path).to_bytes_with_nul();
    let old = log.get();
    let length = old.length + path.len();
    let bytes = libc::realloc(old.bytes.cast_mut().cast(), length.next_power_of_two()).cast::<u8>();
    if bytes.is_null() {
        fail("out of memory");
    }
    bytes
        .add(old.length)
        .copy_from_nonoverlapping(path.as_ptr(), path.len());
    log.set(Str { bytes, length });
}

/// Before glibc 2.28, the function of this name needed libpthread.
unsafe extern "C" fn pthread_atfork(prepare: usize, parent: usize, child: usize) -> c_int {
    libc::__register_atfork(prepare, parent, child, 0)
}

unsafe extern "C" fn open_file(path: *const c_char, mode: *const c_char) -> *mut File {
    let before = stamp(path);
    let file = libc::fopen(path, mode);
    let mode = CStr::from_ptr(mode).to_bytes();
    if mode.starts_with(b"r") {
        record_read(path, before, !file.is_null());
    }
    if !mode.starts_with(b"r") || mode.contains(&b'+') {
        WROTE.set(true);
    }
    file
}

unsafe extern "C" fn open_directory(path: *const c_char) -> *mut c_void {
    let before = stamp(path);
    let directory = libc::opendir(path);
    record_read(path, before, !directory.is_null());
    directory
}

unsafe extern "C" fn open_descriptor(path: *const c_char, flags: c_int, mode: u32) -> c_int {
    let before = stamp(path);
    let descriptor = libc::open(path, flags, mode);
    if flags & libc::O_ACCMODE != libc::O_WRONLY {
        record_read(path, before, descriptor >= 0);
    }
    if flags & libc::O_ACCMODE != libc::O_RDONLY {
        WROTE.set(true);
    }
    descriptor
}

unsafe extern "C" fn read_status(path: *const c_char, status: *mut Status) -> c_int {
    let before = stamp(path);
    let result = libc::stat(path, status);
    record_read(path, before, result == 0);
    result
}

/// Make follows links, so the path is logged as `stat` finds it: a link to nothing is a miss.
unsafe extern "C" fn read_link_status(path: *const c_char, status: *mut Status) -> c_int {
    read_status(path, status);
    libc::lstat(path, status)
}
