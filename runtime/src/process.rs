//! Child processes.

use core::ffi::{c_char, c_int};
use core::ptr::{null, null_mut};

use crate::futex::Lock;
use crate::heap::new_cell;
use crate::libc::{self, File};
use crate::output::flush_standard_output;
use crate::pipes::{exchange, open_streams, pipes_of};

/// How long a wait for a child's end may go without asking. Its own children may hold its pipes.
const PATIENCE_IN_MILLISECONDS: c_int = 10;

/// A child that may never be waited for, and the cell for its status.
struct Released {
    pid: c_int,
    status: *mut c_int,
    next: *mut Released,
}

static RELEASED: Lock<*mut Released> = Lock::new(null_mut());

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
    llrt_spawn_process_in(name, argv, null(), null())
}

/// [`llrt_spawn_process`] with a working directory and an environment. Null stands for ours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_spawn_process_in(
    name: *const c_char,
    argv: *const *const c_char,
    folder: *const c_char,
    environment: *const *const c_char,
) -> Process {
    let mut pipes = [[-1; 2]; 3];
    let opened = pipes.iter_mut().try_for_each(|pipe| open_pipe(pipe));
    let [input, output, errors] = pipes;
    let theirs = [input[0], output[1], errors[1]];
    let ours = [input[1], output[0], errors[0]];
    let started = opened.and_then(|()| start(name, argv, folder, environment, &theirs));
    let mut process = Process::from(started);
    let close_all = |ends: [c_int; 3]| ends.map(|end| libc::close(end));
    close_all(theirs);
    if process.error == 0 {
        process.streams = open_streams(process.pid, ours);
    } else {
        close_all(ours);
    }
    process
}

/// Starts a child that inherits the standard streams.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_execute_process(
    name: *const c_char,
    argv: *const *const c_char,
) -> Process {
    llrt_execute_process_in(name, argv, null(), null())
}

/// [`llrt_execute_process`] with a working directory and an environment. Null stands for ours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_execute_process_in(
    name: *const c_char,
    argv: *const *const c_char,
    folder: *const c_char,
    environment: *const *const c_char,
) -> Process {
    start(name, argv, folder, environment, &[]).into()
}

/// Our variables, each as `NAME=VALUE`, up to a null. It is null itself after `clearenv`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_environment() -> *const *const c_char {
    libc::environ.cast_const().cast()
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
    folder: *const c_char,
    environment: *const *const c_char,
    streams: &[c_int],
) -> Result<c_int, c_int> {
    flush_standard_output();
    reap_released();
    let mut report = [-1; 2];
    open_pipe(&mut report)?;
    let pid = libc::fork();
    if pid == 0 {
        for (number, &stream) in (0..).zip(streams) {
            libc::dup2(stream, number);
        }
        if !environment.is_null() {
            libc::environ = environment.cast_mut().cast();
        }
        if folder.is_null() || libc::chdir(folder) == 0 {
            libc::execvp(name, argv);
        }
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

fn exit_status(encoded: c_int) -> c_int {
    if encoded & 0x7f == 0 {
        encoded >> 8
    } else {
        -1
    }
}

/// `None` while the child runs.
unsafe fn status_now(pid: c_int) -> Option<c_int> {
    let mut encoded = -1;
    (libc::waitpid(pid, &mut encoded, libc::WNOHANG) != 0).then(|| exit_status(encoded))
}

/// The child's exit status, or -1 if it did not exit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_wait(pid: c_int) -> c_int {
    remove_released(|released| released.pid == pid);
    let pipes = pipes_of(pid);
    while !pipes.is_null() && exchange(pipes, false, PATIENCE_IN_MILLISECONDS) {
        if let Some(status) = status_now(pid) {
            return status;
        }
    }
    wait_for(pid).map_or(-1, exit_status)
}

/// Keeps a child from staying a zombie. Once it is seen to have ended, `status`, a collected cell,
/// gets what [`llrt_wait`] would have given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_release_child(pid: c_int, status: *mut c_int) {
    remove_released(|released| released.pid == pid);
    let next = null_mut();
    let released = new_cell(Released { pid, status, next });
    RELEASED.with(|newest| (*released).next = core::mem::replace(newest, released));
    reap_released();
}

unsafe fn reap_released() {
    remove_released(|released| {
        let status = status_now(released.pid);
        status.inspect(|&it| *released.status = it).is_some()
    });
}

unsafe fn remove_released(is_done: impl Fn(&Released) -> bool) {
    RELEASED.with(|newest| {
        let mut link = &raw mut *newest;
        while let Some(released) = (*link).as_mut() {
            match is_done(released) {
                true => *link = released.next,
                false => link = &raw mut released.next,
            }
        }
    });
}
