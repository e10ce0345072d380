//! Literals. A datum does not say how its number was spelt, so that is read from the source.

use super::resolver::Resolver;
use crate::base::span::{FileId, Span};
use crate::model::tree::Literal;
use crate::read::sexp::{Location, Sexp, Syntax, dotted_list, node, split_list};
use crate::read::token::are_digits;
use crate::syntax::form::{Form, Shape};

impl Resolver<'_> {
    pub fn literal(&self, form: &Form) -> Option<Literal> {
        let Shape::Datum(datum) = &form.shape else {
            return None;
        };
        let file = form.span.file;
        Some(match datum.sexp {
            Sexp::Integer { signed, bits } => Literal::Integer {
                signed,
                bits,
                decimal: self.is_decimal(file, datum),
            },
            Sexp::Float(double) => {
                // To round the `F64` again can give the wrong neighbour.
                let text = self.spelling(datum.location.in_file(file));
                let single = text.parse().ok().filter(|_| text.parse() == Ok(double));
                Literal::Float(double, single.unwrap_or(double as f32))
            }
            Sexp::Bool(value) => Literal::Bool(value),
            Sexp::Char(code) => Literal::Char(code),
            Sexp::String(ref bytes) => Literal::String(bytes.clone()),
            _ => return None,
        })
    }

    /// The text at `span`. It is empty if a macro has forged a place that the file lacks.
    pub fn spelling(&self, span: Span) -> &str {
        let text = &self.program.sources.file(span.file).text;
        text.get(span.start as usize..span.end as usize)
            .unwrap_or_default()
    }

    /// Whether this is an integer that was written in decimal, without a minus sign.
    fn is_decimal(&self, file: FileId, datum: &Syntax) -> bool {
        let text = self.spelling(datum.location.in_file(file));
        matches!(datum.sexp, Sexp::Integer { signed: false, .. })
            && (datum.location == Location::DECIMAL
                || are_digits(10, text.strip_prefix('+').unwrap_or(text)))
    }

    /// A quoted datum leaves its file, so its decimal integers take a mark along.
    pub fn mark_decimals(&self, file: FileId, datum: &Syntax) -> Syntax {
        match datum.sexp {
            Sexp::Integer { signed, bits } if self.is_decimal(file, datum) => {
                node(Location::DECIMAL, Sexp::Integer { signed, bits })
            }
            Sexp::Cons(..) => {
                let (items, tail) = split_list(datum);
                let items = items.iter().map(|item| self.mark_decimals(file, item));
                let tail = self.mark_decimals(file, tail);
                dotted_list(datum.location, items.collect(), tail)
            }
            _ => datum.clone(),
        }
    }
}
