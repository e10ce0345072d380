//! Infers the kinds of one group of type parameters, by unification.
//!
//! A group is opened, its parameters are added, its types are checked, and closing it makes each
//! parameter a rigid variable. What is still unknown then is `*`.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::Checker;
use super::store::Node;
use super::unify::arrow;
use crate::base::diagnostic::{Code, Diagnostic, count_of};
use crate::base::span::Span;
use crate::model::print::print_kind;
use crate::model::tree::{
    ConstraintExpr, EntityId, EntityKind, Kind, ParamDecl, ParamId, SchemeExpr, TypeCon, TypeExpr,
    TypeExprForm,
};
use crate::model::typing::Param;

/// An index into `KindGroup::nodes`.
type KindId = usize;

const STAR: KindId = 0;

#[derive(Clone)]
enum KindNode {
    Unknown,
    Link(KindId),
    Star,
    Arrow(Rc<[KindId]>, KindId),
}

pub struct KindGroup {
    nodes: Vec<KindNode>,
    params: Vec<ParamDecl>,
    open: HashMap<ParamId, KindId>,
}

impl Default for KindGroup {
    fn default() -> Self {
        Self {
            nodes: vec![KindNode::Star],
            params: Vec::new(),
            open: HashMap::new(),
        }
    }
}

impl KindGroup {
    fn add(&mut self, node: KindNode) -> KindId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn add_kind(&mut self, kind: &Kind) -> KindId {
        let Kind::Arrow(params, result) = kind else {
            return STAR;
        };
        let params = params.iter().map(|param| self.add_kind(param)).collect();
        let result = self.add_kind(result);
        self.add(KindNode::Arrow(params, result))
    }

    pub fn add_params(&mut self, params: &[ParamDecl]) {
        for param in params {
            let kind = match &param.kind {
                Some(kind) => self.add_kind(kind),
                None => self.add(KindNode::Unknown),
            };
            self.params.push(param.clone());
            self.open.insert(param.id, kind);
        }
    }

    fn find(&mut self, kind: KindId) -> KindId {
        let KindNode::Link(next) = self.nodes[kind] else {
            return kind;
        };
        let end = self.find(next);
        self.nodes[kind] = KindNode::Link(end);
        end
    }

    fn view(&mut self, kind: KindId) -> KindNode {
        let kind = self.find(kind);
        self.nodes[kind].clone()
    }

    /// The kind that is left of an arrow once it has `count` arguments.
    fn remainder(&mut self, count: usize, params: &[KindId], result: KindId) -> KindId {
        if count < params.len() {
            return self.add(KindNode::Arrow(params[count..].into(), result));
        }
        result
    }

    /// The kinds of all the arguments that a type of this kind is known to take, and then what it
    /// gives.
    fn uncurry(&mut self, kind: KindId) -> (Vec<KindId>, KindId) {
        let KindNode::Arrow(params, result) = self.view(kind) else {
            return (Vec::new(), self.find(kind));
        };
        let (more, last) = self.uncurry(result);
        ([&params[..], &more].concat(), last)
    }

    /// Takes the nodes of `kind` from `budget`. Fails if they run out, or if `unknown` is one.
    fn fits(&mut self, unknown: Option<KindId>, kind: KindId, budget: &mut u32) -> bool {
        if *budget == 0 || Some(self.find(kind)) == unknown {
            return false;
        }
        *budget -= 1;
        let KindNode::Arrow(params, result) = self.view(kind) else {
            return true;
        };
        let mut parts = params.iter().chain([&result]);
        parts.all(|&part| self.fits(unknown, part, budget))
    }

    fn unify(&mut self, left: KindId, right: KindId, budget: &mut u32) -> bool {
        let (left, right) = (self.find(left), self.find(right));
        match (self.view(left), self.view(right)) {
            _ if left == right => true,
            (KindNode::Unknown, _) => {
                let fits = self.fits(Some(left), right, budget);
                if fits {
                    self.nodes[left] = KindNode::Link(right);
                }
                fits
            }
            (_, KindNode::Unknown) => self.unify(right, left, budget),
            (KindNode::Arrow(lefts, left), KindNode::Arrow(rights, right)) if *budget > 0 => {
                *budget -= 1;
                let mut pairs = lefts.iter().zip(rights.iter());
                let count = pairs.len();
                if !pairs.all(|(&left, &right)| self.unify(left, right, budget)) {
                    return false;
                }
                let left = self.remainder(count, &lefts, left);
                let right = self.remainder(count, &rights, right);
                self.unify(left, right, budget)
            }
            _ => false,
        }
    }

