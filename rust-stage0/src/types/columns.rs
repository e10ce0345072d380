//! Divides the values that one column of patterns tests into parts, for `coverage`.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::context::Checker;
use super::intervals::{Partition, Piece, Scale, cut_into_pieces};
use super::literal::integer_format;
use super::store::Node;
use crate::model::tree::{EntityId, EntityKind, Literal, Pattern, PatternForm, SiteId, TypeCon};

/// How many missing patterns are shown.
pub const MOST_SHOWN: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Head {
    Constructor(EntityId),
    Tuple(usize),
    Bool(bool),
    Integer(bool, u64),
    Float(u64),
    Char(u32),
    String(Rc<[u8]>),
    Piece(Piece),
}

/// The parts of a column.
pub struct Division {
    /// One for each part, with its number of fields.
    pub heads: Vec<(Head, usize)>,
    /// For each pattern, the parts that it goes to.
    pub places: Vec<Range<usize>>,
    pub complete: bool,
    /// Some values that are in no part, if such values are looked for.
    pub absent: Vec<String>,
}

fn literal_head(literal: &Literal) -> Head {
    match literal {
        Literal::Integer { signed, bits, .. } => Head::Integer(*signed, *bits),
        Literal::Float(value, _) if value.is_nan() => Head::Float(u64::MAX),
        Literal::Float(value, _) if *value == 0.0 => Head::Float(0),
        Literal::Float(value, _) => Head::Float(value.to_bits()),
        Literal::Bool(value) => Head::Bool(*value),
        Literal::Char(scalar) => Head::Char(*scalar),
        Literal::String(bytes) => Head::String(Rc::clone(bytes)),
    }
}

fn head_of(pattern: &Pattern) -> Head {
    match &pattern.form {
        PatternForm::Literal(literal, _) => literal_head(literal),
        PatternForm::Constructor(id, ..) => Head::Constructor(*id),
        PatternForm::Tuple(fields, _) => Head::Tuple(fields.len()),
        _ => unreachable!("any other pattern is expanded, or is an interval"),
    }
}

pub fn parts_of(pattern: &Pattern) -> &[Pattern] {
    match &pattern.form {
        PatternForm::Constructor(_, Some(parts), _)
        | PatternForm::Tuple(parts, _)
        | PatternForm::Array(_, parts, ..) => parts,
        _ => &[],
    }
}

pub fn divide_by_scale(patterns: &[&Pattern], exhaustive: bool, scale: Scale) -> Division {
    let Partition {
        pieces,
        gaps,
        places,
    } = cut_into_pieces(patterns, scale);
    let part_for = |piece: &Piece| (Head::Piece(piece.clone()), piece.arity());
    let show = |gap: &Piece| gap.show(vec!["_".into(); gap.arity()]);
    let count = match scale {
        _ if !exhaustive => 0,
        Scale::GenericNumber | Scale::String => 1,
        _ => MOST_SHOWN + 1,
    };
    Division {
        heads: pieces.iter().map(part_for).collect(),
        places,
        complete: gaps.is_empty(),
        absent: gaps.iter().take(count).map(show).collect(),
    }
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
            _ => false,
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

    /// The scale of the number that has its type at `site`. It is `None` for a float or a faulty type.
    pub fn scale_at(&mut self, site: SiteId) -> Option<Scale> {
        match self.type_at(site) {
            Node::Unsolved(..) | Node::Rigid(..) => Some(Scale::GenericNumber),
            Node::Con(TypeCon::Declared(id)) => {
                let (width, is_signed) = integer_format(self.entity(id))?;
                Some(Scale::Integer(width, is_signed))
            }
            _ => None,
        }
    }

    pub fn type_at(&mut self, site: SiteId) -> Node {
        self.store
            .view(self.findings.sites[site.0 as usize].types[0])
    }

    /// The scale of a column, if its patterns are to be taken as intervals.
    pub fn scale_of(&mut self, patterns: &[&Pattern], ranged: bool) -> Option<Scale> {
        let (mut found, mut front, mut back) = (None, 0, 0);
        for pattern in patterns {
            match &pattern.form {
                PatternForm::Array(_, parts, rest, _) => {
                    if let &Some(index) = rest {
                        (front, back) = (front.max(index), back.max(parts.len() - index - 1));
                    }
                    found = Some(Scale::Length(front, back));
                }
                PatternForm::Prefix(..) => return Some(Scale::String),
                PatternForm::Range(literal, _, site) | PatternForm::Literal(literal, site)
                    if ranged && found.is_none() =>
                {
                    found = match literal {
                        Literal::Char(_) => Some(Scale::Char),
                        Literal::Integer { .. } => self.scale_at(*site),
                        _ => None,
                    }
                }
                _ => {}
            }
        }
        found
    }

    pub fn divide_by_head(&self, patterns: &[&Pattern], exhaustive: bool) -> Division {
        let (mut present, mut parts) = (HashMap::new(), Vec::new());
        let place = |pattern: &&Pattern| {
            let index = *present.entry(head_of(pattern)).or_insert_with_key(|head| {
                parts.push((head.clone(), parts_of(pattern).len()));
                parts.len() - 1
            });
            index..index + 1
        };
        let places = patterns.iter().map(place).collect();
        let complete = self.is_complete(&parts[0].0, parts.len());
        let absent = match exhaustive && !complete {
            true => self.show_absent(&parts[0].0, &present),
            false => Vec::new(),
        };
        Division {
            heads: parts,
            places,
            complete,
            absent,
        }
    }
}
