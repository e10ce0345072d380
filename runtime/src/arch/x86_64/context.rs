//! The registers that a signal has interrupted. The test `system_headers` checks the layout.

/// The start of `ucontext_t`.
#[repr(C)]
pub struct Context {
    flags: usize,
    link: usize,
    stack: [usize; 3],
    numbered_registers: [usize; 8],
    pub first_argument: usize,
    other_registers: [usize; 6],
    pub stack_pointer: usize,
    pub instruction_pointer: usize,
}

impl Context {
    /// That of a call which has only just been made.
    pub unsafe fn return_address(&self) -> usize {
        *(self.stack_pointer as *const usize)
    }

    /// The first argument of the system call that is returning. The kernel leaves it in `rdi`.
    pub fn system_call_argument(&self) -> Option<usize> {
        Some(self.first_argument)
    }
}
