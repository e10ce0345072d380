//! The lexer: from text to tokens, one at a time.

use super::sexp::{Location, Sexp};
use crate::base::diagnostic::{Checked, Code, Diagnostic};
use crate::base::span::FileId;

#[derive(Debug)]
pub enum Token {
    Atom(Sexp),
    /// One of `(`, `[` and `{`.
    Open(u8),
    Close(u8),
    /// Holds the symbol that the mark stands for.
    Prefix(&'static str),
    Postfix(&'static str),
    At,
    Dot,
    End,
}

pub struct Lexer<'a> {
    pub file: FileId,
    pub text: &'a str,
    /// Where the latest token starts.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(file: FileId, text: &'a str) -> Self {
        let mut lexer = Self {
            file,
            text,
            start: 0,
            end: 0,
        };
        if text.starts_with("#!") {
            lexer.skip_line();
        }
        lexer
    }

    pub fn location(&self) -> Location {
        Location {
            start: self.start as u32,
            end: self.end as u32,
        }
    }

    pub fn next_token(&mut self) -> Checked<Token> {
        self.skip_space();
        self.start = self.end;
        let Some(byte) = self.peek() else {
            return Ok(Token::End);
        };
        self.end += 1;
        Ok(match byte {
            b'(' | b'[' | b'{' => Token::Open(byte),
            b')' | b']' | b'}' => Token::Close(byte),
            b'@' => Token::At,
            b'\'' => Token::Prefix("quote"),
            b'`' => Token::Prefix("quasiquote"),
            b'\\' => Token::Prefix("capture"),
            b'~' => Token::Prefix("load"),
            b',' if self.accept(b'@') => Token::Prefix("unquote-splicing"),
            b',' => Token::Prefix("unquote"),
            b'"' => Token::Atom(self.string()?),
            b'#' => Token::Atom(self.hash_form()?),
            _ if is_word_byte(byte) => self.word(),
            _ => return Err(self.stray_character()),
        })
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.end).copied()
    }

    fn accept(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.end += usize::from(found);
        found
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.text[self.end..].chars().next()?;
        self.end += c.len_utf8();
        Some(c)
    }

    fn skip_line(&mut self) {
        while self.peek().is_some_and(|byte| byte != b'\n') {
            self.end += 1;
        }
    }

    fn skip_space(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r' | b'\n' | b'\x0c') => self.end += 1,
                Some(b';') => self.skip_line(),
                _ => return,
            }
        }
    }

    /// A fault in the text from `start` to the present position.
    fn fault(&self, start: usize, message: &str) -> Diagnostic {
        let location = Location {
            start: start as u32,
            end: self.end as u32,
        };
        Diagnostic::new(Code::Read, location.in_file(self.file), message)
    }

    fn stray_character(&mut self) -> Box<Diagnostic> {
        self.end = self.start;
        let code = self.next_char().map_or(0, u32::from);
        self.fault(self.start, &format!("unexpected character U+{code:04X}"))
            .with_note("outside strings, characters and comments, source text is printable ASCII")
            .into()
    }

    fn word(&mut self) -> Token {
        while self.peek().is_some_and(is_word_byte) {
            self.end += 1;
        }
        match &self.text[self.start..self.end] {
            "." => Token::Dot,
            "?" => Token::Postfix("try?"),
            "!" => Token::Postfix("try!"),
            word => Token::Atom(number(word).unwrap_or_else(|| Sexp::Symbol(word.into()))),
        }
    }

    fn string(&mut self) -> Checked<Sexp> {
        let mut bytes = Vec::new();
        while let Some(byte) = self.peek() {
            self.end += 1;
            match byte {
                b'"' => return Ok(Sexp::String(bytes.into())),
                b'\\' if self.peek().is_some() => bytes.push(self.escape()?),
                _ => bytes.push(byte),
            }
        }
        self.end = self.start + 1;
        Err(self.fault(self.start, "this string is never closed").into())
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Checked<u8> {
        let start = self.end - 1;
        match self.next_char() {
            Some('n') => Ok(b'\n'),
            Some('r') => Ok(b'\r'),
            Some('t') => Ok(b'\t'),
            Some('"') => Ok(b'"'),
            Some('\\') => Ok(b'\\'),
            _ => Err(self
                .fault(start, "unknown escape")
                .with_note(r#"the escapes are `\n`, `\r`, `\t`, `\"` and `\\`"#)
                .into()),
        }
    }

    fn hash_form(&mut self) -> Checked<Sexp> {
        match self.next_char() {
            Some('t') => Ok(Sexp::Bool(true)),
            Some('f') => Ok(Sexp::Bool(false)),
            Some('\\') => match self.next_char() {
                Some('\\') => Ok(Sexp::Char(self.escape()?.into())),
                Some(c) => Ok(Sexp::Char(c.into())),
                None => Err(self
                    .fault(self.start, "a character must follow `#\\`")
                    .into()),
            },
            _ => Err(self
                .fault(
                    self.start,
                    "`#` starts only `#t`, `#f` and characters such as `#\\a`",
                )
                .into()),
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!$%&*+-./:<=>?^_|".contains(&byte)
}

/// Rust's grammars of integers and floats are exactly the language's.
fn number(word: &str) -> Option<Sexp> {
    let signed = word.starts_with('-');
    let bits = match signed {
        true => word.parse::<i64>().map(|value| value as u64),
        false => word.parse::<u64>(),
    };
    match bits {
        Ok(bits) => Some(Sexp::Integer { signed, bits }),
        Err(_) => word.parse().ok().map(Sexp::Float),
    }
}
