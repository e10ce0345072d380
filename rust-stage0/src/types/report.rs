//! Words the faults of inference, and breaks the types involved so that nothing follows from them.

use super::context::{Checker, Wanted};
use super::faults::Sequel;
use super::poly::Goal;
use super::store::{MOST_TYPE_NODES, Node, Ty};
use super::unify::Clash;
use crate::base::diagnostic::count_of;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::print::print_kind;
use crate::model::tree::{
    EntityId, EntityKind, Expr, ExprForm, Kind, ModuleId, SchemeExpr, TypeCon, TypeExprForm,
};
use crate::model::well_known::WellKnown;

pub const LOAD_HELP: &str = "to read the content of the cell, put `~` before it";
const CELL_HELP: &str = "a cell is made with `ref`, and read with `~`";
pub const ASSIGN_HELP: &str =
    "a variable cannot be assigned; bind it to `(ref value)`, and read it with `~`";

/// Why a type is expected. A span is the place that set the expectation.
#[derive(Clone, Copy)]
pub enum Cause<'p> {
    /// The callee, and the position of the argument.
    Argument(&'p Expr, usize),
    Callee,
    Condition,
    Branch(Span),
    Clause(Span),
    Subject(Span),
    Alternative(Span),
    Annotation(Span),
    Result(Option<Span>),
}

impl Cause<'_> {
    /// From the callee to its argument at `span`, if this is a call.
    fn extent(self, span: Span) -> Span {
        match self {
            Self::Argument(callee, _) => Span {
                start: callee.span.start.min(span.start),
                end: callee.span.end.max(span.end),
                ..span
            },
            _ => span,
        }
    }
}

impl<'p> Checker<'p> {
    /// Unifies, and says whether that worked.
    pub fn expect(&mut self, expected: Ty, found: Ty, span: Span, cause: Cause<'p>) -> bool {
        let before = self.store.poisonings;
        let refused = self.is_no_container(expected, found, span, cause);
        self.store.begin();
        let outcome = if refused {
            Err(Clash::Different)
        } else {
            self.unify(expected, found)
        };
        let Err(clash) = outcome else {
            if self.store.poisonings == before
                && let Some(culprit) = self.non_number()
            {
                self.suspect(culprit, expected, found, span, cause);
            }
            return true;
        };
        self.store.undo();
        self.report_clash(clash, expected, found, span, cause);
        self.store.poison(&[expected, found]);
        false
    }

    /// The latest unification made `culprit` the type of a number. It is undone to word that.
    fn suspect(&mut self, culprit: Ty, expected: Ty, found: Ty, span: Span, cause: Cause) {
        self.store.undo();
        let mut diagnostic = self.mismatch(Code::Instance, expected, found, span, cause);
        let plain = self.is_number_variable(expected) || self.is_number_variable(found);
        let lead = if plain {
            ""
        } else {
            "a `_` here is a number, and "
        };
        let note = format!("{lead}{} is not a `Number`", self.phrase(culprit));
        if self.cell_advice(found, cause).is_none() {
            diagnostic = diagnostic.with_note(note);
        }
        self.faults
            .blame(culprit, cause.extent(span), Some(diagnostic));
        _ = self.unify(expected, found);
    }

    /// The first is enough: a type that large is part of many others.
    pub fn report_size(&mut self, span: Span) {
        if !std::mem::replace(&mut self.faults.reported_size, true) {
            self.faults.diagnostics.push(
                Diagnostic::new(Code::Limit, span, "the type of this is too large")
                    .with_note(format!("a type may have at most {MOST_TYPE_NODES} parts")),
            );
        }
    }

    pub fn is_in_library(&self, id: EntityId) -> bool {
        id.module != self.module
            && (id.module == ModuleId(0) || self.program.module(id.module).path.starts_with("std/"))
    }

    fn role_of_type(&mut self, ty: Ty) -> Option<WellKnown> {
        match self.store.head(ty)? {
            TypeCon::Declared(id) => self.role_of(id),
            _ => None,
        }
    }

