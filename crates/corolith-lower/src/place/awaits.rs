//! The `await_suspend` wrappers.
//!
//! A wrapper stays out of line until the split, because what it does after handing the coroutine
//! to another thread must not mix with the coroutine's own code. That hides the awaiter from the
//! optimiser, so [`expose`] opens up the wrappers for which there is no such danger.
//!
//! Assumes:
//! - While only quiet code has run since the save, nothing can have resumed or destroyed the coroutine, so
//!   the save may come later. A quiet wrapper can tell only whether the coroutine is done.
//! - A wrapper that neither writes nor captures its awaiter cannot tell it from a copy, unless the awaiter is
//!   written meanwhile.

use crate::analysis::effects::is_quiet;
use crate::analysis::pointers::{all_uses, role};
use crate::context::Context;
use crate::ir::dialect::{mark_scope, scope_object};
use crate::ir::graph::{after_call, closure, following};
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic::{Calls, Intrinsic, flag, is_await, is_suspend, save_of, wrapper_of};
use crate::ir::marker::Marker;
use crate::ir::memory::{self, SCOPE_END, SCOPE_START};
use crate::report::diagnostics::{Result, malformed};
use corolith_llvm::{Block, Builder, Call, Function, Instruction, Opcode};

/// The largest awaiter that is copied for its wrapper.
const COPY_LIMIT: u64 = 64;

/// Clang names no processor on a wrapper. Under a generic target machine, nothing would be inlined into it.
pub fn give_processor(call: Call) {
    let coroutine = call.function();
    let wrapper = wrapper_of(call);
    let names = ["target-cpu", "target-features", "tune-cpu"];
    let is_own = wrapper.is_internal() && wrapper.value().users().all(|user| user.function() == coroutine);
    if is_own && !names.iter().any(|name| wrapper.attributes().has(name)) {
        wrapper.attributes().copy_texts(coroutine.attributes(), &names);
    }
}

/// Replaces an await intrinsic by a call of its wrapper, and a transfer to what that returns.
pub fn call_wrapper(call: Call) -> Result<Call> {
    let wrapper = wrapper_of(call);
    let transfers = Intrinsic::of(call.value()) == Some(Intrinsic::AwaitHandle);
    let suspend = if transfers { suspend_after(*call)? } else { None };
    let call = call.redirect(wrapper.signature(), wrapper.value(), &[call.operand(0), call.operand(1)]);
    let Some(suspend) = suspend else { return Ok(call) };

    let (function, none) = (call.function(), call.ty().null());
    let unknown = call.module().code_pointer().null();
    let earlier = transfer_before(suspend);
    if earlier.is_none() && leads_straight(call.block(), suspend.block()) {
        Marker::Transfer
            .call(&Builder::before(*suspend), &[call.value(), unknown])
            .argument_attributes(0)
            .add("nonnull");
        return Ok(call);
    }
    // Only some of the ways to the suspend pass this call.
    let transfer =
        earlier.unwrap_or_else(|| Marker::Transfer.call(&Builder::before(*suspend), &[none, unknown]));
    let (next, start) = (Builder::at_entry(function).variable(call.ty()), save_of(suspend).unwrap_or(*call));
    Builder::before(start).store(none, *next);
    Builder::before(after_call(*call)).store(call.value(), *next);
    let builder = Builder::before(*transfer);
    let chosen = *builder.load(call.ty(), *next);
    transfer.set_operand(0, builder.select(builder.is_null(chosen), transfer.operand(0), chosen));
    function.promote(&[next]);
    Ok(call)
}

/// Whether the only way into `last` is from `first`.
fn leads_straight(first: Block, last: Block) -> bool {
    let sole_predecessor = |block: Block| {
        block.predecessors().next().filter(|_| block != first && block.predecessors().count() == 1)
    };
    closure([last], sole_predecessor).contains(&first)
}

pub fn transfer_before(suspend: Call) -> Option<Call> {
    suspend.previous().filter(|&previous| is_transfer(previous))?.as_call()
}

/// Whether it says where control goes from the suspend that follows.
pub fn is_transfer(instruction: Instruction) -> bool {
    Marker::of(*instruction) == Some(Marker::Transfer)
        || Intrinsic::of(*instruction) == Some(Intrinsic::Yield)
}

