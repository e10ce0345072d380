//! What a call of C does to its values: it widens small integers, and refuses a function that is no
//! callback.

use super::context::Context;
use super::layout::{field_types, type_declaration};
use super::op::Op;
use super::operators::Conversion;
use super::term::TermId;
use super::tree::Node;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::Span;
use crate::layout::shape::{Scalar, scalar_shape};
use crate::model::tree::{TypeCon, TypeForm};

impl Context<'_> {
    /// C compilers expect arguments of under 32 bits to have been extended.
    pub fn widen_for_c(&mut self, ty: TermId, operand: Node, span: Span) -> Fallible<Node> {
        self.refuse_function(ty, span)?;
        let scalar = self.shape(ty, span)?.scalar();
        if !matches!(scalar, Some(Scalar::I8 | Scalar::I16)) {
            return Ok(operand);
        }
        let cast = Op::Convert(if self.is_signed(ty) {
            Conversion::SignExtend
        } else {
            Conversion::ZeroExtend
        });
        let shape = scalar_shape(Scalar::I32);
        Ok(Node::apply(operand.place, cast, shape, vec![operand]))
    }

    fn is_signed(&self, ty: TermId) -> bool {
        matches!(self.type_form(ty), Some(TypeForm::Builtin(name)) if name.starts_with('i'))
    }

    fn type_form(&self, ty: TermId) -> Option<TypeForm> {
        match self.tables.terms.get(ty).head {
            TypeCon::Declared(id) => Some(type_declaration(self.program, id).form.clone()),
            _ => None,
        }
    }

    /// A function is a closure with a convention of its own, so C would crash on calling it.
    pub fn refuse_function(&mut self, mut ty: TermId, span: Span) -> Fallible<()> {
        if let (Some(TypeForm::Builtin(_)), &[pointee]) =
            (self.type_form(ty), &*self.tables.terms.get(ty).args)
            && self.type_form(pointee) == Some(TypeForm::CData)
        {
            ty = pointee;
        }
        if self.holds_function(ty, span)? {
            let message = "a function can go to C only as a parameter of its own";
            let help = "for the address of a C function, declare a `(Ptr U8)`";
            return Err(Diagnostic::new(Code::Type, span, message)
                .with_help(help)
                .into());
        }
        Ok(())
    }

    /// What is behind a pointer does not count: C may keep that without looking at it.
    fn holds_function(&mut self, ty: TermId, span: Span) -> Fallible<bool> {
        if !self.shape(ty, span)?.has_pointers {
            return Ok(false);
        }
        let args = self.tables.terms.get(ty).args.clone();
        let mut parts = Vec::new();
        match (self.tables.terms.get(ty).head, self.type_form(ty)) {
            (TypeCon::Function(_), _) => return Ok(true),
            (TypeCon::Tuple(_), _) => parts.extend(args.iter()),
            (TypeCon::Declared(id), Some(TypeForm::ValueData | TypeForm::CData)) => {
                for &constructor in &type_declaration(self.program, id).constructors {
                    let terms = &mut self.tables.terms;
                    parts.extend(field_types(self.program, terms, constructor, &args, span)?);
                }
            }
            (TypeCon::Declared(_) | TypeCon::Dyn(_), _) => {}
        }
        for part in parts {
            if self.holds_function(part, span)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
