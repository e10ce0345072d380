//! The definition of each sort of declaration, once all have their names.

use std::collections::{HashMap, HashSet};

use super::expr::{Head, split_head};
use super::resolver::{Declaration, Resolver, Sort};
use super::scheme::take_clause;
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::tree::*;
use crate::modules::table::{MAX_SUGGESTIONS, suggest};
use crate::read::sexp::Sexp;
use crate::syntax::form::Form;
use crate::syntax::position::Position;

impl Resolver<'_> {
    /// Also defines the members.
    pub fn define(&mut self, declaration: &Declaration) -> Option<EntityKind> {
        let form = declaration.form;
        let (first, rest) = form.operands().split_first()?;
        let head = split_head(first);
        match (form.keyword(), head.params, head.annotation, rest) {
            ("function", None, None, [mark, _])
                if self.is_keyword(":monomorphic", mark, Sort::Value) =>
            {
                let id = self.new_function();
                Some(EntityKind::Function(self.function(
                    id,
                    head,
                    &rest[1..],
                    Manner::Monomorphic,
                )))
            }
            ("function" | "transparent-function", ..) => {
                Some(EntityKind::Function(self.declared_function(form, head)))
            }
            ("macro", Some([_]), None, _) => {
                Some(EntityKind::Macro(self.declared_function(form, head)))
            }
            ("c-function", None, Some(annotation), [symbol]) => {
                let body = self.monomorphic_type(annotation, "a C function");
                let scheme = SchemeExpr {
                    span: annotation.span,
                    params: Vec::new(),
                    body,
                    context: Vec::new(),
                };
                Some(EntityKind::CFunction {
                    scheme,
                    symbol: self.string(symbol)?,
                })
            }
            ("builtin-op", None, Some(annotation), [op]) => Some(EntityKind::BuiltinOp {
                scheme: self.scheme(annotation),
                op: self.string(op)?,
            }),
            ("data", ..) => Some(self.type_decl(declaration, TypeForm::Data)),
            ("value-data", ..) => Some(self.type_decl(declaration, TypeForm::ValueData)),
            ("c-data", ..) => Some(self.type_decl(declaration, TypeForm::CData)),
            ("builtin-type", _, _, [representation, ..]) => {
                let representation = self.string(representation)?;
                Some(self.type_decl(declaration, TypeForm::Builtin(representation)))
            }
            ("type-alias", _, _, [body]) => self.alias(first, body),
            ("class" | "sealed-class", ..) => Some(self.class(declaration)),
            ("instance", _, _, [part, more @ ..])
                if part.position != Position::Forall || !more.is_empty() =>
            {
                self.instance(first, rest)
            }
            (keyword, ..) => {
                self.malformed(form, declaration_shape(keyword));
                None
            }
        }
    }

    fn string(&mut self, form: &Form) -> Option<Name> {
        let Some(Sexp::String(bytes)) = form.sexp() else {
            return self.refuse(form, "a string");
        };
        Some(String::from_utf8_lossy(bytes).into())
    }

    /// Reports that `form` is not `what`, at the cost of the whole declaration.
    fn refuse<T>(&mut self, form: &Form, what: &str) -> Option<T> {
        self.expected(form, what);
        self.damaged = true;
        None
    }

    fn declared_function(&mut self, form: &Form, head: Head) -> Function {
        let id = self.new_function();
        let manner = match form.keyword() {
            "transparent-function" => Manner::Transparent,
            _ => Manner::Plain,
        };
        self.function(id, head, &form.operands()[1..], manner)
    }

    fn type_decl(&mut self, declaration: &Declaration, form: TypeForm) -> EntityKind {
        let params = self.type_params(declaration.form.operands()[0].operands());
        let mut constructors = Vec::new();
        for &(id, member) in &declaration.members {
            let written = constructor_of(member);
            let (labels, types) = self.declared_fields(written);
            let fields = written.symbol().is_none().then_some(types);
            let op = match (member.position, member.items()) {
                (Position::BuiltinConstructor, [_, op]) => self.string(op),
                (Position::BuiltinConstructor, _) => {
                    self.expected(member, "`(constructor \"op\")`");
                    self.damaged = true;
                    None
                }
                _ => None,
            };
            let constructor = Constructor {
                owner: declaration.id,
                tag: constructors.len() as u32,
                fields,
                labels,
                op,
            };
            self.tree.entities[id.index as usize].kind = EntityKind::Constructor(constructor);
            constructors.push(id);
        }
        EntityKind::Type(TypeDecl {
            form,
            params,
            constructors,
        })
    }

    pub fn method_head<'f>(&mut self, form: &'f Form) -> Option<Head<'f>> {
        match (form.keyword(), form.operands().first()) {
            ("function" | "transparent-function", Some(head)) => Some(split_head(head)),
            _ => {
                self.expected(
                    form,
                    "a method, such as `(function (name parameter ...) ...)`",
                );
                self.damaged = true;
                None
            }
        }
    }

    fn class(&mut self, declaration: &Declaration) -> EntityKind {
        let operands = declaration.form.operands();
        let params = self.type_params(operands[0].operands());
        let context = take_clause(&mut &operands[1..], Position::Where).iter();
        let (arrows, others): (Vec<_>, Vec<_>) = context.partition(|form| self.is_dependency(form));
        let superclasses = others
            .iter()
            .filter_map(|form| self.constraint(form))
            .collect();
        let dependencies = arrows
            .iter()
            .filter_map(|form| self.dependency(form, &params))
            .collect();
        let mut methods = Vec::new();
        for &(id, member) in &declaration.members {
            let mut function = self.declared_function(member, split_head(&member.operands()[0]));
            if member.operands().len() == 1 {
                function.body = None;
            }
            if function.scheme.is_none() {
                let message = format!(
                    "the method `{}` needs a type: a class declares it in `{{ }}`",
                    function.name
                );
                self.report(Code::Syntax, function.span, message);
                self.damaged = true;
            }
            self.tree.entities[id.index as usize].kind = EntityKind::Method {
                class: declaration.id,
                function,
            };
            methods.push(id);
        }
        let sealed = declaration.form.keyword() == "sealed-class";
        EntityKind::Class(Class {
            sure_calls: self.sure_calls(&params, &methods),
            sealed,
            params,
            superclasses,
            dependencies,
            methods,
        })
    }

    fn is_dependency(&self, form: &Form) -> bool {
        let word = form.keyword();
        matches!(word, "->" | "->?") && self.is_keyword(word, &form.items()[0], Sort::Class)
    }

    fn dependency(&mut self, form: &Form, params: &[ParamDecl]) -> Option<Dependency> {
        let word = form.keyword();
        if form.operands().len() < 2 {
            self.malformed(form, &format!("({word} parameter ... decided-parameter)"));
            self.damaged = true;
            return None;
        }
        let mut deciders = Vec::new();
        for operand in form.operands() {
            match params
                .iter()
                .position(|param| operand.is_symbol(&param.name))
            {
                Some(position) if !deciders.contains(&position) => deciders.push(position),
                Some(_) => return self.refuse(operand, "another parameter of the class"),
                None => return self.refuse(operand, "a parameter of the class"),
            }
        }
        let decided = deciders.pop()?;
        Some(Dependency {
            weak: word == "->?",
            deciders,
            decided,
        })
    }

    fn instance(&mut self, name: &Form, mut parts: &[Form]) -> Option<EntityKind> {
        let params = self.type_params(take_clause(&mut parts, Position::Forall));
        let head = self.constraint(&parts[0]);
        parts = &parts[1..];
        let context = self.constraints(take_clause(&mut parts, Position::Where));
        let mut functions = Vec::new();
        for form in parts {
            if let Some(method) = self.method_head(form)
                && self.binder(method.name, "a method").is_some()
            {
                functions.push(self.declared_function(form, method));
            }
        }
        let head = head.filter(|_| functions.len() == parts.len())?;
        let methods = self.match_methods(name, head.class, functions)?;
        Some(EntityKind::Instance(Instance {
            params,
            head,
            context,
            methods,
        }))
    }

    /// Pairs each definition in the instance `name` with the method of `class` that it defines.
    fn match_methods(
        &mut self,
        name: &Form,
        class: EntityId,
        functions: Vec<Function>,
    ) -> Option<Vec<(EntityId, Function)>> {
        let class_name = self.entity(class).name.clone();
        let EntityKind::Class(Class {
            methods: declared, ..
        }) = &self.entity(class).kind
        else {
            return None;
        };
        let declared = declared.clone();
        let names: Vec<_> = declared
            .iter()
            .map(|&id| self.entity(id).name.clone())
            .collect();
        let ids: HashMap<_, _> = names.iter().zip(&declared).collect();
        let before = self.diagnostics.len();
        let mut defined = HashSet::new();
        let mut methods = Vec::new();
        for function in functions {
            let fault =
                |complaint: String| Diagnostic::new(Code::Unresolved, function.span, complaint);
            match ids.get(&function.name) {
                Some(&&id) if defined.insert(function.name.clone()) => methods.push((id, function)),
                Some(_) => self.diagnostics.push(fault(format!(
                    "the method `{}` is defined twice",
                    function.name
                ))),
                None if self.table.incomplete => return None,
                None => {
                    let fault = fault(format!(
                        "the class `{class_name}` has no method `{}`",
                        function.name
                    ));
                    let candidates = if self.diagnostics.len() < MAX_SUGGESTIONS {
                        &names[..]
                    } else {
                        &[]
                    };
                    self.diagnostics
                        .push(suggest(fault, &function.name, candidates));
                }
            }
        }
        // A misspelt method is likely to be the one that is missing.
        if self.diagnostics.len() == before {
            for (method, &id) in names.iter().zip(&declared) {
                let required = matches!(&self.entity(id).kind, EntityKind::Method { function, .. } if function.body.is_none());
                if required && !defined.contains(method) {
                    let message = format!(
                        "this instance of `{class_name}` does not define the method `{method}`"
                    );
                    self.report(Code::Unresolved, name.span, message);
                }
            }
            self.report_endless_defaults(class, &defined, name.span);
        }
        (self.diagnostics.len() == before).then_some(methods)
    }
}

/// In a `builtin-type`, the constructor is the first of a pair.
pub fn constructor_of(form: &Form) -> &Form {
    match form.items().first() {
        Some(first) if form.position == Position::BuiltinConstructor => first,
        _ => form,
    }
}

pub fn declaration_shape(keyword: &str) -> &'static str {
    match keyword {
        "function" | "transparent-function" => "(function (name parameter ...) {scheme} expr ...)",
        "macro" => "(macro (name parameter) expr ...)",
        "c-function" => "(c-function name {type} \"symbol\")",
        "builtin-op" => "(builtin-op name {scheme} \"op\")",
        "builtin-type" => "(builtin-type name \"representation\" (constructor \"op\") ...)",
        "type-alias" => "(type-alias (name parameter ...) type)",
        "class" | "sealed-class" => {
            "(class (name parameter ...) (where constraint ...) method ...)"
        }
        "instance" => "(instance name (forall ...) constraint (where ...) method ...)",
        _ => "(data (name parameter ...) constructor ...)",
    }
}
