//! Turns a symmetric transfer to an embedded child into a call.
//!
//! The child's resume function is inlined in a form that returns the next handle instead of
//! jumping to it. If that is the parent, the parent just goes on. If it is a frame that the child
//! was given, that runs in the same way. Otherwise the parent suspends then. So it does if a step
//! needs its detour, which runs after the save like an `await_suspend`.
//!
//! Assumes that each [`Step`] cannot tell that the parent is still running, and that a transfer to the
//! parent's own handle resumes it at this suspend.

use super::claims;
use crate::Map;
use crate::analysis::frames::Known;
use crate::context::Context;
use crate::ir::dialect::mark_scope;
use crate::ir::graph::run_only_if;
use crate::ir::intrinsic::{DESTROYED, RESUMED, call_suspend, save_of};
use crate::ir::memory::{SCOPE_END, SCOPE_START};
use crate::ir::tags::{ADDED, BRIEF, DETOUR};
use crate::place::excerpt::{Detour, SLOT_BYTES, StepCode};
use crate::place::read::relay::Relay;
use crate::place::read::step::Step;
use crate::prepare::pending_destructors;
use corolith_llvm::{Block, Builder, Call, Function, Instruction, Predicate, Type, Value};
use corolith_report::SuspendKind;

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
    let save = save_of(suspend).unwrap_or_else(|| {
        let save = Builder::before(*marker).call_intrinsic("llvm.coro.save", &[], &[own_handle]);
        suspend.set_operand(0, save.value());
        *save
    });
    let suspending = save.split_before();
    let outcome =
        Builder::before(after.instructions().next().expect("a terminator at least")).phi(suspend.ty());
    suspend.replace_uses_with(*outcome);
    outcome.add_incoming(suspend.value(), suspending);

    let jump = before.terminator();
    let (start, first) = (before.function().append_block("relay"), before.function().append_block(""));
    jump.set_successor(0, start);
    Builder::at_end(start).jump(first);
    let mut weaver = Weaver {
        builder: Builder::before(jump),
        outcome,
        landing_pad: None,
        steps: Vec::new(),
        slots: Map::default(),
        start,
    };
    weaver.builder.move_to_end(first);
    let next = weaver.run(relay);
    let builder = &weaver.builder;
    let comes_back = builder.branch(builder.compare(Predicate::Equal, next, own_handle), after, suspending);
    // With a profile these weights decide the count of the parent's resume function, which must not seem cold.
    match before.function().entry_count() {
        Some(_) if !child.runs_through() => comes_back.set_branch_weights(&[1, 1]),
        _ => comes_back.expect_successor(0),
    }
    outcome.add_incoming(suspend.ty().constant(RESUMED), builder.block());
    claims::stays_unwoken(cx, own_handle, start.terminator(), comes_back);
    marker.set_operand(0, next);
    marker.set_operand(1, module.code_pointer().null());
    marker.argument_attributes(0).remove("nonnull");
    for (&function, (slots, types)) in &weaver.slots {
        take_detour(save, marker, function, *slots, types);
    }
    for call in weaver.steps {
        pending_destructors::inherit(call, suspend);
        assert!(call.inline(), "the child can be inlined");
    }
}

/// Between `save` and the transfer `marker`, calls `detour` if its step has asked for that in `slots`.
fn take_detour(save: Instruction, marker: Call, detour: Function, slots: Instruction, types: &[Type]) {
    let (builder, null) = (Builder::before(save), marker.module().pointer().null());
    let load = |(slot, &ty)| builder.load_aligned(ty, builder.offset(*slots, slot * SLOT_BYTES as i64), 1);
    let arguments: Vec<_> = [null, null].into_iter().chain((0..).zip(types).map(load)).collect();
    mark_scope(&builder, SCOPE_END, slots);
    let call = Builder::before(*marker).call(detour, &arguments);
    // Like a wrapper, it must not mix with the coroutine's own code before the split.
    [DETOUR, "noinline"].iter().for_each(|name| call.attributes().add(name));
    let deciding = call.block();
    let after = run_only_if(|builder| builder.is_present(arguments[2]), *call, *call);
    let next = Builder::before(after.instructions().next().expect("the marker")).phi(null.ty());
    next.add_incoming(marker.operand(0), deciding);
    next.add_incoming(call.value(), call.block());
    marker.set_operand(0, *next);
}

