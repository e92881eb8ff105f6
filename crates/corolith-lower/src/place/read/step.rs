//! Proves that an embedded frame may run, from a resumption to its next suspend, while its parent is not yet
//! suspended.
//!
//! Only to resume or destroy the parent can tell the two apart. The frame hands itself to no other code when it
//! suspends. And either it runs no unknown code at all, so that nothing does that, or to do it meanwhile would
//! destroy the frame as it runs, which no valid program does.
//!
//! Assumes that no program destroys a coroutine that is running, and that nothing but resuming or destroying
//! the parent tells whether it is suspended: it is not done either way.

use crate::Map;
use crate::analysis::budget::Budget;
use crate::analysis::effects::{Contained, Reliance, is_trusted};
use crate::analysis::frames::Known;
use crate::analysis::lifetime;
use crate::context::Context;
use crate::ir::header::Slot;
use corolith_llvm::{Call, Function, Instruction};

#[derive(Clone)]
pub struct Step {
    pub frame: Known,
    pub reliance: Reliance,
}

/// Remembers what it has found out about each resume function.
#[derive(Default)]
pub struct Prover {
    contained: Map<Function, Option<Reliance>>,
}

impl Prover {
    /// `suspend` is where the parent would wait.
    pub fn step(&mut self, cx: Context, budget: &mut Budget, frame: Known, suspend: Call) -> Option<Step> {
        let (parent, resume) = (suspend.function(), frame.function(Slot::Resume));
        let can_rethrow = resume.attributes().has("nounwind") || parent.has_landing_pad_personality();
        let names = frame.summary()?.suspends_quietly.filter(|_| can_rethrow)?;
        // One that is gone has been inlined.
        let mut reliance: Reliance = names.iter().filter_map(|name| parent.module().function(name)).collect();
        reliance.iter().all(|&callee| is_trusted(callee)).then_some(())?;

        let is_transfer = |instruction: &Instruction| instruction.as_call().is_some_and(Call::is_must_tail);
        let contained = self.contained.entry(resume).or_insert_with(|| {
            Some(
                Contained::of(resume.instructions().filter(|instruction| !is_transfer(instruction)))?
                    .reliance(),
            )
        });
        let waking_destroys_it = || {
            Some(lifetime::follow(cx, budget, (*frame.origin, 0), *suspend).ok()?.ends_promptly()?.reliance())
        };
        reliance.extend(contained.clone().or_else(waking_destroys_it)?);
        Some(Step { frame, reliance })
    }
}
