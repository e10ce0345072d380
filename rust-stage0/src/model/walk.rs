//! The traversal of the core tree. Twin of model/walk.llrl.

use super::tree::{Expr, ExprForm};

impl Expr {
    /// The expressions directly within, apart from the bodies of local functions.
    pub fn for_each_child<'e>(&'e self, mut act: impl FnMut(&'e Expr)) {
        match &self.form {
            ExprForm::Call(callee, args, _) => {
                act(callee);
                args.iter().for_each(act);
            }
            ExprForm::Tuple(parts, _) | ExprForm::Begin(parts) => parts.iter().for_each(act),
            ExprForm::If(test, yes, no) => [test, yes, no].into_iter().for_each(|it| act(it)),
            ExprForm::While(test, body) => [test, body].into_iter().for_each(|it| act(it)),
            ExprForm::Let(_, definitions, body) => {
                definitions.iter().for_each(|it| act(&it.init));
                act(body);
            }
            ExprForm::Match(subject, clauses) => {
                act(subject);
                for clause in clauses {
                    clause.guard.iter().for_each(&mut act);
                    act(&clause.body);
                }
            }
            ExprForm::Forever(inner) | ExprForm::Return(inner) | ExprForm::Annotate(inner, _) => {
                act(inner)
            }
            ExprForm::Literal(..)
            | ExprForm::Quote(_)
            | ExprForm::Variable(_)
            | ExprForm::Global(..)
            | ExprForm::LocalFunction(..)
            | ExprForm::Break
            | ExprForm::Continue
            | ExprForm::Invalid => {}
        }
    }
}
