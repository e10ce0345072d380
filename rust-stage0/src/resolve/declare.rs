//! Resolve scopes.
//!
//! In: the expanded forms of a module, and the table of its imports.
//! Out: the core tree, and the finished table. Every declaration first gets its name, so that
//! their order does not matter. Then each is checked for its shape and defined.

use super::define::{constructor_of, declaration_shape};
use super::expr::split_head;
use super::resolver::{Declaration, Exits, Resolver, Sort};
use crate::base::diagnostic::Diagnostic;
use crate::base::hash::stable_hash;
use crate::base::scope::Scope;
use crate::model::program::Program;
use crate::model::tree::*;
use crate::modules::header::malformed_import;
use crate::modules::table::Table;
use crate::read::sexp::Sexp;
use crate::syntax::form::{Form, Shape};
use crate::syntax::position::Position;

pub struct Resolved {
    pub tree: Tree,
    /// False if a fault left so little of a declaration that inference would report its absence.
    pub typeable: bool,
}

#[derive(Default)]
struct Outline<'a> {
    /// These are defined first, since each use is replaced by the body.
    aliases: Vec<Declaration<'a>>,
    /// These come next, since expressions and patterns need the labels of their fields.
    types: Vec<Declaration<'a>>,
    declarations: Vec<Declaration<'a>>,
    /// These are defined last, since they need the methods of their classes.
    instances: Vec<Declaration<'a>>,
    expressions: Vec<&'a Form>,
    /// The `begin` forms.
    groups: Vec<&'a Form>,
}

pub fn resolve_module(
    program: &Program,
    path: &str,
    forms: &[Form],
    table: &mut Table,
    diagnostics: &mut Vec<Diagnostic>,
) -> Resolved {
    let mut typeable = table.lost.is_empty();
    let mut resolver = Resolver {
        program,
        path_hash: stable_hash(path.as_bytes()),
        table,
        diagnostics,
        tree: Tree::default(),
        sorts: Vec::new(),
        locals: Scope::default(),
        pending: Scope::default(),
        hidden_entities: Vec::new(),
        exits: Exits::default(),
        holes: false,
        damaged: false,
        blind: false,
        type_head: None,
    };
    let mut outline = Outline::default();
    for form in forms {
        resolver.declare(form, &mut outline);
    }
    typeable &= !resolver.table.incomplete;
    let aliases = resolver.order_aliases(&outline.aliases);
    typeable &= aliases.len() == outline.aliases.len();
    let others = [&outline.types, &outline.declarations, &outline.instances];
    for declaration in aliases.into_iter().chain(others.into_iter().flatten()) {
        resolver.begin_declaration();
        let index = declaration.id.index as usize;
        resolver.type_head = (resolver.sorts[index] == Sort::Type).then_some(declaration.id);
        let kind = resolver.define(declaration).filter(|_| !resolver.damaged);
        let lost = resolver
            .table
            .lost
            .contains(&resolver.tree.entities[index].name);
        typeable &=
            (kind.is_some() && !lost) || matches!(resolver.sorts[index], Sort::Value | Sort::Macro);
        resolver.tree.entities[index].kind = kind.unwrap_or(EntityKind::Invalid);
    }
    for form in outline.expressions {
        resolver.begin_declaration();
        let expr = resolver.expr(form);
        if !resolver.damaged {
            resolver.tree.expressions.push(expr);
        }
    }
    resolver.begin_declaration();
    for form in outline.groups {
        resolver.note_hidden_calls(form);
    }
    resolver.report_hidden_entities();
    Resolved {
        tree: resolver.tree,
        typeable,
    }
}

impl Resolver<'_> {
    fn begin_declaration(&mut self) {
        self.locals.leave(0);
        self.damaged = false;
        self.blind = false;
        self.type_head = None;
    }

    fn declare<'f>(&mut self, form: &'f Form, outline: &mut Outline<'f>) {
        let sort = match form.keyword() {
            "function" | "transparent-function" | "c-function" | "builtin-op" => Sort::Value,
            "macro" => Sort::Macro,
            "data" | "value-data" | "c-data" | "builtin-type" | "type-alias" => Sort::Type,
            "class" | "sealed-class" => Sort::Class,
            "instance" => Sort::Instance,
            "begin" => {
                outline.groups.push(form);
                return form
                    .operands()
                    .iter()
                    .for_each(|it| self.declare(it, outline));
            }
            "import" | "export" | "no-implicit-std" => return self.check_header_form(form),
            _ => {
                self.table.incomplete |= matches!(form.shape, Shape::Failed);
                return outline.expressions.push(form);
            }
        };
        let Some((head, rest)) = form.operands().split_first() else {
            return self.malformed(form, declaration_shape(form.keyword()));
        };
        let name = match sort {
            Sort::Value | Sort::Macro => split_head(head).name,
            Sort::Instance => head,
            _ => head.items().first().unwrap_or(head),
        };
        let Some(id) = self.declare_name(name, sort, "a declaration") else {
            return;
        };
        let mut members = Vec::new();
        for part in rest {
            members.extend(self.declare_member(sort, part).map(|id| (id, part)));
        }
        let list = match sort {
            Sort::Type if form.keyword() == "type-alias" => &mut outline.aliases,
            Sort::Type => &mut outline.types,
            Sort::Instance => &mut outline.instances,
            _ => &mut outline.declarations,
        };
        list.push(Declaration { form, id, members });
    }

    /// The loader has acted on those that count. The others only have to be well formed.
    fn check_header_form(&mut self, form: &Form) {
        match (form.keyword(), form.operands().first()) {
            ("import", path) if !matches!(path.and_then(Form::sexp), Some(Sexp::String(_))) => {
                self.diagnostics
                    .push(malformed_import(path.unwrap_or(form).span));
            }
            ("no-implicit-std", Some(_)) => self.malformed(form, "(no-implicit-std)"),
            _ => {}
        }
    }

    fn declare_member(&mut self, owner: Sort, form: &Form) -> Option<EntityId> {
        match (owner, form.position) {
            (Sort::Type, Position::Applied | Position::BuiltinConstructor) => {
                let constructor = constructor_of(form);
                self.declare_name(
                    constructor.items().first().unwrap_or(constructor),
                    Sort::Constructor,
                    "a constructor",
                )
            }
            (Sort::Class, Position::Method) => {
                let head = self.method_head(form);
                self.table.incomplete |= head.is_none();
                self.declare_name(head?.name, Sort::Value, "a method")
            }
            _ => None,
        }
    }

    fn declare_name(&mut self, form: &Form, sort: Sort, what: &str) -> Option<EntityId> {
        let Some(Binder { name, span, .. }) = self.binder(form, what) else {
            self.table.incomplete = true;
            return None;
        };
        let id = EntityId {
            module: self.program.next_id(),
            index: self.sorts.len() as u32,
        };
        self.table.declare(name.clone(), id, span, self.diagnostics);
        self.sorts.push(sort);
        self.tree.entities.push(Entity {
            name,
            span,
            kind: EntityKind::Invalid,
        });
        Some(id)
    }
}
