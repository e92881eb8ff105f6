//! Remarks on the calls of coroutines, and their entries in the report.
//!
//! The report has an entry for each function that a call has been inlined into. A remark on a refusal is made once, in
//! the function whose code is the cause.

use super::diagnosis::allocation::{self, Verdict};
use super::diagnosis::is_wanted;
use super::{diagnostics, outline, source};
use crate::analysis::frames::{Known, Site, symbol_of};
use crate::context::Context;
use crate::findings::{Finding, SourceCall};
use crate::ir::memory::{SCOPE_START, calls};
use corolith_llvm::{Call, Instruction, Module, RemarkKind, demangle};
use corolith_report::{Location, Note, Outcome};

pub fn elided(cx: Context, site: Site) {
    let (caller, size) = (symbol_of(site.0.function()), site.extent().size.to_string());
    let parts = [
        ("String", "'"),
        ("callee", &site.symbol()),
        ("String", "' elided in '"),
        ("caller", &caller),
        ("String", "' ("),
        ("bytes", &size),
        ("String", " bytes)"),
    ];
    diagnostics::on_call(cx, RemarkKind::Passed, "Elided", *site.0, 0, &parts);
    cx.record(|report| report.calls.push(call_at(*site.0, &site.symbol(), Outcome::Embedded)));
    if is_wanted(cx, site.0.function()) {
        let made = source::call_of_frame(*site.0, site.symbol(), Known::at(site.handle()));
        cx.shared.findings.borrow_mut().unfused.push((made, caller));
    }
}

/// Reports that the code of an embedded frame is now its caller's.
pub fn fused(cx: Context, frame: Known, has_detour: bool) {
    let parts = [
        ("String", "'"),
        ("callee", &frame.symbol()),
        ("String", "' fused into '"),
        ("caller", &symbol_of(frame.origin.function())),
        ("String", if has_detour { "', but for code that needs the caller to be suspended" } else { "'" }),
    ];
    diagnostics::on_call(cx, RemarkKind::Passed, "Fused", call_of(frame), 0, &parts);
    take_unfused(cx, frame);
    update_entry(cx, frame, |call| {
        (call.outcome, call.not_fused, call.notes, call.advice) = (Outcome::Fused, None, Vec::new(), None);
    });
}

/// Reports that the code of an embedded frame stays out of its caller, unless something has been said of it.
pub fn not_fused(cx: Context, frame: Known, find: impl FnOnce() -> Option<Finding>) {
    let Some((call, caller)) = take_unfused(cx, frame) else { return };
    let Some(finding) = find() else { return };
    update_entry(cx, frame, |call| {
        call.not_fused = Some(finding.reason.into());
        (call.notes, call.advice) = (finding.notes.clone(), finding.advice.map(String::from));
    });
    let words = ["' stays a call in '", "': "];
    remark_once(cx, "NotFused", call_of(frame), words, 0, Verdict { finding, caller, call });
}

fn take_unfused(cx: Context, frame: Known) -> Option<(SourceCall, String)> {
    let unfused = &mut cx.shared.findings.borrow_mut().unfused;
    (!unfused.is_empty()).then_some(())?;
    let made = source::call_of_frame(call_of(frame), frame.symbol(), Some(frame));
    let caller = symbol_of(frame.origin.function());
    let is_it = |(call, its_caller): &(SourceCall, String)| {
        *its_caller == caller && (*call == made || made.places.is_empty() && call.callee == made.callee)
    };
    Some(unfused.remove(unfused.iter().rposition(is_it)?))
}

fn update_entry(cx: Context, frame: Known, update: impl FnOnce(&mut corolith_report::Call)) {
    cx.record(|report| {
        let embedded = call_at(call_of(frame), &frame.symbol(), Outcome::Embedded);
        let entries = report.calls.iter_mut().rev().filter(|call| call.identity() == embedded.identity());
        entries.min_by_key(|call| call.not_fused.is_some()).map(update);
    });
}

/// The scope of an embedded frame starts where the call was.
fn call_of(frame: Known) -> Instruction {
    frame.origin.users().find(|&user| calls(user, SCOPE_START)).unwrap_or(frame.origin)
}

