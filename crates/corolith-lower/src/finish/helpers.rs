//! Inlines the *helpers* of hot coroutines: the functions that LLVM has left as calls on their usual ways.
//!
//! LLVM's inliner takes such a call for one that runs once, as the loop around it is in another coroutine. In a
//! library with a large `await_suspend`, these calls are most of what an await costs. It comes after all fusion,
//! which gains more from the same code.
//!
//! Assumes that any definition of an inline function may be inlined, as C++ allows.

use crate::analysis::code_size::weight;
use crate::analysis::effects::can_be_copied;
use crate::analysis::paths::usual_blocks;
use crate::analysis::{heat, stack};
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::tags::{PART_OF, RAMP, REPEATED};
use crate::limits::{HELPER_DEPTH, HELPER_SIZE, RECURSIVE_STACK};
use crate::{Map, Set};
use corolith_llvm::{Call, Function, Module, Opcode};

/// Tags a coroutine before its split, while its callers are in sight. Its parts inherit that.
pub fn note_heat(cx: Context, coroutine: Function) {
    cx.invalidate(coroutine);
    if cx.options().fuse && !coroutine.attributes().has("optsize") && heat::is_repeated(cx, coroutine) {
        coroutine.attributes().add(REPEATED);
    }
}

pub fn inline(cx: Context, module: Module) {
    let is_hot =
        |part: &Function| part.attributes().has(REPEATED) && part.is_used() && !part.is_declaration();
    let mut parts: Set<_> = module.functions().into_iter().filter(is_hot).collect();
    let most_stack: Map<_, _> =
        parts.iter().map(|&part| (part, stack::bytes(part) + RECURSIVE_STACK)).collect();
    let mut changed = Set::default();
    for _ in 0..HELPER_DEPTH {
        let mut calls: Vec<_> = parts.iter().flat_map(|&part| usual_calls(cx, part)).collect();
        calls.sort_by_cached_key(|&(_, helper)| weight(helper));
        parts.clear();
        for (call, helper) in calls {
            let (part, growth) = (call.function(), weight(helper));
            let has_room = growth <= cx.shared.ledger.borrow().room_for_helpers()
                && stack::bytes(part) + stack::bytes(helper) <= most_stack[&part];
            let title = || format!("inline the helper '{}'", helper.name());
            if has_room && cx.rewrite(part, title, || call.inline()) {
                cx.shared.ledger.borrow_mut().helpers += growth as i64;
                changed.insert(part);
                parts.insert(part);
            }
        }
    }
    changed.into_iter().for_each(|part| cx.simplify(part));
}

/// The calls of helpers on the ways through `part` that return, each with its helper.
fn usual_calls(cx: Context, part: Function) -> Vec<(Call, Function)> {
    cx.invalidate(part);
    let usual = usual_blocks(part);
    let exits = usual.iter().copied().filter(|block| block.terminator().opcode() == Opcode::Return);
    let returning = closure(exits, |block| block.predecessors().filter(|earlier| usual.contains(earlier)));
    let is_usual = |call: &Call| returning.contains(&call.block()) && !heat::never_runs(cx, call.block());
    part.calls().into_iter().filter(is_usual).filter_map(|call| Some((call, helper_of(cx, call)?))).collect()
}

fn helper_of(cx: Context, call: Call) -> Option<Function> {
    let callee = call.called_function().filter(|callee| callee.has_at_most(HELPER_SIZE))?;
    let is_plain = !call.is(RAMP) && !PART_OF.is_on(callee.attributes()) && !call.is_must_tail();
    let is_free =
        !call.is("noinline") && !call.is("cold") && !call.has_bundles() && callee != call.function();
    let may_repeat = || can_be_copied(callee) && !callee.calls().iter().any(|inner| inner.is("noduplicate"));
    (is_plain && is_free && may_repeat() && cx.can_inline(call.function(), callee)).then_some(callee)
}