    fn build(&mut self, kind: KindId) -> Kind {
        let (params, _) = self.uncurry(kind);
        arrow(params.iter().map(|&param| self.build(param)).collect())
    }

    /// `None` if it is past the limit.
    fn settle(&mut self, kind: KindId) -> Option<Kind> {
        let mut budget = MOST_KIND_NODES;
        self.fits(None, kind, &mut budget).then(|| self.build(kind))
    }

    fn show(&mut self, kind: KindId) -> String {
        self.settle(kind)
            .map_or_else(|| "...".into(), |kind| print_kind(&kind))
    }
}

/// The largest printed form of a kind.
const MOST_KIND_NODES: u32 = 10_000;

fn kind_too_large(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Limit, span, "this kind is too large")
        .with_note(format!("a kind may have at most {MOST_KIND_NODES} parts"))
}

fn declared(ty: &TypeExpr) -> Option<EntityId> {
    match ty.form {
        TypeExprForm::Con(TypeCon::Declared(id)) => Some(id),
        _ => None,
    }
}

impl Checker<'_> {
    fn final_kind(&mut self, group: &mut KindGroup, decl: &ParamDecl) -> Kind {
        group.settle(group.open[&decl.id]).unwrap_or_else(|| {
            self.faults.diagnostics.push(kind_too_large(decl.span));
            Kind::Star
        })
    }

    /// The parameters belong to the scope that opens next.
    pub fn close_kinds(&mut self, mut group: KindGroup) {
        for decl in std::mem::take(&mut group.params) {
            let kind = self.final_kind(&mut group, &decl);
            let (id, name) = (decl.id, decl.name);
            let rigid = Node::Rigid(self.scopes.depth + 1, Rc::new(Param { id, name, kind }));
            self.findings.params[id.0 as usize] = self.store.add(rigid);
        }
    }

    /// The parameters are the holes of an annotation, and become variables to solve.
    pub fn close_holes(&mut self, mut group: KindGroup) {
        for decl in std::mem::take(&mut group.params) {
            let kind = self.final_kind(&mut group, &decl);
            self.findings.params[decl.id.0 as usize] = self.fresh_of_kind(kind, decl.span);
        }
    }

    fn param_kind(&mut self, group: &mut KindGroup, id: ParamId) -> KindId {
        match (
            group.open.get(&id),
            self.store.node(self.findings.params[id.0 as usize]),
        ) {
            (Some(&kind), _) => kind,
            (None, Node::Rigid(_, param)) => group.add_kind(&param.kind),
            (None, _) => group.add(KindNode::Unknown),
        }
    }

    /// The kinds of the parameters of a type or class; `None` if its declaration is faulty.
    fn declared_kinds(&mut self, group: &mut KindGroup, id: EntityId) -> Option<Rc<[KindId]>> {
        let decls = match &self.entity(id).kind {
            EntityKind::Type(decl) => &decl.params,
            EntityKind::Class(class) => &class.params,
            _ => return None,
        };
        if id.module == self.module {
            let kind = |decl: &ParamDecl| self.param_kind(group, decl.id);
            return Some(decls.iter().map(kind).collect());
        }
        let poly = self.declaration(id);
        let kind = |&param| group.add_kind(&self.param(param).kind);
        Some(poly.params.iter().map(kind).collect())
    }

    /// `None` after a fault.
    pub fn infer_kind(&mut self, group: &mut KindGroup, ty: &TypeExpr) -> Option<KindId> {
        match &ty.form {
            TypeExprForm::Param(id) => Some(self.param_kind(group, *id)),
            TypeExprForm::Con(TypeCon::Declared(id)) => {
                let params = self.declared_kinds(group, *id)?;
                if params.is_empty() {
                    return Some(STAR);
                }
                Some(group.add(KindNode::Arrow(params, STAR)))
            }
            TypeExprForm::Con(TypeCon::Dyn(class)) => {
                self.check_packable(*class, ty.span).then_some(STAR)
            }
            TypeExprForm::Con(con) => Some(group.add_kind(&self.kind_of_con(*con))),
            TypeExprForm::Apply(head, args) => self.applied_kind(group, head, args, ty.span),
            TypeExprForm::Hole(decl) => {
                group.add_params(std::slice::from_ref(decl));
                Some(self.param_kind(group, decl.id))
            }
            TypeExprForm::Invalid => None,
        }
    }

    /// A type may be given only its first arguments.
    fn applied_kind(
        &mut self,
        group: &mut KindGroup,
        head: &TypeExpr,
        args: &[TypeExpr],
        span: Span,
    ) -> Option<KindId> {
        let kind = self.infer_kind(group, head)?;
        let (known, last) = group.uncurry(kind);
        if known.len() < args.len() && matches!(group.nodes[last], KindNode::Unknown) {
            let more = (known.len()..args.len())
                .map(|_| group.add(KindNode::Unknown))
                .collect();
            let result = group.add(KindNode::Unknown);
            group.nodes[last] = KindNode::Arrow(more, result);
        }
        let (params, result) = group.uncurry(kind);
        let taken = &params[..args.len().min(params.len())];
        self.check_arguments(group, declared(head), taken, args, span)
            .then(|| group.remainder(args.len(), &params, result))
    }

    fn wrong_count(
        &self,
        subject: Option<EntityId>,
        taken: usize,
        given: usize,
        span: Span,
    ) -> Diagnostic {
        let subject = match subject {
            Some(id) => format!("`{}`", self.entity(id).name),
            None => "this type".into(),
        };
        let taken = count_of(taken, "type argument");
        Diagnostic::new(
            Code::Kind,
            span,
            format!("{subject} takes {taken}, but is given {given}"),
        )
    }

    fn check_arguments(
        &mut self,
        group: &mut KindGroup,
        subject: Option<EntityId>,
        params: &[KindId],
        args: &[TypeExpr],
        span: Span,
    ) -> bool {
        if params.len() != args.len() {
            let fault = self.wrong_count(subject, params.len(), args.len(), span);
            self.faults.diagnostics.push(fault);
            return false;
        }
        let mut fine = true;
        for (arg, &param) in args.iter().zip(params) {
            fine &= self.check_kind(group, arg, param);
        }
        fine
    }

    fn check_kind(&mut self, group: &mut KindGroup, ty: &TypeExpr, expected: KindId) -> bool {
        let Some(found) = self.infer_kind(group, ty) else {
            return false;
        };
        let mut budget = MOST_KIND_NODES;
        if group.unify(expected, found, &mut budget) {
            return true;
        }
        let (wanted, shown) = (group.show(expected), group.show(found));
        let mismatch = |message| Diagnostic::new(Code::Kind, ty.span, message);
        let plain = mismatch(format!(
            "expected a type of kind `{wanted}`, found one of kind `{shown}`"
        ));
        let diagnostic = match (group.view(expected), group.view(found)) {
            _ if budget == 0 => kind_too_large(ty.span),
            (KindNode::Unknown, _) | (_, KindNode::Unknown) => {
                mismatch("the kind of this type would have to contain itself".into())
            }
            (KindNode::Star, KindNode::Arrow(..)) => {
                let missing = group.uncurry(found).0.len();
                match &ty.form {
                    TypeExprForm::Apply(head, args) => {
                        self.wrong_count(declared(head), args.len() + missing, args.len(), ty.span)
                    }
                    _ => plain.with_help(format!(
                        "apply it to {}",
                        count_of(missing, "type argument")
                    )),
                }
            }
            _ => plain,
        };
        self.faults.diagnostics.push(diagnostic);
        false
    }

    /// This and the next two say whether their subject is free of faults.
    pub fn check_type_kind(&mut self, group: &mut KindGroup, ty: &TypeExpr) -> bool {
        self.check_kind(group, ty, STAR)
    }

    pub fn check_context_kinds(
        &mut self,
        group: &mut KindGroup,
        context: &[ConstraintExpr],
    ) -> bool {
        let mut fine = true;
        for ConstraintExpr { span, class, args } in context {
            fine &= self.declared_kinds(group, *class).is_some_and(|params| {
                self.check_arguments(group, Some(*class), &params, args, *span)
            });
        }
        fine
    }

    pub fn check_scheme_kinds(&mut self, group: &mut KindGroup, scheme: &SchemeExpr) -> bool {
        group.add_params(&scheme.params);
        let body = self.check_type_kind(group, &scheme.body);
        self.check_context_kinds(group, &scheme.context) && body
    }
}
