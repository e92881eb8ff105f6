//! Tells the program's objects from what the front end keeps for the way out of the first call.
//!
//! The latter are read when the frame may be gone, so they get a twin on the stack. An object of the program
//! has one address, even if the optimiser comes to name it there, as in a result that points to it.

use crate::addresses::{all_uses, is_scope_marker};
use crate::graph::closure;
use crate::intrinsic::{Calls, Intrinsic};
use crate::paths::late_blocks;
use corolith_llvm::{Block, Function};

/// On a local that the front end uses only while the frame exists.
pub const FRAME_OBJECT: &str = "corolith.object";

pub fn tag(coroutine: Function) {
    let frees = Calls::of(coroutine).to(Intrinsic::Free).map(|free| free.block()).collect::<Vec<_>>();
    let before_free = closure(frees, Block::predecessors);
    let mut frameless = late_blocks(coroutine);
    frameless.retain(|block| !before_free.contains(block));
    for local in coroutine.entry().instructions().filter(|local| local.is_static_alloca()) {
        let mut users =
            all_uses(*local).into_iter().map(|used| used.user).filter(|&user| !is_scope_marker(user));
        local.set_tagged(FRAME_OBJECT, !users.any(|user| frameless.contains(&user.block())));
    }
}
