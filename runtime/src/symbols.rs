//! The runtime's functions by name, for programs that generate code. The runtime and the collector
//! are linked statically, so `dlsym` does not find them.

use core::ffi::c_char;

use boehm_gc_sys::GC_malloc;

use crate::number::*;
use crate::panic::*;
use crate::process::*;
use crate::start::*;
use crate::streams::*;
use crate::string::*;
use crate::system::*;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Symbol {
    pub name: *const c_char,
    pub address: *const (),
}

// SAFETY: both pointers are to static data that nothing changes.
unsafe impl Sync for Symbol {}

#[repr(C)]
pub struct Symbols {
    pub items: *const Symbol,
    pub count: usize,
}

/// A table of functions, each under its own name or as `name = function`.
macro_rules! symbols {
    (@address $name:ident) => { $name as *const () };
    (@address $name:ident $address:expr) => { $address as *const () };
    ($($name:ident $(= $address:expr)?),* $(,)?) => {
        &[$($crate::symbols::Symbol {
            name: concat!(stringify!($name), "\0").as_ptr().cast(),
            address: symbols!(@address $name $($address)?),
        }),*]
    };
}
pub(crate) use symbols;

pub(crate) static PUBLIC: &[Symbol] = symbols! {
    llrt_init, llrt_args, llrt_exit, llrt_panic,
    llrt_string_genid, llrt_string_eq, llrt_string_cmp, llrt_string_concat,
    llrt_i64_to_string, llrt_u64_to_string, llrt_string_to_i64, llrt_string_to_u64,
    llrt_f32_to_string, llrt_f64_to_string, llrt_string_to_f32, llrt_string_to_f64,
    llrt_stdin, llrt_stdout, llrt_stderr, llrt_current_errno,
    llrt_getcwd, llrt_readdir, llrt_time, llrt_xxh_seed,
    llrt_spawn_process, llrt_execute_process, llrt_wait,
    llrt_symbols, GC_malloc,
};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_symbols() -> Symbols {
    Symbols {
        items: PUBLIC.as_ptr(),
        count: PUBLIC.len(),
    }
}
