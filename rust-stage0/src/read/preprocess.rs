//! The preprocessor. Twin of read/preprocess.llrl, which gives the contract and the reasons.

use super::print::describe;
use super::sexp::{Sexp, Syntax, dotted_list, list_items, node, split_list, symbol_name};
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic, Fallible, counted};
use crate::base::scope::Scope;
use crate::base::span::FileId;

/// The data and bytes that directives may make in one file. A few of them can ask for billions.
const MAX_STEPS: usize = 10_000_000;

/// Each directive, with its shape.
const DIRECTIVES: [(&str, &str); 8] = [
    ("$let", "($let ([$name value] ...) body ...)"),
    ("$let1", "($let1 $name value body ...)"),
    ("$for", "($for ($name ...) rows body ...)"),
    ("$for1", "($for1 $name items body ...)"),
    ("$when", "($when condition body ...)"),
    ("$not", "($not condition)"),
    ("$feature", "($feature \"name\")"),
    ("$symbol", "($symbol part ...)"),
];

pub fn preprocess(
    file: FileId,
    data: &[Syntax],
    features: &[String],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Syntax> {
    let mut preprocessor = Preprocessor {
        file,
        features,
        scope: Scope::default(),
        steps: 0,
    };
    let mut out = Vec::new();
    for datum in data {
        if let Err(fault) = preprocessor.expand(datum, &mut out) {
            diagnostics.push(*fault);
            preprocessor.scope.leave(0);
            if preprocessor.steps > MAX_STEPS {
                break;
            }
        }
    }
    out
}

struct Preprocessor<'a> {
    file: FileId,
    features: &'a [String],
    scope: Scope<Syntax>,
    steps: usize,
}

