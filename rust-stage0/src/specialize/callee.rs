//! From a name and its arguments to a definition, and to the specialisation of that definition.

use super::context::{Context, Definition, LONGEST_CHAIN, MOST_COPIES, endless, too_many_copies};
use super::layout::{split_scheme, value_scheme};
use super::op::FuncId;
use super::term::{Bindings, TermId, instance_type};
use crate::base::diagnostic::Fallible;
use crate::base::span::Span;
use crate::layout::shape::Shape;
use crate::model::program::Program;
use crate::model::tree::{EntityId, EntityKind, Function, ModuleId};
use crate::model::typing::{EntityType, Scheme, Type};
use crate::model::well_known::{WellKnown, library_entity, well_known};

/// The definition that a key selects.
pub struct Implementation<'p> {
    pub key: TermId,
    pub entity: EntityId,
    /// The module of the definition, which for a method may be an instance's.
    pub module: ModuleId,
    /// `None` for a constructor, a builtin op or a C function.
    pub function: Option<&'p Function>,
    pub bindings: Bindings,
    /// `None` if each mention is a call.
    pub params: Option<&'p [Type]>,
    pub result: &'p Type,
}

pub fn is_in_std(program: &Program, module: ModuleId) -> bool {
    program.module(module).path.starts_with("std/")
}

pub fn function_scheme<'p>(
    program: &'p Program,
    module: ModuleId,
    function: &Function,
) -> &'p Scheme {
    &program.module(module).typing.functions[function.id.0 as usize]
}

/// Like `split_scheme`, but a function without a parameter list takes nothing, whatever its type.
pub fn split_function<'p>(
    function: &Function,
    scheme: &'p Scheme,
) -> (Option<&'p [Type]>, &'p Type) {
    match function.params {
        Some(_) => split_scheme(scheme),
        None => (None, &scheme.body),
    }
}

/// One of the two functions of `std/dyn` that take the place of a generic method.
pub fn stand_in(program: &Program, method: EntityId, suffix: &str) -> Option<EntityId> {
    if well_known(program, method) != Some(WellKnown::PackedAsText) {
        return None;
    }
    let name = format!("{}{suffix}", program.entity(method).name);
    library_entity(program, "std/dyn", &name)
}

impl<'p> Context<'p> {
    pub fn callee(&self, key: TermId) -> Implementation<'p> {
        let entity = self.tables.terms.entity(key);
        let args = &self.tables.terms.get(key).args;
        match &self.program.entity(entity).kind {
            EntityKind::Function(function) | EntityKind::Macro(function) => {
                self.defined(key, entity.module, function, args)
            }
            EntityKind::Method { .. } if self.is_packed_method(key) => {
                let Some(id) = stand_in(self.program, entity, "/packed") else {
                    return self.bodiless(key);
                };
                let EntityKind::Function(function) = &self.program.entity(id).kind else {
                    unreachable!("a stand-in is a function")
                };
                self.defined(key, id.module, function, args)
            }
            EntityKind::Method { class, function } => self
                .instance_method(key, *class)
                .unwrap_or_else(|| self.defined(key, entity.module, function, args)),
            _ => self.bodiless(key),
        }
    }

    fn bodiless(&self, key: TermId) -> Implementation<'p> {
        let entity = self.tables.terms.entity(key);
        let args = &self.tables.terms.get(key).args;
        let scheme = value_scheme(self.program, entity);
        let (params, result) = split_scheme(scheme);
        let bindings = Bindings::of(&scheme.params, &scheme.givens, args);
        Implementation {
            key,
            entity,
            module: entity.module,
            function: None,
            bindings,
            params,
            result,
        }
    }

    /// Whether the method is to be found in the table of a `Dyn`.
    fn is_packed_method(&self, key: TermId) -> bool {
        let terms = &self.tables.terms;
        let type_count = value_scheme(self.program, terms.entity(key)).params.len();
        terms
            .packed_class(terms.get(key).args[type_count])
            .is_some()
    }

    fn defined(
        &self,
        key: TermId,
        module: ModuleId,
        function: &'p Function,
        args: &[TermId],
    ) -> Implementation<'p> {
        let scheme = function_scheme(self.program, module, function);
        let (params, result) = split_function(function, scheme);
        Implementation {
            key,
            entity: self.tables.terms.entity(key),
            module,
            function: Some(function),
            bindings: Bindings::of(&scheme.params, &scheme.givens, args),
            params,
            result,
        }
    }

    /// The chosen instance's own definition of a method, if it has one.
    fn instance_method(&self, key: TermId, class: EntityId) -> Option<Implementation<'p>> {
        let terms = &self.tables.terms;
        let method = terms.entity(key);
        let type_count = value_scheme(self.program, method).params.len();
        let (types, evidence) = terms.get(key).args.split_at(type_count);
        let id = terms.entity(evidence[0]);
        let (EntityKind::Instance(instance), EntityType::Class(class)) = (
            &self.program.entity(id).kind,
            self.program.entity_type(class),
        ) else {
            unreachable!("a method's first evidence is an instance of its class")
        };
        let (_, function) = instance
            .methods
            .iter()
            .find(|(defined, _)| *defined == method)?;
        let instance_type_count = instance_type(self.program, id).params.len();
        let (instance_types, context) = terms.get(evidence[0]).args.split_at(instance_type_count);
        let args = [
            instance_types,
            &types[class.params.len()..],
            context,
            &evidence[1..],
        ]
        .concat();
        Some(self.defined(key, id.module, function, &args))
    }

    pub fn result_shape(&mut self, callee: &Implementation<'p>, span: Span) -> Fallible<Shape> {
        self.ground_shape(&callee.bindings, callee.result, span)
    }

    /// The specialisation for a key, which joins the work list if it is new.
    pub fn need(&mut self, key: TermId, span: Span) -> Fallible<FuncId> {
        if let Some(&id) = self.tables.known.get(&key) {
            return Ok(id);
        }
        let name = &self.program.entity(self.tables.terms.entity(key)).name;
        let count = self.counts.entry(self.definition(key)).or_default();
        *count += 1;
        if *count > MOST_COPIES {
            return Err(too_many_copies(name, span));
        }
        if *count > LONGEST_CHAIN && self.chain_length(key) >= LONGEST_CHAIN {
            return Err(endless(name, span));
        }
        let id = self.push_request(Some(key), span);
        self.tables.known.insert(key, id);
        self.pending.push(id);
        Ok(id)
    }

    /// How many of the functions that led to the current one have the same definition as `key`.
    fn chain_length(&mut self, key: TermId) -> u32 {
        let mut length = 0;
        let mut id = self.current;
        while id.0 != self.first {
            if let Some(other) = self.request(id).key {
                length += u32::from(self.same_definition(key, other));
            }
            id = self.request(id).parent;
        }
        length
    }

    fn definition(&self, key: TermId) -> Definition {
        let callee = self.callee(key);
        let body = callee.function.map(|function| function.id);
        (callee.entity, callee.module, body)
    }

    pub fn same_definition(&self, first: TermId, second: TermId) -> bool {
        self.tables.terms.entity(first) == self.tables.terms.entity(second)
            && self.definition(first) == self.definition(second)
    }
}
