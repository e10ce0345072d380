//! Child processes.

use core::ffi::{c_char, c_int};
use core::ptr::null_mut;

use crate::libc::{self, File};

#[repr(C)]
pub struct Process {
    /// 0, or the `errno` that kept the child from starting.
    pub error: c_int,
    pub pid: c_int,
    pub streams: [*mut File; 3],
}

impl From<Result<c_int, c_int>> for Process {
    fn from(started: Result<c_int, c_int>) -> Self {
        Self {
            error: started.err().unwrap_or(0),
            pid: started.unwrap_or(0),
            streams: [null_mut(); 3],
        }
    }
}

/// Starts a child with a pipe for each standard stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_spawn_process(
    name: *const c_char,
    argv: *const *const c_char,
) -> Process {
    let mut pipes = [[-1; 2]; 3];
    let opened = pipes.iter_mut().try_for_each(|pipe| open_pipe(pipe));
    let [input, output, errors] = pipes;
    let theirs = [input[0], output[1], errors[1]];
    let ours = [(input[1], c"w"), (output[0], c"r"), (errors[0], c"r")];
    let mut process = Process::from(opened.and_then(|()| start(name, argv, &theirs)));
    for (index, (end, mode)) in ours.into_iter().enumerate() {
        libc::close(theirs[index]);
        if process.error == 0 {
            process.streams[index] = libc::fdopen(end, mode.as_ptr());
        } else {
            libc::close(end);
        }
    }
    process
}

/// Starts a child that inherits the standard streams.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_execute_process(
    name: *const c_char,
    argv: *const *const c_char,
) -> Process {
    start(name, argv, &[]).into()
}

unsafe fn open_pipe(ends: &mut [c_int; 2]) -> Result<(), c_int> {
    match libc::pipe2(ends, libc::O_CLOEXEC) {
        0 => Ok(()),
        _ => Err(libc::errno()),
    }
}

/// The child's id, or an `errno`. A failed `exec` reports through a pipe that a good one closes.
unsafe fn start(
    name: *const c_char,
    argv: *const *const c_char,
    streams: &[c_int],
) -> Result<c_int, c_int> {
    let mut report = [-1; 2];
    open_pipe(&mut report)?;
    let pid = libc::fork();
    if pid == 0 {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        for (number, &stream) in (0..).zip(streams) {
            libc::dup2(stream, number);
        }
        libc::execvp(name, argv);
        let error = libc::errno();
        libc::write(report[1], (&raw const error).cast(), size_of::<c_int>());
        libc::_exit(127);
    }
    let mut error = if pid < 0 { libc::errno() } else { 0 };
    libc::close(report[1]);
    while libc::read(report[0], (&raw mut error).cast(), size_of::<c_int>()) < 0
        && libc::errno() == libc::EINTR
    {}
    libc::close(report[0]);
    if error != 0 && pid > 0 {
        llrt_wait(pid);
    }
    if error == 0 { Ok(pid) } else { Err(error) }
}

/// The status as `waitpid` encodes it.
pub(crate) unsafe fn wait_for(pid: c_int) -> Option<c_int> {
    let mut status = 0;
    while libc::waitpid(pid, &mut status, 0) < 0 {
        if libc::errno() != libc::EINTR {
            return None;
        }
    }
    Some(status)
}

/// The child's exit status, or -1 if it did not exit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_wait(pid: c_int) -> c_int {
    match wait_for(pid) {
        Some(status) if status & 0x7f == 0 => status >> 8,
        _ => -1,
    }
}
