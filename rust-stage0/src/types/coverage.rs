//! Finds the useless clauses and the missing values of a `match`.
//!
//! This is usefulness (Maranget, "Warnings for pattern matching"), for all clauses in one pass. The
//! rows are split by the constructor in their first column until some row matches all that is
//! left; that row is useful. A part with no row is a missing value. Where some constructor is in no
//! row, its part alone decides about the wildcard rows and the missing values, which saves the
//! other parts most of their work.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::Checker;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::resolve::tree::{Clause, EntityId, EntityKind, Literal, Pattern, PatternForm};

/// How many rows the check of one `match` may copy.
const MOST_STEPS: usize = 20_000_000;
/// How many missing patterns are shown.
const MOST_SHOWN: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Head {
    Constructor(EntityId),
    Tuple(usize),
    Bool(bool),
    Integer(bool, u64),
    Float(u64),
    Char(u32),
    String(Rc<[u8]>),
}

/// The tests that a row has left, from left to right. Wildcards are left out.
struct Tests<'p> {
    /// The column, counted from the right and from 1.
    column: usize,
    head: Head,
    fields: &'p [Pattern],
    rest: Option<Rc<Tests<'p>>>,
}

#[derive(Clone)]
struct Row<'p> {
    clause: usize,
    tests: Option<Rc<Tests<'p>>>,
    /// Whether this part must find out if the clause is useful.
    relevant: bool,
}

/// The rows that fit one constructor of the first column.
struct Part<'p> {
    head: Head,
    arity: usize,
    rows: Vec<Row<'p>>,
    /// How many of the wildcard rows it has taken in.
    wildcards: usize,
}

struct Coverage {
    useful: Vec<bool>,
    steps: usize,
}

/// Patterns for a missing value, one for each column, from right to left.
type Witness = Vec<String>;

fn literal_head(literal: &Literal) -> Head {
    match literal {
        Literal::Integer { signed, bits } => Head::Integer(*signed, *bits),
        Literal::Float(value) if value.is_nan() => Head::Float(u64::MAX),
        Literal::Float(value) if *value == 0.0 => Head::Float(0),
        Literal::Float(value) => Head::Float(value.to_bits()),
        Literal::Bool(value) => Head::Bool(*value),
        Literal::Char(scalar) => Head::Char(*scalar),
        Literal::String(bytes) => Head::String(Rc::clone(bytes)),
    }
}

fn push_test<'p>(
    pattern: &'p Pattern,
    column: usize,
    rest: Option<Rc<Tests<'p>>>,
) -> Option<Rc<Tests<'p>>> {
    let (head, fields) = match &pattern.form {
        PatternForm::Wildcard | PatternForm::Invalid(_) => return rest,
        PatternForm::Bind(_, inner) => return push_test(inner, column, rest),
        PatternForm::Literal(literal, _) => (literal_head(literal), &[][..]),
        PatternForm::Constructor(id, fields, _) => (
            Head::Constructor(*id),
            fields.as_deref().unwrap_or_default(),
        ),
        PatternForm::Tuple(fields, _) => (Head::Tuple(fields.len()), &fields[..]),
    };
    Some(Rc::new(Tests {
        column,
        head,
        fields,
        rest,
    }))
}

/// Adds the wildcard rows that `part` has not got yet.
fn catch_up<'p>(
    coverage: &mut Coverage,
    part: &mut Part<'p>,
    wildcards: &[Row<'p>],
    relevant: bool,
) {
    for row in &wildcards[part.wildcards..] {
        if coverage.steps > MOST_STEPS || part.rows.last().is_some_and(|last| last.tests.is_none())
        {
            break;
        }
        coverage.steps += 1;
        part.rows.push(Row {
            relevant: row.relevant && relevant,
            ..row.clone()
        });
    }
    part.wildcards = wildcards.len();
}

