//! Prints kinds, types and schemes as they are written. What is not known is `_`.

use super::context::{Checker, Goal, Poly};
use super::store::{Node, Ty};
use crate::resolve::tree::{Kind, TypeCon};

/// A type in a diagnostic is cut short after about this many bytes.
const LONGEST_SHOWN: usize = 400;

pub fn print_kind(kind: &Kind) -> String {
    let Kind::Arrow(params, result) = kind else {
        return "*".into();
    };
    let params: Vec<_> = params.iter().map(print_kind).collect();
    format!("(-> {} {})", params.join(" "), print_kind(result))
}

impl Checker<'_> {
    /// Leaves out what would start after `out` has `limit` bytes.
    fn write_type(&mut self, out: &mut String, limit: usize, ty: Ty) {
        match self.store.view(ty) {
            Node::Unsolved(..) | Node::Broken | Node::Link(_) => out.push('_'),
            Node::Rigid(_, param) => out.push_str(&param.name),
            Node::Con(TypeCon::Declared(id)) => out.push_str(&self.entity(id).name),
            Node::Con(TypeCon::Tuple(0)) => out.push_str("unit"),
            Node::Con(TypeCon::Tuple(_)) => out.push(':'),
            Node::Con(TypeCon::Function(_)) => out.push_str("->"),
            Node::Apply(head, args) => {
                out.push('(');
                self.write_type(out, limit, head);
                self.write_arguments(out, limit, &args);
            }
        }
    }

    fn write_arguments(&mut self, out: &mut String, limit: usize, args: &[Ty]) {
        for &arg in args {
            if out.len() > limit {
                out.push_str(" ...");
                break;
            }
            out.push(' ');
            self.write_type(out, limit, arg);
        }
        out.push(')');
    }

    pub fn write_goal(&mut self, out: &mut String, limit: usize, goal: &Goal) {
        out.push('(');
        out.push_str(&self.entity(goal.class).name);
        self.write_arguments(out, limit, &goal.args);
    }

    /// Writes a space before each parameter.
    pub fn write_params(&self, out: &mut String, params: &[Ty]) {
        for &param in params {
            let param = self.param(param);
            out.push_str(&match &param.kind {
                Kind::Star => format!(" {}", param.name),
                kind => format!(" ({} {})", param.name, print_kind(kind)),
            });
        }
    }

    pub fn write_forall(&self, out: &mut String, poly: &Poly) {
        if !poly.params.is_empty() {
            out.push_str("(forall");
            self.write_params(out, &poly.params);
            out.push_str(") ");
        }
    }

    pub fn write_where(&mut self, out: &mut String, limit: usize, poly: &Poly) {
        if !poly.premises.is_empty() {
            out.push_str(" (where");
            for premise in &poly.premises {
                out.push(' ');
                self.write_goal(out, limit, &premise.goal);
            }
            out.push(')');
        }
    }

    pub fn write_scheme(&mut self, out: &mut String, limit: usize, poly: &Poly) {
        out.push('{');
        self.write_forall(out, poly);
        self.write_type(out, limit, poly.body);
        self.write_where(out, limit, poly);
        out.push('}');
    }

    pub fn show(&mut self, ty: Ty) -> String {
        let mut out = String::new();
        self.write_type(&mut out, LONGEST_SHOWN, ty);
        out
    }

    pub fn show_goal(&mut self, goal: &Goal) -> String {
        let mut out = String::new();
        self.write_goal(&mut out, LONGEST_SHOWN, goal);
        out
    }

    pub fn show_scheme(&mut self, poly: &Poly) -> String {
        let mut out = String::new();
        self.write_scheme(&mut out, LONGEST_SHOWN, poly);
        out
    }
}
