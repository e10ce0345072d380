//! Builds the tree for a call of a builtin op.

use super::operators::{Arithmetic, Conversion, Domain, Relation};
use std::rc::Rc;

use super::builtin_table::{Recipe, fits, look_up};
use super::callback::CCall;
use super::context::Context;
use super::layout::type_declaration;
use super::op::{Contents, Op, Place, Routine};
use super::pattern::SYNTAX_BODY;
use super::term::TermId;
use super::tree::{Form, Node, Var};
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::Span;
use crate::layout::shape::{Scalar, Shape, scalar_shape, slice_shape, unit_shape};
use crate::layout::variants::reference_shape;
use crate::model::tree::{TypeCon, TypeForm};

pub struct Call<'a> {
    pub name: &'a str,
    pub declared: Span,
    pub span: Span,
    pub place: Place,
    /// The values of the declaration's type variables.
    pub variables: Rc<[TermId]>,
    /// Of the operands.
    pub types: Vec<TermId>,
    pub shapes: Vec<Shape>,
    pub result: Shape,
}

impl Call<'_> {
    fn give(&self, op: Op, operands: Vec<Node>) -> Node {
        Node::apply(self.place, op, self.result.clone(), operands)
    }

    fn scalar(&self) -> Scalar {
        self.result
            .scalar()
            .expect("the signature asks for a scalar")
    }

    fn constant(&self, bits: u64) -> Node {
        Node::bits(self.place, self.scalar(), bits)
    }

    fn mismatch(&self) -> Box<Diagnostic> {
        let message = format!(
            "the builtin op \"{}\" does not work on the types that it is used at",
            self.name
        );
        Diagnostic::new(Code::Type, self.declared, message).into()
    }

    fn recipe(&self) -> Fallible<Recipe> {
        let count = self.shapes.len();
        let unknown = || {
            let message = format!(
                "there is no builtin op \"{}\" of {count} parameters",
                self.name
            );
            Diagnostic::new(Code::Unresolved, self.declared, message)
        };
        let (signature, recipe) = look_up(self.name).ok_or_else(unknown)?;
        let (result, operands) = signature
            .as_bytes()
            .split_last()
            .expect("a signature has a result");
        let counted = match operands.last() {
            Some(b'*') => count + 1 >= operands.len(),
            _ => count == operands.len(),
        };
        if !counted {
            return Err(unknown().into());
        }
        let first = self.shapes.first().unwrap_or(&self.result);
        let operands_fit = operands
            .iter()
            .zip(&self.shapes)
            .all(|(&letter, shape)| fits(letter, shape, first));
        if !operands_fit || !fits(*result, &self.result, first) {
            return Err(self.mismatch());
        }
        Ok(recipe)
    }
}

fn pointer(place: Place, op: Op, operands: Vec<Node>) -> Node {
    Node::apply(place, op, scalar_shape(Scalar::Pointer), operands)
}

fn panic(place: Place, message: Node) -> Node {
    let operands = vec![message, Node::variable(place, Var::SITE)];
    let call = Node::apply(place, Op::Runtime(Routine::PanicAt), unit_shape(), operands);
    Node::sequence(
        place,
        vec![call, Node::new(place, Form::Unreachable, Vec::new())],
    )
}

pub fn panic_with(place: Place, message: &str) -> Node {
    let text = Op::Text(message.as_bytes().into());
    panic(place, Node::apply(place, text, slice_shape(), Vec::new()))
}

fn choose(test: Node, yes: Node, no: Node) -> Node {
    Node::new(test.place, Form::If, vec![test, yes, no])
}

fn panic_if(test: Node, message: &str) -> Node {
    let place = test.place;
    choose(test, panic_with(place, message), Node::unit(place))
}

fn constant_bits(node: &Node) -> Option<u64> {
    match node.form {
        Form::Apply(Op::Bits(bits), _) => Some(bits),
        _ => None,
    }
}

fn element(place: Place, size: u64, index: Node, array: Node) -> Node {
    pointer(
        place,
        Op::Element(size),
        vec![index, pointer(place, Op::Extract(0), vec![array])],
    )
}

fn resize(call: &Call, wider: Conversion, narrower: Conversion, mut operands: Vec<Node>) -> Node {
    match call.result.size.cmp(&call.shapes[0].size) {
        std::cmp::Ordering::Less => call.give(Op::Convert(narrower), operands),
        std::cmp::Ordering::Equal => operands.remove(0),
        std::cmp::Ordering::Greater => call.give(Op::Convert(wider), operands),
    }
}

fn shift(call: &Call, operator: Arithmetic, mut operands: Vec<Node>) -> Node {
    let mask = 8 * call.result.size - 1;
    let count = operands.remove(1);
    operands.push(match constant_bits(&count) {
        Some(bits) => call.constant(bits & mask),
        None => call.give(
            Op::Arithmetic(Arithmetic::And),
            vec![count, call.constant(mask)],
        ),
    });
    call.give(Op::Arithmetic(operator), operands)
}

