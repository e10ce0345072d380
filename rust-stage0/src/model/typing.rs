//! What inference learns about a module. No unsolved variable is left in it. Twin of
//! model/typing.llrl, which explains the fields.

use std::rc::Rc;

use crate::base::Name;
use crate::model::tree::{EntityId, Kind, ParamId, TypeCon};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Param(ParamId),
    Con(TypeCon),
    Apply(Rc<Application>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Application {
    pub head: Type,
    pub args: Vec<Type>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub id: ParamId,
    pub name: Name,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub class: EntityId,
    pub args: Vec<Type>,
}

/// Names a constraint of a scheme within its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GivenId(pub u32);

#[derive(Clone, Debug)]
pub struct Given {
    pub id: GivenId,
    pub constraint: Constraint,
}

/// A method's scheme starts with its class's parameters and the class constraint. That of an
/// instance's method starts with the instance's parameters and context. The method's own follow.
#[derive(Clone, Debug)]
pub struct Scheme {
    pub params: Vec<Param>,
    pub givens: Vec<Given>,
    pub body: Type,
}

/// Why a constraint holds.
#[derive(Clone, Debug)]
pub enum Evidence {
    Given(GivenId),
    /// The type is the `Dyn` of this class, and brings its methods along.
    Packed(EntityId),
    Superclass(Rc<Evidence>, u32),
    Instance(EntityId, Rc<Instantiation>),
}

/// The arguments for a scheme's parameters and givens. A use inside the function's own group of
/// mutual recursion has them too.
#[derive(Clone, Debug, Default)]
pub struct Instantiation {
    pub types: Vec<Type>,
    pub evidence: Vec<Evidence>,
}

#[derive(Debug)]
pub struct ClassType {
    pub params: Vec<Param>,
    pub superclasses: Vec<Constraint>,
}

#[derive(Debug)]
pub struct InstanceType {
    pub params: Vec<Param>,
    pub givens: Vec<Given>,
    pub head: Constraint,
    pub superclasses: Vec<Evidence>,
}

#[derive(Debug)]
pub enum EntityType {
    Value(Rc<Scheme>),
    Type(Vec<Param>),
    Class(ClassType),
    Instance(InstanceType),
    Invalid,
}

#[derive(Debug, Default)]
pub struct Typing {
    pub entities: Vec<EntityType>,
    pub functions: Vec<Rc<Scheme>>,
    pub variables: Vec<Type>,
    pub sites: Vec<Instantiation>,
}