/// Lays out the calls of a relay.
struct Weaver {
    builder: Builder,
    /// The phi that the parent goes on from.
    outcome: Instruction,
    landing_pad: Option<Block>,
    steps: Vec<Call>,
    /// The block in which the relay begins.
    start: Block,
    /// For each detour, the local that holds its slots, and their types.
    slots: Map<Function, (Instruction, Vec<Type>)>,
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
    fn step(&mut self, Step { frame, code, reliance }: &Step) -> Value {
        super::keep(reliance);
        let Some(signs) = &code.signs else { return self.call(*frame, code) };
        // In any other state the frame is transferred to.
        let [expected, done] = ["expected", "stepped"].map(|name| self.outcome.function().append_block(name));
        let next = Builder::at_end(done).phi(frame.origin.ty());
        self.builder.branch(signs.test(&self.builder, *frame.origin), expected, done).expect_successor(0);
        next.add_incoming(*frame.origin, self.builder.block());
        self.builder.move_to_end(expected);
        let handle = self.call(*frame, code);
        self.pass(handle, next);
        self.builder.move_to_end(done);
        *next
    }

    fn call(&mut self, frame: Known, code: &StepCode) -> Value {
        let slots = code.detour.as_ref().map_or(frame.origin.ty().null(), |detour| *self.slots_of(detour));
        let arguments = [*frame.origin, slots];
        let call = if code.function.attributes().has("nounwind") {
            self.builder.call(code.function, &arguments)
        } else {
            let returned = self.outcome.function().append_block("fused");
            let pad = *self.landing_pad.get_or_insert_with(|| suspend_and_rethrow(self.outcome));
            let call = self.builder.invoke(code.function, &arguments, returned, pad);
            self.builder.move_to_end(returned);
            call
        };
        self.steps.push(call);
        call.value()
    }

    /// They are zero when the relay begins.
    fn slots_of(&mut self, detour: &Detour) -> Instruction {
        let start = self.start;
        let make = || {
            let bytes = start.function().module().integer(8).array(detour.slots.len() as u64 * SLOT_BYTES);
            let slots = Builder::at_entry(start.function()).alloca(bytes, SLOT_BYTES);
            let builder = Builder::before(start.instructions().next().expect("a jump"));
            mark_scope(&builder, SCOPE_START, slots);
            for (slot, ty) in (0..).zip(&detour.slots) {
                builder.store(ty.null(), builder.offset(*slots, slot * SLOT_BYTES as i64)).set_alignment(1);
            }
            (slots, detour.slots.clone())
        };
        self.slots.entry(detour.function).or_insert_with(make).0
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

/// An exception from the child goes past the parent, which is left suspended where it awaits.
/// Returns the landing pad that does so; `outcome` is the phi that the parent goes on from.
fn suspend_and_rethrow(outcome: Instruction) -> Block {
    let parent = outcome.function();
    let (pad, rethrow) = (parent.append_block("fused.unwind"), parent.append_block("fused.rethrow"));
    let builder = Builder::at_end(pad);
    let exception: Value = builder.cleanup_landing_pad();
    let suspend = call_suspend(&builder, false);
    ["noduplicate", BRIEF].iter().for_each(|name| suspend.attributes().add(name));
    ADDED.set(suspend.attributes(), &SuspendKind::ChildException);
    builder.switch(suspend.value(), rethrow, [RESUMED, DESTROYED].map(|case| (case, outcome.block())));
    for _ in [RESUMED, DESTROYED] {
        outcome.add_incoming(suspend.value(), pad);
    }
    builder.move_to_end(rethrow);
    builder.resume(exception);
    pad
}
