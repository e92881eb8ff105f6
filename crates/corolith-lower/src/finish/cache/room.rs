//! Estimates how much code the cache may add before a module has twice the code that stock LLVM gives it.

use crate::Set;
use crate::analysis::code_size::weight;
use crate::analysis::frames::Site;
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::header::Slot;
use crate::ir::marker::Marker;
use crate::limits::{COLD_SIZE_WITH_CACHE, HOT_SIZE_WITH_CACHE};
use corolith_llvm::{Function, Instruction, Module, Value};

/// The functions that will be in the output.
pub fn live_functions(module: Module) -> Set<Function> {
    let is_root = |function: &Function| {
        !function.is_internal() && !function.is_link_once() || function.value().is_used_by_constant()
    };
    closure(module.functions().into_iter().filter(is_root), |function| {
        function.instructions().flat_map(lasting_operands).filter_map(Value::as_function)
    })
}

/// Markers go, but that of a frame leaves its destroy function in the header.
fn lasting_operands(instruction: Instruction) -> Vec<Value> {
    match (Marker::of(*instruction), instruction.as_call()) {
        (Some(Marker::Frame), Some(call)) => vec![Site(call).functions()[Slot::Destroy as usize]],
        (Some(_), _) => Vec::new(),
        (None, _) => instruction.operands().collect(),
    }
}

/// The weight that a module with these functions may still gain.
pub fn left(cx: Context, live: &Set<Function>, is_hot: bool) -> u64 {
    let present = live.iter().copied().map(weight).sum::<u64>() as i64;
    let ledger = cx.shared.ledger.borrow();
    let stock = present - ledger.growth.max(0) - ledger.helpers;
    let percent = if is_hot { HOT_SIZE_WITH_CACHE } else { COLD_SIZE_WITH_CACHE };
    (stock * percent / 100 - present).max(0) as u64
}