    /// The content of a `Ref` or a `Box`.
    pub fn content_of(&mut self, ty: Ty) -> Option<Ty> {
        matches!(self.role_of_type(ty)?, WellKnown::Cell | WellKnown::Box)
            .then(|| self.store.arguments(ty).first().copied())?
    }

    fn would_unify(&mut self, left: Ty, right: Ty) -> bool {
        self.store.begin();
        let fits = self.unify(left, right).is_ok();
        self.store.undo();
        fits
    }

    fn callee_name(&self, callee: &Expr) -> String {
        match &callee.form {
            ExprForm::Global(id, _) => format!("`{}`", self.entity(*id).name),
            ExprForm::Variable(id) => format!("`{}`", self.tree.variables[id.0 as usize].name),
            _ => "this function".into(),
        }
    }

    /// Where the user declared the type of a parameter of `callee`.
    fn parameter_span(&self, callee: &Expr, index: usize) -> Option<Span> {
        let ExprForm::Global(id, _) = callee.form else {
            return None;
        };
        let scheme: &SchemeExpr = match &self.entity(id).kind {
            _ if self.is_in_library(id) => return None,
            EntityKind::Function(function) | EntityKind::Method { function, .. } => {
                function.scheme.as_ref()?
            }
            EntityKind::CFunction { scheme, .. } | EntityKind::BuiltinOp { scheme, .. } => scheme,
            _ => return Some(self.fields_of(id)?.get(index)?.span),
        };
        match &scheme.body.form {
            TypeExprForm::Apply(_, parts) => Some(parts.get(index)?.span),
            _ => None,
        }
    }

    /// The macro that the user called, if that has made `callee` and it is a function of std.
    fn macro_behind(&self, callee: &Expr) -> Option<&str> {
        let ExprForm::Global(id, _) = callee.form else {
            return None;
        };
        let expansions = &self.program.sources.expansions;
        let mut outermost = &expansions[callee.span.expansion?.0 as usize];
        while let Some(outer) = outermost.call.expansion {
            outermost = &expansions[outer.0 as usize];
        }
        self.is_in_library(id).then_some(&*outermost.name)
    }

    fn explain_cause(&self, diagnostic: Diagnostic, cause: Cause, expected: &str) -> Diagnostic {
        let (span, text) = match cause {
            Cause::Argument(callee, index) => (
                self.parameter_span(callee, index).or(Some(callee.span)),
                match self.macro_behind(callee) {
                    Some(name) => format!("this call of `{name}` needs {expected} there"),
                    None => format!(
                        "{} takes {expected} as argument {}",
                        self.callee_name(callee),
                        index + 1
                    ),
                },
            ),
            Cause::Callee => (
                None,
                "a call needs a function that takes its arguments".into(),
            ),
            Cause::Condition => (None, "a condition is a `Bool`".into()),
            Cause::Branch(span) => (Some(span), format!("the other branch is {expected}")),
            Cause::Clause(span) => (Some(span), format!("the clauses above give {expected}")),
            Cause::Subject(span) => (Some(span), "the pattern must fit this value".into()),
            Cause::Alternative(span) => (
                Some(span),
                format!("in the first alternative it is {expected}"),
            ),
            Cause::Annotation(span) => (Some(span), "the type is stated here".into()),
            Cause::Result(span) => (span, format!("the function returns {expected}")),
        };
        match span {
            Some(span) if Some(span) != diagnostic.span => diagnostic.with_related(span, text),
            _ => diagnostic.with_note(text),
        }
    }

