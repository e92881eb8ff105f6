//! Where a coroutine that runs off its end, with no final suspend, records that it sleeps no more.
//!
//! Its memory may go with the destructor of a local, of the promise or of a parameter, whatever the allocator. So the
//! record is made as soon as no save lies ahead, and only then.

use super::shape::{Ending, Shape};
use crate::Map;
use crate::ir::graph::closure;
use corolith_llvm::{Block, Opcode, Use};

pub struct RunOff {
    /// Whether it may come from a final suspend that was called off. It is done then, and must stay so.
    pub may_be_done: bool,
    /// If some ways to the block have made the record already, the predecessors on the others. Their edges make it.
    pub only_from: Option<Vec<Block>>,
}

/// By the block on the way into which the record is made.
pub fn places(shape: &Shape) -> Map<Block, RunOff> {
    let ending = |is_wanted: &dyn Fn(Ending) -> bool| -> Vec<Block> {
        shape.endings.iter().filter(|&(_, &ending)| is_wanted(ending)).map(|(&block, _)| block).collect()
    };
    let may_save = closure(ending(&|ending| matches!(ending, Ending::Save(_))), Block::predecessors);
    let mut finishing = ending(&|it| matches!(it, Ending::Save(state) if shape.suspends[state].is_final));
    // A final `await_suspend` that was inlined ahead of its save sets the resume slot itself.
    let sets_slot = |used: &Use| used.user.opcode() == Opcode::Store && used.index == 1;
    finishing.extend(shape.begin.uses().into_iter().filter(sets_slot).map(Use::block));
    let after_finishing = closure(finishing, Block::successors);

    let may_sleep = |block: &Block| may_save.contains(block) || shape.published.contains(block);
    let place = |block: Block| {
        let (sleepy, others): (Vec<_>, Vec<_>) = block.predecessors().partition(may_sleep);
        let is_place = !may_sleep(&block) && !sleepy.is_empty();
        let only_from = (!others.is_empty()).then_some(sleepy);
        is_place.then(|| (block, RunOff { may_be_done: after_finishing.contains(&block), only_from }))
    };
    closure(ending(&|it| it == Ending::Finish), Block::predecessors).into_iter().filter_map(place).collect()
}
