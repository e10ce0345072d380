//! Compacts and renumbers a body. The twin gives the contract.

use super::analyses::reverse_postorder;
use super::ir::{Block, Body, ExitKind, Label, Statement, Value, look_up_all};

pub fn compact(mut body: Body) -> Body {
    let order = reverse_postorder(&body);
    remove_constant_parameters(&mut body, &order);
    remove_dead_values(&mut body, &order);
    skip_empty_blocks(&mut body, &order);
    let order = reverse_postorder(&body);
    renumber(&body, &order)
}

fn incoming_values(body: &Body, order: &[Label]) -> Vec<Vec<Value>> {
    let mut incoming = vec![Vec::new(); body.values.len()];
    for &label in order {
        let exit = &body.block(label).exit;
        if let ExitKind::Goto = exit.kind {
            for (param, &arg) in body.block(exit.targets[0]).params.iter().zip(&exit.args) {
                incoming[param.0 as usize].push(arg);
            }
        }
    }
    incoming
}

fn remove_constant_parameters(body: &mut Body, order: &[Label]) {
    let incoming = incoming_values(body, order);
    let mut replacement: Vec<Value> = (0..body.values.len() as u32).map(Value).collect();
    for &label in &order[1..] {
        for &param in &body.block(label).params {
            let mut others = look_up_all(&replacement, &incoming[param.0 as usize]);
            others.retain(|&source| source != param);
            if others.iter().all(|&other| other == others[0]) {
                replacement[param.0 as usize] = others[0];
            }
        }
    }
    let operands = body.values.iter_mut().map(|statement| &mut statement.args);
    for args in operands.chain(body.blocks.iter_mut().map(|block| &mut block.exit.args)) {
        for arg in args {
            *arg = replacement[arg.0 as usize];
        }
    }
}

fn live_values(body: &Body, order: &[Label]) -> Vec<bool> {
    let incoming = incoming_values(body, order);
    let mut work = body.blocks[0].params.clone();
    for &label in order {
        let block = body.block(label);
        let has_effect = |value: &&Value| body.value(**value).op.has_effect();
        work.extend(block.statements.iter().filter(has_effect));
        if !matches!(block.exit.kind, ExitKind::Goto) {
            work.extend(&block.exit.args);
        }
    }
    let mut live = vec![false; body.values.len()];
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut live[value.0 as usize], true) {
            work.extend(&body.value(value).args);
            work.extend(&incoming[value.0 as usize]);
        }
    }
    live
}

fn remove_dead_values(body: &mut Body, order: &[Label]) {
    let live = live_values(body, order);
    let is_live = |value: &Value| live[value.0 as usize];
    for &label in order {
        let exit = &body.block(label).exit;
        if let ExitKind::Goto = exit.kind {
            let pairs = body.block(exit.targets[0]).params.iter().zip(&exit.args);
            let kept = pairs.filter(|(param, _)| is_live(param));
            body.blocks[label.0 as usize].exit.args = kept.map(|(_, &arg)| arg).collect();
        }
    }
    for block in &mut body.blocks {
        block.params.retain(is_live);
        block.statements.retain(is_live);
    }
}

fn skip_empty_blocks(body: &mut Body, order: &[Label]) {
    let mut forward: Vec<Label> = (0..body.blocks.len() as u32).map(Label).collect();
    for &label in order.iter().rev() {
        let block = body.block(label);
        let is_empty =
            block.params.is_empty() && block.statements.is_empty() && block.exit.args.is_empty();
        if is_empty && matches!(block.exit.kind, ExitKind::Goto) {
            forward[label.0 as usize] = forward[block.exit.targets[0].0 as usize];
        }
    }
    for target in body.blocks.iter_mut().flat_map(|it| &mut it.exit.targets) {
        *target = forward[target.0 as usize];
    }
}

fn chains(body: &Body, order: &[Label]) -> Vec<Vec<Label>> {
    let mut predecessors = vec![0; body.blocks.len()];
    for target in order.iter().flat_map(|it| body.targets(it.0 as usize)) {
        predecessors[target] += 1;
    }
    let mut chains: Vec<Vec<Label>> = Vec::new();
    for (index, &label) in order.iter().enumerate() {
        let follows = |previous: Label| {
            let exit = &body.block(previous).exit;
            matches!(exit.kind, ExitKind::Goto) && exit.targets[0] == label && exit.args.is_empty()
        };
        match chains.last_mut() {
            Some(chain) if predecessors[label.0 as usize] == 1 && follows(order[index - 1]) => {
                chain.push(label)
            }
            _ => chains.push(vec![label]),
        }
    }
    chains
}

fn renumber(body: &Body, order: &[Label]) -> Body {
    let chains = chains(body, order);
    let mut labels = vec![Label(0); body.blocks.len()];
    for (index, chain) in chains.iter().enumerate() {
        labels[chain[0].0 as usize] = Label(index as u32);
    }
    let mut numbers = vec![Value(0); body.values.len()];
    let mut result = Body::default();
    for chain in &chains {
        let mut copy = |value: &Value| {
            let statement = body.value(*value);
            let args = look_up_all(&numbers, &statement.args);
            numbers[value.0 as usize] = Value(result.values.len() as u32);
            result.values.push(Statement {
                args,
                ..statement.clone()
            });
            numbers[value.0 as usize]
        };
        let params = body.block(chain[0]).params.iter().map(&mut copy).collect();
        let originals = chain.iter().flat_map(|&it| &body.block(it).statements);
        let statements = originals.map(copy).collect();
        let mut exit = body.block(chain[chain.len() - 1]).exit.clone();
        exit.args = look_up_all(&numbers, &exit.args);
        for target in &mut exit.targets {
            *target = labels[target.0 as usize];
        }
        result.blocks.push(Block {
            params,
            statements,
            exit,
        });
    }
    result
}
