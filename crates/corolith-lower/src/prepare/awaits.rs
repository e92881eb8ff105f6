//! The `await_suspend` wrappers.
//!
//! A wrapper stays out of line until the split, because what it does after handing the coroutine
//! to another thread must not mix with the coroutine's own code.

use crate::ir::graph::{after_call, closure, following};
use crate::ir::intrinsic::{Intrinsic, is_suspend, save_of, wrapper_of};
use crate::ir::marker::{Marker, transfer_before};
use crate::report::diagnostics::{Result, malformed};
use corolith_llvm::{Block, Builder, Call, Instruction, Opcode};

/// Clang names no processor on a wrapper. Under a generic target machine, nothing would be inlined into it.
pub fn give_processor(call: Call) {
    let coroutine = call.function();
    let wrapper = wrapper_of(call);
    let names = ["target-cpu", "target-features", "tune-cpu"];
    let is_own = wrapper.is_internal() && wrapper.value().users().all(|user| user.function() == coroutine);
    if is_own && !names.iter().any(|name| wrapper.attributes().has(name)) {
        wrapper.attributes().copy(coroutine.attributes(), &names);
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
