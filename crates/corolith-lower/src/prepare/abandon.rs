//! Makes the state after `unhandled_exception` has thrown a suspend of its own.
//!
//! Such a coroutine counts as being at its final suspend, but its final awaiter was never built,
//! and the final suspend may not even exist. Destroying it must do what the first call does when
//! it unwinds: destroy the promise and the parameters, and free the frame. So the new suspend
//! leaves by unwinding, and is destroyed by running that code up to the free. Where that code is in
//! funclets, which only unwinding can enter, it runs a plain copy.
//!
//! Assumes:
//! - The code has the form that clang gives it: after the unwinding `coro.end` comes a branch on
//!   `coro.is_in_ramp` or the end of a cleanup funclet, and then one `if (memory = coro.free) ...`.
//!   In any other form, `coro.end` keeps its documented meaning: the coroutine is at its final suspend.
//! - All that comes before that free belongs to the frame, and all that comes after it to the first call.
//!   The exception is a cleanup behind a flag, by which clang 23 destroys the object that the ramp was to return.
//! - That code does not use the exception, and no destructor in it throws.

use super::plain_copy;
use crate::analysis::paths::{comes_to, normal_successors};
use crate::ir::dialect::in_ramp;
use crate::ir::graph::{closure, fork};
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic::{Calls, DESTROYED, Intrinsic, call_suspend, flag, funclet_of};
use crate::ir::tags::ADDED;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Opcode, Predicate};
use corolith_report::SuspendKind;
use corolith_version::UNWINDING_DESTROYS_RESULT;

pub fn add_suspends(function: Function, begin: Call) {
    let dominators = Dominators::of(function);
    let calls = Calls::of(function);
    let ends = calls.to(Intrinsic::End).filter(|&end| flag(end) && dominators.dominates(*begin, *end));
    let (in_funclets, others): (Vec<_>, Vec<_>) = ends.partition(|&end| funclet_of(end).is_some());
    let freeing: Freeing =
        calls.to(Intrinsic::Free).filter_map(|free| Some((free.block(), block_after(free)?))).collect();
    let shared = others.into_iter().filter_map(|end| Some((end, find_shared_cleanup(end, &freeing)?)));
    let shared: Vec<_> = shared.collect();
    if UNWINDING_DESTROYS_RESULT {
        let starts = shared.iter().flat_map(|(end, _)| end.block().successors().next());
        leave_result_to_ramp(starts.chain(in_funclets.iter().map(|end| end.block())), &freeing);
    }
    share_cleanups(begin, shared);
    in_funclets.into_iter().for_each(|end| _ = copy_cleanup(begin, end, &freeing));
}

/// For each block that asks `coro.free`, the block in which the frame has been freed.
type Freeing = Map<Block, Block>;

/// Where the two arms of `if (memory) delete memory` meet again.
fn block_after(free: Call) -> Option<Block> {
    let branch = free.block().terminator();
    let test = branch.condition()?.as_instruction()?;
    let is_check =
        test.predicate() == Some(Predicate::NotEqual) && test.operands().eq([free.value(), free.ty().null()]);
    let [release, after] = branch.successors().collect::<Vec<_>>()[..] else { return None };
    (is_check && comes_to(release, after)).then_some(after)
}

/// The block in which the frame has been freed, if the ways from `start` free it in one place.
fn freed_after<I: Iterator<Item = Block>>(
    start: Block,
    next: impl Fn(Block) -> I,
    freeing: &Freeing,
) -> Option<Block> {
    let cleanup = closure([start], |block| next(block).filter(move |_| !freeing.contains_key(&block)));
    let mut frees = cleanup.iter().filter_map(|block| freeing.get(block));
    frees.next().filter(|_| frees.next().is_none()).copied()
}

/// If only the first call goes on to free the frame after `end`, the block in which that is over.
fn find_shared_cleanup(end: Call, freeing: &Freeing) -> Option<Block> {
    let branch = end.block().terminator();
    if branch.opcode() != Opcode::Branch || Intrinsic::of(branch.condition()?) != Some(Intrinsic::InRamp) {
        return None;
    }
    freed_after(branch.successors().next()?, Block::successors, freeing)
}

