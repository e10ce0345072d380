//! The specialised tree. Like Julia's `Expr`, a node is a head and a list of children. Twin of
//! specialize/tree.llrl, which explains the fields.

use std::rc::Rc;

use super::op::{FuncId, Named, Op, Place};
use crate::base::Name;
use crate::layout::debug_type::DebugType;
use crate::layout::shape::{Scalar, Shape, scalar_shape, unit_shape};

/// An index into [`Batch::variables`]. Each is bound in one place, so there are no scopes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub u32);

impl Var {
    /// The address of the text `file:line` for the user's code that is running. Functions of std
    /// capture it from their callers, so that a panic names a line that the user wrote.
    pub const SITE: Self = Self(0);
}

#[derive(Debug)]
pub struct Variable {
    pub name: Name,
    pub shape: Shape,
    pub owner: FuncId,
    pub ty: Option<Rc<DebugType>>,
}

/// The functions that some roots need, less those of earlier batches.
#[derive(Debug)]
pub struct Batch {
    pub first: u32,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
}

/// Local functions are listed like the others, and use their parents' variables freely.
#[derive(Debug)]
pub struct Function {
    pub symbol: Name,
    pub place: Place,
    pub in_std: bool,
    pub captures: usize,
    pub params: Vec<Var>,
    pub result: Shape,
    pub body: Node,
}

#[derive(Debug)]
pub struct Node {
    pub place: Place,
    pub form: Form,
    pub children: Vec<Node>,
}

/// The comments list the children.
#[derive(Debug)]
pub enum Form {
    Variable(Var),
    Bind(Var),
    Apply(Op, Shape),
    Sequence,
    If,
    While(u64),
    Break(u64),
    Continue(u64),
    Match(Vec<Pattern>),
    Guard,
    Block(u32),
    Leave(u32),
    Unreachable,
}

#[derive(Debug)]
pub enum Pattern {
    Any,
    Bind(Var, Box<Pattern>),
    Case(Box<Case>),
    Alternatives(Vec<(Pattern, Vec<Var>)>),
}

impl Pattern {
    /// Those that the clause sees.
    pub fn add_variables(&self, vars: &mut Vec<Var>) {
        match self {
            Self::Any => {}
            Self::Bind(var, inner) => {
                vars.push(*var);
                inner.add_variables(vars);
            }
            Self::Case(case) => (case.fields.iter()).for_each(|it| it.pattern.add_variables(vars)),
            Self::Alternatives(all) => vars.extend(&all[0].1),
        }
    }
}

#[derive(Debug)]
pub struct Case {
    pub test: Test,
    pub pointer: Option<u64>,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub offset: u64,
    pub shape: Shape,
    pub packed: bool,
    pub pattern: Pattern,
}

#[derive(Debug)]
pub enum Test {
    Always,
    Tag {
        scalar: Scalar,
        value: u64,
        count: usize,
    },
    NonNull(bool),
    Equals(Op),
    Range(Scalar, u64, u64),
    /// The size of an element, and how many are taken from the front and from the back.
    Elements(u64, u64, u64),
    SplitAt(u64),
}

impl Node {
    pub fn new(place: Place, form: Form, children: Vec<Node>) -> Self {
        Self {
            place,
            form,
            children,
        }
    }

    pub fn apply(place: Place, op: Op, shape: Shape, operands: Vec<Node>) -> Self {
        Self::new(place, Form::Apply(op, shape), operands)
    }

    pub fn bits(place: Place, scalar: Scalar, bits: u64) -> Self {
        Self::apply(
            place,
            Op::Bits(scalar.truncate(bits)),
            scalar_shape(scalar),
            Vec::new(),
        )
    }

    pub fn unit(place: Place) -> Self {
        Self::apply(place, Op::Bits(0), unit_shape(), Vec::new())
    }

    pub fn is_unit(&self) -> bool {
        matches!(&self.form, Form::Apply(Op::Bits(_) | Op::Pack(_), shape) if *shape == unit_shape())
            && self.children.is_empty()
    }

    /// This body, in which a debugger sees these variables.
    pub fn declaring(self, vars: &[Var], is_parameter: bool, variables: &[Variable]) -> Self {
        let place = self.place;
        let declare = |&var: &Var| {
            let variable = &variables[var.0 as usize];
            let op = Op::Declare(Rc::new(Named {
                name: variable.name.clone(),
                ty: variable.ty.clone()?,
                is_parameter,
                scope: 0,
                outer: 0,
            }));
            Some(Self::apply(
                place,
                op,
                unit_shape(),
                vec![Self::variable(place, var)],
            ))
        };
        Self::sequence(
            place,
            vars.iter().filter_map(declare).chain([self]).collect(),
        )
    }

    pub fn variable(place: Place, var: Var) -> Self {
        Self::new(place, Form::Variable(var), Vec::new())
    }

    pub fn sequence(place: Place, mut steps: Vec<Node>) -> Self {
        match steps.len() {
            0 => Self::unit(place),
            1 => steps.remove(0),
            _ => Self::new(place, Form::Sequence, steps),
        }
    }
}
