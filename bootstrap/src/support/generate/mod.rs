//! Random well-typed programs, for parity and for the tests.

mod expr;
mod pattern;
pub mod project;
mod types;

use expr::{Generator, Signature};
use fastrand::Rng;
use types::{Type, spaced};

const DATA_TYPES: usize = 5;
const FUNCTIONS: usize = 10;
const WALKS: usize = 6;

/// How many lines each program prints.
pub const LINES: usize = FUNCTIONS + WALKS + 1;

pub fn program(random: &mut Rng) -> String {
    Generator::new(random).program()
}

pub fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

impl Generator<'_> {
    fn function(&mut self) -> String {
        self.generic = self.random.bool();
        let mut parameters = self.several(1..6, |it| it.some_type(2));
        if self.generic {
            parameters.push(Type::Variable);
        }
        let (name, result) = (self.fresh("f"), self.some_type(2));
        let (names, body) = self.body(&parameters, &result, 4);
        let mut scheme = Type::Function(parameters.clone(), result.clone().into()).to_string();
        if std::mem::take(&mut self.generic) {
            scheme = format!("(forall A) {scheme} (where (Digest A))");
        }
        let keyword = ["function", "transparent-function"][usize::from(self.one_in(6))];
        let text = format!("({keyword} ({name} {names}) {{{scheme}}}\n  {body})\n");
        self.functions.push(Signature {
            name,
            parameters,
            result,
        });
        text
    }

    /// A loop that allocates, and reads an array that nothing else holds by an index far from its
    /// counter. An optimiser is tempted to keep only an address outside the array.
    fn far_walk(&mut self) -> String {
        let (name, element) = (self.fresh("walk"), self.content_type());
        let (offset, length) = (self.random.u64(1 << 12..1 << 22), self.random.u64(2..40));
        let (value, other) = (self.expr(&element, 1), self.expr(&element, 1));
        let read = pick(
            self.random,
            &[
                "(get items[(- ~id first)])",
                "(get items[(- (+ first count) ~id 1)])",
                "(get (array/skip (- ~id first) items)[0])",
                "(load (array/ref (- ~id first) items))",
            ],
        );
        format!(
            "(function ({name} first count) {{(-> U64 U64 I64)}}
  @let ([items (array/new {value} count)] [sum (ref 0)] [id (ref 0)])
  (while (< ~id (+ first count))
    (when (< (- first 2) ~id) (set! sum (mix ~sum (churn {other} count 1))))
    (when (<= first ~id) (set! sum (mix ~sum (digest {read}))))
    (set! id (+ ~id 1)))
  ~sum)
(println! ({name} (unknown {offset}) (unknown {length})))\n"
        )
    }

    fn program(&mut self) -> String {
        let mut text = include_str!("header.llrl").to_string();
        text.extend((0..DATA_TYPES).map(|_| self.declare_data()));
        for index in 0..FUNCTIONS {
            text += &self.function();
            let argument = self.some_type(2);
            let call = self.call(index, &argument, 3);
            text += &format!("(println! (digest {call}))\n");
        }
        text.extend((0..WALKS).map(|_| self.far_walk()));
        let pair = spaced(self.several(2..3, |it| it.any_expr(1)));
        text + &format!("(println! (digest (ping rounds {pair})))\n")
    }
}
