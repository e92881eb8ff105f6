//! Copies a chain of cleanup funclets as ordinary code, in which each falls through to the next.
//!
//! An exception leaves the copy, as it has no handlers.

use crate::analysis::paths::normal_successors;
use crate::ir::intrinsic::{FUNCLET_BUNDLE, Intrinsic};
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Instruction, Opcode, Value};

/// Whether the blocks only clean up: they catch nothing, always go on, and have no say in the coroutine's structure.
pub fn is_possible(blocks: &Set<Block>) -> bool {
    let catches = |block: Block| block.terminator().opcode() == Opcode::CatchSwitch;
    let goes_on = |block: Block| match block.terminator().opcode() {
        Opcode::Branch | Opcode::Switch | Opcode::Unreachable => true,
        Opcode::Invoke | Opcode::CleanupReturn => {
            block.successors().len() > 0 && !block.successors().any(catches)
        }
        _ => false,
    };
    let is_plain = |instruction: Instruction| {
        use Intrinsic::*;
        matches!(
            Intrinsic::of(*instruction),
            None | Some(Free | Size | Align | InRamp | AllocaGet | AllocaFree)
        )
    };
    blocks.iter().all(|&block| goes_on(block) && block.instructions().all(is_plain))
}

/// Returns the copy of the first block, which has no phis. Each way out of `blocks` leads to `exit`.
pub fn make(blocks: &Set<Block>, exit: Block) -> Block {
    let function = exit.function();
    let copies: Map<Block, Block> =
        blocks.iter().map(|&block| (block, function.append_block(block.value().name_bytes()))).collect();
    let mut values = Map::<Value, Value>::default();
    let (mut phis, mut others) = (Vec::new(), Vec::new());
    for (&block, &copy) in &copies {
        let place = Builder::at_end(copy).unreachable();
        for original in block.instructions() {
            let builder = Builder::before(place);
            let new = match original.opcode() {
                Opcode::CleanupPad => continue,
                Opcode::CleanupReturn => builder.jump(normal_successors(block).next().expect("it goes on")),
                Opcode::Phi => builder.phi(original.ty()),
                _ => original.copy_before(place),
            };
            values.insert(*original, *new);
            if new.opcode() == Opcode::Phi { phis.push((original, new)) } else { others.push(new) }
        }
        place.erase();
    }

    let counterpart = |value: Value| values.get(&value).copied().unwrap_or(value);
    for (original, phi) in phis {
        let is_copied =
            |from: &Block| blocks.contains(from) && normal_successors(*from).any(|to| to == original.block());
        for (value, from) in original.incoming().filter(|(_, from)| is_copied(from)) {
            phi.add_incoming(counterpart(value), copies[&from]);
        }
    }
    for &instruction in &others {
        instruction.operand_uses().for_each(|used| used.set(counterpart(used.get())));
    }
    // An invoke that becomes a call takes its edge out of the phis of its handler, so it gets one without any.
    for &copy in copies.values() {
        let (terminator, onward) = (copy.terminator(), normal_successors(copy).collect::<Vec<_>>());
        (0..copy.successors().len()).for_each(|index| terminator.set_successor(index, exit));
        for (index, next) in onward.iter().enumerate() {
            terminator.set_successor(index, copies.get(next).copied().unwrap_or(exit));
        }
    }
    for call in others.into_iter().filter_map(|instruction| instruction.as_call()) {
        call.without_handler().without_bundle(FUNCLET_BUNDLE);
    }
    copies[0]
}
