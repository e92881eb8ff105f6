//! Says why a call allocates.
//!
//! The cause is in sight only before the creator is split, and the frame may yet be elided once that is inlined. So
//! each refusal is diagnosed at once, and the finding is looked up when inlining is over.

use super::{fate, is_wanted, notes};
use crate::analysis::custody::{self, Act};
use crate::analysis::effects::is_setjmp;
use crate::analysis::footprint::{Loss, Surveyor};
use crate::analysis::frames::{Known, Site, symbol_of};
use crate::analysis::stack;
use crate::context::Context;
use crate::findings::{Finding, SourceCall};
use crate::ir::header::Slot;
use crate::ir::intrinsic::{UNSPLIT, is_of_switch_abi};
use crate::ir::marker::Marker;
use crate::ir::tags::{HAS_OWNER, HELD, PART_OF, PREPARED, RAMP, REFUSED, VOUCHED, is_noinline};
use crate::limits::{RECURSIVE_STACK, REENTRANT_STACK};
use crate::report::obstacle::Obstacle;
use crate::report::{result_class, source};
use corolith_llvm::{Call, Function, Instruction};
use corolith_place::Reason;
use corolith_report::Note;

/// What `call` is in the source, if it is a call of a coroutine or the frame marker of one that has been inlined.
pub fn source_call(call: Call) -> Option<SourceCall> {
    if Marker::of(call.value()) == Some(Marker::Frame) {
        let made = source::call_of_frame(*call, Site(call).symbol(), Known::at(call.value()));
        let is_own = made.callee == *call.function().name() && made.places.is_empty();
        return (!is_own).then_some(made);
    }
    let is_coroutine = |callee: &Function| {
        callee.attributes().has(RAMP) || PREPARED.is_on(callee.attributes()) && is_of_switch_abi(*callee)
    };
    let callee = call.called_function().filter(is_coroutine)?.name().into_owned();
    Some(SourceCall { callee, places: source::places(*call).collect() })
}

/// Notes that the frame of `call`, which is a call of a ramp or a frame marker, stays on the heap for now. `cause` is the
/// instruction that stands in the way, if one does.
pub fn refuse(cx: Context, call: Call, obstacle: Obstacle, cause: Option<Instruction>) {
    refuse_as(cx, call, call, obstacle, cause);
}

/// The same for a call that has been `judged` in a copy of its function.
pub fn refuse_as(cx: Context, call: Call, judged: Call, obstacle: Obstacle, cause: Option<Instruction>) {
    call.attributes().add(REFUSED);
    if is_wanted(cx, call.function()) {
        // After the split a handle is in the creator's frame, and its way can no longer be followed.
        let attributes = call.function().attributes();
        let replaces = !attributes.has(RAMP) && !PART_OF.is_on(attributes);
        remember(cx, call, replaces, || diagnose(cx, judged, obstacle, cause));
    }
}

/// Diagnoses the calls in `function` that the placer has not been asked about.
pub fn note_unjudged(cx: Context, function: Function, obstacle: Option<Obstacle>) {
    if is_wanted(cx, function) {
        for call in function.calls() {
            remember(cx, call, false, || diagnose(cx, call, obstacle.unwrap_or(unjudged(cx, call)), None));
            note_other_file(cx, call);
        }
    }
}

fn unjudged(cx: Context, call: Call) -> Obstacle {
    match () {
        _ if !cx.may_optimize(call.function()) => Obstacle::NotOptimised,
        _ if !cx.options().elide => Obstacle::TurnedOff,
        _ if is_noinline(call) => Obstacle::NoInline,
        _ => Obstacle::Placer(Reason::Outlives),
    }
}

fn remember(cx: Context, call: Call, replaces: bool, find: impl FnOnce() -> Finding) {
    if let Some(made) = source_call(call) {
        keep(cx, call, made, replaces, find);
    }
}

