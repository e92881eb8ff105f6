//! Keeps a local in a stand-in while it is secluded, and copies it to its own bytes only where that ends. LLVM then
//! breaks the stand-in up into values.
//!
//! Assumes what [`crate::place::read::seclusion`] does.

use super::claims;
use crate::context::Context;
use crate::ir::dialect::mark_scope;
use crate::ir::memory::{SCOPE_START, scope_starts};
use crate::place::read::seclusion::Seclusion;
use corolith_llvm::{Builder, Instruction};

pub fn apply(cx: Context, Seclusion { local, accesses, exits }: &Seclusion) {
    let size = local.allocated_size().expect("a static alloca");
    let stand_in =
        Builder::at_entry(local.function()).alloca(local.module().integer(8).array(size), local.alignment());
    for &(used, offset) in accesses {
        used.set(Builder::before(used.user).offset(*stand_in, offset));
    }
    let ends: Vec<_> = exits.iter().flat_map(|&(from, to)| places_between(from, to)).collect();
    claims::stays_untouched(cx, *local, &ends);
    for end in ends {
        Builder::before(end).copy_memory(**local, *stand_in, size, local.alignment());
    }
    // What an earlier scope has left in it must not be kept.
    for builder in scope_starts(**local).into_iter().map(Builder::after) {
        mark_scope(&builder, SCOPE_START, stand_in);
    }
}

/// The instructions before which code runs on each way from `from` straight to `to`, and on no other.
fn places_between(from: Instruction, to: Instruction) -> Vec<Instruction> {
    match from.next() {
        Some(next) => vec![next],
        None if from.successors().len() == 1 => vec![from],
        None => std::iter::from_fn(|| {
            let edge = from.successors().position(|next| next == to.block())?;
            Some(from.split_edge(edge).expect("the edge of a branch").terminator())
        })
        .collect(),
    }
}
