//! The numbers and layouts of Linux that differ between processors. The test `system_headers`
//! checks them.

#[allow(non_upper_case_globals)]
pub const SYS_futex: i64 = 202;
#[allow(non_upper_case_globals)]
pub const SYS_getrandom: i64 = 318;

/// `struct stat`
#[repr(C)]
pub struct Status {
    pub device: u64,
    pub inode: u64,
    other_facts: [u64; 11],
    pub changed: [u64; 2],
    reserved: [u64; 3],
}
