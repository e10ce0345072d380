//! The table of targets. The twin explains the fields.

use super::c_convention::{CLocations, aapcs64_locations, system_v_locations};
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
    pub name: &'static str,
    pub triple: &'static str,
    pub data_layout: &'static str,
    pub llvm_name: &'static str,
    pub generic_cpu: &'static str,
    pub cpus: &'static str,
    pub cross_cc: &'static str,
    pub emulator: &'static str,
    pub sysroot: &'static str,
    pub far_jump: &'static str,
    pub c_convention: fn(&[Shape], &Shape) -> CLocations,
    pub callback_frame: CallbackFrame,
    pub integer_results: usize,
    pub float_results: usize,
    pub trampoline_above: Option<usize>,
    pub facts: &'static [(&'static str, u64)],
}

const X86_64_LINUX: Target = Target {
    name: "x86_64-linux",
    triple: "x86_64-unknown-linux-gnu",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    llvm_name: "X86",
    generic_cpu: "x86-64",
    cpus: "native x86-64 x86-64-v2 x86-64-v3 x86-64-v4 nehalem sandybridge haswell broadwell \
           skylake skylake-avx512 cascadelake icelake-server alderlake sapphirerapids znver1 \
           znver2 znver3 znver4 znver5",
    cross_cc: "x86_64-linux-gnu-gcc",
    emulator: "qemu-x86_64",
    sysroot: "/usr/x86_64-linux-gnu",
    far_jump: "movabs $ADDRESS, %r11; jmp *%r11",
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
    trampoline_above: None,
    facts: &[
        ("e_machine", 62),
        ("SYS_getrandom", 318),
        ("sizeof.epoll_event", 12),
        ("epoll_event.data", 4),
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

const AARCH64_LINUX: Target = Target {
    name: "aarch64-linux",
    triple: "aarch64-unknown-linux-gnu",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-\
                  n32:64-S128-Fn32",
    llvm_name: "AArch64",
    generic_cpu: "generic",
    cpus: "native generic cortex-a53 cortex-a55 cortex-a72 cortex-a76 cortex-a78 neoverse-n1 \
           neoverse-n2 neoverse-v1 neoverse-v2 ampere1 apple-m1 apple-m2 apple-m3 apple-m4",
    cross_cc: "aarch64-linux-gnu-gcc",
    emulator: "qemu-aarch64",
    sysroot: "/usr/aarch64-linux-gnu",
    far_jump: "ldr x16, =ADDRESS; br x16",
    c_convention: aapcs64_locations,
    callback_frame: CallbackFrame {
        integers: 0,
        floats: 64,
        result_address: 128,
        closure: 136,
        scratch: 152,
        stack: 208,
    },
    integer_results: 8,
    float_results: 8,
    trampoline_above: Some(8),
    facts: &[
        ("e_machine", 183),
        ("SYS_getrandom", 278),
        ("sizeof.epoll_event", 16),
        ("epoll_event.data", 8),
        ("sizeof.stat", 128),
        ("stat.st_dev", 0),
        ("stat.st_ino", 8),
        ("stat.st_nlink", 20),
        ("stat.st_mode", 16),
        ("stat.st_uid", 24),
        ("stat.st_gid", 28),
        ("stat.st_size", 48),
        ("stat.st_mtim", 88),
        ("stat.st_ctim", 104),
    ],
};

pub const TARGETS: [&Target; 2] = [&X86_64_LINUX, &AARCH64_LINUX];

impl Target {
    pub fn is_host(&self) -> bool {
        self.name == HOST_TARGET.name
    }
}

#[cfg(target_arch = "x86_64")]
pub const HOST_TARGET: &Target = &X86_64_LINUX;
#[cfg(target_arch = "aarch64")]
pub const HOST_TARGET: &Target = &AARCH64_LINUX;

impl Default for &Target {
    fn default() -> Self {
        HOST_TARGET
    }
}
