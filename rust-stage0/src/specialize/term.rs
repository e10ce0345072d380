//! Ground terms, interned: a head applied to terms.
//!
//! One table holds types, instances (applied to their types, then their evidence) and the keys of
//! specialisations (a function applied likewise).

use std::collections::HashMap;
use std::rc::Rc;

use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::hash::stable_hash;
use crate::base::span::Span;
use crate::model::program::Program;
use crate::model::tree::{EntityId, ParamId, TypeCon};
use crate::model::typing::{
    EntityType, Evidence, Given, GivenId, InstanceType, Instantiation, Param, Type,
};

const MOST_TYPE_NODES: u64 = 1_000_000;
const DEEPEST_SUPERCLASS: u32 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TermId(pub u32);

#[derive(Debug)]
pub struct Term {
    pub head: TypeCon,
    pub args: Rc<[TermId]>,
    /// The size of its printed form, up to just past the limit.
    pub nodes: u64,
    /// A hash of its structure, which no load order affects.
    pub fingerprint: u64,
}

/// The values of the type variables and givens in scope.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    types: Vec<(ParamId, TermId)>,
    givens: Vec<(GivenId, TermId)>,
}

impl Bindings {
    /// Binds the parameters and then the givens to `args`.
    pub fn extend(&mut self, params: &[Param], givens: &[Given], args: &[TermId]) {
        let (types, evidence) = args.split_at(params.len());
        self.types.extend(
            params
                .iter()
                .zip(types)
                .map(|(param, &term)| (param.id, term)),
        );
        self.givens.extend(
            givens
                .iter()
                .zip(evidence)
                .map(|(given, &term)| (given.id, term)),
        );
    }

    pub fn of(params: &[Param], givens: &[Given], args: &[TermId]) -> Self {
        let mut bindings = Self::default();
        bindings.extend(params, givens, args);
        bindings
    }
}

fn innermost<K: PartialEq>(bindings: &[(K, TermId)], key: K) -> TermId {
    let found = bindings.iter().rev().find(|binding| binding.0 == key);
    found
        .expect("inference leaves only variables and givens that are in scope")
        .1
}

pub fn instance_type(program: &Program, id: EntityId) -> &InstanceType {
    match program.entity_type(id) {
        EntityType::Instance(instance) => instance,
        _ => unreachable!("evidence names an instance"),
    }
}

#[derive(Debug, Default)]
pub struct Terms {
    terms: Vec<Term>,
    known: HashMap<(TypeCon, Rc<[TermId]>), TermId>,
    /// How many superclasses are being looked for, one within the other.
    depth: u32,
}

impl Terms {
    pub fn get(&self, id: TermId) -> &Term {
        &self.terms[id.0 as usize]
    }

    /// The declaration at the head of an instance or of a key.
    pub fn entity(&self, id: TermId) -> EntityId {
        match self.get(id).head {
            TypeCon::Declared(entity) => entity,
            _ => unreachable!("instances and keys have declared heads"),
        }
    }

    /// The class, if the term is a `Dyn`. That type also stands as the evidence for its instances.
    pub fn packed_class(&self, id: TermId) -> Option<EntityId> {
        match self.get(id).head {
            TypeCon::Dyn(class) => Some(class),
            _ => None,
        }
    }

    /// Whether the term is a type of kind `*`.
    pub fn is_value_type(&self, program: &Program, id: TermId) -> bool {
        let term = self.get(id);
        match term.head {
            TypeCon::Tuple(count) => term.args.len() == usize::from(count),
            TypeCon::Dyn(_) => true,
            TypeCon::Function(params) => term.args.len() > usize::from(params),
            TypeCon::Declared(entity) => {
                matches!(program.entity_type(entity), EntityType::Type(params) if params.len() == term.args.len())
            }
        }
    }

