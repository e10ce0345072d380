//! The shapes and layouts of ground types.

use std::collections::HashMap;
use std::rc::Rc;

use super::packing::{MOST_TAGS, Packing};
use super::term::{Bindings, TermId, Terms};
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::Span;
use crate::layout::shape::{Scalar, Shape, closure_shape, pair_shape, scalar_shape, slice_shape};
use crate::layout::variants::{Layout, arrange, reference_shape};
use crate::model::program::Program;
use crate::model::tree::{Constructor, EntityId, EntityKind, TypeCon, TypeDecl, TypeForm};
use crate::model::typing::{EntityType, Scheme, Type};
use crate::model::well_known::{WellKnown, in_library, well_known};

const LARGEST_VALUE: u64 = 1 << 20;
/// How often a type may hold a larger type of the same declaration before we call it infinite.
const MOST_GROWTH: u32 = 256;

#[derive(Clone, Copy, Debug)]
struct Nesting {
    nodes: u64,
    growth: u32,
}

#[derive(Debug, Default)]
pub struct Layouts {
    shapes: HashMap<TermId, Shape>,
    layouts: HashMap<TermId, Rc<Layout>>,
    /// For each declaration, the innermost of its types that is being laid out.
    open: HashMap<EntityId, Nesting>,
    pub packing: Packing,
}

pub fn type_declaration(program: &Program, id: EntityId) -> &TypeDecl {
    match &program.entity(id).kind {
        EntityKind::Type(declaration) => declaration,
        _ => unreachable!("the head of a type is a type"),
    }
}

pub fn constructor_declaration(program: &Program, id: EntityId) -> &Constructor {
    match &program.entity(id).kind {
        EntityKind::Constructor(constructor) => constructor,
        _ => unreachable!("resolution checks that this is a constructor"),
    }
}

pub fn value_scheme(program: &Program, id: EntityId) -> &Scheme {
    match program.entity_type(id) {
        EntityType::Value(scheme) => scheme,
        _ => unreachable!("resolution checks that this is a value"),
    }
}

/// The parameter types of a scheme, none if it is not a function's, and its result.
pub fn split_scheme(scheme: &Scheme) -> (Option<&[Type]>, &Type) {
    if let Type::Apply(application) = &scheme.body
        && let Type::Con(TypeCon::Function(count)) = application.head
    {
        let (params, result) = application.args.split_at(usize::from(count));
        return (Some(params), &result[0]);
    }
    (None, &scheme.body)
}

/// Of a constructor, in its type at these arguments.
pub fn field_types(
    program: &Program,
    terms: &mut Terms,
    constructor: EntityId,
    args: &[TermId],
    span: Span,
) -> Fallible<Vec<TermId>> {
    let scheme = value_scheme(program, constructor);
    let bindings = Bindings::of(&scheme.params, &[], args);
    let fields = split_scheme(scheme).0.unwrap_or_default().iter();
    let ground = |field| terms.ground_type(program, &bindings, field, span);
    fields.map(ground).collect()
}

fn builtin_shape(representation: &str, params: usize) -> Option<Shape> {
    let scalar = match (representation, params) {
        ("i8" | "u8", 0) => Scalar::I8,
        ("i16" | "u16", 0) => Scalar::I16,
        ("i32" | "u32" | "char", 0) => Scalar::I32,
        ("i64" | "u64", 0) => Scalar::I64,
        ("f32", 0) => Scalar::F32,
        ("f64", 0) => Scalar::F64,
        ("ptr" | "syntax", 1) => Scalar::Pointer,
        ("string", 0) | ("array", 1) => return Some(slice_shape()),
        ("fun", 1..) => return Some(closure_shape()),
        ("captured-use", 0) => return Some(pair_shape(Scalar::I64, Scalar::I64)),
        _ => return None,
    };
    Some(scalar_shape(scalar))
}

/// The shape of a `data` type that keeps its fields on the heap, whatever they are.
fn heap_shape(program: &Program, declaration: &TypeDecl) -> Option<Shape> {
    let has_fields = |&id: &EntityId| {
        let fields = &constructor_declaration(program, id).fields;
        fields.as_ref().is_some_and(|fields| !fields.is_empty())
    };
    if declaration.form != TypeForm::Data || !declaration.constructors.iter().any(has_fields) {
        return None;
    }
    Some(reference_shape(declaration.constructors.len()))
}

/// The declaration and the number of its constructors, if the type keeps its fields in a cell that
/// may take part in packing.
fn cell_type(program: &Program, terms: &Terms, ty: TermId) -> Option<(EntityId, u64)> {
    let TypeCon::Declared(id) = terms.get(ty).head else {
        return None;
    };
    let declaration = type_declaration(program, id);
    let count = declaration.constructors.len() as u64;
    heap_shape(program, declaration)?;
    (count > 1 || !in_library(program, id)).then_some((id, count))
}

