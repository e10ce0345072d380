//! Prints a switch, and a very wide one as a binary search. The twin has the reasons.

use super::code::{Code, Operand};
use super::names::scalar_type;
use crate::layout::shape::Scalar;
use crate::lower::ir::{Body, ExitKind};

const WIDEST_OPTIMISED: usize = 2000;
const WIDEST_LEAF: usize = 8;

/// The bits and the label.
type Case = (u64, String);

pub fn is_too_wide(body: &Body) -> bool {
    let mut kinds = body.blocks.iter().map(|block| &block.exit.kind);
    kinds.any(|kind| matches!(kind, ExitKind::Switch(cases) if cases.len() > WIDEST_OPTIMISED))
}

pub fn print_switch(code: &mut Code, subject: &Operand, mut cases: Vec<Case>, default: &str) {
    if cases.len() <= WIDEST_OPTIMISED {
        return leaf(code, subject, &cases, default);
    }
    cases.sort_by_key(|&(bits, _)| bits);
    search(code, subject, &cases, default);
}

fn leaf(code: &mut Code, subject: &Operand, cases: &[Case], default: &str) {
    let mut text = format!("switch {}, {default} [", subject.typed());
    for (bits, label) in cases {
        text += &format!(" {} {bits}, {label}", scalar_type(subject.scalar));
    }
    code.run(&(text + " ]"));
}

fn search(code: &mut Code, subject: &Operand, cases: &[Case], default: &str) {
    if cases.len() <= WIDEST_LEAF {
        return leaf(code, subject, cases, default);
    }
    let (low, high) = cases.split_at(cases.len() / 2);
    let test = format!("icmp ult {}, {}", subject.typed(), high[0].0);
    let below = code.compute(Scalar::I8, &test);
    let n = &below.text[1..];
    code.run(&format!("br i1 %{n}, label %low{n}, label %high{n}"));
    code.text += &format!("low{n}:\n");
    search(code, subject, low, default);
    code.text += &format!("high{n}:\n");
    search(code, subject, high, default);
}
