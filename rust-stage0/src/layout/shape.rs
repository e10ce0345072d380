//! Shapes: all that generated code knows about a type.
//!
//! A value travels as a short list of scalars, each standing for some of its bytes in memory. One
//! that would need too many is *boxed*: it travels as the address of an immutable copy on the heap.
//! So no value ever lives in a frame, and a tail call can pass or return anything.
//! The twin has the reasons.

use std::rc::Rc;

const MOST_PARTS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Pointer,
}

impl Scalar {
    pub fn size(self) -> u64 {
        match self {
            Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Pointer => 8,
        }
    }

    /// Its name in LLVM.
    pub fn name(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Pointer => "ptr",
        }
    }

    pub fn integer(size: u64) -> Self {
        match size {
            1 => Self::I8,
            2 => Self::I16,
            3 | 4 => Self::I32,
            _ => Self::I64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Pointer
    }

    pub fn truncate(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - 8 * self.size()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub offset: u64,
    pub scalar: Scalar,
}

impl Part {
    pub fn end(self) -> u64 {
        self.offset + self.scalar.size()
    }
}

pub type Shape = Rc<ShapeData>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShapeData {
    pub size: u64,
    pub align: u64,
    pub has_pointers: bool,
    pub boxed: bool,
    /// By ascending offset; empty if boxed.
    pub parts: Vec<Part>,
    /// Whether it is that of a type which std names `<Header>`. No array holds one.
    pub is_header: bool,
}

impl ShapeData {
    pub fn scalar(&self) -> Option<Scalar> {
        match self.parts[..] {
            [part] if part.scalar.size() == self.size => Some(part.scalar),
            _ => None,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.scalar().is_some() && !self.is_header
    }

    pub fn registers(&self) -> Vec<Scalar> {
        if self.boxed {
            return vec![Scalar::Pointer];
        }
        self.parts.iter().map(|part| part.scalar).collect()
    }
}

pub fn round_up(size: u64, align: u64) -> u64 {
    size.next_multiple_of(align)
}

pub fn scalar_shape(scalar: Scalar) -> Shape {
    Rc::new(ShapeData {
        size: scalar.size(),
        align: scalar.size(),
        has_pointers: scalar == Scalar::Pointer,
        boxed: false,
        parts: vec![Part { offset: 0, scalar }],
        is_header: false,
    })
}

pub fn unit_shape() -> Shape {
    struct_shape(&[]).0
}

pub fn pair_shape(first: Scalar, second: Scalar) -> Shape {
    struct_shape(&[scalar_shape(first), scalar_shape(second)]).0
}

pub fn slice_shape() -> Shape {
    pair_shape(Scalar::Pointer, Scalar::I64)
}

pub fn closure_shape() -> Shape {
    pair_shape(Scalar::Pointer, Scalar::Pointer)
}

fn aggregate(members: &[Shape], end: u64, mut parts: Vec<Part>) -> Shape {
    let align = members.iter().map(|member| member.align).max().unwrap_or(1);
    let boxed = parts.len() > MOST_PARTS || members.iter().any(|member| member.boxed);
    if boxed {
        parts.clear();
    }
    Rc::new(ShapeData {
        size: round_up(end, align),
        align,
        has_pointers: members.iter().any(|member| member.has_pointers),
        boxed,
        parts,
        is_header: false,
    })
}

pub fn struct_shape(fields: &[Shape]) -> (Shape, Vec<u64>) {
    let (mut offsets, mut parts, mut end) = (Vec::new(), Vec::new(), 0);
    for field in fields {
        let start = round_up(end, field.align);
        offsets.push(start);
        parts.extend(field.parts.iter().map(|part| Part {
            offset: start + part.offset,
            scalar: part.scalar,
        }));
        end = start + field.size;
    }
    (aggregate(fields, end, parts), offsets)
}

pub fn union_shape(members: &[Shape]) -> Shape {
    let end = members.iter().map(|member| member.size).max().unwrap_or(0);
    let mut parts: Vec<Part> = Vec::new();
    for part in members.iter().flat_map(|member| &member.parts) {
        add_union_part(&mut parts, *part);
    }
    parts.sort_by_key(|part| part.offset);
    aggregate(members, end, parts)
}

fn add_union_part(parts: &mut Vec<Part>, mut new: Part) {
    for old in std::mem::take(parts) {
        if old.end() <= new.offset || new.end() <= old.offset {
            parts.push(old);
            continue;
        }
        let size = old.scalar.size().max(new.scalar.size());
        new.offset = new.offset.min(old.offset);
        new.scalar = match (old.scalar, new.scalar) {
            (Scalar::Pointer, _) | (_, Scalar::Pointer) => Scalar::Pointer,
            (Scalar::F32, Scalar::F32) => Scalar::F32,
            (Scalar::F32 | Scalar::F64, Scalar::F32 | Scalar::F64) => Scalar::F64,
            _ => Scalar::integer(size),
        };
    }
    parts.push(new);
}

pub fn environment_parts(scalars: &[Scalar]) -> Vec<Part> {
    let part = |(offset, &scalar)| Part { offset, scalar };
    (0..).step_by(8).zip(scalars).map(part).collect()
}

pub fn is_own_environment(scalars: &[Scalar]) -> bool {
    scalars == [Scalar::Pointer]
}
