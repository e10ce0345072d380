//! Compiles `match` to tests, for `linearize`.
//!
//! The scheme is Augustsson's (Compiling Pattern Matching, 1985). Take the rows at the top that
//! make the same sort of test on the first column, decide among them with one switch, and fall
//! through to the rows below if none fits. Each pattern and each body is emitted once, so the
//! code is never larger than the source.

use std::collections::HashMap;

use super::builder::{Destination, Join};
use super::ir::{ExitKind, Value};
use super::linearize::Linearizer;
use crate::specialize::op::{Op, Place, Routine};
use crate::specialize::shape::{Scalar, scalar_shape};
use crate::specialize::tree::{Case, Node, Pattern, Test};

/// A clause, with a pattern for each column that is left. The first column is last.
struct Row<'a> {
    patterns: Vec<&'a Pattern>,
    body: &'a Node,
}

/// A row whose first pattern has been taken off.
type Headed<'a> = (Option<&'a Case>, Row<'a>);

#[derive(Clone, Copy)]
struct Target {
    place: Place,
    destination: Destination,
}

fn same_sort(first: Option<&Case>, second: Option<&Case>) -> bool {
    match (first, second) {
        (None, None) => true,
        (Some(first), Some(second)) => match (&first.test, &second.test) {
            (Test::Always, Test::Always) => {
                first.fields.first().map(|field| field.offset)
                    == second.fields.first().map(|field| field.offset)
            }
            (Test::Tag { .. }, Test::Tag { .. }) | (Test::NonNull(_), Test::NonNull(_)) => true,
            _ => false,
        },
        _ => false,
    }
}

/// Rows of one sort with the same key have the same constructor.
fn key(test: &Test) -> u64 {
    match test {
        Test::Tag { value, .. } => *value,
        Test::NonNull(expected) => u64::from(*expected),
        Test::Always | Test::Equals(_) => 0,
    }
}

