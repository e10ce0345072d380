//! The state of printing one entry.

use super::code::{Code, Operand, operand_list};
use super::demand::Words;
use super::globals::global_name;
use super::names::{convention_keyword, result_type, scalar_list};
use crate::abi::convention::{entry_scalars, result_registers};
use crate::abi::entries::{Entries, Entry};
use crate::layout::shape::{Scalar, Shape};
use crate::layout::targets::Target;
use crate::lower::ir::{Function, Lowered, Value};
use crate::model::program::Program;
use crate::specialize::op::{FuncId, Op};

/// What holds for all the units of a program, or of its macros.
pub struct Build<'a> {
    pub target: &'a Target,
    pub program: &'a Program,
    pub lowered: &'a Lowered,
    pub entries: &'a Entries,
    pub optimize: bool,
    pub debug_info: bool,
    pub catches_panics: bool,
    pub for_macros: bool,
}

/// They tell LLVM that no element of an array overlaps the header of a container.
pub const ALIAS_RECORDS: &str = "\
!1000000 = !{!1000002, !1000002, i64 0}
!1000001 = !{!1000003, !1000003, i64 0}
!1000002 = !{!\"element\", !1000004}
!1000003 = !{!\"header\", !1000004}
!1000004 = !{!\"llrl\"}
";

pub struct Printer<'a> {
    pub build: &'a Build<'a>,
    pub id: FuncId,
    pub function: &'a Function,
    pub code: Code<'a>,
    /// By value.
    pub values: Vec<Vec<Operand>>,
    /// By value.
    pub demanded: Vec<Words>,
    /// Where the result goes, unless it fits in registers.
    pub out: Option<Operand>,
    /// The largest result that a callee leaves in memory. All such calls share one slot.
    pub scratch_size: u64,
    /// Whether a call has given a pointer, copies of which may lie below the frame.
    pub has_litter: bool,
    /// Whether the block is in a loop where the collector cannot run.
    pub is_quiet: bool,
    /// The number of the debug record of the present scope.
    pub scope: usize,
    /// Those of all scopes so far.
    pub scopes: std::collections::HashMap<u32, usize>,
    /// How many parameters the debugger has been told of.
    pub parameter_count: usize,
    /// For each block, the blocks that jump to it and what they pass.
    pub incoming: Vec<Vec<(usize, Vec<Operand>)>>,
}

impl Build<'_> {
    /// What follows `define` or `declare`; a declaration has no `params`.
    pub fn signature(&self, entry: Entry, params: &[Operand]) -> String {
        let function = self.lowered.function(entry.id);
        let visibility = if self.for_macros { "" } else { "hidden " };
        let keyword = convention_keyword(self.entries.is_tail_callable(entry));
        let results = result_registers(&function.result, self.optimize, self.target);
        let result = result_type(results.as_deref().unwrap_or_default());
        let name = global_name(&entry.symbol(self.lowered));
        let params = match params {
            [] => scalar_list(&entry_scalars(entry, function, results.is_none())),
            _ => operand_list(params),
        };
        format!("{visibility}{keyword}{result} {name}({params}) #0")
    }
}

impl Printer<'_> {
    pub fn result_registers(&self, shape: &Shape) -> Option<Vec<Scalar>> {
        result_registers(shape, self.build.optimize, self.build.target)
    }

    /// The scalars of a value. A comparison is kept as one bit, which is what branches want, and
    /// the address of an element is kept with its base.
    pub fn value(&mut self, value: Value) -> Vec<Operand> {
        let operands = self.values[value.0 as usize].clone();
        match (&self.function.body.value(value).op, &operands[..]) {
            (Op::Compare(..), [bit]) => {
                let text = format!("zext i1 {} to i8", bit.text);
                vec![self.code.compute(Scalar::I8, &text)]
            }
            (Op::Element(_), [address, base]) => vec![self.code.pin(address, base)],
            _ => operands,
        }
    }

    /// The address for a load or a store, which `end_access` must follow.
    pub fn begin_access(&mut self, address: Value, shape: &Shape) -> Operand {
        let operands = &self.values[address.0 as usize];
        self.code.access = match operands.len() {
            _ if !self.build.optimize => ", align 1",
            2 => ", align 1, !tbaa !1000000",
            _ if shape.is_header => ", !tbaa !1000001",
            _ => ", align 1",
        };
        operands[0].clone()
    }

    /// `access` is the load or the store.
    pub fn end_access(&mut self, Value(access): Value, address: Value) {
        self.code.access = "";
        match &self.values[address.0 as usize][..] {
            [_, base] if self.is_quiet => {
                self.code.frame += &format!("  %k{access} = alloca ptr\n");
                self.code
                    .run(&format!("store {}, ptr %k{access}", base.typed()));
            }
            [_, base] => self.code.keep_alive(base),
            _ => {}
        }
    }

    /// Lets LLVM read that many bytes at the address before a check that could end the loop.
    pub fn vouch(&mut self, address: Value, size: u64) {
        let operands = &mut self.values[address.0 as usize];
        let call = format!(
            "call align 8 dereferenceable({size}) ptr @llvm.strip.invariant.group({})",
            operands[0].typed()
        );
        *operands = vec![self.code.compute(Scalar::Pointer, &call)];
    }

    /// Keeps alive the array of an access in the quiet loop that has just been left.
    pub fn release(&mut self, Value(access): Value) {
        let load = format!("load ptr, ptr %k{access}");
        let base = self.code.compute(Scalar::Pointer, &load);
        self.code.keep_alive(&base);
        self.code.run(&format!("store ptr undef, ptr %k{access}"));
    }

    pub fn scalars(&mut self, values: &[Value]) -> Vec<Operand> {
        values.iter().flat_map(|&value| self.value(value)).collect()
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.function.body.value(value).shape.clone()
    }
}
