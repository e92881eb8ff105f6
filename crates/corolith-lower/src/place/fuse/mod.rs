//! Brings the code of a known coroutine into the function that runs it.
//!
//! With all its continuations inlined, a frame is an ordinary local, which LLVM breaks up into
//! values. A generator becomes a loop, and a task that never really suspends a plain call.
//!
//! Assumes that a resume or destroy of a known frame is a plain call of its function, and that the callee's
//! locals are dead when it returns.

pub mod finished;
mod identity;
mod relay;
mod relocate;
mod step;
mod transfer;

use super::allowance::{can_scan, spend};
use super::report;
use crate::analysis::footprint::Footprint;
use crate::analysis::frames::{Known, call_directly, known_calls};
use crate::analysis::paths::usual_blocks;
use crate::context::Context;
use crate::ir::graph::is_in_loop;
use crate::ir::header::Slot;
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::options::Options;
use crate::{Map, Set};

use corolith_llvm::{Call, Function, Instruction};
use finished::Finished;
pub use relocate::RELOCATION_LIMIT;
use relocate::Relocation;

/// The most instructions that a continuation may have to be inlined where that saves only a call: the
/// frame escapes, and the call is not in a loop.
const SMALL_SIZE_LIMIT: usize = 40;

/// The same for the part of a destroy function that a finished coroutine runs.
const FINISHED_SIZE_LIMIT: usize = 60;

pub struct Fuser<'a> {
    cx: Context<'a>,
    function: Function,
    budget: usize,
    /// Whether a function has been inlined or become the callee of a direct call.
    changed: bool,
    options: Options,
    /// The frames that have been reported as fused.
    fused: Set<Instruction>,
}

impl<'a> Fuser<'a> {
    pub fn new(cx: Context<'a>, function: Function) -> Fuser<'a> {
        Fuser {
            cx,
            function,
            budget: 0,
            changed: false,
            options: cx.options().clone(),
            fused: Set::default(),
        }
    }

    /// Inlines as much as there is `room` for of the calls of embedded frames, and tells whether there were any.
    pub fn run(&mut self, room: usize) -> bool {
        // When optimising for size, LLVM's inliner judges the direct calls like any others.
        self.budget = if self.function.attributes().has("optsize") || !self.options.fuse { 0 } else { room };
        if !can_scan(
            self.function,
            self.function.entry().instructions().filter_map(|alloca| Known::at(*alloca)).count(),
        ) {
            return false;
        }
        let mut inlined = false;
        for marker in Marker::Transfer.calls_in(self.function) {
            let child = Known::behind(marker.operand(0)).filter(|child| child.is_embedded());
            let affords = |resume| self.affords(resume, usize::MAX);
            if let Some(fusion) = child.and_then(|child| transfer::Fusion::of(marker, child, affords)) {
                fusion.frames().into_iter().for_each(|frame| self.note_fused(frame));
                fusion.apply(self.cx);
                inlined = true;
            }
        }
        // The lifetime of a frame, which fusion relies on, is known only while its destroy is a marker.
        let inlined = inlined
            || identity::decide_comparisons(self.function)
            || self.inline_all(Slot::Resume)
            || self.relocate()
            || self.inline_all(Slot::Destroy)
            || self.inline_finished(self.embedded_calls(Slot::Destroy).collect());
        self.changed |= inlined;
        inlined
    }

    fn embedded_calls(&self, slot: Slot) -> impl Iterator<Item = (Call, Known)> + use<> {
        known_calls(self.function, slot).into_iter().filter(|(_, frame)| frame.is_embedded())
    }

    fn inline_all(&mut self, slot: Slot) -> bool {
        let mut contained = Map::default();
        let mut limit = |call: Call, frame: Known| {
            let pays = slot == Slot::Resume
                && (*contained.entry(frame.origin).or_insert_with(|| Footprint::of(frame.origin).is_some())
                    || is_in_loop(call.block()));
            if pays { usize::MAX } else { SMALL_SIZE_LIMIT }
        };
        let calls: Vec<_> =
            self.embedded_calls(slot).map(|(call, frame)| (call, frame, limit(call, frame))).collect();
        calls
            .into_iter()
            .fold(false, |inlined, (call, frame, limit)| inlined | self.inline(call, frame, slot, limit))
    }

    fn relocate(&mut self) -> bool {
        let frames: Map<_, _> =
            self.embedded_calls(Slot::Destroy).map(|(_, frame)| (frame.origin, frame)).collect();
        let mut relocated = false;
        for frame in frames.into_values() {
            if let Some(relocation) = Relocation::of(frame).filter(|_| self.budget > 0) {
                relocation.apply(|call, copy| {
                    call_directly(call, copy, Slot::Destroy);
                    self.inline(call, copy, Slot::Destroy, usize::MAX)
                });
                relocated = true;
            }
        }
        relocated
    }

    fn inline_finished(&mut self, mut calls: Vec<(Call, Known)>) -> bool {
        if calls.is_empty() || self.budget == 0 {
            return false;
        }
        let usual = usual_blocks(self.function);
        let is_coroutine = self.function.attributes().has(UNSPLIT);
        calls.retain(|(call, _)| {
            !call.is_must_tail()
                && usual.contains(&call.block())
                && (is_coroutine || is_in_loop(call.block()))
        });
        let (mut forms, mut inlined) = (Map::default(), false);
        for (call, frame) in calls {
            let destroy = frame.function(Slot::Destroy);
            if let Some(form) =
                forms.entry((destroy, frame.is_embedded())).or_insert_with(|| Finished::of(self.cx, frame))
                && self.affords(form.function, FINISHED_SIZE_LIMIT)
            {
                form.inline_beside(call, frame);
                inlined = true;
            }
        }
        inlined
    }

    fn inline(&mut self, call: Call, frame: Known, slot: Slot, limit: usize) -> bool {
        let is_wanted = !call.is_must_tail() && self.affords(frame.function(slot), limit);
        if is_wanted {
            call_directly(call, frame, slot);
        }
        if is_wanted && slot == Slot::Resume {
            self.note_fused(frame);
        }
        is_wanted && call.inline()
    }

    fn note_fused(&mut self, frame: Known) {
        if self.fused.insert(frame.origin) {
            report::fused(self.cx, frame);
        }
    }

    fn affords(&mut self, callee: Function, limit: usize) -> bool {
        !callee.attributes().has("noinline")
            && self.cx.can_inline(self.function, callee)
            && spend(&mut self.budget, callee, limit.min(self.options.fusion_limit))
    }

    /// Makes direct the calls that are left.
    pub fn finish(mut self) {
        let is_coroutine = self.function.attributes().has(UNSPLIT);
        for slot in [Slot::Resume, Slot::Destroy] {
            for (call, frame) in known_calls(self.function, slot) {
                // A caller may yet elide the frame if it sees the marker. After a split, none can.
                let is_wanted = slot == Slot::Resume || frame.is_embedded() || is_coroutine;
                // LLVM would make a loop of it, and the next frame's code would pass for this one's.
                let transfers_to_own_kind = call.is_must_tail() && frame.function(slot) == self.function;
                if is_wanted && !transfers_to_own_kind {
                    call_directly(call, frame, slot);
                    self.changed = true;
                }
            }
        }
        for marker in Marker::Transfer.calls_in(self.function) {
            if let Some(next) = Known::behind(marker.operand(0)) {
                marker.set_operand(1, next.function(Slot::Resume).value());
            }
        }
        if self.changed {
            self.cx.revisit();
        }
    }
}
