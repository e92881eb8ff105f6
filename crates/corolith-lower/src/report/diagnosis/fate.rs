//! Says what becomes of a frame whose creator is not seen to destroy it.
//!
//! A handle is often copied to several places, and most copies do no harm. The one that counts is that of whoever
//! destroys the frame. So the destroy is looked for first, and then what hides it.

use super::usual;
use crate::analysis::custody::{self, Act, Sighting, Store};
use crate::analysis::frames::Known;
use crate::findings::Finding;
use crate::ir::header::Slot;
use crate::ir::tags::IN_DESTRUCTOR;
use crate::report::obstacle::Obstacle;
use crate::report::source;
use corolith_llvm::Call;
use corolith_place::Reason;
use corolith_report::Note;

pub struct Fate {
    pub obstacle: Obstacle,
    pub finding: Finding,
}

impl Fate {
    fn seen(obstacle: Obstacle, sighting: &Sighting) -> Fate {
        Fate { obstacle, finding: obstacle.words().seen_at(sighting) }
    }

    pub fn frees_itself(&self) -> bool {
        use Obstacle::*;
        matches!(self.obstacle, FreesItself | DetachedToCode | DetachedToCoroutine | DetachedToMemory)
    }

    /// Whether the frame would stay on the heap however much were inlined.
    pub fn is_sealed(&self) -> bool {
        use Obstacle::*;
        !matches!(
            self.obstacle,
            Placer(_) | OwnerInCallee | OwnerReplaced | DestroyedInCallee | DestroyedIfLast | Exchanged
        )
    }
}

/// `call` is that of the ramp, unless `frame` is in its creator. `reason` is the placer's.
pub fn of(frame: Known, call: Option<Call>, reason: Reason) -> Fate {
    let all = custody::of_frame(*frame.origin, frame.origin.function(), call);
    let seen = usual(&all, call.map_or(frame.origin, |call| *call));
    // A caller that never ends lets go of its children only when it is destroyed.
    let fate = judge(frame, &seen, reason);
    let is_endless = || all.iter().any(|it| it.act == Act::Destroyed);
    if fate.obstacle == Obstacle::NeverDestroyed && is_endless() { judge(frame, &all, reason) } else { fate }
}

fn judge(frame: Known, seen: &[Sighting], reason: Reason) -> Fate {
    let of_handle = |act: Act| seen.iter().filter(move |it| it.act == act && !it.is_of_owner);
    if let Some(returned) = of_handle(Act::Returned).next() {
        // The lines within are those of the class that carries the handle.
        let mut fate = Fate::seen(Obstacle::Returned, returned);
        let outermost = fate.finding.notes.pop().map(|note| note.location);
        let message = format!("{} here", Obstacle::Returned.words().note);
        fate.finding.notes = Vec::from_iter(outermost.map(|location| Note { location, message }));
        return fate;
    }

    let copy = telling_copy(frame, seen);
    if let Some(end) = own_end(frame) {
        return of_own_end(&end, copy, seen);
    }

    // An owner that has been emptied may still be destroyed, to no effect.
    let is_handed_on = copy.is_some_and(|copy| copy.act == Act::Stored(Store::OtherFrame));
    let is_emptied = seen.iter().any(|it| it.act == Act::Replaced && (it.is_in_callee() || is_handed_on));
    let destroy = of_handle(Act::Destroyed).min_by_key(|it| it.owner.is_some());
    let is_kept = copy.is_some_and(|copy| matches!(copy.act, Act::Stored(_)) && !is_in_ramp(frame, copy));
    let is_moved = destroy.is_none_or(|destroy| {
        if destroy.owner.is_some() { is_emptied && copy.is_some_and(|copy| !copy.is_guess) } else { is_kept }
    });
    let is_element = |copy: &Sighting| {
        copy.act == Act::Stored(Store::Array) && destroy.is_some_and(|it| it.owner == copy.owner)
    };
    match (copy, destroy) {
        (Some(copy), _) if is_moved || is_element(copy) => of_copy(copy),
        (_, Some(destroy)) if destroy.owner.is_some() => of_owner(frame, destroy, seen),
        (_, Some(destroy)) if destroy.is_in_callee() => Fate::seen(Obstacle::DestroyedInCallee, destroy),
        (_, Some(destroy)) => {
            let marker = |it: &Sighting| it.stack[0].as_call().expect("a marker");
            // Through a phi it may be another coroutine that is destroyed, such as that of an earlier turn.
            let is_mixed = |it: &&Sighting| {
                let handle = marker(it).operand(0);
                it.owner.is_none() && frame.origin.module().base_and_offset(handle).0 != *frame.origin
            };
            let mixed = of_handle(Act::Destroyed).filter(|it| !it.is_in_callee()).find(is_mixed);
            let by_owner = marker(destroy).attributes().has(IN_DESTRUCTOR);
            let obstacle = match reason {
                _ if by_owner && mixed.is_none() => Obstacle::DestroyedIfLast,
                Reason::MadeAgain => Obstacle::Placer(reason),
                _ if by_owner => Obstacle::Exchanged,
                _ => Obstacle::Placer(Reason::Outlives),
            };
            Fate::seen(obstacle, mixed.unwrap_or(destroy))
        }
        (_, None) => exposure(seen.iter()).unwrap_or_else(|| Fate {
            obstacle: Obstacle::NeverDestroyed,
            finding: Obstacle::NeverDestroyed.words().found_at(&[]),
        }),
    }
}

