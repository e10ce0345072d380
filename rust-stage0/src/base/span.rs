//! Source files, and places in them.

use super::Name;

/// An index into [`Sources::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// An index into [`Sources::expansions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExpansionId(pub u32);

/// A range of bytes that the author of `file` wrote. For a node that a macro made, this is the
/// call that they wrote, and `expansion` says which macro made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    pub expansion: Option<ExpansionId>,
}

/// One macro call. The chain goes on in `call.expansion`.
#[derive(Clone, Debug)]
pub struct Expansion {
    pub name: Name,
    pub call: Span,
}

#[derive(Debug)]
pub struct SourceFile {
    /// The path as an editor can open it. It never reaches generated code.
    pub path: String,
    /// The text, without a byte-order mark and with LF for each CR LF.
    pub text: String,
    /// The offset of each line's first byte.
    pub line_starts: Vec<u32>,
}

impl SourceFile {
    pub fn new(path: String, text: String) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self {
            path,
            text,
            line_starts,
        }
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }
}

/// Everything that a span refers to.
#[derive(Debug, Default)]
pub struct Sources {
    pub files: Vec<SourceFile>,
    pub expansions: Vec<Expansion>,
}

impl Sources {
    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn add_file(&mut self, file: SourceFile) -> FileId {
        self.files.push(file);
        FileId(self.files.len() as u32 - 1)
    }

    pub fn add_expansion(&mut self, expansion: Expansion) -> ExpansionId {
        self.expansions.push(expansion);
        ExpansionId(self.expansions.len() as u32 - 1)
    }
}