impl Checker<'_> {
    pub fn show_constructor(&self, id: EntityId) -> String {
        let name = &self.entity(id).name;
        match self.fields_of(id) {
            Some(fields) => format!("({name}{})", " _".repeat(fields.len())),
            None => name.to_string(),
        }
    }

    fn siblings(&self, constructor: EntityId) -> &[EntityId] {
        if let EntityKind::Constructor(constructor) = &self.entity(constructor).kind
            && let EntityKind::Type(decl) = &self.entity(constructor.owner).kind
        {
            return &decl.constructors;
        }
        &[]
    }

    fn is_complete(&self, some: &Head, count: usize) -> bool {
        match some {
            Head::Constructor(id) => count >= self.siblings(*id).len(),
            Head::Tuple(_) => true,
            Head::Bool(_) => count >= 2,
            Head::Integer(..) | Head::Float(_) | Head::Char(_) | Head::String(_) => false,
        }
    }

    fn show_absent(&self, some: &Head, present: &HashMap<Head, usize>) -> Vec<String> {
        match some {
            Head::Constructor(id) => {
                let siblings = self.siblings(*id).iter();
                let absent = siblings.filter(|&&id| !present.contains_key(&Head::Constructor(id)));
                absent
                    .take(MOST_SHOWN + 1)
                    .map(|&id| self.show_constructor(id))
                    .collect()
            }
            Head::Bool(value) => vec![if *value { "#f" } else { "#t" }.into()],
            _ => vec!["_".into()],
        }
    }

    /// Folds the columns of the fields back into one.
    fn wrap_witness(&self, part: &Part, witness: &mut Witness) {
        let mut fields = String::new();
        for field in witness.split_off(witness.len() - part.arity).iter().rev() {
            fields = fields + " " + field;
        }
        witness.push(match &part.head {
            Head::Constructor(id) if part.arity == 0 => self.show_constructor(*id),
            Head::Constructor(id) => format!("({}{fields})", self.entity(*id).name),
            Head::Tuple(0) => "unit".into(),
            Head::Tuple(_) => format!("(:{fields})"),
            Head::Bool(value) => if *value { "#t" } else { "#f" }.into(),
            _ => "_".into(),
        });
    }

    /// Marks the useful rows. If `exhaustive`, returns some of the values that no row matches.
    fn cover(
        &self,
        coverage: &mut Coverage,
        mut rows: &[Row],
        width: usize,
        exhaustive: bool,
    ) -> Vec<Witness> {
        let matters = |row: &Row| row.relevant && !coverage.useful[row.clause];
        while !exhaustive && rows.last().is_some_and(|last| !matters(last)) {
            rows = &rows[..rows.len() - 1];
        }
        coverage.steps += rows.len();
        if let Some(total) = rows.iter().position(|row| row.tests.is_none()) {
            rows = &rows[..=total];
        }
        match rows.first() {
            _ if coverage.steps > MOST_STEPS => Vec::new(),
            None if exhaustive => vec![vec!["_".into(); width]],
            None => Vec::new(),
            Some(first) if first.tests.is_none() => {
                coverage.useful[first.clause] = true;
                Vec::new()
            }
            Some(_) => {
                let tests = rows.iter().flat_map(|row| &row.tests);
                let column = tests.map(|tests| tests.column).max().unwrap_or(width);
                let mut witnesses = self.split(coverage, rows, column, exhaustive);
                witnesses
                    .iter_mut()
                    .for_each(|witness| witness.resize(width, "_".into()));
                witnesses
            }
        }
    }

    /// Like `cover`, where some row tests the first of `width` columns.
    fn split(
        &self,
        coverage: &mut Coverage,
        rows: &[Row],
        width: usize,
        exhaustive: bool,
    ) -> Vec<Witness> {
        let mut positions = HashMap::new();
        let mut parts = Vec::new();
        for tests in rows
            .iter()
            .flat_map(|row| &row.tests)
            .filter(|tests| tests.column == width)
        {
            positions.entry(tests.head.clone()).or_insert_with(|| {
                let (head, arity) = (tests.head.clone(), tests.fields.len());
                parts.push(Part {
                    head,
                    arity,
                    rows: Vec::new(),
                    wildcards: 0,
                });
                parts.len() - 1
            });
        }
        let complete = self.is_complete(&parts[0].head, parts.len());
        let mut wildcards = Vec::new();
        for row in rows {
            let Some(first) = row.tests.as_ref().filter(|tests| tests.column == width) else {
                wildcards.push(row.clone());
                continue;
            };
            let part = &mut parts[positions[&first.head]];
            catch_up(coverage, part, &wildcards, complete);
            let mut tests = first.rest.clone();
            for (offset, field) in first.fields.iter().rev().enumerate() {
                tests = push_test(field, width + offset, tests);
            }
            part.rows.push(Row { tests, ..*row });
        }
        let mut witnesses = Vec::new();
        if !complete {
            for rest in self.cover(coverage, &wildcards, width - 1, exhaustive) {
                for absent in self.show_absent(&parts[0].head, &positions) {
                    witnesses.push([&rest[..], &[absent]].concat());
                }
            }
        }
        for mut part in parts {
            if complete {
                catch_up(coverage, &mut part, &wildcards, true);
            }
            let exhaustive = exhaustive && complete && witnesses.len() <= MOST_SHOWN;
            for mut witness in self.cover(coverage, &part.rows, width - 1 + part.arity, exhaustive)
            {
                self.wrap_witness(&part, &mut witness);
                witnesses.push(witness);
            }
        }
        witnesses.truncate(MOST_SHOWN + 1);
        witnesses
    }

    pub fn check_coverage(&mut self, clauses: &[Clause], span: Span) {
        let mut rows = Vec::new();
        for (index, clause) in clauses.iter().enumerate() {
            let tests = push_test(&clause.pattern, 1, None);
            rows.push(Row {
                clause: index,
                tests,
                relevant: true,
            });
        }
        let mut coverage = Coverage {
            useful: vec![false; clauses.len()],
            steps: 0,
        };
        let witnesses = self.cover(&mut coverage, &rows, 1, true);
        if coverage.steps > MOST_STEPS {
            let note =
                format!("checking that it covers every value may take {MOST_STEPS} steps at most");
            let diagnostic = Diagnostic::new(Code::Limit, span, "this `match` is too complex");
            return self.diagnostics.push(diagnostic.with_note(note));
        }
        let total = rows.iter().position(|row| row.tests.is_none());
        for (index, clause) in clauses
            .iter()
            .enumerate()
            .filter(|(index, _)| !coverage.useful[*index])
        {
            let mut diagnostic = Diagnostic::new(
                Code::Pattern,
                clause.pattern.span,
                "this clause can never match",
            )
            .with_label("the clauses above it match all that it does");
            if let Some(total) = total.filter(|&total| total < index) {
                diagnostic = diagnostic
                    .with_related(clauses[total].pattern.span, "this matches every value");
            }
            self.diagnostics.push(diagnostic);
        }
        if !witnesses.is_empty() {
            let shown = witnesses.iter().take(MOST_SHOWN);
            let shown: Vec<_> = shown.map(|witness| format!("`{}`", witness[0])).collect();
            let more = if witnesses.len() > MOST_SHOWN {
                " and more"
            } else {
                ""
            };
            self.diagnostics.push(
                Diagnostic::new(
                    Code::Pattern,
                    span,
                    "this `match` does not cover every value",
                )
                .with_label(format!("no clause matches {}{more}", shown.join(", "))),
            );
        }
    }
}
