//! Tells the program's objects from what the front end keeps for the way out of the first call.
//!
//! The latter are read when the frame may be gone, so they get a twin on the stack. An object of the program
//! has one address, even if the optimiser comes to name it there, as in a result that points to it.

use crate::addresses::{all_uses, is_scope_marker, role};
use crate::graph::closure;
use crate::intrinsic::{Calls, Intrinsic, OUTSIDE_FRAME};
use crate::marker::Marker;
use crate::paths::late_blocks;
use corolith_llvm::{Block, Builder, Call, Dominators, Instruction, Opcode, Use, Value};

/// On a local that the front end uses only while the frame exists.
pub const FRAME_OBJECT: &str = "corolith.object";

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

/// A conversion of the return object may read a parameter through a pointer from the promise. That read
/// must go to the frame, and one that LLVM adds must not. So LLVM is not told where the pointer leads.
pub fn hide_from_conversion(begin: Call) {
    let coroutine = begin.function();
    let locals = || coroutine.entry().instructions().filter(|local| local.is_static_alloca());
    let late = late_blocks(coroutine);
    let is_converted = |local: &Instruction| {
        local.is_tagged(OUTSIDE_FRAME) && users(*local).iter().any(|user| late.contains(&user.block()))
    };
    let results: Vec<_> = locals().filter(is_converted).map(users).collect();
    if results.is_empty() {
        return;
    }
    let dominators = Dominators::of(coroutine);

    let is_in_promise = |pointer: Value| coroutine.module().base_and_offset(pointer).0 == begin.value();
    let builds_promise = |used: &Use| {
        let target = match used.user.opcode() {
            Opcode::Store if used.index == 0 => used.user.operand(1),
            opcode if opcode.is_call() && role(*used).captures => used.user.operand(0),
            _ => return false,
        };
        let comes_before =
            |users: &Vec<Instruction>| users.iter().all(|&user| dominators.dominates(used.user, user));
        is_in_promise(target) && results.iter().any(comes_before)
    };
    let given = locals().filter(|local| local.is_tagged(FRAME_OBJECT)).flat_map(|local| local.uses());
    for used in given.filter(builds_promise).collect::<Vec<_>>() {
        used.set(Marker::Hidden.call(&Builder::before(used.user), &[used.get()]).value());
    }
}

fn users(local: Instruction) -> Vec<Instruction> {
    all_uses(*local).into_iter().map(|used| used.user).filter(|&user| !is_scope_marker(user)).collect()
}
