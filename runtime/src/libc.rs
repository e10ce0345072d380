//! The parts of glibc on Linux that the runtime uses. `std/internal/os` has those of llrl
//! code, and a test checks both against the system's headers.

use core::ffi::{c_char, c_int, c_void};

pub use crate::arch::{SYS_futex, SYS_getrandom, Status};

pub type File = c_void;

pub const EINTR: c_int = 4;
pub const EIO: c_int = 5;
pub const EAGAIN: c_int = 11;
pub const EFAULT: c_int = 14;
pub const EEXIST: c_int = 17;
pub const EINVAL: c_int = 22;
pub const EPIPE: c_int = 32;
pub const O_ACCMODE: c_int = 3;
pub const O_RDONLY: c_int = 0;
pub const O_WRONLY: c_int = 1;
pub const O_NONBLOCK: c_int = 0o4000;
pub const O_CLOEXEC: c_int = 0o2000000;
pub const F_GETFD: c_int = 1;
pub const F_SETFL: c_int = 4;
pub const F_DUPFD_CLOEXEC: c_int = 1030;
pub const POLLIN: i16 = 1;
pub const POLLOUT: i16 = 4;
pub const POLLERR: i16 = 8;
pub const POLLHUP: i16 = 16;
pub const WNOHANG: c_int = 1;
pub const PROT_NONE: c_int = 0;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const PROT_EXEC: c_int = 4;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_FIXED: c_int = 0x10;
pub const MAP_ANONYMOUS: c_int = 0x20;
pub const MAP_NORESERVE: c_int = 0x4000;
pub const MADV_HUGEPAGE: c_int = 14;
pub const MADV_DONTNEED: c_int = 4;
pub const MREMAP_MAYMOVE: c_int = 1;
pub const CLOCK_MONOTONIC: c_int = 1;
pub const CLOCK_THREAD_CPUTIME_ID: c_int = 3;
pub const ITIMER_PROF: c_int = 2;
pub const SEEK_END: c_int = 2;
pub const RTLD_LAZY: c_int = 1;
pub const RTLD_GLOBAL: c_int = 0x100;
pub const AT_ENTRY: usize = 9;
pub const FUTEX_WAIT_PRIVATE: c_int = 128;
pub const FUTEX_WAKE_PRIVATE: c_int = 129;
pub const PTHREAD_CREATE_DETACHED: c_int = 1;
pub const RLIMIT_AS: c_int = 9;
pub const M_ARENA_MAX: c_int = -8;
pub const FSETLOCKING_BYCALLER: c_int = 2;

pub const SIGHUP: c_int = 1;
pub const SIGINT: c_int = 2;
pub const SIGQUIT: c_int = 3;
pub const SIGILL: c_int = 4;
pub const SIGTRAP: c_int = 5;
pub const SIGABRT: c_int = 6;
pub const SIGBUS: c_int = 7;
pub const SIGFPE: c_int = 8;
pub const SIGUSR1: c_int = 10;
pub const SIGSEGV: c_int = 11;
pub const SIGUSR2: c_int = 12;
pub const SIGPIPE: c_int = 13;
pub const SIGALRM: c_int = 14;
pub const SIGTERM: c_int = 15;
pub const SIGCHLD: c_int = 17;
pub const SIGXFSZ: c_int = 25;
pub const SIGPROF: c_int = 27;
pub const SIG_DFL: usize = 0;
pub const SIG_IGN: usize = 1;
pub const SIG_UNBLOCK: c_int = 1;
pub const SS_DISABLE: c_int = 2;
pub const SA_SIGINFO: c_int = 4;
pub const SA_ONSTACK: c_int = 0x0800_0000;
pub const SA_RESTART: c_int = 0x1000_0000;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SignalAction {
    pub handler: usize,
    pub mask: [u64; 16],
    pub flags: c_int,
    pub restorer: usize,
}

#[repr(C)]
pub struct SignalStack {
    pub start: *mut c_void,
    pub flags: c_int,
    pub size: usize,
}

/// The start of `siginfo_t`.
#[repr(C)]
pub struct SignalInfo {
    header: [c_int; 2],
    /// Positive if the kernel made the signal.
    pub code: c_int,
    pub address: usize,
}

