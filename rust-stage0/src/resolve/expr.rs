//! Functions and expressions.

use super::resolver::{Exits, LoopScope, MAX_ARITY, Meaning, Resolver, Sort};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::hash::stable_hash;
use crate::base::span::Span;
use crate::model::tree::*;
use crate::read::sexp::{CapturedUse, Location, Sexp, node};
use crate::syntax::form::{Form, Shape};

/// What a declaration or a `let` defines: `name` or `(name param ...)`, perhaps annotated.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub name: &'a Form,
    pub params: Option<&'a [Form]>,
    pub annotation: Option<&'a Form>,
}

pub fn split_head(form: &Form) -> Head<'_> {
    let (form, annotation) = match form.operands().first() {
        Some(subject) if form.keyword() == "annotate" => (subject, Some(form)),
        _ => (form, None),
    };
    match form.items().split_first() {
        Some((name, params)) => Head {
            name,
            params: Some(params),
            annotation,
        },
        None => Head {
            name: form,
            params: None,
            annotation,
        },
    }
}

impl Resolver<'_> {
    /// The name in `head` has been checked.
    pub fn function(
        &mut self,
        id: FunctionId,
        head: Head,
        body: &[Form],
        manner: Manner,
    ) -> Function {
        let mark = self.locals.mark();
        let span = head.name.span;
        let scheme = head.annotation.map(|annotation| self.scheme(annotation));
        let params = head.params.map(|forms| self.params(forms, span));
        let outer = self.exits;
        self.exits = Exits {
            function: manner != Manner::Monomorphic,
            loop_scope: match outer.loop_scope {
                LoopScope::None => LoopScope::None,
                _ => LoopScope::BeyondFunction,
            },
        };
        let body = Some(self.body(body, span));
        self.exits = outer;
        self.locals.leave(mark);
        let name = head
            .name
            .symbol()
            .expect("a function's name is a symbol")
            .clone();
        Function {
            id,
            name,
            span,
            manner,
            params,
            scheme,
            body,
        }
    }

    fn params(&mut self, forms: &[Form], span: Span) -> Vec<VariableId> {
        self.damaged |= !self.check_arity(span, forms.len(), "parameters");
        let mut params = Vec::new();
        for form in forms {
            if let Some(binder) = self.binder(form, "a parameter") {
                params.push(self.new_variable(binder));
            }
        }
        self.bind_variables(&params);
        params
    }

    /// Any number of expressions as one. `span` is the form that holds them.
    fn body(&mut self, forms: &[Form], span: Span) -> Expr {
        match forms {
            [] => Expr {
                span,
                form: ExprForm::Tuple(Vec::new(), self.site()),
            },
            [only] => self.expr(only),
            _ => Expr {
                span,
                form: ExprForm::Begin(self.exprs(forms)),
            },
        }
    }

    pub fn expr(&mut self, form: &Form) -> Expr {
        self.note_hidden_calls(form);
        let resolved = match form.items().is_empty() {
            true => self.atom(form),
            false => self.compound(form),
        };
        Expr {
            span: form.span,
            form: resolved.unwrap_or(ExprForm::Invalid),
        }
    }

    fn exprs(&mut self, forms: &[Form]) -> Vec<Expr> {
        forms.iter().map(|form| self.expr(form)).collect()
    }

    fn atom(&mut self, form: &Form) -> Option<ExprForm> {
        if let Some(literal) = self.literal(form) {
            return Some(ExprForm::Literal(literal, self.site()));
        }
        if form.is_symbol("unit") {
            return Some(ExprForm::Tuple(Vec::new(), self.site()));
        }
        if !form.is_reference() {
            self.expected(form, "an expression");
            return None;
        }
        match self.look_up(form, Sort::Value)? {
            Meaning::Variable(id) => Some(ExprForm::Variable(id)),
            Meaning::Function(id) => Some(ExprForm::LocalFunction(id, self.site())),
            Meaning::Entity(id) => Some(ExprForm::Global(id, self.site())),
            Meaning::Param(_) => None,
        }
    }

    fn compound(&mut self, form: &Form) -> Option<ExprForm> {
        let span = form.span;
        Some(match (form.keyword(), form.operands()) {
            (":", elements) => {
                let exprs = self.exprs(elements);
                self.check_arity(span, exprs.len(), "elements")
                    .then_some(())?;
                ExprForm::Tuple(exprs, self.site())
            }
            ("begin", []) => self.body(&[], span).form,
            ("begin", body) => ExprForm::Begin(self.exprs(body)),
            ("if", [condition, then, otherwise]) => ExprForm::If(
                self.expr(condition).into(),
                self.expr(then).into(),
                self.expr(otherwise).into(),
            ),
            ("while", [condition, body @ ..]) => self.while_form(condition, body, span),
            ("break", _) => self.jump_form(ExprForm::Break, form)?,
            ("continue", _) => self.jump_form(ExprForm::Continue, form)?,
            ("let", [definitions, body @ ..]) => self.let_form(definitions, body, span)?,
            ("match", [subject, clauses @ ..]) => {
                let subject = self.expr(subject).into();
                ExprForm::Match(subject, clauses.iter().map(|it| self.clause(it)).collect())
            }
            ("return", [value, word, other]) if word.is_symbol(":top-level") => {
                match self.exits.function {
                    true => ExprForm::Return(self.expr(value).into()),
                    false => self.expr(other).form,
                }
            }
            ("return", value @ ([] | [_])) => {
                let value = self.body(value, span);
                if !self.exits.function {
                    self.report(
                        Code::Syntax,
                        span,
                        "`return` can stand only inside a function",
                    );
                    return None;
                }
                ExprForm::Return(value.into())
            }
            ("annotate", [subject, ..]) => ExprForm::Annotate(
                self.expr(subject).into(),
                self.monomorphic_type(form, "an expression").into(),
            ),
            (
                "quote",
                [
                    Form {
                        shape: Shape::Datum(datum),
                        ..
                    },
                ],
            ) => ExprForm::Quote(self.mark_decimals(span.file, datum)),
            ("capture", [name]) => self.capture(name)?,
            (keyword, _) => match special_form_shape(keyword) {
                Some(shape) => {
                    self.malformed(form, shape);
                    return None;
                }
                None => self.call(form)?,
            },
        })
    }

    fn while_form(&mut self, condition: &Form, body: &[Form], span: Span) -> ExprForm {
        let unbroken = LoopScope::Inside { breaks: false };
        let outer = std::mem::replace(&mut self.exits.loop_scope, unbroken);
        let endless = matches!(&condition.shape, Shape::List(items) if items.is_empty());
        let test = match endless {
            true => Expr {
                span,
                form: ExprForm::Literal(Literal::Bool(true), self.site()),
            },
            false => self.expr(condition),
        };
        let body = self.body(body, span).into();
        let inner = std::mem::replace(&mut self.exits.loop_scope, outer);
        match endless && inner == unbroken {
            true => ExprForm::Forever(body),
            false => ExprForm::While(test.into(), body),
        }
    }

    /// A `break` or a `continue`, unless the program has a meaning of its own for that word.
    fn jump_form(&mut self, jump: ExprForm, form: &Form) -> Option<ExprForm> {
        let word = form.keyword();
        if !self.is_keyword(word, &form.items()[0], Sort::Value) {
            return self.call(form);
        }
        let misplaced =
            |place| Diagnostic::new(Code::Syntax, form.span, format!("`{word}` {place}"));
        match &mut self.exits.loop_scope {
            LoopScope::Inside { breaks } => {
                *breaks |= matches!(jump, ExprForm::Break);
                if form.operands().is_empty() {
                    return Some(jump);
                }
                self.malformed(form, &format!("({word})"));
            }
            LoopScope::None => self
                .diagnostics
                .push(misplaced("can stand only inside a loop")),
            LoopScope::BeyondFunction => self.diagnostics.push(
                misplaced("cannot reach a loop outside its function").with_note(
                    "it stands in a `lambda` or a local function, and the loop does not",
                ),
            ),
        }
        None
    }

    fn call(&mut self, form: &Form) -> Option<ExprForm> {
        let head = &form.items()[0];
        let callee = self.expr(head);
        if matches!(callee.form, ExprForm::Invalid) && head.is_reference() && has_syntax(form) {
            return None;
        }
        let mut most = MAX_ARITY;
        match callee.form {
            ExprForm::Global(id, _) if self.sort(Meaning::Entity(id)) == Sort::Constructor => {
                if self.starts_with_label(form.operands(), Sort::Value) {
                    return self.labelled_call(id, callee, form);
                }
                self.check_positional(form.operands(), Sort::Value)
                    .then_some(())?;
                most = most.max(self.labels(id).len());
            }
            ExprForm::Invalid => {}
            _ => self.check_unlabelled(form.operands()).then_some(())?,
        }
        let args = self.exprs(form.operands());
        self.check_count(form.span, args.len(), most, "arguments")
            .then_some(())?;
        Some(ExprForm::Call(callee.into(), args, self.site()))
    }

    /// The fields are evaluated as they are written, so in another order each gets a variable.
    fn labelled_call(&mut self, id: EntityId, callee: Expr, form: &Form) -> Option<ExprForm> {
        let fields = self.labelled_fields(id, form, Sort::Value)?;
        self.check_complete(id, &fields, form.span).then_some(())?;
        let in_order = fields.is_sorted_by_key(|&(index, _)| index);
        let (mut definitions, mut args) = (Vec::new(), Vec::new());
        for (index, field) in fields {
            let mut arg = self.expr(field.value?);
            if !in_order {
                let variable = self.new_variable(Binder {
                    name: format!("@{}", field.label).into(),
                    span: form.span,
                    hidden_at: None,
                });
                let mention = Expr {
                    span: arg.span,
                    form: ExprForm::Variable(variable),
                };
                definitions.push(Definition {
                    variable,
                    annotation: None,
                    init: std::mem::replace(&mut arg, mention),
                });
            }
            args.push((index, arg));
        }
        args.sort_by_key(|&(index, _)| index);
        let args = args.into_iter().map(|(_, arg)| arg).collect();
        let call = Expr {
            span: form.span,
            form: ExprForm::Call(callee.into(), args, self.site()),
        };
        Some(match in_order {
            true => call.form,
            false => ExprForm::Let(Vec::new(), definitions, call.into()),
        })
    }

    fn capture(&mut self, name: &Form) -> Option<ExprForm> {
        if name.symbol().is_none() {
            self.expected(name, "a name to capture");
            return None;
        }
        let (module, index) = match self.look_up(name, Sort::Any)? {
            Meaning::Entity(id) if id.module == self.program.next_id() => {
                (self.path_hash, id.index.into())
            }
            Meaning::Entity(id) => (
                stable_hash(self.program.module(id.module).path.as_bytes()),
                id.index.into(),
            ),
            _ => (self.path_hash, CapturedUse::LOCAL),
        };
        Some(ExprForm::Quote(node(
            Location::GENERATED,
            Sexp::Use(CapturedUse { module, index }),
        )))
    }

    fn let_form(&mut self, list: &Form, body: &[Form], span: Span) -> Option<ExprForm> {
        let Shape::List(forms) = &list.shape else {
            self.expected(list, "a list of definitions, such as `([name value])`");
            return None;
        };
        let mut heads = Vec::new();
        for form in forms {
            let Some(head) = form.items().first().map(split_head) else {
                self.expected(form, "a definition, such as `[name value]`");
                return None;
            };
            heads.push((
                head,
                self.binder(head.name, "a variable or function")?,
                form,
            ));
        }

        // All the names are one group, but the variables are hidden again until the body.
        let (mark, pending) = (self.locals.mark(), self.pending.mark());
        let mut meanings = Vec::new();
        for (head, binder, _) in &heads {
            let meaning = match head.params {
                Some(_) => Meaning::Function(self.new_function()),
                None => Meaning::Variable(self.new_variable(binder.clone())),
            };
            self.bind(mark, binder, meaning);
            meanings.push(meaning);
        }
        self.locals.leave(mark);
        for ((head, binder, _), &meaning) in heads.iter().zip(&meanings) {
            match head.params {
                Some(_) => self
                    .locals
                    .bind(binder.name.clone(), (meaning, binder.span)),
                None => self.pending.bind(binder.name.clone(), binder.span),
            }
        }

        let (mut functions, mut definitions) = (Vec::new(), Vec::new());
        for (&(head, _, form), &meaning) in heads.iter().zip(&meanings) {
            match meaning {
                Meaning::Function(id) => {
                    functions.push(self.function(id, head, form.operands(), Manner::Plain))
                }
                Meaning::Variable(variable) => definitions.push(Definition {
                    variable,
                    annotation: head
                        .annotation
                        .map(|it| self.monomorphic_type(it, "a variable")),
                    init: self.body(form.operands(), form.span),
                }),
                Meaning::Param(_) | Meaning::Entity(_) => {}
            }
        }
        self.pending.leave(pending);
        for ((head, binder, _), &meaning) in heads.iter().zip(&meanings) {
            if head.params.is_none() {
                self.locals
                    .bind(binder.name.clone(), (meaning, binder.span));
            }
        }
        let body = self.body(body, span);
        self.locals.leave(mark);
        Some(ExprForm::Let(functions, definitions, body.into()))
    }

    fn clause(&mut self, form: &Form) -> Clause {
        let span = form.span;
        let Some((pattern, body)) = form.items().split_first() else {
            self.expected(form, "a clause, such as `[pattern value]`");
            let pattern = Pattern {
                span,
                form: PatternForm::Invalid(Vec::new()),
            };
            return Clause {
                span,
                pattern,
                guard: None,
                body: invalid(span),
            };
        };
        let (mark, blind) = (self.locals.mark(), self.blind);
        let mut bound = Vec::new();
        let pattern = self.pattern(pattern, &mut bound);
        self.bind_variables(&bound);
        let (guard, body) = match body {
            [word, rest @ ..] if self.is_keyword(":when", word, Sort::Value) => match rest {
                [condition, body @ ..] => (Some(self.expr(condition)), self.body(body, span)),
                [] => {
                    self.report(Code::Syntax, word.span, "a condition must follow `:when`");
                    (Some(invalid(word.span)), invalid(word.span))
                }
            },
            _ => (None, self.body(body, span)),
        };
        self.locals.leave(mark);
        self.blind = blind;
        Clause {
            span,
            pattern,
            guard,
            body,
        }
    }
}

fn invalid(span: Span) -> Expr {
    Expr {
        span,
        form: ExprForm::Invalid,
    }
}

/// Whether an operand is a list. An unknown callee may be a misspelt macro or keyword, and then
/// such operands are no expressions.
fn has_syntax(call: &Form) -> bool {
    call.operands()
        .iter()
        .any(|operand| matches!(operand.shape, Shape::List(_)))
}

fn special_form_shape(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "if" => "(if condition then else)` or `(when condition expr ...)",
        "while" => "(while condition expr ...)",
        "let" => "(let ([name expr] ...) expr ...)",
        "match" => "(match expr [pattern expr ...] ...)",
        "return" => "(return)` or `(return expr)",
        "annotate" => "expr {type}",
        "quote" => "'datum",
        "capture" => "\\name",
        _ => return None,
    })
}