fn keep(cx: Context, call: Call, made: SourceCall, replaces: bool, find: impl FnOnce() -> Finding) {
    let mut findings = cx.shared.findings.borrow_mut();
    let (by_caller, caller) = (findings.refusals.entry(made).or_default(), symbol_of(call.function()));
    if replaces || !by_caller.contains_key(&caller) {
        by_caller.insert(caller, find());
    }
}

/// What `call` is in the source, if its callee is only declared, and could return a coroutine.
pub fn call_of_declaration(call: Call) -> Option<SourceCall> {
    let callee = call.called_function().filter(|callee| callee.is_declaration() && !callee.is_intrinsic())?;
    let may_be_coroutine = Marker::of(call.value()).is_none()
        && !callee.attributes().has(RAMP)
        && result_class::suggests_coroutine(callee);
    may_be_coroutine
        .then(|| SourceCall { callee: callee.name().into_owned(), places: source::places(*call).collect() })
}

/// Nothing in a declaration says that it is a coroutine's. It counts as one if the caller destroys its result as one.
fn note_other_file(cx: Context, call: Call) {
    let Some(made) = call_of_declaration(call) else { return };
    let is_known = cx.shared.findings.borrow().refusals.contains_key(&made);
    let destroys = || custody::of_result(call).iter().any(|seen| seen.act == Act::Destroyed);
    if !is_known && destroys() {
        keep(cx, call, made, false, || Obstacle::InAnotherFile.words().found_at(&[]));
    }
}

/// The finding for one copy of a call, and the function that it is about.
pub struct Verdict {
    pub finding: Finding,
    pub caller: String,
    /// The call in that function.
    pub call: SourceCall,
}

/// The finding of the innermost function that has `made` in its code, and does more with the handle than to pass it out.
pub fn look_up(cx: Context, function: Function, made: &SourceCall) -> Option<Verdict> {
    let (findings, own) = (cx.shared.findings.borrow(), symbol_of(function));
    let outermost = findings.refusals.get(made).and_then(|by_caller| by_caller.get(&own));
    let agrees = |finding: &Finding| outermost.is_none_or(|outermost| outermost.reason == finding.reason);
    let at_depth = |depth: usize| {
        let call = SourceCall { callee: made.callee.clone(), places: made.places[..depth].to_vec() };
        // The instances of a template have the same places. The one that was inlined is likely to agree with its caller.
        let callers =
            findings.refusals.get(&call)?.iter().filter(|&(caller, finding)| match *caller == own {
                true => agrees(finding),
                false => depth > 0,
            });
        let (caller, finding) =
            callers.min_by_key(|&(caller, finding)| (*caller != own, !agrees(finding)))?;
        Some(Verdict { finding: finding.clone(), caller: caller.clone(), call })
    };
    let verdicts = || (made.places.len().min(1)..=made.places.len()).filter_map(at_depth);
    verdicts().find(|verdict| !verdict.finding.is_provisional).or_else(|| verdicts().next_back())
}

/// The same for a call of a coroutine, which gets a finding now if it has none.
pub fn verdict(cx: Context, call: Call, made: &SourceCall) -> Verdict {
    let (function, caller) = (call.function(), symbol_of(call.function()));
    look_up(cx, function, made).unwrap_or_else(|| {
        // A call that the optimiser has merged with another has lost its place.
        let findings = cx.shared.findings.borrow();
        let mut same_callee = findings.refusals.iter().filter(|(other, _)| other.callee == made.callee);
        let earlier = same_callee.find_map(|(_, by_caller)| by_caller.get(&caller).cloned());
        let finding = earlier.unwrap_or_else(|| diagnose(cx, call, unjudged(cx, call), None));
        Verdict { finding, caller: caller.clone(), call: made.clone() }
    })
}