impl SignalInfo {
    /// For a signal that a process sent, its id lies where the address of a fault does.
    pub fn sender(&self) -> c_int {
        self.address as c_int
    }
}

#[repr(C)]
#[derive(Default)]
pub struct Time {
    pub seconds: i64,
    pub microseconds: i64,
}

#[repr(C)]
#[derive(Default)]
pub struct PreciseTime {
    pub seconds: i64,
    pub nanoseconds: i64,
}

impl PreciseTime {
    pub fn from_nanoseconds(count: u64) -> Self {
        Self {
            seconds: (count / 1_000_000_000) as i64,
            nanoseconds: (count % 1_000_000_000) as i64,
        }
    }
}

/// `struct rlimit`. All ones are no limit.
#[repr(C)]
#[derive(Default)]
pub struct Limits {
    pub soft: u64,
    hard: u64,
}

#[repr(C)]
pub struct Timer {
    pub interval: Time,
    pub first: Time,
}

#[repr(C)]
pub struct DirectoryEntry {
    inode: u64,
    offset: i64,
    length: u16,
    kind: u8,
    pub name: [c_char; 0],
}

#[repr(C)]
pub struct Watch {
    pub descriptor: c_int,
    pub events: i16,
    pub seen: i16,
}

#[repr(C)]
pub struct StreamFunctions {
    pub read: unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> isize,
    pub write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> isize,
    pub seek: usize,
    pub close: unsafe extern "C" fn(*mut c_void) -> c_int,
}

/// Room for a `pthread_attr_t`, which has 56 bytes on x86-64 and 64 on AArch64.
pub type ThreadAttributes = [u64; 8];

