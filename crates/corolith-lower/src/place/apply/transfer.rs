//! Turns a symmetric transfer to an embedded child into a call.
//!
//! The child's resume function is inlined in a form that returns the next handle instead of
//! jumping to it. If that is the parent, the parent just goes on. If it is a frame that the child
//! was given, that runs in the same way. Otherwise the parent suspends then.
//!
//! Assumes that each [`Step`] cannot tell that the parent is still running, and that a transfer to the
//! parent's own handle resumes it at this suspend.

use super::claims;
use crate::analysis::frames::Known;
use crate::context::Context;
use crate::ir::header::Slot;
use crate::ir::intrinsic::{DESTROYED, RESUMED, call_suspend, save_of};
use crate::ir::tags::BRIEF;
use crate::place::read::relay::Relay;
use crate::place::read::step::Step;
use crate::prepare::pending_destructors;
use corolith_llvm::{Block, Builder, Call, Function, Instruction, Opcode, Predicate, Value};

/// `marker` transfers to the first frame of `relay`, from the parent whose handle is `own_handle`.
pub fn fuse(cx: Context, marker: Call, relay: &Relay, own_handle: Value) {
    let (module, child) = (marker.module(), relay.step.frame);
    let suspend = marker.next().and_then(|next| next.as_call()).expect("a suspend");
    claims::header_leads_to(cx, save_of(suspend).unwrap_or(*marker), marker.operand(0), child);
    if child.runs_through() {
        suspend.attributes().add(BRIEF);
    }
    let before = suspend.block();
    let after = suspend.next().expect("not a terminator").split_before();
    let suspending = save_of(suspend).unwrap_or(*marker).split_before();
    let outcome =
        Builder::before(after.instructions().next().expect("a terminator at least")).phi(suspend.ty());
    suspend.replace_uses_with(*outcome);
    outcome.add_incoming(suspend.value(), suspending);

    let jump = before.terminator();
    let mut weaver = Weaver { builder: Builder::before(jump), outcome, landing_pad: None, steps: Vec::new() };
    jump.erase();
    weaver.builder.move_to_end(before);
    let next = weaver.run(relay);
    let builder = &weaver.builder;
    builder
        .branch(builder.compare(Predicate::Equal, next, own_handle), after, suspending)
        .expect_successor(0);
    outcome.add_incoming(suspend.ty().constant(RESUMED), builder.block());
    marker.set_operand(0, next);
    marker.set_operand(1, module.code_pointer().null());
    marker.argument_attributes(0).remove("nonnull");
    for call in weaver.steps {
        let step = call.called_function().expect("a direct call");
        pending_destructors::inherit(call, suspend);
        assert!(call.inline(), "the child can be inlined");
        cx.erase(step);
    }
}

/// Lays out the calls of a relay.
struct Weaver {
    builder: Builder,
    /// The phi that the parent goes on from.
    outcome: Instruction,
    landing_pad: Option<Block>,
    steps: Vec<Call>,
}

impl Weaver {
    /// Runs a frame and its sources for as long as they transfer to each other, and returns the
    /// handle that is next then. The frame has one copy of its code for going down to a source and one
    /// for coming back, so that each tends to find it in a known state.
    fn run(&mut self, relay: &Relay) -> Value {
        let first = self.step(&relay.step);
        if relay.sources.is_empty() {
            return first;
        }
        let parent = self.outcome.function();
        let done = Builder::at_end(parent.append_block("relay.done")).phi(first.ty());
        let back = parent.append_block("relay.back");
        let entries: Vec<_> = relay.sources.iter().map(|_| parent.append_block("relay.source")).collect();
        let descend = |weaver: &Weaver, next: Value| {
            for (source, &entry) in relay.sources.iter().zip(&entries) {
                weaver.leave_if(next, source.step.frame, entry);
            }
            weaver.pass(next, done);
        };
        descend(self, first);
        for (source, &entry) in relay.sources.iter().zip(&entries) {
            self.builder.move_to_end(entry);
            let next = self.run(source);
            self.leave_if(next, relay.step.frame, back).expect_successor(0);
            self.pass(next, done);
        }
        self.builder.move_to_end(back);
        let next = self.step(&relay.step);
        descend(self, next);
        self.builder.move_to_end(done.block());
        *done
    }

    /// Runs a frame, and returns the handle to go on with, or null.
    fn step(&mut self, step: &Step) -> Value {
        super::keep(&step.reliance);
        let (function, frame) = (returning_form(step.frame.function(Slot::Resume)), [*step.frame.origin]);
        let call = if function.attributes().has("nounwind") {
            self.builder.call(function, &frame)
        } else {
            let returned = self.outcome.function().append_block("fused");
            let pad = *self.landing_pad.get_or_insert_with(|| suspend_and_rethrow(self.outcome));
            let call = self.builder.invoke(function, &frame, returned, pad);
            self.builder.move_to_end(returned);
            call
        };
        self.steps.push(call);
        call.value()
    }

    fn pass(&self, handle: Value, phi: Instruction) {
        phi.add_incoming(handle, self.builder.jump(phi.block()).block());
    }

    /// Branches to `target` if `handle` is `frame`, and goes on in a new block if not.
    fn leave_if(&self, handle: Value, frame: Known, target: Block) -> Instruction {
        let (builder, otherwise) = (&self.builder, target.function().append_block(""));
        let branch =
            builder.branch(builder.compare(Predicate::Equal, handle, *frame.origin), target, otherwise);
        builder.move_to_end(otherwise);
        branch
    }
}

/// A copy of a resume function that returns the handle which it would transfer to.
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

/// An exception from the child goes past the parent, which is left suspended where it awaits.
/// Returns the landing pad that does so; `outcome` is the phi that the parent goes on from.
fn suspend_and_rethrow(outcome: Instruction) -> Block {
    let parent = outcome.function();
    let (pad, rethrow) = (parent.append_block("fused.unwind"), parent.append_block("fused.rethrow"));
    let builder = Builder::at_end(pad);
    let exception: Value = builder.cleanup_landing_pad();
    let suspend = call_suspend(&builder, false);
    ["noduplicate", BRIEF].iter().for_each(|name| suspend.attributes().add(name));
    builder.switch(suspend.value(), rethrow, [RESUMED, DESTROYED].map(|case| (case, outcome.block())));
    for _ in [RESUMED, DESTROYED] {
        outcome.add_incoming(suspend.value(), pad);
    }
    builder.move_to_end(rethrow);
    builder.resume(exception);
    pad
}
