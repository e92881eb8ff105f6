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

use crate::analysis::pointers::{objects_behind, pointers_behind};
use crate::ir::graph::{closure, preceding};
use crate::ir::memory::scope_starts;
use crate::ir::tags::NUMBERED;
use corolith_llvm::{Function, Instruction, Opcode, Use, Value};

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

    let compares_pointers = |test: &Instruction| {
        test.tests_equality() && test.operands().all(|side| side.is_local() && side.ty().is_pointer())
    };
    for comparison in coroutine.instructions().filter(compares_pointers) {
        for side in 0..2 {
            let locals =
                objects_behind([comparison.operand(side)]).into_iter().filter_map(Value::as_instruction);
            let kept = locals.filter(|&local| may_be_from_earlier_turn(comparison.operand(1 - side), local));
            kept.for_each(|local| local.set_tagged(NUMBERED, true));
        }
    }
}

/// Whether `pointer` may have got the address of `local` by a phi outside the scope of that.
fn may_be_from_earlier_turn(pointer: Value, local: Instruction) -> bool {
    let starts = scope_starts(*local);
    if starts.is_empty() {
        return false;
    }
    let sources = pointers_behind([pointer]);
    let phis =
        sources.iter().filter_map(|source| source.as_instruction()).filter(|phi| phi.opcode() == Opcode::Phi);
    let earlier = |place: Instruction| if starts.contains(&place) { Vec::new() } else { preceding(place) };
    sources.contains(&*local) && closure(phis, earlier).contains(&local)
}

fn is_address(integer: Value) -> bool {
    integer.as_instruction().map(Instruction::opcode) == Some(Opcode::PointerToInteger)
}
