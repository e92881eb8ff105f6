//! What a profile says about the runs of embedded frames, and what fusing them does to its counts.

use super::read::runs::{Edit, Way};
use crate::analysis::frames::{Known, known_calls};
use crate::analysis::heat;
use crate::context::Context;
use crate::ir::header::Slot;
use crate::ir::marker::Marker;
use crate::{Map, Set};
use corolith_llvm::{Call, Function};

/// Each call or transfer that resumes an embedded frame.
pub fn resumptions(function: Function) -> impl Iterator<Item = (Call, Known)> {
    let markers = Marker::Transfer.calls_in(function).into_iter();
    let transfers = markers.filter_map(|call| Some((call, Known::behind(call.operand(0))?)));
    known_calls(function, Slot::Resume).into_iter().chain(transfers).filter(|(_, frame)| frame.is_embedded())
}

/// The frames that `function` resumes only in code that has never run.
pub fn never_resumed(cx: Context, function: Function) -> Set<Known> {
    let mut has_run = Map::<Known, bool>::default();
    for (call, frame) in function.entry_count().into_iter().flat_map(|_| resumptions(function)) {
        *has_run.entry(frame).or_default() |= !heat::never_runs(cx, call.block());
    }
    has_run.into_iter().filter_map(|(frame, has_run)| (!has_run).then_some(frame)).collect()
}

/// Whether a call of `callee` has surely never run. A block's own count is too rough to tell never from once.
pub fn is_never_made(cx: Context, call: Call, callee: Function) -> bool {
    heat::is_never_called(call.function())
        || heat::is_never_called(callee) && heat::never_runs(cx, call.block())
}

/// The calls of a continuation that its fused copies take over.
pub struct TakenCalls {
    continuation: Function,
    count: u64,
}

impl TakenCalls {
    /// To be asked before any edit, while LLVM's frequencies are at hand.
    pub fn of(cx: Context, way: &Way) -> Option<TakenCalls> {
        let (slot, calls) = match &way.edit {
            Edit::Inline(slot, calls) => (*slot, &calls[..]),
            Edit::Transfer(marker, _) => (Slot::Resume, std::slice::from_ref(marker)),
            Edit::End(call, _) => (Slot::Destroy, std::slice::from_ref(call)),
            Edit::Relocate(_) => return None,
        };
        let count =
            calls.iter().try_fold(0, |sum, call| Some(cx.count_of(call.block())?.saturating_add(sum)))?;
        Some(TakenCalls { continuation: way.frame.function(slot), count })
    }

    pub fn deduct(self) {
        if let Some(count) = self.continuation.entry_count() {
            self.continuation.set_entry_count(count.saturating_sub(self.count));
        }
    }
}
