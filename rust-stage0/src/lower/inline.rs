//! Inlining across the whole program, with `-O`. The twin gives the contract and the reasons.

use super::analyses::loop_ends;
use super::builder::{Builder, Destination, Join};
use super::compact::compact;
use super::escape::promote_cells;
use super::ir::{Body, ExitKind, Lowered, Value, look_up_all};
use super::spread::spread_closures;
use super::thread::thread_jumps;
use crate::layout::shape::Shape;
use crate::specialize::op::{FuncId, Op, Routine};

const TINY: usize = 8;
const SMALL: usize = 12;
const LOOPED: usize = 40;
const REVEALING: usize = 100;
const UNSHARED: usize = 200;
const ROOM: usize = 4000;
const DEEPEST: usize = 24;

#[derive(Clone, Copy)]
struct Summary {
    cost: usize,
    never_returns: bool,
    gives_closure: bool,
    calls_itself: bool,
    copies: bool,
    makes_container: bool,
}

pub struct CallGraph {
    pub order: Vec<FuncId>,
    mentions: Vec<u32>,
    summaries: Vec<Option<Summary>>,
}

struct Inliner<'a> {
    lowered: &'a Lowered,
    graph: &'a CallGraph,
    builder: Builder,
    stack: Vec<FuncId>,
    limit: usize,
    is_in_loop: bool,
}

fn mentioned_functions(body: &Body) -> Vec<FuncId> {
    body.ops().into_iter().filter_map(Op::function).collect()
}

fn postorder(
    lowered: &Lowered,
    id: FuncId,
    mentions: &mut [u32],
    order: &mut Vec<FuncId>,
    waiting: &mut Vec<FuncId>,
) {
    mentions[id.0 as usize] += 1;
    if mentions[id.0 as usize] != 1 {
        return;
    }
    let callees = mentioned_functions(&lowered.function(id).body);
    if callees.contains(&id) {
        return waiting.push(id);
    }
    for callee in callees {
        postorder(lowered, callee, mentions, order, waiting);
    }
    order.push(id);
}

/// A cell counts too, since it can become a slot only once the calls that take it are inlined.
fn holds_slot_or_cell(value: Value, body: &Body) -> bool {
    let statement = body.value(value);
    let slot_or_cell = |&field: &Value| matches!(body.value(field).op, Op::Slot(_) | Op::Cell(_));
    matches!(statement.op, Op::Pack(_)) && statement.args.iter().any(slot_or_cell)
}

fn summarize(id: FuncId, body: &Body) -> Summary {
    let gives_closure = body.blocks.iter().any(|block| {
        matches!(block.exit.kind, ExitKind::Return)
            && matches!(body.value(block.exit.args[0]).op, Op::Closure(_))
    });
    let ops = body.ops();
    let has = |test: fn(&&Op) -> bool| ops.iter().any(test);
    Summary {
        cost: body.cost(),
        never_returns: body.never_returns(),
        gives_closure,
        calls_itself: mentioned_functions(body).contains(&id),
        copies: has(|op| matches!(op, Op::Copy { .. })),
        makes_container: has(|op| matches!(op, Op::Runtime(Routine::AllocPlainArray)))
            && has(|op| matches!(op, Op::Cell(_))),
    }
}

fn count_closures(body: &Body) -> usize {
    let is_closure = |op: &&Op| matches!(op, Op::Closure(_));
    body.ops().into_iter().filter(is_closure).count()
}

impl CallGraph {
    pub fn new(lowered: &Lowered, root: FuncId) -> Self {
        let (mut mentions, mut order) = (vec![0; lowered.functions.len()], Vec::new());
        let mut waiting = Vec::new();
        postorder(lowered, root, &mut mentions, &mut order, &mut waiting);
        while let Some(id) = waiting.pop() {
            for callee in mentioned_functions(&lowered.function(id).body) {
                postorder(lowered, callee, &mut mentions, &mut order, &mut waiting);
            }
            order.push(id);
        }
        Self {
            order,
            summaries: vec![None; mentions.len()],
            mentions,
        }
    }

    pub fn finish(&mut self, id: FuncId, body: &Body) {
        self.summaries[id.0 as usize] = Some(summarize(id, body));
    }
}

/// Whether a function that `root` leads to calls the C function `name`.
pub fn reaches_c(name: &str, root: FuncId, lowered: &Lowered) -> bool {
    let order = CallGraph::new(lowered, root).order;
    let mut ops = order.iter().flat_map(|&id| lowered.function(id).body.ops());
    ops.any(|op| matches!(op, Op::CallC(called) if &**called == name))
}

pub fn inline_calls(id: FuncId, lowered: &mut Lowered, graph: &CallGraph) -> Body {
    let function = lowered.function(id);
    let mut inliner = Inliner {
        lowered,
        graph,
        builder: Builder::new(function.place),
        stack: Vec::new(),
        limit: 0,
        is_in_loop: false,
    };
    let params = inliner.builder.parameters_like(&function.body);
    inliner.copy_body(id, params, Destination::Return);
    promote_cells(compact(inliner.builder.body))
}

