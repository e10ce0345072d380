//! The `resolved` and `typed` dumps. Twin of model/dump.llrl, which explains the notation.

use std::collections::{HashMap, HashSet};

use super::print::{Printer, print_dependency, print_kind};
use super::program::Program;
use super::tree::{
    ConstraintExpr, EntityId, EntityKind, Expr, ExprForm, Function, FunctionId, Literal, Manner,
    ModuleId, ParamDecl, ParamId, Pattern, PatternForm, SchemeExpr, SiteId, Tree, TypeExpr,
    TypeExprForm, TypeForm, VariableId,
};
use super::typing::{
    Constraint, EntityType, Evidence, Given, Instantiation, Param, Scheme, Type, Typing,
};
use crate::base::Name;
use crate::base::span::Span;
use crate::read::print::print_syntax;
use crate::read::sexp::{Location, Sexp, Syntax, node};

const MOST_INDENTATION: usize = 80;
const LONGEST_TYPE: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum TreeDump {
    Resolved,
    Typed,
}

/// Entities must be dumped in their order, since a type variable is named where it is declared.
pub struct Dumper<'a> {
    program: &'a Program,
    module: ModuleId,
    tree: &'a Tree,
    /// For `typed`.
    typing: Option<&'a Typing>,
    own_names: HashSet<&'a str>,
    param_names: HashMap<ParamId, Name>,
    function_names: HashMap<FunctionId, Name>,
    out: String,
}

/// Each text after a space.
fn spaced<T>(items: &[T], mut text_of: impl FnMut(&T) -> String) -> String {
    items
        .iter()
        .flat_map(|it| [" ".into(), text_of(it)])
        .collect()
}

fn givens_text(givens: &[Given]) -> String {
    spaced(givens, |given| format!("given#{}", given.id.0))
}

fn constraints(givens: &[Given]) -> Vec<Constraint> {
    givens.iter().map(|it| it.constraint.clone()).collect()
}

fn sexp_text(sexp: Sexp) -> String {
    print_syntax(&node(Location::GENERATED, sexp))
}

fn literal_text(literal: &Literal) -> String {
    match *literal {
        Literal::Integer {
            signed: false,
            bits,
            decimal: false,
        } => format!("#x{bits:x}"),
        Literal::Integer { signed, bits, .. } => sexp_text(Sexp::Integer { signed, bits }),
        Literal::Float(wide, narrow) => {
            let [shown, once, twice] =
                [wide, narrow.into(), (wide as f32).into()].map(|it| sexp_text(Sexp::Float(it)));
            if once == twice {
                shown
            } else {
                format!("{shown} or {once}")
            }
        }
        Literal::Bool(value) => sexp_text(Sexp::Bool(value)),
        Literal::Char(code) => sexp_text(Sexp::Char(code)),
        Literal::String(ref bytes) => sexp_text(Sexp::String(bytes.clone())),
    }
}

impl<'a> Dumper<'a> {
    pub fn new(program: &'a Program, id: ModuleId, kind: TreeDump) -> Self {
        let module = program.module(id);
        Self {
            program,
            module: id,
            tree: &module.tree,
            typing: (kind == TreeDump::Typed).then_some(&module.typing),
            own_names: module.tree.entities.iter().map(|it| &*it.name).collect(),
            param_names: HashMap::new(),
            function_names: HashMap::new(),
            out: String::new(),
        }
    }

    fn line(&mut self, depth: usize, content: &str, span: Span) {
        let line = self.program.sources.file(span.file).line(span.start);
        let indentation = " ".repeat((2 * depth).min(MOST_INDENTATION));
        self.out += &format!("{indentation}{content} @{line}\n");
    }

    // Names

    /// With its module, unless that is this one, or `builtin` and no other entity could be meant.
    fn entity_text(&self, id: EntityId) -> String {
        let name = &*self.program.entity(id).name;
        if id.module == self.module || (id.module == ModuleId(0) && !self.own_names.contains(name))
        {
            return name.into();
        }
        format!("{}:{name}", self.program.module(id.module).path)
    }