/// The suspend that `start` leads to, unless no way leads to any.
pub fn suspend_after(start: Instruction) -> Result<Option<Call>> {
    let reached = closure([start], |current| match current.opcode() {
        _ if is_suspend(current) => Vec::new(),
        Opcode::Invoke => following(current)[..1].to_vec(),
        _ => following(current),
    });
    match reached.into_iter().filter(|&reached| is_suspend(reached)).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] => Ok(only.as_call()),
        _ => malformed(start, "coro.await.suspend.handle must lead to one coro.suspend only"),
    }
}

/// Inlines quiet wrappers ahead of their saves, and gives those that only read a copy of the awaiter.
pub fn expose(cx: Context, coroutine: Function) -> Result<()> {
    let calls = Calls::of(coroutine);
    let Some(begin) = calls.first(Intrinsic::Begin) else { return Ok(()) };
    for suspend in calls.to(Intrinsic::Suspend) {
        let Some(save) = save_of(suspend) else { continue };
        let mut noisy = between(save, *suspend);
        noisy.retain(|&instruction| !is_quiet(instruction));
        let [call] = noisy[..] else { continue };
        let Some(call) = call.as_call().filter(|_| is_await(call)) else {
            continue;
        };
        let wrapper = wrapper_of(call);
        if cx.can_inline(coroutine, wrapper) && wrapper.instructions().all(is_quiet) {
            if flag(suspend) {
                // The wrapper may ask whether the coroutine is done.
                header::store(
                    &Builder::before(save),
                    begin.value(),
                    Slot::Resume,
                    coroutine.module().code_pointer().null(),
                );
            }
            save.move_before(*suspend);
            call_wrapper(call)?.without_handler().inline();
        } else {
            copy_awaiter(call, wrapper, save);
        }
    }
    Ok(())
}

/// The instructions on the ways from `save` to `suspend`.
pub fn between(save: Instruction, suspend: Instruction) -> Vec<Instruction> {
    let blocks =
        closure([suspend.block()], |block| block.predecessors().filter(move |_| block != save.block()));
    let of_block = |block: Block| {
        let first = if block == save.block() { save.next() } else { block.instructions().next() };
        std::iter::successors(first, |current| current.next()).take_while(|&current| current != suspend)
    };
    blocks.into_iter().flat_map(of_block).collect()
}

/// With the wrapper reading a copy on the stack, the awaiter itself can be split into values.
fn copy_awaiter(call: Call, wrapper: Function, save: Instruction) -> Option<()> {
    let parameter = wrapper.parameter_attributes(0);
    let only_reads =
        parameter.number("captures") == Some(0) && (parameter.has("readonly") || parameter.has("readnone"));
    let (base, offset) = call.module().base_and_offset(call.operand(0));
    let awaiter = base.as_instruction().filter(|alloca| only_reads && alloca.is_static_alloca())?;
    let size = awaiter.allocated_size().filter(|&size| size <= COPY_LIMIT)?;

    let uses = all_uses(base);
    if uses.iter().any(|&used| used.user != *call && (role(used).captures || is_await(used.user))) {
        return None;
    }
    // The wrapper may still be running when the coroutine goes on, and must then see its writes.
    let writers: Vec<_> =
        uses.iter().filter(|&&used| used.user != *call && role(used).writes).map(|used| used.user).collect();
    let ends_scope =
        |instruction: Instruction| memory::calls(instruction, SCOPE_END) && scope_object(instruction) == base;
    let later = closure([save], |current| if ends_scope(current) { Vec::new() } else { following(current) });
    if writers.iter().any(|writer| later.contains(writer)) {
        return None;
    }

    let copy = Builder::at_entry(call.function())
        .alloca(awaiter.allocated_type().array(awaiter.operand(0).as_integer()?), awaiter.alignment());
    let builder = Builder::before(save);
    mark_scope(&builder, SCOPE_START, copy);
    builder.copy_memory(*copy, base, size, awaiter.alignment());
    call.set_operand(0, builder.offset(*copy, offset));
    mark_scope(&Builder::before(after_call(*call)), SCOPE_END, copy);
    Some(())
}
