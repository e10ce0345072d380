//! Compiles `match` to tests, for `linearize`. The twin has the reasons.

use std::collections::HashMap;

use super::builder::{Builder, Destination, Join};
use super::ir::{ExitKind, Value};
use super::linearize::Linearizer;
use super::ranges::{Range, Ranges, search_ranges};
use crate::layout::shape::{Scalar, Shape, scalar_shape};
use crate::layout::variants::reference_shape;
use crate::specialize::op::{Op, Place, Routine};
use crate::specialize::operators::{Arithmetic, Conversion, Domain, Relation};
use crate::specialize::packing::MOST_TAGS;
use crate::specialize::tree::{Case, Form, Node, Pattern, Test, Var};

/// Says whether control goes on.
fn has_length(builder: &mut Builder, length: u64, subject: Value, fail: Join) -> bool {
    let found = builder.emit(Op::Extract(8), scalar_shape(Scalar::I64), vec![subject]);
    let same = builder.join();
    builder.fork(ExitKind::Switch(vec![length]), found, &[same, fail]);
    builder.land(same).is_some()
}

/// Field `index` of an array or a string, as `test` takes it apart.
fn slice_field(
    builder: &mut Builder,
    test: &Test,
    index: u64,
    shape: Shape,
    subject: Value,
) -> Value {
    let (pointer, word) = (
        || scalar_shape(Scalar::Pointer),
        || scalar_shape(Scalar::I64),
    );
    let start = builder.emit(Op::Extract(0), pointer(), vec![subject]);
    let length = builder.emit(Op::Extract(8), word(), vec![subject]);
    let number = |builder: &mut Builder, value| builder.emit(Op::Bits(value), word(), Vec::new());
    let all_but = |builder: &mut Builder, count| {
        let count = number(builder, count);
        builder.emit(Op::Arithmetic(Arithmetic::Sub), word(), vec![length, count])
    };
    let (size, front, back) = match *test {
        Test::Elements(size, front, back) if index < front + back => {
            let offset = match index < front {
                true => number(builder, index),
                false => all_but(builder, front + back - index),
            };
            let address = builder.emit(Op::Element(size), pointer(), vec![offset, start]);
            return builder.emit(Op::Load(0), shape, vec![address]);
        }
        Test::Elements(size, front, back) => (size, front, back),
        Test::SplitAt(offset) if index == 0 => {
            let count = number(builder, offset);
            return builder.emit(Op::Pack([0, 8].into()), shape, vec![start, count]);
        }
        Test::SplitAt(offset) => (1, offset, 0),
        _ => unreachable!("no other test takes a slice apart"),
    };
    let offset = number(builder, front);
    let first = builder.emit(Op::Element(size), pointer(), vec![offset, start]);
    let count = all_but(builder, front + back);
    builder.emit(Op::Pack([0, 8].into()), shape, vec![first, count])
}

#[derive(Clone, Copy)]
enum Action<'a> {
    Body(&'a Node),
    Jump(Join, &'a [Var]),
}

struct Row<'a> {
    patterns: Vec<&'a Pattern>,
    action: Action<'a>,
}

struct Remainder<'a> {
    join: Join,
    variables: &'a [Var],
    row: Row<'a>,
}

#[derive(Default)]
struct Section<'a> {
    rows: Vec<Headed<'a>>,
    remainders: Vec<Remainder<'a>>,
}

/// A row whose first pattern has been taken off.
type Headed<'a> = (Option<&'a Case>, Row<'a>);

#[derive(Clone, Copy)]
struct Outlet {
    place: Place,
    destination: Destination,
}

fn same_sort(first: Option<&Case>, second: Option<&Case>) -> bool {
    let (Some(first), Some(second)) = (first, second) else {
        return first.is_none() && second.is_none();
    };
    let start = |case: &Case| case.fields.first().map(|field| field.offset);
    match (&first.test, &second.test) {
        (Test::Always, Test::Always) => start(first) == start(second),
        (Test::Tag { .. } | Test::Range(..), Test::Tag { .. } | Test::Range(..)) => true,
        (Test::NonNull(_), Test::NonNull(_)) => true,
        (Test::Elements(_, front, back), Test::Elements(_, front2, back2)) => {
            (front, back) == (front2, back2)
        }
        (Test::SplitAt(offset), Test::SplitAt(offset2)) => offset == offset2,
        _ => false,
    }
}

fn key(test: &Test) -> u64 {
    match test {
        Test::Tag { value, .. } | Test::Range(_, value, _) => *value,
        Test::NonNull(expected) => u64::from(*expected),
        Test::Always | Test::Equals(_) | Test::Elements(..) | Test::SplitAt(_) => 0,
    }
}

fn is_ranged((head, _): &Headed) -> bool {
    head.is_some_and(|case| matches!(case.test, Test::Range(..)))
}

fn range(case: &Case) -> Option<Range> {
    match case.test {
        Test::Tag {
            value: low @ high, ..
        }
        | Test::Range(_, low, high) => Some(Range { low, high }),
        _ => None,
    }
}

