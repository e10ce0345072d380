//! Patterns. Each function adds the variables that it makes to `bound`.

use std::collections::HashMap;

use super::labels::Field;
use super::resolver::{Meaning, Resolver, Sort};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::tree::{
    Alternative, Binder, EntityId, EntityKind, Literal, Pattern, PatternForm, VariableId,
};
use crate::model::well_known::{WellKnown, is_pattern_head, well_known};
use crate::syntax::form::Form;

const MOST_ARRAY_PARTS: usize = 256;

impl Resolver<'_> {
    pub fn pattern(&mut self, form: &Form, bound: &mut Vec<VariableId>) -> Pattern {
        let resolved = self.pattern_form(form, bound).unwrap_or_else(|| {
            // It may have been meant to bind what the body of the clause uses.
            self.blind = true;
            PatternForm::Invalid(Vec::new())
        });
        Pattern {
            span: form.span,
            form: resolved,
        }
    }

    fn patterns(&mut self, forms: &[Form], bound: &mut Vec<VariableId>) -> Vec<Pattern> {
        forms.iter().map(|form| self.pattern(form, bound)).collect()
    }

    fn pattern_form(&mut self, form: &Form, bound: &mut Vec<VariableId>) -> Option<PatternForm> {
        if let Some(literal) = self.literal(form) {
            return Some(PatternForm::Literal(literal, self.site()));
        }
        Some(match (form.keyword(), form.items()) {
            _ if form.is_symbol("_") => PatternForm::Wildcard,
            _ if form.is_symbol("unit") => PatternForm::Tuple(Vec::new(), self.site()),
            _ if self.is_keyword("..", form, Sort::Constructor) => {
                let message = "`..` stands only in an array pattern";
                self.diagnostics.push(
                    Diagnostic::new(Code::Syntax, form.span, message)
                        .with_help("`_` matches any one value, and `(.. low high)` a range"),
                );
                return None;
            }
            _ if form.is_reference() => PatternForm::Constructor(
                self.look_up_entity(form, Sort::Constructor)?,
                None,
                self.site(),
            ),
            ("let", _) => self.binding_pattern(form, bound)?,
            (":", [_, elements @ ..]) => {
                self.check_arity(form.span, elements.len(), "elements")
                    .then_some(())?;
                PatternForm::Tuple(self.patterns(elements, bound), self.site())
            }
            (_, [head, ..]) if self.is_keyword("|", head, Sort::Constructor) => {
                self.alternatives(form, bound)?
            }
            (_, [head, ..]) if self.is_keyword("..", head, Sort::Constructor) => {
                self.range_pattern(form)?
            }
            (_, [head, fields @ ..]) if head.is_reference() => {
                if let Some(id) = self.pattern_head(head) {
                    return match well_known(self.program, id) {
                        Some(WellKnown::ArrayPattern) => self.array_pattern(id, form, bound),
                        Some(WellKnown::VectorPattern) => self.refuse_vector(form),
                        _ => self.prefix_pattern(form, bound),
                    };
                }
                let constructor = self.look_up_entity(head, Sort::Constructor);
                if self.starts_with_label(fields, Sort::Constructor) {
                    return self.labelled_pattern(constructor?, form, bound);
                }
                if !self.check_positional(fields, Sort::Constructor) {
                    self.blind = true;
                    return None;
                }
                let fields = self.patterns(fields, bound);
                match constructor {
                    Some(id) => PatternForm::Constructor(id, Some(fields), self.site()),
                    None => PatternForm::Invalid(fields),
                }
            }
            _ => {
                self.expected(form, "a pattern");
                return None;
            }
        })
    }

    fn labelled_pattern(
        &mut self,
        id: EntityId,
        form: &Form,
        bound: &mut Vec<VariableId>,
    ) -> Option<PatternForm> {
        let wildcard = |_| Pattern {
            span: form.span,
            form: PatternForm::Wildcard,
        };
        let mut fields: Vec<_> = self.labels(id).iter().map(wildcard).collect();
        for (index, field) in self.labelled_fields(id, form, Sort::Constructor)? {
            fields[index] = match field.value {
                Some(pattern) => self.pattern(pattern, bound),
                None => self.punned_field(&field, bound),
            };
        }
        Some(PatternForm::Constructor(id, Some(fields), self.site()))
    }

    /// `:x` alone is `:x (let x)`.
    fn punned_field(&mut self, field: &Field, bound: &mut Vec<VariableId>) -> Pattern {
        let span = field.span;
        let variable = self.new_variable(Binder {
            name: field.label[1..].into(),
            span,
            hidden_at: None,
        });
        bound.push(variable);
        let pattern = |form| Pattern { span, form };
        pattern(PatternForm::Bind(
            variable,
            pattern(PatternForm::Wildcard).into(),
        ))
    }

    fn is_bare_constructor(&self, name: &Form) -> bool {
        let kind = self.find_entity(name).map(|id| &self.entity(id).kind);
        matches!(kind, Some(EntityKind::Constructor(it)) if it.fields.is_none())
    }

    fn binding_pattern(&mut self, form: &Form, bound: &mut Vec<VariableId>) -> Option<PatternForm> {
        let operands = match form.operands() {
            [name, _, word] if word.is_symbol(":or-constructor") => {
                if self.is_bare_constructor(name) {
                    return self.pattern_form(name, bound);
                }
                &form.operands()[..2]
            }
            operands => operands,
        };
        let ([name] | [name, _]) = operands else {
            self.malformed(form, "(let name)` or `(let name pattern)");
            return None;
        };
        let binder = self.binder(name, "a variable")?;
        let variable = self.new_variable(binder);
        bound.push(variable);
        let inner = match form.operands().get(1) {
            Some(inner) => self.pattern(inner, bound),
            None => Pattern {
                span: form.span,
                form: PatternForm::Wildcard,
            },
        };
        Some(PatternForm::Bind(variable, inner.into()))
    }

    fn range_pattern(&mut self, form: &Form) -> Option<PatternForm> {
        let [low, high] = form.operands() else {
            self.malformed(form, "(.. low high)");
            return None;
        };
        match (self.literal(low), self.literal(high)) {
            (Some(low @ Literal::Integer { .. }), Some(high @ Literal::Integer { .. }))
            | (Some(low @ Literal::Char(_)), Some(high @ Literal::Char(_))) => {
                if low.value() <= high.value() {
                    return Some(PatternForm::Range(low, high, self.site()));
                }
                self.diagnostics.push(
                    Diagnostic::new(Code::Pattern, form.span, "this range is empty")
                        .with_help("the lower end comes first"),
                );
            }
            _ => {
                let message = "the ends of a range must be two integer literals or two characters";
                self.report(Code::Syntax, form.span, message);
            }
        }
        None
    }

    /// The macro `array`, `string` or `vector` of std, if `head` means one.
    fn pattern_head(&self, head: &Form) -> Option<EntityId> {
        let id = match head.symbol() {
            Some(name) => self.table.find_sole(name),
            None => self.find_entity(head),
        };
        id.filter(|&id| {
            self.sort(Meaning::Entity(id)) == Sort::Macro
                && id.module != self.program.next_id()
                && is_pattern_head(self.program, id)
        })
    }

    /// `head` is the macro `array`, whose module also declares the type.
    fn array_pattern(
        &mut self,
        head: EntityId,
        form: &Form,
        bound: &mut Vec<VariableId>,
    ) -> Option<PatternForm> {
        let (operands, mut parts, mut rest) = (form.operands(), Vec::new(), None);
        self.check_count(form.span, operands.len(), MOST_ARRAY_PARTS, "elements")
            .then_some(())?;
        for operand in operands {
            if !self.is_rest(operand) {
                parts.push(self.pattern(operand, bound));
            } else if rest.replace(parts.len()).is_none() {
                parts.push(self.rest_pattern(operand, bound)?);
            } else {
                let message = "an array pattern can have only one `..`";
                self.report(Code::Syntax, operand.span, message);
                return None;
            }
        }
        let entities = &self.program.module(head.module).tree.entities;
        let index = entities.iter().position(|it| &*it.name == "Array");
        let index = index.expect("std/array declares `Array`") as u32;
        let id = EntityId { index, ..head };
        Some(PatternForm::Array(id, parts, rest, self.site()))
    }

    fn refuse_vector(&mut self, form: &Form) -> Option<PatternForm> {
        self.diagnostics.push(
            Diagnostic::new(Code::Syntax, form.span, "there is no pattern for a vector")
                .with_help("match its `vector/buffer` with `(array ...)`"),
        );
        None
    }

    /// Whether it is `..` or `(let name ..)`.
    fn is_rest(&self, form: &Form) -> bool {
        let dots = match (form.keyword(), form.operands()) {
            ("let", [_, inner]) => inner,
            _ => form,
        };
        self.is_keyword("..", dots, Sort::Constructor)
    }

    fn rest_pattern(&mut self, form: &Form, bound: &mut Vec<VariableId>) -> Option<Pattern> {
        let span = form.span;
        let pattern = |form| Pattern { span, form };
        let wildcard = pattern(PatternForm::Wildcard);
        if form.is_reference() {
            return Some(wildcard);
        }
        let binder = self.binder(&form.operands()[0], "a variable")?;
        let variable = self.new_variable(binder);
        bound.push(variable);
        Some(pattern(PatternForm::Bind(variable, wildcard.into())))
    }

    fn prefix_pattern(&mut self, form: &Form, bound: &mut Vec<VariableId>) -> Option<PatternForm> {
        if let [prefix, rest] = form.operands()
            && let Some(Literal::String(bytes)) = self.literal(prefix)
            && !self.is_rest(rest)
        {
            if bytes.is_empty() {
                self.report(Code::Pattern, prefix.span, "a prefix cannot be empty");
                return None;
            }
            let rest = self.pattern(rest, bound);
            let tested = match &rest.form {
                PatternForm::Invalid(_) => return None,
                PatternForm::Bind(_, inner) => inner,
                _ => &rest,
            };
            if let PatternForm::Wildcard = tested.form {
                return Some(PatternForm::Prefix(bytes, rest.into()));
            }
        }
        self.malformed(
            form,
            r#"(string "prefix" _)` or `(string "prefix" (let rest))"#,
        );
        None
    }

    fn alternatives(&mut self, form: &Form, bound: &mut Vec<VariableId>) -> Option<PatternForm> {
        let mut resolved = Vec::new();
        for operand in form.operands() {
            let mut own = Vec::new();
            resolved.push((self.pattern(operand, &mut own), own));
        }
        let Some((first, wanted)) = resolved.first() else {
            self.malformed(form, "(| pattern ...)");
            return None;
        };
        let mut ordered = Vec::new();
        for (pattern, own) in &resolved {
            let mark = self.locals.mark();
            self.bind_variables(own); // Only to report a name that is bound twice.
            self.locals.leave(mark);
            self.counterparts(own, first, wanted)?;
            ordered.push(self.counterparts(wanted, pattern, own)?);
        }
        bound.extend(wanted);
        let all = resolved.into_iter().zip(ordered);
        let all = all.map(|((pattern, _), variables)| Alternative {
            pattern,
            variables,
            site: self.site(),
        });
        Some(PatternForm::Alternatives(all.collect()))
    }

    /// For each of `wanted`, the one of that name among `own`, which are the variables of
    /// `alternative`.
    fn counterparts(
        &mut self,
        wanted: &[VariableId],
        alternative: &Pattern,
        own: &[VariableId],
    ) -> Option<Vec<VariableId>> {
        let binder = |id: &VariableId| &self.tree.variables[id.0 as usize];
        let by_name: HashMap<_, _> = own.iter().map(|id| (&binder(id).name, *id)).collect();
        let mut found = Vec::new();
        for binder in wanted.iter().map(binder) {
            match by_name.get(&binder.name) {
                Some(&counterpart) => found.push(counterpart),
                None if self.blind => return None,
                None => {
                    let message = format!("this alternative does not bind `{}`", binder.name);
                    self.diagnostics.push(
                        Diagnostic::new(Code::Pattern, alternative.span, message)
                            .with_related(binder.span, "another one binds it here")
                            .with_note("all alternatives must bind the same variables"),
                    );
                    return None;
                }
            }
        }
        Some(found)
    }
}