fn diagnose(cx: Context, call: Call, obstacle: Obstacle, cause: Option<Instruction>) -> Finding {
    let (function, ramp) =
        (call.function(), call.called_function().filter(|_| Marker::of(call.value()).is_none()));
    let callee = ramp.map_or_else(|| Site(call).symbol(), |ramp| ramp.name().into_owned());
    let plain = |obstacle: Obstacle| obstacle.words().found_at(cause.as_slice());
    if matches!(obstacle, Obstacle::NotOptimised | Obstacle::TurnedOff | Obstacle::RewriteLimit) {
        return plain(obstacle);
    }
    // Callees are split first, unless they lead back to the caller.
    if callee == symbol_of(function) || ramp.is_some_and(|ramp| ramp.attributes().has(UNSPLIT)) {
        return plain(Obstacle::Recursive);
    }
    let own_site = |ramp: Function| Site::all_in(ramp).into_iter().find(|site| site.symbol() == callee);
    let site = ramp.map_or(Some(Site(call)), own_site);
    let Some((site, frame)) = site.and_then(|site| Some((site, Known::at(site.handle())?))) else {
        return plain(if obstacle == Obstacle::NoInline { obstacle } else { Obstacle::NotInlined });
    };
    let fate = |reason| fate::of(frame, ramp.map(|_| call), reason);
    match obstacle {
        Obstacle::Placer(reason @ (Reason::Escapes | Reason::Outlives | Reason::MadeAgain)) => {
            provisional(fate(reason))
        }
        Obstacle::Placer(reason @ (Reason::Unwinds | Reason::Jumps)) => match fate(reason) {
            fate if fate.frees_itself() => fate.finding,
            _ => abandoned(site, plain(obstacle)),
        },
        Obstacle::Placer(Reason::DestroyedTwice) => plain(obstacle),
        Obstacle::Placer(Reason::StackLimit) if ramp.is_none() => {
            let obstacle = match stack::budget(cx, function) {
                budget if budget >= cx.options().stack_budget => obstacle,
                RECURSIVE_STACK => Obstacle::RecursiveStack,
                REENTRANT_STACK => Obstacle::ReentrantStack,
                _ => obstacle,
            };
            with_size(site, frame, plain(obstacle))
        }
        Obstacle::Placer(
            Reason::ChildLimit | Reason::SlackAtSleep | Reason::SlackIfSkipped | Reason::IdleLimit,
        ) => with_size(site, frame, plain(obstacle)),
        // The handle has not been followed, and to remove this obstacle may only bring the next.
        _ => {
            let is_vouched = [HELD, VOUCHED].iter().any(|tag| call.attributes().has(tag));
            let sealed = (!is_vouched).then(|| fate(Reason::Outlives)).filter(fate::Fate::is_sealed);
            match (obstacle, sealed) {
                (Obstacle::NoInline, Some(_)) => Finding { advice: None, ..plain(obstacle) },
                (_, Some(sealed)) => provisional(sealed),
                (Obstacle::ReturnsTwice, _) => {
                    let setjmp = function.calls().into_iter().find(|&call| is_setjmp(call));
                    obstacle.words().found_at(setjmp.map(|call| *call).as_slice())
                }
                (Obstacle::Placer(Reason::StackLimit), _) => plain(Obstacle::RampStack),
                _ => plain(obstacle),
            }
        }
    }
}

fn provisional(fate: fate::Fate) -> Finding {
    let is_provisional = matches!(
        fate.obstacle,
        Obstacle::Returned | Obstacle::InParameter | Obstacle::Placer(Reason::Escapes)
    );
    Finding { is_provisional, ..fate.finding }
}

/// A frame may be left behind as long as nobody else has its address, so that place is named too.
fn abandoned(site: Site, mut finding: Finding) -> Finding {
    if let Err(Loss::Escapes(place)) = Surveyor::new(site.0.function()).footprint(*site.0) {
        finding.notes.extend(notes("other code may get the frame's address", &[place]));
    }
    Finding { advice: finding.advice.filter(|_| !site.0.attributes().has(HAS_OWNER)), ..finding }
}

fn with_size(site: Site, frame: Known, mut finding: Finding) -> Finding {
    let message = format!("the frame of this coroutine has {} bytes", site.extent().size);
    let definition = source::definition(frame.function(Slot::Resume));
    finding.notes.extend(definition.map(|location| Note { location, message }));
    finding
}
