//! Opens up the `await_suspend` wrappers that cannot hand the coroutine to another thread.
//!
//! A wrapper that stays out of line hides its awaiter from the optimiser.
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
use crate::ir::intrinsic::{Calls, Intrinsic, flag, is_await, save_of, wrapper_of};
use crate::ir::memory::{self, SCOPE_END, SCOPE_START};
use crate::prepare::awaits::{between, call_wrapper};
use crate::report::diagnostics::Result;
use corolith_llvm::{Builder, Call, Function, Instruction};

/// The largest awaiter that is copied for its wrapper.
const COPY_LIMIT: u64 = 64;

/// Inlines quiet wrappers ahead of their saves, and gives those that only read a copy of the awaiter.
pub fn open(cx: Context, coroutine: Function) -> Result<()> {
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
        let title = || format!("open the wrapper '{}'", wrapper.name());
        if !cx.can_inline(coroutine, wrapper) || !wrapper.instructions().all(is_quiet) {
            cx.rewrite(coroutine, title, || copy_awaiter(call, wrapper, save).is_some());
            continue;
        }
        let mut outcome = Ok(());
        cx.rewrite(coroutine, title, || {
            if flag(suspend) {
                // The wrapper may ask whether the coroutine is done.
                let done = coroutine.module().code_pointer().null();
                header::store(&Builder::before(save), begin.value(), Slot::Resume, done);
            }
            save.move_before(*suspend);
            outcome = call_wrapper(call).map(|call| _ = call.without_handler().inline());
            true
        });
        outcome?;
    }
    Ok(())
}

/// With the wrapper reading a copy on the stack, the awaiter itself can be split into values.
fn copy_awaiter(call: Call, wrapper: Function, save: Instruction) -> Option<()> {
    let parameter = wrapper.parameter_attributes(0);
    let only_reads = parameter.is_uncaptured() && (parameter.has("readonly") || parameter.has("readnone"));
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
