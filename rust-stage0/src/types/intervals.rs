//! Patterns as intervals, for the check of coverage. The twin has the reasons.

use std::ops::Range;

use super::literal::integer_bounds;
use crate::model::tree::{Literal, Pattern, PatternForm};
use crate::read::print::print_syntax;
use crate::read::sexp::{Location, Sexp, node};

/// What a column of patterns tests.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scale {
    /// The width, and whether it is signed.
    Integer(u32, bool),
    GenericNumber,
    Char,
    String,
    /// The most elements that a pattern has before its rest, and after it.
    Length(usize, usize),
}

/// A number, or else a string.
type Point = (i128, Vec<u8>);

type Interval = Range<Point>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Piece {
    scale: Scale,
    interval: Interval,
}

#[derive(Default)]
pub struct Partition {
    pub pieces: Vec<Piece>,
    /// The pieces that no pattern matches.
    pub gaps: Vec<Piece>,
    /// For each pattern, which of `pieces` it matches.
    pub places: Vec<Range<usize>>,
}

const FIRST_SURROGATE: i128 = 0xD800;
const SURROGATE_COUNT: i128 = 0x800;
const LAST_SCALAR: i128 = char::MAX as i128;
const MOST: i128 = u64::MAX as i128;
const AFTER_ALL_TEXT: u8 = 0xFF;

fn numbers(low: i128, high: i128) -> Interval {
    (low, Vec::new())..(high + 1, Vec::new())
}

/// From `start` up to itself with one more byte.
fn strings(start: &[u8], byte: u8) -> Interval {
    (0, start.to_vec())..(0, [start, &[byte]].concat())
}

fn all_values(scale: Scale) -> Interval {
    match scale {
        Scale::Integer(width, is_signed) => {
            let (least, greatest) = integer_bounds(width, is_signed);
            numbers(least, greatest)
        }
        Scale::GenericNumber => numbers(!MOST, MOST),
        Scale::Char => numbers(0, LAST_SCALAR - SURROGATE_COUNT),
        Scale::String => strings(&[], AFTER_ALL_TEXT),
        Scale::Length(..) => numbers(0, MOST),
    }
}

fn position_of(literal: &Literal, scale: Scale) -> i128 {
    let value = literal.value();
    match (literal, scale) {
        (Literal::Integer { .. }, Scale::Integer(width, is_signed)) => {
            let least = integer_bounds(width, is_signed).0;
            least + (value - least).rem_euclid(1 << width)
        }
        (Literal::Char(_), _) if value >= FIRST_SURROGATE => value - SURROGATE_COUNT,
        _ => value,
    }
}

fn interval_of(pattern: &Pattern, scale: Scale) -> Interval {
    match &pattern.form {
        PatternForm::Range(low, high, _)
        | PatternForm::Literal(low @ high @ (Literal::Integer { .. } | Literal::Char(_)), _) => {
            numbers(position_of(low, scale), position_of(high, scale))
        }
        PatternForm::Literal(Literal::String(bytes), _) => strings(bytes, 0),
        PatternForm::Prefix(bytes, _) => strings(bytes, AFTER_ALL_TEXT),
        PatternForm::Array(_, parts, None, _) => numbers(parts.len() as i128, parts.len() as i128),
        PatternForm::Array(_, parts, Some(_), _) => numbers(parts.len() as i128 - 1, MOST),
        _ => {
            let own = (2 << 64) + i128::from(pattern.span.start);
            numbers(own, own)
        }
    }
}

fn cut_points(intervals: &[Interval], scale: Scale) -> Vec<Point> {
    let all = intervals.iter().cloned().chain([all_values(scale)]);
    let mut points = Vec::from_iter(all.flat_map(|it| [it.start, it.end]));
    if let Scale::Length(front @ 1.., back @ 1..) = scale {
        points.extend((0..=front + back).map(|length| (length as i128, Vec::new())));
    }
    points.sort();
    points.dedup();
    points
}

pub fn cut_into_pieces(patterns: &[&Pattern], scale: Scale) -> Partition {
    let intervals = Vec::from_iter(patterns.iter().map(|it| interval_of(it, scale)));
    let points = cut_points(&intervals, scale);
    let index_of = |point: &Point| points.partition_point(|it| it < point);
    let ends = Vec::from_iter(
        intervals
            .iter()
            .map(|it| (index_of(&it.start), index_of(&it.end))),
    );
    let mut reaches = vec![0; points.len()];
    for &(start, end) in &ends {
        reaches[start] = end.max(reaches[start]);
    }
    let (mut partition, mut pieces_before, mut reach) = (Partition::default(), vec![0], 0);
    let last = index_of(&all_values(scale).end);
    for (index, pair) in points.windows(2).enumerate() {
        let interval = pair[0].clone()..pair[1].clone();
        reach = reach.max(reaches[index]);
        if index < reach {
            partition.pieces.push(Piece { scale, interval });
        } else if index < last {
            partition.gaps.push(Piece { scale, interval });
        }
        pieces_before.push(partition.pieces.len());
    }
    let place = |(start, end): (usize, usize)| pieces_before[start]..pieces_before[end];
    partition.places = ends.into_iter().map(place).collect();
    partition
}

impl Piece {
    pub fn arity(&self) -> usize {
        match (self.scale, self.interval.start.0) {
            (Scale::Length(..), length @ 0..=MOST) => length as usize,
            _ => 0,
        }
    }

    /// A pattern for values of the piece, with these `fields`.
    pub fn show(&self, mut fields: Vec<String>) -> String {
        let (low, end) = (self.interval.start.0, self.interval.end.0);
        let range = |datum: &dyn Fn(i128) -> Sexp| {
            let text = |it| print_syntax(&node(Location::GENERATED, datum(it)));
            match (text(low), text(end - 1)) {
                (first, last) if first == last => first,
                (first, last) => format!("(.. {first} {last})"),
            }
        };
        match self.scale {
            Scale::Integer(_, signed) => range(&|it| Sexp::Integer {
                signed,
                bits: it as u64,
            }),
            Scale::Char => range(&character_at),
            Scale::GenericNumber | Scale::String => "_".into(),
            Scale::Length(_, back) => {
                fields.insert(0, "array".into());
                if end == MOST + 1 {
                    fields.insert(fields.len() - back, "..".into());
                }
                format!("({})", fields.join(" "))
            }
        }
    }
}

fn character_at(position: i128) -> Sexp {
    let skipped = if position < FIRST_SURROGATE {
        0
    } else {
        SURROGATE_COUNT
    };
    Sexp::Char((position + skipped) as u32)
}
