//! Analyse variables, the second lowering pass. The twin has the reasons.

use std::collections::HashSet;

use super::ir::Lowered;
use crate::specialize::op::FuncId;
use crate::specialize::tree::{Batch, Form, Node, Var};

#[derive(Default)]
struct Mentions {
    variables: Vec<Var>,
    functions: Vec<FuncId>,
}

fn collect_mentions(node: &Node, mentions: &mut Mentions) {
    match &node.form {
        Form::Variable(var) => mentions.variables.push(*var),
        Form::Apply(op, _) => mentions.functions.extend(op.function()),
        _ => {}
    }
    for child in &node.children {
        collect_mentions(child, mentions);
    }
}

fn owns(batch: &Batch, index: usize, var: Var) -> bool {
    if var == Var::SITE {
        return !batch.functions[index].in_std;
    }
    batch.variables[var.0 as usize].owner.0 == batch.first + index as u32
}

pub fn analyze_variables(batch: &Batch, earlier: &Lowered) -> Vec<Vec<Var>> {
    let count = batch.functions.len();
    let mut mentioners = vec![Vec::new(); count];
    let mut work = Vec::new();
    for (index, function) in batch.functions.iter().enumerate() {
        let mut mentions = Mentions::default();
        collect_mentions(&function.body, &mut mentions);
        for id in mentions.functions {
            if id.0 >= batch.first {
                mentioners[(id.0 - batch.first) as usize].push(index);
            } else if earlier.function(id).captures > 0 {
                mentions.variables.push(Var::SITE);
            }
        }
        work.extend(mentions.variables.into_iter().map(|var| (index, var)));
    }
    let mut captures = vec![Vec::new(); count];
    let mut seen = HashSet::new();
    while let Some((index, var)) = work.pop() {
        if !owns(batch, index, var) && seen.insert((index, var)) {
            captures[index].push(var);
            work.extend(mentioners[index].iter().map(|&mentioner| (mentioner, var)));
        }
    }
    for variables in &mut captures {
        variables.sort();
    }
    captures
}
