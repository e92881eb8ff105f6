//! Chooses the values to compute again after a suspend instead of storing them.
//!
//! Assumes that a recipe gives the same result from the same operands in every call, and that its value's
//! definition dominates each use, so that no operand has been defined anew in between.

use crate::ranges::{self, Ranges};
use crate::{BlockKind, Coroutine, Event, Value, ValueId};
use cranelift_entity::{EntityRef, SecondaryMap};
use std::collections::BTreeSet;

/// The most operations that one use may repeat in order to save a slot.
const CHEAP: u32 = 3;
/// The same, where storing the value would do more harm than taking a slot.
const WORTHWHILE: u32 = 12;

pub fn choose(coroutine: &Coroutine, at_suspends: &[Ranges]) -> BTreeSet<ValueId> {
    let crossed = |value: ValueId| &at_suspends[value.index()];
    let sealed = defined_after_publishing(coroutine);

    // The operations that a use repeats; zero for a value that is better stored.
    let mut is_constant = SecondaryMap::<ValueId, bool>::new();
    let mut cost = SecondaryMap::<ValueId, u32>::new();
    for (id, value) in &coroutine.values {
        let Some(operands) = &value.recipe else { continue };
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
