//! Tells the program's objects from what the front end keeps for the way out of the first call.
//!
//! The latter are read when the frame may be gone, so they get a twin on the stack. An object of the program
//! has one address, even if the optimiser comes to name it there, as in a result that points to it.

use crate::analysis::paths::late_blocks;
use crate::analysis::pointers::all_uses;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{Calls, Intrinsic};
use crate::ir::memory::is_scope_marker;
use crate::ir::tags::FRAME_OBJECT;
use corolith_llvm::{Block, Call, Dominators, Instruction};

pub fn tag(begin: Call) {
    let (coroutine, dominators) = (begin.function(), Dominators::of(begin.function()));
    let frees = Calls::of(coroutine).to(Intrinsic::Free).map(|free| free.block()).collect::<Vec<_>>();
    let (late, before_free) = (late_blocks(coroutine), closure(frees, Block::predecessors));
    let is_late = |user: &Instruction| late.contains(&user.block());
    // If the conversion of the return object throws, the parameters are destroyed late, but in the frame.
    let has_frame = |user: &Instruction| {
        dominators.dominates(*begin, *user) && (!is_late(user) || before_free.contains(&user.block()))
    };
    for local in coroutine.entry().instructions().filter(|local| local.is_static_alloca()) {
        let users = users(local);
        local.set_tagged(FRAME_OBJECT, users.iter().all(has_frame) && !users.iter().all(is_late));
    }
}

/// The instructions that do something with `local` or its address.
pub fn users(local: Instruction) -> Vec<Instruction> {
    all_uses(*local).into_iter().map(|used| used.user).filter(|&user| !is_scope_marker(user)).collect()
}
