//! Proves that an embedded frame may run, from a resumption to its next suspend, while its parent is not yet
//! suspended.
//!
//! Only to resume or destroy the parent can tell the two apart, and that takes unknown code or another thread.
//! The frame leaves such code to a detour, which runs once the parent is suspended. Its body need not, if to
//! wake the parent meanwhile would destroy the frame as it runs, which no valid program does.
//!
//! Assumes that no program destroys a coroutine that is running, and that nothing but resuming or destroying
//! the parent tells whether it is suspended: it is not done either way.

use crate::analysis::budget::Budget;
use crate::analysis::effects::{Contained, Reliance};
use crate::analysis::frames::Known;
use crate::analysis::lifetime;
use crate::ir::header::Slot;
use crate::ir::tags::is_never_inlined;
use crate::limits::EXCERPT_SIZE;
use crate::place::account::Account;
use crate::place::excerpt::{Excerpts, Hearing, StepCode, StepKind};
use crate::report::obstacle::Hindrance;
use corolith_llvm::Call;
use std::rc::Rc;

#[derive(Clone)]
pub struct Step {
    pub frame: Known,
    pub code: Rc<StepCode>,
    pub reliance: Reliance,
}

pub struct Prover<'a, 'b> {
    pub account: &'a Account<'b>,
    pub excerpts: &'a mut Excerpts,
}

impl Prover<'_, '_> {
    /// `suspend` is where the parent would wait.
    pub fn step(
        &mut self,
        budget: &mut Budget,
        frame: Known,
        suspend: Call,
        is_first: bool,
    ) -> Result<Step, Hindrance> {
        let (cx, parent, resume) = (self.account.cx, suspend.function(), frame.function(Slot::Resume));
        let can_rethrow = resume.attributes().has("nounwind") || parent.has_landing_pad_personality();
        resume.has_at_most(EXCERPT_SIZE).then_some(()).ok_or(Hindrance::TooLarge)?;
        let can_copy = can_rethrow && !is_never_inlined(resume) && cx.can_inline(parent, resume);
        can_copy.then_some(()).ok_or(Hindrance::NotInlinable)?;
        frame.summary().filter(|summary| summary.transfers).ok_or(Hindrance::NoTransferBack)?;

        // Waking is not looked into for a frame that runs nothing unknown.
        let is_own = |call: &Call| !call.is_must_tail();
        let calls = resume.instructions().filter(|inner| inner.as_call().as_ref().is_none_or(is_own));
        let waking_destroys_it =
            || lifetime::follow(cx, budget, (*frame.origin, 0), *suspend).ok()?.ends_promptly();
        let waking = Contained::of(calls).is_none().then(waking_destroys_it).flatten();
        let hearing = if waking.is_some() { Hearing::WhenSuspending } else { Hearing::Anywhere };
        let heard = if waking.is_some() { Hindrance::HandsItselfOn } else { Hindrance::RunsUnknownCode };
        let code = self.excerpts.step(self.account, frame, StepKind { is_first, hearing }).ok_or(heard)?;
        let reliance =
            code.reliance.iter().copied().chain(waking.iter().flat_map(|proof| proof.reliance())).collect();
        Ok(Step { frame, code, reliance })
    }
}
