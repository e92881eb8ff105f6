//! Takes the suspends out of a coroutine that suspends only to be destroyed, as one that returns a `Result` or an
//! `optional` does on an error. What is left is a plain function with early returns, and its frame is a local.
//!
//! Each destroy becomes a jump to the cleanup and back, so all effects keep their order.
//!
//! Assumes what [`crate::analysis::short_circuit`] proves, and that a program cannot tell that the allocator was
//! not called, as C++ allows. The frame goes into no caller, so `noinline` is no obstacle.

mod cleanup;
mod expose;
mod untie;

use super::spanning;
use crate::analysis::effects::calls_setjmp;
use crate::analysis::paths::{successor_on, usual_blocks};
use crate::analysis::short_circuit::{Awaits, ShortCircuit, block_after, known_in, prove};
use crate::analysis::stack;
use crate::context::Context;
use crate::ir::graph::run_only_if;
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic::{Calls, Intrinsic, SUSPENDED, flag, save_of};
use crate::ir::marker::Marker;
use crate::ir::runtime;
use crate::ir::tags::{HOLDINGS, ON_STACK, SPANNING};
use crate::place::apply::{claims, keep};
use crate::prepare;
use crate::report::diagnostics;
use corolith_llvm::{Builder, Call, Function, Instruction, Opcode, Predicate};

const NO_TAIL_CALLS: &str = "disable-tail-calls";

/// The coroutine must have been simplified, and is left so. Keep the result while it is optimised further.
#[must_use]
pub fn make_plain(cx: Context, coroutine: Function) -> Option<RecursionGuard> {
    let guard = remove_suspends(cx, coroutine).then(|| RecursionGuard::new(coroutine));
    if guard.is_some() {
        cx.simplify(coroutine);
    }
    if untie::links(cx, coroutine) {
        cx.simplify(coroutine);
    }
    guard
}

/// With its ends gone, a coroutine may finish with a call of itself. LLVM would make a loop of that, around
/// `coro.begin`, unless one of these exists.
pub struct RecursionGuard {
    coroutine: Function,
    own_setting: Option<String>,
}

impl RecursionGuard {
    fn new(coroutine: Function) -> Self {
        let own_setting = coroutine.attributes().text(NO_TAIL_CALLS);
        coroutine.attributes().set_text(NO_TAIL_CALLS, "true");
        RecursionGuard { coroutine, own_setting }
    }
}

impl Drop for RecursionGuard {
    fn drop(&mut self) {
        match &self.own_setting {
            Some(setting) => self.coroutine.attributes().set_text(NO_TAIL_CALLS, setting),
            None => self.coroutine.attributes().remove(NO_TAIL_CALLS),
        }
    }
}

/// Returns whether anything changed.
fn remove_suspends(cx: Context, coroutine: Function) -> bool {
    if !cx.options().elide || !expose::is_promising(coroutine) || !is_plain(coroutine) {
        return false;
    }
    let bytes = frame_bytes(coroutine) + spanning::most_bytes(coroutine);
    if bytes > stack::room_for(cx, coroutine, bytes) {
        return false;
    }
    // The code of a wrapper must not mix with that of a coroutine which keeps its suspends.
    let copy = coroutine.duplicate();
    let holds = read(cx, copy).is_some();
    cx.erase(copy);
    let edit = || {
        let (begin, awaits, proof) = read(cx, coroutine).expect("as in the copy");
        apply(cx, begin, &awaits, &proof);
        hold_stack(coroutine, bytes);
        discount_handlers(coroutine);
        let parts = [("String", "Made '"), ("function", &coroutine.name()), ("String", "' a plain function")];
        diagnostics::passed(cx, "ShortCircuit", coroutine, None, &parts);
        true
    };
    holds && cx.rewrite(coroutine, || "turn its suspends into early returns".into(), edit)
}

/// Whether it can do without its allocator, can be copied, and has a stack that stays as it is.
fn is_plain(coroutine: Function) -> bool {
    let calls = Calls::of(coroutine);
    calls.first(Intrinsic::Alloc).is_some()
        && calls.first(Intrinsic::AllocaAlloc).is_none()
        && coroutine.blocks().all(|block| block.address().is_none())
        && !coroutine.instructions().any(Instruction::is_dynamic_alloca)
        && !calls_setjmp(coroutine)
}

fn frame_bytes(coroutine: Function) -> u64 {
    let module = coroutine.module();
    prepare::promise_extent(coroutine)
        .map_or(header::size(module), |promise| header::promise_offset(module, promise.align) + promise.size)
}

fn read(cx: Context, coroutine: Function) -> Option<(Call, Awaits, ShortCircuit)> {
    let begin = Calls::of(coroutine).first(Intrinsic::Begin)?;
    let awaits = expose::destroys(cx, coroutine)?;
    let proof = prove(begin, &awaits)?;
    Some((begin, awaits, proof))
}

