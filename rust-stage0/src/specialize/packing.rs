//! Decides which fields of heap cells take one word instead of two.
//! Twin of specialize/packing.llrl, which gives the rule.

use std::collections::HashSet;

use super::term::{TermId, Terms};
use crate::model::program::Program;
use crate::model::tree::{EntityId, EntityKind, TypeCon};
use crate::model::typing::{EntityType, Type};
use crate::model::well_known::{WellKnown, well_known};

/// The low bits of the address of a cell are zero.
pub const MOST_TAGS: u64 = 16;

#[derive(Debug, Default)]
pub struct Packing {
    enabled: bool,
    exposed: HashSet<EntityId>,
    packed: HashSet<EntityId>,
    seen: HashSet<TermId>,
}

fn reveals(program: &Program, id: EntityId) -> bool {
    let (entity, path) = (program.entity(id), &*program.module(id.module).path);
    match &entity.kind {
        EntityKind::BuiltinOp { op, .. } if !path.starts_with("std/") => !op.starts_with("field."),
        EntityKind::CFunction { .. } => true,
        _ => well_known(program, id) == Some(WellKnown::RevealsLayout),
    }
}

impl Packing {
    pub fn new(enabled: bool) -> Self {
        Self {
            enabled,
            ..Self::default()
        }
    }

    /// What to specialise again with, if a type was packed before it was found to be exposed.
    pub fn corrected(&self) -> Option<Self> {
        (!self.packed.is_disjoint(&self.exposed)).then(|| Self {
            exposed: self.exposed.clone(),
            ..Self::new(true)
        })
    }

    /// Whether a cell of the type `owner` packs a pointer to one of the type `field`. Notes a yes.
    pub fn packs(&mut self, owner: EntityId, field: EntityId) -> bool {
        if !self.enabled || self.exposed.contains(&owner) || self.exposed.contains(&field) {
            return false;
        }
        self.packed.extend([owner, field]);
        true
    }

    /// The user's code mentions the entity, with these arguments.
    pub fn note_mention(
        &mut self,
        program: &Program,
        terms: &Terms,
        id: EntityId,
        args: &[TermId],
    ) {
        if self.enabled && reveals(program, id) {
            self.expose_declared(program, id);
            args.iter()
                .for_each(|&arg| self.expose_term(program, terms, arg));
        }
    }

    fn expose_term(&mut self, program: &Program, terms: &Terms, id: TermId) {
        if self.seen.insert(id) {
            let term = terms.get(id);
            self.expose_type(program, &Type::Con(term.head));
            term.args
                .iter()
                .for_each(|&arg| self.expose_term(program, terms, arg));
        }
    }

    fn expose_declared(&mut self, program: &Program, id: EntityId) {
        if !self.exposed.insert(id) {
            return;
        }
        match (&program.entity(id).kind, program.entity_type(id)) {
            (EntityKind::Type(declaration), _) => {
                for &constructor in &declaration.constructors {
                    self.expose_declared(program, constructor);
                }
            }
            (_, EntityType::Value(scheme)) => self.expose_type(program, &scheme.body),
            _ => {}
        }
    }

    fn expose_type(&mut self, program: &Program, ty: &Type) {
        match ty {
            Type::Con(TypeCon::Declared(id)) => self.expose_declared(program, *id),
            Type::Apply(application) => {
                self.expose_type(program, &application.head);
                application
                    .args
                    .iter()
                    .for_each(|arg| self.expose_type(program, arg));
            }
            _ => {}
        }
    }
}