/// If the type is a small tag and the address of a cell, the declaration of that cell's type.
fn tagged_cell(program: &Program, terms: &Terms, ty: TermId) -> Option<EntityId> {
    let TypeCon::Declared(id) = terms.get(ty).head else {
        return None;
    };
    if well_known(program, id) == Some(WellKnown::Option) {
        let (record, count) = cell_type(program, terms, terms.get(ty).args[0])?;
        (count == 1).then_some(record)
    } else {
        let (_, count) = cell_type(program, terms, ty)?;
        (2..=MOST_TAGS).contains(&count).then_some(id)
    }
}

impl Layouts {
    pub fn shape(
        &mut self,
        program: &Program,
        terms: &mut Terms,
        ty: TermId,
        span: Span,
    ) -> Fallible<Shape> {
        if let Some(shape) = self.shapes.get(&ty) {
            return Ok(shape.clone());
        }
        let shape = match terms.get(ty).head {
            TypeCon::Function(_) => closure_shape(),
            TypeCon::Dyn(_) => pair_shape(Scalar::Pointer, Scalar::Pointer),
            TypeCon::Tuple(_) => self.layout(program, terms, ty, span)?.shape.clone(),
            TypeCon::Declared(id) => self.declared_shape(program, terms, id, ty, span)?,
        };
        self.shapes.insert(ty, shape.clone());
        Ok(shape)
    }

    fn declared_shape(
        &mut self,
        program: &Program,
        terms: &mut Terms,
        id: EntityId,
        ty: TermId,
        span: Span,
    ) -> Fallible<Shape> {
        let entity = program.entity(id);
        let declaration = type_declaration(program, id);
        let fault = |code, message: String| Diagnostic::new(code, entity.span, message);
        if let TypeForm::Builtin(representation) = &declaration.form {
            let count = declaration.params.len();
            return builtin_shape(representation, count).ok_or_else(|| {
                let message =
                    format!("there is no builtin type \"{representation}\" of {count} parameters");
                fault(Code::Unresolved, message).into()
            });
        }
        if declaration.form == TypeForm::CData && declaration.constructors.len() > 1 {
            let message = format!(
                "the `c-data` type `{}` has more than one constructor",
                entity.name
            );
            return Err(fault(Code::Type, message).into());
        }
        if let Some(shape) = heap_shape(program, declaration) {
            return Ok(shape);
        }
        let nodes = terms.get(ty).nodes;
        let outer = self.open.get(&id).copied();
        let growth = outer.map_or(0, |outer| outer.growth + u32::from(nodes >= outer.nodes));
        if growth > MOST_GROWTH * if in_library(program, id) { 2 } else { 1 } {
            let message = format!(
                "`{}` contains itself, so it has no finite size",
                entity.name
            );
            let help = "declare it with `data`, or put the field in a `Box`";
            return Err(fault(Code::Type, message).with_help(help).into());
        }
        self.open.insert(id, Nesting { nodes, growth });
        let layout = self.layout(program, terms, ty, span);
        match outer {
            Some(outer) => self.open.insert(id, outer),
            None => self.open.remove(&id),
        };
        Ok(layout?.shape.clone())
    }

    pub fn layout(
        &mut self,
        program: &Program,
        terms: &mut Terms,
        ty: TermId,
        span: Span,
    ) -> Fallible<Rc<Layout>> {
        if let Some(layout) = self.layouts.get(&ty) {
            return Ok(layout.clone());
        }
        let args = terms.get(ty).args.clone();
        let mut fields = Vec::new();
        let (mut heap, mut is_header) = (None, false);
        let owner = cell_type(program, terms, ty).map(|(id, _)| id);
        if let TypeCon::Declared(id) = terms.get(ty).head {
            is_header = well_known(program, id) == Some(WellKnown::Header);
            let declaration = type_declaration(program, id);
            heap = heap_shape(program, declaration);
            for &constructor in &declaration.constructors {
                let scheme = value_scheme(program, constructor);
                let bindings = Bindings::of(&scheme.params, &[], &args);
                let mut shapes = Vec::new();
                for field in split_scheme(scheme).0.unwrap_or_default() {
                    let field = terms.ground_type(program, &bindings, field, span)?;
                    let shape = self.shape(program, terms, field, span)?;
                    let pair = owner.zip(tagged_cell(program, terms, field));
                    let packed =
                        pair.is_some_and(|(outer, inner)| self.packing.packs(outer, inner));
                    shapes.push((shape, packed));
                }
                fields.push(shapes);
            }
        } else {
            let shapes = args
                .iter()
                .map(|&arg| Ok((self.shape(program, terms, arg, span)?, false)));
            fields.push(shapes.collect::<Fallible<_>>()?);
        }
        let mut layout = arrange(fields, heap);
        if is_header {
            Rc::make_mut(&mut layout.shape).is_header = true;
        }
        let layout = Rc::new(layout);
        if layout.shape.size > LARGEST_VALUE {
            let message = format!("this needs a value of over {LARGEST_VALUE} bytes");
            return Err(Diagnostic::new(Code::Limit, span, message).into());
        }
        self.layouts.insert(ty, layout.clone());
        Ok(layout)
    }
}