/// Pays for all that stock LLVM would keep on the heap, so that the split need not.
fn hold_stack(coroutine: Function, bytes: u64) {
    let mut holdings = HOLDINGS.get(coroutine.attributes()).unwrap_or_default();
    holdings.stack += bytes;
    HOLDINGS.set(coroutine.attributes(), &holdings);
    let locals = coroutine.entry().instructions().filter(|local| local.is_static_alloca());
    locals.for_each(|local| local.set_tagged(SPANNING, false));
    coroutine.attributes().add(ON_STACK);
}

/// Every coroutine catches all exceptions. That is cold code, but it would keep the inliner from treating this one
/// as it does the same function written by hand.
fn discount_handlers(coroutine: Function) {
    if coroutine.attributes().has("optsize") {
        return;
    }
    let usual = usual_blocks(coroutine);
    let is_handling = |call: &Call| !usual.contains(&call.block()) && runtime::is_self_contained(**call);
    let calls = coroutine.calls().into_iter().filter(is_handling);
    calls.for_each(|call| call.attributes().set_text("call-inline-cost", "0"));
}

fn apply(cx: Context, begin: Call, awaits: &Awaits, proof: &ShortCircuit) {
    let (coroutine, module) = (begin.function(), begin.module());
    let calls = Calls::of(coroutine);
    keep(&proof.reliance);
    // The number of the suspend that it is at, from 1 on.
    let state = Builder::at_entry(coroutine).variable(module.integer(32));
    let mut variables = cleanup::run_in_place(proof, state, |destroy| {
        let is_own = |builder: &Builder| builder.compare(Predicate::Equal, destroy.operand(0), begin.value());
        claims::holds(cx, *destroy, is_own, "a handle that it destroys is not its own");
    });
    if cx.options().verify {
        claim_none_left(cx, &calls, awaits, state);
    }
    for (number, &suspend) in (1..).zip(&proof.suspends) {
        let builder = Builder::before(save_of(suspend).unwrap_or(*suspend));
        builder.store(module.integer(32).constant(number), *state);
        if flag(suspend) {
            header::store(&builder, begin.value(), Slot::Resume, module.code_pointer().null());
        }
    }
    Marker::Transfer.calls_in(coroutine).into_iter().for_each(resume_at);
    calls.to(Intrinsic::Suspend).for_each(cut_ways_on);
    // Suspends go before the saves that they use.
    for intrinsic in [Intrinsic::Suspend, Intrinsic::InRamp, Intrinsic::Free, Intrinsic::Save, Intrinsic::End]
    {
        for call in calls.to(intrinsic) {
            match intrinsic {
                Intrinsic::Free => call.replace_with(call.ty().null()),
                Intrinsic::Save | Intrinsic::End => call.erase(),
                _ => call.replace_with(known_in(true, *call).expect("a constant")),
            }
        }
    }
    coroutine.remove_unreachable_blocks();
    variables.push(state);
    variables.extend(cleanup::demote_bypassed(coroutine, proof.destroys.len()));
    coroutine.promote(&variables);
}

/// Removes the edges for a resume and a destroy. Values would else seem to be needed along them after each destroy.
fn cut_ways_on(suspend: Call) {
    let Some(exit) = successor_on(*suspend, SUSPENDED) else { return };
    let branch = block_after(suspend).terminator();
    let mut others: Vec<_> = branch.successors().collect();
    others.remove(others.iter().position(|&next| next == exit).expect("a successor"));
    others.into_iter().for_each(|next| next.forget_edge_from(branch.block()));
    Builder::before(branch).jump(exit);
    branch.erase();
}

/// In a first call, a transfer is an ordinary call.
fn resume_at(transfer: Call) {
    let next = transfer.operand(0);
    let resume = *Marker::Resume.call(&Builder::before(*transfer), &[next]);
    run_only_if(|builder| builder.is_present(next), resume, resume);
    transfer.erase();
}

/// Claims that the coroutine is not suspended when its first call returns. A destroy clears `state` too.
fn claim_none_left(cx: Context, calls: &Calls, awaits: &Awaits, state: Instruction) {
    let (coroutine, ty) = (state.function(), state.allocated_type());
    Builder::after(state).store(ty.null(), *state);
    let running = awaits.values().flatten().copied().chain(calls.to(Intrinsic::Free).map(|free| *free));
    for place in running.filter(|place| !place.opcode().leads_block()) {
        Builder::before(place).store(ty.null(), *state);
    }
    for exit in
        coroutine.blocks().map(|block| block.terminator()).filter(|exit| exit.opcode() == Opcode::Return)
    {
        let is_over = |builder: &Builder| builder.is_null(*builder.load(ty, *state));
        claims::holds(cx, exit, is_over, "it returns while it is suspended, but its frame is on its stack");
    }
}