    fn variable_text(&self, id: VariableId) -> String {
        format!("{}'{}", self.tree.variables[id.0 as usize].name, id.0)
    }

    fn function_text(&self, id: FunctionId) -> String {
        format!(
            "{}#{}",
            self.function_names.get(&id).map_or("_", |it| it),
            id.0
        )
    }

    fn param_text(&self, id: ParamId) -> String {
        format!(
            "{}'{}",
            self.param_names.get(&id).map_or("_", |it| it),
            id.0
        )
    }

    fn print(&self, print: impl FnOnce(&Printer) -> String) -> String {
        print(&Printer {
            entity_name: &|id| self.entity_text(id),
            param_name: &|id| self.param_text(id),
            limit: LONGEST_TYPE,
        })
    }

    // Types as they are written

    fn declare_text(&mut self, param: &ParamDecl) -> String {
        self.param_names.insert(param.id, param.name.clone());
        match &param.kind {
            None => self.param_text(param.id),
            Some(kind) => format!("({} {})", self.param_text(param.id), print_kind(kind)),
        }
    }

    fn forall_text(&mut self, params: &[ParamDecl]) -> String {
        match params {
            [] => String::new(),
            _ => format!("(forall{}) ", spaced(params, |it| self.declare_text(it))),
        }
    }

    fn written_text(&mut self, ty: &TypeExpr) -> String {
        match &ty.form {
            TypeExprForm::Param(id) => self.param_text(*id),
            TypeExprForm::Con(con) => self.type_text(&Type::Con(*con)),
            TypeExprForm::Apply(head, args) => {
                let head = self.written_text(head);
                format!("({head}{})", spaced(args, |it| self.written_text(it)))
            }
            TypeExprForm::Hole(param) => self.declare_text(param),
            TypeExprForm::Invalid => "#<invalid>".into(),
        }
    }

    fn constraint_text(&mut self, constraint: &ConstraintExpr) -> String {
        let args = spaced(&constraint.args, |it| self.written_text(it));
        format!("({}{args})", self.entity_text(constraint.class))
    }

    fn where_text(&mut self, context: &[ConstraintExpr]) -> String {
        match context {
            [] => String::new(),
            _ => format!(" (where{})", spaced(context, |it| self.constraint_text(it))),
        }
    }

    fn signature_text(&mut self, scheme: &SchemeExpr) -> String {
        let forall = self.forall_text(&scheme.params);
        let body = self.written_text(&scheme.body);
        format!(" {{{forall}{body}{}}}", self.where_text(&scheme.context))
    }

    // Types as they are inferred

    fn name_params(&mut self, params: &[Param]) {
        self.param_names
            .extend(params.iter().map(|it| (it.id, it.name.clone())));
    }

    fn type_text(&self, ty: &Type) -> String {
        self.print(|printer| printer.print_type(ty))
    }

    fn scheme_text(&mut self, scheme: &Scheme) -> String {
        self.name_params(&scheme.params);
        let (body, context) = (self.type_text(&scheme.body), constraints(&scheme.givens));
        let text = self.print(|printer| printer.qualify(&scheme.params, &body, &context));
        format!(" {{{text}}}{}", givens_text(&scheme.givens))
    }

    fn write_evidence(&self, out: &mut String, evidence: &Evidence) {
        match evidence {
            Evidence::Given(id) => *out += &format!("given#{}", id.0),
            Evidence::Packed(id) => *out += &format!("(packed {})", self.entity_text(*id)),
            Evidence::Superclass(inner, index) => {
                *out += &format!("(superclass {index} ");
                self.write_evidence(out, inner);
                out.push(')');
            }
            Evidence::Instance(id, instantiation) => {
                *out += &format!("({}", self.entity_text(*id));
                self.write_instantiation(out, instantiation);
                out.push(')');
            }
        }
    }

    fn write_instantiation(&self, out: &mut String, instantiation: &Instantiation) {
        if out.len() > LONGEST_TYPE {
            return *out += " ...";
        }
        for ty in &instantiation.types {
            *out += &format!(" {{{}}}", self.type_text(ty));
        }
        for proof in &instantiation.evidence {
            out.push(' ');
            self.write_evidence(out, proof);
        }
    }

