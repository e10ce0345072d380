//! `peak-megabytes PROGRAM ARG...` runs a program without its output, and prints its peak memory.

use anyhow::{Context, Result, ensure};
use std::process::{Command, Stdio};

fn main() -> Result<()> {
    let mut words = std::env::args_os().skip(1);
    let program = words.next().context("no program was given")?;
    let status = Command::new(program)
        .args(words)
        .stdout(Stdio::null())
        .status()?;
    ensure!(status.success(), "the program ended with {status}");
    // SAFETY: `rusage` is plain numbers, and `getrusage` only writes to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    println!("{}", usage.ru_maxrss / 1024);
    Ok(())
}
