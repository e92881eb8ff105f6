//! When the code of a function runs, which may be an unsplit coroutine.

use crate::Set;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{Calls, Intrinsic, RESUMED, SUSPENDED, flag, is_suspend};
use corolith_llvm::{Block, Call, Function, Instruction, Opcode, Value};

/// The blocks that begin to run before any suspend has.
pub fn first_call_blocks(function: Function) -> Set<Block> {
    let onward = |block: Block| {
        let suspends = block.instructions().any(is_suspend);
        block.successors().filter(move |_| !suspends)
    };
    closure([function.entry()], onward)
}

/// Where the block of `suspend` goes on if that yields `outcome`, provided that it branches on it.
pub fn successor_on(suspend: Instruction, outcome: u64) -> Option<Block> {
    // The split gives the branch a block of its own.
    let own = suspend.block().terminator();
    let is_apart =
        own.opcode() == Opcode::Branch && own.condition().is_none() && own.previous() == Some(suspend);
    let terminator = if is_apart { own.successors().next()?.terminator() } else { own };
    let outcome = suspend.ty().constant(outcome);
    let condition = terminator.condition()?.as_instruction()?;
    if condition == suspend {
        return terminator.successor_for(outcome);
    }
    let is_test = condition.opcode() == Opcode::Compare
        && condition.operand(0) == *suspend
        && condition.operand(1).is_constant();
    terminator.successor_for(is_test.then(|| condition.fold(&[outcome, condition.operand(1)]))??)
}

/// Where `block` goes on if nothing throws, and a suspended coroutine is resumed.
pub fn usual_successors(block: Block) -> Vec<Block> {
    let terminator = block.terminator();
    let suspend =
        terminator.condition().and_then(Value::as_instruction).filter(|&outcome| is_suspend(outcome));
    match suspend.and_then(|suspend| successor_on(suspend, RESUMED)) {
        Some(resumed) => vec![resumed],
        None => normal_successors(block).collect(),
    }
}

/// Where `block` goes on if nothing throws.
pub fn normal_successors(block: Block) -> impl Iterator<Item = Block> {
    block.successors().take(if block.terminator().opcode() == Opcode::Invoke { 1 } else { usize::MAX })
}

pub fn usual_blocks(function: Function) -> Set<Block> {
    closure([function.entry()], usual_successors)
}

/// Whether `block` goes on to `target` unless it throws, directly or by the block that its invoke returns to.
pub fn comes_to(block: Block, target: Block) -> bool {
    match (block.terminator().opcode(), &usual_successors(block)[..]) {
        (_, &[next]) if next == target => true,
        (Opcode::Invoke, &[next]) => next.instructions().count() == 1 && next.successors().eq([target]),
        _ => false,
    }
}

/// The blocks that the first call may run once the coroutine has suspended or ended.
pub fn late_blocks(coroutine: Function) -> Set<Block> {
    closure(first_late_blocks(coroutine), Block::successors)
}

/// Those of them that run if nothing throws from then on.
pub fn returning_blocks(coroutine: Function) -> Set<Block> {
    closure(first_late_blocks(coroutine), normal_successors)
}

fn first_late_blocks(coroutine: Function) -> Vec<Block> {
    let calls = Calls::of(coroutine);
    let exits = calls.to(Intrinsic::Suspend).filter_map(|suspend| successor_on(*suspend, SUSPENDED));
    let ends = calls.to(Intrinsic::End).filter(|&end| !flag(end)).map(|end| end.block());
    exits.chain(ends).collect()
}

/// The blocks that can be reached without passing `begin`.
pub fn frameless_blocks(begin: Call) -> Set<Block> {
    closure([begin.function().entry()], |block| block.successors().filter(move |_| block != begin.block()))
}

/// The instructions that lead up to `begin`.
pub fn before_begin(begin: Call) -> Set<Instruction> {
    let prologue = closure([begin.block()], Block::predecessors);
    prologue.iter().flat_map(|block| block.instructions().take_while(|&other| other != *begin)).collect()
}
