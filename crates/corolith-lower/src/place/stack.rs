//! How much native stack elision and fusion may add to a function.
//!
//! Assumes that a function can be on the stack twice only by a cycle of calls or through unknown code, and
//! that the C library calls nothing back. A wrong answer costs stack, and no more.

use crate::analysis::frames::Known;
use crate::analysis::paths::first_call_reaches;
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::header::Slot;
use crate::ir::intrinsic::{is_await, wrapper_of};
use crate::ir::marker::Marker;
use crate::ir::runtime;
use corolith_llvm::{Call, Function, Instruction, Opcode};

/// The most bytes of frames on the stack of a function that may call itself, directly or through unknown code.
const RECURSIVE_BUDGET: u64 = 2 << 10;
/// How many functions are searched for a way back to the caller.
const SEARCH_LIMIT: usize = 256;

fn bytes(function: Function, counts: impl Fn(&Instruction) -> bool) -> u64 {
    let allocas = function.entry().instructions().filter(|alloca| alloca.opcode() == Opcode::Alloca);
    allocas.filter(counts).filter_map(Instruction::allocated_size).sum()
}

/// On a function: the bytes of all frames that have been embedded in it.
pub const GRANTED: &str = "corolith-granted";

fn granted(function: Function) -> u64 {
    function.attributes().text(GRANTED).and_then(|bytes| bytes.parse().ok()).unwrap_or(0)
}

pub fn grant(function: Function, size: u64) {
    function.attributes().set_text(GRANTED, &(granted(function) + size).to_string());
}

/// A frame that has been broken up is no longer known as one, but its pieces may still take stack.
fn embedded_bytes(function: Function) -> u64 {
    let whole = bytes(function, |alloca| Known::at(**alloca).is_some());
    whole.max(granted(function).min(bytes(function, |_| true)))
}

/// The bytes of frames that `function` can still take.
pub fn left(cx: Context, function: Function) -> u64 {
    let most = cx.options().stack_budget;
    let budget = if is_recursive(cx, function) { most.min(RECURSIVE_BUDGET) } else { most };
    budget.saturating_sub(embedded_bytes(function))
}

/// Whether inlining `function` could be too much for a recursive caller.
pub fn is_heavy(function: Function) -> bool {
    !function.is_declaration() && bytes(function, |_| true) > RECURSIVE_BUDGET
}

/// Keeps what a function was granted from being inlined into one that would not have been.
pub fn confine(function: Function) {
    if embedded_bytes(function) > RECURSIVE_BUDGET && !function.attributes().has("alwaysinline") {
        function.attributes().add("noinline");
    }
}

fn is_recursive(cx: Context, function: Function) -> bool {
    // A call of something unknown may lead anywhere, so it counts as leading back.
    let through = |call: Call, slot: Slot| {
        Known::behind(call.operand(0)).map_or(function, |frame| frame.function(slot))
    };
    let is_in_another_file = |call: Call, callee: Function| {
        let is_known = || {
            callee.is_intrinsic()
                || Marker::of(call.value()).is_some()
                || runtime::comes_back(*call)
                || cx.is_library_function(function, callee)
        };
        callee.is_declaration() && !is_known()
    };
    let target = |call: Call| match Marker::of(call.value()) {
        Some(Marker::Resume) if !call.is_must_tail() => Some(through(call, Slot::Resume)),
        // In a ramp, a transfer is an ordinary call.
        Some(Marker::Transfer) if first_call_reaches(*call) => Some(through(call, Slot::Resume)),
        _ if is_await(*call) => Some(wrapper_of(call)),
        Some(Marker::Destroy) => Some(through(call, Slot::Destroy)),
        _ => match call.called_function() {
            Some(callee) if !is_in_another_file(call, callee) => Some(callee),
            _ => (!call.callee().is_inline_assembly()).then_some(function),
        },
    };
    let mut searched = 0;
    let mut callees = |caller: Function| {
        searched += 1;
        if searched > SEARCH_LIMIT {
            // What has not been searched may lead back.
            return vec![function];
        }
        let calls = caller.calls();
        calls.into_iter().filter_map(target).filter(|callee| !callee.is_declaration()).collect::<Vec<_>>()
    };
    !function.attributes().has("norecurse") && closure(callees(function), &mut callees).contains(&function)
}
