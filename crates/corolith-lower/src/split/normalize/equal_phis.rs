//! Replaces a phi of pointers by a step from another pointer, if all its inputs are that same step.
//!
//! The optimiser makes such phis when it removes a partial redundancy. One that crosses a suspend takes a slot,
//! where the step would be computed again.
//!
//! Assumes that all blocks are reachable. Then the base dominates the phi, as it does each input, and no path
//! defines it anew on the way from an input to the phi.

use crate::Map;
use corolith_llvm::{Block, Builder, Function, Instruction, Opcode, Value};

/// A base and an offset, or `None` if the inputs differ.
type Step = Option<(Value, i64)>;

pub fn replace(function: Function) {
    let module = function.module();
    let as_phi = |value: Value| value.as_instruction().filter(|phi| phi.opcode() == Opcode::Phi);
    let mut pending: Vec<(Instruction, Step)> = Vec::new();
    for phi in function.blocks().flat_map(Block::phis).filter(|phi| phi.ty().is_pointer()) {
        let inputs = phi.operands().filter(|&input| as_phi(input).is_none());
        pending.extend(inputs.map(|input| (phi, Some(module.base_and_offset(input)))));
    }
    // Each phi changes twice at most.
    let mut steps = Map::<Instruction, Step>::default();
    while let Some((phi, arriving)) = pending.pop() {
        let step = arriving.filter(|_| steps.get(&phi).is_none_or(|&known| known == arriving));
        if steps.insert(phi, step) != Some(step) {
            pending.extend(phi.users().filter_map(|user| as_phi(*user)).map(|user| (user, step)));
        }
    }

    let rebuild = |(phi, step): (Instruction, Step)| {
        let (base, offset) = step.filter(|&(base, offset)| base.ty() == phi.ty() && offset != 0)?;
        let bytes = module.address_integer().constant(offset as u64);
        Some((phi, Builder::before(phi.block().first_free_place()?).displace(base, bytes)))
    };
    // One of them may be the base of another, so none goes until all are rebuilt.
    let rebuilt: Vec<_> = steps.into_iter().filter_map(rebuild).collect();
    rebuilt.into_iter().for_each(|(phi, step)| phi.replace_with(step));
}