    pub fn intern(&mut self, program: &Program, head: TypeCon, args: Vec<TermId>) -> TermId {
        let key = (head, Rc::from(args));
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let mut text = match head {
            TypeCon::Declared(entity) | TypeCon::Dyn(entity) => {
                let module = &program.module(entity.module).path;
                format!("{module} {}", program.entity(entity).name)
            }
            TypeCon::Tuple(count) => format!(":{count}"),
            TypeCon::Function(count) => format!("->{count}"),
        };
        let mut nodes = 1;
        for &arg in key.1.iter() {
            text += &format!(" {}", self.get(arg).fingerprint);
            nodes += self.get(arg).nodes;
        }
        let id = TermId(self.terms.len() as u32);
        self.terms.push(Term {
            head,
            args: key.1.clone(),
            nodes: nodes.min(MOST_TYPE_NODES + 1),
            fingerprint: stable_hash(text.as_bytes()),
        });
        self.known.insert(key, id);
        id
    }

    pub fn ground_type(
        &mut self,
        program: &Program,
        bindings: &Bindings,
        ty: &Type,
        span: Span,
    ) -> Fallible<TermId> {
        let application = match ty {
            Type::Param(param) => return Ok(innermost(&bindings.types, *param)),
            Type::Con(con) => return Ok(self.intern(program, *con, Vec::new())),
            Type::Apply(application) => application,
        };
        let (head, mut args) = match application.head {
            Type::Con(con) => (con, Vec::new()),
            _ => {
                let head = self.ground_type(program, bindings, &application.head, span)?;
                (self.get(head).head, self.get(head).args.to_vec())
            }
        };
        for arg in &application.args {
            args.push(self.ground_type(program, bindings, arg, span)?);
        }
        let id = self.intern(program, head, args);
        if self.get(id).nodes > MOST_TYPE_NODES {
            let message = format!("specialisation needs a type of over {MOST_TYPE_NODES} nodes");
            return Err(Diagnostic::new(Code::Limit, span, message).into());
        }
        Ok(id)
    }

    fn ground_evidence(
        &mut self,
        program: &Program,
        bindings: &Bindings,
        evidence: &Evidence,
        span: Span,
    ) -> Fallible<TermId> {
        match evidence {
            Evidence::Given(given) => Ok(innermost(&bindings.givens, *given)),
            Evidence::Instance(entity, instantiation) => {
                let args = self.ground_arguments(program, bindings, instantiation, span)?;
                Ok(self.intern(program, TypeCon::Declared(*entity), args))
            }
            Evidence::Packed(class) => Ok(self.intern(program, TypeCon::Dyn(*class), Vec::new())),
            Evidence::Superclass(inner, index) => {
                let subclass = self.ground_evidence(program, bindings, inner, span)?;
                self.superclass(program, subclass, *index as usize, span)
            }
        }
    }

    /// From the evidence for a class to that for its superclass at `index`.
    pub fn superclass(
        &mut self,
        program: &Program,
        subclass: TermId,
        index: usize,
        span: Span,
    ) -> Fallible<TermId> {
        if self.packed_class(subclass).is_some() {
            return Ok(subclass);
        }
        let instance = instance_type(program, self.entity(subclass));
        let own = Bindings::of(&instance.params, &instance.givens, &self.get(subclass).args);
        if self.depth == DEEPEST_SUPERCLASS {
            let name = &program.entity(self.entity(subclass)).name;
            let message =
                format!("the search for a superclass of the instance `{name}` does not end");
            return Err(Diagnostic::new(Code::Instance, span, message).into());
        }
        self.depth += 1;
        let found = self.ground_evidence(program, &own, &instance.superclasses[index], span);
        self.depth -= 1;
        found
    }

    /// The types, then the evidence.
    pub fn ground_arguments(
        &mut self,
        program: &Program,
        bindings: &Bindings,
        instantiation: &Instantiation,
        span: Span,
    ) -> Fallible<Vec<TermId>> {
        let mut args = Vec::new();
        for ty in &instantiation.types {
            args.push(self.ground_type(program, bindings, ty, span)?);
        }
        for evidence in &instantiation.evidence {
            args.push(self.ground_evidence(program, bindings, evidence, span)?);
        }
        Ok(args)
    }
}