    fn instantiation_text(&self, instantiation: &Instantiation) -> String {
        let mut out = String::new();
        self.write_instantiation(&mut out, instantiation);
        out
    }

    fn site_text(&self, site: SiteId) -> String {
        match self.typing {
            None => format!(" #{}", site.0),
            Some(typing) => self.instantiation_text(&typing.sites[site.0 as usize]),
        }
    }

    fn binder_text(&self, id: VariableId) -> String {
        let name = self.variable_text(id);
        match self.typing {
            None => name,
            Some(it) => format!(
                "{name} {{{}}}",
                self.type_text(&it.variables[id.0 as usize])
            ),
        }
    }

    // Expressions

    fn quote_text(&self, datum: &Syntax) -> String {
        if let Sexp::Use(captured) = datum.sexp
            && let Some(id) = self.program.captured_entity(captured)
        {
            return format!("\\{}", self.entity_text(id));
        }
        format!("'{}", print_syntax(datum))
    }

    fn pattern(&mut self, depth: usize, pattern: &Pattern) {
        let (content, children): (String, &[Pattern]) = match &pattern.form {
            PatternForm::Wildcard => ("_".into(), &[]),
            PatternForm::Bind(id, inner) => {
                let content = format!("bind {}", self.binder_text(*id));
                match inner.form {
                    PatternForm::Wildcard => (content, &[]),
                    _ => (content, std::slice::from_ref(inner)),
                }
            }
            PatternForm::Literal(it, site) => (literal_text(it) + &self.site_text(*site), &[]),
            PatternForm::Constructor(id, None, site) => {
                (self.entity_text(*id) + &self.site_text(*site), &[])
            }
            PatternForm::Constructor(id, Some(fields), site) => (
                format!("({}){}", self.entity_text(*id), self.site_text(*site)),
                fields,
            ),
            PatternForm::Tuple(items, site) => (format!("tuple{}", self.site_text(*site)), items),
            PatternForm::Range(low, high, site) => {
                let (low, high) = (literal_text(low), literal_text(high));
                (format!("range {low} {high}{}", self.site_text(*site)), &[])
            }
            PatternForm::Array(_, items, rest, site) => {
                let place = rest.map_or(String::new(), |index| format!(" with rest {index}"));
                (format!("array{place}{}", self.site_text(*site)), items)
            }
            PatternForm::Prefix(bytes, rest) => {
                let text = sexp_text(Sexp::String(bytes.clone()));
                (format!("prefix {text}"), std::slice::from_ref(rest))
            }
            PatternForm::Alternatives(alternatives) => {
                self.line(depth, "alternatives", pattern.span);
                for it in alternatives {
                    let variables = spaced(&it.variables, |id| self.variable_text(*id));
                    self.line(
                        depth + 1,
                        &format!("alternative{variables}"),
                        it.pattern.span,
                    );
                    self.pattern(depth + 2, &it.pattern);
                }
                return;
            }
            PatternForm::Invalid(inner) => ("#<invalid>".into(), inner),
        };
        self.line(depth, &content, pattern.span);
        for child in children {
            self.pattern(depth + 1, child);
        }
    }

