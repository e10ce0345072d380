//! Describes ground types for a debugger.

use std::rc::Rc;

use super::layout::{Layouts, constructor_declaration, field_types, type_declaration};
use super::symbol::term_name;
use super::term::{TermId, Terms};
use crate::base::diagnostic::Fallible;
use crate::base::span::Span;
use crate::layout::debug_type::{DebugType, Encoding, Slot};
use crate::layout::variants::Variant;
use crate::model::program::Program;
use crate::model::tree::{EntityId, TypeCon, TypeForm};

/// A description is a tree, and a type may be recursive. Beyond these, a type has only its size.
const DEEPEST: usize = 4;
const MOST_MEMBERS: usize = 32;

struct Describer<'a> {
    program: &'a Program,
    terms: &'a mut Terms,
    layouts: &'a mut Layouts,
    span: Span,
    members: usize,
}

pub fn describe_type(
    program: &Program,
    terms: &mut Terms,
    ty: TermId,
    span: Span,
    layouts: &mut Layouts,
) -> DebugType {
    let mut describer = Describer {
        program,
        terms,
        layouts,
        span,
        members: 0,
    };
    describer.describe(ty, 0)
}

fn slot(name: &str, offset: u64, ty: DebugType) -> Slot {
    let (name, ty) = (name.into(), Rc::new(ty));
    Slot { name, offset, ty }
}

impl Describer<'_> {
    /// A type behind a pointer may have no layout, which is no fault while nothing reads it.
    fn describe(&mut self, ty: TermId, depth: usize) -> DebugType {
        let program = self.program;
        let name = term_name(program, self.terms, ty);
        let shape = self.layouts.shape(program, self.terms, ty, self.span).ok();
        let is_open = shape.is_some() && depth < DEEPEST && self.members < MOST_MEMBERS;
        let size = shape.map_or(0, |shape| shape.size);
        let number = |encoding| DebugType::Number(name.clone(), size, encoding);
        let pointer = |this: &mut Self| {
            let target = this.terms.get(ty).args[0];
            DebugType::Pointer(this.describe(target, depth + 1).into())
        };
        let slice = |first, address| {
            let length = DebugType::Number("U64".into(), 8, Encoding::Unsigned);
            let slots = vec![slot(first, 0, address), slot("length", 8, length)];
            DebugType::Struct(name.clone(), size, slots)
        };
        let opaque = DebugType::Struct(name.clone(), size, Vec::new());
        let head = self.terms.get(ty).head;
        let declaration = match head {
            TypeCon::Declared(id) => Some(type_declaration(program, id)),
            _ => None,
        };
        match declaration.map(|it| &it.form) {
            Some(TypeForm::Builtin(representation)) => match &**representation {
                "i8" | "i16" | "i32" | "i64" => number(Encoding::Signed),
                "u8" | "u16" | "u32" | "u64" => number(Encoding::Unsigned),
                "f32" | "f64" => number(Encoding::Float),
                "char" => number(Encoding::Unicode),
                "string" => {
                    let byte = DebugType::Number("U8".into(), 1, Encoding::Byte);
                    slice("bytes", DebugType::Pointer(byte.into()))
                }
                "array" if is_open => slice("elements", pointer(self)),
                "ptr" if is_open => pointer(self),
                _ => opaque,
            },
            _ if name == "Bool" && size == 1 => number(Encoding::Boolean),
            _ if !is_open || matches!(head, TypeCon::Function(_) | TypeCon::Dyn(_)) => opaque,
            _ => {
                let constructors = declaration.map_or(&[][..], |it| &it.constructors);
                let described = self.compound(ty, &name, constructors, depth + 1);
                described.unwrap_or(opaque)
            }
        }
    }

    /// A tuple has no `constructors`. Of several, each that has fields is a member beside the tag.
    fn compound(
        &mut self,
        ty: TermId,
        name: &str,
        constructors: &[EntityId],
        depth: usize,
    ) -> Fallible<DebugType> {
        let program = self.program;
        let layout = self.layouts.layout(program, self.terms, ty, self.span)?;
        let size = layout.shape.size;
        let name_of = |&id: &EntityId| program.entity(id).name.to_string();
        let names: Vec<_> = constructors.iter().map(name_of).collect();
        let mut fields = |index: usize, title: &str| -> Fallible<DebugType> {
            let variant = &layout.variants[index];
            let slots = self.slots(ty, constructors.get(index).copied(), variant, depth)?;
            Ok(match layout.pointer {
                None => DebugType::Struct(title.into(), size, slots),
                Some(_) => {
                    DebugType::Pointer(DebugType::Struct(title.into(), variant.size, slots).into())
                }
            })
        };
        let Some(scalar) = layout.tag else {
            return match layout.variants.is_empty() {
                true => Ok(DebugType::Struct(name.into(), size, Vec::new())),
                false => fields(0, name),
            };
        };
        let tag = DebugType::Enumeration(name.into(), scalar.size(), names.clone());
        let mut slots = Vec::new();
        for (index, variant) in layout.variants.iter().enumerate() {
            if !variant.offsets.is_empty() {
                let (title, offset) = (&names[index], layout.pointer.unwrap_or(0));
                slots.push(slot(title, offset, fields(index, title)?));
            }
        }
        if slots.is_empty() {
            return Ok(tag);
        }
        slots.insert(0, slot("tag", 0, tag));
        Ok(DebugType::Struct(name.into(), size, slots))
    }

    /// A field without a label goes by its position, as `_0`.
    fn slots(
        &mut self,
        ty: TermId,
        constructor: Option<EntityId>,
        variant: &Variant,
        depth: usize,
    ) -> Fallible<Vec<Slot>> {
        let args = self.terms.get(ty).args.to_vec();
        let (labels, types) = match constructor {
            None => (&[][..], args),
            Some(id) => (
                &constructor_declaration(self.program, id).labels[..],
                field_types(self.program, self.terms, id, &args, self.span)?,
            ),
        };
        self.members += types.len();
        let describe = |(index, field)| {
            let name = (labels.get(index))
                .map_or(format!("_{index}"), |it: &crate::base::Name| it[1..].into());
            slot(&name, variant.offsets[index], self.describe(field, depth))
        };
        Ok(types.into_iter().enumerate().map(describe).collect())
    }
}
