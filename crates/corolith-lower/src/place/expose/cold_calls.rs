//! Inlines the small functions around handles that LLVM leaves alone because a profile finds their calls cold.
//!
//! A call that runs once may make or start the coroutine that a hot loop resumes. Without a profile LLVM inlines it,
//! and the frame is in sight.
//!
//! Assumes that any definition of an inline function may be inlined, as C++ allows.

use crate::analysis::code_size::weight;
use crate::analysis::{heat, stack};
use crate::context::Context;
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::ir::tags::{PART_OF, RAMP};
use crate::limits::{COLD_CALL_SIZE, RECURSIVE_STACK};
use crate::place::counts::is_never_made;
use corolith_llvm::{Call, Function};

/// Returns whether anything changed.
pub fn inline(cx: Context, function: Function) -> bool {
    if function.entry_count().is_none() || function.attributes().has("optsize") || !cx.options().elide {
        return false;
    }
    let mut calls = function.calls();
    calls.retain(|&call| call.called_function().is_some_and(|callee| is_wanted(cx, call, callee)));
    let mut changed = false;
    for call in calls {
        let callee = call.called_function().expect("a direct call");
        let (growth, title) = (weight(callee), || format!("inline '{}' at a cold call", callee.name()));
        let has_room = growth <= cx.shared.ledger.borrow().room(true);
        if has_room && cx.rewrite(function, title, || call.inline()) {
            cx.shared.ledger.borrow_mut().growth += growth as i64;
            changed = true;
        }
    }
    changed
}

fn is_wanted(cx: Context, call: Call, callee: Function) -> bool {
    let is_plain = !call.is(UNSPLIT) && !call.is(RAMP) && !PART_OF.is_on(callee.attributes());
    let is_free = !call.is("noinline") && !call.has_bundles() && callee != call.function();
    if callee.is_declaration() || !is_plain || !is_free || !callee.has_at_most(COLD_CALL_SIZE) {
        return false;
    }
    let matters = |inner: Call| match Marker::of(inner.value()) {
        // Most calls of a destructor are on ways that only an exception takes.
        Some(Marker::Destroy) => !heat::never_runs(cx, call.block()),
        Some(Marker::Resume | Marker::Frame) => true,
        _ => inner.is(RAMP),
    };
    callee.calls().into_iter().any(matters)
        && !is_never_made(cx, call, callee)
        && stack::bytes(callee) <= RECURSIVE_STACK
        && cx.can_inline(call.function(), callee)
}
