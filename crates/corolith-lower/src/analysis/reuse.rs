//! How the address of a local gets from one turn of its scope into another. To LLVM it is the same in all of them.
//!
//! Assumes that the optimiser reuses an address only from a place that dominates the turn, and only by way of
//! a repeated instruction that writes nothing, or reads nothing.

use super::pointers::role;
use crate::Set;
use crate::ir::graph::closure;
use corolith_llvm::{Call, Instruction, Opcode, Use};

/// Whether it captures the address in a way that the optimiser need not repeat.
pub fn may_be_hoisted(used: Use) -> bool {
    role(used).captures && (may_serve_by_result(used.user) || may_serve_by_memory(used.user))
}

/// Whether its result may stand for that of a later one.
pub fn may_serve_by_result(instruction: Instruction) -> bool {
    is_pure(instruction) || instruction.as_call().is_some_and(Call::only_reads)
}

/// Whether a later one may be dropped, since this one has written the same.
pub fn may_serve_by_memory(instruction: Instruction) -> bool {
    let only_writes = |call: Call| call.only_writes() && !call.ignores_memory();
    instruction.opcode() == Opcode::Store || instruction.as_call().is_some_and(only_writes)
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
        let passes_on = taker.opcode() != Opcode::Compare && may_serve_by_result(taker);
        passes_on.then(|| taker.users()).into_iter().flatten()
    })
}
