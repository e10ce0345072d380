//! How many processors the program may run on.

use crate::libc;

/// The most that Linux can be built for. It refuses a set with fewer bits than it has processors.
const MOST_CORES: usize = 8192;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_cores() -> usize {
    let mut set = [0u64; MOST_CORES / u64::BITS as usize];
    libc::sched_getaffinity(0, size_of_val(&set), set.as_mut_ptr());
    let count: u32 = set.iter().map(|word| word.count_ones()).sum();
    count.max(1) as usize
}
