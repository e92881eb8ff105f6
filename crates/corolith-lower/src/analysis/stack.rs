//! How much native stack a function may gain.
//!
//! Assumes that a function can be on the stack twice only by a cycle of calls or through unknown code, and
//! that the C library calls nothing back, but for `qsort`. A wrong answer costs stack, and no more.

use super::frames::Known;
use super::paths::first_call_blocks;
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::header::Slot;
use crate::ir::intrinsic::{UNSPLIT, is_await, wrapper_of};
use crate::ir::marker::Marker;
use crate::ir::runtime;
use crate::ir::tags::HOLDINGS;
use crate::limits::{RECURSIVE_STACK, REENTRANT_STACK, SEARCHED_FUNCTIONS};
use corolith_llvm::{Call, Function, Instruction, Opcode};
use std::cell::LazyCell;

fn allocas(function: Function) -> impl Iterator<Item = Instruction> {
    let entry = function.blocks().take(1).flat_map(|entry| entry.instructions());
    entry.filter(|alloca| alloca.opcode() == Opcode::Alloca)
}

/// What the stack is aligned to without padding, on the usual targets.
pub const ALIGNMENT: u64 = 16;

/// The bytes of all its locals, with the padding that those of a larger alignment may need.
pub fn bytes(function: Function) -> u64 {
    let padded =
        |local: Instruction| Some(local.allocated_size()? + local.alignment().saturating_sub(ALIGNMENT));
    allocas(function).filter_map(padded).sum()
}

/// The bytes that elision and fusion have added. A frame that has been broken up is no longer known as one,
/// but its pieces may still take stack.
pub fn gained(function: Function) -> u64 {
    match HOLDINGS.get(function.attributes()) {
        Some(holdings) => holdings.stack.min(bytes(function)),
        None => allocas(function)
            .filter(|alloca| Known::at(**alloca).is_some())
            .filter_map(Instruction::allocated_size)
            .sum(),
    }
}

/// The bytes that `function` can still gain.
pub fn left(cx: Context, function: Function) -> u64 {
    room_for(cx, function, u64::MAX)
}

/// The same, except that any answer of at least `wanted` will do.
pub fn room_for(cx: Context, function: Function, wanted: u64) -> u64 {
    let gained = gained(function);
    let budget =
        if wanted.saturating_add(gained) <= RECURSIVE_STACK { RECURSIVE_STACK } else { budget(cx, function) };
    budget.min(cx.options().stack_budget).saturating_sub(gained)
}

/// The bytes that `function` may gain in all, whatever the option `stack-budget` says.
pub fn budget(cx: Context, function: Function) -> u64 {
    // Of a coroutine, that speaks only of the first call.
    if function.attributes().has("norecurse") && !function.attributes().has(UNSPLIT) {
        return u64::MAX;
    }
    let (mut searched, mut calls_unknown) = (0, false);
    let mut callees = |caller: Function| {
        searched += 1;
        let targets = if searched > SEARCHED_FUNCTIONS { vec![None] } else { targets(cx, function, caller) };
        calls_unknown |= targets.contains(&None);
        targets.into_iter().flatten()
    };
    match closure(callees(function), &mut callees).contains(&function) {
        true => RECURSIVE_STACK,
        false if calls_unknown => REENTRANT_STACK,
        false => u64::MAX,
    }
}

/// The bodies that run on top of `caller`. `None` stands for unknown code.
fn targets(cx: Context, root: Function, caller: Function) -> Vec<Option<Function>> {
    let through = |call: Call, slot: Slot| Known::behind(call.operand(0)).map(|frame| frame.function(slot));
    let first_call = LazyCell::new(|| first_call_blocks(caller));
    let target = |call: Call| match (Marker::of(call.value()), call.called_function()) {
        (Some(Marker::Resume), _) if !call.is_must_tail() || caller != root => {
            Some(through(call, Slot::Resume))
        }
        // In a ramp, a transfer is an ordinary call.
        (Some(Marker::Transfer), _) if first_call.contains(&call.block()) => {
            Some(through(call, Slot::Resume))
        }
        (Some(Marker::Destroy), _) => Some(through(call, Slot::Destroy)),
        (Some(_), _) => None,
        _ if is_await(*call) => Some(Some(wrapper_of(call))),
        (_, Some(callee)) if callee.is_interposable() || callee.name_is_among(&["qsort"]) => Some(None),
        (_, Some(callee)) if !callee.is_declaration() => Some(Some(callee)),
        (_, Some(callee)) => {
            let is_known =
                callee.is_intrinsic() || runtime::comes_back(*call) || cx.is_library_function(root, callee);
            (!is_known).then_some(None)
        }
        (_, None) => (!call.callee().is_inline_assembly()).then_some(None),
    };
    caller.calls().into_iter().filter_map(target).collect()
}