    /// The name of the function of std that is called, or else the empty text.
    fn library_callee(&self, cause: Cause) -> &'p str {
        match cause {
            Cause::Argument(
                &Expr {
                    form: ExprForm::Global(id, _),
                    ..
                },
                _,
            ) if self.is_in_library(id) => &self.entity(id).name,
            _ => "",
        }
    }

    /// Like `would_unify`, but it knows what a number can be.
    fn would_fit(&mut self, left: Ty, right: Ty) -> bool {
        let clash = self.is_number_variable(left) && self.is_never_number(right)
            || self.is_number_variable(right) && self.is_never_number(left);
        !clash && self.would_unify(left, right)
    }

    fn holds(&mut self, cell: Ty, other: Ty) -> bool {
        self.content_of(cell)
            .is_some_and(|content| self.would_fit(content, other))
    }

    /// The `A` of an `(S A)` whose `S` is not known yet.
    fn content_of_any_container(&mut self, ty: Ty) -> Option<Ty> {
        match self.store.view(ty) {
            Node::Apply(head, args)
                if args.len() == 1 && matches!(self.store.view(head), Node::Unsolved(..)) =>
            {
                Some(args[0])
            }
            _ => None,
        }
    }

    /// Whether std takes an `(S A)` here, and `found` would make `S` a type such as `(HashMap K)`
    /// that lacks an instance.
    fn is_no_container(&mut self, expected: Ty, found: Ty, span: Span, cause: Cause) -> bool {
        let container = match self.store.view(expected) {
            Node::Apply(head, args)
                if matches!(self.store.view(head), Node::Unsolved(..))
                    && self.store.arguments(found).len() > args.len()
                    && !self.library_callee(cause).is_empty() =>
            {
                self.store.find(head)
            }
            _ => return false,
        };
        let mut goals = self.scopes.wanted.iter().rev().map(|wanted| &wanted.goal);
        let goal =
            goals.find(|goal| goal.args.len() == 1 && self.store.find(goal.args[0]) == container);
        let (Some(&Goal { class, .. }), Some(con)) = (goal, self.store.head(found)) else {
            return false;
        };
        let givens = self
            .scopes
            .givens
            .iter()
            .filter(|(given, _)| given.class == class);
        let mut heads: Vec<_> = givens.map(|(given, _)| given.args[0]).collect();
        let args = [self.store.add(Node::Con(con))].into();
        let instances = self.reachable_instances(&Goal { class, args }, span);
        heads.extend(instances.iter().map(|(_, instance)| instance.head[0]));
        !heads
            .iter()
            .any(|&ty| self.store.head(ty).is_none_or(|head| head == con))
    }

    /// What to do about `found`, if it stands where std needs something iterable.
    fn walk_help(&mut self, expected: Ty, found: Ty, cause: Cause) -> Option<&'static str> {
        self.content_of_any_container(expected)?;
        let callee = self.library_callee(cause);
        if !matches!(callee, "iterate" | "collect") && !callee.starts_with("it/") {
            return None;
        }
        Some(if self.role_of_type(found) == Some(WellKnown::HashMap) {
            "to walk a map use `hash-map/elems`, `hash-map/keys` or `hash-map/values`"
        } else if self.role_of_type(found) == Some(WellKnown::OrdMap) {
            "to walk a map use `ord-map/elems`, `ord-map/keys` or `ord-map/values`"
        } else {
            "to walk numbers use `iterator/range`, and to walk a string `string/chars`"
        })
    }

    /// What to do if a function's result and `found` are results that differ in their errors alone.
    fn error_help(&mut self, expected: Ty, found: Ty) -> Option<&'static str> {
        let result = self.store.head(self.builtins.macro_result);
        let mut parts = |ty| {
            let args = self.store.arguments(ty);
            (self.store.head(ty) == result && args.len() == 2).then_some(args)
        };
        let (wanted, given) = (parts(expected)?, parts(found)?);
        self.would_unify(wanted[0], given[0]).then(|| match self.role_of_type(wanted[1]) {
            Some(WellKnown::Error) => "`error/new` makes an `Error`, and so does `!` in a function with a signature: `(ok (...)!)`",
            _ => "`!` converts errors if the innermost function is stated to fail with `Error` of \"std/error\"",
        })
    }

    fn clash_help(&mut self, expected: Ty, found: Ty, cause: Cause) -> Option<&'static str> {
        let parts = self.store.function_parts(found).unwrap_or_default();
        let wants_unit = self.store.head(expected) == Some(TypeCon::Tuple(0));
        Some(match cause {
            Cause::Subject(_)
                if self.role_of_type(expected) == Some(WellKnown::Vector)
                    && self.role_of_type(found) == Some(WellKnown::Array) =>
            {
                "to match the elements of a vector, pass it to `vector/buffer`"
            }
            Cause::Subject(_) => self
                .holds(expected, found)
                .then_some("to match the content of the cell, put `~` before it")?,
            _ if self.holds(found, expected) => LOAD_HELP,
            _ if self.holds(expected, found) => CELL_HELP,
            Cause::Result(_) | Cause::Branch(_) | Cause::Clause(_) if wants_unit => {
                "to discard this value, put `unit` after it or pass it to `ignore`"
            }
            Cause::Result(_) if self.error_help(expected, found).is_some() => {
                self.error_help(expected, found)?
            }
            _ if parts.len() == 1 && self.would_fit(expected, parts[0]) => {
                "to call the function, put it in parentheses"
            }
            Cause::Callee if self.is_number_variable(found) => {
                "square brackets are round ones, except in `get` and `set!`: write `(get items[0])`"
            }
            _ => self.walk_help(expected, found, cause)?,
        })
    }

    /// A type, as a message names it.
    fn phrase(&mut self, ty: Ty) -> String {
        match self.content_of_any_container(ty) {
            _ if self.is_number_variable(ty) => "a number".into(),
            Some(content) => match self.store.view(content) {
                Node::Unsolved(..) => "a container".into(),
                _ => format!("a container of `{}`", self.show(content)),
            },
            None => match self.store.view(ty) {
                Node::Apply(head, args) if matches!(self.store.view(head), Node::Unsolved(..)) => {
                    format!("a type with {}", count_of(args.len(), "type argument"))
                }
                _ => format!("`{}`", self.show(ty)),
            },
        }
    }

    /// What to do about `found`, if it stands where `load` or `store!` needs a cell and is none.
    fn cell_advice(&mut self, found: Ty, cause: Cause) -> Option<&'static str> {
        if let Node::Apply(..) = self.store.view(found)
            && let TypeCon::Declared(id) = self.store.head(found)?
            && (!self.is_in_library(id)
                || matches!(
                    self.role_of(id),
                    Some(WellKnown::Cell | WellKnown::Box | WellKnown::Pointer)
                ))
        {
            return None;
        }
        match (self.library_callee(cause), cause) {
            ("store!", Cause::Argument(_, 1)) => Some(ASSIGN_HELP),
            ("load", _) => Some("`~` reads a cell, which `ref` makes; other values need no `~`"),
            _ => None,
        }
    }

    fn mismatch(
        &mut self,
        code: Code,
        expected: Ty,
        found: Ty,
        span: Span,
        cause: Cause,
    ) -> Diagnostic {
        let advice = self.cell_advice(found, cause);
        let wanted = advice.map_or_else(|| self.phrase(expected), |_| "a cell".into());
        let shown = self.phrase(found);
        let verb = match cause {
            Cause::Subject(_) => "matches",
            _ => "is",
        };
        let mut diagnostic =
            Diagnostic::new(code, span, format!("expected {wanted}, found {shown}"))
                .with_label(format!("this {verb} {shown}"));
        if advice.is_none() {
            diagnostic = self.explain_cause(diagnostic, cause, &wanted);
        }
        if wanted == shown {
            diagnostic = diagnostic.with_note("two different types have the same name");
        }
        if wanted.contains("(_ ") || shown.contains("(_ ") {
            diagnostic = diagnostic
                .with_note("`(_ A)` is a type constructor that is not known yet, applied to `A`");
        }
        let help = advice.or_else(|| self.clash_help(expected, found, cause));
        diagnostic.help.extend(help.map(String::from));
        diagnostic
    }

    fn report_clash(&mut self, clash: Clash, expected: Ty, found: Ty, span: Span, cause: Cause) {
        let extent = cause.extent(span);
        if self
            .faults
            .explained(&mut self.store, Sequel::Clash, &[expected, found], extent)
        {
            return;
        }
        let circular = |checker: &mut Self, message: &str| {
            let wanted = format!("`{}`", checker.show(expected));
            let label = format!("expected {wanted}, found `{}`", checker.show(found));
            let diagnostic = Diagnostic::new(Code::Type, span, message).with_label(label);
            checker.explain_cause(diagnostic, cause, &wanted)
        };
        let diagnostic = match clash {
            Clash::TooLarge => return self.report_size(span),
            Clash::Escapes(rigid) => {
                let rigid = self.show(rigid);
                circular(
                    self,
                    &format!("the type `{rigid}` would leave the function that declares it"),
                )
            }
            Clash::Infinite if self.cell_advice(found, cause).is_none() => {
                circular(self, "the type of this would have to contain itself")
            }
            Clash::Kinds(variable, other) => {
                let [needed, kind] =
                    [variable, other].map(|ty| print_kind(&self.kind_of(ty).unwrap_or(Kind::Star)));
                let other = self.show(other);
                self.mismatch(Code::Type, expected, found, span, cause).with_note(format!(
                    "a type constructor of kind `{needed}` is needed, but `{other}` has the kind `{kind}`"
                ))
            }
            Clash::Different | Clash::Infinite => {
                self.mismatch(Code::Type, expected, found, span, cause)
            }
        };
        self.faults.diagnostics.push(diagnostic);
        self.faults.blame(expected, extent, None);
        self.faults.blame(found, extent, None);
    }

    /// The literal has a type that is no `Number`, or no `FPNumber`.
    pub fn report_literal(&mut self, wanted: &Wanted) {
        let (goal, span, ty) = (&wanted.goal, wanted.span, wanted.goal.args[0]);
        if !self
            .faults
            .explained(&mut self.store, Sequel::Literal, &goal.args, span)
        {
            let found = match goal.class == self.builtins.number {
                true => "an integer",
                false => "a float",
            };
            let message = format!("expected {}, found {found}", self.phrase(ty));
            let mut diagnostic = Diagnostic::new(Code::Instance, span, message)
                .with_label(format!("this needs `{}`", self.show_goal(goal)));
            if !self.is_never_number(ty) {
                diagnostic =
                    diagnostic.with_help("numbers never convert by themselves; use `conv`");
            }
            self.faults.diagnostics.push(diagnostic);
            self.faults.blame(ty, span, None);
        }
        self.store.poison(&goal.args);
    }

    /// `ty`, the type of `callee`, is not that of a function of `count` parameters.
    pub fn report_call(&mut self, callee: &Expr, ty: Ty, count: usize, span: Span) {
        let shown = self.show(ty);
        let Some(parts) = self.store.function_parts(ty) else {
            let message = format!("expected a function, found `{shown}`");
            let mut diagnostic =
                Diagnostic::new(Code::Type, callee.span, message).with_label("this is called");
            if self
                .content_of(ty)
                .is_some_and(|content| self.store.function_parts(content).is_some())
            {
                diagnostic = diagnostic.with_help(LOAD_HELP);
            } else if count == 0 {
                diagnostic = diagnostic.with_help("to use its value, leave out the parentheses");
            }
            return self.faults.diagnostics.push(diagnostic);
        };
        let (name, arity) = (self.callee_name(callee), parts.len() - 1);
        let message = format!(
            "{name} takes {}, but is given {count}",
            count_of(arity, "argument")
        );
        let help = if count < arity {
            format!(
                "add {}; functions are not curried",
                count_of(arity - count, "argument")
            )
        } else {
            format!("remove {}", count_of(count - arity, "argument"))
        };
        let note = format!("its type is `{shown}`");
        self.faults.diagnostics.push(
            Diagnostic::new(Code::Type, span, message)
                .with_note(note)
                .with_help(help),
        );
    }

    pub fn report_undecided(&mut self, variable: Ty, span: Span) {
        self.faults.diagnostics.push(
            Diagnostic::new(
                Code::Ambiguous,
                span,
                "nothing decides a type constructor that this needs",
            )
            .with_help("state the type of this expression, or of one around it, in braces"),
        );
        self.store.poison(&[variable]);
    }
}
