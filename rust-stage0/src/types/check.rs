//! Checks one module: its declarations, then its bodies, then what only the end can tell.

use super::context::{Arguments, Checker, FunctionType, Poly};
use super::export::export_typing;
use super::store::{BROKEN, Node};
use super::typing::Typing;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::modules::program::Program;
use crate::resolve::tree::{
    EntityId, EntityKind, Instance, Literal, ModuleId, SiteId, Tree, TypeCon, TypeForm,
};

fn integer_width(representation: &str) -> Option<u32> {
    match representation {
        "i8" | "u8" => Some(8),
        "i16" | "u16" => Some(16),
        "i32" | "u32" => Some(32),
        _ => None,
    }
}

impl<'p> Checker<'p> {
    fn declare_values(&mut self) {
        for (index, entity) in self.tree.entities.iter().enumerate() {
            let id = self.own(index);
            match &entity.kind {
                EntityKind::CFunction { scheme, .. } | EntityKind::BuiltinOp { scheme, .. } => {
                    let poly = self.declare_scheme(scheme);
                    self.declared.insert(id, poly);
                }
                EntityKind::Instance(instance) => self.declare_instance(id, instance),
                _ => {}
            }
        }
    }

    fn check_instance(&mut self, id: EntityId, instance: &'p Instance, span: Span) {
        let site = SiteId(self.sites.len() as u32);
        self.sites.push(Arguments::default());
        self.site_spans.push(Some(span));
        let (poly, class) = (self.declaration(id), self.declaration(instance.head.class));
        if poly.body != BROKEN {
            self.index_of(instance.head.class, span);
            let scope = self.open_scope(&poly.premises, span);
            self.store.replace(&class.params, &poly.head);
            for superclass in &class.premises {
                let goal = self.substitute_goal(&superclass.goal);
                self.want(goal, site, span, false);
            }
            self.close_scope(scope, &[], span);
        }
        for (_, function) in &instance.methods {
            if let FunctionType::Known(poly) = self.functions[function.id.0 as usize].clone() {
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
        for (variable, span) in std::mem::take(&mut self.higher) {
            if let Node::Unsolved(..) = self.store.view(variable) {
                self.report_undecided(variable, span);
            }
        }
    }

    /// A literal fits N bits if it does as a signed or as an unsigned number.
    fn check_integers(&mut self) {
        for (literal, ty, span) in std::mem::take(&mut self.integers) {
            if let Literal::Integer { signed, bits } = *literal
                && let Some(TypeCon::Declared(id)) = self.store.head(ty)
                && let EntityKind::Type(decl) = &self.entity(id).kind
                && let TypeForm::Builtin(representation) = &decl.form
                && let Some(width) = integer_width(representation)
            {
                let (lowest, highest) = (-(1_i64 << (width - 1)), (1_u64 << width) - 1);
                let negative = signed && (bits as i64) < 0;
                if if negative {
                    (bits as i64) < lowest
                } else {
                    bits > highest
                } {
                    let name = &self.entity(id).name;
                    let message = format!("this literal does not fit in `{name}`");
                    let note = format!("a literal of `{name}` lies between {lowest} and {highest}");
                    self.diagnostics
                        .push(Diagnostic::new(Code::Type, span, message).with_note(note));
                }
            }
        }
    }
}

/// `program` holds the earlier modules, and `instances` are those in this module's table.
/// The diagnostics are in no useful order.
pub fn check_module(
    program: &Program,
    id: ModuleId,
    tree: &Tree,
    instances: &[EntityId],
) -> (Typing, Vec<Diagnostic>) {
    let mut checker = Checker::new(program, id, tree);
    checker.register_instances(instances);
    checker.declare_types();
    checker.declare_classes();
    checker.declare_values();
    checker.check_bodies();
    checker.check_undecided();
    checker.check_integers();
    let typing = export_typing(&mut checker);
    (typing, checker.diagnostics)
}
