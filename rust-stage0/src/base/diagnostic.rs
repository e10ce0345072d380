//! Errors, as data.

use super::span::Span;

/// The sort of a fault, printed as `error[code]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Read,
    Preprocess,
    Import,
    Syntax,
    Duplicate,
    Unresolved,
    Macro,
    Kind,
    Type,
    Instance,
    Ambiguous,
    Share,
    Pattern,
    Limit,
    Link,
    Io,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Preprocess => "preprocess",
            Self::Import => "import",
            Self::Syntax => "syntax",
            Self::Duplicate => "duplicate",
            Self::Unresolved => "unresolved",
            Self::Macro => "macro",
            Self::Kind => "kind",
            Self::Type => "type",
            Self::Instance => "instance",
            Self::Ambiguous => "ambiguous",
            Self::Share => "share",
            Self::Pattern => "pattern",
            Self::Limit => "limit",
            Self::Link => "link",
            Self::Io => "io",
        }
    }
}

/// A second place that has a part in the fault.
#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    pub span: Option<Span>,
    /// The text beside the carets; may be empty.
    pub label: String,
    pub related: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Vec<String>,
    /// A name that is missing. If a module of std exports it, the front end says which.
    pub import_hint: Option<String>,
}

/// The result of a step that stops at its first error.
pub type Fallible<T> = Result<T, Box<Diagnostic>>;

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self {
            span: Some(span),
            ..Self::unplaced(code, message)
        }
    }

    pub fn unplaced(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            span: None,
            label: String::new(),
            related: Vec::new(),
            notes: Vec::new(),
            help: Vec::new(),
            import_hint: None,
        }
    }

    pub fn with_label(mut self, text: impl Into<String>) -> Self {
        self.label = text.into();
        self
    }

    pub fn with_related(mut self, span: Span, text: impl Into<String>) -> Self {
        let text = text.into();
        self.related.push(Label { span, text });
        self
    }

    pub fn with_note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    pub fn with_help(mut self, text: impl Into<String>) -> Self {
        self.help.push(text.into());
        self
    }

    pub fn with_import_hint(mut self, name: impl Into<String>) -> Self {
        self.import_hint = Some(name.into());
        self
    }
}

/// `count` and `noun`, in the plural if need be.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as "1 field" or "2 fields".
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
