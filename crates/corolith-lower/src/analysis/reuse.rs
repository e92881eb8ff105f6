//! How the address of a local gets from one turn of its scope into another. To LLVM it is the same in all of them.
//!
//! Assumes that the optimiser reuses an address only from a place that dominates the turn, and only by way of
//! a pure computation or of a store that it has seen to be repeated.

use super::pointers::role;
use crate::Set;
use crate::ir::graph::closure;
use corolith_llvm::{Instruction, Opcode, Use};

/// Whether it captures the address in a way that the optimiser need not repeat.
pub fn may_be_hoisted(used: Use) -> bool {
    role(used).captures && (used.user.opcode() == Opcode::Store || is_pure(used.user))
}

pub fn is_pure(instruction: Instruction) -> bool {
    match instruction.as_call() {
        Some(call) => {
            let ignores = |index| !call.argument_effects(index).reads && !call.argument_effects(index).writes;
            let mut pointers =
                (0..call.argument_count()).filter(|&index| call.operand(index).ty().is_pointer());
            !call.sees_all_memory() && pointers.all(ignores)
        }
        None => {
            !instruction.is_terminator()
                && !matches!(instruction.opcode(), Opcode::Load | Opcode::Store | Opcode::Atomic)
        }
    }
}

/// The `takers` of an address, and all that uses what they compute from it, in whichever turn.
pub fn dependents(takers: impl IntoIterator<Item = Instruction>) -> Set<Instruction> {
    closure(takers, |taker| {
        let passes_on = taker.opcode() != Opcode::Compare && is_pure(taker);
        passes_on.then(|| taker.users()).into_iter().flatten()
    })
}
