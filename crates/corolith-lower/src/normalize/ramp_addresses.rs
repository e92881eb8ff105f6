//! Addresses that the ramp takes, and that later code must see in the right place.
//!
//! Assumes that an integer made from an address before `coro.begin`, and used after it, is one that the
//! optimiser has hoisted. A program has no local to take it from until then.

use crate::addresses::{all_uses, derived, is_scope_marker, orders_objects, role};
use crate::graph::closure;
use crate::intrinsic::OUTSIDE_FRAME;
use crate::paths::late_blocks;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Instruction, Opcode};
use std::cell::LazyCell;

/// A local may move into the frame at `coro.begin`, so what was computed from its address is computed again.
pub fn repeat_early_casts(begin: Call) {
    let function = begin.function();
    let is_observer = |user: &Instruction| {
        user.opcode() == Opcode::PointerToInteger || user.opcode() == Opcode::Compare && orders_objects(*user)
    };
    let prologue = closure([begin.block()], Block::predecessors);
    let early: Set<_> =
        prologue.iter().flat_map(|block| block.instructions().take_while(|&other| other != *begin)).collect();
    if !early.iter().any(is_observer) {
        return;
    }
    let pointers =
        early.iter().filter(|alloca| alloca.is_static_alloca()).flat_map(|alloca| derived(**alloca));
    let observers =
        pointers.flat_map(|pointer| pointer.users()).filter(|user| early.contains(user)).filter(is_observer);
    let chain = closure(observers, |link| {
        link.users().filter(|user| early.contains(user) && super::hoisted::computes(*user))
    });

    let (dominators, place) = (Dominators::of(function), begin.next().expect("not a terminator"));
    let mut copies = Map::default();
    for used in chain
        .iter()
        .flat_map(|link| link.uses())
        .filter(|&used| dominators.dominates_use(*begin, used))
        .collect::<Vec<_>>()
    {
        used.set(*repeat(used.get().as_instruction().expect("a link"), &chain, place, &mut copies));
    }
    while let Some(&dead) = chain.iter().find(|link| copies.contains_key(*link) && !link.is_used()) {
        copies.swap_remove(&dead);
        dead.erase();
    }
}

fn repeat(
    link: Instruction,
    chain: &Set<Instruction>,
    place: Instruction,
    copies: &mut Map<Instruction, Instruction>,
) -> Instruction {
    if let Some(&copy) = copies.get(&link) {
        return copy;
    }
    let inputs = link.operand_uses().filter_map(|used| Some((used.index, used.get().as_instruction()?)));
    let inputs: Vec<_> = inputs
        .filter(|(_, input)| chain.contains(input))
        .map(|(index, input)| (index, repeat(input, chain, place, copies)))
        .collect();
    let copy = link.copy_before(place);
    inputs.into_iter().for_each(|(index, input)| copy.set_operand(index, *input));
    copies.insert(link, copy);
    copy
}

/// The object that the ramp returns from may be written by a body that is resumed within the first call.
/// The optimiser may then name it directly, so its address becomes a value, which a continuation reloads.
pub fn keep_return_objects(function: Function) {
    let objects = function
        .entry()
        .instructions()
        .filter(|alloca| alloca.is_static_alloca() && alloca.is_tagged(OUTSIDE_FRAME));
    let late = LazyCell::new(|| late_blocks(function));
    for object in objects.collect::<Vec<_>>() {
        let mut uses = all_uses(*object);
        uses.retain(|used| !is_scope_marker(used.user));
        if uses.iter().any(|&used| role(used).captures)
            && uses.iter().any(|used| late.contains(&used.user.block()))
        {
            let address = Builder::after(object).freeze(*object);
            uses.into_iter().filter(|used| used.get() == *object).for_each(|used| used.set(address));
        }
    }
}