impl Linearizer<'_> {
    pub fn match_clauses(
        &mut self,
        subject: Value,
        patterns: &[Pattern],
        node: &Node,
        destination: Destination,
    ) {
        let clauses = patterns.iter().zip(&node.children[1..]);
        let rows = clauses
            .map(|(pattern, body)| Row {
                patterns: vec![pattern],
                body,
            })
            .collect();
        // Coverage has been checked, so the blocks that jump here stay unreachable.
        let never = self.builder.join();
        self.match_rows(
            rows,
            vec![subject],
            never,
            Target {
                place: node.place,
                destination,
            },
        );
    }

    fn match_rows(&mut self, rows: Vec<Row>, mut columns: Vec<Value>, fail: Join, target: Target) {
        let Some(subject) = columns.pop() else {
            return self.node(rows[0].body, target.destination);
        };
        let mut runs: Vec<Vec<Headed>> = Vec::new();
        for mut row in rows {
            let head = self.take_head(&mut row, subject);
            match runs.last_mut() {
                Some(run) if same_sort(run[0].0, head) => run.push((head, row)),
                _ => runs.push(vec![(head, row)]),
            }
        }
        let count = runs.len();
        for (index, run) in runs.into_iter().enumerate() {
            let is_last = index + 1 == count;
            let next = if is_last { fail } else { self.builder.join() };
            self.match_run(run, subject, &columns, next, target);
            if is_last || self.builder.land(next).is_none() {
                return;
            }
        }
    }

    fn take_head<'a>(&mut self, row: &mut Row<'a>, subject: Value) -> Option<&'a Case> {
        let mut pattern = row
            .patterns
            .pop()
            .expect("a row has a pattern for each column");
        loop {
            match pattern {
                Pattern::Any => return None,
                Pattern::Case(case) => return Some(case),
                Pattern::Bind(var, inner) => {
                    self.bind(*var, subject);
                    pattern = inner;
                }
            }
        }
    }

    fn match_run(
        &mut self,
        run: Vec<Headed>,
        subject: Value,
        columns: &[Value],
        fail: Join,
        target: Target,
    ) {
        let Some(first) = run[0].0 else {
            let rows = run.into_iter().map(|(_, row)| row).collect();
            return self.match_rows(rows, columns.to_vec(), fail, target);
        };
        let mut keys = Vec::new();
        let mut groups: Vec<Vec<(&Case, Row)>> = Vec::new();
        let mut positions = HashMap::new();
        for (case, row) in run {
            let case = case.expect("a run is of one sort");
            let position = *positions.entry(key(&case.test)).or_insert(groups.len());
            if position == groups.len() {
                keys.push(key(&case.test));
                groups.push(Vec::new());
            }
            groups[position].push((case, row));
        }
        let joins: Vec<Join> = groups.iter().map(|_| self.builder.join()).collect();
        self.builder.place = target.place;
        self.dispatch(&first.test, subject, keys, joins.clone(), fail);
        for (group, join) in groups.into_iter().zip(joins) {
            if self.builder.land(join).is_some() {
                self.match_fields(group, subject, columns.to_vec(), fail, target);
            }
        }
    }

    /// Jumps to the join of the key that the subject has.
    fn dispatch(
        &mut self,
        test: &Test,
        subject: Value,
        mut keys: Vec<u64>,
        mut joins: Vec<Join>,
        fail: Join,
    ) {
        let shape = self.builder.body.value(subject).shape.clone();
        let boolean = scalar_shape(Scalar::I8);
        let (selector, count) = match test {
            Test::Always => return self.builder.jump(joins[0], Vec::new()),
            Test::Tag { scalar, count, .. } => (
                self.builder
                    .emit(Op::Extract(0), scalar_shape(*scalar), vec![subject]),
                *count,
            ),
            Test::NonNull(_) => {
                let null = self.builder.emit(Op::Bits(0), shape, Vec::new());
                (
                    self.builder
                        .emit(Op::Compare("icmp ne"), boolean, vec![subject, null]),
                    2,
                )
            }
            Test::Equals(constant) => {
                let op = match constant {
                    Op::Text(_) => Op::Runtime(Routine::StringEq),
                    _ => Op::Compare("fcmp oeq"),
                };
                let constant = self.builder.emit(constant.clone(), shape, Vec::new());
                let equal = self.builder.emit(op, boolean, vec![subject, constant]);
                return self
                    .builder
                    .fork(ExitKind::Branch, equal, &[joins[0], fail]);
            }
        };
        if keys.len() == count {
            keys.pop();
        } else {
            joins.push(fail);
        }
        self.builder.fork(ExitKind::Switch(keys), selector, &joins);
    }

    /// Adds a column for each field that some row looks at.
    fn match_fields<'a>(
        &mut self,
        mut group: Vec<(&'a Case, Row<'a>)>,
        subject: Value,
        mut columns: Vec<Value>,
        fail: Join,
        target: Target,
    ) {
        self.builder.place = target.place;
        let first = group[0].0;
        let is_wanted = |index: usize| {
            group
                .iter()
                .any(|(case, _)| !matches!(case.fields[index].pattern, Pattern::Any))
        };
        let wanted: Vec<usize> = (0..first.fields.len())
            .filter(|&index| is_wanted(index))
            .collect();
        let source = match first.pointer {
            Some(offset) => self.builder.emit(
                Op::Extract(offset),
                scalar_shape(Scalar::Pointer),
                vec![subject],
            ),
            None => subject,
        };
        let mut values = Vec::new();
        for &index in &wanted {
            let field = &first.fields[index];
            let op = if first.pointer.is_some() {
                Op::Load(field.offset)
            } else {
                Op::Extract(field.offset)
            };
            values.push(self.builder.emit(op, field.shape.clone(), vec![source]));
        }
        columns.extend(values.into_iter().rev());
        for (case, row) in &mut group {
            row.patterns.extend(
                wanted
                    .iter()
                    .rev()
                    .map(|&index| &case.fields[index].pattern),
            );
        }
        let rows = group.into_iter().map(|(_, row)| row).collect();
        self.match_rows(rows, columns, fail, target);
    }
}
