//! The registers that a signal has interrupted. The test `system_headers` checks the layout.

/// The start of `ucontext_t`.
#[repr(C)]
pub struct Context {
    flags: usize,
    link: usize,
    stack: [usize; 3],
    signal_mask: [u64; 16],
    padding: usize,
    fault_address: usize,
    numbered_registers: [usize; 30],
    pub link_register: usize,
    pub stack_pointer: usize,
    pub instruction_pointer: usize,
}

impl Context {
    /// That of a call which has only just been made.
    pub unsafe fn return_address(&self) -> usize {
        self.link_register
    }

    /// The first argument of the system call that is returning. The result has replaced it in `x0`.
    pub fn system_call_argument(&self) -> Option<usize> {
        None
    }
}
