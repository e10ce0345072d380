//! What llrl cannot get from libc by a plain call: variables, macros and structs.

use core::ffi::c_void;
use core::ptr::null_mut;

use crate::Global;
use crate::escape;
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
    static DRAWS: Global<u64> = Global::new(0);
    if escape::is_in_macro() {
        return escape::SEED_DRAWS.increment();
    }
    DRAWS.increment()
}

/// The seed of the hash tables, drawn once in a process. `std/internal/table-hash` uses its words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_hash_seed() -> *const u64 {
    // Two for each of the eight words of a block, and one for the length of the key.
    const WORDS: usize = 2 * 8 + 1;
    static SEED: Global<[u64; WORDS]> = Global::new([0; WORDS]);
    static IS_DRAWN: Global<bool> = Global::new(false);
    if !IS_DRAWN.get() {
        // glibc 2.17 has no function for this. The kernel gives up to 256 bytes in one piece.
        let size = size_of_val(&SEED);
        if libc::syscall(libc::SYS_getrandom, SEED.0.as_ptr(), size, 0) != size as i64 {
            fail("the system gave no random bytes for the seed of the hash tables");
        }
        IS_DRAWN.set(true);
    }
    SEED.0.as_ptr().cast()
}