fn may_fail(row: &Row) -> bool {
    fn tests(pattern: &Pattern) -> bool {
        match pattern {
            Pattern::Any => false,
            Pattern::Bind(_, inner) => tests(inner),
            Pattern::Case(_) | Pattern::Alternatives(_) => true,
        }
    }
    matches!(row.action, Action::Body(body) if matches!(body.form, Form::Guard))
        || row.patterns.iter().copied().any(tests)
}

impl Linearizer<'_> {
    pub fn match_clauses(
        &mut self,
        subject: Value,
        patterns: &[Pattern],
        node: &Node,
        destination: Destination,
    ) {
        let row = |(pattern, body)| {
            let (patterns, action) = (vec![pattern], Action::Body(body));
            Row { patterns, action }
        };
        let rows = patterns.iter().zip(&node.children[1..]).map(row).collect();
        let (place, never) = (node.place, self.builder.join());
        self.match_rows(rows, vec![subject], never, Outlet { place, destination });
    }

    fn match_rows(&mut self, rows: Vec<Row>, mut columns: Vec<Value>, fail: Join, outlet: Outlet) {
        let Some(subject) = columns.pop() else {
            return self.act(&rows, fail, outlet);
        };
        let mut section = Section::default();
        let count = rows.len();
        for (index, row) in rows.into_iter().enumerate() {
            if self.take_head(row, subject, &mut section)
                && matches!(section.remainders.last(), Some(last) if may_fail(&last.row))
                && index + 1 < count
            {
                let (full, next) = (std::mem::take(&mut section), self.builder.join());
                self.match_section(full, subject, &columns, next, outlet);
                if self.builder.land(next).is_none() {
                    return;
                }
            }
        }
        self.match_section(section, subject, &columns, fail, outlet);
    }

    fn act(&mut self, rows: &[Row], fail: Join, outlet: Outlet) {
        for row in rows {
            match row.action {
                Action::Body(body) => {
                    if !self.clause_body(body, outlet.destination) {
                        return;
                    }
                }
                Action::Jump(join, variables) => {
                    let values = variables.iter().map(|var| self.variables[var]).collect();
                    return self.builder.jump(join, values);
                }
            }
        }
        self.builder.jump(fail, Vec::new());
    }

    fn take_head<'a>(&mut self, mut row: Row<'a>, subject: Value, into: &mut Section<'a>) -> bool {
        match row.patterns.pop().expect("each column has a pattern") {
            Pattern::Any => into.rows.push((None, row)),
            Pattern::Case(case) => into.rows.push((Some(case), row)),
            Pattern::Bind(var, inner) => {
                self.bind(*var, subject);
                row.patterns.push(inner);
                return self.take_head(row, subject, into);
            }
            Pattern::Alternatives(alternatives) => {
                let join = self.builder.join();
                for (pattern, variables) in alternatives {
                    let mut patterns = vec![&Pattern::Any; row.patterns.len()];
                    patterns.push(pattern);
                    let action = Action::Jump(join, variables);
                    self.take_head(Row { patterns, action }, subject, into);
                }
                let variables = &alternatives[0].1;
                into.remainders.push(Remainder {
                    join,
                    variables,
                    row,
                });
                return true;
            }
        }
        false
    }

    fn match_section(
        &mut self,
        section: Section,
        subject: Value,
        columns: &[Value],
        fail: Join,
        outlet: Outlet,
    ) {
        self.match_runs(section.rows, subject, columns, fail, outlet);
        for remainder in section.remainders {
            if let Some(values) = self.builder.land(remainder.join) {
                for (&var, value) in remainder.variables.iter().zip(values) {
                    self.bind(var, value);
                }
                self.match_rows(vec![remainder.row], columns.to_vec(), fail, outlet);
            }
        }
    }

    fn match_runs(
        &mut self,
        rows: Vec<Headed>,
        subject: Value,
        columns: &[Value],
        fail: Join,
        outlet: Outlet,
    ) {
        let mut runs: Vec<Vec<Headed>> = Vec::new();
        let (ranged, mut ranges) = (rows.iter().any(is_ranged), Ranges::default());
        for (head, row) in rows {
            let own = head.and_then(range).filter(|_| ranged);
            let admit = |ranges: &mut Ranges| own.is_none_or(|own| ranges.admit(own));
            match runs.last_mut() {
                Some(run) if same_sort(run[0].0, head) && admit(&mut ranges) => {
                    run.push((head, row))
                }
                _ => {
                    runs.push(vec![(head, row)]);
                    ranges = Ranges::default();
                    admit(&mut ranges);
                }
            }
        }
        let count = runs.len();
        for (index, run) in runs.into_iter().enumerate() {
            let is_last = index + 1 == count;
            let next = if is_last { fail } else { self.builder.join() };
            self.match_run(run, subject, columns, next, outlet);
            if is_last || self.builder.land(next).is_none() {
                return;
            }
        }
    }

    fn match_run(
        &mut self,
        run: Vec<Headed>,
        subject: Value,
        columns: &[Value],
        fail: Join,
        outlet: Outlet,
    ) {
        let Some(first) = run[0].0 else {
            let rows = run.into_iter().map(|(_, row)| row).collect();
            return self.match_rows(rows, columns.to_vec(), fail, outlet);
        };
        let ranged = run.iter().any(is_ranged);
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
        self.builder.place = outlet.place;
        if ranged {
            let ranges = groups.iter().filter_map(|group| range(group[0].0));
            let cases = ranges.zip(joins.clone()).collect();
            search_ranges(&mut self.builder, subject, cases, fail, self.jump_tables);
        } else {
            self.dispatch(&first.test, subject, keys, joins.clone(), fail);
        }
        for (group, join) in groups.into_iter().zip(joins) {
            if self.builder.land(join).is_some() {
                self.match_fields(group, subject, columns.to_vec(), fail, outlet);
            }
        }
    }

    fn dispatch(
        &mut self,
        test: &Test,
        subject: Value,
        mut keys: Vec<u64>,
        mut joins: Vec<Join>,
        fail: Join,
    ) {
        let shape = self.builder.body.value(subject).shape.clone();
        let (boolean, builder) = (scalar_shape(Scalar::I8), &mut self.builder);
        let (selector, count) = match test {
            Test::Always | Test::Elements(..) | Test::SplitAt(_) => {
                return builder.jump(joins[0], Vec::new());
            }
            Test::Range(..) => unreachable!("ranges are searched"),
            Test::Tag { scalar, count, .. } => {
                let tag = builder.emit(Op::Extract(0), scalar_shape(*scalar), vec![subject]);
                (tag, *count)
            }
            Test::NonNull(_) => {
                let null = builder.emit(Op::Bits(0), shape, Vec::new());
                let differs = Op::Compare(Relation::Ne, Domain::Unsigned);
                (builder.emit(differs, boolean, vec![subject, null]), 2)
            }
            Test::Equals(constant) => {
                if let Op::Text(bytes) = constant
                    && !has_length(builder, bytes.len() as u64, subject, fail)
                {
                    return;
                }
                let op = match constant {
                    Op::Text(_) => Op::Runtime(Routine::StringEq),
                    _ => Op::Compare(Relation::Eq, Domain::Float),
                };
                let constant = builder.emit(constant.clone(), shape, Vec::new());
                let equal = builder.emit(op, boolean, vec![subject, constant]);
                return builder.fork(ExitKind::Branch, equal, &[joins[0], fail]);
            }
        };
        if keys.len() == count {
            keys.pop();
        } else {
            joins.push(fail);
        }
        self.builder.fork(ExitKind::Switch(keys), selector, &joins);
    }

    fn match_fields<'a>(
        &mut self,
        mut group: Vec<(&'a Case, Row<'a>)>,
        subject: Value,
        mut columns: Vec<Value>,
        fail: Join,
        outlet: Outlet,
    ) {
        self.builder.place = outlet.place;
        let first = group[0].0;
        let is_any = |case: &Case, index: usize| matches!(case.fields[index].pattern, Pattern::Any);
        let is_wanted = |&index: &usize| group.iter().any(|(case, _)| !is_any(case, index));
        let wanted = Vec::from_iter((0..first.fields.len()).filter(is_wanted));
        let address = scalar_shape(Scalar::Pointer);
        let (source, read): (_, fn(u64) -> Op) = match first.pointer.map(Op::Extract) {
            Some(op) => (self.builder.emit(op, address, vec![subject]), Op::Load),
            None => (subject, Op::Extract),
        };
        let mut values = Vec::new();
        for &index in &wanted {
            let field = &first.fields[index];
            let (op, shape) = (read(field.offset), field.shape.clone());
            let it = match first.test {
                Test::Elements(..) | Test::SplitAt(_) => {
                    slice_field(&mut self.builder, &first.test, index as u64, shape, subject)
                }
                _ => self.builder.emit(op, shape, vec![source]),
            };
            values.push(if field.packed { self.unpack(it) } else { it });
        }
        columns.extend(values.into_iter().rev());
        for (case, row) in &mut group {
            let pattern = |&index: &usize| &case.fields[index].pattern;
            row.patterns.extend(wanted.iter().rev().map(pattern));
        }
        let rows = group.into_iter().map(|(_, row)| row).collect();
        self.match_rows(rows, columns, fail, outlet);
    }

    fn unpack(&mut self, word: Value) -> Value {
        let mut emit = |op, scalar, args| self.builder.emit(op, scalar_shape(scalar), args);
        let and = || Op::Arithmetic(Arithmetic::And);
        let low = emit(Op::Bits(MOST_TAGS - 1), Scalar::I64, Vec::new());
        let tag = emit(and(), Scalar::I64, vec![word, low]);
        let tag = emit(Op::Convert(Conversion::Truncate), Scalar::I8, vec![tag]);
        let high = emit(Op::Bits(MOST_TAGS.wrapping_neg()), Scalar::I64, Vec::new());
        let address = emit(and(), Scalar::I64, vec![word, high]);
        let pack = Op::Pack([0, 8].into());
        self.builder
            .emit(pack, reference_shape(2), vec![tag, address])
    }
}