fn call_at(place: Instruction, callee: &str, outcome: Outcome) -> corolith_report::Call {
    let (callee, (caller, mut inlined_from)) = (demangle(callee), outline::callers(place));
    // The marker of a frame comes from its own ramp.
    inlined_from.remove(&callee);
    corolith_report::Call {
        callee,
        caller,
        location: source::location(place),
        outcome,
        reason: None,
        inlined_from,
        not_fused: None,
        notes: Vec::new(),
        advice: None,
    }
}

/// Reports the calls that still allocate. To be called when inlining is over.
pub fn allocations(cx: Context, module: Module) {
    let bodies = module.functions().into_iter().filter(|function| !function.is_declaration());
    for call in bodies.filter(|&function| is_wanted(cx, function)).flat_map(|function| function.calls()) {
        if let Some(made) = allocation::source_call(call) {
            allocates(cx, call, &made);
        } else if let Some(made) = allocation::call_of_declaration(call)
            && let Some(verdict) = allocation::look_up(cx, call.function(), &made)
        {
            // It gets no entry: only the report of its own file can tell whether it is a coroutine.
            let (words, outer) =
                ([ALLOCATES, "', if it is a coroutine: "], made.places.len() - verdict.call.places.len());
            remark_once(cx, "Allocated", *call, words, outer, verdict);
        }
    }
    cx.shared.findings.take();
}

const ALLOCATES: &str = "' allocates its frame in '";

fn allocates(cx: Context, call: Call, made: &SourceCall) {
    let mut verdict = allocation::verdict(cx, call, made);
    // The cause may lie in a library's function that the user has only called.
    let source_file = call.module().source_file();
    let is_users =
        |place: &Option<Location>| place.as_ref().is_some_and(|place| source::is_in(place, &source_file));
    let (inner, outer) = made.places.split_at(verdict.call.places.len());
    let inlining = outer.iter().find(|place| is_users(place)).filter(|_| !inner.iter().any(is_users));
    let note = |location| Note { location, message: "the caller is inlined here".into() };
    verdict.finding.notes.extend(inlining.cloned().flatten().map(note));
    cx.record(|report| {
        let Finding { reason, notes, advice, .. } = verdict.finding.clone();
        let (reason, advice) = (Some(reason.into()), advice.map(String::from));
        let allocated = corolith_report::Call {
            reason,
            notes,
            advice,
            ..call_at(*call, &made.callee, Outcome::Allocated)
        };
        // The ramp and the continuations may each have a copy of the call.
        let is_copy = |call: &&mut corolith_report::Call| call.identity() == allocated.identity();
        match report.calls.iter_mut().find(is_copy).filter(|copy| copy.location.is_some()) {
            Some(copy) => copy.inlined_from.extend(allocated.inlined_from),
            None => report.calls.push(allocated),
        }
    });
    remark_once(cx, "Allocated", *call, [ALLOCATES, "': "], outer.len(), verdict);
}

/// `words` follow the callee and the caller. The caller's code has been inlined `outer` times to get to `place`.
fn remark_once(
    cx: Context,
    name: &str,
    place: Instruction,
    words: [&str; 2],
    outer: usize,
    verdict: Verdict,
) {
    let Verdict { finding, caller, call } = verdict;
    // The calls in between are not shown, so they cannot tell two remarks apart.
    let places: Vec<_> = call.places.first().into_iter().chain(call.places.last()).cloned().collect();
    let is_located = places.iter().any(Option::is_some);
    let shown = SourceCall { callee: call.callee.clone(), places };
    if is_located && !cx.shared.findings.borrow_mut().said.insert((shown, caller.clone(), finding.reason)) {
        return;
    }
    let notes: Vec<_> =
        finding.notes.iter().map(|note| format!("{}: note: {}", note.location, note.message)).collect();
    let mut parts =
        vec![("String", "'"), ("callee", &call.callee), ("String", words[0]), ("caller", &caller)];
    parts.extend([("String", words[1]), ("reason", finding.reason)]);
    // LLVM has no notes for a remark, so they are further lines of its message.
    parts.extend(notes.iter().flat_map(|note| [("String", "\n"), ("note", note.as_str())]));
    parts.extend(finding.advice.into_iter().flat_map(|advice| [("String", "\nhelp: "), ("advice", advice)]));
    diagnostics::on_call(cx, RemarkKind::Missed, name, place, outer, &parts);
}
