//! What the functions of one unit share: constants and declarations, in order of first use.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::base::Name;
use crate::lower::dump::quoted_bytes;
use crate::read::sexp::{Location, Sexp, Syntax};

const NODE_SIZE: usize = 32;

#[derive(Default)]
pub struct Globals {
    pub constants: String,
    pub declarations: String,
    /// The functions of C that the unit calls by name.
    pub c_symbols: Vec<Name>,
    constant_count: u32,
    strings: HashMap<Rc<[u8]>, u32>,
    symbols: HashSet<String>,
}

pub fn symbol_name(symbol: &str) -> String {
    // The leading byte keeps LLVM from taking the symbol for one of its intrinsics.
    let escape = if symbol.starts_with("llvm.") {
        "\x01"
    } else {
        ""
    };
    format!("@{}", quoted_bytes(format!("{escape}{symbol}").as_bytes()))
}

fn word(bits: u64) -> String {
    match bits {
        0 => "null".into(),
        _ => format!("inttoptr (i64 {bits} to ptr)"),
    }
}

impl Globals {
    /// Notes that the unit defines or declares a symbol, and gives whether that is news.
    pub fn introduce(&mut self, symbol: &str) -> bool {
        !self.symbols.contains(symbol) && self.symbols.insert(symbol.into())
    }

    fn define_constant(&mut self, contents: &str, align: u32) -> u32 {
        let number = self.constant_count;
        self.constant_count += 1;
        self.constants +=
            &format!("@{number} = private unnamed_addr constant {contents}, align {align}\n");
        number
    }

    /// The address of the bytes, which a NUL follows.
    pub fn string(&mut self, bytes: &[u8]) -> String {
        if let Some(number) = self.strings.get(bytes) {
            return format!("@{number}");
        }
        let text = quoted_bytes(&[bytes, b"\0"].concat());
        let number = self.define_constant(&format!("[{} x i8] c{text}", bytes.len() + 1), 1);
        self.strings.insert(bytes.into(), number);
        format!("@{number}")
    }

    /// The address of a `(Syntax Sexp)`. Its nodes are one array, in breadth-first order.
    pub fn quote(&mut self, root: &Syntax) -> String {
        let mut nodes = vec![root];
        let mut index = 0;
        while index < nodes.len() {
            match &nodes[index].sexp {
                Sexp::Cons(head, tail) => nodes.extend([head, tail]),
                Sexp::Symbol(name) => _ = self.string(name.as_bytes()),
                Sexp::String(bytes) => _ = self.string(bytes),
                _ => {}
            }
            index += 1;
        }
        let mut placed = 1;
        let mut rows = Vec::new();
        for node in &nodes {
            let (tag, first, second) = self.quoted_fields(&node.sexp, placed);
            placed += if let Sexp::Cons(..) = node.sexp { 2 } else { 0 };
            let location = u64::from(node.location == Location::DECIMAL);
            rows.push(format!(
                "%node {{i64 {location}, i64 {tag}, ptr {first}, ptr {second}}}"
            ));
        }
        let contents = format!("[{} x %node] [{}]", rows.len(), rows.join(", "));
        format!("@{}", self.define_constant(&contents, 8))
    }

    /// The tag and the two words after it. The children of a pair go at `placed`.
    fn quoted_fields(&mut self, sexp: &Sexp, placed: usize) -> (u32, String, String) {
        let array = self.constant_count;
        let child = |index| {
            format!(
                "getelementptr (i8, ptr @{array}, i64 {})",
                index * NODE_SIZE
            )
        };
        match sexp {
            Sexp::Integer { signed, bits } => (0, word(u64::from(*signed)), word(*bits)),
            Sexp::Float(value) => (1, word(value.to_bits()), word(0)),
            Sexp::Bool(value) => (2, word(u64::from(*value)), word(0)),
            Sexp::Symbol(name) => (3, self.string(name.as_bytes()), word(name.len() as u64)),
            Sexp::String(bytes) => (4, self.string(bytes), word(bytes.len() as u64)),
            Sexp::Char(scalar) => (5, word(u64::from(*scalar)), word(0)),
            Sexp::Cons(..) => (6, child(placed), child(placed + 1)),
            Sexp::Nil => (7, word(0), word(0)),
            Sexp::Use(captured) => (8, word(captured.module), word(captured.index)),
        }
    }
}
