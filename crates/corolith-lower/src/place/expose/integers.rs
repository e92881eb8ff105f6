//! Gives handles their pointer type back.
//!
//! LLVM copies a small struct as an integer, so a handle that has been moved is often loaded
//! and stored as one. No analysis can follow it then.
//!
//! Assumes that an integer as wide as a pointer has the same bytes as that pointer, and that an integer which
//! is turned into a handle was made from one.

use crate::Set;
use crate::analysis::frames::Known;
use crate::analysis::pointers::choices;
use crate::ir::marker::Marker;
use corolith_llvm::{Builder, Function, Instruction, Opcode};

/// Returns whether anything changed.
pub fn retype(function: Function) -> bool {
    let module = function.module();
    let is_address = |instruction: &Instruction| instruction.ty() == module.address_integer();
    let markers = function.calls().into_iter().filter(|call| Marker::of(call.value()).is_some());
    let handles = markers
        .flat_map(|marker| marker.arguments())
        .filter(|handle| handle.ty().is_pointer())
        .flat_map(choices);
    let casts = handles
        .filter_map(|(handle, _)| handle.as_instruction())
        .filter(|cast| cast.opcode() == Opcode::Cast);
    let sources =
        casts.flat_map(|cast| choices(cast.operand(0))).filter_map(|(source, _)| source.as_instruction());
    let loads: Set<_> = sources
        .filter(|load| load.opcode() == Opcode::Load && !load.is_ordered())
        .filter(is_address)
        .collect();
    for &load in &loads {
        let builder = Builder::before(load);
        let pointer = builder.load(module.pointer(), load.operand(0));
        pointer.set_alignment(load.alignment());
        load.replace_with(builder.address_of(*pointer));
    }

    let mut changed = !loads.is_empty();
    for cast in
        function.instructions().filter(|cast| cast.opcode() == Opcode::PointerToInteger).filter(is_address)
    {
        if choices(cast.operand(0)).any(|(origin, _)| Known::at(origin).is_some()) {
            for used in cast.uses().into_iter().filter(|used| used.user.opcode() == Opcode::Store) {
                used.set(cast.operand(0));
                changed = true;
            }
        }
    }
    changed
}
