//! The reader. Twin of read/reader.llrl, which gives the contract and the reasons.

use super::sexp::{Location, Sexp, Syntax, dotted_list, node, proper_list};
use super::token::{Lexer, Token};
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::{FileId, SourceFile, Sources};

const MAX_NESTING: u32 = 2000;

/// Keeps offsets well within 32 bits.
const MAX_FILE_BYTES: u64 = 1 << 30;

pub fn check_size(path: &str, bytes: u64) -> Fallible<()> {
    if bytes > MAX_FILE_BYTES {
        let message = format!("`{path}` is larger than 1 GiB");
        return Err(Diagnostic::unplaced(Code::Limit, message).into());
    }
    Ok(())
}

/// Adds the file to `sources`, and reads it.
pub fn read_file(
    sources: &mut Sources,
    path: String,
    bytes: &[u8],
) -> Fallible<(FileId, Vec<Syntax>)> {
    check_size(&path, bytes.len() as u64)?;
    let bytes = normalize(bytes);
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let file = sources.add_file(SourceFile::new(path, text));
    if let Err(error) = std::str::from_utf8(&bytes) {
        let start = error.valid_up_to() as u32;
        let span = Location {
            start,
            end: start + 1,
        }
        .in_file(file);
        let fault = Diagnostic::new(Code::Read, span, "this file is not UTF-8");
        return Err(fault.with_label("the first invalid byte").into());
    }
    Ok((file, read_text(file, &sources.file(file).text)?))
}

/// Drops a byte-order mark, and the CR of each CR LF. In a file without LF, each CR is one.
fn normalize(bytes: &[u8]) -> Vec<u8> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let kept = (0..bytes.len()).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
    let end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    kept.map(|at| if bytes[at] == end { b'\n' } else { bytes[at] })
        .collect()
}

pub fn read_text(file: FileId, text: &str) -> Fallible<Vec<Syntax>> {
    let mut reader = Reader {
        lexer: Lexer::new(file, text),
        token: Token::End,
        previous_end: 0,
        depth: 0,
        deepest: 0,
        outdented: None,
    };
    reader.advance()?;
    let mut data = Vec::new();
    while !matches!(reader.token, Token::End) {
        reader.outdented = None;
        data.push(reader.datum()?);
    }
    Ok(data)
}

struct Reader<'a> {
    lexer: Lexer<'a>,
    /// The token that comes next.
    token: Token,
    previous_end: u32,
    /// The lists that are open.
    depth: u32,
    /// The greatest depth within the present datum. A postfix puts all of that one level deeper.
    deepest: u32,
    /// The first `(` in column 1 inside the present top-level form. If that form is never
    /// closed, this is likely to be where the next one was meant to start.
    outdented: Option<Location>,
}

