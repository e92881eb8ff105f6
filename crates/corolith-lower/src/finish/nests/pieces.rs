//! Makes one phi of a counter that goes round its loop in pieces.
//!
//! Where a counter shares its bytes of the frame with something smaller, LLVM cuts it up, with a phi for each
//! piece. The loop then joins the pieces, counts, and cuts again. Joining them before the phis puts each cut next to
//! its join, and LLVM removes both. That assumes only that the operations have no effect but their result.

use super::Cycles;
use crate::limits::FOLD_DEPTH;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Instruction, Opcode, Value};

/// An integer that is computed from several narrower or masked phis of one block, and from nothing else.
pub struct Joint {
    block: Block,
    /// Each comes after its operands, so the integer itself is the last.
    operations: Set<Instruction>,
}

/// At most one for each block, so that none is part of another.
pub fn find(cycles: &Cycles) -> Vec<Joint> {
    let joints = cycles.keys().flat_map(|block| block.instructions()).filter_map(Joint::at);
    let last_of_each: Map<_, _> = joints.map(|joint| (joint.block, joint)).collect();
    last_of_each.into_values().collect()
}

impl Joint {
    fn at(root: Instruction) -> Option<Joint> {
        if root.opcode() != Opcode::Arithmetic || root.operands().any(Value::is_constant) {
            return None;
        }
        let (mut phis, mut operations) = (Set::default(), Set::default());
        gather(*root, FOLD_DEPTH, &mut phis, &mut operations)?;
        let block = phis.first()?.block();
        // A piece comes round the loop as the low bits of a wider integer.
        let is_cut = |value: Value| {
            value
                .as_instruction()
                .is_some_and(|cut| cut.opcode() == Opcode::Cast && cut.operand(0).ty() == root.ty())
        };
        let is_joint = phis.len() > 1
            && phis.iter().all(|phi| phi.block() == block && phi.has_one_use())
            && phis.iter().any(|phi| phi.operands().any(is_cut))
            && block.predecessors().all(|from| from.terminator().opcode() == Opcode::Branch);
        is_joint.then_some(Joint { block, operations })
    }

    pub fn growth(&self) -> u64 {
        (self.operations.len() * self.block.predecessors().count()) as u64
    }

    /// Computes the integer at the end of each predecessor instead.
    pub fn move_up(self) {
        let root = *self.operations.last().expect("the integer");
        let first = self.block.instructions().next().expect("a phi");
        let whole = Builder::before(first).phi(root.ty());
        let mut computed = Map::default();
        for from in self.block.predecessors() {
            whole.add_incoming(*computed.entry(from).or_insert_with(|| self.compute_in(from)), from);
        }
        root.replace_uses_with(*whole);
    }

    fn compute_in(&self, from: Block) -> Value {
        let mut copies = Map::<Instruction, Value>::default();
        for &operation in &self.operations {
            let copy = operation.copy_before(from.terminator());
            for used in copy.operand_uses() {
                let Some(operand) = used.get().as_instruction() else { continue };
                used.set(
                    copies
                        .get(&operand)
                        .copied()
                        .unwrap_or_else(|| operand.incoming_from(from).expect("an edge")),
                );
            }
            copies.insert(operation, *copy);
        }
        *copies.last().expect("the integer").1
    }
}

/// Adds what `value` is made of, unless that is anything but constants, phis and cheap operations.
fn gather(
    value: Value,
    depth: u32,
    phis: &mut Set<Instruction>,
    operations: &mut Set<Instruction>,
) -> Option<()> {
    let Some(instruction) = value.as_instruction() else { return value.is_constant().then_some(()) };
    match instruction.opcode() {
        Opcode::Phi => _ = phis.insert(instruction),
        Opcode::Arithmetic | Opcode::Cast => {
            let depth = depth.checked_sub(1)?;
            instruction.operands().try_for_each(|operand| gather(operand, depth, phis, operations))?;
            operations.insert(instruction);
        }
        _ => return None,
    }
    Some(())
}
