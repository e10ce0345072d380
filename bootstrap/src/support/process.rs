//! Running a compiler or a program: with its resource use, or with its output and a time limit.

use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Output};
use std::sync::mpsc;
use std::time::{Duration, Instant};

pub struct Usage {
    pub status: ExitStatus,
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// Of the largest single process, the command's own children included.
    pub peak_rss_bytes: u64,
}

fn spawn(command: &mut Command) -> Result<Child> {
    command
        .spawn()
        .with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// The output of a tool that has to succeed. Its errors are shown only if it does not.
pub fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {name}"))?;
    let (status, errors) = (output.status, String::from_utf8_lossy(&output.stderr));
    ensure!(
        status.success(),
        "{name} ended with {status}\n{}",
        errors.trim_end()
    );
    Ok(output.stdout)
}

/// The first line that a tool prints, if it is there and succeeds.
pub fn first_line(command: &mut Command) -> Option<String> {
    let output = String::from_utf8(succeed(command).ok()?).ok()?;
    output.lines().next().map(str::to_owned)
}

pub fn measure(command: &mut Command) -> Result<Usage> {
    // A hook makes this a true fork. A child that shares our memory inherits our peak as its own.
    // SAFETY: the hook does nothing.
    unsafe { command.pre_exec(|| Ok(())) };
    let start = Instant::now();
    let id = spawn(command)?.id() as libc::pid_t;
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, so all zeros is a value of it.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals, and nothing else waits for this child.
    if unsafe { libc::wait4(id, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error()).context("cannot wait for a child process");
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Usage {
        status: ExitStatus::from_raw(status),
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_rss_bytes: usage.ru_maxrss as u64 * 1024,
    })
}

/// Runs `command` to its end. Past `limit`, kills it and all that it started, and fails.
pub fn capture(command: &mut Command, input: &[u8], limit: Duration) -> Result<Output> {
    // Files need no threads to feed and drain them, as pipes would.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    // In a group of its own the child gets no Ctrl-C, so it is told when we end.
    // SAFETY: `prctl` is a plain system call, and takes no pointer here.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
            Ok(())
        })
    };
    let mut child = spawn(command.process_group(0))?;
    let group = child.id() as libc::pid_t;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));
    let Ok(status) = receiver.recv_timeout(limit) else {
        // SAFETY: `killpg` takes no pointers. The group is the child's own.
        unsafe { libc::killpg(group, libc::SIGKILL) };
        bail!(
            "{} gave no answer in {} s",
            command.get_program().display(),
            limit.as_secs()
        );
    };
    Ok(Output {
        status: status?,
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
    })
}

pub fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
