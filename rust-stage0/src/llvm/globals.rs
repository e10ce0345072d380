//! What the functions of one unit share: constants and declarations, in order of first use.
//! The twin has the reasons.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::abi::datum::{NODE_SIZE, Word, datum_nodes};
use crate::base::Name;
use crate::layout::debug_type::DebugType;
use crate::lower::dump::quoted_bytes;
use crate::read::sexp::Syntax;

#[derive(Default)]
pub struct Globals {
    pub constants: String,
    pub declarations: String,
    pub c_symbols: Vec<Name>,
    constant_count: u32,
    strings: HashMap<Rc<[u8]>, u32>,
    symbols: HashSet<String>,
    pub records: String,
    record_count: usize,
    pub types: HashMap<Rc<DebugType>, usize>,
}

pub fn global_name(symbol: &str) -> String {
    let is_reserved = symbol.starts_with("llvm.");
    let escape = if is_reserved { "\x01" } else { "" };
    format!("@{}", quoted_bytes(format!("{escape}{symbol}").as_bytes()))
}

impl Globals {
    pub fn introduce(&mut self, symbol: &str) -> bool {
        !self.symbols.contains(symbol) && self.symbols.insert(symbol.into())
    }

    pub fn static_word(&mut self, symbol: &str) -> String {
        if self.introduce(symbol) {
            self.constants += &format!("{} = weak hidden global ptr null\n", global_name(symbol));
        }
        global_name(symbol)
    }

    pub fn record(&mut self, contents: &str) -> usize {
        let number = 2_000_000 + self.record_count;
        self.record_count += 1;
        self.records += &format!("!{number} = {contents}\n");
        number
    }

    fn define_constant(&mut self, contents: &str, align: u32) -> u32 {
        let number = self.constant_count;
        self.constant_count += 1;
        self.constants +=
            &format!("@{number} = private unnamed_addr constant {contents}, align {align}\n");
        number
    }

    pub fn string(&mut self, bytes: &[u8]) -> String {
        if let Some(number) = self.strings.get(bytes) {
            return format!("@{number}");
        }
        let text = quoted_bytes(&[bytes, b"\0"].concat());
        let number = self.define_constant(&format!("[{} x i8] c{text}", bytes.len() + 1), 1);
        self.strings.insert(bytes.into(), number);
        format!("@{number}")
    }

    pub fn quote(&mut self, root: &Syntax) -> String {
        let nodes = datum_nodes(root);
        for field in nodes.iter().flat_map(|node| &node.fields) {
            if let Word::Bytes(bytes) = field {
                self.string(bytes);
            }
        }
        let mut rows = Vec::new();
        for node in &nodes {
            let [first, second] = node.fields.each_ref().map(|field| self.word(field));
            let head = format!("i64 {}, i64 {}", node.location, node.tag);
            rows.push(format!("%node {{{head}, ptr {first}, ptr {second}}}"));
        }
        let contents = format!("[{} x %node] [{}]", rows.len(), rows.join(", "));
        format!("@{}", self.define_constant(&contents, 8))
    }

    fn word(&mut self, word: &Word) -> String {
        match word {
            Word::Bits(0) => "null".into(),
            Word::Bits(bits) => format!("inttoptr (i64 {bits} to ptr)"),
            Word::Bytes(bytes) => self.string(bytes),
            Word::Node(index) => {
                let (array, offset) = (self.constant_count, index * NODE_SIZE);
                format!("getelementptr (i8, ptr @{array}, i64 {offset})")
            }
        }
    }
}
