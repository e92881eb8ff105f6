//! Addresses that the ramp takes, and that later code must see in the right place.
//!
//! Assumes that an integer made from an address before `coro.begin`, and used after it, is one that the
//! optimiser has hoisted. A program has no local to take it from until then.

use super::hoisted::{computes, repeat};
use crate::Map;
use crate::analysis::paths::{before_begin, frameless_blocks, late_blocks};
use crate::analysis::pointers::{all_uses, derived, orders_objects, role};
use crate::ir::graph::closure;
use crate::ir::intrinsic::OUTSIDE_FRAME;
use crate::ir::memory::is_scope_marker;
use crate::ir::tags::FRAME_OBJECT;
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Instruction, Opcode, Use, Value};
use std::cell::LazyCell;

/// A local may move into the frame at `coro.begin`, so what was computed from its address is computed again.
pub fn repeat_early_casts(begin: Call) {
    let is_observer = |user: &Instruction| {
        user.opcode() == Opcode::PointerToInteger || user.opcode() == Opcode::Compare && orders_objects(*user)
    };
    let early = before_begin(begin);
    if !early.iter().any(is_observer) {
        return;
    }
    let pointers =
        early.iter().filter(|alloca| alloca.is_static_alloca()).flat_map(|alloca| derived(**alloca));
    let observers =
        pointers.flat_map(|pointer| pointer.users()).filter(|user| early.contains(user)).filter(is_observer);
    let chain =
        closure(observers, |link| link.users().filter(|user| early.contains(user) && computes(*user)));

    let (dominators, place) = (Dominators::of(begin.function()), begin.next().expect("not a terminator"));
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

/// A block that a failed allocation also leads to has no frame to find an object in. The optimiser names one
/// there if the failure leaves a pointer unset, so its address is passed to that block as a value.
pub fn pass_objects_on(begin: Call) {
    let function = begin.function();
    let frameless = frameless_blocks(begin);
    let framed = closure(begin.block().successors(), Block::successors);
    let shared = framed.intersection(&frameless).flat_map(|block| block.instructions());
    let is_object = |pointer: Value| {
        let base = function.module().base_and_offset(pointer).0;
        base.as_instruction().is_some_and(|local| local.is_tagged(FRAME_OBJECT))
    };
    let wants_address =
        |used: Use| role(used).captures || role(used).derives && used.user.opcode() != Opcode::ElementPointer;
    let uses = shared
        .filter(|&user| user.opcode() != Opcode::Phi && !is_scope_marker(user))
        .flat_map(Instruction::operand_uses);
    let mut variables = Vec::new();
    for used in uses.filter(|&used| is_object(used.get()) && wants_address(used)).collect::<Vec<_>>() {
        let (object, offset) = function.module().base_and_offset(used.get());
        let (entry, with_frame) = (Builder::at_entry(function), Builder::after(*begin));
        let variable = entry.variable(object.ty());
        entry.store(object.ty().null(), *variable);
        with_frame.store(with_frame.offset(object, offset), *variable);
        used.set(*Builder::before(used.user).load(object.ty(), *variable));
        variables.push(variable);
    }
    function.promote(&variables);
}
