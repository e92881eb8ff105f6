//! Makes the state after `unhandled_exception` has thrown a suspend of its own.
//!
//! Such a coroutine counts as being at its final suspend, but its final awaiter was never built,
//! and the final suspend may not even exist. Destroying it must do what the first call does when
//! it unwinds: destroy the promise and the parameters, and free the frame. So the new suspend
//! leaves by unwinding, and is destroyed by running that code up to the free.

use crate::abi::DESTROYED;
use crate::abi::header::{self, Slot};
use crate::graph::{closure, fork};
use crate::intrinsic::{Calls, Intrinsic, call_suspend, flag};
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Instruction, Opcode, Predicate};

pub fn add_suspends(function: Function, begin: Call) {
    let module = function.module();
    let dominators = Dominators::of(function);
    let calls = Calls::of(function);
    let ends = calls.to(Intrinsic::End).filter(|&end| flag(end) && dominators.dominates(*begin, *end));
    let freeing: Map<Block, Block> =
        calls.to(Intrinsic::Free).filter_map(|free| Some((free.block(), block_after(free)?))).collect();
    let found: Vec<_> = ends.filter_map(|end| Some((end, find_cleanup(end, &freeing)?))).collect();
    if found.is_empty() {
        return;
    }

    let entry = Builder::at_entry(function);
    let abandoned = entry.variable(module.integer(1));
    entry.store(module.boolean(false), *abandoned);
    for &(end, _) in &found {
        add_suspend(end, begin, abandoned);
    }
    for freed in found.into_iter().map(|(_, freed)| freed).collect::<Set<_>>() {
        let rest = freed.first_free_place().expect("a block after a branch").split_before();
        let finish = function.append_block("abandoned.end");
        let builder = Builder::at_end(finish);
        let arguments = [module.pointer().null(), module.boolean(false), module.token().null()];
        builder.call_intrinsic("llvm.coro.end", &[], &arguments).attributes().add("noduplicate");
        builder.unreachable();
        fork(freed, |builder| *builder.load(module.integer(1), *abandoned), finish, rest);
    }
    function.promote(&[abandoned]);
}

/// Where the two arms of `if (memory) delete memory` meet again.
fn block_after(free: Call) -> Option<Block> {
    let branch = free.block().terminator();
    let test = branch.condition()?.as_instruction()?;
    let is_check =
        test.predicate() == Some(Predicate::NotEqual) && test.operands().eq([free.value(), free.ty().null()]);
    let [release, after] = branch.successors().collect::<Vec<_>>()[..] else { return None };
    (is_check && release.successors().next() == Some(after)).then_some(after)
}

/// If only the first call goes on to free the frame after `end`, the block in which that is over.
fn find_cleanup(end: Call, freeing: &Map<Block, Block>) -> Option<Block> {
    let branch = end.block().terminator();
    if branch.opcode() != Opcode::Branch || Intrinsic::of(branch.condition()?) != Some(Intrinsic::InRamp) {
        return None;
    }
    let cleanup = closure(branch.successors().take(1), |block| {
        block.successors().filter(move |_| !freeing.contains_key(&block))
    });
    let mut frees = cleanup.iter().filter_map(|block| freeing.get(block));
    frees.next().filter(|_| frees.next().is_none()).copied()
}

fn add_suspend(end: Call, begin: Call, abandoned: Instruction) {
    let (module, function, block) = (end.module(), end.function(), end.block());
    let branch = block.terminator();
    let [cleanup, unwind] = branch.successors().collect::<Vec<_>>()[..] else {
        unreachable!("a conditional branch")
    };
    header::store(&Builder::before(*end), begin.value(), Slot::Resume, module.code_pointer().null());
    end.erase();

    let (waiting, destroyed) =
        (function.append_block("abandoned"), function.append_block("abandoned.destroy"));
    cleanup.copy_edge(block, destroyed);
    unwind.copy_edge(block, waiting);
    unwind.forget_edge_from(block);
    branch.set_successor(1, waiting);

    let builder = Builder::at_end(waiting);
    let suspend = call_suspend(&builder, true);
    suspend.attributes().add("noduplicate");
    builder.switch(suspend.value(), unwind, [(DESTROYED, destroyed)]);
    let builder = Builder::at_end(destroyed);
    builder.store(module.boolean(true), *abandoned);
    builder.jump(cleanup);
}
