//! Has an embedded frame show that it is dead, where its parent's debug information cannot.
//!
//! That information lists the frames that may be alive at a suspend. If one way to the suspend has destroyed such a
//! frame and another has not, only the header can tell. All other embedded frames end without a store.

use super::shape::Shape;
use crate::ir::dialect::mark_scope;
use crate::ir::graph::nearby;
use crate::ir::header;
use crate::ir::memory::{self, SCOPE_END, SCOPE_START, is_scope_marker};
use crate::ir::tags::EMBEDDED;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Instruction};

/// How many blocks of a frame's life are looked at.
const SEARCHED_BLOCKS: usize = 1000;

/// It leaves `shape` valid.
pub fn mark(shape: &Shape) {
    let frames: Vec<_> =
        shape.function.entry().instructions().filter(|local| local.is_tagged(EMBEDDED)).collect();
    for frame in frames {
        for end in early_ends(shape, frame) {
            // The frame may have ended before, so the store gets a scope of its own.
            let builder = Builder::before(end.next().expect("not a terminator"));
            mark_scope(&builder, SCOPE_START, frame);
            header::retire(&builder, *frame);
            mark_scope(&builder, SCOPE_END, frame);
        }
    }
}

/// The ends of the scope of `frame` that lead to a suspend at which it may be alive.
fn early_ends(shape: &Shape, frame: Instruction) -> Vec<Instruction> {
    let markers: Set<Instruction> = frame.users().filter(|&user| is_scope_marker(user)).collect();
    let is_last = |marker: &Instruction| !marker.following().any(|later| markers.contains(&later));
    let last_markers: Map<Block, Instruction> =
        markers.iter().copied().filter(is_last).map(|marker| (marker.block(), marker)).collect();
    let is_unmarked = |block: &Block| !last_markers.contains_key(block);

    let starts = last_markers.values().filter(|&&marker| memory::calls(marker, SCOPE_START));
    let alive_at_exit = nearby(starts.map(|start| start.block()), SEARCHED_BLOCKS, |block| {
        block.successors().filter(is_unmarked)
    });
    let sleeps = |&block: &Block| shape.state_at(block).is_some_and(|state| !shape.suspends[state].is_final);
    let before = nearby(alive_at_exit.into_iter().filter(sleeps), SEARCHED_BLOCKS, |block| {
        block.predecessors().filter(move |_| is_unmarked(&block))
    });
    // After a save, the frame may be another thread's.
    let held = before.into_iter().filter(|block| !shape.published.contains(block));
    let reached = held.filter_map(|block| last_markers.get(&block).copied());
    reached.filter(|&marker| memory::calls(marker, SCOPE_END)).collect()
}
