//! Finds the useless clauses and the missing values of a `match`. Twin of types/coverage.llrl,
//! which gives the reasons.

use std::collections::HashSet;
use std::iter::successors;
use std::rc::Rc;

use super::columns::{Division, Head, MOST_SHOWN, divide_by_scale, parts_of};
use super::context::Checker;
use super::literal::{literal_fault, range_fault};
use super::store::Node;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{Clause, Literal, Pattern, PatternForm, SiteId, TypeCon};

/// How many rows the check of one `match` may copy.
const MOST_STEPS: usize = 20_000_000;

/// The tests that a row has left, from left to right. Wildcards are left out.
struct Tests<'p> {
    /// The column, counted from the right and from 1.
    column: usize,
    pattern: &'p Pattern,
    rest: Option<Rc<Tests<'p>>>,
}

/// The alternatives that a row has taken.
struct Choices {
    site: SiteId,
    rest: Option<Rc<Choices>>,
}

#[derive(Clone)]
struct Row<'p> {
    clause: usize,
    tests: Option<Rc<Tests<'p>>>,
    choices: Option<Rc<Choices>>,
    guarded: bool,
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
    /// Whether the `match` has a range, and so whether its literals can cover a type.
    ranged: bool,
    useful: Vec<bool>,
    /// The alternatives that some value takes.
    taken: HashSet<SiteId>,
    steps: usize,
}

/// Patterns for a missing value, one for each column, from right to left.
type Witness = Vec<String>;

fn push_test<'p>(
    pattern: &'p Pattern,
    column: usize,
    rest: Option<Rc<Tests<'p>>>,
) -> Option<Rc<Tests<'p>>> {
    match &pattern.form {
        PatternForm::Wildcard | PatternForm::Invalid(_) => rest,
        PatternForm::Bind(_, inner) => push_test(inner, column, rest),
        _ => Some(Rc::new(Tests {
            column,
            pattern,
            rest,
        })),
    }
}

/// Adds a test for each of the `arity` fields that `pattern` looks at. The last is in column `last`.
fn push_fields<'p>(
    pattern: &'p Pattern,
    arity: usize,
    last: usize,
    rest: Option<Rc<Tests<'p>>>,
) -> Option<Rc<Tests<'p>>> {
    let push_all = |fields: &'p [Pattern], column: usize, rest| {
        let placed = fields.iter().rev().zip(column..);
        placed.fold(rest, |tests, (field, column)| {
            push_test(field, column, tests)
        })
    };
    match pattern.form {
        PatternForm::Array(_, ref parts, Some(index), _) => {
            let back = push_all(&parts[index + 1..], last, rest);
            push_all(&parts[..index], last + arity - index, back)
        }
        _ => push_all(parts_of(pattern), last, rest),
    }
}

impl Coverage {
    /// Lists the outermost alternatives in `pattern` that no value has been seen to take.
    fn note_untaken(&mut self, pattern: &Pattern, untaken: &mut Vec<Span>) {
        match &pattern.form {
            PatternForm::Bind(_, inner) => self.note_untaken(inner, untaken),
            PatternForm::Alternatives(alternatives) => {
                self.steps += alternatives.len();
                for alternative in alternatives {
                    match self.taken.contains(&alternative.site) {
                        true => self.note_untaken(&alternative.pattern, untaken),
                        false => untaken.push(alternative.pattern.span),
                    }
                }
            }
            _ => (parts_of(pattern).iter()).for_each(|part| self.note_untaken(part, untaken)),
        }
    }

    /// Whether the row may yet show its clause, or an alternative of it, to be useful.
    fn matters(&mut self, row: &Row) -> bool {
        if !row.relevant {
            return false;
        }
        if !self.useful[row.clause] || row.sites().any(|site| !self.taken.contains(&site)) {
            return true;
        }
        let mut untaken = Vec::new();
        for tests in successors(row.tests.as_deref(), |tests| tests.rest.as_deref()) {
            self.note_untaken(tests.pattern, &mut untaken);
        }
        !untaken.is_empty()
    }

    fn mark_useful(&mut self, row: &Row) {
        self.useful[row.clause] = true;
        self.taken.extend(row.sites());
    }
}

