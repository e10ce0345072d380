//! Turns the first difference between two dumps into a few lines that a person can read.

use serde::Serialize;
use similar::TextDiff;
use std::collections::BTreeMap;

/// How a module begins in the dumps of the front end.
const HEADING: &[u8] = b"; module ";
const CONTEXT_LINES: usize = 3;
const SHOWN_LINES: usize = 12;
const SHOWN_COLUMNS: usize = 200;

#[derive(Serialize)]
pub struct Difference {
    /// Counted from 1.
    pub line: usize,
    /// The path of the module that holds the line.
    pub module: Option<String>,
    /// The first line of the function or other declaration that holds the line.
    pub function: Option<String>,
    pub diff: String,
}

impl Difference {
    pub fn between(a: &[u8], b: &[u8]) -> Option<Difference> {
        if a == b {
            return None;
        }
        let common = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let first = a[..common].iter().filter(|byte| **byte == b'\n').count();
        let start = a[..common]
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |at| at + 1);
        // A long line is cut so that its first differing column stays in view.
        let skipped = if common - start < SHOWN_COLUMNS {
            0
        } else {
            common - start - SHOWN_COLUMNS / 2
        };
        let window = |text: &[u8]| -> String {
            let lines = text.split_inclusive(|byte| *byte == b'\n').enumerate();
            let lines = lines
                .take(first + SHOWN_LINES)
                .skip(first.saturating_sub(CONTEXT_LINES));
            lines
                .map(|(at, line)| excerpt(line, if at == first { skipped } else { 0 }))
                .collect()
        };
        let (old, new) = (window(a), window(b));
        let diff = TextDiff::from_lines(&old, &new);
        let diff = diff
            .unified_diff()
            .context_radius(CONTEXT_LINES)
            .to_string();
        // The hunk headers count lines of the window, so they would mislead.
        let diff = diff
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("@@"))
            .collect();

        let above: Vec<&[u8]> = a.split(|byte| *byte == b'\n').take(first + 1).collect();
        let heading = above.iter().rposition(|line| line.starts_with(HEADING));
        let in_module = &above[heading.map_or(0, |at| at + 1)..];
        let function = in_module.iter().rfind(|line| opens_declaration(line));
        let module = match heading {
            Some(at) => Some(&above[at][HEADING.len()..]),
            None => function.and_then(|line| module_of_symbol(line)),
        };
        Some(Difference {
            line: first + 1,
            module: module.map(|path| excerpt(path, 0)),
            function: function.map(|line| excerpt(line, 0)),
            diff,
        })
    }

    pub fn render(&self) -> String {
        let mut text = format!("  at line {}\n", self.line);
        text.extend(
            self.module
                .iter()
                .map(|path| format!("  in module {path}\n")),
        );
        text.extend(self.function.iter().map(|line| format!("  in {line}\n")));
        text + &self.diff
    }
}

/// Whether a module that is in both dumps of the front end differs. A program with errors lacks some.
pub fn shared_module_differs(a: &[u8], b: &[u8]) -> bool {
    let theirs = modules_of(b);
    let mut ours = modules_of(a).into_iter();
    ours.any(|(heading, lines)| theirs.get(heading).is_some_and(|other| *other != lines))
}

/// The lines under each heading.
fn modules_of(dump: &[u8]) -> BTreeMap<&[u8], Vec<&[u8]>> {
    let lines = Vec::from_iter(dump.split_inclusive(|byte| *byte == b'\n'));
    let modules = lines.chunk_by(|_, next| !next.starts_with(HEADING));
    modules.map(|it| (it[0], it[1..].to_vec())).collect()
}

fn excerpt(line: &[u8], skipped: usize) -> String {
    let rest = &line[skipped..];
    let shown = String::from_utf8_lossy(&rest[..rest.len().min(SHOWN_COLUMNS)]);
    let before = if skipped > 0 { "…" } else { "" };
    let after = match rest.last() {
        _ if rest.len() <= SHOWN_COLUMNS => "",
        Some(b'\n') => "…\n",
        _ => "…",
    };
    format!("{before}{shown}{after}")
}

/// The later dumps have no headings, but a function's symbol starts with its module and a colon.
fn module_of_symbol(line: &[u8]) -> Option<&[u8]> {
    let symbol = match line.strip_prefix(b"define ") {
        Some(rest) => rest.split(|byte| *byte == b'"').nth(1)?,
        None => line.strip_prefix(b"function ")?,
    };
    Some(&symbol[..symbol.iter().position(|byte| *byte == b':')?])
}

/// In every dump a declaration starts in column 1. So do labels, block numbers and comments.
fn opens_declaration(line: &[u8]) -> bool {
    let is_label = line.ends_with(b":") && !line.contains(&b' ');
    !is_label
        && line
            .first()
            .is_some_and(|byte| !byte.is_ascii_digit() && !b" \t;}".contains(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_module_and_function_of_the_first_difference() {
        let ir = |value: u32| {
            format!(
                "; unit-1\ndefine @\"~/a:f\"() {{\n}}\ndefine @\"~/b:g\"() {{\nb1:\n  ret {value}\n}}\n"
            )
        };
        let found = Difference::between(ir(1).as_bytes(), ir(2).as_bytes()).unwrap();
        assert_eq!(found.line, 6);
        assert_eq!(found.module.as_deref(), Some("~/b"));
        assert_eq!(found.function.as_deref(), Some("define @\"~/b:g\"() {"));
        assert!(
            found.diff.contains("-  ret 1\n+  ret 2\n"),
            "{}",
            found.diff
        );
    }

    #[test]
    fn keeps_the_differing_column_of_a_long_line_in_view() {
        let line = |word: &str| format!("{0}{word}{0}\n", "x".repeat(5000));
        let found = Difference::between(line("old").as_bytes(), line("new").as_bytes()).unwrap();
        assert!(found.diff.contains("xoldx") && found.diff.contains("xnewx"));
        assert!(found.diff.len() < 500);
    }

    #[test]
    fn a_missing_end_is_a_difference() {
        assert!(
            Difference::between(b"a\nb\n", b"a\n")
                .unwrap()
                .diff
                .contains("-b\n")
        );
        assert!(Difference::between(b"", b"a").unwrap().diff.contains("+a"));
        assert!(
            Difference::between(b"a\n", b"a")
                .unwrap()
                .diff
                .contains("No newline")
        );
        assert!(Difference::between(b"a\n", b"a\n").is_none());
    }
}
