//! Tells the user what a frame holds, in the report and in remarks.

use super::abi::Abi;
use super::read::Reading;
use super::shape::Shape;
use super::{describe, thread_locals};
use crate::context::Context;
use crate::report::{diagnostics, outline};
use corolith_llvm::Function;
use corolith_plan::Plan;
use corolith_report::{Allocates, Slot, SlotKind};

/// To be called once the ABI has settled the frame, and before the coroutine's own code is replaced.
pub fn tell(cx: Context, shape: &Shape, reading: &Reading, plan: &Plan, abi: &dyn Abi) {
    let described = describe::coroutine(shape, reading, plan, abi);
    described.slots.iter().for_each(|slot| remark_on(cx, shape.function, slot));
    for (call, variable) in thread_locals::kept(shape, reading, plan) {
        let message = format!(
            "the address of `{variable}` is kept across a suspend in '{}'; if another thread resumes it, that is still the first thread's",
            described.name
        );
        diagnostics::warn(cx, "ThreadLocalKept", *call, &message);
    }
    if described.allocates == Allocates::Unknown {
        outline::note_calls_of(cx, shape.function);
    }
    cx.record(|report| report.coroutines.push(described));
}

fn remark_on(cx: Context, coroutine: Function, slot: &Slot) {
    let unnamed = if slot.kind == SlotKind::Padding { "padding" } else { "a temporary" };
    let live = slot.live_ranges();
    let parts = [
        ("String", "'"),
        ("function", &coroutine.name()),
        ("String", "' keeps "),
        ("name", slot.name.as_deref().unwrap_or(unnamed)),
        ("String", " (offset="),
        ("offset", &slot.offset.to_string()),
        ("String", ", size="),
        ("size", &slot.size.to_string()),
        ("String", ", type="),
        ("type", slot.type_name.as_deref().unwrap_or("none")),
        ("String", ", suspends="),
        ("suspends", &if live.is_empty() { "none".into() } else { live.join(" ") }),
        ("String", "): "),
        ("reason", &slot.reason),
        ("place", &slot.location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default()),
    ];
    diagnostics::analysis(cx, "Slot", coroutine, None, &parts);
}
