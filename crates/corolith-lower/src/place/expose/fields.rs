//! Replaces the loads of an embedded frame's fields, and of an owner's, by what [`stored`] finds there.

use crate::analysis::budget::Budget;
use crate::analysis::stored;
use crate::ir::tags::CHECKING;
use crate::place::apply::promote::holders;
use corolith_llvm::{Function, Instruction, Opcode};

/// Returns whether anything changed.
pub fn forward(function: Function) -> bool {
    let (holders, mut budget) = (holders(function), Budget::of(function));
    let is_plain =
        |load: &Instruction| load.opcode() == Opcode::Load && !load.is_ordered() && !load.is_tagged(CHECKING);
    let loads: Vec<_> = function.instructions().filter(is_plain).collect();
    let mut forward = |load: Instruction| {
        let (base, offset) = function.module().base_and_offset(load.operand(0));
        let local = base.as_instruction().filter(|local| holders.contains(local))?;
        let is_scalar = load.ty().is_pointer() || load.ty().integer_bits().is_some();
        let value =
            is_scalar.then(|| stored::before(&mut budget, load, local, offset, load.ty(), |_| false))??;
        // Any other value may have been computed anew since it was stored.
        let is_fixed = |value| {
            let base = function.module().base_and_offset(value).0;
            base.as_instruction().is_some_and(Instruction::is_static_alloca)
        };
        (!value.is_local() || value.ty().is_pointer() && is_fixed(value)).then(|| load.replace_with(value))
    };
    loads.into_iter().filter_map(&mut forward).count() > 0
}