    fn expr(&mut self, depth: usize, expr: &Expr) {
        let inner = depth + 1;
        let sited = |content: &str, site: &SiteId| format!("{content}{}", self.site_text(*site));
        let (content, children): (String, Vec<&Expr>) = match &expr.form {
            ExprForm::Literal(literal, site) => (sited(&literal_text(literal), site), vec![]),
            ExprForm::Quote(datum) => (self.quote_text(datum), vec![]),
            ExprForm::Variable(id) => (self.variable_text(*id), vec![]),
            ExprForm::LocalFunction(id, site) => (sited(&self.function_text(*id), site), vec![]),
            ExprForm::Global(id, site) => (sited(&self.entity_text(*id), site), vec![]),
            ExprForm::Call(callee, args, site) => (
                sited("call", site),
                [&**callee].into_iter().chain(args).collect(),
            ),
            ExprForm::Tuple(items, site) => (sited("tuple", site), items.iter().collect()),
            ExprForm::Begin(steps) => ("begin".into(), steps.iter().collect()),
            ExprForm::If(test, yes, no) => ("if".into(), vec![test, yes, no]),
            ExprForm::While(test, body) => ("while".into(), vec![test, body]),
            ExprForm::Forever(body) => ("forever".into(), vec![body]),
            ExprForm::Break => ("break".into(), vec![]),
            ExprForm::Continue => ("continue".into(), vec![]),
            ExprForm::Let(functions, definitions, body) => {
                self.line(depth, "let", expr.span);
                self.function_names
                    .extend(functions.iter().map(|it| (it.id, it.name.clone())));
                for function in functions {
                    self.function(inner, "function", function);
                }
                for it in definitions {
                    let written = it.annotation.as_ref().map(|ty| self.written_text(ty));
                    let written = written.map_or(String::new(), |text| format!(" as {text}"));
                    let content = format!("variable {}{written}", self.binder_text(it.variable));
                    self.line(
                        inner,
                        &content,
                        self.tree.variables[it.variable.0 as usize].span,
                    );
                    self.expr(inner + 1, &it.init);
                }
                return self.expr(inner, body);
            }
            ExprForm::Match(subject, clauses) => {
                self.line(depth, "match", expr.span);
                self.expr(inner, subject);
                for clause in clauses {
                    let content = if clause.guard.is_none() {
                        "clause"
                    } else {
                        "guarded clause"
                    };
                    self.line(inner, content, clause.span);
                    self.pattern(inner + 1, &clause.pattern);
                    for child in clause.guard.iter().chain([&clause.body]) {
                        self.expr(inner + 1, child);
                    }
                }
                return;
            }
            ExprForm::Return(value) => ("return".into(), vec![value]),
            ExprForm::Annotate(value, ty) => {
                (format!("annotate {}", self.written_text(ty)), vec![value])
            }
            ExprForm::Invalid => ("#<invalid>".into(), vec![]),
        };
        self.line(depth, &content, expr.span);
        for child in children {
            self.expr(inner, child);
        }
    }

    // Declarations

    fn function(&mut self, depth: usize, keyword: &str, function: &Function) {
        let (name, id) = (&function.name, function.id.0);
        let written = function.scheme.as_ref().map(|it| self.signature_text(it));
        let ty = match self.typing {
            None => written.unwrap_or_default(),
            Some(typing) => self.scheme_text(&typing.functions[id as usize]),
        };
        let prefix = match function.manner {
            Manner::Plain => "",
            Manner::Transparent => "transparent ",
            Manner::Monomorphic => "monomorphic ",
        };
        let list = function.params.as_ref().map_or(String::new(), |ids| {
            let texts: Vec<_> = ids.iter().map(|id| self.binder_text(*id)).collect();
            format!(" ({})", texts.join(" "))
        });
        self.line(
            depth,
            &format!("{prefix}{keyword} {name}#{id}{list}{ty}"),
            function.span,
        );
        if let Some(body) = &function.body {
            self.expr(depth + 1, body);
        }
    }

    /// What inference found of an entity, beyond the schemes of its functions.
    fn inferred_text(&mut self, index: usize) -> String {
        let Some(typing) = self.typing else {
            return String::new();
        };
        match &typing.entities[index] {
            EntityType::Value(scheme) => self.scheme_text(scheme),
            EntityType::Type(params) => {
                self.name_params(params);
                format!(
                    " {{{}}}",
                    self.print(|printer| printer.print_head("type", params))
                )
            }
            EntityType::Class(it) => {
                self.name_params(&it.params);
                let head = self.print(|printer| printer.print_head("class", &it.params));
                let text = self.print(|printer| printer.qualify(&[], &head, &it.superclasses));
                format!(" {{{text}}}")
            }
            EntityType::Instance(it) => {
                self.name_params(&it.params);
                let head = self.print(|printer| printer.print_constraint(&it.head));
                let context = constraints(&it.givens);
                let text = self.print(|printer| printer.qualify(&it.params, &head, &context));
                let proofs = Instantiation {
                    types: Vec::new(),
                    evidence: it.superclasses.clone(),
                };
                format!(
                    " {{{text}}}{}{}",
                    givens_text(&it.givens),
                    self.instantiation_text(&proofs)
                )
            }
            EntityType::Invalid => String::new(),
        }
    }