/// The place where the handle most likely changes hands.
fn telling_copy(frame: Known, seen: &[Sighting]) -> Option<&Sighting> {
    // A coroutine gives its handle to its own children and helpers only so that they can come back to it.
    let is_of_helper = |it: &Sighting| it.act == Act::Stored(Store::OtherFrame) && is_in_ramp(frame, it);
    let copies = seen.iter().filter(|it| it.escapes() && !it.is_of_owner && !is_of_helper(it));
    // What the creator does says more than what the coroutine does, and to keep it more than to look at it.
    copies.min_by_key(|it| (it.is_guess, is_in_ramp(frame, it), matches!(it.act, Act::Lent(_))))
}

/// Whether the coroutine's own code does it. Once that is inlined, only debug information tells.
fn is_in_ramp(frame: Known, sighting: &Sighting) -> bool {
    let made = source::call_of_frame(frame.origin, frame.symbol(), Some(frame));
    let beside = sighting.stack.iter().find(|place| place.function() == frame.origin.function());
    beside.is_some_and(|&place| match made.places[..] {
        [] => made.callee == *place.function().name(),
        _ => Vec::from_iter(source::places(place)).ends_with(&made.places),
    })
}

/// Where the coroutine's own code frees its frame.
fn own_end(frame: Known) -> Option<Sighting> {
    let resume = frame.function(Slot::Resume);
    let (start, own) = (resume.instructions().next()?, resume.parameter(0));
    let mut ends = custody::of_frame(own, resume, None);
    // A slot that has held its own handle may hold a child's by now.
    ends.retain(|it| matches!(it.act, Act::Destroyed | Act::Freed) && it.is_exact && it.owner != Some(own));
    usual(&ends, start).into_iter().chain(ends).next()
}

fn of_own_end(end: &Sighting, copy: Option<&Sighting>, seen: &[Sighting]) -> Fate {
    let leaves =
        |it: &&Sighting| it.escapes() && !matches!(it.act, Act::Stored(Store::Array | Store::OwnFrame));
    let Some(given) = copy.into_iter().chain(seen.iter().filter(|it| it.is_of_owner)).find(leaves) else {
        return Fate::seen(Obstacle::FreesItself, end);
    };
    let obstacle = match given.act {
        Act::Lent(_) => Obstacle::DetachedToCode,
        Act::Stored(Store::OtherFrame) => Obstacle::DetachedToCoroutine,
        _ => Obstacle::DetachedToMemory,
    };
    let mut fate = Fate::seen(obstacle, given);
    fate.finding.notes.extend(Fate::seen(Obstacle::FreesItself, end).finding.notes.into_iter().take(1));
    fate
}

fn of_copy(copy: &Sighting) -> Fate {
    let obstacle = match copy.act {
        Act::Stored(Store::Array) => Obstacle::InArray,
        Act::Stored(Store::Global(_)) => Obstacle::InGlobal,
        Act::Stored(Store::Heap) => Obstacle::OnHeap,
        Act::Stored(Store::Parameter) => Obstacle::InParameter,
        Act::Stored(Store::CallerPromise) => Obstacle::InCallerPromise,
        Act::Stored(Store::CallerFrame) => Obstacle::InlinedLate,
        Act::Stored(Store::OtherFrame | Store::OwnFrame) => Obstacle::InOtherFrame,
        _ => Obstacle::GivenAway,
    };
    Fate::seen(obstacle, copy)
}

/// Why the handle that `destroy` loads from an owner is not known to be that of `frame`.
fn of_owner(frame: Known, destroy: &Sighting, seen: &[Sighting]) -> Fate {
    if destroy.owner == Some(*frame.origin) {
        return Fate::seen(Obstacle::KeptInOwnFrame, destroy);
    }
    if destroy.owner.and_then(Known::at).is_some() {
        let handing = seen.iter().find(|it| matches!(it.act, Act::Passed(_)) && it.owner == destroy.owner);
        return Fate::seen(Obstacle::InEmbeddedFrame, handing.unwrap_or(destroy));
    }
    let of_it = || seen.iter().filter(|it| it.is_of_owner && it.owner == destroy.owner);
    exposure(of_it()).unwrap_or_else(|| {
        let replaced = of_it().find(|it| it.act == Act::Replaced && it.is_in_callee());
        let passed = of_it().find(|it| matches!(it.act, Act::Passed(_)));
        match (replaced, passed) {
            _ if destroy.is_in_callee() => Fate::seen(Obstacle::DestroyedInCallee, destroy),
            (Some(replaced), _) => Fate::seen(Obstacle::OwnerReplaced, replaced),
            (_, Some(passed)) => Fate::seen(Obstacle::OwnerInCallee, passed),
            _ => Fate::seen(Obstacle::Placer(Reason::Escapes), destroy),
        }
    })
}

/// The first place where other code gets the address of an owner.
fn exposure<'a>(mut seen: impl Iterator<Item = &'a Sighting>) -> Option<Fate> {
    let exposed = seen.find(|it| it.is_of_owner && it.escapes())?;
    let obstacle = match exposed.act {
        Act::Stored(Store::OwnFrame | Store::OtherFrame) => Obstacle::OwnerKnownToFrame,
        Act::Stored(_) => Obstacle::OwnerStored,
        _ => Obstacle::OwnerGivenAway,
    };
    Some(Fate::seen(obstacle, exposed))
}
