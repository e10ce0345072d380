//! Gives each written declaration its scheme, checking kinds group by group.
//!
//! A declaration with a fault gets the body `BROKEN`.

use std::rc::Rc;

use super::context::{Checker, FunctionType};
use super::kinds::KindGroup;
use super::poly::{Goal, Poly, Premise};
use super::store::{BROKEN, Node, Ty, UNIT};
use crate::base::components::components;
use crate::base::diagnostic::count_of;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::tree::{
    Alias, Class, ConstraintExpr, EntityId, EntityKind, Function, Instance, ParamDecl, SchemeExpr,
    TypeCon, TypeDecl, TypeExpr, TypeExprForm, TypeForm,
};

pub fn describe_params(function: &Function) -> String {
    match &function.params {
        Some(params) => count_of(params.len(), "parameter"),
        None => "no parameter list".into(),
    }
}

impl<'p> Checker<'p> {
    fn convert_type(&mut self, ty: &TypeExpr) -> Ty {
        match &ty.form {
            TypeExprForm::Param(id) => self.findings.params[id.0 as usize],
            TypeExprForm::Con(con) => self.store.add(Node::Con(*con)),
            TypeExprForm::Apply(head, args) => {
                let node = Node::Apply(self.convert_type(head), self.convert_types(args));
                self.store.add(node)
            }
            TypeExprForm::Hole(decl) => self.findings.params[decl.id.0 as usize],
            TypeExprForm::Invalid => BROKEN,
        }
    }

    fn convert_types(&mut self, types: &[TypeExpr]) -> Rc<[Ty]> {
        types.iter().map(|ty| self.convert_type(ty)).collect()
    }

    fn convert_params(&self, params: &[ParamDecl]) -> Vec<Ty> {
        let rigid = |param: &ParamDecl| self.findings.params[param.id.0 as usize];
        params.iter().map(rigid).collect()
    }

    fn convert_context(&mut self, context: &[ConstraintExpr]) -> Vec<Premise> {
        let convert = |constraint: &ConstraintExpr| {
            let (class, args) = (constraint.class, self.convert_types(&constraint.args));
            self.premise(Goal { class, args })
        };
        context.iter().map(convert).collect()
    }

    fn convert_scheme(&mut self, scheme: &SchemeExpr, fine: bool) -> Poly {
        if !fine {
            return Poly::mono(BROKEN);
        }
        let params = self.convert_params(&scheme.params);
        let premises = self.convert_context(&scheme.context);
        Poly::new(params, premises, self.convert_type(&scheme.body))
    }

    pub fn declare_annotation(&mut self, ty: &TypeExpr) -> Ty {
        let mut group = KindGroup::default();
        if !self.check_type_kind(&mut group, ty) {
            return BROKEN;
        }
        self.close_holes(group);
        self.convert_type(ty)
    }

    pub fn declare_scheme(&mut self, scheme: &'p SchemeExpr) -> Rc<Poly> {
        let mut group = KindGroup::default();
        let fine = self.check_scheme_kinds(&mut group, scheme);
        self.close_kinds(group);
        Rc::new(self.convert_scheme(scheme, fine))
    }

    /// Its uses are gone. This finds the faults of one that has none, and serves dumps and tools.
    pub fn declare_alias(&mut self, id: EntityId, alias: &Alias) {
        let mut group = KindGroup::default();
        group.add_params(&alias.params);
        let fine = self.infer_kind(&mut group, &alias.body).is_some();
        self.close_kinds(group);
        if fine {
            let params = self.convert_params(&alias.params);
            let poly = Poly::new(params, Vec::new(), self.convert_type(&alias.body));
            self.declared.insert(id, Rc::new(poly));
        }
    }

    /// Adds `id` to `edges` if this module declares it.
    fn note_edge(&self, id: EntityId, edges: &mut Vec<usize>) {
        if id.module == self.module {
            edges.push(id.index as usize);
        }
    }