impl<'p> Row<'p> {
    fn sites(&self) -> impl Iterator<Item = SiteId> {
        successors(self.choices.as_deref(), |choices| choices.rest.as_deref())
            .map(|choices| choices.site)
    }

    /// Whether it takes every value that reaches it.
    fn is_total(&self) -> bool {
        self.tests.is_none() && !self.guarded
    }

    fn test_at(&self, column: usize) -> Option<&Tests<'p>> {
        self.tests.as_deref().filter(|tests| tests.column == column)
    }

    /// Adds this row, or one row for each of the alternatives that it has in `column`.
    fn expand(&self, column: usize, rows: &mut Vec<Self>) {
        if let Some(tests) = self.test_at(column)
            && let PatternForm::Alternatives(alternatives) = &tests.pattern.form
        {
            for alternative in alternatives {
                let (site, rest) = (alternative.site, self.choices.clone());
                let row = Row {
                    tests: push_test(&alternative.pattern, column, tests.rest.clone()),
                    choices: Some(Rc::new(Choices { site, rest })),
                    ..*self
                };
                row.expand(column, rows);
            }
        } else {
            rows.push(self.clone());
        }
    }

    fn branches(&self, column: usize) -> bool {
        self.test_at(column)
            .is_some_and(|tests| matches!(tests.pattern.form, PatternForm::Alternatives(_)))
    }
}

