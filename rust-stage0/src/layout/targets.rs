//! The table of targets. The twin explains the fields.

use super::c_convention::{CLocations, system_v_locations};
use super::shape::Shape;

#[derive(Debug)]
pub struct CallbackFrame {
    pub integers: u64,
    pub floats: u64,
    pub result_address: u64,
    pub closure: u64,
    pub scratch: u64,
    pub stack: u64,
}

#[derive(Debug)]
pub struct Target {
    pub triple: &'static str,
    pub data_layout: &'static str,
    pub llvm_name: &'static str,
    pub generic_cpu: &'static str,
    pub cpus: &'static str,
    pub c_convention: fn(&[Shape], &Shape) -> CLocations,
    pub callback_frame: CallbackFrame,
    pub integer_results: usize,
    pub float_results: usize,
    pub facts: &'static [(&'static str, u64)],
}

const X86_64_LINUX: Target = Target {
    triple: "x86_64-unknown-linux-gnu",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    llvm_name: "X86",
    generic_cpu: "x86-64",
    cpus: "native x86-64 x86-64-v2 x86-64-v3 x86-64-v4 nehalem sandybridge haswell broadwell \
           skylake skylake-avx512 cascadelake icelake-server alderlake sapphirerapids znver1 \
           znver2 znver3 znver4 znver5",
    c_convention: system_v_locations,
    callback_frame: CallbackFrame {
        integers: 0,
        floats: 48,
        result_address: 0,
        closure: 112,
        scratch: 128,
        stack: 160,
    },
    integer_results: 3,
    float_results: 2,
    facts: &[
        ("SYS_getrandom", 318),
        ("sizeof.stat", 144),
        ("stat.st_dev", 0),
        ("stat.st_ino", 8),
        ("stat.st_nlink", 16),
        ("stat.st_mode", 24),
        ("stat.st_uid", 28),
        ("stat.st_gid", 32),
        ("stat.st_size", 48),
        ("stat.st_mtim", 88),
        ("stat.st_ctim", 104),
    ],
};

pub const HOST_TARGET: &Target = &X86_64_LINUX;

impl Default for &Target {
    fn default() -> Self {
        HOST_TARGET
    }
}
