//! Walks over control flow and def-use chains, and small changes to control flow.

use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Call, Function, Instruction, Opcode, Use, Value};
use std::hash::Hash;

/// The starts and everything that `next` leads to from them, in breadth-first order.
pub fn closure<T: Copy + Eq + Hash, I: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> I,
) -> Set<T> {
    let mut reached: Set<T> = starts.into_iter().collect();
    let mut index = 0;
    while let Some(&item) = reached.get_index(index) {
        reached.extend(next(item));
        index += 1;
    }
    reached
}

/// As much of the closure as is found by following `limit` of its items.
pub fn nearby<T: Copy + Eq + Hash, I: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    limit: usize,
    mut next: impl FnMut(T) -> I,
) -> Set<T> {
    let mut steps = 0..limit;
    closure(starts, |item| steps.next().map(|_| next(item)).into_iter().flatten())
}

pub fn calls_of(caller: Function, callee: Function) -> Vec<Call> {
    let mut calls = caller.calls();
    calls.retain(|call| call.called_function() == Some(callee));
    calls
}

/// The instructions that can run right after `instruction`.
pub fn following(instruction: Instruction) -> Vec<Instruction> {
    match instruction.next() {
        Some(next) => vec![next],
        None => instruction.successors().filter_map(|block| block.instructions().next()).collect(),
    }
}

/// The instructions that can run right before `instruction`.
pub fn preceding(instruction: Instruction) -> Vec<Instruction> {
    match instruction.previous() {
        Some(previous) => vec![previous],
        None => instruction.block().predecessors().map(Block::terminator).collect(),
    }
}

pub fn is_in_loop(block: Block) -> bool {
    closure(block.successors(), Block::successors).contains(&block)
}

/// The instruction before which an operand is needed.
pub fn place_of(used: Use) -> Instruction {
    if used.user.opcode() == Opcode::Phi { used.block().terminator() } else { used.user }
}

/// The successors of an `invoke` or `callbr` in which its result is defined.
pub fn result_successors(call: Instruction) -> std::ops::Range<usize> {
    0..if call.opcode() == Opcode::Invoke { 1 } else { call.successors().len() }
}

/// The places that run right after `instruction` has given its result, and at no other time.
pub fn after_result(instruction: Instruction) -> Vec<Instruction> {
    let on_edge =
        |index| instruction.split_edge(index).and_then(Block::first_free_place).expect("a normal edge");
    match instruction.next() {
        Some(next) => vec![next],
        None => result_successors(instruction).map(on_edge).collect(),
    }
}

/// The one such place of a call that is no `asm goto`.
pub fn after_call(call: Instruction) -> Instruction {
    let [place] = after_result(call)[..] else { panic!("a call returns to several places") };
    place
}

/// Runs the instructions from `first` up to `last` only if `condition` holds. Returns the block in
/// which both ways meet.
pub fn run_only_if(
    condition: impl FnOnce(&Builder) -> Value,
    first: Instruction,
    last: Instruction,
) -> Block {
    let deciding = first.block();
    let (guarded, after) = (first.split_before(), after_call(last).split_before());
    fork(deciding, condition, guarded, after);
    after
}

/// Replaces the jump that ends `block` by a branch, and returns that.
pub fn fork(
    block: Block,
    condition: impl FnOnce(&Builder) -> Value,
    then: Block,
    otherwise: Block,
) -> Instruction {
    let jump = block.terminator();
    let builder = Builder::before(jump);
    let branch = builder.branch(condition(&builder), then, otherwise);
    jump.erase();
    branch
}

/// The cycles of the reachable blocks: for each block that can run again, the number of its strong component.
pub fn cycles(function: Function) -> Map<Block, usize> {
    let order = reverse_postorder(function);
    let mut unplaced = order.clone();
    let mut cycles = Map::default();
    for (number, &first) in order.iter().enumerate() {
        if unplaced.swap_remove(&first) {
            let component = closure([first], |block| {
                block.predecessors().filter(|earlier| unplaced.swap_remove(earlier)).collect::<Vec<_>>()
            });
            if component.len() > 1 || first.successors().any(|next| next == first) {
                cycles.extend(component.into_iter().map(|block| (block, number)));
            }
        }
    }
    cycles
}

/// The reachable blocks, each after those that dominate it.
pub fn reverse_postorder(function: Function) -> Set<Block> {
    let mut seen = Set::from_iter([function.entry()]);
    let mut order = Vec::new();
    let mut path = vec![(function.entry(), function.entry().successors().rev())];
    while let Some((block, rest)) = path.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => path.push((next, next.successors().rev())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.into_iter().rev().collect()
}
