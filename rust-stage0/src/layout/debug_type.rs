//! What a debugger is told of the bytes of a value. The twin has the reasons.

use std::rc::Rc;

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum DebugType {
    Number(String, u64, Encoding),
    Enumeration(String, u64, Vec<String>),
    Struct(String, u64, Vec<Slot>),
    Pointer(Rc<DebugType>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub name: String,
    pub offset: u64,
    pub ty: Rc<DebugType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Boolean = 2,
    Float = 4,
    Signed = 5,
    Unsigned = 7,
    Byte = 8,
    Unicode = 16,
}
