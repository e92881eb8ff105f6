//! Keeps the accesses of locals that share bytes from being reordered.
//!
//! Alias analysis takes accesses of different types to be independent. The accesses of a local
//! that is not exposed can all be stripped of their types, which is enough. Two exposed locals
//! need a fence between them, because accessors that are inlined later bring their types back.

use crate::occupancy::Arrival;
use crate::{Action, Coroutine, Item, LocalId, Plan, Step};
use std::collections::BTreeSet;

pub fn place(coroutine: &Coroutine, arrivals: &[Arrival], plan: &mut Plan) {
    plan.sharing = overlapping(coroutine, plan, |_| true);
    let fenced = overlapping(coroutine, plan, |local| coroutine.locals[local].exposed);
    for arrival in arrivals.iter().filter(|arrival| fenced.contains(&arrival.local)) {
        let steps = &mut plan.steps[arrival.block];
        let fence = Step { at: arrival.at, action: Action::Fence(arrival.local) };
        let after = steps.partition_point(|step| step.at <= fence.at);
        if after == 0 || steps[after - 1] != fence {
            steps.insert(after, fence);
        }
    }
}

/// The chosen locals that share a byte with another chosen one.
fn overlapping(coroutine: &Coroutine, plan: &Plan, chosen: impl Fn(LocalId) -> bool) -> BTreeSet<LocalId> {
    let mut spans: Vec<_> = (plan.frame.offsets.iter())
        .filter_map(|(&item, &start)| match item {
            Item::Local(local) if chosen(local) => Some((start, start + coroutine.extent(item).size, local)),
            _ => None,
        })
        .collect();
    spans.sort();
    let mut overlapping = BTreeSet::new();
    let mut furthest = None;
    for (start, end, local) in spans {
        if let Some((_, other)) = furthest.filter(|&(reach, _)| reach > start) {
            overlapping.extend([local, other]);
        }
        furthest = furthest.max(Some((end, local)));
    }
    overlapping
}
