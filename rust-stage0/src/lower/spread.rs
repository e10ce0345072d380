//! Spreads a closure that waits in a slot, with `-O`. The twin gives the contract.

use super::analyses::find_users;
use super::ir::{Body, Statement, Value};
use crate::layout::shape::{Scalar, Shape, scalar_shape, unit_shape};
use crate::specialize::op::{Contents, Op};

const MOST_CAPTURES: usize = 16;

pub struct Spread {
    pub body: Body,
    pub closures: usize,
}

struct ClosureSlot {
    slot: Value,
    filler: Value,
    closures: Vec<Value>,
    captures: Vec<Value>,
    fetches: Vec<Value>,
}

type Users = [Vec<Option<Value>>];

fn called_slot(body: &Body, call: &Statement) -> Option<Value> {
    matches!(call.op, Op::CallClosure).then_some(())?;
    let fetch = body.value(*call.args.last()?);
    matches!(fetch.op, Op::Extract(_)).then_some(())?;
    let load = body.value(fetch.args[0]);
    matches!(load.op, Op::Load(_)).then_some(())?;
    let slot = load.args[0];
    matches!(&body.value(slot).op, Op::Slot(contents) if *contents.offsets == [0]).then_some(slot)
}

fn tagged_offsets(body: &Body, value: Value) -> &[u64] {
    let pack = body.value(value);
    match (&pack.op, pack.args.first()) {
        (Op::Pack(offsets), Some(&tag)) if body.bits(tag).is_some() => offsets,
        _ => &[],
    }
}

fn closure_slot(body: &Body, users: &Users, slot: Value) -> Option<ClosureSlot> {
    let users = |value: Value| &users[value.0 as usize];
    let written = |writer: Value| body.value(writer).args[0];
    let (mut loads, mut fillers) = (Vec::new(), vec![slot]);
    for &user in users(slot) {
        let user = user?;
        match body.value(user).op {
            Op::Load(0) => loads.push(user),
            Op::Store(0) if written(user) != slot => fillers.push(user),
            _ => return None,
        }
    }
    fillers.retain(|&writer| tagged_offsets(body, written(writer)) != [0]);
    let [filler] = fillers[..] else { return None };
    let pack = body.value(written(filler));
    let &[0, offset] = tagged_offsets(body, written(filler)) else {
        return None;
    };
    let is_own_closure =
        |value: Value| matches!(body.value(value).op, Op::Closure(_)) && users(value).len() == 1;
    if users(written(filler)).len() != 1 || !is_own_closure(pack.args[1]) {
        return None;
    }

    let mut fetches = Vec::new();
    for load in loads {
        for &user in users(load) {
            let statement = body.value(user?);
            let is_like = |field: usize| statement.shape == body.value(pack.args[field]).shape;
            match statement.op {
                Op::Extract(0) if is_like(0) => {}
                Op::Extract(at) if at == offset && is_like(1) => fetches.push(user?),
                _ => return None,
            }
        }
    }

    let (mut closures, mut captures) = (Vec::new(), Vec::new());
    let (mut work, mut seen) = (vec![pack.args[1]], 0);
    while let Some(value) = work.pop() {
        let statement = body.value(value);
        if seen > MOST_CAPTURES || statement.shape.boxed {
            return None;
        }
        if is_own_closure(value) {
            closures.push(value);
            work.extend(&statement.args);
            seen += statement.args.len();
        } else if !statement.op.is_constant() && !captures.contains(&value) {
            captures.push(value);
        }
    }
    Some(ClosureSlot {
        slot,
        filler,
        closures,
        captures,
        fetches,
    })
}

struct Editor {
    body: Body,
    inserted: Vec<Vec<Value>>,
}

impl Editor {
    fn insert(&mut self, before: Value, op: Op, shape: Shape, args: Vec<Value>) -> Value {
        let place = self.body.value(before).place;
        let value = self.body.add(place, op, shape, args);
        self.inserted[before.0 as usize].push(value);
        value
    }

    fn remake(
        &mut self,
        value: Value,
        fetch: Value,
        found: &ClosureSlot,
        slots: &[Value],
    ) -> Value {
        let statement = self.body.value(value).clone();
        if let Some(index) = found.captures.iter().position(|&other| other == value) {
            let (load, shape) = (self.body.value(fetch).args[0], statement.shape);
            let bytes = self.insert(load, Op::Load(0), shape.clone(), vec![slots[index]]);
            return self.insert(fetch, Op::Reinterpret, shape, vec![bytes]);
        }
        let remake = |&arg: &Value| self.remake(arg, fetch, found, slots);
        let args = statement.args.iter().map(remake).collect();
        self.insert(fetch, statement.op, statement.shape, args)
    }

    fn spread(&mut self, found: &ClosureSlot) {
        let mut slots = Vec::new();
        for &capture in &found.captures {
            let contents = Contents {
                size: self.body.value(capture).shape.size,
                offsets: [].into(),
            };
            let pointer = scalar_shape(Scalar::Pointer);
            let slot = self.insert(found.slot, Op::Slot(contents), pointer, Vec::new());
            let operands = vec![capture, slot];
            self.insert(found.filler, Op::Store(0), unit_shape(), operands);
            slots.push(slot);
        }
        for &fetch in &found.fetches {
            let closure = self.remake(found.closures[0], fetch, found, &slots);
            self.body.values[fetch.0 as usize] = self.body.value(closure).clone();
        }
        let pack = self.body.value(found.filler).args[0];
        let pack = &mut self.body.values[pack.0 as usize];
        pack.op = Op::Pack([0].into());
        pack.args.truncate(1);
    }
}

pub fn spread_closures(body: &Body) -> Option<Spread> {
    let calls = body.values.iter();
    let mut slots: Vec<Value> = calls.filter_map(|call| called_slot(body, call)).collect();
    slots.first()?;
    slots.sort_by_key(|slot| slot.0);
    slots.dedup();
    let users = find_users(body);
    let examine = |&slot: &Value| closure_slot(body, &users, slot);
    let all_found: Vec<ClosureSlot> = slots.iter().filter_map(examine).collect();
    all_found.first()?;

    let mut editor = Editor {
        body: body.clone(),
        inserted: vec![Vec::new(); body.values.len()],
    };
    for found in &all_found {
        editor.spread(found);
    }
    let Editor { mut body, inserted } = editor;
    for block in &mut body.blocks {
        let with_new = |&value: &Value| inserted[value.0 as usize].iter().copied().chain([value]);
        block.statements = block.statements.iter().flat_map(with_new).collect();
    }
    let closures = all_found.iter().map(|found| found.closures.len()).sum();
    Some(Spread { body, closures })
}
