//! Gives the promise its place in the frame at once, since the ABI fixes it.
//!
//! Left as an alloca, the promise would look unrelated to the handle that others reach it by.

use crate::analysis::pointers::{derived, rebase, separate_early_locals};
use crate::ir::header::promise_offset;
use crate::ir::intrinsic::OUTSIDE_FRAME;
use crate::ir::memory::erase_scope_markers;
use crate::report::diagnostics::{Result, malformed};
use corolith_llvm::{Builder, Call, Dominators, Instruction, Opcode, Value};
use corolith_plan::Extent;

/// How many casts of the alloca the operand of `coro.id` may be.
const CAST_LIMIT: usize = 8;

pub fn move_into_frame(id: Call, begin: Call) -> Result<Option<Extent>> {
    let module = id.module();
    let named = id.operand(1);
    if named.is_null() {
        return Ok(None);
    }
    let uncast = |pointer: &Instruction| match pointer.opcode() {
        Opcode::Cast => pointer.operand(0).as_instruction(),
        Opcode::ElementPointer if pointer.operands().skip(1).all(Value::is_null) => {
            pointer.operand(0).as_instruction()
        }
        _ => None,
    };
    let alloca = std::iter::successors(named.as_instruction(), uncast)
        .take(CAST_LIMIT)
        .find(|alloca| alloca.is_static_alloca());
    let Some((alloca, size)) = alloca.and_then(|alloca| Some((alloca, alloca.allocated_size()?))) else {
        return malformed(*id, "the promise must be an alloca of fixed size in the entry block");
    };
    let extent = Extent { size, align: alloca.alignment() };
    id.set_operand(1, named.ty().null());
    erase_scope_markers(alloca);

    let dominators = Dominators::of(id.function());
    let builder = Builder::after(*begin);
    let place = builder.offset(begin.value(), promise_offset(module, extent.align) as i64);
    let place = builder.cast_pointer(place, alloca.ty());
    if alloca.uses().into_iter().all(|used| dominators.dominates_use(*begin, used)) {
        alloca.replace_with(place);
        return Ok(Some(extent));
    }

    // It is used before the frame exists: what it holds by then moves over, and pointers follow.
    separate_early_locals(begin);
    alloca.set_tagged(OUTSIDE_FRAME, true);
    let early = derived(*alloca).into_iter().filter_map(|pointer| pointer.as_instruction());
    let early = early.filter(|&pointer| {
        pointer.ty().is_pointer() && (pointer == alloca || dominators.dominates(pointer, *begin))
    });
    let late_uses: Vec<_> = early
        .flat_map(|pointer| pointer.uses())
        .filter(|&used| dominators.dominates_use(*begin, used))
        .collect();
    builder.copy_memory(place, *alloca, size, 1);
    for used in late_uses {
        used.set(match module.base_and_offset(used.get()) {
            (base, offset) if base == *alloca => builder.offset(place, offset),
            _ => rebase(&builder, used.get(), *alloca, place, alloca.allocated_size().unwrap_or(size)),
        });
    }
    Ok(Some(extent))
}
