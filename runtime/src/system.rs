//! What llrl cannot get from libc by a plain call: variables, macros and structs.

use core::ffi::c_void;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64};

use crate::escape;
use crate::futex::Lock;
use crate::libc;
use crate::panic::fail;
use crate::string::Str;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_current_errno() -> i32 {
    libc::errno()
}

/// Empty if the working directory has no name any more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_getcwd() -> Str {
    let path = libc::getcwd(null_mut(), 0);
    if path.is_null() {
        return Str::EMPTY;
    }
    let copy = Str::copy_c_string(path);
    libc::free(path.cast());
    copy
}

/// Empty at the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_readdir(directory: *mut c_void) -> Str {
    let entry = libc::readdir(directory);
    if entry.is_null() {
        return Str::EMPTY;
    }
    Str::copy_c_string((&raw const (*entry).name).cast())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_time() -> f64 {
    let mut now = libc::Time::default();
    libc::gettimeofday(&mut now, null_mut());
    now.seconds as f64 + now.microseconds as f64 / 1e6
}

/// Macros count apart from the compiler that runs them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_xxh_seed() -> u64 {
    static DRAWS: AtomicU64 = AtomicU64::new(0);
    if escape::is_in_macro() {
        return escape::SEED_DRAWS.increment();
    }
    DRAWS.fetch_add(1, Relaxed) + 1
}

/// The seed of the hash tables, drawn once in a process. `std/internal/table-hash` uses its words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_hash_seed() -> *const u64 {
    static DRAWN: AtomicPtr<u64> = AtomicPtr::new(null_mut());
    // Two for each of the eight words of a block, and one for the length of the key.
    static SEED: Lock<[u64; 2 * 8 + 1]> = Lock::new([0; _]);
    let draw = |seed: &mut [u64; _]| {
        // glibc 2.17 has no function for this. The kernel gives up to 256 bytes in one piece.
        let (start, size) = (seed.as_mut_ptr(), size_of_val(seed));
        if DRAWN.load(Relaxed).is_null()
            && libc::syscall(libc::SYS_getrandom, start, size, 0) == size as i64
        {
            DRAWN.store(start, Release);
        }
    };
    if DRAWN.load(Acquire).is_null() {
        SEED.with(draw);
        if DRAWN.load(Acquire).is_null() {
            fail("the system gave no random bytes for the seed of the hash tables");
        }
    }
    DRAWN.load(Acquire)
}
