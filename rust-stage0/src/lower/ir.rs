//! The linear IR: blocks with parameters, in static single assignment form. The twin explains it.

use crate::base::Name;
use crate::layout::shape::Shape;
use crate::specialize::op::{FuncId, Op, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Debug)]
pub struct Function {
    pub symbol: Name,
    pub place: Place,
    pub captures: usize,
    pub result: Shape,
    pub body: Body,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub values: Vec<Statement>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub place: Place,
    pub op: Op,
    pub shape: Shape,
    pub args: Vec<Value>,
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

#[derive(Clone, Debug)]
pub enum ExitKind {
    Goto,
    Branch,
    Switch(Vec<u64>),
    Return,
    TailCall(Op),
    Unreachable,
}

/// What a table by value has for each of these.
pub fn look_up_all(table: &[Value], values: &[Value]) -> Vec<Value> {
    values.iter().map(|value| table[value.0 as usize]).collect()
}

impl ExitKind {
    pub fn choice(&self, bits: u64) -> usize {
        match self {
            Self::Switch(cases) => cases.iter().take_while(|&&case| case != bits).count(),
            _ => usize::from(bits == 0),
        }
    }
}

impl Body {
    pub fn statements<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Statement> {
        block.statements.iter().map(|&value| self.value(value))
    }

    pub fn value(&self, value: Value) -> &Statement {
        &self.values[value.0 as usize]
    }

    pub fn add(&mut self, place: Place, op: Op, shape: Shape, args: Vec<Value>) -> Value {
        self.values.push(Statement {
            place,
            op,
            shape,
            args,
            name: None,
        });
        Value(self.values.len() as u32 - 1)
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

    pub fn targets(&self, index: usize) -> impl Iterator<Item = usize> {
        let labels = &self.blocks[index].exit.targets;
        labels.iter().map(|label| label.0 as usize)
    }

    pub fn ops(&self) -> Vec<&Op> {
        let mut ops = Vec::new();
        for block in &self.blocks {
            ops.extend(self.statements(block).map(|it| &it.op));
            if let ExitKind::TailCall(op) = &block.exit.kind {
                ops.push(op);
            }
        }
        ops
    }

    pub fn cost(&self) -> usize {
        use Op::{Annotate, Extract, Pack, Part};
        let is_free = |op: &Op| matches!(op, Pack(_) | Extract(_) | Part(_) | Annotate(_));
        let costs = |op: &&Op| !op.is_constant() && !is_free(op);
        self.blocks.len() + self.ops().into_iter().filter(costs).count()
    }

    pub fn never_returns(&self) -> bool {
        let returns =
            |block: &Block| matches!(block.exit.kind, ExitKind::Return | ExitKind::TailCall(_));
        !self.blocks.iter().any(returns)
    }
}

#[derive(Debug, Default)]
pub struct Lowered {
    pub functions: Vec<Function>,
}

impl Lowered {
    pub fn function(&self, id: FuncId) -> &Function {
        &self.functions[id.0 as usize]
    }
}
