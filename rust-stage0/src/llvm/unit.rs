//! Splits a program into units, which LLVM compiles side by side, and prints each as text.
//!
//! Entries go in the order of their symbols, and the split depends on the program alone.

use super::debug;
use super::function::print_entry;
use super::globals::{Globals, global_name};
use super::printer::{ALIAS_RECORDS, Target};
use crate::abi::entries::Entry;
use crate::base::Name;
use crate::specialize::op::FuncId;

/// LLVM's passes for an optimised unit. `lower::inline` has done the work across functions.
pub const PIPELINE: &str = "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,\
jump-threading,correlated-propagation,simplifycfg,\
loop-mssa(loop-rotate,licm,simple-loop-unswitch),gvn,early-cse<memssa>,loop(indvars),loop-vectorize,\
instcombine<no-verify-fixpoint>,simplifycfg)";

/// The costs at which a unit ends: between modules, and anywhere.
const FULL: usize = 3000;
const OVERFULL: usize = 10000;
/// LLVM's optimiser is not linear, so a function of a higher cost goes without.
const LARGEST_OPTIMISED: usize = 20000;

pub const HEADER: &str = "\
source_filename = \"llrl\"
target datalayout = \"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128\"
target triple = \"x86_64-unknown-linux-gnu\"

%node = type {i64, i64, ptr, ptr}

";

#[derive(Debug)]
pub struct Unit {
    pub name: String,
    pub ir: String,
    pub optimize: bool,
}

fn module_of(symbol: &str) -> &str {
    symbol.split(':').next().unwrap_or(symbol)
}

fn partition(target: &Target, entries: &[Entry]) -> Vec<(Vec<Entry>, bool)> {
    let mut groups = Vec::new();
    let mut current = Vec::new();
    let mut total = 0;
    let mut previous = "";
    for &entry in entries {
        let function = target.lowered.function(entry.id);
        let cost = if target.entries.forwards(entry) {
            1
        } else {
            function.body.cost()
        };
        if cost > LARGEST_OPTIMISED {
            groups.push((vec![entry], false));
            continue;
        }
        let module = module_of(&function.symbol);
        if total >= if module == previous { OVERFULL } else { FULL } {
            groups.push((std::mem::take(&mut current), target.optimize));
            total = 0;
        }
        current.push(entry);
        total += cost;
        previous = module;
    }
    groups.push((current, target.optimize));
    groups
}

fn main_function(root: &str) -> String {
    format!(
        "define i32 @main(i32 %0, ptr %1) #0 {{\nb0:\n  \
         %2 = call i32 @llrt_start(i32 %0, ptr %1, ptr {})\n  ret i32 %2\n}}\n\n\
         declare i32 @llrt_start(i32, ptr, ptr)\n",
        global_name(root)
    )
}

/// Gives the text, and the C functions that it names. The unit that has `root` also gets `main`.
pub fn print_unit(target: &Target, entries: &[Entry], root: Option<FuncId>) -> (String, Vec<Name>) {
    let mut globals = Globals::default();
    for entry in entries {
        globals.introduce(&entry.symbol(target.lowered));
    }
    let mut main = String::new();
    if let Some(root) = root.filter(|&root| entries.contains(&Entry::direct(root))) {
        globals.introduce("main");
        globals.introduce("llrt_start");
        main = main_function(&target.lowered.function(root).symbol);
    }
    let mut functions = String::new();
    let mut records = String::new();
    for (index, &entry) in entries.iter().enumerate() {
        let scope = debug::FIRST_SCOPE + index;
        functions += &print_entry(target, &mut globals, entry, scope);
        if target.debug_info {
            let function = target.lowered.function(entry.id);
            records += &debug::function_record(target.program, function, scope);
        }
    }
    let listed = if target.optimize && !main.is_empty() {
        debug::users_modules(target.program)
    } else {
        Vec::new()
    };
    let unit_records = if target.debug_info {
        debug::unit_records(&listed, target.program)
    } else {
        String::new()
    };
    let text = [
        HEADER,
        &globals.constants,
        "\n",
        &functions,
        &main,
        &globals.declarations,
        "\nattributes #0 = { nounwind uwtable \"probe-stack\"=\"inline-asm\"",
        // By this gdb knows a prologue, after which it can show the parameters.
        if globals.records.is_empty() {
            ""
        } else {
            " \"frame-pointer\"=\"all\""
        },
        " }\n",
        if target.optimize { ALIAS_RECORDS } else { "" },
        &unit_records,
        &records,
        &globals.records,
    ];
    (text.concat(), globals.c_symbols)
}

pub fn program_units(target: &Target, entries: &[Entry], root: FuncId) -> Vec<Unit> {
    let unit = |(index, (entries, optimize)): (usize, (Vec<Entry>, bool))| Unit {
        name: format!("unit-{}", index + 1),
        ir: print_unit(target, &entries, Some(root)).0,
        optimize,
    };
    let groups = partition(target, entries);
    groups.into_iter().enumerate().map(unit).collect()
}
