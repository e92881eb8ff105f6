//! When the code of a function runs, which may be an unsplit coroutine.

use crate::Set;
use crate::abi::switch::RESUMED;
use crate::graph::{closure, following};
use crate::intrinsic::is_suspend;
use corolith_llvm::{Block, Function, Instruction};

/// Whether `place` can run before any suspend has.
pub fn first_call_reaches(place: Instruction) -> bool {
    let onward = |current: Instruction| if is_suspend(current) { Vec::new() } else { following(current) };
    closure(place.function().entry().instructions().next(), onward).contains(&place)
}

/// Where `block` goes on if nothing throws, and a suspended coroutine is resumed.
pub fn usual_successors(block: Block) -> Vec<Block> {
    let terminator = block.terminator();
    match terminator.condition().filter(|outcome| outcome.as_instruction().is_some_and(is_suspend)) {
        Some(outcome) => terminator.successor_for(outcome.ty().constant(RESUMED)).into_iter().collect(),
        None => block.successors().take(if terminator.opcode().is_call() { 1 } else { usize::MAX }).collect(),
    }
}

pub fn usual_blocks(function: Function) -> Set<Block> {
    closure([function.entry()], usual_successors)
}
