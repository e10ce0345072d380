//! Random expressions of a given type. Each ends: loops count, and calls go to earlier functions.

use super::pick;
use super::types::{BOOL, Constructor, I32, INTEGERS, Type, applied, spaced};
use fastrand::Rng;
use std::ops::Range;

pub struct Signature {
    pub name: String,
    pub parameters: Vec<Type>,
    pub result: Type,
}

pub struct Generator<'a> {
    pub random: &'a mut Rng,
    pub data: Vec<Vec<Constructor>>,
    pub functions: Vec<Signature>,
    /// Whether `A` is in scope. In a function, a variable of that type is too.
    pub generic: bool,
    variables: Vec<(String, Type)>,
    /// What `return` takes here.
    result: Option<Type>,
    in_loop: bool,
    names: usize,
}

impl<'a> Generator<'a> {
    pub fn new(random: &'a mut Rng) -> Self {
        Generator {
            random,
            data: Vec::new(),
            functions: Vec::new(),
            generic: false,
            variables: Vec::new(),
            result: None,
            in_loop: false,
            names: 0,
        }
    }

    pub fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    pub fn several<T>(&mut self, count: Range<usize>, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.random.usize(count)).map(|_| make(self)).collect()
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn bind(&mut self, of: &Type) -> String {
        let name = self.fresh("v");
        self.variables.push((name.clone(), of.clone()));
        name
    }

