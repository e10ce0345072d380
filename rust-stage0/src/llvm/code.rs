//! Prints instructions. The twin has the reasons.

use super::globals::Globals;
use super::names::{result_type, scalar_list, scalar_type};
use crate::abi::convention::STACK_MARGIN;
use crate::base::Name;
use crate::layout::shape::{Part, Scalar, round_up};
use crate::specialize::op::Routine;

#[derive(Clone, Debug)]
pub struct Operand {
    pub scalar: Scalar,
    pub text: Name,
}

pub struct Code<'a> {
    pub globals: &'a mut Globals,
    pub frame: String,
    pub text: String,
    /// What ends each instruction: its debug location, if any.
    pub location: String,
    register_count: u32,
    slot_count: u32,
}

impl Operand {
    pub fn new(scalar: Scalar, text: impl Into<Name>) -> Self {
        let text = text.into();
        Self { scalar, text }
    }

    pub fn constant(scalar: Scalar, bits: u64) -> Self {
        match scalar {
            Scalar::Pointer => Self::new(scalar, "null"),
            Scalar::F32 | Scalar::F64 => Self::new(scalar, format!("0x{bits:016x}")),
            _ => Self::new(scalar, bits.to_string()),
        }
    }

    pub fn typed(&self) -> String {
        [scalar_type(self.scalar), " ", &self.text].concat()
    }
}

pub fn operand_list(operands: &[Operand]) -> String {
    Vec::from_iter(operands.iter().map(Operand::typed)).join(", ")
}

/// What LLVM may assume of a routine's result, and of its call. The twin says why each holds.
fn routine_attributes(routine: Routine) -> (&'static str, &'static str) {
    match routine {
        Routine::Alloc => (
            "noalias nonnull ",
            "allockind(\"alloc,uninitialized\") allocsize(0) \"alloc-family\"=\"llrt\" \
             memory(read, inaccessiblemem: readwrite)",
        ),
        Routine::AllocArray | Routine::AllocPlainArray => {
            ("noalias ", "memory(read, inaccessiblemem: readwrite)")
        }
        Routine::PanicAt => ("", "cold noreturn"),
        Routine::StringEq | Routine::StringCmp => ("", "memory(read)"),
        Routine::StringConcat | Routine::StringGenid => ("", ""),
    }
}

impl<'a> Code<'a> {
    pub fn new(globals: &'a mut Globals) -> Self {
        Self {
            globals,
            frame: String::new(),
            text: String::new(),
            location: String::new(),
            register_count: 0,
            slot_count: 0,
        }
    }

    pub fn register(&mut self, scalar: Scalar) -> Operand {
        self.register_count += 1;
        Operand::new(scalar, format!("%{}", self.register_count - 1))
    }

    pub fn run(&mut self, instruction: &str) {
        self.text.extend(["  ", instruction, &self.location, "\n"]);
    }

    pub fn compute(&mut self, scalar: Scalar, instruction: &str) -> Operand {
        let result = self.register(scalar);
        self.run(&[&result.text, " = ", instruction].concat());
        result
    }

    pub fn call(&mut self, keywords: &str, scalars: &[Scalar], rest: &str) -> Vec<Operand> {
        let ty = result_type(scalars);
        let instruction = format!("{keywords}{ty} {rest}");
        let Some(&first) = scalars.first() else {
            self.run(&instruction);
            return Vec::new();
        };
        let whole = self.compute(first, &instruction);
        if scalars.len() == 1 {
            return vec![whole];
        }
        let extraction = format!("extractvalue {ty} {}", whole.text);
        let field = |(index, &scalar)| self.compute(scalar, &format!("{extraction}, {index}"));
        scalars.iter().enumerate().map(field).collect()
    }

    pub fn call_routine(
        &mut self,
        routine: Routine,
        results: &[Scalar],
        args: &[Operand],
    ) -> Vec<Operand> {
        let symbol = routine.symbol();
        if self.globals.introduce(symbol) {
            let params = scalar_list(&Vec::from_iter(args.iter().map(|arg| arg.scalar)));
            let result = result_type(results);
            let (before, after) = routine_attributes(routine);
            self.globals.declarations +=
                &format!("declare {before}{result} @{symbol}({params}) nounwind {after}\n");
        }
        let rest = format!("@{symbol}({})", operand_list(args));
        self.call("call ", results, &rest)
    }

