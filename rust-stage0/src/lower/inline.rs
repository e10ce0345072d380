//! Inlining across the whole program, with `-O`.
//!
//! In and out: compact bodies. Callees are rewritten before their callers. Copying a callee shows
//! the builder where its closures come from, which makes their calls direct and inlinable in turn;
//! the closures are then dead, and `compact` moves their cells into the frame. That is how a
//! pipeline of iterators becomes one loop, and why LLVM needs no inliner and no copies across units.

use super::builder::{Builder, Destination, Join};
use super::compact::compact;
use super::ir::{Body, ExitKind, Lowered, Value};
use super::spread::spread_closures;
use super::thread::thread_jumps;
use crate::layout::shape::Shape;
use crate::specialize::op::{FuncId, Op, Routine};

/// The costs up to which a callee is inlined: always; while the caller has room; in a loop; when it
/// takes or gives a closure; and when nothing else mentions it.
const TINY: usize = 8;
const SMALL: usize = 12;
const LOOPED: usize = 40;
const REVEALING: usize = 100;
const UNSHARED: usize = 200;
/// How many values and blocks a caller may have and still have room.
const ROOM: usize = 4000;
const DEEPEST: usize = 24;

#[derive(Clone, Copy)]
struct Summary {
    cost: usize,
    never_returns: bool,
    gives_closure: bool,
    calls_itself: bool,
    is_bulky: bool,
}

struct Inliner<'a> {
    lowered: &'a Lowered,
    /// `None` for a function that has not been rewritten yet.
    summaries: &'a [Option<Summary>],
    mentions: &'a [u32],
    builder: Builder,
    /// The callees being copied, outermost first.
    stack: Vec<FuncId>,
    /// For an ordinary callee, in the caller's block that is being copied.
    limit: usize,
}

fn mentioned_functions(body: &Body) -> Vec<FuncId> {
    body.ops().into_iter().filter_map(Op::function).collect()
}

fn postorder(lowered: &Lowered, id: FuncId, mentions: &mut [u32], order: &mut Vec<FuncId>) {
    mentions[id.0 as usize] += 1;
    if mentions[id.0 as usize] == 1 {
        for callee in mentioned_functions(&lowered.function(id).body) {
            postorder(lowered, callee, mentions, order);
        }
        order.push(id);
    }
}

fn summarize(id: FuncId, body: &Body) -> Summary {
    let gives_closure = body.blocks.iter().any(|block| {
        matches!(block.exit.kind, ExitKind::Return)
            && matches!(body.value(block.exit.args[0]).op, Op::Closure(_))
    });
    Summary {
        is_bulky: is_bulky(&body.ops()),
        cost: body.cost(),
        never_returns: body.never_returns(),
        gives_closure,
        calls_itself: mentioned_functions(body).contains(&id),
    }
}

/// Whether it copies an array, or makes a container round one.
fn is_bulky(ops: &[&Op]) -> bool {
    let has = |test: fn(&&Op) -> bool| ops.iter().any(test);
    has(|op| matches!(op, Op::Copy { .. }))
        || (has(|op| matches!(op, Op::Runtime(Routine::AllocPlainArray)))
            && has(|op| matches!(op, Op::Cell(_))))
}

fn count_closures(body: &Body) -> usize {
    let is_closure = |op: &&Op| matches!(op, Op::Closure(_));
    body.ops().into_iter().filter(is_closure).count()
}

fn rewritten(
    id: FuncId,
    lowered: &Lowered,
    summaries: &[Option<Summary>],
    mentions: &[u32],
) -> Body {
    let function = lowered.function(id);
    let mut inliner = Inliner {
        lowered,
        summaries,
        mentions,
        builder: Builder::new(function.place),
        stack: Vec::new(),
        limit: 0,
    };
    let params = inliner.builder.parameters_like(&function.body);
    inliner.copy_body(id, params, Destination::Return);
    thread_jumps(compact(inliner.builder.body), function.place)
}

pub fn inline(lowered: &mut Lowered, root: FuncId) {
    let mut mentions = vec![0; lowered.functions.len()];
    let mut order = Vec::new();
    postorder(lowered, root, &mut mentions, &mut order);
    let mut summaries = vec![None; lowered.functions.len()];
    for id in order {
        let mut body = rewritten(id, lowered, &summaries, &mentions);
        if let Some(spread) = spread_closures(&body) {
            lowered.functions[id.0 as usize].body = spread.body;
            let second = rewritten(id, lowered, &summaries, &mentions);
            // A closure that is left would be made for each call, and no longer once.
            if count_closures(&second) + spread.closures <= count_closures(&body) {
                body = second;
            }
        }
        summaries[id.0 as usize] = Some(summarize(id, &body));
        lowered.functions[id.0 as usize].body = body;
    }
}

