//! Packs items into bytes, given only their extents and when they stay.
//!
//! Assumes that two items whose stays share no point are never needed at once, and that no code writes past
//! an item's size.

use crate::occupancy::Tenant;
use crate::{Coroutine, Economy, Extent, Frame, Item, ranges};
use cranelift_entity::EntityRef;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// How many places are tried for an item from each starting point. It keeps packing linear in
/// frames of thousands of slots, and is more than an ordinary frame has.
const PROBES: usize = 128;
const ALWAYS: Range<u32> = 0..u32::MAX;

/// The most items for which more than one layout is tried.
const SEARCH_LIMIT: usize = 200;

/// The order in which items get their places.
#[derive(Clone, Copy)]
enum Priority {
    /// Loosely aligned items go last, to fill the holes that the others leave.
    Alignment,
    Size,
    /// What stays longest goes first, and the rest takes turns behind it.
    Duration,
}

/// The first of the smallest layouts, so that no saving is made that gains nothing.
pub fn pack(coroutine: &Coroutine, tenants: &[Tenant]) -> Frame {
    let can_narrow = tenants
        .iter()
        .any(|tenant| matches!(tenant.item, Item::Value(value) if coroutine.values[value].narrow.is_some()));
    let can_share = coroutine.fields.values().any(|field| field.essential_at.is_some());
    let economies = [(false, false), (true, false), (false, true), (true, true)]
        .into_iter()
        .filter(|&(narrows, shares_fields)| (can_narrow || !narrows) && (can_share || !shares_fields))
        .map(|(narrows, shares_fields)| Economy { narrows, shares_fields });
    let priorities = [Priority::Alignment, Priority::Size, Priority::Duration];
    let priorities = &priorities[..if tenants.len() <= SEARCH_LIMIT { priorities.len() } else { 1 }];
    let families = copy_families(coroutine);
    let attempts = economies.flat_map(|economy| priorities.iter().map(move |&priority| (economy, priority)));
    let frames =
        attempts.map(|(economy, priority)| pack_one_way(coroutine, tenants, &families, economy, priority));
    frames.min_by_key(|frame| frame.size).expect("one attempt at least")
}

fn pack_one_way(
    coroutine: &Coroutine,
    tenants: &[Tenant],
    families: &UnionFind<usize>,
    economy: Economy,
    priority: Priority,
) -> Frame {
    let fixed = |item: Item| match item {
        Item::Field(field) => coroutine.fields[field].offset,
        _ => None,
    };
    let stays = tenants.iter().map(|tenant| (tenant.item, tenant.stay(economy).unwrap_or(&[ALWAYS])));
    let mut tenants: Vec<_> = stays.filter(|(_, stay)| !stay.is_empty()).collect();
    tenants.sort_by_cached_key(|&(item, stay)| {
        let Extent { size, align } = economy.extent(coroutine, item);
        let weight = match priority {
            Priority::Alignment => 0,
            Priority::Size => size,
            Priority::Duration => ranges::point_count(stay) as u64,
        };
        (fixed(item).is_none(), Reverse((weight, align, size)), stay[0].start)
    });

    let mut family_offsets = FxHashMap::default();
    let mut bytes = Bytes::default();
    let mut frame = Frame { align: 1, economy, ..Frame::default() };
    for (item, stay) in tenants {
        let extent = economy.extent(coroutine, item);
        let family = match item {
            Item::Value(value) => Some(families.find(value.index())),
            _ => None,
        };
        let preferred = family.and_then(|family| family_offsets.get(&family).copied());
        let is_whole = coroutine.keeps_slots_whole && family.is_some();
        let offset = fixed(item).unwrap_or_else(|| bytes.find_room(extent, stay, preferred, is_whole));
        bytes.occupy(offset..offset + extent.size, stay);
        bytes.whole.extend(is_whole.then_some((offset, offset + extent.size)));
        if let Some(family) = family {
            family_offsets.entry(family).or_insert(offset);
        }
        frame.offsets.insert(item, offset);
        frame.align = frame.align.max(extent.align);
    }
    frame.size = bytes.end.next_multiple_of(frame.align);
    frame
}

fn copy_families(coroutine: &Coroutine) -> UnionFind<usize> {
    let mut families = UnionFind::new(coroutine.values.len());
    for (id, value) in &coroutine.values {
        for copy in &value.copies {
            families.union(id.index(), copy.index());
        }
    }
    families
}

/// The frame so far, as runs of bytes that are busy at the same points.
#[derive(Default)]
struct Bytes {
    /// Each run reaches from its key to the next. Its map takes the start of a stay to its end.
    runs: BTreeMap<u64, BTreeMap<u32, u32>>,
    /// From the start to the end of each slot that must not be cut.
    whole: BTreeMap<u64, u64>,
    end: u64,
    latest: u64,
}

impl Bytes {
    fn find_room(&self, extent: Extent, stay: &[Range<u32>], preferred: Option<u64>, is_whole: bool) -> u64 {
        let from = |start: u64| self.runs.range(start..).map(|(&offset, _)| offset).take(PROBES);
        (preferred.into_iter().chain(from(0)).chain(from(self.latest)))
            .map(|offset| offset.next_multiple_of(extent.align))
            .filter(|&offset| !self.cuts(offset..offset + extent.size, is_whole))
            .find(|&offset| self.is_free(offset..offset + extent.size, stay))
            .unwrap_or(self.end.next_multiple_of(extent.align))
    }

    /// Whether an item in `bytes` would cut a whole slot, or be cut itself though it `is_whole`.
    fn cuts(&self, bytes: Range<u64>, is_whole: bool) -> bool {
        let is_inside_slot = |at: u64| self.whole.range(..at).next_back().is_some_and(|(_, &end)| end > at);
        let is_cut = || self.runs.range(bytes.clone()).any(|(&boundary, _)| boundary > bytes.start);
        is_inside_slot(bytes.start) || is_inside_slot(bytes.end) || is_whole && is_cut()
    }

    fn is_free(&self, bytes: Range<u64>, stay: &[Range<u32>]) -> bool {
        let first = self.runs.range(..=bytes.start).next_back().map_or(0, |(&start, _)| start);
        let meets = |busy: &BTreeMap<u32, u32>, range: &Range<u32>| {
            busy.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
        };
        bytes.is_empty()
            || !self.runs.range(first..bytes.end).any(|(_, busy)| stay.iter().any(|range| meets(busy, range)))
    }

    fn occupy(&mut self, bytes: Range<u64>, stay: &[Range<u32>]) {
        for boundary in [0, bytes.start, bytes.end] {
            if !self.runs.contains_key(&boundary) {
                let split = self.runs.range(..boundary).next_back().map(|(_, busy)| busy.clone());
                self.runs.insert(boundary, split.unwrap_or_default());
            }
        }
        for (_, busy) in self.runs.range_mut(bytes.clone()) {
            busy.extend(stay.iter().map(|range| (range.start, range.end)));
        }
        self.end = self.end.max(bytes.end);
        self.latest = bytes.start;
    }
}
