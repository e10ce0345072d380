//! Where the constructors of a type keep their tag and their fields. The twin has the reasons.

use super::shape::{
    Scalar, Shape, pair_shape, scalar_shape, struct_shape, union_shape, unit_shape,
};

#[derive(Debug)]
pub struct Variant {
    /// The size of their struct.
    pub size: u64,
    pub shapes: Vec<Shape>,
    pub offsets: Vec<u64>,
    /// Such a field is a tag and a pointer in one word, and has the shape of that word.
    pub packed: Vec<bool>,
}

#[derive(Debug)]
pub struct Layout {
    pub shape: Shape,
    pub tag: Option<Scalar>,
    pub pointer: Option<u64>,
    pub variants: Vec<Variant>,
}

fn tag_scalar(count: usize) -> Option<Scalar> {
    match count {
        0..=1 => None,
        2..=256 => Some(Scalar::I8),
        257..=65536 => Some(Scalar::I16),
        _ => Some(Scalar::I32),
    }
}

pub fn reference_shape(count: usize) -> Shape {
    match tag_scalar(count) {
        Some(tag) => pair_shape(tag, Scalar::Pointer),
        None => scalar_shape(Scalar::Pointer),
    }
}

pub fn arrange(fields: Vec<Vec<(Shape, bool)>>, heap: Option<Shape>) -> Layout {
    let tag = tag_scalar(fields.len());
    let mut structs = Vec::new();
    let mut variants = Vec::new();
    for members in fields {
        let stored = |(shape, packed)| match packed {
            true => (scalar_shape(Scalar::I64), true),
            false => (shape, false),
        };
        let (shapes, packed): (Vec<_>, _) = members.into_iter().map(stored).unzip();
        let (shape, offsets) = struct_shape(&shapes);
        variants.push(Variant {
            size: shape.size,
            shapes,
            offsets,
            packed,
        });
        structs.push(shape);
    }
    let pointer = heap.as_ref().map(|shape| shape.size - 8);
    let shape = match (heap, tag) {
        (Some(shape), _) => shape,
        (None, None) => structs.pop().unwrap_or_else(unit_shape),
        (None, Some(tag)) => {
            let (shape, starts) = struct_shape(&[scalar_shape(tag), union_shape(&structs)]);
            for offset in variants.iter_mut().flat_map(|variant| &mut variant.offsets) {
                *offset += starts[1];
            }
            shape
        }
    };
    Layout {
        shape,
        tag,
        pointer,
        variants,
    }
}
