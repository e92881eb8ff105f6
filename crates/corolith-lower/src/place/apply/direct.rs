//! Turns a resume or destroy of a known frame into a call of that frame's own function.
//!
//! Assumes what [`crate::analysis::frames`] does.

use super::claims;
use crate::analysis::frames::{Known, known_calls};
use crate::analysis::stack;
use crate::analysis::tail_calls::Transfer;
use crate::context::Context;
use crate::ir::header::Slot;
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::limits::REENTRANT_STACK;
use corolith_llvm::{Call, Function};

/// Makes direct the calls that fusion has left. Returns whether there were any.
pub fn call_known_frames(cx: Context, function: Function) -> bool {
    let (is_coroutine, mut changed) = (function.attributes().has(UNSPLIT), false);
    for slot in [Slot::Resume, Slot::Destroy] {
        for (call, frame) in known_calls(function, slot) {
            // A caller may yet elide the frame if it sees the marker. After a split, none can.
            let is_wanted = slot == Slot::Resume || frame.is_embedded() || frame.is_own() || is_coroutine;
            // LLVM would make a loop of it, and the next frame's code would pass for this one's.
            let transfers_to_own_kind = call.is_must_tail() && frame.function(slot) == function;
            changed |= is_wanted && !transfers_to_own_kind && rewrite(cx, call, frame, slot);
        }
    }
    for marker in Marker::Transfer.calls_in(function) {
        let Some(next) = Known::behind(marker.operand(0)).filter(|&next| pays(next, Slot::Resume)) else {
            continue;
        };
        cx.rewrite(
            function,
            || format!("transfer directly to '{}'", next.symbol()),
            || {
                if marker.argument_attributes(0).has("nonnull") {
                    claims::header_leads_to(cx, *marker, marker.operand(0), next);
                }
                marker.set_operand(1, next.function(Slot::Resume).value());
                true
            },
        );
    }
    changed
}

/// A call of a resume function that no header holds would keep the coroutine's code in the output twice.
fn pays(frame: Known, slot: Slot) -> bool {
    slot == Slot::Destroy || frame.summary().is_some_and(|summary| summary.repeated.is_none())
}

/// [`call`], as a rewrite of its own, where it pays.
pub fn rewrite(cx: Context, marker: Call, frame: Known, slot: Slot) -> bool {
    // The trampoline reads the header, whose stores LLVM may drop before a direct call.
    let needs_header = marker.is_must_tail() && Transfer::of(cx, marker.function()) != Transfer::TailCall;
    pays(frame, slot)
        && !needs_header
        && cx.rewrite(
            marker.function(),
            || format!("call '{}' directly", frame.function(slot).name()),
            || {
                call(cx, marker, frame, slot);
                true
            },
        )
}

pub fn call(cx: Context, marker: Call, frame: Known, slot: Slot) {
    claims::header_leads_to(cx, *marker, marker.operand(0), frame);
    redirect(marker, frame, slot);
}

/// The same without a claim.
pub fn redirect(marker: Call, frame: Known, slot: Slot) {
    if frame.is_embedded() {
        marker.set_operand(0, *frame.origin);
    }
    marker.set_callee(frame.function(slot).value());
    // LLVM must not inline what fusion has left for its stack. Nor after a transfer: the callee's way of
    // suspending would become the caller's, whose summary does not say so.
    if marker.is_must_tail() || stack::bytes(frame.function(slot)) > REENTRANT_STACK {
        marker.attributes().add("noinline");
    }
}