    fn head(&mut self, index: usize, keyword: &str, written: &str) {
        let (entity, inferred) = (&self.tree.entities[index], self.inferred_text(index));
        self.line(
            0,
            &format!("{keyword} {}{written}{inferred}", entity.name),
            entity.span,
        );
    }

    fn members_text(&self, ids: &[EntityId]) -> String {
        format!(" with{}", spaced(ids, |id| self.entity_text(*id)))
    }

    pub fn dump_entity(&mut self, index: usize) -> String {
        let quoted = |text: &Name| format!(" {}", sexp_text(Sexp::String(text.as_bytes().into())));
        match &self.tree.entities[index].kind {
            EntityKind::Function(function) => self.function(0, "function", function),
            EntityKind::Macro(function) => self.function(0, "macro", function),
            EntityKind::CFunction { scheme, symbol } => {
                let written = self.signature_text(scheme) + &quoted(symbol);
                self.head(index, "c-function", &written);
            }
            EntityKind::BuiltinOp { scheme, op } => {
                let written = self.signature_text(scheme) + &quoted(op);
                self.head(index, "builtin-op", &written);
            }
            EntityKind::Type(it) => {
                let keyword = match &it.form {
                    TypeForm::Data => "data".into(),
                    TypeForm::ValueData => "value-data".into(),
                    TypeForm::CData => "c-data".into(),
                    TypeForm::Builtin(op) => format!("builtin-type{}", quoted(op)),
                };
                let params = spaced(&it.params, |param| self.declare_text(param));
                self.head(
                    index,
                    &keyword,
                    &(params + &self.members_text(&it.constructors)),
                );
            }
            EntityKind::Alias(it) => {
                let params = spaced(&it.params, |param| self.declare_text(param));
                let written = format!("{params} = {}", self.written_text(&it.body));
                self.head(index, "type-alias", &written);
            }
            EntityKind::Constructor(it) => {
                let mut written = format!(" {} of {}", it.tag, self.entity_text(it.owner));
                if let Some(types) = &it.fields {
                    written += &format!(" (fields{})", spaced(types, |ty| self.written_text(ty)));
                }
                written += &spaced(&it.labels, |label| label.to_string());
                written.extend(it.op.as_ref().map(quoted));
                self.head(index, "constructor", &written);
            }
            EntityKind::Class(it) => {
                let written = spaced(&it.params, |param| self.declare_text(param))
                    + &self.where_text(&it.superclasses)
                    + &spaced(&it.dependencies, |dependency| {
                        print_dependency(dependency, |position| {
                            it.params[position].name.to_string()
                        })
                    })
                    + &self.members_text(&it.methods);
                self.head(
                    index,
                    if it.sealed { "sealed class" } else { "class" },
                    &written,
                );
            }
            EntityKind::Method { class, function } => {
                self.head(
                    index,
                    "method",
                    &format!(" of {}", self.entity_text(*class)),
                );
                self.function(1, "function", function);
            }
            EntityKind::Instance(it) => {
                let written = format!(" {}", self.forall_text(&it.params))
                    + &self.constraint_text(&it.head)
                    + &self.where_text(&it.context);
                self.head(index, "instance", &written);
                for (method, function) in &it.methods {
                    self.function(1, &(self.entity_text(*method) + " = function"), function);
                }
            }
            EntityKind::Invalid => self.head(index, "invalid", ""),
        }
        std::mem::take(&mut self.out)
    }

    /// A top-level expression.
    pub fn dump_expression(&mut self, expr: &Expr) -> String {
        self.expr(0, expr);
        std::mem::take(&mut self.out)
    }
}
