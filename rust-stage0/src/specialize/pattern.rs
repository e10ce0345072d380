//! Copies patterns at ground types: each becomes a test and the offsets of its fields.

use std::rc::Rc;

use super::context::{Binding, Context, FrameId};
use super::layout::{constructor_declaration, split_scheme, type_declaration, value_scheme};
use super::op::Op;
use super::term::{Bindings, TermId};
use super::tree::{self, Case, Field, Test, Var};
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::Span;
use crate::layout::shape::{Scalar, Shape, scalar_shape, slice_shape};
use crate::model::tree::{Alternative, EntityId, Literal, Pattern, PatternForm, SiteId, TypeCon};
use crate::types::literal::{literal_fault, range_fault};

/// A `Syntax` node starts with its location.
pub const SYNTAX_BODY: u64 = 8;

const LONGEST_INLINE_PREFIX: usize = 4;

fn literal_op(literal: &Literal, shape: &Shape) -> Op {
    let float = |double: f64, single: f32| match shape.scalar() {
        Some(Scalar::F32) => Op::Bits(f64::from(single).to_bits()),
        _ => Op::Bits(double.to_bits()),
    };
    match literal {
        &Literal::Integer { signed, bits, .. } => match shape.scalar() {
            Some(scalar) if scalar.is_integer() => Op::Bits(scalar.truncate(bits)),
            _ if signed => float(bits as i64 as f64, bits as i64 as f32),
            _ => float(bits as f64, bits as f32),
        },
        Literal::Float(double, single) => float(*double, *single),
        Literal::Bool(value) => Op::Bits(u64::from(*value)),
        Literal::Char(scalar) => Op::Bits(u64::from(*scalar)),
        Literal::String(bytes) => Op::Text(Rc::clone(bytes)),
    }
}

fn case(test: Test, pointer: Option<u64>, fields: Vec<Field>) -> tree::Pattern {
    tree::Pattern::Case(Box::new(Case {
        test,
        pointer,
        fields,
    }))
}

fn literal_test(literal: &Literal, constant: Op, shape: &Shape) -> Test {
    match (constant, shape.scalar()) {
        (Op::Bits(value), Some(scalar)) if scalar.is_integer() => {
            let count = if matches!(literal, Literal::Bool(_)) {
                2
            } else {
                0
            };
            Test::Tag {
                scalar,
                value,
                count,
            }
        }
        (constant, _) => Test::Equals(constant),
    }
}

fn leaf(test: Test) -> tree::Pattern {
    case(test, None, Vec::new())
}

fn between(scalar: Scalar, low: u64, high: u64) -> tree::Pattern {
    leaf(match low == high {
        true => Test::Tag {
            scalar,
            value: low,
            count: 0,
        },
        false => Test::Range(scalar, low, high),
    })
}

fn unpacked_field(offset: u64, shape: Shape, pattern: tree::Pattern) -> Field {
    Field {
        offset,
        shape,
        packed: false,
        pattern,
    }
}

/// Tests the length of an array or a string, and only then takes it apart.
fn slice_pattern(least: u64, most: u64, test: Test, fields: Vec<Field>) -> tree::Pattern {
    let length = unpacked_field(
        8,
        scalar_shape(Scalar::I64),
        between(Scalar::I64, least, most),
    );
    let whole = unpacked_field(0, slice_shape(), case(test, None, fields));
    case(Test::Always, None, vec![length, whole])
}

fn array_pattern(
    shape: &Shape,
    mut parts: Vec<tree::Pattern>,
    rest: Option<usize>,
) -> tree::Pattern {
    let view = rest.map_or(tree::Pattern::Any, |index| parts.remove(index));
    let (count, front) = (parts.len() as u64, rest.unwrap_or(parts.len()) as u64);
    let elements = parts
        .into_iter()
        .map(|part| unpacked_field(0, shape.clone(), part));
    let fields = elements
        .chain([unpacked_field(0, slice_shape(), view)])
        .collect();
    let most = if rest.is_none() { count } else { u64::MAX };
    slice_pattern(
        count,
        most,
        Test::Elements(shape.size, front, count - front),
        fields,
    )
}

