//! Finds the locals of a coroutine whose address the program keeps as a number: as an integer, or as a pointer
//! that it only compares.
//!
//! Such a number outlives its turn of a loop. LLVM takes it to be the same in the next turn, and folds
//! what depends on that, cast and all. So the casts are noted as soon as inlining shows them, and such a local
//! gets one address even if a suspend lies between its turns.
//!
//! Assumes:
//! - LLVM folds no cast across turns before its first peephole pass after inlining. It may fold a comparison
//!   of pointers by then, but C++ promises nothing of a pointer whose object is gone.
//! - The distance between two addresses says nothing of where either is.

use crate::addresses::{objects_behind, pointers_behind, scope_starts};
use corolith_llvm::{Dominators, Function, Instruction, Opcode, Use, Value};
use std::cell::LazyCell;

/// On a local whose address has been seen as a number.
pub const NUMBERED: &str = "corolith.numbered";

pub fn tag_locals(coroutine: Function) {
    let is_distance = |used: Use| {
        let combines = matches!(used.user.opcode(), Opcode::Arithmetic | Opcode::Compare);
        combines && is_address(used.user.operand(1 - used.index))
    };
    let casts = coroutine
        .instructions()
        .filter(|cast| is_address(**cast) && !cast.uses().into_iter().all(is_distance));
    let objects =
        objects_behind(casts.map(|cast| cast.operand(0))).into_iter().filter_map(Value::as_instruction);
    objects.filter(|object| object.is_static_alloca()).for_each(|local| local.set_tagged(NUMBERED, true));

    let dominators = LazyCell::new(|| Dominators::of(coroutine));
    for comparison in coroutine.instructions().filter(|comparison| {
        comparison.tests_equality()
            && comparison.operand(0).ty().is_pointer()
            && comparison.operands().all(Value::is_local)
    }) {
        for side in 0..2 {
            let other = LazyCell::new(|| pointers_behind([comparison.operand(1 - side)]));
            for local in objects_behind([comparison.operand(side)]) {
                let starts = scope_starts(local);
                let outlasts_turn = |phi: Instruction| {
                    phi.opcode() == Opcode::Phi
                        && !starts.iter().any(|&start| dominators.dominates(start, phi))
                };
                let is_kept = || {
                    other.contains(&local)
                        && other.iter().filter_map(|pointer| pointer.as_instruction()).any(outlasts_turn)
                };
                if let Some(local) = local.as_instruction().filter(|_| !starts.is_empty() && is_kept()) {
                    local.set_tagged(NUMBERED, true);
                }
            }
        }
    }
}

fn is_address(integer: Value) -> bool {
    integer.as_instruction().map(Instruction::opcode) == Some(Opcode::PointerToInteger)
}
