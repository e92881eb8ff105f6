//! Merges the blocks of exception handling that have come to do the same.
//!
//! Each scope has cleanups of its own. Once their locals share a place in the frame, many are alike.
//!
//! Assumes that two blocks with the same operations, operands and successors do the same, and that the one
//! that stays keeps only the claims that both make.

use crate::analysis::paths::usual_blocks;
use crate::ir::graph::reverse_postorder;
use crate::{Map, Set};
use corolith_llvm::{Block, Function, Instruction, Opcode, Type, Value};

/// The most landing pads that are merged into one. LLVM compares every two calls that unwind to a pad.
const PAD_LIMIT: usize = 32;

#[derive(PartialEq, Eq, Hash)]
enum Word {
    Instruction(Type, u32),
    /// The result of the block's own instruction at this position.
    Own(usize),
    Other(Value),
}

pub fn merge(function: Function) {
    if !function.has_landing_pad_personality() {
        return;
    }
    let usual = usual_blocks(function);
    let order: Vec<_> =
        reverse_postorder(function).into_iter().rev().filter(|block| !usual.contains(block)).collect();
    let mut edges = Edges::default();
    order.iter().for_each(|&block| edges.add_from(block));
    let mut kept = Map::<Vec<Word>, (Block, usize)>::default();
    let mut merged = false;
    // Successors come first, so that their merging makes their predecessors alike.
    for block in order {
        let Some(words) = spell(block, &edges) else { continue };
        let (survivor, count) = kept.entry(words).or_insert((block, 0));
        let is_pad = block.instructions().any(|pad| pad.opcode() == Opcode::LandingPad);
        if is_pad && *count == PAD_LIMIT {
            (*survivor, *count) = (block, 0);
        } else if *survivor != block && can_stand_in(*survivor, block) {
            edges.redirect(block, *survivor);
            *count += 1;
            merged = true;
        }
    }
    if merged {
        function.remove_unreachable_blocks();
    }
}

/// What the phis at the end of each edge take from it. Asking a phi would take as long as it has edges.
#[derive(Default)]
struct Edges {
    values: Map<(Block, Block), Vec<Value>>,
    targets: Set<Block>,
}

impl Edges {
    fn add_from(&mut self, block: Block) {
        for target in block.successors().chain([block]).filter(|&target| self.targets.insert(target)) {
            for (position, phi) in target.phis().enumerate() {
                for (value, from) in phi.incoming() {
                    let values = self.values.entry((from, target)).or_default();
                    values.truncate(position);
                    values.push(value);
                }
            }
        }
    }

    fn redirect(&mut self, block: Block, survivor: Block) {
        for (own, other) in block.instructions().zip(survivor.instructions()) {
            match own.opcode() {
                Opcode::Phi => own.incoming().for_each(|(value, from)| _ = other.add_incoming(value, from)),
                _ => other.stand_in_for(own),
            }
        }
        for used in block.value().uses() {
            if let Some(values) = self.values.swap_remove(&(used.user.block(), block)) {
                self.values.insert((used.user.block(), survivor), values);
            }
            used.set(survivor.value());
        }
        block.phis().collect::<Vec<_>>().into_iter().for_each(Instruction::erase);
    }
}

/// Two blocks that do the same have the same words. There are none for a block that must stay.
fn spell(block: Block, edges: &Edges) -> Option<Vec<Word>> {
    let own: Set<Value> = block.instructions().map(Instruction::value).collect();
    let word = |value: Value| own.get_index_of(&value).map_or(Word::Other(value), Word::Own);
    let mut words = Vec::new();
    for instruction in block.instructions() {
        let is_confined = instruction.uses().into_iter().all(|used| used.block() == block);
        let is_unique = instruction.opcode() == Opcode::Alloca
            || instruction.as_call().is_some_and(|call| call.is("nomerge") || call.is("convergent"));
        (is_confined && !is_unique).then_some(())?;
        words.push(Word::Instruction(instruction.ty(), instruction.opcode() as u32));
        words.extend(instruction.operands().filter(|_| instruction.opcode() != Opcode::Phi).map(word));
    }
    let passed = block.successors().filter_map(|next| edges.values.get(&(block, next))).flatten();
    words.extend(passed.copied().map(word));
    (block.address().is_none() && block.successors().all(|next| next != block)).then_some(words)
}

fn can_stand_in(survivor: Block, block: Block) -> bool {
    let is_same = |(own, other): (Instruction, Instruction)| {
        own.opcode() == Opcode::Phi || own.is_same_operation(other)
    };
    // A phi cannot take two values from one block.
    let leads_to_both = |previous: Block| previous.successors().any(|next| next == survivor);
    block.instructions().zip(survivor.instructions()).all(is_same) && !block.predecessors().any(leads_to_both)
}
