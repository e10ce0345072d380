//! The lexer: from text to tokens, one at a time.

use super::sexp::{Location, Sexp};
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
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

    pub fn next_token(&mut self) -> Fallible<Token> {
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
        while self.peek().is_some_and(|byte| !b"\n\r".contains(&byte)) {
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

    /// Reads to the end of a word, and gives the text from `start` on.
    fn word_from(&mut self, start: usize) -> &'a str {
        while self.peek().is_some_and(is_word_byte) {
            self.end += 1;
        }
        &self.text[start..self.end]
    }

    fn word(&mut self) -> Token {
        match self.word_from(self.start) {
            "." => Token::Dot,
            "?" => Token::Postfix("try?"),
            "!" => Token::Postfix("try!"),
            word => Token::Atom(number(word).unwrap_or_else(|| Sexp::Symbol(word.into()))),
        }
    }

    fn string(&mut self) -> Fallible<Sexp> {
        let mut bytes = Vec::new();
        while let Some(byte) = self.peek() {
            self.end += 1;
            match byte {
                b'"' => return Ok(Sexp::String(bytes.into())),
                b'\\' if self.peek().is_some() => bytes.extend(self.escape()?.to_string().bytes()),
                _ => bytes.push(byte),
            }
        }
        self.end = self.start + 1;
        Err(self.fault(self.start, "this string is never closed").into())
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Fallible<char> {
        let start = self.end - 1;
        match self.next_char() {
            Some('n') => Ok('\n'),
            Some('r') => Ok('\r'),
            Some('t') => Ok('\t'),
            Some('0') => Ok('\0'),
            Some(c @ ('"' | '\\')) => Ok(c),
            Some('u') => self.unicode_escape(start),
            _ => Err(self
                .fault(start, "unknown escape")
                .with_note(r#"the escapes are `\n`, `\r`, `\t`, `\0`, `\"`, `\\` and `\u{...}`"#)
                .into()),
        }
    }

    /// What follows `\u`.
    fn unicode_escape(&mut self, start: usize) -> Fallible<char> {
        let digits = match self.accept(b'{') {
            true => self.word_from(self.end),
            false => "",
        };
        if !(self.accept(b'}') && are_digits(16, digits) && digits.len() <= 6) {
            let message = r"`\u` takes one to six hexadecimal digits in braces, as in `\u{1F600}`";
            return Err(self.fault(start, message).into());
        }
        let code = u32::from_str_radix(digits, 16).ok();
        code.and_then(char::from_u32).ok_or_else(|| {
            self.fault(start, "there is no such character")
                .with_note("characters run from 0 to D7FF, and from E000 to 10FFFF")
                .into()
        })
    }

    fn hash_form(&mut self) -> Fallible<Sexp> {
        match self.next_char() {
            Some('t') => Ok(Sexp::Bool(true)),
            Some('f') => Ok(Sexp::Bool(false)),
            Some('x') => self.radix_integer(16),
            Some('o') => self.radix_integer(8),
            Some('b') => self.radix_integer(2),
            Some('\\') => match self.next_char() {
                Some('\\') => Ok(Sexp::Char(self.escape()?.into())),
                Some(c) => Ok(Sexp::Char(c.into())),
                None => Err(self
                    .fault(self.start, "a character must follow `#\\`")
                    .into()),
            },
            _ => {
                let message = "`#` starts only `#t`, `#f`, characters such as `#\\a` and integers such as `#xFF`";
                Err(self.fault(self.start, message).into())
            }
        }
    }

    /// What follows `#x`, `#o` or `#b`.
    fn radix_integer(&mut self, radix: u32) -> Fallible<Sexp> {
        let word = self.word_from(self.end);
        if !are_digits(radix, word.strip_prefix('-').unwrap_or(word)) {
            let message = format!("this is not an integer in base {radix}");
            return Err(self.fault(self.start, &message).into());
        }
        let message = "this integer does not fit in 64 bits";
        integer(radix, word).ok_or_else(|| self.fault(self.start, message).into())
    }
}

/// Whether the text is one or more digits.
pub fn are_digits(radix: u32, word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_digit(radix))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!$%&*+-./:<=>?^_|".contains(&byte)
}

/// Rust's grammars of integers and floats are exactly the language's.
fn number(word: &str) -> Option<Sexp> {
    integer(10, word).or_else(|| word.parse().ok().map(Sexp::Float))
}

fn integer(radix: u32, word: &str) -> Option<Sexp> {
    let signed = word.starts_with('-');
    let bits = match signed {
        true => i64::from_str_radix(word, radix).ok()? as u64,
        false => u64::from_str_radix(word, radix).ok()?,
    };
    Some(Sexp::Integer { signed, bits })
}
