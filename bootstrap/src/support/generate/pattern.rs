//! Random `match` expressions, which cover every value and have no useless clause.

use super::expr::Generator;
use super::pick;
use super::types::{BOOL, Constructor, INTEGERS, Type, applied, spaced};

/// Its text, and whether it matches every value.
type Pattern = (String, bool);

impl Generator<'_> {
    fn binder(&mut self, of: &Type) -> String {
        match self.one_in(4) {
            true => "_".into(),
            false => format!("(let {})", self.bind(of)),
        }
    }

    fn applied_pattern(&mut self, (name, fields): &Constructor, depth: u32) -> Pattern {
        let parts = fields.iter().map(|field| self.pattern(field, depth));
        let (texts, totals): (Vec<_>, Vec<_>) = parts.unzip();
        (applied(name, &texts), !totals.contains(&false))
    }

    /// Binds one variable, to a field of each constructor that has one of its type.
    fn alternatives(&mut self, all: &[Constructor]) -> Pattern {
        let fields: Vec<_> = all.iter().flat_map(|it| &it.1).collect();
        let Some(of) = self.random.choice(fields) else {
            return ("_".into(), true);
        };
        let binder = format!("(let {})", self.bind(of));
        let mut patterns = Vec::new();
        for (name, fields) in all {
            if let Some(index) = fields.iter().position(|field| field == of) {
                let mut parts = vec!["_"; fields.len()];
                parts[index] = &binder;
                patterns.push(applied(name, &parts));
            }
        }
        (applied("|", &patterns), patterns.len() == all.len())
    }

    /// It never covers its type.
    fn range(&mut self, integer: &str) -> String {
        let lowest = if integer.starts_with('I') { -20 } else { 0 };
        let count = self.random.u8(1..6);
        let mut next = self.random.i32(lowest..5);
        let mut range = |_| {
            let (low, high) = (next, next + self.random.i32(0..20));
            next = high + self.random.i32(1..4);
            format!("(.. {low} {high})")
        };
        applied("|", &Vec::from_iter((0..count).map(&mut range)))
    }

    fn array_pattern(&mut self, element: &Type, depth: u32) -> Pattern {
        let mut parts = self.several(0..4, |it| it.pattern(element, depth).0);
        let count = parts.len();
        let has_rest = self.random.bool();
        if has_rest {
            let rest = format!(
                "(let {} ..)",
                self.bind(&Type::Array(element.clone().into()))
            );
            parts.insert(self.random.usize(..=count), rest);
        }
        (format!("(array {})", spaced(parts)), has_rest && count == 0)
    }

    fn pattern(&mut self, of: &Type, depth: u32) -> Pattern {
        match of {
            _ if depth == 0 || self.one_in(4) => (self.binder(of), true),
            Type::Atom(name) if INTEGERS.contains(name) && self.one_in(3) => {
                (self.range(name), false)
            }
            Type::Atom("String") if self.one_in(3) => {
                let prefix = pick(self.random, &["a", "ab", "1", "abcde"]);
                (format!("(string {prefix:?} {})", self.binder(of)), false)
            }
            Type::Array(element) => self.array_pattern(element, depth - 1),
            Type::Atom(name) if self.one_in(3) => (self.literal(name), false),
            Type::Atom("String") if self.one_in(3) => ("(| \"\" \"ab\")".into(), false),
            Type::Atom(name) if INTEGERS.contains(name) && self.one_in(3) => {
                ("(| 0 (| 2 1))".into(), false)
            }
            Type::Data(index, argument) if self.one_in(3) => {
                self.alternatives(&self.constructors(*index, argument))
            }
            Type::Pair(a, b) => {
                self.applied_pattern(&(":".into(), vec![*a.clone(), *b.clone()]), depth - 1)
            }
            Type::Data(index, argument) => {
                let all = self.constructors(*index, argument);
                let constructor = pick(self.random, &all);
                let (text, total) = self.applied_pattern(constructor, depth - 1);
                let text = format!("(let {} {text})", self.bind(of));
                (text, total && all.len() == 1)
            }
            _ => (self.binder(of), true),
        }
    }

    fn clause(
        &mut self,
        result: &Type,
        depth: u32,
        pattern: impl FnOnce(&mut Self) -> Pattern,
    ) -> Pattern {
        self.scoped(|it| {
            let (text, total) = pattern(it);
            (format!("\n  [{text} {}]", it.expr(result, depth)), total)
        })
    }

    pub fn match_expr(&mut self, result: &Type, depth: u32) -> String {
        let of = &self.type_in_scope();
        let subject = self.expr(of, depth);
        let guarded = |it: &mut Self| {
            let pattern = it.pattern(of, 3).0;
            (format!("{pattern} :when {}", it.expr(&BOOL, depth)), false)
        };
        let count = if self.one_in(3) { 1..3 } else { 0..1 };
        let mut clauses = self.several(count, |it| it.clause(result, depth, guarded));
        match of {
            Type::Data(index, argument) if self.random.bool() => {
                let mut all = self.constructors(*index, argument);
                self.random.shuffle(&mut all);
                for one in &all {
                    clauses.push(self.clause(result, depth, |it| it.applied_pattern(one, 0)));
                }
            }
            _ => {
                let first = self.clause(result, depth, |it| it.pattern(of, 3));
                let is_total = first.1;
                clauses.push(first);
                if !is_total {
                    clauses.push(self.clause(result, depth, |it| it.pattern(of, 0)));
                }
            }
        }
        let clauses = clauses.into_iter().map(|clause| clause.0);
        format!("(match {subject}{})", spaced(clauses))
    }
}
