//! Calls of `tailcc` functions that have arguments on the stack. The twin has the reasons.

use super::code::Operand;
use super::globals::{Globals, global_name};
use super::names::{result_type, scalar_list, scalar_type};
use crate::layout::shape::Scalar;
use crate::layout::targets::Target;

pub const NO_SHRINK_WRAPPING: &str = "sanitize_thread";

pub fn needs_trampoline(args: &[Operand], target: &Target) -> bool {
    target.trampoline_above.is_some_and(|registers| {
        let floats = args.iter().filter(|it| it.scalar.is_float()).count();
        floats.max(args.len() - floats) > registers
    })
}

/// The name of the function that calls its last argument with the others.
pub fn trampoline(params: &[Scalar], results: &[Scalar], globals: &mut Globals) -> String {
    let ty = result_type(results);
    let symbol = format!("llrt_trampoline {ty} ({})", scalar_list(params));
    let name = global_name(&symbol);
    if globals.introduce(&symbol) {
        let typed = |(index, &scalar)| format!("{} %{index}", scalar_type(scalar));
        let args = Vec::from_iter(params.iter().enumerate().map(typed)).join(", ");
        let call = format!("call tailcc {ty} %callee({args})");
        let body = match results {
            [] => format!("  {call}\n  ret void"),
            _ => format!("  %result = {call}\n  ret {ty} %result"),
        };
        globals.declarations += &format!(
            "define internal {ty} {name}({args}, ptr %callee) noinline #0 {{\nb0:\n{body}\n}}\n"
        );
    }
    name
}
