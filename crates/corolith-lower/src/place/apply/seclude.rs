//! Keeps a local in a stand-in while it is secluded, and copies it to its own bytes only where that ends. LLVM then
//! breaks the stand-in up into values.
//!
//! Assumes what [`crate::place::read::seclusion`] does.

use crate::ir::dialect::mark_scope;
use crate::ir::memory::{SCOPE_START, scope_starts};
use crate::place::read::seclusion::Seclusion;
use corolith_llvm::{Builder, Instruction};

pub fn apply(Seclusion { local, accesses, exits }: &Seclusion) {
    let size = local.allocated_size().expect("a static alloca");
    let stand_in =
        Builder::at_entry(local.function()).alloca(local.module().integer(8).array(size), local.alignment());
    for &(used, offset) in accesses {
        used.set(Builder::before(used.user).offset(*stand_in, offset));
    }
    let copy_before =
        |place: Instruction| Builder::before(place).copy_memory(**local, *stand_in, size, local.alignment());
    for &(from, to) in exits {
        if !from.is_terminator() {
            copy_before(from.next().expect("not a terminator"));
            continue;
        }
        while let Some(edge) = from.successors().position(|next| next == to.block()) {
            if from.successors().len() == 1 {
                copy_before(from);
                break;
            }
            copy_before(from.split_edge(edge).expect("the edge of a branch").terminator());
        }
    }
    // What an earlier scope has left in it must not be kept.
    for builder in scope_starts(**local).into_iter().map(Builder::after) {
        mark_scope(&builder, SCOPE_START, stand_in);
    }
}
