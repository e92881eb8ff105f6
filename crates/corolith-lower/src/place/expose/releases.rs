//! Lets go of an exception through a copy of the `std::exception_ptr` that an embedded frame holds. The call is
//! rare, but would keep the whole frame in memory.
//!
//! Assumes that such an object is one pointer, and is dead once it has been released.

use crate::analysis::frames::Known;
use crate::ir::dialect::mark_scope;
use crate::ir::graph::after_call;
use crate::ir::memory::{SCOPE_END, SCOPE_START};
use crate::ir::runtime;
use corolith_llvm::{Builder, Function};

/// Returns whether anything changed.
pub fn copy_operands(function: Function) -> bool {
    let module = function.module();
    let mut releases = function.calls();
    releases.retain(|call| {
        let is_in_frame =
            || Known::at(module.base_and_offset(call.operand(0)).0).is_some_and(Known::is_embedded);
        runtime::releases_exception(**call) && !call.is_used() && is_in_frame()
    });
    for &release in &releases {
        let (copy, builder) =
            (Builder::at_entry(function).variable(module.pointer()), Builder::before(*release));
        mark_scope(&builder, SCOPE_START, copy);
        builder.store(*builder.load(module.pointer(), release.operand(0)), *copy);
        release.set_operand(0, *copy);
        release.clear_tail_hint();
        mark_scope(&Builder::before(after_call(*release)), SCOPE_END, copy);
    }
    !releases.is_empty()
}
