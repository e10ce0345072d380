//! Splits a program into units, which LLVM compiles side by side, and prints each as text. The twin
//! has the reasons.

use super::debug;
use super::function::print_entry;
use super::globals::{Globals, global_name};
use super::printer::{ALIAS_RECORDS, Build};
use super::switch::is_too_wide;
use crate::abi::entries::Entry;
use crate::base::Name;
use crate::base::hash::stable_hash;
use crate::layout::targets::Target;
use crate::lower::ir::Body;
use crate::specialize::op::FuncId;

/// LLVM's passes for an optimised unit. `lower::inline` has done the work across functions.
pub const PIPELINE: &str = "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,\
jump-threading,correlated-propagation,simplifycfg,\
loop-mssa(loop-rotate,licm,simple-loop-unswitch),gvn,early-cse<memssa>,jump-threading,\
loop(indvars),loop-vectorize,slp-vectorizer,instcombine<no-verify-fixpoint>,\
simplifycfg<switch-to-lookup>)";

const LEAST_COST: usize = 1200;
const FURTHER_COST: u64 = 1000;
const GREATEST_COST: usize = 6000;
const LARGEST_OPTIMISED: usize = 20000;

pub fn unit_header(target: &Target) -> String {
    format!(
        "source_filename = \"llrl\"\ntarget datalayout = \"{}\"\ntarget triple = \"{}\"\n\n\
         %node = type {{i64, i64, ptr, ptr}}\n\n",
        target.data_layout, target.triple
    )
}

#[derive(Debug)]
pub struct Unit {
    pub name: String,
    pub ir: String,
    pub optimize: bool,
}

fn cost_for_llvm(body: &Body) -> usize {
    body.cost() + usize::from(is_too_wide(body)) * LARGEST_OPTIMISED
}

fn partition(build: &Build, entries: &[Entry]) -> Vec<(Vec<Entry>, bool)> {
    let (mut shares, mut current, mut total) = (Vec::new(), Vec::new(), 0);
    for &entry in entries {
        let body = &build.lowered.function(entry.id).body;
        let forwards = build.entries.forwards(entry);
        let cost = if forwards { 1 } else { cost_for_llvm(body) };
        if cost > LARGEST_OPTIMISED {
            shares.push((vec![entry], false));
            continue;
        }
        current.push(entry);
        total += cost;
        let lot = stable_hash(entry.symbol(build.lowered).as_bytes()) % FURTHER_COST;
        if total >= GREATEST_COST || (total >= LEAST_COST && lot < cost as u64) {
            shares.push((std::mem::take(&mut current), build.optimize));
            total = 0;
        }
    }
    if !current.is_empty() {
        shares.push((current, build.optimize));
    }
    shares
}

fn main_function(root: &str) -> String {
    format!(
        "define i32 @main(i32 %0, ptr %1) #0 {{\nb0:\n  \
         %2 = call i32 @llrt_start(i32 %0, ptr %1, ptr {})\n  ret i32 %2\n}}\n\n\
         declare i32 @llrt_start(i32, ptr, ptr)\n",
        global_name(root)
    )
}

pub fn print_unit(build: &Build, entries: &[Entry], root: Option<FuncId>) -> (String, Vec<Name>) {
    let mut globals = Globals::default();
    for entry in entries {
        globals.introduce(&entry.symbol(build.lowered));
    }
    let mut main = String::new();
    if let Some(root) = root.filter(|&root| entries.contains(&Entry::direct(root))) {
        globals.introduce("main");
        globals.introduce("llrt_start");
        main = main_function(&build.lowered.function(root).symbol);
    }
    let (mut functions, mut records) = (String::new(), String::new());
    for (index, &entry) in entries.iter().enumerate() {
        let scope = debug::FIRST_SCOPE + index;
        functions += &print_entry(build, &mut globals, entry, scope);
        if build.debug_info {
            let function = build.lowered.function(entry.id);
            records += &debug::function_record(build.program, function, scope);
        }
    }
    if build.debug_info {
        let has_list = build.optimize && !main.is_empty();
        let listed = has_list.then(|| debug::users_modules(build.program));
        records = debug::unit_records(&listed.unwrap_or_default(), build.program) + &records;
    }
    let frame_pointers = (!globals.records.is_empty()).then_some(" \"frame-pointer\"=\"all\"");
    let text = [
        &*unit_header(build.target),
        &globals.constants,
        "\n",
        &functions,
        &main,
        &globals.declarations,
        "\nattributes #0 = { nounwind uwtable \"probe-stack\"=\"inline-asm\"",
        frame_pointers.unwrap_or_default(),
        " }\n",
        if build.optimize { ALIAS_RECORDS } else { "" },
        &records,
        &globals.records,
    ];
    (text.concat(), globals.c_symbols)
}

pub fn program_units(build: &Build, entries: &[Entry], root: FuncId) -> Vec<Unit> {
    let unit = |(index, (entries, optimize)): (usize, (Vec<Entry>, bool))| Unit {
        name: format!("unit-{}", index + 1),
        ir: print_unit(build, &entries, Some(root)).0,
        optimize,
    };
    let groups = partition(build, entries);
    groups.into_iter().enumerate().map(unit).collect()
}
