//! Finds each coroutine in the baseline, and says how its frame has grown.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use corolith_report::{Coroutine, SlotKind};

use super::pairing::Pairing;
use crate::inspect::abbreviate::{abbreviate, stem};
use crate::inspect::survey::{Frame, Survey};
use crate::inspect::text::{TYPE_WIDTH, counted, slot_name};

const MOST_CAUSES: usize = 3;

/// No key has a line in it. The file comes first, since static coroutines may share a symbol.
pub fn pair<'a>(old: &'a Survey, new: &'a Survey) -> Pairing<&'a Frame> {
    let in_source_order = |survey: &'a Survey| {
        let mut frames = Vec::from_iter(&survey.frames);
        frames.sort_by_key(|frame| frame.place());
        frames
    };
    Pairing::new(in_source_order(old), in_source_order(new))
        .by(|frame| (&frame.coroutine.symbol, frame.place().0))
        .by(|frame| &frame.coroutine.symbol)
        .by(|frame| (stem(&frame.coroutine.name), frame.place().0))
}

/// `new` is the larger.
pub fn growth(old: &Coroutine, new: &Coroutine) -> String {
    let share = match old.size {
        0 => String::new(),
        size => format!(" ({:.1}%)", 100.0 * (new.size - size) as f64 / size as f64),
    };
    format!(
        "the frame of '{}' has grown by {}{share}, from {} to {}{}",
        new.name,
        counted((new.size - old.size) as usize, "byte"),
        old.size,
        new.size,
        causes(old, new)
    )
}

/// What takes more bytes than before, the largest change first.
fn causes(old: &Coroutine, new: &Coroutine) -> String {
    let mut sizes = BTreeMap::<String, [u64; 2]>::new();
    for (side, coroutine) in [old, new].into_iter().enumerate() {
        for slot in &coroutine.slots {
            let name = match slot.kind {
                SlotKind::Embedded => {
                    format!("the frame of {}", abbreviate(&stem(&slot_name(slot)), TYPE_WIDTH))
                }
                _ => slot_name(slot),
            };
            let size = &mut sizes.entry(name).or_default()[side];
            *size = size.saturating_add(slot.size);
        }
    }
    let mut grown = Vec::from_iter(sizes.into_iter().filter(|(_, [before, after])| after > before));
    grown.sort_by_key(|(_, [before, after])| Reverse(after - before));
    let describe = |(name, [before, after]): &(String, [u64; 2])| {
        format!("{name} +{}{}", after - before, if *before == 0 { " (new)" } else { "" })
    };
    let listed = Vec::from_iter(grown.iter().take(MOST_CAUSES).map(describe)).join(", ");
    match grown.len() {
        0 => ": its contents share fewer bytes".into(),
        1..=MOST_CAUSES => format!(": {listed}"),
        count => format!(": {listed} and {} more", count - MOST_CAUSES),
    }
}