pub fn inline_spread(id: FuncId, lowered: &mut Lowered, graph: &CallGraph) -> Body {
    let function = &mut lowered.functions[id.0 as usize];
    let (old, place) = (std::mem::take(&mut function.body), function.place);
    let Some(spread) = spread_closures(&old) else {
        return old;
    };
    function.body = spread.body;
    let new = thread_jumps(inline_calls(id, lowered, graph), place);
    let are_gone = count_closures(&new) + spread.closures <= count_closures(&old);
    if are_gone { new } else { old }
}

fn block_limits(id: FuncId, ends: &[Option<usize>], body: &Body) -> Vec<usize> {
    let (mut found, mut past_loops) = (vec![0; body.blocks.len()], 0);
    let is_recursive = mentioned_functions(body).contains(&id);
    for (index, block) in body.blocks.iter().enumerate() {
        past_loops = past_loops.max(ends[index].map_or(0, |end| end + 1));
        if !matches!(block.exit.kind, ExitKind::Unreachable) {
            let is_looped = is_recursive || index < past_loops;
            found[index] = if is_looped { LOOPED } else { SMALL };
        }
    }
    found
}

impl Inliner<'_> {
    fn copy_body(&mut self, id: FuncId, args: Vec<Value>, destination: Destination) {
        let function = self.lowered.function(id);
        let body = &function.body;
        let ends = loop_ends(body);
        let joins: Vec<Join> = body.blocks.iter().map(|_| self.builder.join()).collect();
        let mut copies = vec![Value(0); body.values.len()];
        let limits = self.stack.is_empty().then(|| block_limits(id, &ends, body));
        let (is_called_in_loop, mut past_loops) = (self.is_in_loop, 0);
        self.stack.push(id);
        self.builder.jump(joins[0], args);
        for (index, block) in body.blocks.iter().enumerate() {
            if let Some(all) = &limits {
                self.limit = all[index];
            }
            past_loops = past_loops.max(ends[index].map_or(0, |end| end + 1));
            self.is_in_loop = is_called_in_loop || index < past_loops;
            let Some(arrived) = self.builder.arrive(joins[index], ends[index].is_some()) else {
                continue;
            };
            for (&param, copy) in block.params.iter().zip(arrived) {
                self.builder.stand_for(copy, body, param, &mut copies);
            }
            let mut statements = block.statements.iter();
            if !statements.all(|&value| self.copy_statement(body, value, &mut copies)) {
                continue;
            }
            let exit = &block.exit;
            let args = look_up_all(&copies, &exit.args);
            let targets = Vec::from_iter(body.targets(index).map(|target| joins[target]));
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
        self.is_in_loop = is_called_in_loop;
        self.stack.pop();
    }

    fn copy_statement(&mut self, body: &Body, value: Value, copies: &mut [Value]) -> bool {
        let statement = body.value(value);
        let args = look_up_all(copies, &statement.args);
        self.builder.place = statement.place;
        let (op, shape) = (statement.op.clone(), &statement.shape);
        let copy = if let Op::Call(_) | Op::CallClosure = op {
            let join = self.builder.join();
            self.call(op, shape, args, Destination::Join(join));
            let Some(results) = self.builder.land(join) else {
                return false;
            };
            results[0]
        } else {
            self.builder.emit(op, shape.clone(), args)
        };
        self.builder.stand_for(copy, body, value, copies);
        true
    }

    fn call(&mut self, op: Op, shape: &Shape, args: Vec<Value>, destination: Destination) {
        let is_new = self.stack.len() == 1 || matches!(op, Op::CallClosure);
        let (op, args) = self.builder.resolve_call(op, args);
        if let Op::Call(id) = op
            && let Some(summary) = self.graph.summaries[id.0 as usize]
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
        let takes = |test: fn(&Op) -> bool| args.iter().any(|&arg| test(&body.value(arg).op));
        let limit = if body.values.len() + body.blocks.len() > ROOM {
            if is_new { TINY } else { 0 }
        } else if summary.copies {
            0
        } else if is_new && self.graph.mentions[id.0 as usize] == 1 {
            UNSHARED
        } else if summary.makes_container {
            0
        } else if summary.gives_closure
            || takes(|op| matches!(op, Op::Closure(_)))
            || args.iter().any(|&arg| holds_slot_or_cell(arg, body))
        {
            REVEALING
        } else if takes(|op| matches!(op, Op::Slot(_))) {
            LOOPED
        } else if is_new {
            if self.is_in_loop && self.limit > 0 {
                LOOPED
            } else {
                self.limit
            }
        } else if self.limit == LOOPED {
            LOOPED / 2
        } else {
            0
        };
        summary.cost <= limit
    }
}
