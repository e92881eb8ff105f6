//! Finds the embedded frames that a child may transfer to in its turn, such as a stream's source.
//!
//! Assumes that a handle which equals the address of a living embedded frame is that frame. Which frames are
//! tried is only a guess, as each transfer is tested at run time.

use super::step::Step;
use crate::Set;
use crate::analysis::frames::Known;
use crate::analysis::pointers::{all_uses, choices};
use crate::ir::dialect::scope_object;
use crate::ir::graph::{closure, following};
use crate::ir::header::Slot;
use crate::ir::marker::Marker;
use crate::ir::memory::{self, SCOPE_END, SCOPE_START};
use corolith_llvm::{Call, Function, Instruction, Opcode};

/// How many frames may be fused at one await.
const FRAME_LIMIT: usize = 6;

/// A frame, and the frames that it was given.
pub struct Relay {
    pub step: Step,
    pub sources: Vec<Relay>,
}

impl Relay {
    /// `affords` is asked once for each copy of a resume function that fusing the result takes.
    pub fn of(child: Known, suspend: Call, affords: &mut impl FnMut(Function) -> bool) -> Option<Relay> {
        // A frame that the parent runs itself is unlikely to be run by its children as well.
        let markers =
            [Slot::Resume.marker(), Marker::Transfer].map(|marker| marker.calls_in(suspend.function()));
        let run_by_parent = markers.iter().flatten().filter_map(|call| Known::behind(call.operand(0)));
        let mut search =
            Search { suspend, seen: run_by_parent.map(|frame| frame.origin).collect(), frames: 0 };
        search.relay(child, affords)
    }

    pub fn frames(&self) -> Vec<Known> {
        [self.step.frame].into_iter().chain(self.sources.iter().flat_map(Relay::frames)).collect()
    }
}

struct Search {
    suspend: Call,
    seen: Set<Instruction>,
    frames: usize,
}

impl Search {
    fn relay(&mut self, frame: Known, affords: &mut impl FnMut(Function) -> bool) -> Option<Relay> {
        let step = Step::of(frame, self.suspend)
            .filter(|step| self.frames < FRAME_LIMIT && affords(step.callee()))?;
        self.frames += 1;
        let mut given = frames_given_to(frame);
        given.retain(|source| is_alive_at(source.origin, *self.suspend) && self.seen.insert(source.origin));
        if !given.is_empty() && !affords(step.callee()) {
            given.clear();
        }
        Some(Relay {
            step,
            sources: given.into_iter().filter_map(|source| self.relay(source, affords)).collect(),
        })
    }
}

/// The embedded frames that the parent has stored in `frame`, or in a local that it has stored there.
fn frames_given_to(frame: Known) -> Vec<Known> {
    let stored_in = |object: Instruction| {
        let is_opened = object == frame.origin || Known::at(*object).is_none();
        let uses = if is_opened { all_uses(*object) } else { Vec::new() };
        let stores = uses.into_iter().filter(|used| used.user.opcode() == Opcode::Store && used.index == 1);
        let stored = stores.flat_map(|store| choices(store.user.operand(0)));
        stored.filter_map(|(value, _)| value.as_instruction()).filter(|value| value.is_static_alloca())
    };
    closure([frame.origin], stored_in).into_iter().skip(1).filter_map(|object| Known::at(*object)).collect()
}

/// Whether the bytes of `object` are its own on every way to `place`, so that no other has its address.
fn is_alive_at(object: Instruction, place: Instruction) -> bool {
    let ends = object.users().filter(|&user| memory::calls(user, SCOPE_END));
    let starts = |call: Instruction| memory::calls(call, SCOPE_START) && scope_object(call) == *object;
    let dead = closure(
        ends.chain([object]),
        |current| if starts(current) { Vec::new() } else { following(current) },
    );
    !dead.contains(&place)
}