unsafe extern "C" {
    pub static mut environ: *mut *mut c_char;
    pub static mut stdin: *mut File;
    pub static mut stdout: *mut File;
    pub static mut stderr: *mut File;

    pub fn __errno_location() -> *mut c_int;
    pub fn malloc(size: usize) -> *mut c_void;
    pub fn calloc(count: usize, size: usize) -> *mut c_void;
    pub fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
    pub fn free(block: *mut c_void);
    pub fn strdup(text: *const c_char) -> *mut c_char;
    pub fn mmap(at: usize, size: usize, access: c_int, flags: c_int, fd: c_int, from: i64)
    -> isize;
    pub fn mprotect(at: usize, size: usize, access: c_int) -> c_int;
    pub fn madvise(address: usize, length: usize, advice: c_int) -> c_int;
    pub fn mremap(at: usize, size: usize, new_size: usize, flags: c_int, ...) -> isize;
    pub fn munmap(at: usize, size: usize) -> c_int;

    pub fn fopen(path: *const c_char, mode: *const c_char) -> *mut File;
    pub fn fopencookie(
        cookie: *mut c_void,
        mode: *const c_char,
        with: StreamFunctions,
    ) -> *mut File;
    pub fn fclose(file: *mut File) -> c_int;
    pub fn ferror(file: *mut File) -> c_int;
    pub fn fileno(file: *mut File) -> c_int;
    pub fn __fwritable(file: *mut File) -> c_int;
    pub fn __fpending(file: *mut File) -> usize;
    pub fn __fsetlocking(file: *mut File, kind: c_int) -> c_int;
    pub fn flockfile(file: *mut File);
    pub fn funlockfile(file: *mut File);
    pub fn fread(bytes: *mut u8, size: usize, count: usize, file: *mut File) -> usize;
    pub fn fwrite_unlocked(bytes: *const u8, size: usize, count: usize, file: *mut File) -> usize;
    pub fn fputc_unlocked(byte: c_int, file: *mut File) -> c_int;
    pub fn fseeko(file: *mut File, offset: i64, whence: c_int) -> c_int;
    pub fn memchr(bytes: *const c_void, byte: c_int, length: usize) -> *mut c_void;
    pub fn memmem(
        haystack: *const c_void,
        haystack_length: usize,
        needle: *const c_void,
        needle_length: usize,
    ) -> *mut c_void;
    pub fn strerror(error: c_int) -> *const c_char;
    pub fn poll(watches: *mut Watch, count: usize, milliseconds: c_int) -> c_int;
    pub fn fflush(file: *mut File) -> c_int;
    pub fn getline(line: *mut *mut u8, capacity: *mut usize, stream: *mut File) -> isize;
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn stat(path: *const c_char, status: *mut Status) -> c_int;
    pub fn lstat(path: *const c_char, status: *mut Status) -> c_int;
    pub fn fstat(fd: c_int, status: *mut Status) -> c_int;
    pub fn chdir(path: *const c_char) -> c_int;
    pub fn read(fd: c_int, buffer: *mut c_void, size: usize) -> isize;
    pub fn write(fd: c_int, buffer: *const c_void, size: usize) -> isize;
    pub fn lseek(fd: c_int, offset: i64, whence: c_int) -> i64;
    pub fn close(fd: c_int) -> c_int;
    pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn pipe2(ends: *mut [c_int; 2], flags: c_int) -> c_int;
    pub fn getcwd(buffer: *mut c_char, size: usize) -> *mut c_char;
    pub fn opendir(path: *const c_char) -> *mut c_void;
    pub fn readdir(directory: *mut c_void) -> *const DirectoryEntry;
    pub fn remove(path: *const c_char) -> c_int;

    pub fn on_exit(handler: unsafe extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
    pub fn atexit(handler: usize) -> c_int;
    pub fn at_quick_exit(handler: usize) -> c_int;
    pub fn __register_atfork(prepare: usize, parent: usize, child: usize, library: usize) -> c_int;
    pub fn exit(status: c_int) -> !;
    pub fn _exit(status: c_int) -> !;
    pub fn fork() -> c_int;
    pub fn getpid() -> c_int;
    pub fn execvp(name: *const c_char, argv: *const *const c_char) -> c_int;
    pub fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
    pub fn kill(pid: c_int, signal: c_int) -> c_int;
    pub fn raise(signal: c_int) -> c_int;
    pub fn signal(signal: c_int, handler: usize) -> usize;
    pub fn sigaction(signal: c_int, new: *const SignalAction, old: *mut SignalAction) -> c_int;
    pub fn sigprocmask(how: c_int, new: *const [u64; 16], old: *mut [u64; 16]) -> c_int;
    pub fn __libc_current_sigrtmin() -> c_int;
    pub fn __libc_current_sigrtmax() -> c_int;
    pub fn sigaltstack(new: *const SignalStack, old: *mut SignalStack) -> c_int;
    pub fn setitimer(which: c_int, new: *const Timer, old: *mut Timer) -> c_int;
    pub fn clock_gettime(clock: c_int, time: *mut PreciseTime) -> c_int;
    pub fn gettimeofday(time: *mut Time, zone: *mut c_void) -> c_int;
    pub fn syscall(number: i64, ...) -> i64;
    pub fn getenv(name: *const c_char) -> *const c_char;
    pub fn getauxval(kind: usize) -> usize;
    pub fn getrlimit(resource: c_int, limits: *mut Limits) -> c_int;
    pub fn mallopt(parameter: c_int, value: c_int) -> c_int;
    pub fn pause() -> c_int;
    pub fn sched_getaffinity(pid: c_int, size: usize, set: *mut u64) -> c_int;
    pub fn pthread_attr_init(attributes: *mut ThreadAttributes) -> c_int;
    pub fn pthread_attr_destroy(attributes: *mut ThreadAttributes) -> c_int;
    pub fn pthread_attr_setdetachstate(attributes: *mut ThreadAttributes, state: c_int) -> c_int;
    pub fn pthread_attr_setstacksize(attributes: *mut ThreadAttributes, size: usize) -> c_int;
    pub fn pthread_attr_setguardsize(attributes: *mut ThreadAttributes, size: usize) -> c_int;
    pub fn backtrace(returns: *mut usize, size: c_int) -> c_int;
    pub fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    pub fn dlerror() -> *const c_char;
    pub fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dladdr(address: usize, info: *mut [usize; 4]) -> c_int;
}

pub unsafe fn errno() -> c_int {
    *__errno_location()
}

/// Zeroed, writable pages, which cost no memory until they are touched.
pub unsafe fn map_fresh(size: usize) -> Option<usize> {
    mmap(
        0,
        size,
        PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS,
        -1,
        0,
    )
    .try_into()
    .ok()
}

/// For work of the runtime's own, which may come between a call of the program's and its `errno`.
pub unsafe fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    let error = errno();
    let result = work();
    *__errno_location() = error;
    result
}