impl Reader<'_> {
    /// Returns the token that it passes.
    fn advance(&mut self) -> Fallible<Token> {
        self.previous_end = self.lexer.location().end;
        let next = self.lexer.next_token()?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn since(&self, start: Location) -> Location {
        Location {
            start: start.start,
            end: self.previous_end,
        }
    }

    fn spelling(&self, location: Location) -> &str {
        &self.lexer.text[location.start as usize..location.end as usize]
    }

    fn fault(&self, location: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::Read, location.in_file(self.lexer.file), message)
    }

    fn reach(&mut self, depth: u32) -> Fallible<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING {
            let span = self.lexer.location().in_file(self.lexer.file);
            let message = format!("lists are nested more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::new(Code::Limit, span, message).into());
        }
        Ok(())
    }

    /// Passes a token that opens a list.
    fn enter(&mut self) -> Fallible<()> {
        self.depth += 1;
        self.reach(self.depth)?;
        self.advance().map(drop)
    }

    fn at_datum(&self) -> bool {
        matches!(
            self.token,
            Token::Atom(_) | Token::Prefix(_) | Token::Open(b'(' | b'[')
        )
    }

    fn datum(&mut self) -> Fallible<Syntax> {
        let start = self.lexer.location();
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let mut datum = self.primary()?;
        loop {
            let mark = self.lexer.location();
            let items = match self.token {
                Token::Postfix(name) => {
                    self.reach(self.deepest + 1)?;
                    self.advance()?;
                    vec![node(mark, Sexp::Symbol(name.into())), datum]
                }
                Token::Open(b'{') => {
                    self.reach(self.deepest + 1)?;
                    self.enter()?;
                    let mut items = vec![node(mark, Sexp::Symbol("annotate".into())), datum];
                    while self.at_datum() {
                        items.push(self.datum()?);
                    }
                    self.close(mark, b'}')?;
                    items
                }
                _ => break,
            };
            datum = proper_list(self.since(start), items);
        }
        self.deepest = self.deepest.max(outer);
        Ok(datum)
    }

    fn primary(&mut self) -> Fallible<Syntax> {
        let start = self.lexer.location();
        if !self.at_datum() {
            return Err(self.misplaced_token().into());
        }
        match self.token {
            Token::Open(bracket) => {
                let before = &self.lexer.text[..start.start as usize];
                if self.depth > 0 && self.outdented.is_none() && before.ends_with('\n') {
                    self.outdented = Some(start);
                }
                self.enter()?;
                let (items, tail) = self.body(start)?;
                self.close(start, if bracket == b'(' { b')' } else { b']' })?;
                Ok(finish_list(self.since(start), items, tail))
            }
            Token::Prefix(name) => {
                self.enter()?;
                let items = vec![node(start, Sexp::Symbol(name.into())), self.operand(start)?];
                self.depth -= 1;
                Ok(proper_list(self.since(start), items))
            }
            _ => match self.advance()? {
                Token::Atom(sexp) => Ok(node(start, sexp)),
                _ => unreachable!("any other datum is an atom"),
            },
        }
    }

    /// The datum that the prefix or dot at `mark` needs.
    fn operand(&mut self, mark: Location) -> Fallible<Syntax> {
        if !self.at_datum() {
            let message = format!("a datum must follow `{}`", self.spelling(mark));
            return Err(self.fault(mark, message).into());
        }
        self.datum()
    }

    /// The elements of a list, and what follows its dot.
    fn body(&mut self, open: Location) -> Fallible<(Vec<Syntax>, Option<Syntax>)> {
        let mut items = Vec::new();
        while self.at_datum() {
            items.push(self.datum()?);
        }
        let mark = self.lexer.location();
        match self.token {
            Token::At => {
                self.enter()?;
                let (inner, tail) = self.body(open)?;
                self.depth -= 1;
                items.push(finish_list(self.since(mark), inner, tail));
                Ok((items, None))
            }
            Token::Dot => {
                self.advance()?;
                let tail = self.operand(mark)?;
                if !matches!(self.token, Token::Close(_) | Token::End) {
                    let fault =
                        self.fault(self.lexer.location(), "exactly one datum follows a dot");
                    return Err(fault
                        .with_related(open.in_file(self.lexer.file), "this list should end there")
                        .into());
                }
                Ok((items, Some(tail)))
            }
            _ => Ok((items, None)),
        }
    }

    fn close(&mut self, open: Location, expected: u8) -> Fallible<()> {
        let file = self.lexer.file;
        let fault = match self.token {
            Token::Close(found) if found == expected => {
                self.depth -= 1;
                return self.advance().map(drop);
            }
            Token::Close(found) => {
                let message = format!("expected `{}`, found `{}`", expected as char, found as char);
                let fault = self.fault(self.lexer.location(), message);
                fault.with_related(open.in_file(file), "this bracket is still open")
            }
            Token::End => {
                let fault = self.fault(
                    open,
                    format!("this `{}` is never closed", self.spelling(open)),
                );
                match self.outdented.filter(|next| next.start > open.start) {
                    Some(next) => {
                        fault.with_related(next.in_file(file), "it probably ends before this form")
                    }
                    None => fault,
                }
            }
            _ => self.misplaced_token(),
        };
        Err(fault.into())
    }

    fn misplaced_token(&self) -> Diagnostic {
        let location = self.lexer.location();
        let complaint = match self.token {
            Token::Close(_) => "closes nothing",
            Token::At | Token::Dot => "can stand only directly inside `( )` or `[ ]`",
            _ => "needs a datum before it",
        };
        self.fault(
            location,
            format!("`{}` {complaint}", self.spelling(location)),
        )
    }
}

fn finish_list(location: Location, items: Vec<Syntax>, tail: Option<Syntax>) -> Syntax {
    dotted_list(
        location,
        items,
        tail.unwrap_or_else(|| node(location, Sexp::Nil)),
    )
}
