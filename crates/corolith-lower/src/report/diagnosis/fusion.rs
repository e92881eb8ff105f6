//! Says why the code of an embedded frame is not fused.

use super::usual;
use crate::analysis::custody::{self, Act, Sighting};
use crate::analysis::effects::{Contained, is_quiet};
use crate::analysis::footprint::{Loss, Surveyor};
use crate::analysis::frames::Known;
use crate::analysis::paths::usual_blocks;
use crate::findings::Finding;
use crate::ir::graph::{closure, following, reverse_postorder};
use crate::ir::header::Slot;
use crate::ir::intrinsic::{is_await, wrapper_of};
use crate::ir::marker::Marker;
use crate::ir::tags::PART_OF;
use crate::report::obstacle::Hindrance;
use crate::report::source;
use corolith_llvm::{Function, Instruction, Opcode};

/// For a frame that its caller resumes in plain sight, at `resumption`.
pub fn of_refusal(frame: Known, hindrance: Hindrance, resumption: Instruction) -> Finding {
    let resume = frame.function(Slot::Resume);
    let stack = match hindrance {
        Hindrance::UncertainTransfer | Hindrance::AtFinalSuspend | Hindrance::InFirstCall => vec![resumption],
        Hindrance::RunsUnknownCode => Vec::from_iter(first_unknown(resume, |_| true)),
        Hindrance::HandsItselfOn => {
            let published = closure(Marker::Publishes.calls_in(resume).iter().map(|mark| **mark), following);
            Vec::from_iter(first_unknown(resume, |place| published.contains(&place)))
        }
        Hindrance::SavesOnlyTheCall => match Surveyor::new(frame.origin.function()).footprint(frame.origin) {
            Err(Loss::Escapes(place)) => vec![place],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    hindrance.words().found_at(&stack)
}

/// The first instruction that `counts` and that may run unknown code. One on a way with no exception comes first.
fn first_unknown(function: Function, counts: impl Fn(Instruction) -> bool) -> Option<Instruction> {
    let (usual, mut blocks) = (usual_blocks(function), Vec::from_iter(reverse_postorder(function)));
    blocks.sort_by_key(|block| !usual.contains(block));
    let is_transfer = |place: Instruction| place.as_call().is_some_and(|call| call.is_must_tail());
    let mut code = blocks.into_iter().flat_map(|block| block.instructions());
    let has_line = |place: Instruction| source::location(place).is_some();
    code.find(|&place| {
        counts(place) && has_line(place) && !is_transfer(place) && Contained::of([place]).is_none()
    })
}

/// For any other frame. There is none if nothing resumes it.
pub fn of_hidden_resume(frame: Known) -> Option<(Hindrance, Finding)> {
    let mut seen = usual(&custody::of_frame(*frame.origin, frame.origin.function(), None), frame.origin);
    seen.retain(|it| !it.is_of_owner);
    let Some(resumed) = seen.iter().find(|it| it.act == Act::Resumed) else {
        return seen.iter().find(|it| it.escapes()).map(|it| seen_at(Hindrance::ResumedByOthers, it));
    };
    let in_coroutine = |place: &Instruction| PART_OF.is_on(place.function().attributes());
    let (outermost, inner) = resumed.stack.split_last().expect("an instruction at least");
    let hindrance = match () {
        _ if inner.iter().any(in_coroutine) => Hindrance::ResumedByCoroutine,
        _ if is_await(*outermost) => return Some(of_awaiter(resumed, *outermost)),
        _ if resumed.is_in_callee() => Hindrance::ResumedInCallee,
        _ => Hindrance::ResumedFromMemory,
    };
    Some(seen_at(hindrance, resumed))
}

fn seen_at(hindrance: Hindrance, sighting: &Sighting) -> (Hindrance, Finding) {
    (hindrance, hindrance.words().seen_at(sighting))
}

fn of_awaiter(resumed: &Sighting, wait: Instruction) -> (Hindrance, Finding) {
    let wrapper = wrapper_of(wait.as_call().expect("an await"));
    let mut noises = wrapper.instructions().filter(|&place| !is_quiet(place));
    match noises.next() {
        Some(noise) if resumed.stack[0].opcode() == Opcode::Return => {
            // An awaiter that does much has mostly been written to start other coroutines, which needs the suspend.
            let finding = Hindrance::BusyAwaiter.words().found_at(&[noise, wait]);
            (
                Hindrance::BusyAwaiter,
                Finding { advice: finding.advice.filter(|_| noises.next().is_none()), ..finding },
            )
        }
        _ => seen_at(Hindrance::ResumedByAwaiter, resumed),
    }
}
