//! What both compilers need and llrl cannot express: stacks, signal handlers and addresses of
//! functions. The linker drops all this from other programs.

pub mod cleanup;
pub mod guard;
pub mod linkage;
pub mod stack;