    /// Forgets the variables that `make` binds.
    pub fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.variables.len();
        let made = make(self);
        self.variables.truncate(count);
        made
    }

    fn variable(&mut self, fits: impl Fn(&Type) -> bool) -> Option<(String, Type)> {
        let fitting: Vec<_> = self.variables.iter().filter(|it| fits(&it.1)).collect();
        self.random.choice(fitting).cloned()
    }

    /// Mostly the type of a variable, so that variables get used.
    pub fn type_in_scope(&mut self) -> Type {
        match self.variable(|_| true) {
            Some((_, of)) if !self.one_in(4) => of,
            _ => self.some_type(2),
        }
    }

    pub fn any_expr(&mut self, depth: u32) -> String {
        let of = self.type_in_scope();
        self.expr(&of, depth)
    }

    fn exprs(&mut self, types: &[Type], depth: u32) -> Vec<String> {
        types.iter().map(|of| self.expr(of, depth)).collect()
    }

    /// The names of a function's parameters, and its body.
    pub fn body(&mut self, parameters: &[Type], result: &Type, depth: u32) -> (String, String) {
        let outer = (self.result.replace(result.clone()), self.in_loop);
        self.in_loop = false;
        let made = self.scoped(|it| {
            let names = spaced(parameters.iter().map(|of| it.bind(of)));
            (names, it.expr(result, depth))
        });
        (self.result, self.in_loop) = outer;
        made
    }

    pub fn call(&mut self, index: usize, argument: &Type, depth: u32) -> String {
        let callee = &self.functions[index];
        let types: Vec<_> = callee.parameters.iter().map(|it| it.at(argument)).collect();
        applied(&callee.name.clone(), &self.exprs(&types, depth))
    }

    pub fn literal(&mut self, type_name: &str) -> String {
        let choices: &[&str] = match type_name {
            "Bool" => &["#t", "#f"],
            "String" => &["\"\"", "\"a\"", "\"ab\"", "\"é\\n\""],
            "F32" | "F64" => &["0.0", "-0.0", "0.1", "1.5", "-3.25", "1e20"],
            "I8" | "U8" => &["0", "1", "2", "7", "127", "-128", "-1"],
            "I16" => &["0", "1", "2", "-1", "17", "255", "32767", "-32768"],
            "U32" => &["0", "1", "3", "65536", "2147483648", "4294967295"],
            "U16" => &["0", "1", "3", "256", "65535"],
            "I32" => &["0", "1", "2", "-1", "33", "2147483647", "-2147483648"],
            _ => &["0", "1", "5", "-1", "4294967296", "-9223372036854775808"],
        };
        pick(self.random, choices).to_string()
    }

    fn operation(&mut self, name: &'static str, depth: u32) -> String {
        let of = Type::Atom(name);
        let (operators, operand): (&[&str], _) = match (name, self.random.u8(..5)) {
            ("String", _) => return format!("(string (digest {}))", self.any_expr(depth)),
            ("Bool", 0) => return format!("(odd-digest? {})", self.any_expr(depth)),
            ("Bool", 1) => (&["and", "or"], BOOL),
            ("Bool", _) => (&["=", "ne?", "<", "<=", ">", ">="], self.atom_type()),
            (_, 0) => return format!("(conv (digest {})) {{{of}}}", self.any_expr(depth)),
            (_, 1) if INTEGERS.contains(&name) => {
                let operator = pick(self.random, &["/", "%", "bw<<", "bw>>"]);
                let right = self.random.u8(1..70);
                return format!("({operator} {} {right})", self.expr(&of, depth));
            }
            (_, 2) if INTEGERS.contains(&name) => (&["bw&", "bw|", "bw^"], of),
            _ => (&["+", "-", "*", "min"], of),
        };
        let operator = pick(self.random, operators);
        applied(operator, &self.exprs(&[operand.clone(), operand], depth))
    }

    fn construction(&mut self, of: &Type, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        let text = match of {
            Type::Atom(name) if depth > 0 => return self.operation(name, less),
            Type::Atom(name) => self.literal(name),
            Type::Variable => self.variable(|it| it == of).expect("one is a parameter").0,
            Type::Packed => {
                let content = if depth == 0 {
                    self.atom_type()
                } else {
                    self.type_in_scope()
                };
                format!("(dyn {})", self.expr(&content, less))
            }
            Type::Pair(a, b) => format!("(: {} {})", self.expr(a, less), self.expr(b, less)),
            Type::Cell(a) => format!("(ref {})", self.expr(a, less)),
            Type::Array(a) => applied("array", &self.several(1..4, |it| it.expr(a, less))),
            Type::Function(parameters, result) => {
                let (names, body) = self.body(parameters, result, less);
                format!("(lambda ({names}) {body})")
            }
            Type::Data(index, argument) => {
                let all = self.constructors(*index, argument);
                let (name, fields) = pick(self.random, &all);
                let (name, fields) = match depth == 0 && fields.contains(of) {
                    true => (&all[0].0, &all[0].1),
                    false => (name, fields),
                };
                applied(name, &self.exprs(fields, less / 2))
            }
        };
        format!("{text} {{{of}}}")
    }

    fn statement(&mut self, depth: u32) -> String {
        let cell = self.variable(|it| matches!(it, Type::Cell(_)));
        let rounds = self.random.u8(..4);
        match (self.random.u8(..8), cell, self.result.clone()) {
            (0..3, Some((name, Type::Cell(of))), _) => {
                format!("(set! {name} {})", self.expr(&of, depth))
            }
            (3 | 6, ..) if self.in_loop => {
                let jump = pick(self.random, &["break", "continue"]);
                format!("(when {} ({jump}))", self.expr(&BOOL, depth))
            }
            (3, _, Some(result)) => {
                let test = self.expr(&BOOL, depth);
                format!("(when {test} (return {}))", self.expr(&result, depth))
            }
            (4, ..) if depth > 0 => self.scoped(|it| {
                let (counter, body) = (it.bind(&I32), it.loop_body(depth - 1));
                format!("(for (let {counter}) (iterator/range 0 {rounds} {{I32}} 1) {body})")
            }),
            (5, ..) if depth > 0 => {
                let (n, body) = (self.fresh("n"), self.loop_body(depth - 1));
                let step = format!("(set! {n} (+ ~{n} 1))");
                let start = match self.random.bool() {
                    true => format!("while (< ~{n} {rounds})"),
                    false => format!("loop (when (= ~{n} {rounds}) (break))"),
                };
                format!("(let1 {n} (ref 0) ({start} {step} {body}))")
            }
            _ => {
                let note = pick(self.random, &["note", "note", "note-asked"]);
                format!("({note} {})", self.any_expr(depth))
            }
        }
    }

    fn loop_body(&mut self, depth: u32) -> String {
        let outer = std::mem::replace(&mut self.in_loop, true);
        let body = spaced(self.several(1..4, |it| it.statement(depth)));
        self.in_loop = outer;
        body
    }

    fn let_expr(&mut self, of: &Type, depth: u32) -> String {
        let bound = match self.random.u8(..4) {
            0 => Type::Cell(self.content_type().into()),
            1 => Type::Function(self.several(2..3, Self::type_in_scope), of.clone().into()),
            _ => self.some_type(2),
        };
        let (name, definition) = match &bound {
            Type::Function(parameters, result) if self.random.bool() => {
                let (names, body) = self.body(parameters, result, depth);
                let name = self.fresh("g");
                let definition = format!("({name} {names}) {{{bound}}} {body}");
                (name, definition)
            }
            _ => {
                let name = self.fresh("v");
                let definition = format!("{name} {}", self.expr(&bound, depth));
                (name, definition)
            }
        };
        self.scoped(|it| {
            it.variables.push((name, bound));
            let (statement, body) = (it.statement(depth / 2), it.expr(of, depth));
            format!("(let ([{definition}])\n  {statement} {body})")
        })
    }

    /// Two local functions that call each other in tail position.
    fn recursion(&mut self, of: &Type, depth: u32) -> String {
        let (even, odd, n) = (self.fresh("g"), self.fresh("g"), self.fresh("n"));
        let mut definition = |name: &str, other: &str| {
            let (value, next) = self.body(std::slice::from_ref(of), of, depth);
            let callee = pick(self.random, &[name, other]).to_string();
            let step = format!("({callee} (- {n} 1) {next})");
            format!("[({name} {n} {value}) (if (= {n} 0 {{I32}}) {value} {{{of}}} {step})]")
        };
        let both = definition(&even, &odd) + "\n  " + &definition(&odd, &even);
        format!("(let ({both})\n  ({even} 3 {}))", self.expr(of, depth))
    }

    /// A closure that a loop may or may not leave in a cell, and a call of it. No other code can
    /// name the cell, so the closure cannot come to call itself.
    fn waiting_call(&mut self, of: &Type, depth: u32) -> String {
        let (cell, callee) = (self.fresh("held"), self.fresh("g"));
        let parameters = self.several(2..3, Self::type_in_scope);
        let function = Type::Function(parameters.clone(), of.clone().into());
        let rounds = self.random.u8(..3);
        let filling = self.scoped(|it| {
            let (counter, test) = (it.bind(&I32), it.expr(&BOOL, 0));
            let fill = format!("(set! {cell} (some {}))", it.construction(&function, depth));
            format!(
                "(for (let {counter}) (iterator/range 0 {rounds} {{I32}} 1) (when {test} {fill}))"
            )
        });
        let call = applied(&callee, &self.exprs(&parameters, depth / 2));
        let otherwise = self.expr(of, depth / 2);
        format!(
            "(let1 {cell} (ref none)\n  {filling}\n  \
             (match ~{cell} [(some (let {callee})) {call}] [none {otherwise}]))"
        )
    }

    /// A local function that may fail with errors of two types, and a call of it.
    fn attempt(&mut self, of: &Type, depth: u32) -> String {
        let (callee, value, error) = (self.fresh("g"), self.fresh("v"), self.fresh("v"));
        let outer = (self.result.take(), std::mem::take(&mut self.in_loop));
        let checks = spaced(self.several(2..3, |it| {
            let cause = it.atom_type();
            applied("fail-if", &it.exprs(&[BOOL, cause], depth / 2)) + "!"
        }));
        let success = self.expr(of, depth);
        (self.result, self.in_loop) = outer;
        let otherwise = self.expr(of, depth / 2);
        format!(
            "(let ([({callee}) {{(-> (Result {of} Error))}} {checks} (ok {success})])\n  \
             (match (error/context \"step\" ({callee})) [(ok (let {value})) {value}]\n  \
             [(err (let {error})) (note (string {error})) {otherwise}]))"
        )
    }

    /// Takes a value out of a variable, or calls something, if anything in scope gives that type.
    fn elimination(&mut self, of: &Type, depth: u32) -> Option<String> {
        let gives = |it: &Type| matches!(it, Type::Cell(a) | Type::Array(a) | Type::Function(_, a) if **a == *of);
        match self.variable(gives).filter(|_| !self.one_in(4)) {
            Some((name, Type::Cell(_))) => Some(format!("~{name}")),
            Some((name, Type::Function(types, _))) => {
                Some(applied(&name, &self.exprs(&types, depth)))
            }
            Some((name, _)) => {
                let index = self.expr(&Type::Atom("U64"), depth);
                Some(format!("(get {name}[(% {index} (array/length {name}))])"))
            }
            None => {
                let argument = if self.random.bool() {
                    of.clone()
                } else {
                    self.type_in_scope()
                };
                let fits = |index: &usize| self.functions[*index].result.at(&argument) == *of;
                let fitting: Vec<_> = (0..self.functions.len()).filter(fits).collect();
                let index = self.random.choice(fitting)?;
                Some(self.call(index, &argument, depth))
            }
        }
    }

    pub fn expr(&mut self, of: &Type, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        let text = match self.random.u8(..if depth == 0 { 1 } else { 18 }) {
            0 => self.variable(|it| it == of).map(|it| it.0),
            1 | 2 => Some(self.let_expr(of, less)),
            3 | 4 => Some(self.match_expr(of, less)),
            5 => Some(applied(
                "if",
                &self.exprs(&[BOOL, of.clone(), of.clone()], less),
            )),
            6 | 7 => Some(format!(
                "(begin {} {})",
                self.statement(less),
                self.expr(of, less)
            )),
            8 => Some(self.recursion(of, less)),
            9 => {
                let element = self.type_in_scope();
                let step = Type::Function(vec![of.clone(), element.clone()], of.clone().into());
                let operands = [step, of.clone(), Type::Array(element.into())];
                Some(applied("it/fold", &self.exprs(&operands, less)))
            }
            10..14 => self.elimination(of, less),
            14 => Some(self.waiting_call(of, less)),
            15 => Some(self.attempt(of, less)),
            _ => None,
        };
        text.unwrap_or_else(|| self.construction(of, depth))
    }
}
