//! Constraints, schemes and evidence, as inference has them.

use std::rc::Rc;

use super::store::Ty;
use crate::model::tree::EntityId;
use crate::model::typing::GivenId;

/// A constraint during inference.
#[derive(Clone)]
pub struct Goal {
    pub class: EntityId,
    pub args: Rc<[Ty]>,
}

#[derive(Clone)]
pub struct Premise {
    pub id: GivenId,
    pub goal: Goal,
}

/// A scheme during inference. Its parameters are rigid variables.
///
/// Other declarations have this shape too. A type has only parameters. The premises of a class
/// are its superclasses. The `head` is that of an instance, and otherwise empty.
#[derive(Clone)]
pub struct Poly {
    pub params: Vec<Ty>,
    pub premises: Vec<Premise>,
    pub body: Ty,
    pub head: Rc<[Ty]>,
}

/// Evidence during inference.
#[derive(Clone)]
pub enum Proof {
    /// Not found yet, or never because of a reported fault.
    Missing,
    Given(GivenId),
    Packed(EntityId),
    Superclass(Rc<Proof>, u32),
    Instance(EntityId, Rc<Arguments>),
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub types: Vec<Ty>,
    pub proofs: Vec<Proof>,
}

impl Poly {
    pub fn new(params: Vec<Ty>, premises: Vec<Premise>, body: Ty) -> Self {
        Self {
            params,
            premises,
            body,
            head: Rc::default(),
        }
    }

    pub fn mono(body: Ty) -> Self {
        Self::new(Vec::new(), Vec::new(), body)
    }
}