fn prefix_pattern(bytes: &Rc<[u8]>, rest: tree::Pattern) -> tree::Pattern {
    if bytes.len() <= LONGEST_INLINE_PREFIX {
        let byte = |&value: &u8| between(Scalar::I8, value.into(), value.into());
        let parts = bytes.iter().map(byte).chain([rest]).collect();
        return array_pattern(&scalar_shape(Scalar::I8), parts, Some(bytes.len()));
    }
    let halves = [leaf(Test::Equals(Op::Text(Rc::clone(bytes)))), rest];
    let (length, fields) = (
        bytes.len() as u64,
        halves.map(|half| unpacked_field(0, slice_shape(), half)),
    );
    slice_pattern(length, u64::MAX, Test::SplitAt(length), fields.into())
}

impl Context<'_> {
    /// In a generic function, only now is it known whether a decimal fits.
    pub fn literal(
        &mut self,
        frame: FrameId,
        literal: &Literal,
        site: SiteId,
        span: Span,
    ) -> Fallible<(Op, Shape)> {
        let ty = self.site_arguments(frame, site, span)?[0];
        if let Literal::Integer { decimal: true, .. } = literal
            && let TypeCon::Declared(id) = self.tables.terms.get(ty).head
            && let Some(fault) = literal_fault(literal, self.program.entity(id), span)
        {
            return Err(fault.into());
        }
        let shape = self.shape(ty, span)?;
        Ok((literal_op(literal, &shape), shape))
    }

    pub fn pattern(&mut self, frame: FrameId, pattern: &Pattern) -> Fallible<tree::Pattern> {
        let span = self.origin(frame, pattern.span).1;
        match &pattern.form {
            PatternForm::Wildcard => Ok(tree::Pattern::Any),
            PatternForm::Bind(id, inner) => {
                let var = self.bind_variable(frame, *id)?;
                Ok(tree::Pattern::Bind(
                    var,
                    Box::new(self.pattern(frame, inner)?),
                ))
            }
            PatternForm::Literal(literal, site) => {
                let (constant, shape) = self.literal(frame, literal, *site, span)?;
                Ok(leaf(literal_test(literal, constant, &shape)))
            }
            PatternForm::Tuple(fields, site) => {
                let ty = self.site_arguments(frame, *site, span)?[0];
                self.variant_pattern(frame, ty, 0, fields, span)
            }
            PatternForm::Constructor(id, fields, site) => {
                let constructor = constructor_declaration(self.program, *id);
                let fields = fields.as_deref().unwrap_or_default();
                let args = self.site_arguments(frame, *site, span)?;
                if let Some(op) = constructor.op.as_deref().filter(|&op| op != "tag") {
                    return self.pointer_pattern(frame, *id, op, args, fields, span);
                }
                let ty = self.tables.terms.intern(
                    self.program,
                    TypeCon::Declared(constructor.owner),
                    args,
                );
                if constructor.op.is_none() {
                    return self.variant_pattern(frame, ty, constructor.tag, fields, span);
                }
                self.tagged_scalar(ty, *id, span)?;
                let test = Test::Tag {
                    scalar: Scalar::I8,
                    value: u64::from(constructor.tag),
                    count: type_declaration(self.program, constructor.owner)
                        .constructors
                        .len(),
                };
                Ok(leaf(test))
            }
            PatternForm::Range(low, high, site) => {
                let ty = self.site_arguments(frame, *site, span)?[0];
                self.range_pattern(low, high, ty, span)
            }
            PatternForm::Array(_, parts, rest, site) => {
                let ty = self.site_arguments(frame, *site, span)?[0];
                let shape = self.shape(self.tables.terms.get(ty).args[0], span)?;
                let parts = parts.iter().map(|part| self.pattern(frame, part));
                Ok(array_pattern(
                    &shape,
                    parts.collect::<Fallible<_>>()?,
                    *rest,
                ))
            }
            PatternForm::Prefix(bytes, rest) => {
                Ok(prefix_pattern(bytes, self.pattern(frame, rest)?))
            }
            PatternForm::Alternatives(alternatives) => {
                let copies = alternatives.iter().map(|it| self.alternative(frame, it));
                Ok(tree::Pattern::Alternatives(
                    copies.collect::<Fallible<_>>()?,
                ))
            }
            PatternForm::Invalid(_) => unreachable!("a module with errors is not specialised"),
        }
    }

    fn range_pattern(
        &mut self,
        low: &Literal,
        high: &Literal,
        ty: TermId,
        span: Span,
    ) -> Fallible<tree::Pattern> {
        let entity = self.program.entity(self.tables.terms.entity(ty));
        if let Some(fault) = range_fault(low, high, entity, span) {
            return Err(fault.into());
        }
        let scalar = self.shape(ty, span)?.scalar().expect("it is an integer");
        let [first, last] = [low, high].map(|end| scalar.truncate(end.value() as u64));
        if first <= last {
            return Ok(between(scalar, first, last));
        }
        let negative = between(scalar, first, scalar.truncate(u64::MAX));
        let halves = [negative, between(scalar, 0, last)];
        Ok(tree::Pattern::Alternatives(
            halves.map(|half| (half, Vec::new())).into(),
        ))
    }

    fn alternative(
        &mut self,
        frame: FrameId,
        alternative: &Alternative,
    ) -> Fallible<(tree::Pattern, Vec<Var>)> {
        let pattern = self.pattern(frame, &alternative.pattern)?;
        let copy_of = |&id| match self.binding(frame, id) {
            Binding::Variable(var) => var,
            Binding::Argument(..) => unreachable!("a pattern binds no parameter"),
        };
        Ok((pattern, alternative.variables.iter().map(copy_of).collect()))
    }

    fn variant_pattern(
        &mut self,
        frame: FrameId,
        ty: TermId,
        tag: u32,
        patterns: &[Pattern],
        span: Span,
    ) -> Fallible<tree::Pattern> {
        let layout = self.layout(ty, span)?;
        let variant = &layout.variants[tag as usize];
        let mut fields = Vec::new();
        for (index, pattern) in patterns.iter().enumerate() {
            fields.push(Field {
                offset: variant.offsets[index],
                shape: variant.shapes[index].clone(),
                packed: variant.packed[index],
                pattern: self.pattern(frame, pattern)?,
            });
        }
        let test = match layout.tag {
            Some(scalar) => Test::Tag {
                scalar,
                value: u64::from(tag),
                count: layout.variants.len(),
            },
            None => Test::Always,
        };
        Ok(case(test, layout.pointer, fields))
    }

    /// The integer behind a constructor with the op "tag". Its low byte is the constructor's
    /// number, and patterns do not look at the others.
    pub fn tagged_scalar(&mut self, ty: TermId, id: EntityId, span: Span) -> Fallible<Scalar> {
        let constructor = constructor_declaration(self.program, id);
        let is_plain = constructor.fields.is_none() && constructor.tag < 256;
        let scalar = self.shape(ty, span)?.scalar();
        scalar
            .filter(|it| it.is_integer() && is_plain)
            .ok_or_else(|| {
                let message =
                    "the builtin op \"tag\" is for the first 256 bare constructors of an integer";
                Diagnostic::new(Code::Type, self.program.entity(id).span, message).into()
            })
    }

    /// Any other constructor of a `builtin-type`.
    fn pointer_pattern(
        &mut self,
        frame: FrameId,
        id: EntityId,
        op: &str,
        args: Vec<TermId>,
        patterns: &[Pattern],
        span: Span,
    ) -> Fallible<tree::Pattern> {
        let declared = self.program.entity(id).span;
        let (test, offset) = match (op, patterns.len()) {
            ("ptr", 1) => (Test::Always, 0),
            ("syntax", 1) => (Test::Always, SYNTAX_BODY),
            ("non-null", 1) => (Test::NonNull(true), 0),
            ("null", 0) => (Test::NonNull(false), 0),
            (_, count) => {
                let message = format!("there is no builtin pattern \"{op}\" of {count} fields");
                return Err(Diagnostic::new(Code::Unresolved, declared, message).into());
            }
        };
        let scheme = value_scheme(self.program, id);
        let bindings = Bindings::of(&scheme.params, &[], &args);
        let (types, subject) = split_scheme(scheme);
        let mut fits =
            self.ground_shape(&bindings, subject, span)?.scalar() == Some(Scalar::Pointer);
        let mut fields = Vec::new();
        for (ty, pattern) in types.unwrap_or_default().iter().zip(patterns) {
            let ty = self.ground(&bindings, ty, span)?;
            fits &= args == [ty];
            let shape = self.shape(ty, span)?;
            fields.push(unpacked_field(offset, shape, self.pattern(frame, pattern)?));
        }
        if !fits {
            let message =
                format!("the builtin pattern \"{op}\" needs a pointer to its type's one parameter");
            return Err(Diagnostic::new(Code::Type, declared, message).into());
        }
        Ok(case(test, Some(0), fields))
    }
}