/// Adds the wildcard rows that `part` has not got yet.
fn catch_up<'p>(
    coverage: &mut Coverage,
    part: &mut Part<'p>,
    wildcards: &[Row<'p>],
    relevant: bool,
) {
    for row in &wildcards[part.wildcards..] {
        if coverage.steps > MOST_STEPS || part.rows.last().is_some_and(Row::is_total) {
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

/// The first part from `index` on that can still use rows.
fn next_open(mut index: usize, skips: &mut [usize]) -> usize {
    while skips[index] != index {
        let next = skips[index];
        skips[index] = skips[next];
        index = next;
    }
    index
}

/// Gives each part its rows. Returns the rows that do not test the column, and those of them that
/// the parts must catch up with.
fn deal<'p>(
    coverage: &mut Coverage,
    rows: &[Row<'p>],
    width: usize,
    division: &Division,
    parts: &mut [Part<'p>],
) -> (Vec<Row<'p>>, Vec<Row<'p>>) {
    let (mut defaults, mut wildcards) = (Vec::new(), Vec::new());
    let mut places = division.places.iter();
    let mut skips = Vec::from_iter(0..=parts.len());
    for row in rows {
        let Some(first) = row.test_at(width) else {
            defaults.push(row.clone());
            // A row with a guard hides only other alternatives of its own clause.
            if division.complete || !row.guarded || row.choices.is_some() {
                wildcards.push(row.clone());
            }
            continue;
        };
        let place = places.next().expect("each test has a place");
        let mut index = next_open(place.start, &mut skips);
        while index < place.end && coverage.steps <= MOST_STEPS {
            let part = &mut parts[index];
            coverage.steps += usize::from(index > place.start);
            catch_up(coverage, part, &wildcards, division.complete);
            let tests = push_fields(first.pattern, part.arity, width, first.rest.clone());
            let row = Row {
                tests,
                ..row.clone()
            };
            skips[index] += usize::from(row.is_total());
            part.rows.push(row);
            index = next_open(index + 1, &mut skips);
        }
    }
    (defaults, wildcards)
}

/// The ranges and the literals.
fn add_leaves<'p>(pattern: &'p Pattern, leaves: &mut Vec<&'p Pattern>) {
    match &pattern.form {
        PatternForm::Range(..) | PatternForm::Literal(..) => leaves.push(pattern),
        PatternForm::Bind(_, inner) => add_leaves(inner, leaves),
        PatternForm::Alternatives(all) => all.iter().for_each(|it| add_leaves(&it.pattern, leaves)),
        _ => parts_of(pattern)
            .iter()
            .for_each(|part| add_leaves(part, leaves)),
    }
}

fn leaves_of(clauses: &[Clause]) -> Vec<&Pattern> {
    let mut leaves = Vec::new();
    clauses
        .iter()
        .for_each(|it| add_leaves(&it.pattern, &mut leaves));
    leaves
}

impl<'p> Checker<'p> {
    /// Folds the columns of the fields back into one.
    fn wrap_witness(&self, part: &Part, witness: &mut Witness) {
        let shown = Vec::from_iter(witness.drain(witness.len() - part.arity..).rev());
        let fields = String::from_iter(shown.iter().flat_map(|field| [" ", field]));
        witness.push(match &part.head {
            Head::Constructor(id) if part.arity == 0 => self.show_constructor(*id),
            Head::Constructor(id) => format!("({}{fields})", self.entity(*id).name),
            Head::Tuple(0) => "unit".into(),
            Head::Tuple(_) => format!("(:{fields})"),
            Head::Bool(value) => if *value { "#t" } else { "#f" }.into(),
            Head::Piece(piece) => piece.show(shown),
            _ => "_".into(),
        });
    }

    /// Marks the useful rows. If `exhaustive`, returns some of the values that no row matches.
    fn cover(
        &mut self,
        coverage: &mut Coverage,
        mut rows: &[Row],
        width: usize,
        exhaustive: bool,
    ) -> Vec<Witness> {
        let total = rows.iter().position(Row::is_total);
        let exhaustive = exhaustive && total.is_none();
        if let Some(total) = total {
            rows = &rows[..=total];
        }
        coverage.steps += rows.len();
        while !exhaustive
            && coverage.steps <= MOST_STEPS
            && rows.last().is_some_and(|last| !coverage.matters(last))
        {
            rows = &rows[..rows.len() - 1];
        }
        // A row with a guard lets the value through to the next clause.
        while let [first @ Row { tests: None, .. }, below @ ..] = rows {
            coverage.mark_useful(first);
            rows = &below[below.partition_point(|row| row.clause == first.clause)..];
        }
        let tests = rows.iter().flat_map(|row| &row.tests);
        match tests.map(|tests| tests.column).max() {
            _ if coverage.steps > MOST_STEPS => Vec::new(),
            None if exhaustive => vec![vec!["_".into(); width]],
            None => Vec::new(),
            Some(column) if rows.iter().any(|row| row.branches(column)) => {
                let mut expanded = Vec::new();
                rows.iter()
                    .for_each(|row| row.expand(column, &mut expanded));
                self.cover(coverage, &expanded, width, exhaustive)
            }
            Some(column) => {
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
        &mut self,
        coverage: &mut Coverage,
        rows: &[Row],
        width: usize,
        exhaustive: bool,
    ) -> Vec<Witness> {
        let patterns = Vec::from_iter(
            rows.iter()
                .filter_map(|row| Some(row.test_at(width)?.pattern)),
        );
        let division = match self.scale_of(&patterns, coverage.ranged) {
            Some(scale) => divide_by_scale(&patterns, exhaustive, scale),
            None => self.divide_by_head(&patterns, exhaustive),
        };
        let part = |(head, arity)| Part {
            head,
            arity,
            rows: Vec::new(),
            wildcards: 0,
        };
        let mut parts = Vec::from_iter(division.heads.iter().cloned().map(part));
        let (defaults, wildcards) = deal(coverage, rows, width, &division, &mut parts);
        let complete = division.complete;
        let mut witnesses = Vec::new();
        if !complete {
            for rest in self.cover(coverage, &defaults, width - 1, exhaustive) {
                for shown in &division.absent {
                    witnesses.push([&rest[..], std::slice::from_ref(shown)].concat());
                }
            }
        }
        // Once the `match` is known to miss a value, the other constructors are searched for more
        // to show.
        let search = complete
            || !witnesses.is_empty()
                && matches!(parts[0].head, Head::Constructor(_) | Head::Bool(_));
        for mut part in parts {
            let exhaustive = exhaustive && search && witnesses.len() <= MOST_SHOWN;
            if complete || exhaustive {
                catch_up(coverage, &mut part, &wildcards, complete);
            }
            for mut witness in self.cover(coverage, &part.rows, width - 1 + part.arity, exhaustive)
            {
                self.wrap_witness(&part, &mut witness);
                witnesses.push(witness);
            }
        }
        witnesses.truncate(MOST_SHOWN + 1);
        witnesses
    }

    pub fn check_coverage(&mut self, clauses: &'p [Clause], span: Span) {
        match leaves_of(clauses)
            .iter()
            .any(|it| matches!(it.form, PatternForm::Range(..)))
        {
            true => self.findings.ranged.push((clauses, span)),
            false => self.report_coverage(clauses, span, false),
        }
    }

    pub fn check_ranged_matches(&mut self) {
        for (clauses, span) in std::mem::take(&mut self.findings.ranged) {
            let mut sound = true;
            for leaf in leaves_of(clauses) {
                sound &= self.check_leaf(leaf);
            }
            if sound {
                self.report_coverage(clauses, span, true);
            }
        }
    }

    /// Whether it fits its type. A literal that does not is reported with those of expressions.
    fn check_leaf(&mut self, leaf: &Pattern) -> bool {
        match &leaf.form {
            PatternForm::Range(low, high, site) => {
                if let Node::Con(TypeCon::Declared(id)) = self.type_at(*site)
                    && let Some(fault) = range_fault(low, high, self.entity(id), leaf.span)
                {
                    self.faults.diagnostics.push(fault);
                    return false;
                }
                matches!(low, Literal::Char(_)) || self.scale_at(*site).is_some()
            }
            PatternForm::Literal(literal, site) => match self.type_at(*site) {
                Node::Con(TypeCon::Declared(id)) => {
                    literal_fault(literal, self.entity(id), leaf.span).is_none()
                }
                _ => true,
            },
            _ => true,
        }
    }

    fn report_coverage(&mut self, clauses: &[Clause], span: Span, ranged: bool) {
        let mut rows = Vec::new();
        for (index, clause) in clauses.iter().enumerate() {
            let tests = push_test(&clause.pattern, 1, None);
            rows.push(Row {
                clause: index,
                tests,
                choices: None,
                guarded: clause.guard.is_some(),
                relevant: true,
            });
        }
        let mut coverage = Coverage {
            ranged,
            useful: vec![false; clauses.len()],
            taken: HashSet::new(),
            steps: 0,
        };
        let witnesses = self.cover(&mut coverage, &rows, 1, true);
        if coverage.steps > MOST_STEPS {
            let note =
                format!("checking that it covers every value may take {MOST_STEPS} steps at most");
            let diagnostic = Diagnostic::new(Code::Limit, span, "this `match` is too complex");
            return self.faults.diagnostics.push(diagnostic.with_note(note));
        }
        let total = rows.iter().position(Row::is_total);
        let mut untaken = Vec::new();
        for (index, clause) in clauses.iter().enumerate() {
            if coverage.useful[index] {
                coverage.note_untaken(&clause.pattern, &mut untaken);
            } else {
                let above = total.filter(|&total| total < index);
                let above = above.map(|total| &clauses[total].pattern);
                self.faults
                    .diagnostics
                    .push(useless_clause(&clause.pattern, above));
            }
        }
        for span in untaken {
            self.faults.diagnostics.push(
                Diagnostic::new(Code::Pattern, span, "this alternative can never match")
                    .with_label("the patterns before it match all that it does"),
            );
        }
        if !witnesses.is_empty() {
            let guarded = rows.iter().any(|row| row.guarded);
            self.faults
                .diagnostics
                .push(missing_values(&witnesses, guarded, span));
        }
    }
}

/// `total` is a pattern above that matches every value.
fn useless_clause(pattern: &Pattern, total: Option<&Pattern>) -> Diagnostic {
    let diagnostic = Diagnostic::new(Code::Pattern, pattern.span, "this clause can never match")
        .with_label("the clauses above it match all that it does");
    match total {
        Some(total) => diagnostic.with_related(total.span, "this matches every value"),
        None => diagnostic,
    }
}

fn missing_values(witnesses: &[Witness], guarded: bool, span: Span) -> Diagnostic {
    let shown = witnesses.iter().take(MOST_SHOWN);
    let shown: Vec<_> = shown.map(|witness| format!("`{}`", witness[0])).collect();
    let more = if witnesses.len() > MOST_SHOWN {
        " and more"
    } else {
        ""
    };
    let diagnostic = Diagnostic::new(
        Code::Pattern,
        span,
        "this `match` does not cover every value",
    )
    .with_label(format!("no clause matches {}{more}", shown.join(", ")));
    match guarded {
        true => diagnostic.with_note("a clause with a guard does not count"),
        false => diagnostic,
    }
}
