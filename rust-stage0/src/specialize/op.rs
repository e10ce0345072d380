//! The operations that the specialised tree and the linear IR share. The twin has the reasons.

use std::rc::Rc;

use super::operators::{Arithmetic, Conversion, Domain, Intrinsic, Relation};
use crate::base::Name;
use crate::layout::debug_type::DebugType;
use crate::model::program::Program;
use crate::model::tree::ModuleId;
use crate::read::sexp::Syntax;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FuncId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub module: ModuleId,
    pub line: u32,
}

pub fn logical_file(module_path: &str) -> String {
    let relative = module_path.strip_prefix("~/").unwrap_or(module_path);
    format!("{relative}.llrl")
}

pub fn debugger_file(place: Place, program: &Program) -> String {
    let path = &program.module(place.module).path;
    for (package, folder) in &program.package_folders {
        if let Some(rest) = path.strip_prefix(&format!("{package}/")) {
            return format!("{folder}{rest}.llrl");
        }
    }
    logical_file(path)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    Alloc,
    AllocArray,
    AllocPlainArray,
    PanicAt,
    StringEq,
    StringCmp,
    StringConcat,
    StringGenid,
}

impl Routine {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Alloc => "llrt_alloc",
            Self::AllocArray => "llrt_alloc_array",
            Self::AllocPlainArray => "llrt_alloc_plain_array",
            Self::PanicAt => "llrt_panic_at",
            Self::StringEq => "llrt_string_eq",
            Self::StringCmp => "llrt_string_cmp",
            Self::StringConcat => "llrt_string_concat",
            Self::StringGenid => "llrt_string_genid",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Contents {
    pub size: u64,
    pub offsets: Rc<[u64]>,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub name: Name,
    pub ty: Rc<DebugType>,
    pub is_parameter: bool,
    /// Any other opens this scope within `outer`. `linearize` numbers them, and 0 is the function.
    pub scope: u32,
    pub outer: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Annotation {
    KeepAlive,
    Pin,
    Header,
    DeferKeepAlive(u32),
    KeepDeferred(u32),
    AssumeReadable(u64),
}

impl Annotation {
    pub fn name(self) -> String {
        match self {
            Self::KeepAlive => "keep-alive".into(),
            Self::Pin => "pin".into(),
            Self::Header => "header".into(),
            Self::DeferKeepAlive(number) => format!("defer-keep-alive[{number}]"),
            Self::KeepDeferred(number) => format!("keep-deferred[{number}]"),
            Self::AssumeReadable(size) => format!("assume-readable[{size}]"),
        }
    }
}

/// `docs/ir.md` lists the operands.
#[derive(Clone, Debug)]
pub enum Op {
    Parameter,
    Bits(u64),
    Text(Rc<[u8]>),
    Quote(Syntax),
    Static(Name),
    Arithmetic(Arithmetic),
    Compare(Relation, Domain),
    Convert(Conversion),
    Intrinsic(Intrinsic),
    Reinterpret,
    Pack(Rc<[u64]>),
    Extract(u64),
    Cell(Contents),
    Slot(Contents),
    Load(u64),
    Store(u64),
    Element(u64),
    Copy { size: u64, overlap: bool },
    Runtime(Routine),
    CallC(Name),
    CallCAddress,
    Call(FuncId),
    Closure(FuncId),
    CallClosure,
    Declare(Rc<Named>),
    Scope(u32),
    Annotate(Annotation),
    Part(usize),
    CResult(u64),
    CStack(u64),
}

impl Op {
    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Bits(_) | Self::Text(_) | Self::Quote(_))
    }

    pub fn has_effect(&self) -> bool {
        matches!(
            self,
            Self::Store(_)
                | Self::Copy { .. }
                | Self::Runtime(_)
                | Self::CallC(_)
                | Self::CallCAddress
                | Self::Call(_)
                | Self::CallClosure
                | Self::Annotate(_)
        ) || self.is_for_debugger()
    }

    pub fn is_for_debugger(&self) -> bool {
        matches!(self, Self::Declare(_) | Self::Scope(_))
    }

    pub fn function(&self) -> Option<FuncId> {
        match self {
            Self::Call(id) | Self::Closure(id) => Some(*id),
            _ => None,
        }
    }
}
