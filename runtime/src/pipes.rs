//! The three pipes of a child, as streams that cannot deadlock.
//!
//! Whenever we wait for a child, to read, to write or for its end, what it writes to its other
//! pipes is taken into memory.

use core::ffi::{CStr, c_int, c_void};
use core::ptr::null_mut;

use crate::arch::this_thread;
use crate::futex::Lock;
use crate::heap::{Contents, alloc_padded, llrt_alloc};
use crate::libc::{self, File, StreamFunctions, Watch};

const BLOCK: usize = 64 << 10;

/// Our end of a pipe. The bytes from `start` to `end` have been taken, and not yet read.
struct Pipe {
    owner: *mut Pipes,
    /// Negative once the stream is closed.
    descriptor: c_int,
    is_drained: bool,
    bytes: *mut u8,
    start: usize,
    end: usize,
    capacity: usize,
}

pub(crate) struct Pipes {
    pid: c_int,
    ends: [Pipe; 3],
    next: *mut Pipes,
}

/// Those with an open stream. The list also keeps them from the collector.
static OPEN: Lock<*mut Pipes> = Lock::new(null_mut());

pub(crate) unsafe fn open_streams(pid: c_int, descriptors: [c_int; 3]) -> [*mut File; 3] {
    const MODES: [&CStr; 3] = [c"w", c"r", c"r"];
    let owner = llrt_alloc(size_of::<Pipes>().next_multiple_of(16)).cast::<Pipes>();
    (*owner).pid = pid;
    OPEN.with(|newest| (*owner).next = core::mem::replace(newest, owner));
    libc::fcntl(descriptors[0], libc::F_SETFL, libc::O_NONBLOCK);
    [0, 1, 2].map(|index| {
        let pipe = &raw mut (*owner).ends[index];
        ((*pipe).owner, (*pipe).descriptor) = (owner, descriptors[index]);
        let functions = StreamFunctions {
            read,
            write,
            seek: 0,
            close,
        };
        libc::fopencookie(pipe.cast(), MODES[index].as_ptr(), functions)
    })
}

pub(crate) unsafe fn pipes_of(pid: c_int) -> *mut Pipes {
    OPEN.with(|&mut mut pipes| {
        while !pipes.is_null() && (*pipes).pid != pid {
            pipes = (*pipes).next;
        }
        pipes
    })
}

/// Waits until the child has written or, if `to_write`, can be written to. A negative time is no
/// limit. Gives false at once if there is nothing to wait for.
pub(crate) unsafe fn exchange(pipes: *mut Pipes, to_write: bool, milliseconds: c_int) -> bool {
    let mut watches = [0, 1, 2].map(|index| {
        let pipe = &(*pipes).ends[index];
        let is_wanted = if index == 0 {
            to_write
        } else {
            !pipe.is_drained
        };
        Watch {
            descriptor: if is_wanted { pipe.descriptor } else { -1 },
            events: [libc::POLLOUT, libc::POLLIN, libc::POLLIN][index],
            seen: 0,
        }
    });
    if watches.iter().all(|watch| watch.descriptor < 0) {
        return false;
    }
    libc::poll(watches.as_mut_ptr(), watches.len(), milliseconds);
    for index in [1, 2] {
        if watches[index].seen != 0 {
            take(&mut (*pipes).ends[index]);
        }
    }
    true
}

unsafe fn take(pipe: &mut Pipe) {
    let unread = pipe.end - pipe.start;
    if unread == 0 {
        (pipe.start, pipe.end) = (0, 0);
    }
    if pipe.end == pipe.capacity {
        let capacity = BLOCK.max(2 * unread);
        let bytes = alloc_padded(capacity, Contents::Plain);
        if unread > 0 {
            bytes.copy_from_nonoverlapping(pipe.bytes.add(pipe.start), unread);
        }
        (pipe.bytes, pipe.start, pipe.end, pipe.capacity) = (bytes, 0, unread, capacity);
    }
    let room = pipe.bytes.add(pipe.end).cast();
    match libc::read(pipe.descriptor, room, pipe.capacity - pipe.end) {
        count @ 1.. => pipe.end += count as usize,
        count => pipe.is_drained = count == 0 || libc::errno() != libc::EINTR,
    }
}

unsafe extern "C" fn read(cookie: *mut c_void, buffer: *mut u8, size: usize) -> isize {
    let pipe = cookie.cast::<Pipe>();
    let is_waiting = || (*pipe).start == (*pipe).end && !(*pipe).is_drained;
    while is_waiting() {
        exchange((*pipe).owner, false, -1);
    }
    let count = size.min((*pipe).end - (*pipe).start);
    if count > 0 {
        buffer.copy_from_nonoverlapping((*pipe).bytes.add((*pipe).start), count);
    }
    (*pipe).start += count;
    count as isize
}

/// To the C library, a short count is a failure.
unsafe extern "C" fn write(cookie: *mut c_void, bytes: *const u8, size: usize) -> isize {
    let pipe = cookie.cast::<Pipe>();
    let mut done = 0;
    while done < size {
        this_thread().is_writing_to_child.set(true);
        let written = libc::write((*pipe).descriptor, bytes.add(done).cast(), size - done);
        this_thread().is_writing_to_child.set(false);
        match written {
            count @ 0.. => done += count as usize,
            _ if libc::errno() == libc::EAGAIN => _ = exchange((*pipe).owner, true, -1),
            _ => break,
        }
    }
    done as isize
}

unsafe extern "C" fn close(cookie: *mut c_void) -> c_int {
    let pipe = cookie.cast::<Pipe>();
    let descriptor = core::mem::replace(&mut (*pipe).descriptor, -1);
    (*pipe).bytes = null_mut();
    let owner = (*pipe).owner;
    if (*owner).ends.iter().all(|end| end.descriptor < 0) {
        OPEN.with(|newest| {
            let mut link = &raw mut *newest;
            while *link != owner {
                link = &raw mut (**link).next;
            }
            *link = (*owner).next;
        });
    }
    libc::close(descriptor)
}
