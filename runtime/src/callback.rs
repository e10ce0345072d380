//! C function pointers to llrl closures.
//!
//! Each is the address of a *thunk*, which jumps to [`enter`] with that address. No address is used
//! twice, so a pointer that C has kept for too long never reaches another closure. Thunks are made
//! in batches, and a spent batch goes back to being reserved addresses, where a call faults.

use core::arch::naked_asm;
use core::ffi::c_void;
use core::iter::successors;
use core::ptr::null_mut;

use crate::Global;
use crate::catch::llrt_push_cleanup;
use crate::heap::new_cell;
use crate::libc::{self, Context};
use crate::panic::{PANIC_STATUS, fail, write_error};

const THUNK: usize = 16;
const BATCH: usize = 16 << 10;
const REGION: usize = 16 << 20;

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct Closure {
    code: usize,
    environment: usize,
}

/// `adapter` is the code of a closure that takes a [`Frame`], and calls the function in it.
struct Callback {
    thunk: usize,
    adapter: usize,
    function: Closure,
    older: *mut Callback,
}

/// What [`enter`] keeps below `rbp`. `specialize/callback` has the same offsets. The first two
/// registers of each sort also take the result.
#[repr(C)]
struct Frame {
    integers: [u64; 6],
    floats: [u64; 8],
    function: Closure,
    scratch: [u64; 2],
}

struct Region {
    start: usize,
    older: *mut Region,
}

/// Some callbacks, newest first, and the thunk for the next. That is at a batch's end if none is left.
struct Pool {
    newest: Global<*mut Callback>,
    next_thunk: Global<usize>,
}

static LASTING: Pool = Pool::new();
static OPEN: Pool = Pool::new();
static REGIONS: Global<*mut Region> = Global::new(null_mut());
static UNUSED_BATCHES: Global<(usize, usize)> = Global::new((0, 0));
static THREAD: Global<usize> = Global::new(0);

impl Pool {
    const fn new() -> Self {
        Self {
            newest: Global::new(null_mut()),
            next_thunk: Global::new(0),
        }
    }

    unsafe fn callbacks(&self) -> impl Iterator<Item = &Callback> {
        successors(self.newest.get().as_ref(), |it| it.older.as_ref())
    }

    unsafe fn add(&self, adapter: usize, function: Closure) -> usize {
        let thunk = match self.next_thunk.get() {
            end if end.is_multiple_of(BATCH) => new_batch() + THUNK,
            thunk => thunk,
        };
        self.newest.set(new_cell(Callback {
            thunk,
            adapter,
            function,
            older: self.newest.get(),
        }));
        self.next_thunk.set(thunk + THUNK);
        thunk
    }
}

unsafe fn map(address: usize, size: usize, access: i32, more_flags: i32) -> usize {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | more_flags;
    match libc::mmap(address, size, access, flags, -1, 0) {
        -1 => fail("out of memory"),
        start => start as usize,
    }
}

/// Its first word is the address of [`enter`].
unsafe fn new_batch() -> usize {
    let (mut batch, mut end) = UNUSED_BATCHES.get();
    if batch + BATCH > end {
        let start = map(0, REGION, libc::PROT_NONE, 0);
        let older = REGIONS.get();
        REGIONS.set(new_cell(Region { start, older }));
        (batch, end) = (start.next_multiple_of(BATCH), start + REGION);
        THREAD.set(libc::pthread_self());
    }
    UNUSED_BATCHES.set((batch + BATCH, end));
    let writable = libc::PROT_READ | libc::PROT_WRITE;
    map(batch, BATCH, writable, libc::MAP_FIXED);
    *(batch as *mut usize) = enter as *const () as usize;
    for offset in (THUNK..BATCH).step_by(THUNK) {
        // lea r10, [rip - 7]; jmp [rip + distance]
        let mut code = *b"\x4c\x8d\x15\xf9\xff\xff\xff\xff\x25....\xcc\xcc\xcc";
        code[9..13].copy_from_slice(&(-13 - offset as i32).to_le_bytes());
        *((batch + offset) as *mut [u8; THUNK]) = code;
    }
    if libc::mprotect(batch, BATCH, libc::PROT_READ | libc::PROT_EXEC) != 0 {
        fail("the system allows no new code, which a callback needs");
    }
    batch
}

