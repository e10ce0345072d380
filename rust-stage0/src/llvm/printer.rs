//! The state of printing one entry. The twin describes the fields.

use super::code::{Code, Operand, operand_list};
use super::globals::global_name;
use super::names::{convention_keyword, result_type, scalar_list};
use crate::abi::convention::{entry_scalars, result_registers};
use crate::abi::entries::{Entries, Entry};
use crate::layout::shape::{Scalar, Shape};
use crate::layout::targets::Target;
use crate::lower::ir::{Function, Lowered, Value};
use crate::model::program::Program;
use crate::specialize::op::{Annotation, FuncId, Op};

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
    pub values: Vec<Vec<Operand>>,
    pub out: Option<Operand>,
    pub pops: bool,
    pub scratch_size: u64,
    pub has_stale_pointers: bool,
    pub scope: usize,
    pub scopes: std::collections::HashMap<u32, usize>,
    pub parameter_count: usize,
    pub incoming: Vec<Vec<(usize, Vec<Operand>)>>,
}

impl Build<'_> {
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

    pub fn operand(&mut self, value: Value) -> Operand {
        let operand = &self.values[value.0 as usize][0];
        if !matches!(self.function.body.value(value).op, Op::Compare(..)) {
            return operand.clone();
        }
        let text = format!("zext i1 {} to i8", operand.text);
        self.code.compute(Scalar::I8, &text)
    }

    pub fn operands(&mut self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    pub fn access_suffix(&self, address: Value) -> &'static str {
        match self.function.body.value(address).op {
            Op::Element(_) if self.build.optimize => ", align 1, !tbaa !1000000",
            Op::Annotate(Annotation::Header) => ", !tbaa !1000001",
            _ => ", align 1",
        }
    }
}
