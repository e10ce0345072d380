//! Prints kinds, types and schemes as they are written. Diagnostics, dumps and tools all use it.

use super::tree::{Dependency, EntityId, Kind, ParamId, TypeCon};
use super::typing::{ClassType, Constraint, Param, Type};

pub struct Printer<'a> {
    pub entity_name: &'a dyn Fn(EntityId) -> String,
    pub param_name: &'a dyn Fn(ParamId) -> String,
    /// A type or constraint is cut short after about this many bytes.
    pub limit: usize,
}

pub fn print_kind(kind: &Kind) -> String {
    let Kind::Arrow(params, result) = kind else {
        return "*".into();
    };
    let params: Vec<_> = params.iter().map(print_kind).collect();
    format!("(-> {} {})", params.join(" "), print_kind(result))
}

impl Printer<'_> {
    fn write_type(&self, out: &mut String, ty: &Type) {
        match ty {
            Type::Param(id) => *out += &(self.param_name)(*id),
            Type::Con(TypeCon::Declared(id)) => *out += &(self.entity_name)(*id),
            Type::Con(TypeCon::Tuple(0)) => *out += "unit",
            Type::Con(TypeCon::Tuple(_)) => *out += ":",
            Type::Con(TypeCon::Dyn(id)) => *out += &format!("(Dyn {})", (self.entity_name)(*id)),
            Type::Con(TypeCon::Function(_)) => *out += "->",
            Type::Apply(application) => {
                out.push('(');
                self.write_type(out, &application.head);
                self.write_arguments(out, &application.args);
            }
        }
    }

    fn write_arguments(&self, out: &mut String, args: &[Type]) {
        for arg in args {
            if out.len() > self.limit {
                *out += " ...";
                break;
            }
            out.push(' ');
            self.write_type(out, arg);
        }
        out.push(')');
    }

    pub fn print_type(&self, ty: &Type) -> String {
        let mut out = String::new();
        self.write_type(&mut out, ty);
        out
    }

    pub fn print_constraint(&self, constraint: &Constraint) -> String {
        let mut out = format!("({}", (self.entity_name)(constraint.class));
        self.write_arguments(&mut out, &constraint.args);
        out
    }

    /// `(head param ...)`
    pub fn print_head(&self, head: &str, params: &[Param]) -> String {
        let declare = |param: &Param| match ((self.param_name)(param.id), &param.kind) {
            (name, Kind::Star) => format!(" {name}"),
            (name, kind) => format!(" ({name} {})", print_kind(kind)),
        };
        format!("({head}{})", params.iter().map(declare).collect::<String>())
    }

    /// `(forall param ...) body (where constraint ...)`, less the parts that are empty.
    pub fn qualify(&self, params: &[Param], body: &str, context: &[Constraint]) -> String {
        let mut out = match params {
            [] => body.into(),
            _ => format!("{} {body}", self.print_head("forall", params)),
        };
        if !context.is_empty() {
            let all: Vec<_> = context.iter().map(|it| self.print_constraint(it)).collect();
            out += &format!(" (where {})", all.join(" "));
        }
        out
    }

    pub fn print_class(
        &self,
        head: &str,
        class: &ClassType,
        dependencies: &[Dependency],
    ) -> String {
        let name = |position: usize| (self.param_name)(class.params[position].id);
        let superclasses = class
            .superclasses
            .iter()
            .map(|it| self.print_constraint(it));
        let context: Vec<_> = superclasses
            .chain(dependencies.iter().map(|it| print_dependency(it, name)))
            .collect();
        let head = self.print_head(head, &class.params);
        match context[..] {
            [] => head,
            _ => format!("{head} (where {})", context.join(" ")),
        }
    }
}

/// `name` gives the text for the class's parameter at a position.
pub fn print_dependency(dependency: &Dependency, name: impl Fn(usize) -> String) -> String {
    let positions = dependency.deciders.iter().chain([&dependency.decided]);
    let names: Vec<_> = positions.map(|&position| name(position)).collect();
    let arrow = if dependency.weak { "->?" } else { "->" };
    format!("({arrow} {})", names.join(" "))
}
