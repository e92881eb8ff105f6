//! Chooses the values to compute again after a suspend instead of storing them.
//!
//! Assumes that a recipe gives the same result from the same operands in every call, and that its value's
//! definition dominates each use, so that no operand has been defined anew in between. A local
//! in the frame is taken to have one address in all running blocks, in its scope or out of it.

use crate::flow::{Order, changed};
use crate::ranges::{self, Ranges};
use crate::sets::{Set, Sets};
use crate::{BlockId, BlockKind, Coroutine, Event, Residence, Value, ValueId};
use cranelift_entity::{EntityRef, SecondaryMap};
use std::collections::BTreeSet;

/// The most operations that one use may repeat in order to save a slot.
const CHEAP: u32 = 3;
/// The same, where storing the value would do more harm than taking a slot.
const WORTHWHILE: u32 = 12;

pub fn choose(
    coroutine: &Coroutine,
    order: &Order,
    at_suspends: &[Ranges],
    sets: &mut Sets,
) -> BTreeSet<ValueId> {
    let crossed = |value: ValueId| &at_suspends[value.index()];
    let sealed = defined_after_publishing(coroutine);
    let unsteady = unsteady_numbers(coroutine, order, sets);

    // The operations that a use repeats; zero for a value that is better stored.
    let mut is_constant = SecondaryMap::<ValueId, bool>::new();
    let mut cost = SecondaryMap::<ValueId, u32>::new();
    for (id, value) in &coroutine.values {
        let Some(operands) = value.recipe.as_ref().filter(|_| !unsteady.contains(&id)) else { continue };
        // A stored address pins its local in the frame, and a store after publishing is a race.
        let harmful = !value.points_into.is_empty() || sealed[id];
        let trades_evenly = match operands[..] {
            [] => true,
            [only] => least_size(&coroutine.values[only]) <= least_size(value),
            _ => false,
        };
        let kept_anyway = !crossed(id).is_empty()
            && operands.iter().all(|&operand| ranges::covers(crossed(operand), crossed(id)));
        let total = 1 + operands.iter().map(|&operand| cost[operand]).sum::<u32>();
        // What is computed from constants alone folds away.
        is_constant[id] = operands.iter().all(|&operand| is_constant[operand]);
        if (harmful || is_constant[id]) && total <= WORTHWHILE
            || (trades_evenly || kept_anyway) && total <= CHEAP
        {
            cost[id] = total;
        }
    }

    let mut recomputed = BTreeSet::new();
    let mut pending: Vec<_> = coroutine.values.keys().filter(|&value| !crossed(value).is_empty()).collect();
    while let Some(value) = pending.pop() {
        if cost[value] > 0 && recomputed.insert(value) {
            pending.extend(coroutine.values[value].recipe.iter().flatten());
        }
    }
    recomputed
}

/// The numbers made of an address that might come out otherwise: the local is not sure to be in the frame, or a
/// sealed block, which may have a copy of it, wants the number.
fn unsteady_numbers(coroutine: &Coroutine, order: &Order, sets: &mut Sets) -> BTreeSet<ValueId> {
    if coroutine.values.values().all(|value| value.numbers.is_none()) {
        return BTreeSet::new();
    }
    let mut is_sealed = SecondaryMap::<ValueId, bool>::new();
    let sealed = coroutine.blocks.values().filter(|block| block.kind == BlockKind::Sealed);
    for event in sealed.flat_map(|block| &block.events) {
        if let Event::Define(value) | Event::Use(value) = *event {
            is_sealed[value] = true;
        }
    }
    for (id, value) in coroutine.values.iter().rev() {
        if is_sealed[id] {
            value.recipe.iter().flatten().for_each(|&operand| is_sealed[operand] = true);
        }
    }
    let captured = captured_at_suspends(coroutine, order, sets);
    let is_in_frame = |local| match coroutine.locals[local].residence {
        Residence::Frame => true,
        Residence::Anywhere | Residence::Exclusive => sets.contains(captured, coroutine.number(local)),
        Residence::Callee | Residence::Stack => false,
    };
    let numbers = coroutine.values.iter().filter_map(|(id, value)| Some((id, value.numbers?)));
    numbers.filter(|&(id, local)| is_sealed[id] || !is_in_frame(local)).map(|(id, _)| id).collect()
}

fn captured_at_suspends(coroutine: &Coroutine, order: &Order, sets: &mut Sets) -> Set {
    let mut after = SecondaryMap::<BlockId, Set>::new();
    order.forward(coroutine, |block| {
        let before = order.predecessors[block].iter().fold(Set::EMPTY, |all, &at| sets.union(all, after[at]));
        let captured = coroutine.blocks[block].events.iter().fold(before, |captured, &event| match event {
            Event::Capture(local) => sets.with(captured, coroutine.number(local)),
            Event::End(local) => sets.without(captured, coroutine.number(local)),
            _ => captured,
        });
        changed(&mut after[block], captured)
    });
    let suspends = order.blocks.iter().filter(|&&block| coroutine.is_suspended(block));
    suspends.fold(Set::EMPTY, |all, &suspend| sets.union(all, after[suspend]))
}

fn least_size(value: &Value) -> u64 {
    value.narrow.unwrap_or(value.extent).size
}

fn defined_after_publishing(coroutine: &Coroutine) -> SecondaryMap<ValueId, bool> {
    let mut sealed = SecondaryMap::new();
    let mut seen = SecondaryMap::<_, bool>::new();
    let publishers = coroutine.blocks.values().filter(|block| block.publishes.is_some());
    let mut pending: Vec<_> = publishers.flat_map(|block| &block.successors).collect();
    while let Some(&id) = pending.pop() {
        let block = &coroutine.blocks[id];
        if block.kind == BlockKind::Sealed && !std::mem::replace(&mut seen[id], true) {
            for event in &block.events {
                if let Event::Define(value) = *event {
                    sealed[value] = true;
                }
            }
            pending.extend(&block.successors);
        }
    }
    sealed
}
