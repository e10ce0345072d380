//! Random well-typed programs, for parity and for the tests.

mod expr;
mod pattern;
pub mod peers;
pub mod project;
mod types;

use expr::{Generator, Signature};
use fastrand::Rng;
use types::{INTEGERS, Type, spaced};

const DATA_TYPES: usize = 5;
const FUNCTIONS: usize = 10;
const WALKS: usize = 6;
const WAITS: usize = 6;

/// How many lines each program prints.
pub const LINES: usize = FUNCTIONS + WALKS + WAITS + 1;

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

    /// A loop that calls a closure if one waits in a cell, and the closure reads a vector. An
    /// optimiser is tempted to read the vector before the loop, also when the cell is empty.
    fn waiting_reader(&mut self) -> String {
        let (name, element) = (self.fresh("wait"), *pick(self.random, &INTEGERS));
        let [first, second] = [(); 2].map(|()| self.literal(element));
        let read = pick(
            self.random,
            &[
                "(digest (get items[(% index 2)]))",
                "(digest (get items[(% index (vector/length items))]))",
                "(digest (+ index (vector/length items)))",
                "(digest (+ (vector/length items) (vector/capacity other)))",
            ],
        );
        let fill = format!("(set! held (some (lambda (index) {read})))");
        let (before, subject, after) = *pick(
            self.random,
            &[
                ("@let1 chosen ~held", "chosen", ""),
                ("@let1 chosen ~held (set! held none)", "chosen", ""),
                ("", "~held", ""),
                ("", "~held", "(when (= round 1) (set! held none))"),
            ],
        );
        // Called through an array, so that the function knows nothing of its arguments.
        format!(
            "(function ({name} all rounds) {{(-> (Array (Vector {element})) U64 I64)}}
  @let ([held (ref none)] [sum (ref 0)])
  (for items all
    @let1 other (get all[0])
    (when (> (vector/length items) 1) {fill}))
  {before}
  (for round (iterator/range 0 rounds 1)
    (set! sum (mix ~sum (match {subject} [(some (let read)) (read round)] [none 1])))
    {after})
  ~sum)
(for run (array {name} {name})
  (for all (array (array (vector {first} {second})) (array (vector {first})) array/empty)
    (note (run all (unknown 3)))))
(println!)\n"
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
        text.extend((0..WAITS).map(|_| self.waiting_reader()));
        let pair = spaced(self.several(2..3, |it| it.any_expr(1)));
        text + &format!("(println! (digest (ping rounds {pair})))\n")
    }
}
