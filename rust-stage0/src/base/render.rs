//! Diagnostics as text: for people, with excerpts, and for tools, as JSON.

use super::diagnostic::Diagnostic;
use super::excerpt::{excerpt, position, printable};
use super::span::{Sources, Span};

/// Of a longer chain of expansions, only the outermost macros are named.
const MAX_EXPANSION_NOTES: usize = 4;

const RED: &str = "1;31";
const BLUE: &str = "1;34";
const BOLD: &str = "1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Plain,
    Colour,
    /// One object a line.
    Json,
}

pub fn render_all(sources: &Sources, diagnostics: &[Diagnostic], format: Format) -> String {
    let texts = diagnostics.iter().map(|it| render(sources, it, format));
    let separator = if format == Format::Json { "" } else { "\n" };
    texts.collect::<Vec<_>>().join(separator)
}

/// The text ends with a line feed.
pub fn render(sources: &Sources, diagnostic: &Diagnostic, format: Format) -> String {
    match format {
        Format::Plain => render_human(sources, diagnostic, false),
        Format::Colour => render_human(sources, diagnostic, true),
        Format::Json => render_json(sources, diagnostic),
    }
}

fn render_human(sources: &Sources, diagnostic: &Diagnostic, colour: bool) -> String {
    let paint = |style: &str, text: &str| match colour {
        true => format!("\x1b[{style}m{text}\x1b[0m"),
        false => text.to_string(),
    };
    let related = diagnostic.related.iter().map(|label| label.span);
    let lines = related
        .chain(diagnostic.span)
        .map(|span| sources.file(span.file).line(span.start));
    let width = lines.max().unwrap_or(0).to_string().len();
    let margin = " ".repeat(width);
    let place = |span: Span, arrow: &str, mark: &str, style: &str, label: &str| {
        let file = sources.file(span.file);
        let shown = excerpt(file, span.start, span.end);
        let (arrow, bar) = (paint(BLUE, arrow), paint(BLUE, "|"));
        let number = paint(BLUE, &format!("{:>width$}", file.line(span.start)));
        let marks = format!("{} {}", mark.repeat(shown.width), printable(label));
        format!(
            "{margin}{arrow} {}\n{margin} {bar}\n{number} {bar} {}\n{margin} {bar} {}{}\n",
            printable(&place_name(sources, span)),
            shown.text,
            " ".repeat(shown.indent),
            paint(style, marks.trim_end_matches(' ')),
        )
    };

    let title = paint(RED, &format!("error[{}]", diagnostic.code.name()));
    let mut out = format!(
        "{title}: {}\n",
        paint(BOLD, &printable(&diagnostic.message))
    );
    if let Some(span) = diagnostic.span {
        out += &place(span, "-->", "^", RED, &diagnostic.label);
    }
    for label in &diagnostic.related {
        out += &place(label.span, ":::", "-", BLUE, &label.text);
    }
    for remark in remarks(sources, diagnostic) {
        let text = printable(&remark).replace('\n', &format!("\n{margin}         "));
        out += &format!("{margin} {} {text}\n", paint(BLUE, "="));
    }
    out
}

fn render_json(sources: &Sources, diagnostic: &Diagnostic) -> String {
    let place = match diagnostic.span {
        Some(span) => {
            let file = sources.file(span.file);
            let (line, column) = position(file, span.start);
            let (end_line, end_column) = position(file, span.end);
            format!(
                r#""file":{},"line":{line},"column":{column},"end_line":{end_line},"end_column":{end_column}"#,
                json_string(&file.path)
            )
        }
        None => r#""file":null,"line":null,"column":null,"end_line":null,"end_column":null"#.into(),
    };
    let mut notes = Vec::new();
    if !diagnostic.label.is_empty() {
        notes.push(json_string(&diagnostic.label));
    }
    for label in &diagnostic.related {
        let place = place_name(sources, label.span);
        notes.push(json_string(&format!("{place}: {}", label.text)));
    }
    for remark in remarks(sources, diagnostic) {
        notes.push(json_string(&remark));
    }
    format!(
        "{{\"code\":\"{}\",\"message\":{},{place},\"notes\":[{}]}}\n",
        diagnostic.code.name(),
        json_string(&diagnostic.message),
        notes.join(",")
    )
}

fn place_name(sources: &Sources, span: Span) -> String {
    let file = sources.file(span.file);
    let (line, column) = position(file, span.start);
    format!("{}:{line}:{column}", file.path)
}

/// The notes, the chain of expansions and the help.
fn remarks(sources: &Sources, diagnostic: &Diagnostic) -> Vec<String> {
    let mut remarks: Vec<_> = diagnostic
        .notes
        .iter()
        .map(|it| format!("note: {it}"))
        .collect();
    let mut macros = Vec::new();
    let mut next = diagnostic.span.and_then(|span| span.expansion);
    while let Some(id) = next {
        let expansion = &sources.expansions[id.0 as usize];
        if macros.last() != Some(&&expansion.name) {
            macros.push(&expansion.name);
        }
        next = expansion.call.expansion;
    }
    for (index, name) in macros.iter().rev().take(MAX_EXPANSION_NOTES).enumerate() {
        remarks.push(match index {
            0 => format!("note: in the expansion of `{name}`"),
            _ => format!("note: which calls `{name}`"),
        });
    }
    if macros.len() > MAX_EXPANSION_NOTES {
        remarks.push(format!(
            "note: and {} more",
            macros.len() - MAX_EXPANSION_NOTES
        ));
    }
    remarks.extend(diagnostic.help.iter().map(|it| format!("help: {it}")));
    remarks
}

pub fn json_string(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' => out += "\\\"",
            '\\' => out += "\\\\",
            '\n' => out += "\\n",
            '\r' => out += "\\r",
            '\t' => out += "\\t",
            ..' ' => out += &format!("\\u{:04x}", c as u32),
            _ => out.push(c),
        }
    }
    out + "\""
}