impl Preprocessor<'_> {
    fn fault(&self, at: &Syntax, message: String) -> Diagnostic {
        Diagnostic::new(Code::Preprocess, at.location.in_file(self.file), message)
    }

    fn expected(&self, at: &Syntax, what: &str, found: &Syntax) -> Box<Diagnostic> {
        self.fault(at, format!("expected {what}, found {}", describe(found)))
            .into()
    }

    fn spend(&mut self, at: &Syntax, steps: usize) -> Fallible<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            let message = format!("the directives of this file make more than {MAX_STEPS} data");
            return Err(
                Diagnostic::new(Code::Limit, at.location.in_file(self.file), message).into(),
            );
        }
        Ok(())
    }

    fn expand(&mut self, datum: &Syntax, out: &mut Vec<Syntax>) -> Fallible<()> {
        if self.scope.mark() > 0 {
            self.spend(datum, 1)?;
        }
        match &datum.sexp {
            Sexp::Symbol(name) if name.starts_with('$') => {
                let Some(value) = self.scope.find(name).cloned() else {
                    return Err(self.unbound(datum, name).into());
                };
                self.spend(datum, size(&value))?;
                out.push(value);
            }
            Sexp::Cons(head, _) => {
                let (items, tail) = split_list(datum);
                if let Some(directive) = symbol_name(head).and_then(|name| find_directive(name))
                    && matches!(tail.sexp, Sexp::Nil)
                {
                    return self.directive(datum, directive, &items[1..], out);
                }
                let mut expanded = Vec::with_capacity(items.len());
                self.expand_all(&items, &mut expanded)?;
                let tail = if matches!(tail.sexp, Sexp::Nil) {
                    tail.clone()
                } else {
                    self.one(tail)?
                };
                out.push(dotted_list(datum.location, expanded, tail));
            }
            _ => out.push(datum.clone()),
        }
        Ok(())
    }

    fn unbound(&self, at: &Syntax, name: &str) -> Diagnostic {
        let fault = self.fault(at, format!("`{name}` is not a bound metavariable"));
        match find_directive(name) {
            Some((_, shape)) => fault.with_help(format!("the directive is written `{shape}`")),
            None => fault.with_note("a symbol that starts with `$` belongs to the preprocessor"),
        }
    }

    fn expand_all(&mut self, data: &[&Syntax], out: &mut Vec<Syntax>) -> Fallible<()> {
        data.iter().try_for_each(|datum| self.expand(datum, out))
    }

    fn one(&mut self, datum: &Syntax) -> Fallible<Syntax> {
        let mut out = Vec::with_capacity(1);
        self.expand(datum, &mut out)?;
        if out.len() != 1 {
            let message = format!("this must expand to one datum, not to {}", out.len());
            return Err(self.fault(datum, message).into());
        }
        Ok(out.remove(0))
    }

    fn elements(&self, at: &Syntax, list: &Syntax) -> Fallible<Vec<Syntax>> {
        let items = list_items(list).ok_or_else(|| self.expected(at, "a list", list))?;
        Ok(items.into_iter().cloned().collect())
    }

    fn condition(&mut self, datum: &Syntax) -> Fallible<bool> {
        let value = self.one(datum)?;
        match value.sexp {
            Sexp::Bool(value) => Ok(value),
            _ => Err(self.expected(datum, "a boolean", &value)),
        }
    }

    fn binder(&self, datum: &Syntax) -> Fallible<Name> {
        match symbol_name(datum) {
            Some(name) if name.starts_with('$') || &**name == "_" => Ok(name.clone()),
            _ => Err(self.expected(datum, "a name that starts with `$`, or `_`", datum)),
        }
    }

    /// Binding `_` does no harm: only names with a `$` are looked up.
    fn expand_bound(
        &mut self,
        binders: &[Name],
        values: Vec<Syntax>,
        body: &[&Syntax],
        out: &mut Vec<Syntax>,
    ) -> Fallible<()> {
        let mark = self.scope.mark();
        for (binder, value) in binders.iter().zip(values) {
            self.scope.bind(binder.clone(), value);
        }
        self.expand_all(body, out)?;
        self.scope.leave(mark);
        Ok(())
    }

    fn directive(
        &mut self,
        datum: &Syntax,
        (name, shape): (&str, &str),
        operands: &[&Syntax],
        out: &mut Vec<Syntax>,
    ) -> Fallible<()> {
        match (name, operands) {
            ("$let", [bindings, body @ ..]) => {
                let (mut binders, mut values) = (Vec::new(), Vec::new());
                for binding in self.elements(bindings, bindings)? {
                    let Some(&[binder, value]) = list_items(&binding).as_deref() else {
                        return Err(self
                            .fault(&binding, "a binding is written `[$name value]`".into())
                            .into());
                    };
                    binders.push(self.binder(binder)?);
                    values.push(self.one(value)?);
                }
                self.expand_bound(&binders, values, body, out)?;
            }
            ("$let1", [binder, value, body @ ..]) => {
                let binders = [self.binder(binder)?];
                let values = vec![self.one(value)?];
                self.expand_bound(&binders, values, body, out)?;
            }
            ("$for", [names, rows, body @ ..]) => {
                let names = self.elements(names, names)?;
                let binders = names
                    .iter()
                    .map(|name| self.binder(name))
                    .collect::<Fallible<Vec<_>>>()?;
                let table = self.one(rows)?;
                for row in self.elements(rows, &table)? {
                    let values = self.elements(&row, &row)?;
                    if values.len() != binders.len() {
                        let wanted = counted(binders.len(), "element");
                        let message =
                            format!("expected a row of {wanted}, found one of {}", values.len());
                        return Err(self.fault(&row, message).into());
                    }
                    self.spend(datum, body.len())?;
                    self.expand_bound(&binders, values, body, out)?;
                }
            }
            ("$for1", [binder, items, body @ ..]) => {
                let binders = [self.binder(binder)?];
                let list = self.one(items)?;
                for item in self.elements(items, &list)? {
                    self.expand_bound(&binders, vec![item], body, out)?;
                }
            }
            ("$when", [condition, body @ ..]) => {
                if self.condition(condition)? {
                    self.expand_all(body, out)?;
                }
            }
            ("$not", [condition]) => out.push(node(
                datum.location,
                Sexp::Bool(!self.condition(condition)?),
            )),
            ("$feature", [operand]) => {
                let feature = self.one(operand)?;
                let Sexp::String(bytes) = &feature.sexp else {
                    return Err(self.expected(operand, "a string", &feature));
                };
                let enabled = self.features.iter().any(|it| it.as_bytes() == &**bytes);
                out.push(node(datum.location, Sexp::Bool(enabled)));
            }
            ("$symbol", parts) => out.push(self.symbol(datum, parts)?),
            _ => {
                return Err(self
                    .fault(datum, format!("`{name}` is written `{shape}`"))
                    .into());
            }
        }
        Ok(())
    }

    fn symbol(&mut self, datum: &Syntax, operands: &[&Syntax]) -> Fallible<Syntax> {
        let mut text = String::new();
        for operand in operands {
            let mut parts = Vec::new();
            self.expand(operand, &mut parts)?;
            let before = text.len();
            for part in parts {
                match &part.sexp {
                    Sexp::Symbol(name) => text += name,
                    Sexp::String(bytes) => text += &String::from_utf8_lossy(bytes),
                    Sexp::Char(code) => text.extend(char::from_u32(*code)),
                    _ => {
                        return Err(self.expected(
                            operand,
                            "a symbol, a string or a character",
                            &part,
                        ));
                    }
                }
            }
            self.spend(datum, text.len() - before)?;
        }
        if text.is_empty() {
            return Err(self.fault(datum, "a symbol cannot be empty".into()).into());
        }
        Ok(node(datum.location, Sexp::Symbol(text.into())))
    }
}

fn find_directive(name: &str) -> Option<(&'static str, &'static str)> {
    DIRECTIVES.into_iter().find(|directive| directive.0 == name)
}

fn size(mut datum: &Syntax) -> usize {
    let mut count = 1;
    while let Sexp::Cons(item, rest) = &datum.sexp {
        count += size(item);
        datum = rest;
    }
    count
}
