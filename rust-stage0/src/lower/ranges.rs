//! Decides among ranges of unsigned integers, for `lower/matching`. The twin has the reasons.

use std::collections::BTreeMap;

use super::builder::{Builder, Join};
use super::ir::{ExitKind, Value};
use crate::layout::shape::{Scalar, scalar_shape};
use crate::specialize::op::Op;
use crate::specialize::operators::{Arithmetic, Domain, Relation};

const FEWEST_TABLE_RANGES: u64 = 4;
const MOST_TABLE_ENTRIES: u64 = 256;
const MOST_ENTRIES_PER_RANGE: u64 = 16;

/// Both ends belong to it.
#[derive(Clone, Copy, PartialEq)]
pub struct Range {
    pub low: u64,
    pub high: u64,
}

/// Ranges that do not overlap, by their lower ends.
#[derive(Default)]
pub struct Ranges(BTreeMap<u64, Range>);

impl Ranges {
    /// Adds `range`, unless it overlaps another in part. Says whether it is now among them.
    pub fn admit(&mut self, range: Range) -> bool {
        match self.0.range(..=range.high).next_back() {
            Some((_, other)) if other.high >= range.low => *other == range,
            _ => self.0.insert(range.low, range).is_none(),
        }
    }
}

/// Jumps to the join of the range that holds `subject`. No two of them overlap.
pub fn search_ranges(
    builder: &mut Builder,
    subject: Value,
    mut cases: Vec<(Range, Join)>,
    fail: Join,
    tables: bool,
) {
    cases.sort_by_key(|(range, _)| range.low);
    search(builder, subject, &cases, fail, tables);
}

fn suits_switch(cases: &[(Range, Join)], tables: bool) -> bool {
    let (count, span) = (
        cases.len() as u64,
        cases[cases.len() - 1].0.high - cases[0].0.low,
    );
    cases.iter().all(|(range, _)| range.low == range.high)
        || tables
            && count >= FEWEST_TABLE_RANGES
            && span < MOST_TABLE_ENTRIES.min(count * MOST_ENTRIES_PER_RANGE)
}

fn search(
    builder: &mut Builder,
    subject: Value,
    cases: &[(Range, Join)],
    fail: Join,
    tables: bool,
) {
    let shape = builder.body.value(subject).shape.clone();
    let fork_if_at_most = |builder: &mut Builder, value, most, joins: [Join; 2]| {
        let most = builder.emit(Op::Bits(most), shape.clone(), Vec::new());
        let compare = Op::Compare(Relation::Le, Domain::Unsigned);
        let holds = builder.emit(compare, scalar_shape(Scalar::I8), vec![value, most]);
        builder.fork(ExitKind::Branch, holds, &joins);
    };
    if suits_switch(cases, tables) {
        switch(builder, subject, cases, fail);
    } else if let &[(Range { low, high }, join)] = cases {
        let least = builder.emit(Op::Bits(low), shape.clone(), Vec::new());
        let offset = builder.emit(
            Op::Arithmetic(Arithmetic::Sub),
            shape.clone(),
            vec![subject, least],
        );
        fork_if_at_most(builder, offset, high - low, [join, fail]);
    } else {
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let (below, above) = (builder.join(), builder.join());
        fork_if_at_most(builder, subject, upper[0].0.low - 1, [below, above]);
        for (join, half) in [(below, lower), (above, upper)] {
            if builder.land(join).is_some() {
                search(builder, subject, half, fail, tables);
            }
        }
    }
}

fn switch(builder: &mut Builder, subject: Value, cases: &[(Range, Join)], fail: Join) {
    let each =
        |&(range, join): &(Range, Join)| (range.low..=range.high).map(move |key| (key, join));
    let (keys, mut joins): (Vec<_>, Vec<_>) = cases.iter().flat_map(each).unzip();
    joins.push(fail);
    builder.fork(ExitKind::Switch(keys), subject, &joins);
}
