//! Where a coroutine that runs off its end, with no final suspend, records that it sleeps no more.
//!
//! Its memory may go with the destructor of a local, of the promise or of a parameter, whatever the allocator. So the
//! record is made as soon as no save lies ahead.

use super::shape::{Ending, Shape};
use crate::Map;
use crate::ir::graph::closure;
use corolith_llvm::{Block, Instruction};

#[derive(Clone, Copy)]
pub struct RunOff {
    /// Whether it may come from a final suspend that was called off. It is done then, and must stay so.
    pub may_be_done: bool,
}

/// By the instruction before which the record is made.
pub fn places(shape: &Shape) -> Map<Instruction, RunOff> {
    let ending = |is_wanted: &dyn Fn(Ending) -> bool| -> Vec<Block> {
        shape.endings.iter().filter(|&(_, &ending)| is_wanted(ending)).map(|(&block, _)| block).collect()
    };
    let may_save = closure(ending(&|ending| matches!(ending, Ending::Save(_))), Block::predecessors);
    let is_final_save = |ending| matches!(ending, Ending::Save(state) if shape.suspends[state].is_final);
    let after_final_save = closure(ending(&is_final_save), Block::successors);
    let may_sleep = |block: Block| may_save.contains(&block) || shape.published.contains(&block);
    closure(ending(&|ending| ending == Ending::Finish), Block::predecessors)
        .into_iter()
        .filter(|&block| !may_sleep(block) && block.predecessors().any(may_sleep))
        .filter_map(|block| {
            Some((block.first_free_place()?, RunOff { may_be_done: after_final_save.contains(&block) }))
        })
        .collect()
}
