//! Says what becomes of a frame whose creator is not seen to destroy it.
//!
//! A handle is often copied to several places, and most copies do no harm. The one that counts is that of whoever
//! destroys the frame. So the destroy is looked for first, and then what hides it.

use super::{notes, usual};
use crate::analysis::custody::{self, Act, Sighting, Store};
use crate::analysis::frames::Known;
use crate::findings::Finding;
use crate::ir::header::Slot;
use crate::ir::tags::IN_DESTRUCTOR;
use crate::report::obstacle::Obstacle;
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

    /// Whether the frame would stay on the heap however much were inlined.
    pub fn is_sealed(&self) -> bool {
        use Obstacle::*;
        !matches!(
            self.obstacle,
            Placer(_) | OwnerInCallee | OwnerReplaced | DestroyedInCallee | DestroyedIfLast
        )
    }
}

/// `call` is that of the ramp, unless `frame` is in its creator. `reason` is the placer's.
pub fn of(frame: Known, call: Option<Call>, reason: Reason) -> Fate {
    let all = custody::of_frame(*frame.origin, frame.origin.function(), call);
    let seen = usual(&all, call.map_or(frame.origin, |call| *call));
    // A caller that never ends lets go of its children only when it is destroyed.
    let fate = judge(frame, &seen, reason);
    let is_endless = || all.iter().any(|it| it.act == Act::Destroyed && it.owner.is_some());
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

    // Of several places, one that keeps the handle says more than one that may only look at it.
    let copies = || seen.iter().filter(|it| it.escapes() && !it.is_of_owner);
    let copy = copies().find(|it| matches!(it.act, Act::Stored(_))).or_else(|| copies().next());
    let destroys: Vec<_> = of_handle(Act::Destroyed).collect();
    if let Some(end) = own_end(frame) {
        let given = copy.or_else(|| seen.iter().find(|it| matches!(it.act, Act::Lent(_))));
        let Some(given) = given.filter(|it| it.act != Act::Stored(Store::Array)) else {
            return Fate::seen(Obstacle::FreesItself, &end);
        };
        let mut fate = Fate::seen(Obstacle::Detached, &end);
        fate.finding.notes.truncate(1);
        fate.finding.notes.splice(..0, notes("it is handed over", &given.stack));
        return fate;
    }

    // An owner that a callee has emptied is still destroyed, to no effect.
    let replaced = seen.iter().find(|it| it.act == Act::Replaced && it.is_in_callee());
    let destroy = destroys.iter().find(|it| it.owner.is_none()).or(destroys.first());
    let is_moved = destroy.is_none_or(|destroy| destroy.owner.is_some() && replaced.is_some());
    match (copy, destroy) {
        (Some(copy), _) if is_moved || copy.act == Act::Stored(Store::Array) => of_copy(copy),
        (_, Some(destroy)) if destroy.owner.is_some() => of_owner(frame, destroy, seen),
        (_, Some(destroy)) if destroy.is_in_callee() => Fate::seen(Obstacle::DestroyedInCallee, destroy),
        (_, Some(destroy)) if reason == Reason::MadeAgain => Fate::seen(Obstacle::Placer(reason), destroy),
        (Some(copy), _) if matches!(copy.act, Act::Stored(Store::OtherFrame)) => of_copy(copy),
        (_, Some(destroy)) => {
            let by_owner = destroy.stack[0].as_call().is_some_and(|end| end.attributes().has(IN_DESTRUCTOR));
            Fate::seen(
                if by_owner { Obstacle::DestroyedIfLast } else { Obstacle::Placer(Reason::Outlives) },
                destroy,
            )
        }
        (_, None) => exposure(seen.iter()).unwrap_or_else(|| Fate {
            obstacle: Obstacle::NeverDestroyed,
            finding: Obstacle::NeverDestroyed.words().found_at(&[]),
        }),
    }
}

/// Where the coroutine's own code frees its frame.
fn own_end(frame: Known) -> Option<Sighting> {
    let resume = frame.function(Slot::Resume);
    let start = resume.instructions().next()?;
    usual(&custody::of_frame(resume.parameter(0), resume, None), start)
        .into_iter()
        .find(|it| matches!(it.act, Act::Destroyed | Act::Freed) && !it.is_of_owner)
}

fn of_copy(copy: &Sighting) -> Fate {
    let obstacle = match copy.act {
        Act::Stored(Store::Array) => Obstacle::InArray,
        Act::Stored(Store::Global(_)) => Obstacle::InGlobal,
        Act::Stored(Store::Heap) => Obstacle::OnHeap,
        Act::Stored(Store::Parameter) => Obstacle::InParameter,
        Act::Stored(Store::CallerPromise) => Obstacle::InCallerPromise,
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
        let words = Obstacle::InOtherFrame.words();
        let notes = notes("that coroutine is run", &handing.unwrap_or(destroy).stack);
        return Fate { obstacle: Obstacle::InOtherFrame, finding: Finding { notes, ..words.found_at(&[]) } };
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
        Act::Stored(Store::OwnFrame) => Obstacle::OwnerKnownToFrame,
        Act::Stored(_) => Obstacle::OwnerStored,
        _ => Obstacle::OwnerGivenAway,
    };
    Some(Fate::seen(obstacle, exposed))
}
