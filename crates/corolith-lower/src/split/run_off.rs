//! Where a coroutine that runs off its end, with no final suspend, records that it sleeps no more.

use super::shape::{Ending, Shape};
use crate::Set;
use crate::ir::graph::closure;
use crate::ir::intrinsic::Intrinsic;
use corolith_llvm::{Block, Instruction};

/// The instructions before which it does.
///
/// The heap keeps a frame until it is freed, which all ways to the end have in common. Another allocator's memory
/// may go with the destructor of the promise or of a parameter, so there the record is made as early as it can be.
pub fn places(shape: &Shape) -> Set<Instruction> {
    if shape.frees_to_heap() {
        // Each begins a block, in which the frame counts as gone.
        let frees = shape.calls.to(Intrinsic::Free);
        return frees.flat_map(|free| free.block().predecessors()).map(Block::terminator).collect();
    }
    let leading_to = |is_wanted: fn(Ending) -> bool| {
        let ends = shape.endings.iter().filter(|&(_, &ending)| is_wanted(ending));
        closure(ends.map(|(&block, _)| block), Block::predecessors)
    };
    let may_save = leading_to(|ending| matches!(ending, Ending::Save(_)));
    let may_sleep = |block: Block| may_save.contains(&block) || shape.published.contains(&block);
    leading_to(|ending| ending == Ending::Finish)
        .into_iter()
        .filter(|&block| !may_sleep(block) && block.predecessors().any(may_sleep))
        .filter_map(Block::first_free_place)
        .collect()
}
