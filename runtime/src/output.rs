//! Writing to C's streams, and the rule that lost output is never a success.
//!
//! Only the standard streams can be written by two threads. A print writes its operands one by one,
//! and cannot lock the stream while it evaluates the next: that may wait for a thread which prints.
//! So each thread holds its pieces back, and writes them at once when the print ends.

use core::ffi::{CStr, c_int, c_void};
use core::ptr::null_mut;

use crate::arch::{known_thread, this_thread};
use crate::backtrace::write_parts;
use crate::futex::Lock;
use crate::libc::{self, File};
use crate::thread::{ARE_SEVERAL, HeldOutput};

/// A longer print is written in parts.
const MOST_HELD: usize = 64 << 10;

/// The first write that failed on a stream which is still open.
struct Loss {
    stream: *mut File,
    error: c_int,
    next: *mut Loss,
}

static LOSSES: Lock<*mut Loss> = Lock::new(null_mut());

/// The link to the loss of the stream, or the null at the end of the list.
unsafe fn find_loss(mut link: *mut *mut Loss, stream: *mut File) -> *mut *mut Loss {
    while !(*link).is_null() && (**link).stream != stream {
        link = &raw mut (**link).next;
    }
    link
}

/// Follows a write that has failed, and gives its `errno`.
#[cold]
unsafe fn note_loss(stream: *mut File) -> c_int {
    let error = libc::errno();
    LOSSES.with(|losses| {
        let link = find_loss(losses, stream);
        if libc::__fwritable(stream) != 0 && (*link).is_null() {
            *link = libc::calloc(1, size_of::<Loss>()).cast();
            if let Some(loss) = (*link).as_mut() {
                (loss.stream, loss.error) = (stream, error);
            }
        }
    });
    error
}

/// Forgets the first failed write to a stream, and gives its `errno`.
pub(crate) unsafe fn take_loss(stream: *mut File) -> Option<c_int> {
    LOSSES.with(|losses| {
        let link = find_loss(losses, stream);
        let Loss { error, next, .. } = *(*link).as_ref()?;
        libc::free(link.replace(next).cast());
        Some(error)
    })
}

/// Writes all the bytes, after any that are held back. Gives 0 or an `errno`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_write(bytes: *const u8, length: usize, stream: *mut File) -> c_int {
    match ARE_SEVERAL.get() {
        true => write_among_threads(bytes, length, stream),
        false => write_unlocked(bytes, length, stream),
    }
}

unsafe fn write_unlocked(bytes: *const u8, length: usize, stream: *mut File) -> c_int {
    // Half of what a program prints is single spaces and line ends, for which `fwrite` is slow.
    let is_written = match length {
        1 => libc::fputc_unlocked((*bytes).into(), stream) >= 0,
        _ => libc::fwrite_unlocked(bytes, 1, length, stream) == length,
    };
    if is_written { 0 } else { note_loss(stream) }
}

#[inline(never)]
unsafe fn write_among_threads(bytes: *const u8, length: usize, stream: *mut File) -> c_int {
    let held = this_thread().held_output.get();
    if held.length > 0 && held.stream == stream {
        return match hold(bytes, length, stream) {
            0 => release_held(),
            error => error,
        };
    }
    release_held();
    write_locked(bytes, length, stream)
}

unsafe fn write_locked(bytes: *const u8, length: usize, stream: *mut File) -> c_int {
    libc::flockfile(stream);
    let error = write_unlocked(bytes, length, stream);
    libc::funlockfile(stream);
    error
}

/// [`llrt_write`] for a piece of a print, which ends with a call of that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_print(bytes: *const u8, length: usize, stream: *mut File) -> c_int {
    match ARE_SEVERAL.get() {
        true => hold(bytes, length, stream),
        false => write_unlocked(bytes, length, stream),
    }
}

#[inline(never)]
unsafe fn hold(bytes: *const u8, length: usize, stream: *mut File) -> c_int {
    let cell = &this_thread().held_output;
    let earlier = cell.get();
    if earlier.stream != stream || earlier.length + length > MOST_HELD {
        let error = release_held();
        if error != 0 && earlier.stream == stream {
            return error;
        }
    }
    let mut held = HeldOutput {
        stream,
        ..cell.get()
    };
    if held.bytes.is_null() {
        held.bytes = libc::malloc(MOST_HELD).cast();
    }
    let is_held = length <= MOST_HELD && !held.bytes.is_null();
    if is_held && length > 0 {
        held.bytes.add(held.length).copy_from(bytes, length);
        held.length += length;
    }
    cell.set(held);
    if is_held {
        0
    } else {
        write_locked(bytes, length, stream)
    }
}

/// Writes what this thread holds back. Gives 0 or an `errno`.
pub(crate) unsafe fn release_held() -> c_int {
    let Some(thread) = known_thread() else {
        return 0;
    };
    let held = thread.held_output.get();
    if held.length == 0 {
        return 0;
    }
    thread.held_output.set(HeldOutput { length: 0, ..held });
    write_locked(held.bytes, held.length, held.stream)
}

/// Hands what is buffered to the system. Gives 0 or an `errno`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_flush(stream: *mut File) -> c_int {
    release_held();
    // `fflush` takes no lock of a stream that is only read.
    libc::flockfile(stream);
    let error = if libc::fflush(stream) == 0 {
        0
    } else {
        note_loss(stream)
    };
    libc::funlockfile(stream);
    error
}

/// A program may have closed the stream, which leaves a null.
pub(crate) unsafe fn flush_standard_output() {
    let stream = libc::stdout;
    if !stream.is_null() {
        llrt_flush(stream);
    }
}

/// Comes before the report of a panic or a fault.
pub(crate) unsafe fn flush_all() -> c_int {
    release_held();
    libc::fflush(null_mut())
}

/// Runs when the program exits. A child that stopped reading has lost nothing that it wanted.
pub(crate) unsafe extern "C" fn report_lost_output(status: c_int, _: *mut c_void) {
    flush_standard_output();
    let mut error = match flush_all() {
        0 => libc::EPIPE,
        _ => libc::errno(),
    };
    // C code writes to the stream without telling us.
    let stream = libc::stdout;
    let has_failed = !stream.is_null() && libc::ferror(stream) != 0;
    LOSSES.with(|losses| {
        if has_failed && (*find_loss(losses, stream)).is_null() {
            error = libc::EIO;
        }
        let all = core::iter::successors(losses.as_ref(), |loss| loss.next.as_ref());
        let first = all.map(|loss| loss.error).find(|&it| it != libc::EPIPE);
        error = first.unwrap_or(error);
    });
    if error != libc::EPIPE {
        let cause = CStr::from_ptr(libc::strerror(error)).to_bytes();
        write_parts(&[b"error: output was lost: ", cause, b"\n"]);
        if status & 0xff == 0 {
            libc::_exit(1);
        }
    }
}
