//! One run of an embedded frame, from a resumption to its next suspend, as code of the parent.
//!
//! Assumes that no program destroys a coroutine that is running, and that nothing but resuming or destroying
//! the parent tells whether it is suspended: it is not done either way.

use crate::analysis::effects::Contained;
use crate::analysis::frames::Known;
use crate::analysis::lifetime;
use crate::ir::header::Slot;
use crate::ir::tags::SUSPENDS_QUIETLY;
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Instruction, Opcode};

/// A frame that may run while its parent is not yet suspended, since nothing can tell.
///
/// It hands itself to no other code when it suspends. And either it runs no unknown code at all,
/// or to resume or destroy the parent meanwhile would destroy it as it runs.
pub struct Step {
    pub frame: Known,
    /// The code that either proof has looked into.
    contained: Contained,
}

impl Step {
    /// `suspend` is where the parent would wait.
    pub fn of(frame: Known, suspend: Call) -> Option<Step> {
        let (parent, resume) = (suspend.function(), frame.function(Slot::Resume));
        let can_rethrow = resume.attributes().has("nounwind") || parent.has_landing_pad_personality();
        (can_rethrow && resume.attributes().has(SUSPENDS_QUIETLY)).then_some(())?;
        let is_transfer = |instruction: &Instruction| instruction.as_call().is_some_and(Call::is_must_tail);
        let contained = Contained::of(resume.instructions().filter(|instruction| !is_transfer(instruction)));
        let waking_destroys_it =
            || lifetime::follow(&Dominators::of(parent), *frame.origin, 0, *suspend).ok()?.ends_promptly();
        Some(Step { frame, contained: contained.or_else(waking_destroys_it)? })
    }

    pub fn callee(&self) -> Function {
        self.frame.function(Slot::Resume)
    }

    /// Calls a new function that runs the frame and returns the handle to go on with, or null.
    /// The builder moves on to a block in which the call has returned.
    pub fn call(&self, builder: &Builder, landing_pad: impl FnOnce() -> Block) -> Call {
        self.contained.rely();
        let (step, frame) = (returning_form(self.callee()), [*self.frame.origin]);
        if step.attributes().has("nounwind") {
            return builder.call(step, &frame);
        }
        let returned = builder.block().function().append_block("fused");
        let call = builder.invoke(step, &frame, returned, landing_pad());
        builder.move_to_end(returned);
        call
    }
}

fn returning_form(resume: Function) -> Function {
    let pointer = resume.module().pointer();
    let step = resume.duplicate_returning(pointer);
    let exits: Vec<_> =
        step.blocks().map(Block::terminator).filter(|exit| exit.opcode() == Opcode::Return).collect();
    for exit in exits {
        let transfer = exit.previous().and_then(|last| last.as_call()).filter(|last| last.is_must_tail());
        Builder::before(exit).ret(Some(transfer.map_or(pointer.null(), |transfer| transfer.operand(0))));
        exit.erase();
        transfer.iter().for_each(|transfer| transfer.erase());
    }
    if !step.instructions().any(Instruction::may_throw) {
        step.attributes().add("nounwind");
    }
    step
}