/// Has only the ramp run each cleanup behind a flag, between `starts` and the free. By the time of a destroy, the
/// object that the ramp has returned is its caller's.
fn leave_result_to_ramp(starts: impl Iterator<Item = Block>, freeing: &Freeing) {
    let onward = |block| normal_successors(block).filter(move |_| !freeing.contains_key(&block));
    for block in closure(starts, onward) {
        let test = block.terminator();
        let Some(load) = test.previous().filter(|load| test.condition() == Some(**load)) else { continue };
        let is_flag = load.opcode() == Opcode::Load
            && load.operand(0).as_instruction().is_some_and(|flag| flag.is_promotable());
        if is_flag && let (Opcode::Branch, Some(after)) = (test.opcode(), test.successors().nth(1)) {
            let guarded = load.split_before();
            after.copy_edge(guarded, block);
            fork(block, in_ramp, guarded, after);
        }
    }
}

/// With landing pads, a destroy joins the first call's code, and a flag tells it where to stop.
fn share_cleanups(begin: Call, found: Vec<(Call, Block)>) {
    let (module, function) = (begin.module(), begin.function());
    if found.is_empty() {
        return;
    }
    let entry = Builder::at_entry(function);
    let abandoned = entry.variable(module.integer(1));
    entry.store(module.boolean(false), *abandoned);
    for &(end, _) in &found {
        let (block, branch) = (end.block(), end.block().terminator());
        let [cleanup, unwind] = branch.successors().collect::<Vec<_>>()[..] else {
            unreachable!("a conditional branch")
        };
        let (waiting, destroyed) = add_suspend(begin, end, unwind);
        end.erase();
        cleanup.copy_edge(block, destroyed.block());
        unwind.copy_edge(block, waiting);
        unwind.forget_edge_from(block);
        branch.set_successor(1, waiting);
        destroyed.store(module.boolean(true), *abandoned);
        destroyed.jump(cleanup);
    }
    for freed in found.into_iter().map(|(_, freed)| freed).collect::<Set<_>>() {
        let rest = freed.first_free_place().expect("a block after a branch").split_before();
        fork(freed, |builder| *builder.load(module.integer(1), *abandoned), add_end(function), rest);
    }
    function.promote(&[abandoned]);
}

/// With funclets, a destroy gets a copy of the first call's code.
fn copy_cleanup(begin: Call, end: Call, freeing: &Freeing) -> Option<()> {
    let (function, block) = (begin.function(), end.block());
    let freed = freed_after(block, normal_successors, freeing).filter(|_| !freeing.contains_key(&block))?;
    let cleanup = end.next().expect("not a terminator").split_before();
    let blocks = closure([cleanup], |block| normal_successors(block).filter(|&next| next != freed));
    if !plain_copy::is_possible(&blocks) {
        return None;
    }
    let copy = plain_copy::make(&blocks, add_end(function));

    // A funclet cannot unwind to two places, so it is left to `coro.end` to unwind to the caller.
    let unwind = function.append_block("abandoned.unwind");
    let (waiting, destroyed) = add_suspend(begin, end, unwind);
    end.move_before(Builder::at_end(unwind).unreachable());
    destroyed.jump(copy);
    fork(block, in_ramp, cleanup, waiting);
    Some(())
}

/// Marks the coroutine as done at `end`. Returns a block that suspends and then leaves by way of `unwind`,
/// and a builder for the block that a destroy leads to.
fn add_suspend(begin: Call, end: Call, unwind: Block) -> (Block, Builder) {
    let function = end.function();
    header::store(&Builder::before(*end), begin.value(), Slot::Resume, end.module().code_pointer().null());
    let (waiting, destroyed) =
        (function.append_block("abandoned"), function.append_block("abandoned.destroy"));
    let builder = Builder::at_end(waiting);
    let suspend = call_suspend(&builder, true);
    suspend.attributes().add("noduplicate");
    ADDED.set(suspend.attributes(), &SuspendKind::UnhandledException);
    builder.switch(suspend.value(), unwind, [(DESTROYED, destroyed)]);
    (waiting, Builder::at_end(destroyed))
}

/// A block in which a destroy is over.
fn add_end(function: Function) -> Block {
    let (module, finish) = (function.module(), function.append_block("abandoned.end"));
    let builder = Builder::at_end(finish);
    let arguments = [module.pointer().null(), module.boolean(false), module.token().null()];
    builder.call_intrinsic("llvm.coro.end", &[], &arguments).attributes().add("noduplicate");
    builder.unreachable();
    finish
}