impl Context<'_> {
    fn target_fact(&self, operand: &Node, call: &Call) -> Fallible<u64> {
        let facts = self.tables.target.facts;
        if let Form::Apply(Op::Text(wanted), _) = &operand.form
            && let Some(fact) = facts.iter().find(|it| *it.0.as_bytes() == **wanted)
        {
            return Ok(fact.1);
        }
        let message =
            "the builtin op \"target.fact\" needs a string literal that names a fact of the target";
        Err(Diagnostic::new(Code::Unresolved, call.span, message).into())
    }

    pub fn builtin(&mut self, call: &Call, mut operands: Vec<Node>) -> Fallible<Node> {
        let place = call.place;
        let only = |size| Contents {
            size,
            offsets: [0].into(),
        };
        Ok(match call.recipe()? {
            Recipe::Direct(op) => call.give(op, operands),
            Recipe::Divide(signed, operator) => self.divide(call, signed, operator, operands),
            Recipe::Shift(operator) => shift(call, operator, operands),
            Recipe::Resize(signed) => resize(
                call,
                if signed {
                    Conversion::SignExtend
                } else {
                    Conversion::ZeroExtend
                },
                Conversion::Truncate,
                operands,
            ),
            Recipe::ResizeFloat => resize(
                call,
                Conversion::FloatWiden,
                Conversion::FloatNarrow,
                operands,
            ),
            Recipe::Reinterpret if call.shapes[0] == call.result => operands.remove(0),
            Recipe::Reinterpret => call.give(Op::Reinterpret, operands),
            Recipe::SizeOf => call.constant(self.first_shape(call, &call.variables)?.size),
            Recipe::AlignOf => call.constant(self.first_shape(call, &call.variables)?.align),
            Recipe::HoldsPointers => {
                call.constant(self.first_shape(call, &call.variables)?.has_pointers.into())
            }
            Recipe::Shareable => {
                let ty = call.variables.first().ok_or_else(|| call.mismatch())?;
                call.constant(self.is_shareable(*ty).into())
            }
            Recipe::TypeId => {
                let ty = call.variables.first().ok_or_else(|| call.mismatch())?;
                call.constant(self.tables.terms.get(*ty).fingerprint)
            }
            Recipe::Site => Node::variable(call.place, Var::SITE),
            Recipe::TargetFact => call.constant(self.target_fact(&operands[0], call)?),
            Recipe::Not => choose(operands.remove(0), call.constant(0), call.constant(1)),
            Recipe::And => choose(operands.remove(0), operands.remove(0), call.constant(0)),
            Recipe::Or => choose(operands.remove(0), call.constant(1), operands.remove(0)),
            Recipe::Complement => {
                operands.push(call.constant(u64::MAX));
                call.give(Op::Arithmetic(Arithmetic::Xor), operands)
            }
            Recipe::Panic => panic(place, operands.remove(0)),
            Recipe::Cell => call.give(Op::Cell(only(call.shapes[0].size)), operands),
            Recipe::Temporary => call.give(Op::Slot(only(call.shapes[0].size)), operands),
            Recipe::Syntax => {
                operands.insert(0, Node::bits(place, Scalar::I64, 0));
                let size = SYNTAX_BODY + call.shapes[0].size;
                call.give(
                    Op::Cell(Contents {
                        size,
                        offsets: [0, SYNTAX_BODY].into(),
                    }),
                    operands,
                )
            }
            Recipe::Offset => call.give(
                Op::Element(self.first_shape(call, &call.variables)?.size),
                operands,
            ),
            Recipe::Copy(overlap) => {
                let pointees = self.tables.terms.get(call.types[0]).args.clone();
                call.give(
                    Op::Copy {
                        size: self.first_shape(call, &pointees)?.size,
                        overlap,
                    },
                    operands,
                )
            }
            Recipe::Allocate => self.allocate(call, operands.remove(0))?,
            Recipe::ArrayLoad => {
                let address = element(
                    place,
                    call.result.size,
                    operands.remove(0),
                    operands.remove(0),
                );
                call.give(Op::Load(0), vec![address])
            }
            Recipe::ArrayStore => {
                let mut steps = Vec::new();
                let index = self.keep(&mut steps, &call.shapes[0], operands.remove(0));
                let address = element(
                    place,
                    call.shapes[1].size,
                    Node::variable(place, index),
                    operands.remove(1),
                );
                steps.push(call.give(Op::Store(0), vec![operands.remove(0), address]));
                Node::sequence(place, steps)
            }
            Recipe::FieldStore(index) => {
                let field = self.find_field(call, index)?;
                let (offset, packed) = field.ok_or_else(|| call.mismatch())?;
                if packed {
                    let value = self.pack(operands.remove(0), call.place);
                    operands.insert(0, value);
                }
                call.give(Op::Store(offset), operands)
            }
            Recipe::CallC => {
                let call = CCall {
                    op: Op::CallCAddress,
                    types: &call.types,
                    result: call.result.clone(),
                    place: call.place,
                    span: call.span,
                };
                self.call_c(call, operands)?
            }
            Recipe::Static => {
                let symbol = format!("{}'static", self.group.symbol);
                call.give(Op::Static(symbol.into()), Vec::new())
            }
        })
    }

    fn is_shareable(&mut self, ty: TermId) -> bool {
        let term = self.tables.terms.get(ty);
        let (summary, args) = (self.sharing.summary(term.head), term.args.clone());
        let fits = |position| !summary.holds(position) || self.is_shareable(args[position]);
        (0..args.len()).all(fits) && summary.hazard.is_none()
    }

    /// The shape of the first of some type arguments.
    fn first_shape(&mut self, call: &Call, types: &[TermId]) -> Fallible<Shape> {
        match types.first() {
            Some(&ty) if self.tables.terms.is_value_type(self.program, ty) => {
                self.shape(ty, call.span)
            }
            _ => Err(call.mismatch()),
        }
    }

    /// The offset of a field, and whether it is packed.
    fn find_field(&mut self, call: &Call, index: usize) -> Fallible<Option<(u64, bool)>> {
        let is_data = |id| type_declaration(self.program, id).form == TypeForm::Data;
        if !matches!(self.tables.terms.get(call.types[1]).head, TypeCon::Declared(id) if is_data(id))
        {
            return Ok(None);
        }
        let layout = self.layout(call.types[1], call.span)?;
        let fields = &layout.variants[0];
        let Some(&packed) = fields.packed.get(index) else {
            return Ok(None);
        };
        let shape = match packed {
            true => &reference_shape(2),
            false => &fields.shapes[index],
        };
        Ok((*shape == call.shapes[0]).then_some((fields.offsets[index], packed)))
    }

    /// A tag and a pointer as one word.
    pub fn pack(&mut self, operand: Node, place: Place) -> Node {
        let var = self.fresh_variable("operand".into(), reference_shape(2));
        let apply = |op, scalar, operands| Node::apply(place, op, scalar_shape(scalar), operands);
        let part = |at, scalar| apply(Op::Extract(at), scalar, vec![Node::variable(place, var)]);
        let widen = Op::Convert(Conversion::ZeroExtend);
        let tag = apply(widen, Scalar::I64, vec![part(0, Scalar::I8)]);
        let join = Op::Arithmetic(Arithmetic::Or);
        let word = apply(join, Scalar::I64, vec![part(8, Scalar::I64), tag]);
        let bind = Node::new(place, Form::Bind(var), vec![operand]);
        Node::sequence(place, vec![bind, word])
    }

    /// Evaluates an operand now, for use later.
    fn keep(&mut self, steps: &mut Vec<Node>, shape: &Shape, operand: Node) -> Var {
        let var = self.fresh_variable("operand".into(), shape.clone());
        steps.push(Node::new(operand.place, Form::Bind(var), vec![operand]));
        var
    }

    fn divide(
        &mut self,
        call: &Call,
        signed: bool,
        operator: Arithmetic,
        mut operands: Vec<Node>,
    ) -> Node {
        let place = call.place;
        let minus_one = call.scalar().truncate(u64::MAX);
        if constant_bits(&operands[1]).is_some_and(|bits| bits != 0 && bits != minus_one) {
            return call.give(Op::Arithmetic(operator), operands);
        }
        let mut steps = Vec::new();
        let dividend = self.keep(&mut steps, &call.result, operands.remove(0));
        let divisor = self.keep(&mut steps, &call.result, operands.remove(0));
        let equals = |var, bits| {
            let pair = vec![Node::variable(place, var), call.constant(bits)];
            Node::apply(
                place,
                Op::Compare(Relation::Eq, Domain::Unsigned),
                scalar_shape(Scalar::I8),
                pair,
            )
        };
        steps.push(panic_if(equals(divisor, 0), "division by zero"));
        if signed {
            let least = minus_one / 2 + 1;
            let no = Node::bits(place, Scalar::I8, 0);
            let overflows = choose(equals(divisor, minus_one), equals(dividend, least), no);
            steps.push(panic_if(
                overflows,
                "division overflows: the least integer by -1",
            ));
        }
        let pair = vec![
            Node::variable(place, dividend),
            Node::variable(place, divisor),
        ];
        steps.push(call.give(Op::Arithmetic(operator), pair));
        Node::sequence(place, steps)
    }

    fn allocate(&mut self, call: &Call, length: Node) -> Fallible<Node> {
        let place = call.place;
        let element = self.first_shape(call, &call.variables)?;
        let routine = if element.has_pointers {
            Routine::AllocArray
        } else {
            Routine::AllocPlainArray
        };
        let mut steps = Vec::new();
        let length = self.keep(&mut steps, &call.shapes[0], length);
        let request = vec![
            Node::variable(place, length),
            Node::bits(place, Scalar::I64, element.size),
        ];
        let parts = vec![
            pointer(place, Op::Runtime(routine), request),
            Node::variable(place, length),
        ];
        steps.push(call.give(Op::Pack([0, 8].into()), parts));
        Ok(Node::sequence(place, steps))
    }
}
