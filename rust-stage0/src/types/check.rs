//! Checks one module: its declarations, then its bodies, then what only the end can tell.

use super::context::{Checker, FunctionType};
use super::export::export_typing;
use super::literal::literal_fault;
use super::poly::{Arguments, Poly};
use super::store::{BROKEN, Node};
use crate::base::diagnostic::Diagnostic;
use crate::base::span::Span;
use crate::model::program::Program;
use crate::model::tree::{EntityId, EntityKind, Instance, ModuleId, SiteId, Tree, TypeCon};
use crate::model::typing::Typing;

impl<'p> Checker<'p> {
    fn declare_values(&mut self) {
        for (index, entity) in self.tree.entities.iter().enumerate() {
            let id = self.own(index);
            match &entity.kind {
                EntityKind::CFunction { scheme, .. } | EntityKind::BuiltinOp { scheme, .. } => {
                    let poly = self.declare_scheme(scheme);
                    self.declared.insert(id, poly);
                }
                EntityKind::Alias(alias) => self.declare_alias(id, alias),
                EntityKind::Instance(instance) => self.declare_instance(id, instance),
                _ => {}
            }
        }
    }

    fn check_instance(&mut self, id: EntityId, instance: &'p Instance, span: Span) {
        let site = SiteId(self.findings.sites.len() as u32);
        self.findings.sites.push(Arguments::default());
        self.findings.site_spans.push(Some(span));
        let (poly, class) = (self.declaration(id), self.declaration(instance.head.class));
        if poly.body != BROKEN {
            self.index_of(instance.head.class, span);
            self.check_coverage_condition(instance.head.class, &poly, span);
            let scope = self.open_scope(&poly.premises, span);
            self.store.replace(&class.params, &poly.head);
            for superclass in &class.premises {
                let goal = self.substitute_goal(&superclass.goal);
                self.want(goal, site, span, false);
            }
            self.close_scope(scope, &[], span);
        }
        for (_, function) in &instance.methods {
            if let FunctionType::Known(poly) =
                self.findings.functions[function.id.0 as usize].clone()
            {
                self.check_function(function, poly);
            }
        }
    }

    fn check_bodies(&mut self) {
        let mut functions = Vec::new();
        for entity in &self.tree.entities {
            if let EntityKind::Function(function) = &entity.kind {
                functions.push(function);
            }
        }
        self.check_functions(&functions);
        for (index, entity) in self.tree.entities.iter().enumerate() {
            let id = self.own(index);
            match &entity.kind {
                EntityKind::Macro(function) => {
                    let ty = self
                        .store
                        .function(&[self.builtins.syntax], self.builtins.macro_result);
                    self.check_function(function, Poly::mono(ty).into());
                }
                EntityKind::Method { function, .. } => {
                    let poly = self.declaration(id);
                    self.check_function(function, poly);
                }
                EntityKind::Instance(instance) => self.check_instance(id, instance, entity.span),
                _ => {}
            }
        }
        for expr in &self.tree.expressions {
            let scope = self.open_scope(&[], expr.span);
            self.infer(expr);
            self.close_scope(scope, &[], expr.span);
        }
    }

    fn check_undecided(&mut self) {
        for (variable, span) in std::mem::take(&mut self.findings.higher) {
            if let Node::Unsolved(..) = self.store.view(variable) {
                self.report_undecided(variable, span);
            }
        }
    }

    fn check_integers(&mut self) {
        for (literal, ty, span) in std::mem::take(&mut self.findings.integers) {
            if let Some(TypeCon::Declared(id)) = self.store.head(ty) {
                let fault = literal_fault(literal, self.entity(id), span);
                self.faults.diagnostics.extend(fault);
            }
        }
    }

    fn check_hidden_variables(&mut self) {
        for (index, binder) in self.tree.variables.iter().enumerate() {
            if let Some(TypeCon::Function(_)) = self.store.head(self.findings.variables[index]) {
                self.faults.diagnostics.extend(binder.hidden_fault());
            }
        }
    }
}

/// `program` holds the earlier modules, and `instances` are those in this module's table, each
/// with its class.
/// The diagnostics are in no useful order.
pub fn check_module(
    program: &Program,
    id: ModuleId,
    tree: &Tree,
    instances: &[(EntityId, EntityId)],
) -> (Typing, Vec<Diagnostic>) {
    let mut checker = Checker::new(program, id, tree);
    checker.register_instances(instances);
    checker.declare_types();
    checker.declare_classes();
    checker.declare_values();
    checker.check_bodies();
    checker.check_undecided();
    checker.check_integers();
    checker.check_ranged_matches();
    checker.check_hidden_variables();
    checker.check_shared_globals();
    let typing = export_typing(&mut checker);
    (typing, checker.faults.diagnostics)
}