/// Gives the pointer for C, and leaves a cleanup to run after the call. `is_global` is whether the
/// function is a top-level one, whose environment can only be a constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llrt_open_callback(
    adapter: Closure,
    function: Closure,
    is_global: usize,
) -> usize {
    unsafe extern "C" fn keep(_: *mut c_void) {}
    if is_global == 0 && function.environment != 0 {
        let thunk = OPEN.add(adapter.code, function);
        llrt_push_cleanup(close, null_mut());
        return thunk;
    }
    llrt_push_cleanup(keep, null_mut());
    let is_same = |it: &&Callback| it.function == function && it.adapter == adapter.code;
    match LASTING.callbacks().find(is_same) {
        Some(known) => known.thunk,
        None => LASTING.add(adapter.code, function),
    }
}

/// Callbacks close in the opposite order, so the oldest open one of a batch closes last.
unsafe extern "C" fn close(_: *mut c_void) {
    let closed = OPEN.newest.get().read();
    OPEN.newest.set(closed.older);
    let batch = closed.thunk / BATCH;
    let is_in_use = |thunk: usize| thunk / BATCH == batch;
    let older = closed.older.as_ref().map(|it| it.thunk);
    if !is_in_use(OPEN.next_thunk.get()) && !older.is_some_and(is_in_use) {
        map(batch * BATCH, BATCH, libc::PROT_NONE, libc::MAP_FIXED);
    }
}

#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp; mov rbp, rsp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16",
        "sub rsp, {size}",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
        "movq [rsp + 48], xmm0; movq [rsp + 56], xmm1; movq [rsp + 64], xmm2",
        "movq [rsp + 72], xmm3; movq [rsp + 80], xmm4; movq [rsp + 88], xmm5",
        "movq [rsp + 96], xmm6; movq [rsp + 104], xmm7",
        "mov rdi, rsp; mov rsi, r10; call {prepare}",
        // The argument of a closure is in `rdi` for chibi, and in `rsi` for LLVM.
        "mov rdi, rsp; mov rsi, rsp; sub rsp, 16; call rax",
        "lea rcx, [rbp - {size}]",
        "mov rax, [rcx]; mov rdx, [rcx + 8]; movq xmm0, [rcx + 48]; movq xmm1, [rcx + 56]",
        "leave; .cfi_def_cfa rsp, 8; ret",
        ".cfi_endproc",
        size = const size_of::<Frame>(),
        prepare = sym prepare,
    )
}

/// Puts the function in the frame, and gives its adapter.
unsafe extern "C" fn prepare(frame: *mut Frame, thunk: usize) -> usize {
    if libc::pthread_self() != THREAD.get() {
        libc::fflush(null_mut());
        write_error(b"panic: C called an llrl function on another thread\n");
        libc::_exit(PANIC_STATUS);
    }
    let mut all = LASTING.callbacks().chain(OPEN.callbacks());
    let Some(callback) = all.find(|it| it.thunk == thunk) else {
        refuse_late_call()
    };
    (*frame).function = callback.function;
    callback.adapter
}

extern "C" fn refuse_late_call() -> ! {
    fail(
        "C called a closure after the end of the call that it was given to; \
         only a function that captures nothing stays valid",
    )
}

/// Whether the fault is a call into a spent batch. Then it will go on as a panic.
pub(crate) unsafe fn redirect_late_call(context: &mut Context) -> bool {
    let is_late = successors(REGIONS.get().as_ref(), |it| it.older.as_ref())
        .any(|region| (region.start..region.start + REGION).contains(&context.instruction_pointer));
    if is_late {
        context.instruction_pointer = refuse_late_call as *const () as usize;
    }
    is_late
}
