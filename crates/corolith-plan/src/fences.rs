//! Keeps the accesses of locals that share bytes from being reordered.
//!
//! Alias analysis takes accesses of different types to be independent. The accesses of a local
//! that is not exposed can all be stripped of their types, which is enough. Two exposed locals
//! need a fence between them, because accessors that are inlined later bring their types back.
//!
//! Assumes that no optimisation moves an access across a fence that is given its address, and that the stores
//! and reloads of slots make no claim about aliasing.

use crate::occupancy::Arrival;
use crate::{Action, Coroutine, Item, Plan, Step};
use std::collections::BTreeSet;

pub fn place(coroutine: &Coroutine, arrivals: &[Arrival], plan: &mut Plan) {
    plan.overlapping = overlapping(coroutine, plan, |_| true);
    plan.sharing = overlapping(coroutine, plan, |item| item.local().is_some())
        .into_iter()
        .filter_map(Item::local)
        .collect();
    let fenced = overlapping(coroutine, plan, |item| {
        item.local().is_some_and(|local| coroutine.locals[local].exposed)
    });
    for arrival in arrivals.iter().filter(|arrival| fenced.contains(&Item::Local(arrival.local))) {
        let steps = &mut plan.steps[arrival.block];
        let fence = Step { at: arrival.at, action: Action::Fence(arrival.local) };
        let after = steps.partition_point(|step| step.at <= fence.at);
        if after == 0 || steps[after - 1] != fence {
            steps.insert(after, fence);
        }
    }
}

/// The chosen items that share a byte with another chosen one.
fn overlapping(coroutine: &Coroutine, plan: &Plan, chosen: impl Fn(Item) -> bool) -> BTreeSet<Item> {
    let span =
        |(&item, &start): (&Item, &u64)| (start, start + plan.frame.extent_of(coroutine, item).size, item);
    let mut spans: Vec<_> = plan.frame.offsets.iter().filter(|(item, _)| chosen(**item)).map(span).collect();
    spans.sort();
    let mut overlapping = BTreeSet::new();
    let mut furthest = None;
    for (start, end, item) in spans {
        if let Some((_, other)) = furthest.filter(|&(reach, _)| reach > start) {
            overlapping.extend([item, other]);
        }
        furthest = furthest.max(Some((end, item)));
    }
    overlapping
}
