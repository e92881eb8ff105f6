//! Finds the embedded frames that a child may transfer to in its turn, such as a stream's source.
//!
//! Assumes that a handle which equals the address of a living embedded frame is that frame. Which frames are
//! tried is only a guess, as each transfer is tested at run time.

use super::step::{Prover, Step};
use crate::Set;
use crate::analysis::budget::Budget;
use crate::analysis::frames::Known;
use crate::analysis::paths::first_call_blocks;
use crate::analysis::pointers::stored_in;
use crate::ir::dialect::scope_object;
use crate::ir::graph::{closure, preceding};
use crate::ir::intrinsic::{Calls, Intrinsic, flag, is_suspend, save_of};
use crate::ir::marker::Marker;
use crate::ir::memory::{self, SCOPE_END, SCOPE_START};
use crate::limits::RELAY_FRAMES;
use crate::report::obstacle::Hindrance;
use corolith_llvm::{Block, Call, Function, Instruction, Value};

/// A frame, and the frames that it was given.
pub struct Relay {
    pub step: Step,
    pub sources: Vec<Relay>,
}

impl Relay {
    /// With whether each has a detour.
    pub fn frames(&self) -> Vec<(Known, bool)> {
        [(self.step.frame, self.step.code.detour.is_some())]
            .into_iter()
            .chain(self.sources.iter().flat_map(Relay::frames))
            .collect()
    }

    /// Each copy of a function that fusing it takes.
    pub fn copies(&self) -> Vec<Function> {
        let own = vec![self.step.code.function; if self.sources.is_empty() { 1 } else { 2 }];
        let detour =
            self.step.code.detour.iter().map(|detour| detour.function).filter(|detour| !detour.is_used());
        own.into_iter().chain(detour).chain(self.sources.iter().flat_map(Relay::copies)).collect()
    }

    /// Its first frame alone, if it has others.
    pub fn without_sources(&self) -> Option<Relay> {
        (!self.sources.is_empty()).then(|| Relay { step: self.step.clone(), sources: Vec::new() })
    }
}

/// Finds the relays of one parent.
pub struct Search {
    /// A frame that the parent runs itself is unlikely to be run by its children as well.
    run_by_parent: Set<Instruction>,
    /// The blocks of the first call, if that does something else because it is the first.
    of_ramp: Set<Block>,
}

impl Search {
    pub fn new(parent: Function) -> Search {
        let markers = [Marker::Resume, Marker::Transfer].map(|marker| marker.calls_in(parent));
        let frames = markers.iter().flatten().filter_map(|call| Known::behind(call.operand(0)));
        let minds_ramp = Calls::of(parent).first(Intrinsic::InRamp).is_some();
        Search {
            run_by_parent: frames.map(|frame| frame.origin).collect(),
            of_ramp: if minds_ramp { first_call_blocks(parent) } else { Set::default() },
        }
    }

    /// What can run in place of the transfer to `child` that `marker` stands for.
    pub fn relay(
        &self,
        prover: &mut Prover,
        budget: &mut Budget,
        marker: Call,
        child: Known,
    ) -> Result<Relay, Hindrance> {
        let suspend = marker.next().filter(|&next| is_suspend(next)).and_then(|next| next.as_call());
        let suspend = suspend.ok_or(Hindrance::UncertainTransfer)?;
        let is_bare = save_of(suspend).is_none_or(|save| save.next() == Some(*marker));
        let is_certain = marker.argument_attributes(0).has("nonnull") || marker.operand(0) == *child.origin;
        match () {
            _ if !is_bare || !is_certain => return Err(Hindrance::UncertainTransfer),
            _ if flag(suspend) => return Err(Hindrance::AtFinalSuspend),
            _ if self.of_ramp.contains(&suspend.block()) => return Err(Hindrance::InFirstCall),
            _ => {}
        }
        let is_first = is_first_run(budget, marker, child);
        self.descend(prover, budget, suspend, child, is_first, &mut Set::default())
    }

    fn descend(
        &self,
        prover: &mut Prover,
        budget: &mut Budget,
        suspend: Call,
        frame: Known,
        is_first: bool,
        seen: &mut Set<Known>,
    ) -> Result<Relay, Hindrance> {
        (seen.len() < RELAY_FRAMES && seen.insert(frame))
            .then_some(())
            .ok_or(Hindrance::ResumedByCoroutine)?;
        let mut given = frames_given_to(frame);
        given.retain(|source| {
            !self.run_by_parent.contains(&source.origin) && is_alive_at(budget, source.origin, *suspend)
        });
        let step = prover.step(budget, frame, suspend, is_first && given.is_empty())?;
        let descend = |source| self.descend(prover, budget, suspend, source, false, seen).ok();
        Ok(Relay { step, sources: given.into_iter().filter_map(descend).collect() })
    }
}

/// Guesses whether `frame` has not started yet at `marker`.
fn is_first_run(budget: &mut Budget, marker: Call, frame: Known) -> bool {
    let mut is_first = true;
    closure(preceding(*marker), |current| {
        let runs = matches!(Marker::of(*current), Some(Marker::Resume | Marker::Transfer));
        is_first = is_first
            && !(runs && Known::behind(current.operand(0)) == Some(frame))
            && budget.spend(1).is_ok();
        let is_made = memory::calls(current, SCOPE_START) && scope_object(current) == *frame.origin;
        if !is_first || is_made { Vec::new() } else { preceding(current) }
    });
    is_first
}

/// The embedded frames that the parent has stored in `frame`, or in a local that it has stored there.
fn frames_given_to(frame: Known) -> Vec<Known> {
    let locals_in = |object: Instruction| {
        let is_opened = object == frame.origin || Known::at(*object).is_none();
        let stored = is_opened.then(|| stored_in(*object)).into_iter().flatten();
        stored.filter_map(Value::as_instruction).filter(|value| value.is_static_alloca())
    };
    closure([frame.origin], locals_in).into_iter().skip(1).filter_map(|object| Known::at(*object)).collect()
}

/// Whether the bytes of `object` are its own on every way to `place`, so that no other has its address.
fn is_alive_at(budget: &mut Budget, object: Instruction, place: Instruction) -> bool {
    let marks =
        |call: Instruction, marker: &str| memory::calls(call, marker) && scope_object(call) == *object;
    let mut is_alive = true;
    closure([place], |current| {
        is_alive = is_alive && current != object && !marks(current, SCOPE_END) && budget.spend(1).is_ok();
        if !is_alive || marks(current, SCOPE_START) { Vec::new() } else { preceding(current) }
    });
    is_alive
}
