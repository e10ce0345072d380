//! A line of source as a terminal shows it, with the columns that a span covers.

use super::span::SourceFile;

/// A long line is cut this many bytes before the span, and twice as many after its start.
const CONTEXT: usize = 100;

const TAB: &str = "    ";

/// Combining marks, joiners and variation selectors.
const ZERO_WIDTH: [(u32, u32); 6] = [
    (0x300, 0x36f),
    (0x1ab0, 0x1aff),
    (0x200b, 0x200f),
    (0x20d0, 0x20ff),
    (0x3099, 0x309a),
    (0xfe00, 0xfe0f),
];

/// East Asian scripts and emoji.
const DOUBLE_WIDTH: [(u32, u32); 12] = [
    (0x1100, 0x115f),
    (0x2e80, 0x303e),
    (0x3041, 0xa4cf),
    (0xac00, 0xd7a3),
    (0xf900, 0xfaff),
    (0xfe30, 0xfe6f),
    (0xff00, 0xff60),
    (0xffe0, 0xffe6),
    (0x1f300, 0x1f64f),
    (0x1f680, 0x1f6ff),
    (0x1f900, 0x1faff),
    (0x20000, 0x3fffd),
];

pub struct Excerpt {
    pub text: String,
    /// The columns before the span.
    pub indent: usize,
    /// The columns of the span's part of this line; at least one.
    pub width: usize,
}

/// The line and the column in characters, both counted from 1.
pub fn position(file: &SourceFile, offset: u32) -> (u32, usize) {
    let line = file.line(offset);
    let start = file.line_starts[line as usize - 1] as usize;
    let before = &file.text[start..boundary(&file.text, offset as usize)];
    (line, before.chars().count() + 1)
}

/// The line in which the range from `start` to `end` begins.
pub fn excerpt(file: &SourceFile, start: u32, end: u32) -> Excerpt {
    let text = &file.text;
    let line = file.line(start) as usize;
    let line_start = file.line_starts[line - 1] as usize;
    let line_end = file
        .line_starts
        .get(line)
        .map_or(text.len(), |&next| next as usize - 1);
    let start = boundary(text, start as usize);
    let from = boundary(text, line_start.max(start.saturating_sub(CONTEXT)));
    let to = boundary(text, line_end.min(start + 2 * CONTEXT));
    let end = boundary(text, to.min(end as usize));
    let opening = if from > line_start { "..." } else { "" };
    let closing = if to < line_end { "..." } else { "" };
    Excerpt {
        text: format!("{opening}{}{closing}", printable(&text[from..to])),
        indent: opening.len() + display_width(&printable(&text[from..start])),
        width: display_width(&printable(&text[start..end])).max(1),
    }
}

/// The start of the character that holds `offset`.
fn boundary(text: &str, mut offset: usize) -> usize {
    while !text.is_char_boundary(offset) {
        offset -= 1;
    }
    offset
}

/// `text` without the control characters that would drive a terminal. Line feeds stay.
pub fn printable(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        match c {
            '\n' => out.push(c),
            '\t' => out += TAB,
            '\r' | '\x0c' => out.push(' '),
            ..' ' | '\x7f'..='\u{9f}' => out.push('\u{fffd}'),
            _ => out.push(c),
        }
    }
    out
}

fn display_width(text: &str) -> usize {
    let width = |c: char| {
        let within = |&(first, last): &(u32, u32)| (first..=last).contains(&(c as u32));
        if ZERO_WIDTH.iter().any(within) {
            0
        } else if DOUBLE_WIDTH.iter().any(within) {
            2
        } else {
            1
        }
    };
    text.chars().map(width).sum()
}
