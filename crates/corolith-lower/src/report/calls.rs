//! Remarks on the calls of coroutines.
//!
//! A frame that stays on the heap may yet be elided once its creator is inlined, so the obstacle
//! is only noted on the call, and reported when inlining is over.

use super::obstacle::Obstacle;
use super::{diagnostics, outline, source};
use crate::analysis::frames::{Known, Site, symbol_of};
use crate::context::Context;
use crate::ir::marker::Marker;
use crate::ir::memory::{SCOPE_START, calls};
use crate::ir::tags::{RAMP, REFUSAL, is_noinline};
use corolith_llvm::{Call, Instruction, demangle};
use corolith_place::Reason;
use corolith_report::Outcome;

pub fn elided(cx: Context, site: Site) {
    let (caller, size) = (site.0.function(), site.extent().size.to_string());
    let parts = [
        ("String", "'"),
        ("callee", &site.symbol()),
        ("String", "' elided in '"),
        ("caller", &caller.name()),
        ("String", "' ("),
        ("bytes", &size),
        ("String", " bytes)"),
    ];
    diagnostics::passed(cx, "Elided", caller, Some(*site.0), &parts);
    cx.record(|report| report.calls.push(call_at(*site.0, &site.symbol(), Outcome::Embedded, None)));
}

/// Reports that the code of an embedded frame is now its caller's.
pub fn fused(cx: Context, frame: Known, has_detour: bool) {
    let (caller, callee) = (frame.origin.function(), frame.symbol());
    let place = call_of(frame);
    let parts = [
        ("String", "'"),
        ("callee", &callee),
        ("String", "' fused into '"),
        ("caller", &caller.name()),
        ("String", if has_detour { "', but for code that needs the caller to be suspended" } else { "'" }),
    ];
    diagnostics::passed(cx, "Fused", caller, Some(place), &parts);
    cx.record(|report| {
        let embedded = call_at(place, &callee, Outcome::Embedded, None);
        report
            .calls
            .iter_mut()
            .rfind(|call| call.identity() == embedded.identity())
            .into_iter()
            .for_each(|call| call.outcome = Outcome::Fused);
    });
}

/// Reports that the code of an embedded frame stays out of its caller.
pub fn not_fused(cx: Context, frame: Known, obstacle: Obstacle) {
    let (caller, callee) = (frame.origin.function(), frame.symbol());
    let parts = [
        ("String", "'"),
        ("callee", &callee),
        ("String", "' stays a call in '"),
        ("caller", &caller.name()),
        ("String", "': "),
        ("reason", obstacle.explanation()),
    ];
    diagnostics::missed(cx, "NotFused", caller, Some(call_of(frame)), &parts);
}

/// The scope of an embedded frame starts where the call was.
fn call_of(frame: Known) -> Instruction {
    frame.origin.users().find(|&user| calls(user, SCOPE_START)).unwrap_or(frame.origin)
}

fn call_at(
    place: Instruction,
    callee: &str,
    outcome: Outcome,
    reason: Option<&str>,
) -> corolith_report::Call {
    let (callee, (caller, mut inlined_from)) = (demangle(callee), outline::callers(place));
    // The marker of a frame comes from its own ramp.
    inlined_from.remove(&callee);
    let (location, reason) = (source::location(place), reason.map(String::from));
    corolith_report::Call { callee, caller, location, outcome, reason, inlined_from }
}

/// `cause` is the instruction that stands in the way, if one does.
pub fn note_obstacle(call: Call, obstacle: Obstacle, cause: Option<Instruction>) {
    let line = cause
        .and_then(source::location)
        .filter(|place| place.line > 0)
        .map(|place| format!(" (see line {})", place.line));
    REFUSAL.set(call.attributes(), &(obstacle.explanation().to_owned() + &line.unwrap_or_default()));
}

/// Reports `call` if it allocates a frame on behalf of a caller.
pub fn allocation(cx: Context, call: Call) {
    let (caller, escapes) = (call.function(), Obstacle::Placer(Reason::Escapes));
    let (callee, fallback) = match call.called_function() {
        Some(ramp) if ramp.attributes().has(RAMP) => {
            (ramp.name().to_string(), if is_noinline(call) { Obstacle::NoInline } else { escapes })
        }
        _ if Marker::of(call.value()) == Some(Marker::Frame) => (Site(call).symbol(), escapes),
        _ => return,
    };
    if callee == *caller.name() && Marker::of(call.value()).is_some() {
        return;
    }
    let fallback = if symbol_of(caller) == callee { Obstacle::Recursive } else { fallback };
    let noted = REFUSAL.get(call.attributes());
    let reason = noted.as_deref().unwrap_or(fallback.explanation());
    let parts = [
        ("String", "'"),
        ("callee", &callee),
        ("String", "' allocates its frame in '"),
        ("caller", &caller.name()),
        ("String", "': "),
        ("reason", reason),
    ];
    diagnostics::missed(cx, "Allocated", caller, Some(*call), &parts);
    cx.record(|report| {
        // The ramp and the continuations may each have a copy of the call.
        let allocated = call_at(*call, &callee, Outcome::Allocated, Some(reason));
        let is_copy = |call: &&mut corolith_report::Call| call.identity() == allocated.identity();
        match report.calls.iter_mut().find(is_copy).filter(|copy| copy.location.is_some()) {
            Some(copy) => copy.inlined_from.extend(allocated.inlined_from),
            None => report.calls.push(allocated),
        }
    });
}
