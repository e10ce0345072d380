//! What a debugger is told of the bytes of a value.

use std::rc::Rc;

/// Each has a name and a size, unless it is a pointer.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum DebugType {
    Number(String, u64, Encoding),
    Enumeration(String, u64, Vec<String>),
    /// Its members may overlap.
    Struct(String, u64, Vec<Slot>),
    Pointer(Rc<DebugType>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub name: String,
    pub offset: u64,
    pub ty: Rc<DebugType>,
}

/// DWARF's `DW_ATE_` codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Boolean = 2,
    Float = 4,
    Signed = 5,
    Unsigned = 7,
    Byte = 8,
    Unicode = 16,
}
