//! The linear IR: blocks with parameters, in static single assignment form.

use crate::base::Name;
use crate::layout::shape::Shape;
use crate::specialize::op::{FuncId, Op, Place};

/// An index into [`Body::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(pub u32);

/// An index into [`Body::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Debug)]
pub struct Function {
    pub symbol: Name,
    pub place: Place,
    /// How many of the parameters a closure supplies.
    pub captures: usize,
    pub result: Shape,
    pub body: Body,
}

/// The first block is the entry, and its parameters are the function's.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub values: Vec<Statement>,
    pub blocks: Vec<Block>,
}

/// What defines a value.
#[derive(Clone, Debug)]
pub struct Statement {
    pub place: Place,
    pub op: Op,
    pub shape: Shape,
    pub args: Vec<Value>,
    /// The variable that first held it, for dumps.
    pub name: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub params: Vec<Value>,
    pub statements: Vec<Value>,
    pub exit: Exit,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub place: Place,
    pub kind: ExitKind,
    pub args: Vec<Value>,
    pub targets: Vec<Label>,
}

/// Only the target of a `Goto` may have parameters.
#[derive(Clone, Debug)]
pub enum ExitKind {
    Goto,
    /// To the first target if the argument is true, else to the second.
    Branch,
    /// To the target of the case that the argument equals, else to the last.
    Switch(Vec<u64>),
    Return,
    /// `Op::Call` or `Op::CallClosure`.
    TailCall(Op),
    Unreachable,
}

impl ExitKind {
    /// Which target a `Branch` or a `Switch` takes for these bits.
    pub fn choice(&self, bits: u64) -> usize {
        match self {
            Self::Switch(cases) => cases.iter().take_while(|&&case| case != bits).count(),
            _ => usize::from(bits == 0),
        }
    }
}

impl Body {
    pub fn value(&self, value: Value) -> &Statement {
        &self.values[value.0 as usize]
    }

    pub fn block(&self, label: Label) -> &Block {
        &self.blocks[label.0 as usize]
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.value(value).op {
            Op::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// The blocks that a later block, or they themselves, jump to.
    pub fn loop_headers(&self) -> Vec<bool> {
        let mut headers = vec![false; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            for target in &block.exit.targets {
                headers[target.0 as usize] |= target.0 as usize <= index;
            }
        }
        headers
    }

    /// Every operation, block by block, tail calls included.
    pub fn ops(&self) -> Vec<&Op> {
        let mut ops = Vec::new();
        for block in &self.blocks {
            ops.extend(block.statements.iter().map(|&value| &self.value(value).op));
            if let ExitKind::TailCall(op) = &block.exit.kind {
                ops.push(op);
            }
        }
        ops
    }

    /// Roughly the number of machine instructions.
    pub fn cost(&self) -> usize {
        let is_free = |op: &Op| op.is_constant() || matches!(op, Op::Pack(_) | Op::Extract(_));
        self.blocks.len() + self.ops().into_iter().filter(|op| !is_free(op)).count()
    }

    pub fn never_returns(&self) -> bool {
        let returns =
            |block: &Block| matches!(block.exit.kind, ExitKind::Return | ExitKind::TailCall(_));
        !self.blocks.iter().any(returns)
    }
}

/// Every function lowered so far, by `FuncId`.
#[derive(Debug, Default)]
pub struct Lowered {
    pub functions: Vec<Function>,
}

impl Lowered {
    pub fn function(&self, id: FuncId) -> &Function {
        &self.functions[id.0 as usize]
    }
}
