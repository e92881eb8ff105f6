//! Turns a symmetric transfer to an embedded child into a call.
//!
//! The child's resume function is inlined in a form that returns the next handle instead of
//! jumping to it. If that is the parent, the parent just goes on. Otherwise it suspends then.
//!
//! So the parent is not yet suspended while the child runs, and nothing may be able to tell.
//! The child must hand itself to no other code when it suspends. And either it runs no unknown
//! code at all, or to resume the parent meanwhile would destroy the running child.

use crate::abi::header::Slot;
use crate::abi::switch::{DESTROYED, RESUMED};
use crate::effects::Contained;
use crate::elide::frames::Known;
use crate::elide::lifetime;
use crate::graph::{closure, following};
use crate::intrinsic::{Calls, Intrinsic, flag, save_of};
use crate::marker::SUSPENDS_QUIETLY;
use corolith_llvm::{
    Block, Builder, Call, Dominators, Function, Host, Instruction, Opcode, Predicate, Value,
};

pub struct Fusion {
    marker: Call,
    suspend: Call,
    child: Known,
    /// The proof that the child runs no unknown code, if it does not.
    contained: Option<Contained>,
}

impl Fusion {
    pub fn of(marker: Call, child: Known) -> Option<Fusion> {
        let suspend = marker
            .next()?
            .as_call()
            .filter(|next| Intrinsic::of(next.value()) == Some(Intrinsic::Suspend))?;
        let (parent, resume) = (marker.function(), child.function(Slot::Resume));
        let is_bare = save_of(suspend).is_none_or(|save| save.next() == Some(*marker));
        let is_certain = marker.argument_attributes(0).has("nonnull") || marker.operand(0) == *child.origin;
        let can_rethrow = resume.attributes().has("nounwind") || parent.has_landing_pad_personality();
        let is_safe = is_bare
            && is_certain
            && can_rethrow
            && !flag(suspend)
            && resume.attributes().has(SUSPENDS_QUIETLY);
        (is_safe && !would_prolong_ramp(suspend)).then_some(())?;
        let is_transfer = |instruction: &Instruction| instruction.as_call().is_some_and(Call::is_must_tail);
        let contained = Contained::of(resume.instructions().filter(|instruction| !is_transfer(instruction)));
        Some(Fusion { marker, suspend, child, contained })
            .filter(|fusion| fusion.contained.is_some() || fusion.resuming_destroys_child())
    }

    pub fn callee(&self) -> Function {
        self.child.function(Slot::Resume)
    }

    fn resuming_destroys_child(&self) -> bool {
        let lifetime =
            lifetime::follow(&Dominators::of(self.marker.function()), *self.child.origin, 0, *self.suspend);
        lifetime.is_ok_and(|lifetime| {
            !lifetime.crosses_suspend && !lifetime.may_unwind && lifetime.risky_calls.is_empty()
        })
    }

    pub fn apply(self, host: Host) {
        let (module, parent, suspend) = (self.marker.module(), self.marker.function(), self.suspend);
        self.contained.iter().for_each(Contained::rely);
        let own_handle = Calls::of(parent).first(Intrinsic::Begin).expect("a coroutine").value();
        let before = suspend.block();
        let after = suspend.next().expect("not a terminator").split_before();
        let suspending = save_of(suspend).unwrap_or(*self.marker).split_before();
        let outcome =
            Builder::before(after.instructions().next().expect("a terminator at least")).phi(suspend.ty());
        suspend.replace_uses_with(*outcome);
        outcome.add_incoming(suspend.value(), suspending);

        let step = step_form(self.callee());
        let jump = before.terminator();
        let builder = Builder::before(jump);
        let returned = parent.append_block("fused");
        let next = if step.attributes().has("nounwind") {
            let call = builder.call(step, &[*self.child.origin]);
            builder.jump(returned);
            call
        } else {
            builder.invoke(step, &[*self.child.origin], returned, suspend_and_rethrow(outcome))
        };
        jump.erase();

        builder.move_to_end(returned);
        builder.branch(builder.compare(Predicate::Equal, next.value(), own_handle), after, suspending);
        outcome.add_incoming(suspend.ty().constant(RESUMED), returned);
        self.marker.set_operand(0, next.value());
        self.marker.set_operand(1, module.pointer().null());
        self.marker.argument_attributes(0).remove("nonnull");
        assert!(next.inline(), "the child can be inlined");
        host.erase(step);
    }
}

/// Whether the first call can reach `suspend`, and does something else because it is the first.
fn would_prolong_ramp(suspend: Call) -> bool {
    let (parent, is_suspend) =
        (suspend.function(), |other: Instruction| Intrinsic::of(*other) == Some(Intrinsic::Suspend));
    let onward = |current: Instruction| if is_suspend(current) { Vec::new() } else { following(current) };
    Calls::of(parent).first(Intrinsic::InRamp).is_some()
        && closure(parent.entry().instructions().next(), onward).contains(&*suspend)
}

/// A copy of a resume function that returns the handle it would transfer to, or null.
fn step_form(resume: Function) -> Function {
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

/// An exception from the child goes past the parent, which is left suspended where it awaits.
/// Returns the landing pad that does so; `outcome` is the phi that the parent goes on from.
fn suspend_and_rethrow(outcome: Instruction) -> Block {
    let (module, parent) = (outcome.module(), outcome.function());
    let (pad, rethrow) = (parent.append_block("fused.unwind"), parent.append_block("fused.rethrow"));
    let builder = Builder::at_end(pad);
    let exception: Value = builder.cleanup_landing_pad();
    let suspend =
        builder.call_intrinsic("llvm.coro.suspend", &[], &[module.token().null(), module.boolean(false)]);
    suspend.attributes().add("noduplicate");
    builder.switch(suspend.value(), rethrow, [RESUMED, DESTROYED].map(|case| (case, outcome.block())));
    for _ in [RESUMED, DESTROYED] {
        outcome.add_incoming(suspend.value(), pad);
    }
    builder.move_to_end(rethrow);
    builder.resume(exception);
    pad
}