    fn note_mentions(&self, ty: &TypeExpr, edges: &mut Vec<usize>) {
        match &ty.form {
            TypeExprForm::Con(TypeCon::Declared(id)) => self.note_edge(*id, edges),
            TypeExprForm::Apply(head, args) => {
                self.note_mentions(head, edges);
                args.iter().for_each(|arg| self.note_mentions(arg, edges));
            }
            TypeExprForm::Param(_)
            | TypeExprForm::Con(_)
            | TypeExprForm::Hole(_)
            | TypeExprForm::Invalid => {}
        }
    }

    /// `None` for a constructor without parentheses.
    pub fn fields_of(&self, constructor: EntityId) -> Option<&'p [TypeExpr]> {
        match &self.entity(constructor).kind {
            EntityKind::Constructor(constructor) => constructor.fields.as_deref(),
            _ => None,
        }
    }

    pub fn method_of(&self, method: EntityId) -> Option<&'p Function> {
        match &self.entity(method).kind {
            EntityKind::Method { function, .. } => Some(function),
            _ => None,
        }
    }

    /// Returns the constructors that are free of faults.
    fn check_field_kinds(&mut self, group: &mut KindGroup, decl: &TypeDecl) -> Vec<EntityId> {
        let mut sound = Vec::new();
        for &constructor in &decl.constructors {
            let mut fine = !self.is_invalid(constructor);
            for field in self.fields_of(constructor).unwrap_or_default() {
                fine &= self.check_type_kind(group, field);
            }
            if fine {
                sound.push(constructor);
            }
        }
        sound
    }

    fn declare_type(&mut self, id: EntityId, decl: &TypeDecl, constructors: &[EntityId]) {
        let params = self.convert_params(&decl.params);
        let result = self.store.apply(TypeCon::Declared(id), &params);
        for &constructor in constructors {
            let body = match self.fields_of(constructor) {
                Some(fields) => {
                    let fields = self.convert_types(fields);
                    self.store.function(&fields, result)
                }
                None => result,
            };
            let poly = Poly::new(params.clone(), Vec::new(), body);
            self.declared.insert(constructor, Rc::new(poly));
        }
        let poly = Poly::new(params, Vec::new(), UNIT);
        self.declared.insert(id, Rc::new(poly));
    }

    pub fn declare_types(&mut self) {
        let entities = &self.tree.entities;
        let mut edges = vec![Vec::new(); entities.len()];
        let mut primitives = Vec::new();
        let mut data = vec![None; entities.len()];
        for (index, entity) in entities.iter().enumerate() {
            let EntityKind::Type(decl) = &entity.kind else {
                continue;
            };
            if let TypeForm::Builtin(_) = decl.form {
                let mut group = KindGroup::default();
                group.add_params(&decl.params);
                self.close_kinds(group);
                primitives.push((index, decl));
                continue;
            }
            data[index] = Some(decl);
            for &constructor in &decl.constructors {
                for field in self.fields_of(constructor).unwrap_or_default() {
                    self.note_mentions(field, &mut edges[index]);
                }
            }
        }
        for members in components(&edges) {
            let member = |&index: &usize| Some((index, data[index]?));
            let members: Vec<_> = members.iter().filter_map(member).collect();
            let mut group = KindGroup::default();
            for (_, decl) in &members {
                group.add_params(&decl.params);
            }
            self.declare_type_group(group, &members);
        }
        self.declare_type_group(KindGroup::default(), &primitives);
    }

    fn declare_type_group(&mut self, mut group: KindGroup, members: &[(usize, &TypeDecl)]) {
        let check = |(_, decl): &(usize, &TypeDecl)| self.check_field_kinds(&mut group, decl);
        let sound: Vec<_> = members.iter().map(check).collect();
        self.close_kinds(group);
        for (&(index, decl), constructors) in members.iter().zip(sound) {
            self.declare_type(self.own(index), decl, &constructors);
        }
    }

    fn method_schemes(&self, class: &Class) -> Vec<(EntityId, &'p SchemeExpr)> {
        let scheme = |&id: &EntityId| Some((id, self.method_of(id)?.scheme.as_ref()?));
        class.methods.iter().filter_map(scheme).collect()
    }

    /// Says for each entity whether it lies on a cycle of superclasses.
    fn find_superclass_cycles(&mut self, edges: &[Vec<usize>]) -> Vec<bool> {
        let mut cyclic = vec![false; edges.len()];
        for members in components(edges) {
            let first = members[0];
            if members.len() == 1 && !edges[first].contains(&first) {
                continue;
            }
            let entity = &self.tree.entities[first];
            let message = format!("the class `{}` is its own superclass", entity.name);
            let mut diagnostic = Diagnostic::new(Code::Instance, entity.span, message);
            for member in members {
                cyclic[member] = true;
                if member != first {
                    let span = self.tree.entities[member].span;
                    diagnostic = diagnostic.with_related(span, "the cycle goes through this class");
                }
            }
            self.faults.diagnostics.push(diagnostic);
        }
        cyclic
    }

    pub fn declare_classes(&mut self) {
        let entities = &self.tree.entities;
        let mut edges = vec![Vec::new(); entities.len()];
        let mut superclass_edges = edges.clone();
        let mut classes = vec![None; entities.len()];
        for (index, entity) in entities.iter().enumerate() {
            let EntityKind::Class(class) = &entity.kind else {
                continue;
            };
            classes[index] = Some(class);
            for superclass in &class.superclasses {
                self.note_edge(superclass.class, &mut edges[index]);
                self.note_edge(superclass.class, &mut superclass_edges[index]);
            }
            for (_, scheme) in self.method_schemes(class) {
                for constraint in &scheme.context {
                    self.note_edge(constraint.class, &mut edges[index]);
                }
            }
        }
        let cyclic = self.find_superclass_cycles(&superclass_edges);
        for members in components(&edges) {
            let member = |&index: &usize| Some((index, classes[index]?));
            let members: Vec<_> = members.iter().filter_map(member).collect();
            self.declare_class_group(&members, &cyclic);
        }
    }

    fn declare_class_group(&mut self, members: &[(usize, &'p Class)], cyclic: &[bool]) {
        let mut group = KindGroup::default();
        for (_, class) in members {
            group.add_params(&class.params);
        }
        let mut verdicts = Vec::new();
        for &(index, class) in members {
            let fine = self.check_context_kinds(&mut group, &class.superclasses) && !cyclic[index];
            let schemes = self.method_schemes(class);
            let check = |&(_, scheme): &(EntityId, _)| self.check_scheme_kinds(&mut group, scheme);
            verdicts.push((fine, schemes.iter().map(check).collect::<Vec<_>>()));
        }
        self.close_kinds(group);
        for (&(index, class), (fine, methods)) in members.iter().zip(verdicts) {
            self.declare_class(self.own(index), class, fine, &methods);
        }
    }

    fn declare_class(&mut self, id: EntityId, class: &Class, fine: bool, methods: &[bool]) {
        let mut poly = Poly::new(self.convert_params(&class.params), Vec::new(), UNIT);
        if fine {
            poly.premises = self.convert_context(&class.superclasses);
        } else {
            self.faults.lacks_superclasses = true;
        }
        let args = poly.params.as_slice().into();
        let constraint = self.premise(Goal { class: id, args });
        let context = Poly::new(poly.params.clone(), vec![constraint], UNIT);
        for ((method, scheme), &fine) in self.method_schemes(class).into_iter().zip(methods) {
            let own = self.convert_scheme(scheme, fine);
            self.declared.insert(method, nest(&context, own));
        }
        self.declared.insert(id, Rc::new(poly));
    }

    pub fn declare_instance(&mut self, id: EntityId, instance: &'p Instance) {
        let class = instance.head.class;
        let mut group = KindGroup::default();
        group.add_params(&instance.params);
        let mut fine = self.check_context_kinds(&mut group, std::slice::from_ref(&instance.head));
        fine &= self.check_context_kinds(&mut group, &instance.context);
        let mut verdicts = Vec::new();
        for (_, function) in &instance.methods {
            let scheme = function.scheme.as_ref();
            verdicts.push(scheme.is_none_or(|scheme| self.check_scheme_kinds(&mut group, scheme)));
        }
        self.close_kinds(group);
        let mut poly = Poly::mono(BROKEN);
        if fine {
            let premises = self.convert_context(&instance.context);
            poly = Poly::new(self.convert_params(&instance.params), premises, UNIT);
            poly.head = self.convert_types(&instance.head.args);
        }
        self.refuse_packed_instance(id, class, &poly.head);
        if class.module != self.module
            && matches!(&self.entity(class).kind, EntityKind::Class(class) if class.sealed)
        {
            let message = format!("the class `{}` is sealed", self.entity(class).name);
            self.faults.diagnostics.push(
                Diagnostic::new(Code::Instance, self.entity(id).span, message)
                    .with_note("only the module that declares it may give it instances"),
            );
        }
        for ((method, function), sound) in instance.methods.iter().zip(verdicts) {
            let own = if fine && sound {
                self.declare_instance_method(&poly.head, *method, function)
            } else {
                Poly::mono(BROKEN)
            };
            self.findings.functions[function.id.0 as usize] = FunctionType::Known(nest(&poly, own));
        }
        self.declared.insert(id, Rc::new(poly));
    }

    /// The class's scheme for the method at this head, less the class's own part.
    fn declare_instance_method(
        &mut self,
        head: &[Ty],
        method: EntityId,
        function: &Function,
    ) -> Poly {
        let general = self.declaration(method);
        let Some(declared) = self.method_of(method).filter(|_| general.body != BROKEN) else {
            return Poly::mono(BROKEN);
        };
        let fault = |message: String| {
            Diagnostic::new(Code::Type, function.span, message)
                .with_related(declared.span, "the class declares it here")
        };
        let name = &function.name;
        let (expected, found) = (describe_params(declared), describe_params(function));
        if expected != found {
            let message = format!("`{name}` has {expected} in its class, but {found} here");
            self.faults.diagnostics.push(fault(message));
            return Poly::mono(BROKEN);
        }
        let mut params = Vec::new();
        for &param in &general.params[head.len()..] {
            let (param, rigid) = (self.param(param), self.fresh());
            self.make_rigid(rigid, 1, param.name.clone(), param.kind.clone());
            params.push(rigid);
        }
        self.store
            .replace(&general.params, &[head, &params].concat());
        let mut premises = Vec::new();
        for premise in &general.premises[1..] {
            let goal = self.substitute_goal(&premise.goal);
            premises.push(self.premise(goal));
        }
        let expected = Poly::new(params, premises, self.store.substitute(general.body));
        let Some(scheme) = &function.scheme else {
            return expected;
        };
        let written = self.convert_scheme(scheme, true);
        if self.same_scheme(&expected, &written) {
            return written;
        }
        let diagnostic = fault(format!(
            "the signature of `{name}` differs from its class's"
        ))
        .with_label(format!("expected `{}`", self.show_scheme(&expected)))
        .with_note(format!("found `{}`", self.show_scheme(&written)));
        self.faults.diagnostics.push(diagnostic);
        Poly::mono(BROKEN)
    }

    fn same_scheme(&mut self, left: &Poly, right: &Poly) -> bool {
        let mut params = left.params.iter().zip(&right.params);
        let mut same = left.params.len() == right.params.len()
            && left.premises.len() == right.premises.len()
            && params.all(|(&left, &right)| self.param(left).kind == self.param(right).kind);
        self.store.replace(&left.params, &right.params);
        for (left, right) in left.premises.iter().zip(&right.premises) {
            let goal = self.substitute_goal(&left.goal);
            same &= self.same_goal(&goal, &right.goal);
        }
        let body = self.store.substitute(left.body);
        same && self.store.equal(body, right.body)
    }
}

/// The scheme of a method: the parameters and premises of its class or instance, then its own.
fn nest(outer: &Poly, own: Poly) -> Rc<Poly> {
    let params = [&outer.params[..], &own.params].concat();
    let premises = [&outer.premises[..], &own.premises].concat();
    Rc::new(Poly::new(params, premises, own.body))
}
