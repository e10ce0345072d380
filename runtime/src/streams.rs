//! C's streams: the standard ones, reading and closing. `output` writes to them.
//!
//! Any thread may use a standard stream, and so each use holds the stream's lock. Closing one of
//! those does not free it.

use core::ffi::c_int;
use core::ptr::null_mut;

use crate::arch::{Context, known_thread, this_thread};
use crate::libc::{self, File, SignalInfo, Watch};
use crate::string::Str;
use crate::thread::ARE_SEVERAL;
use crate::{Global, output, signal};

/// The standard streams. C's variables for them become null when they are closed.
static STANDARD: Global<[*mut File; 3]> = Global::new([null_mut(); 3]);

pub(crate) unsafe fn start_streams() {
    STANDARD.set([libc::stdin, libc::stdout, libc::stderr]);
    reserve_standard_descriptors();
}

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
unsafe fn reserve_standard_descriptors() {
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
        None if known_thread().is_some_and(|it| it.is_writing_to_child.get()) => false,
        None => has_no_reader(1) || has_no_reader(2),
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

unsafe fn with_lock<R>(stream: *mut File, work: impl FnOnce() -> R) -> R {
    if !ARE_SEVERAL.get() {
        return work();
    }
    libc::keeping_errno(|| output::release_held());
    libc::flockfile(stream);
    let result = work();
    libc::funlockfile(stream);
    result
}

/// An exit flushes all streams, and must not wait for the lock of one that waits for input. So libc
/// is told to ignore that lock, for as long as the stream has nothing to write.
unsafe fn reading<R>(stream: *mut File, read: impl FnOnce() -> R) -> R {
    if !ARE_SEVERAL.get() {
        return read();
    }
    with_lock(stream, || {
        let is_writable = libc::__fwritable(stream) != 0;
        if is_writable && libc::__fpending(stream) > 0 {
            output::llrt_flush(stream);
        }
        let locking = libc::__fsetlocking(stream, libc::FSETLOCKING_BYCALLER);
        let result = read();
        if is_writable {
            libc::__fsetlocking(stream, locking);
        }
        result
    })
}

/// Gives 0, or the `errno` of the first write to the stream that failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_close(stream: *mut File) -> c_int {
    output::release_held();
    // After the close, another thread may open a stream at the same address.
    let loss = output::take_loss(stream);
    let close = || {
        if libc::fclose(stream) == 0 {
            0
        } else {
            libc::errno()
        }
    };
    let is_standard = STANDARD.get().contains(&stream);
    // `fclose` takes no lock of a stream that is only read.
    let needs_lock = is_standard && libc::__fwritable(stream) == 0;
    let error = if needs_lock {
        with_lock(stream, close)
    } else {
        close()
    };
    if is_standard {
        reserve_standard_descriptors();
    }
    loss.unwrap_or(error)
}

/// As `fread`, for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_read(bytes: *mut u8, length: usize, stream: *mut File) -> usize {
    reading(stream, || libc::fread(bytes, 1, length, stream))
}

/// As `fseeko`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_seek(stream: *mut File, offset: i64, whence: c_int) -> c_int {
    with_lock(stream, || libc::fseeko(stream, offset, whence))
}

/// The next line of a stream, with its LF if it has one. Empty at the end, and after an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_read_line(stream: *mut File) -> Str {
    let (buffer, capacity) = (&this_thread().line, &this_thread().line_capacity);
    let length = reading(stream, || {
        libc::getline(buffer.as_ptr(), capacity.as_ptr(), stream)
    });
    if length <= 0 {
        return Str::EMPTY;
    }
    let line = Str::join(&[core::slice::from_raw_parts(buffer.get(), length as usize)]);
    if capacity.get() > 1 << 16 {
        libc::free(buffer.replace(null_mut()).cast());
        capacity.set(0);
    }
    line
}
