//! Checks functions: those with a scheme against it, and the others by groups of mutual recursion.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::{Checker, FunctionType};
use super::declare::describe_params;
use super::poly::{Arguments, Poly, Proof};
use super::report::Cause;
use super::store::{BROKEN, Ty};
use crate::base::components::components;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{
    EntityKind, Expr, ExprForm, Function, FunctionId, Manner, SiteId, TypeExprForm,
};

/// The part of `expr` that gives it its value.
pub fn last_expression(expr: &Expr) -> &Expr {
    let last = match &expr.form {
        ExprForm::Begin(exprs) => exprs.last(),
        ExprForm::Let(_, _, body) => Some(&**body),
        _ => None,
    };
    last.map_or(expr, last_expression)
}

/// Where the scheme states the result, if there is one.
fn result_span(function: &Function) -> Option<Span> {
    let body = &function.scheme.as_ref()?.body;
    match &body.form {
        TypeExprForm::Apply(_, parts) if function.params.is_some() => Some(parts.last()?.span),
        _ => Some(body.span),
    }
}

/// A lambda has one use, which follows it at once.
#[derive(PartialEq)]
enum Uses {
    One,
    Any,
}

impl<'p> Checker<'p> {
    pub fn use_function(&mut self, id: FunctionId, site: SiteId, span: Span) -> Ty {
        match &mut self.findings.functions[id.0 as usize] {
            FunctionType::Unknown => unreachable!("a function is typed before its uses"),
            FunctionType::Open(ty, uses) => {
                uses.push(site);
                *ty
            }
            FunctionType::Known(poly) => {
                let poly = Rc::clone(poly);
                self.instantiate(&poly, site, span)
            }
        }
    }

    /// Lists the functions that `expr` names.
    fn note_uses(&self, expr: &Expr, uses: &mut Vec<FunctionId>) {
        match &expr.form {
            ExprForm::LocalFunction(id, _) => uses.push(*id),
            ExprForm::Global(id, _) if id.module == self.module => {
                if let EntityKind::Function(function) = &self.entity(*id).kind {
                    uses.push(function.id);
                }
            }
            ExprForm::Let(functions, ..) => {
                let bodies = functions.iter().flat_map(|function| &function.body);
                bodies.for_each(|body| self.note_uses(body, uses));
            }
            _ => {}
        }
        expr.for_each_child(|child| self.note_uses(child, uses));
    }

    /// Gives the parameters their parts of `ty`, and returns the result's.
    fn bind_params(&mut self, function: &Function, ty: Ty) -> Ty {
        let Some(params) = &function.params else {
            return ty;
        };
        match self.store.function_parts(ty) {
            Some(parts) if parts.len() == params.len() + 1 => {
                for (param, &part) in params.iter().zip(parts.iter()) {
                    self.findings.variables[param.0 as usize] = part;
                }
                parts[params.len()]
            }
            _ => {
                // An instance's method without a scheme only repeats the fault of its class.
                if let Some(scheme) = function.scheme.as_ref().filter(|_| ty != BROKEN) {
                    let (name, params) = (&function.name, describe_params(function));
                    let message =
                        format!("`{name}` has {params}, but its type is `{}`", self.show(ty));
                    self.faults.diagnostics.push(
                        Diagnostic::new(Code::Type, function.span, message)
                            .with_related(scheme.span, "the type is declared here"),
                    );
                }
                BROKEN
            }
        }
    }

    fn check_body(&mut self, function: &'p Function, ty: Ty) {
        let result = (self.bind_params(function, ty), result_span(function));
        let Some(body) = &function.body else {
            return;
        };
        let state = &self.findings.functions[function.id.0 as usize];
        let was_stated = std::mem::replace(
            &mut self.scopes.is_stated,
            matches!(state, FunctionType::Known(_)),
        );
        let outer = std::mem::replace(&mut self.scopes.result, result);
        let found = self.infer(body);
        self.expect(
            result.0,
            found,
            last_expression(body).span,
            Cause::Result(result.1),
        );
        self.scopes.is_stated = was_stated;
        self.scopes.result = outer;
    }

