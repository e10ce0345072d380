//! The runtime of llrl programs and macros: C functions over libc and the Boehm collector.
//!
//! It is built twice. `build.rs` makes the archive that programs are linked with, and cargo makes
//! the library that stage 0 links for its macros. `host` serves compilers only.
//!
//! # Safety
//!
//! One contract holds for every function here: it is called on the thread that started the
//! collector or on one that `threads` started, and its pointers are valid for what their types say.

#![no_std]
#![allow(clippy::missing_safety_doc, unsafe_op_in_unsafe_fn)]

mod arch;
mod backtrace;
mod bytes;
mod callback;
mod catch;
mod ceiling;
mod cores;
mod digits;
mod escape;
mod fault;
mod futex;
mod globals;
pub mod heap;
pub mod host;
mod image;
pub mod libc;
mod lines;
pub mod number;
mod output;
pub mod panic;
mod pipes;
pub mod process;
mod scalar;
mod sha256;
mod signal;
mod signal_pipes;
mod slice;
pub mod start;
pub mod streams;
pub mod string;
pub mod symbols;
pub mod system;
mod thread;
mod threads;
mod unicode;
mod waiting;

use core::cell::Cell;

/// This crate and the collector, as a static library.
#[cfg(not(archive))]
pub static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libllrt.a"));

/// The collector's licence asks for this in every copy, and each program holds one.
#[used]
#[unsafe(link_section = ".notice")]
static NOTICE: [u8; include_bytes!("../NOTICE").len()] = *include_bytes!("../NOTICE");

/// A variable of the runtime. The collector scans it, like all static data.
///
/// It has no lock. It is for what changes only while there is one thread, as in a compiler, or only
/// under the collector's lock. `thread` has what each thread keeps, and `futex::Lock` guards the rest.
#[repr(transparent)]
pub struct Global<T>(Cell<T>);

// SAFETY: see above.
unsafe impl<T> Sync for Global<T> {}

impl<T: Copy> Global<T> {
    const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }

    fn get(&self) -> T {
        self.0.get()
    }

    fn set(&self, value: T) {
        self.0.set(value);
    }
}

impl Global<u64> {
    fn increment(&self) -> u64 {
        self.set(self.get() + 1);
        self.get()
    }
}

#[cfg(archive)]
#[panic_handler]
fn broken_invariant(_: &core::panic::PanicInfo) -> ! {
    panic::fail("the runtime broke one of its invariants")
}
