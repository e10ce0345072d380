//! Turns the state of inference into a `Typing`. Unsolved variables become `unit`.
//!
//! Types keep their sharing. A declaration whose type is broken becomes `EntityType::Invalid`.

use std::rc::Rc;

use super::context::{Checker, FunctionType};
use super::poly::{Arguments, Goal, Poly, Proof};
use super::store::{BROKEN, MOST_TYPE_NODES, Node, Ty};
use crate::base::span::Span;
use crate::model::tree::{EntityKind, TypeCon};
use crate::model::typing::{
    Application, ClassType, Constraint, EntityType, Evidence, Given, GivenId, InstanceType,
    Instantiation, Param, Scheme, Type, Typing,
};

struct Exporter<'c, 'p> {
    checker: &'c mut Checker<'p>,
    /// By node: its type, and the size of the printed form up to just past the limit.
    done: Vec<Option<(Type, u32)>>,
    too_large: bool,
}

impl Exporter<'_, '_> {
    fn export_sized(&mut self, ty: Ty) -> (Type, u32) {
        let ty = self.checker.store.find(ty);
        if let Some(done) = &self.done[ty.0 as usize] {
            return done.clone();
        }
        let done = match self.checker.store.view(ty) {
            Node::Rigid(_, param) => (Type::Param(param.id), 1),
            Node::Con(con) => (Type::Con(con), 1),
            Node::Unsolved(..) | Node::Broken | Node::Link(_) => (Type::Con(TypeCon::Tuple(0)), 1),
            Node::Apply(head, parts) => {
                let (head, parts) = self.checker.store.spine(head, parts);
                let (head, mut size) = self.export_sized(head);
                let mut args = Vec::new();
                for &part in parts.iter() {
                    let (arg, more) = self.export_sized(part);
                    args.push(arg);
                    size = (size + more).min(MOST_TYPE_NODES + 1);
                }
                self.too_large |= size > MOST_TYPE_NODES;
                (Type::Apply(Rc::new(Application { head, args })), size)
            }
        };
        self.done[ty.0 as usize] = Some(done.clone());
        done
    }

    /// Blames `span` if the first type past the limit has just been exported.
    fn check_size(&mut self, span: Option<Span>) {
        if let Some(span) = span.filter(|_| self.too_large) {
            self.checker.report_size(span);
        }
    }

    fn export_types(&mut self, types: &[Ty]) -> Vec<Type> {
        types.iter().map(|&ty| self.export_sized(ty).0).collect()
    }

    fn export_goal(&mut self, goal: &Goal) -> Constraint {
        Constraint {
            class: goal.class,
            args: self.export_types(&goal.args),
        }
    }

    fn export_scheme(&mut self, poly: &Poly) -> Scheme {
        let param = |&param| Param::clone(&self.checker.param(param));
        let params = poly.params.iter().map(param).collect();
        let mut givens = Vec::new();
        for premise in &poly.premises {
            let constraint = self.export_goal(&premise.goal);
            givens.push(Given {
                id: premise.id,
                constraint,
            });
        }
        let body = self.export_sized(poly.body).0;
        Scheme {
            params,
            givens,
            body,
        }
    }

    fn export_proof(&mut self, proof: &Proof) -> Evidence {
        match proof {
            // The module has an error, so nothing will read this.
            Proof::Missing => Evidence::Given(GivenId(0)),
            Proof::Given(id) => Evidence::Given(*id),
            Proof::Packed(id) => Evidence::Packed(*id),
            Proof::Superclass(inner, index) => {
                Evidence::Superclass(Rc::new(self.export_proof(inner)), *index)
            }
            Proof::Instance(id, arguments) => {
                Evidence::Instance(*id, Rc::new(self.export_arguments(arguments)))
            }
        }
    }

    fn export_arguments(&mut self, arguments: &Arguments) -> Instantiation {
        Instantiation {
            types: self.export_types(&arguments.types),
            evidence: arguments
                .proofs
                .iter()
                .map(|proof| self.export_proof(proof))
                .collect(),
        }
    }

    /// `superclasses` is the evidence for those of an instance.
    fn export_entity(
        &mut self,
        kind: &EntityKind,
        poly: &Poly,
        superclasses: Vec<Evidence>,
    ) -> EntityType {
        let mut types = vec![poly.body];
        poly.premises
            .iter()
            .for_each(|premise| types.extend(premise.goal.args.iter()));
        let survey = self.checker.store.survey(&types);
        if survey.broken || survey.too_large {
            return EntityType::Invalid;
        }
        let scheme = self.export_scheme(poly);
        match kind {
            EntityKind::Type(_) => EntityType::Type(scheme.params),
            EntityKind::Class(_) => EntityType::Class(ClassType {
                params: scheme.params,
                superclasses: scheme
                    .givens
                    .into_iter()
                    .map(|given| given.constraint)
                    .collect(),
            }),
            EntityKind::Instance(instance) => EntityType::Instance(InstanceType {
                params: scheme.params,
                givens: scheme.givens,
                head: Constraint {
                    class: instance.head.class,
                    args: self.export_types(&poly.head),
                },
                superclasses,
            }),
            _ => EntityType::Value(Rc::new(scheme)),
        }
    }
}

pub fn export_typing(checker: &mut Checker) -> Typing {
    let tree = checker.tree;
    let sites = std::mem::take(&mut checker.findings.sites);
    let done = vec![None; checker.store.count()];
    let mut exporter = Exporter {
        checker,
        done,
        too_large: false,
    };
    let mut typing = Typing::default();
    for (index, site) in sites.iter().enumerate() {
        typing.sites.push(exporter.export_arguments(site));
        exporter.check_size(exporter.checker.findings.site_spans[index]);
    }
    for (index, binder) in tree.variables.iter().enumerate() {
        let ty = exporter.checker.findings.variables[index];
        typing.variables.push(exporter.export_sized(ty).0);
        exporter.check_size(Some(binder.span));
    }
    for index in 0..tree.function_count as usize {
        let poly = exporter.checker.function_poly(index);
        typing
            .functions
            .push(Rc::new(exporter.export_scheme(&poly)));
    }
    let mut instance_sites = typing.sites.split_off(tree.site_count as usize).into_iter();
    for (index, entity) in tree.entities.iter().enumerate() {
        let poly = match &entity.kind {
            EntityKind::Function(function) | EntityKind::Macro(function) => {
                exporter.checker.function_poly(function.id.0 as usize)
            }
            _ => exporter.checker.declaration(exporter.checker.own(index)),
        };
        let site = match entity.kind {
            EntityKind::Instance(_) => instance_sites.next(),
            _ => None,
        };
        let superclasses = site.unwrap_or_default().evidence;
        typing
            .entities
            .push(exporter.export_entity(&entity.kind, &poly, superclasses));
        exporter.check_size(Some(entity.span));
    }
    typing
}

impl Checker<'_> {
    /// A function that stood in a faulty form has never been typed.
    fn function_poly(&self, index: usize) -> Rc<Poly> {
        match &self.findings.functions[index] {
            FunctionType::Known(poly) => Rc::clone(poly),
            _ => Rc::new(Poly::mono(BROKEN)),
        }
    }
}
