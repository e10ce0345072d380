//! C's streams: the standard ones, and the rule that lost output is never a success.

use core::ffi::{CStr, c_int, c_void};
use core::ptr::null_mut;

use crate::arch::Context;
use crate::heap::new_cell;
use crate::libc::{self, File, SignalInfo, Watch};
use crate::panic::write_error;
use crate::string::Str;
use crate::{Global, pipes, signal};

/// The first write that failed on a stream which is still open.
struct Loss {
    stream: *mut File,
    error: c_int,
    next: *mut Loss,
}

static LOSSES: Global<*mut Loss> = Global::new(null_mut());

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_stdin() -> *mut *mut File {
    &raw mut libc::stdin
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_stdout() -> *mut *mut File {
    &raw mut libc::stdout
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_stderr() -> *mut *mut File {
    &raw mut libc::stderr
}

/// Keeps a file from getting the number of a closed standard stream. The stand-in is open the wrong
/// way round, so that its use still fails.
pub(crate) unsafe fn reserve_standard_descriptors() {
    for (descriptor, flags) in [
        (0, libc::O_WRONLY),
        (1, libc::O_RDONLY),
        (2, libc::O_RDONLY),
    ] {
        if libc::fcntl(descriptor, libc::F_GETFD) < 0 {
            libc::open(c"/dev/null".as_ptr(), flags);
        }
    }
}

/// A closed pipe on a standard stream ends the program as it ends `cat`. A write to any other, such
/// as a child's input, fails with `EPIPE`.
pub(crate) unsafe extern "C" fn on_broken_pipe(
    number: c_int,
    info: &SignalInfo,
    context: &mut Context,
) {
    // The signal comes as the system call returns.
    let is_standard = match context.system_call_argument() {
        Some(descriptor) => matches!(descriptor, 1 | 2),
        None => !pipes::IS_WRITING.get() && (has_no_reader(1) || has_no_reader(2)),
    };
    if is_standard || info.sender() != libc::getpid() {
        signal::die_of(number);
    }
}

unsafe fn has_no_reader(descriptor: c_int) -> bool {
    let mut watch = Watch {
        descriptor,
        events: 0,
        seen: 0,
    };
    libc::poll(&mut watch, 1, 0);
    watch.seen & (libc::POLLERR | libc::POLLHUP) != 0
}

/// The link to the loss of the stream, or the null at the end of the list.
unsafe fn find_loss(stream: *mut File) -> *mut *mut Loss {
    let mut link = LOSSES.0.as_ptr();
    while !(*link).is_null() && (**link).stream != stream {
        link = &raw mut (**link).next;
    }
    link
}

/// Follows a write that has failed, and gives its `errno`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_note_failed_write(stream: *mut File) -> c_int {
    let error = libc::errno();
    if libc::__fwritable(stream) != 0 && (*find_loss(stream)).is_null() {
        LOSSES.set(new_cell(Loss {
            stream,
            error,
            next: LOSSES.get(),
        }));
    }
    error
}

/// Gives 0, or the `errno` of the first write to the stream that failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_close(stream: *mut File) -> c_int {
    let is_standard = (0..3).contains(&libc::fileno(stream));
    let mut error = match libc::fclose(stream) {
        0 => 0,
        _ => libc::errno(),
    };
    let link = find_loss(stream);
    if let Some(loss) = (*link).as_ref() {
        (error, *link) = (loss.error, loss.next);
    }
    if is_standard {
        reserve_standard_descriptors();
    }
    error
}

/// A program may have closed the stream, which leaves a null.
pub(crate) unsafe fn flush_standard_output() {
    let stream = libc::stdout;
    if !stream.is_null() && libc::fflush(stream) != 0 {
        llrt_note_failed_write(stream);
    }
}

/// Runs when the program exits. A child that stopped reading has lost nothing that it wanted.
pub(crate) unsafe extern "C" fn report_lost_output(status: c_int, _: *mut c_void) {
    flush_standard_output();
    let mut error = match libc::fflush(null_mut()) {
        0 => libc::EPIPE,
        _ => libc::errno(),
    };
    // C code writes to the stream without telling us.
    let stream = libc::stdout;
    if !stream.is_null() && libc::ferror(stream) != 0 && (*find_loss(stream)).is_null() {
        error = libc::EIO;
    }
    let mut next = LOSSES.get();
    while let Some(loss) = next.as_ref() {
        if loss.error != libc::EPIPE {
            error = loss.error;
        }
        next = loss.next;
    }
    if error != libc::EPIPE {
        let cause = CStr::from_ptr(libc::strerror(error)).to_bytes();
        for part in [b"error: output was lost: ", cause, b"\n"] {
            write_error(part);
        }
        if status & 0xff == 0 {
            libc::_exit(1);
        }
    }
}

/// The next line of a stream, with its LF if it has one. Empty at the end, and after an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_read_line(stream: *mut File) -> Str {
    static BUFFER: Global<*mut u8> = Global::new(null_mut());
    static CAPACITY: Global<usize> = Global::new(0);
    let length = libc::getline(BUFFER.0.as_ptr(), CAPACITY.0.as_ptr(), stream);
    if length <= 0 {
        return Str::EMPTY;
    }
    let line = Str::join(&[core::slice::from_raw_parts(BUFFER.get(), length as usize)]);
    if CAPACITY.get() > 1 << 16 {
        libc::free(BUFFER.0.replace(null_mut()).cast());
        CAPACITY.set(0);
    }
    line
}
