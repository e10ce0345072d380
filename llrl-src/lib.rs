//! The sources of `builtin` and `std`, for stage 0 to embed.

#![no_std]

/// Each file's path below `llrl-src`, such as `std/prelude.llrl`, and its bytes; sorted by path.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// What both compilers print for `--help`, after the first line.
pub static USAGE: &str = include_str!("usage.txt");
