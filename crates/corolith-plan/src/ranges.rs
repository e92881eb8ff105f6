//! Turns a sequence of sets into, for each member, the stretches of the sequence that hold it.

use crate::sets::{Set, Sets};
use std::ops::Range;

/// Disjoint, rising ranges of points.
pub type Ranges = Vec<Range<u32>>;

/// Costs only as much as neighbouring points differ.
pub fn of_members(points: impl IntoIterator<Item = Set>, universe: usize, sets: &Sets) -> Vec<Ranges> {
    const OPEN: u32 = u32::MAX;
    let mut ranges = vec![Ranges::new(); universe];
    let mut previous = Set::EMPTY;
    for (point, set) in (0..).zip(points.into_iter().chain([Set::EMPTY])) {
        for member in sets.changes(previous, set) {
            match ranges[member].last_mut() {
                Some(last) if last.end == OPEN => last.end = point,
                _ => ranges[member].push(point..OPEN),
            }
        }
        previous = set;
    }
    ranges
}

pub fn point_count(ranges: &[Range<u32>]) -> usize {
    ranges.iter().map(ExactSizeIterator::len).sum()
}

pub fn covers(outer: &Ranges, inner: &Ranges) -> bool {
    inner.iter().all(|range| {
        let candidate = outer.get(outer.partition_point(|other| other.end <= range.start));
        candidate.is_some_and(|other| other.start <= range.start && range.end <= other.end)
    })
}
