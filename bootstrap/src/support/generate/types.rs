//! Random types, and the declarations of data types.

use super::expr::Generator;
use super::pick;
use std::fmt::{self, Display};

pub const INTEGERS: [&str; 8] = ["I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64"];
pub const BOOL: Type = Type::Atom("Bool");
pub const I32: Type = Type::Atom("I32");

#[derive(Clone, PartialEq)]
pub enum Type {
    Atom(&'static str),
    /// `A`, the one parameter of a data type or of a generic function.
    Variable,
    Pair(Box<Type>, Box<Type>),
    Cell(Box<Type>),
    Array(Box<Type>),
    Function(Vec<Type>, Box<Type>),
    Data(usize, Box<Type>),
    /// `(Dyn Digest)`.
    Packed,
}

/// A name, and the types of the fields. The first of a type is not recursive.
pub type Constructor = (String, Vec<Type>);

pub fn spaced(items: impl IntoIterator<Item = impl Display>) -> String {
    let texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(" ")
}

/// A constructor without fields is written without brackets.
pub fn applied(name: &str, parts: &[impl Display]) -> String {
    match parts {
        [] => name.into(),
        _ => format!("({name} {})", spaced(parts)),
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Atom(name) => write!(out, "{name}"),
            Type::Variable => write!(out, "A"),
            Type::Packed => write!(out, "(Dyn Digest)"),
            Type::Pair(a, b) => write!(out, "(: {a} {b})"),
            Type::Cell(a) => write!(out, "(Ref {a})"),
            Type::Array(a) => write!(out, "(Array {a})"),
            Type::Function(parameters, a) => write!(out, "(-> {} {a})", spaced(parameters)),
            Type::Data(index, a) => write!(out, "(D{index} {a})"),
        }
    }
}

impl Type {
    /// With `argument` in place of the variable.
    pub fn at(&self, argument: &Type) -> Type {
        let at = |part: &Type| Box::new(part.at(argument));
        match self {
            Type::Atom(_) | Type::Cell(_) | Type::Packed => self.clone(),
            Type::Variable => argument.clone(),
            Type::Pair(a, b) => Type::Pair(at(a), at(b)),
            Type::Array(a) => Type::Array(at(a)),
            Type::Function(all, a) => Type::Function(all.iter().map(|it| *at(it)).collect(), at(a)),
            Type::Data(index, a) => Type::Data(*index, at(a)),
        }
    }
}

impl Generator<'_> {
    pub fn atom_type(&mut self) -> Type {
        match self.one_in(3) {
            true => Type::Atom(pick::<&str>(self.random, &["Bool", "String", "F32", "F64"])),
            false => Type::Atom(pick::<&str>(self.random, &INTEGERS)),
        }
    }

    /// Cells hold no function and no cell, so nothing can come to call or to contain itself.
    pub fn content_type(&mut self) -> Type {
        match self.one_in(3) {
            true => Type::Pair(self.content_type().into(), self.atom_type().into()),
            false => self.atom_type(),
        }
    }

    pub fn some_type(&mut self, depth: u32) -> Type {
        let choice = self.random.u8(..if depth == 0 { 5 } else { 14 });
        let part = |it: &mut Self| it.some_type(depth - 1);
        match choice {
            0 if self.generic => Type::Variable,
            5 | 6 => Type::Pair(part(self).into(), part(self).into()),
            7 => Type::Cell(self.content_type().into()),
            8 => Type::Array(part(self).into()),
            9 => Type::Function(self.several(2..3, part), part(self).into()),
            13 => Type::Packed,
            10.. if !self.data.is_empty() => {
                Type::Data(self.random.usize(..self.data.len()), part(self).into())
            }
            _ => self.atom_type(),
        }
    }

    pub fn constructors(&self, index: usize, argument: &Type) -> Vec<Constructor> {
        let at = |fields: &[Type]| fields.iter().map(|field| field.at(argument)).collect();
        let all = self.data[index].iter();
        all.map(|(name, fields)| (name.clone(), at(fields)))
            .collect()
    }

    /// A data type, with its instance of `Digest`.
    pub fn declare_data(&mut self) -> String {
        let this = Type::Data(self.data.len(), Type::Variable.into());
        let inline = self.random.bool();
        self.generic = true;
        let mut constructors = self.several(1..5, |it| {
            let fields = match it.one_in(4) {
                true => it.several(8..17, |it| it.some_type(0)),
                false => it.several(0..4, |it| it.some_type(1)),
            };
            (it.fresh("c"), fields)
        });
        self.generic = false;
        if !inline && self.random.bool() {
            constructors.push((self.fresh("c"), vec![Type::Variable, this.clone()]));
        }
        let clauses = constructors
            .iter()
            .enumerate()
            .map(|(tag, (name, fields))| {
                let binders: Vec<_> = (0..fields.len()).map(|n| format!("(let x{n})")).collect();
                let mix = |rest, n| format!("(mix {rest} (digest x{n}))");
                let sum = (0..fields.len()).fold(tag.to_string(), mix);
                format!("\n    [{} {sum}]", applied(name, &binders))
            });
        let text = format!(
            "({} {this} {})\n(instance Digest.D{} (forall A) (Digest {this}) (where (Digest A))\n  \
             (function (digest a) (match a{})))\n",
            if inline { "value-data" } else { "data" },
            spaced(constructors.iter().map(|it| applied(&it.0, &it.1))),
            self.data.len(),
            clauses.collect::<String>(),
        );
        self.data.push(constructors);
        text
    }
}