    pub fn check_function(&mut self, function: &'p Function, poly: Rc<Poly>) {
        self.findings.functions[function.id.0 as usize] = FunctionType::Known(Rc::clone(&poly));
        let scope = self.open_scope(&poly.premises, function.span);
        // The `where` of a faulty scheme is lost, so the body cannot be blamed for needing it.
        let was_excused = self.faults.lacks_givens;
        self.faults.lacks_givens |= poly.body == BROKEN;
        self.check_body(function, poly.body);
        self.close_scope(scope, &[], function.span);
        self.faults.lacks_givens = was_excused;
    }

    fn infer_group(&mut self, members: &[&'p Function], uses: Uses) {
        // A variable from outside the scope is not generalised.
        let outer_variable =
            |it: &&Function| (it.manner == Manner::Monomorphic).then(|| self.fresh());
        let outer_variables: Vec<_> = members.iter().map(outer_variable).collect();
        let mut scope = self.open_scope(&[], members[0].span);
        let mut types = Vec::new();
        for (function, outer) in members.iter().zip(outer_variables) {
            let mut ty = outer.unwrap_or_else(|| self.fresh());
            if let Some(params) = &function.params {
                let params: Vec<_> = params.iter().map(|_| self.fresh()).collect();
                ty = self.store.function(&params, ty);
            }
            self.findings.functions[function.id.0 as usize] = FunctionType::Open(ty, Vec::new());
            types.push(ty);
        }
        for (function, &ty) in members.iter().zip(&types) {
            self.check_body(function, ty);
        }
        if uses == Uses::One {
            self.defer_to_context(&mut scope, types[0]);
        }
        let shared = self.close_scope(scope, &types, members[0].span);
        let own = Arguments {
            types: shared.params.clone(),
            proofs: shared
                .premises
                .iter()
                .map(|premise| Proof::Given(premise.id))
                .collect(),
        };
        for (function, mut body) in members.iter().zip(types) {
            if self.store.survey(&[body]).too_large {
                self.report_size(function.span);
                body = BROKEN;
            }
            let known = FunctionType::Known(Rc::new(Poly {
                body,
                ..shared.clone()
            }));
            let open =
                std::mem::replace(&mut self.findings.functions[function.id.0 as usize], known);
            if let FunctionType::Open(_, sites) = open {
                for site in sites {
                    self.findings.sites[site.0 as usize] = own.clone();
                }
            }
        }
    }

    pub fn check_lambda(&mut self, function: &'p Function) {
        self.infer_group(&[function], Uses::One);
    }

    /// Checks the functions of a module, or of one `let`.
    pub fn check_functions(&mut self, functions: &[&'p Function]) {
        let (mut declared, mut inferred) = (Vec::new(), Vec::new());
        for &function in functions {
            if let Some(scheme) = &function.scheme {
                let poly = self.declare_scheme(scheme);
                self.findings.functions[function.id.0 as usize] =
                    FunctionType::Known(Rc::clone(&poly));
                declared.push((function, poly));
            } else {
                inferred.push(function);
            }
        }
        for members in components(&self.dependencies(&inferred)) {
            let members: Vec<_> = members.iter().map(|&index| inferred[index]).collect();
            self.infer_group(&members, Uses::Any);
        }
        for (function, poly) in declared {
            self.check_function(function, poly);
        }
    }

    fn dependencies(&self, functions: &[&Function]) -> Vec<Vec<usize>> {
        // A lone function is a group either way, and lambdas nest too deeply to be walked twice.
        if functions.len() <= 1 {
            return vec![Vec::new(); functions.len()];
        }
        let indices: HashMap<_, _> = functions
            .iter()
            .map(|function| function.id)
            .zip(0..)
            .collect();
        let edges = |function: &&Function| {
            let mut uses = Vec::new();
            function
                .body
                .iter()
                .for_each(|body| self.note_uses(body, &mut uses));
            uses.iter()
                .filter_map(|id| indices.get(id).copied())
                .collect()
        };
        functions.iter().map(edges).collect()
    }
}