/// A block is in a loop if it lies between a header and a jump back to it, or in a recursion. One
/// that ends in a panic runs at most once.
fn block_limits(id: FuncId, body: &Body) -> Vec<usize> {
    let mut found = vec![0; body.blocks.len()];
    let is_recursive = mentioned_functions(body).contains(&id);
    let mut start = if is_recursive { 0 } else { body.blocks.len() };
    for (index, block) in body.blocks.iter().enumerate().rev() {
        let targets = block.exit.targets.iter().map(|target| target.0 as usize);
        start = targets
            .filter(|&target| target <= index)
            .fold(start, usize::min);
        if !matches!(block.exit.kind, ExitKind::Unreachable) {
            found[index] = if start <= index { LOOPED } else { SMALL };
        }
    }
    found
}

impl Inliner<'_> {
    fn copy_body(&mut self, id: FuncId, args: Vec<Value>, destination: Destination) {
        let function = self.lowered.function(id);
        let body = &function.body;
        let headers = body.loop_headers();
        let joins: Vec<Join> = body.blocks.iter().map(|_| self.builder.join()).collect();
        let mut copies = vec![Value(0); body.values.len()];
        let limits = self.stack.is_empty().then(|| block_limits(id, body));
        self.stack.push(id);
        self.builder.jump(joins[0], args);
        for (index, block) in body.blocks.iter().enumerate() {
            if let Some(all) = &limits {
                self.limit = all[index];
            }
            let Some(arrived) = self.builder.arrive(joins[index], headers[index]) else {
                continue;
            };
            for (&param, copy) in block.params.iter().zip(arrived) {
                self.builder.stand_for(copy, body, param, &mut copies);
            }
            if !block
                .statements
                .iter()
                .all(|&value| self.copy_statement(body, value, &mut copies))
            {
                continue;
            }
            let exit = &block.exit;
            let args: Vec<Value> = exit.args.iter().map(|arg| copies[arg.0 as usize]).collect();
            let targets: Vec<Join> = exit
                .targets
                .iter()
                .map(|target| joins[target.0 as usize])
                .collect();
            self.builder.place = exit.place;
            match &exit.kind {
                ExitKind::Goto => self.builder.jump(targets[0], args),
                ExitKind::Branch | ExitKind::Switch(_) => {
                    self.builder.fork(exit.kind.clone(), args[0], &targets)
                }
                ExitKind::Return => self.builder.deliver(args[0], destination),
                ExitKind::TailCall(op) => {
                    self.call(op.clone(), &function.result, args, destination)
                }
                ExitKind::Unreachable => {}
            }
        }
        self.stack.pop();
    }

    /// Gives whether control gets past the statement.
    fn copy_statement(&mut self, body: &Body, value: Value, copies: &mut [Value]) -> bool {
        let statement = body.value(value);
        let args = statement
            .args
            .iter()
            .map(|arg| copies[arg.0 as usize])
            .collect();
        self.builder.place = statement.place;
        let copy = if let Op::Call(_) | Op::CallClosure = statement.op {
            let join = self.builder.join();
            self.call(
                statement.op.clone(),
                &statement.shape,
                args,
                Destination::Join(join),
            );
            let Some(results) = self.builder.land(join) else {
                return false;
            };
            results[0]
        } else {
            self.builder
                .emit(statement.op.clone(), statement.shape.clone(), args)
        };
        self.builder.stand_for(copy, body, value, copies);
        true
    }

    fn call(&mut self, op: Op, shape: &Shape, args: Vec<Value>, destination: Destination) {
        // A direct call in a callee was weighed when that callee was rewritten, but not for a loop.
        let is_new = self.stack.len() == 1 || matches!(op, Op::CallClosure);
        let (op, args) = self.builder.resolve_call(op, args);
        if let Op::Call(id) = op
            && let Some(summary) = self.summaries[id.0 as usize]
        {
            if summary.never_returns {
                self.builder.emit(op, shape.clone(), args);
                return;
            }
            if self.is_worthwhile(id, summary, &args, is_new) {
                return self.copy_body(id, args, destination);
            }
        }
        if let Destination::Return = destination {
            self.builder
                .finish(ExitKind::TailCall(op), args, Vec::new());
        } else {
            let value = self.builder.emit(op, shape.clone(), args);
            self.builder.deliver(value, destination);
        }
    }

    fn is_worthwhile(&self, id: FuncId, summary: Summary, args: &[Value], is_new: bool) -> bool {
        if summary.calls_itself || self.stack.len() > DEEPEST || self.stack.contains(&id) {
            return false;
        }
        let body = &self.builder.body;
        let takes_closure = args
            .iter()
            .any(|&arg| matches!(body.value(arg).op, Op::Closure(_)));
        let limit = if body.values.len() + body.blocks.len() > ROOM {
            if is_new { TINY } else { 0 }
        } else if summary.is_bulky {
            // The call costs little beside that.
            0
        } else if is_new && self.mentions[id.0 as usize] == 1 {
            UNSHARED
        } else if summary.gives_closure || takes_closure {
            REVEALING
        } else if args
            .iter()
            .any(|&arg| matches!(body.value(arg).op, Op::Slot(_)))
        {
            // The slot may then go.
            LOOPED
        } else if is_new {
            self.limit
        } else if self.limit == LOOPED {
            LOOPED / 2
        } else {
            0
        };
        summary.cost <= limit
    }
}