    pub fn cast(&mut self, instruction: &str, operand: &Operand, to: Scalar) -> Operand {
        let text = format!("{instruction} {} to {}", operand.typed(), scalar_type(to));
        self.compute(to, &text)
    }

    pub fn convert(&mut self, operand: &Operand, to: Scalar) -> Operand {
        let from = operand.scalar;
        if from == to {
            operand.clone()
        } else if from.is_float() {
            let bits = self.cast("bitcast", operand, Scalar::integer(from.size()));
            self.convert(&bits, to)
        } else if to.is_float() {
            let bits = self.convert(operand, Scalar::integer(to.size()));
            self.cast("bitcast", &bits, to)
        } else if from == Scalar::Pointer {
            self.cast("ptrtoint", operand, to)
        } else if to == Scalar::Pointer {
            self.cast("inttoptr", operand, to)
        } else if from.size() < to.size() {
            self.cast("zext", operand, to)
        } else {
            self.cast("trunc", operand, to)
        }
    }

    pub fn slot(&mut self, size: u64) -> Operand {
        self.slot_count += 1;
        let name = format!("%s{}", self.slot_count);
        self.frame += &format!("  {name} = alloca [{size} x i8], align 8\n");
        Operand::new(Scalar::Pointer, name)
    }

    pub fn allocate(&mut self, size: u64) -> Operand {
        let size = Operand::constant(Scalar::I64, round_up(size.max(1), 16));
        self.call_routine(Routine::Alloc, &[Scalar::Pointer], &[size])
            .remove(0)
    }

    pub fn offset(&mut self, address: &Operand, offset: u64) -> Operand {
        if offset == 0 {
            return address.clone();
        }
        let text = format!("getelementptr i8, {}, i64 {offset}", address.typed());
        self.compute(Scalar::Pointer, &text)
    }

    pub fn keep_alive(&mut self, base: &Operand) {
        let call = format!("call void asm sideeffect \"\", \"r\"({})", base.typed());
        self.run(&(call + " nounwind willreturn memory(inaccessiblemem: readwrite)"));
    }

    pub fn pin(&mut self, operands: &[Operand]) -> Operand {
        let call = format!("call ptr asm \"\", \"=r,0,r\"({})", operand_list(operands));
        let text = call + " nounwind willreturn memory(none)";
        self.compute(Scalar::Pointer, &text)
    }

    pub fn probe_stack(&mut self) {
        let callee = "preserve_allcc void @llrt_touch_margin()";
        if self.globals.introduce("llrt_touch_margin") {
            self.globals.declarations += &format!(
                "define internal {callee} noinline optnone nounwind uwtable {{\n  \
                 %margin = alloca [{STACK_MARGIN} x i8]\n  \
                 load volatile i8, ptr %margin\n  ret void\n}}\n"
            );
        }
        self.run(&format!("call {callee}"));
    }

    pub fn wipe_stack(&mut self) {
        let callee = "preserve_allcc void @llrt_wipe_stack()";
        if self.globals.introduce("llrt_wipe_stack") {
            self.globals.declarations += &format!(
                "declare dso_local {callee} nounwind memory(read, inaccessiblemem: readwrite)\n"
            );
        }
        self.run(&format!("call {callee}"));
    }

    pub fn load(&mut self, scalar: Scalar, address: &Operand, at: u64, suffix: &str) -> Operand {
        let (ty, at) = (scalar_type(scalar), self.offset(address, at).typed());
        self.compute(scalar, &format!("load {ty}, {at}{suffix}"))
    }

    pub fn load_parts(&mut self, parts: &[Part], address: &Operand) -> Vec<Operand> {
        let load = |part: &Part| self.load(part.scalar, address, part.offset, "");
        parts.iter().map(load).collect()
    }

    pub fn store(&mut self, value: &Operand, address: &Operand, offset: u64, suffix: &str) {
        let at = self.offset(address, offset).typed();
        self.run(&format!("store {}, {at}{suffix}", value.typed()));
    }

    pub fn clear_pointer(&mut self, slot: &Operand, offset: u64) {
        let at = self.offset(slot, offset).typed();
        self.run(&format!("store volatile ptr null, {at}"));
    }
}
