//! Gives a fused generator its loops back, so that LLVM can vectorise them.
//!
//! Fusion leaves one loop, headed at the consumer's code, with all the generator's loops and states inside it.
//! `states` gives each yield its own copy of the consumer's code. `inner` then finds the loops that count, and
//! gives each a header of its own. Both only copy blocks (`copies`), so a wrong guess costs code and no more.
//!
//! This runs when inlining is over. By then a pipeline of generators is whole, and the vectoriser comes next.

mod copies;
mod inner;
mod states;

use crate::analysis::code_size::weight;
use crate::context::Context;
use crate::ir::graph::cycles;
use crate::ir::tags::FUSED;
use crate::limits::THREADINGS;
use crate::{Map, Set};
use corolith_llvm::{Block, Function};

/// Removes the ways that a copy for one state cannot take.
const FOLD_STATES: &str = "sccp,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg";
/// What LLVM would have done to the loops by now, had they been loops from the start.
const SIMPLIFY_LOOPS: &str = "instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,\
    loop-mssa(licm,simple-loop-unswitch),instcombine<no-verify-fixpoint>,loop(loop-idiom,indvars,loop-deletion),\
    adce,simplifycfg,instcombine<no-verify-fixpoint>";

/// The blocks of the cycles that have fused code, each with the number of its cycle.
type Cycles = Map<Block, usize>;

pub fn restore(cx: Context, function: Function) {
    if !cx.may_optimize(function) || function.attributes().has("optsize") || !function.blocks().any(is_fused) {
        return;
    }
    let mut changed = false;
    for _ in 0..THREADINGS {
        let threadings = states::find(&fused_cycles(function));
        let title = "thread the states of a fused loop";
        if !rewrite_all(cx, function, title, threadings, |copies| copies.weight(), |copies| copies.make()) {
            break;
        }
        tidy(cx, function, FOLD_STATES);
        changed = true;
    }
    cx.invalidate(function);
    let loops = inner::find(cx, &fused_cycles(function));
    changed |= rewrite_all(cx, function, "restore an inner loop", loops, inner::Loop::growth, inner::Loop::restore);
    if changed {
        tidy(cx, function, SIMPLIFY_LOOPS);
    }
}

fn is_fused(block: Block) -> bool {
    block.terminator().is_tagged(FUSED)
}

fn fused_cycles(function: Function) -> Cycles {
    let mut cycles = cycles(function);
    let fused: Set<_> = cycles.iter().filter(|&(&block, _)| is_fused(block)).map(|(_, &cycle)| cycle).collect();
    cycles.retain(|_, cycle| fused.contains(cycle));
    cycles
}

/// Applies those of `plans` for which the module has room, and returns whether there were any.
fn rewrite_all<P>(
    cx: Context,
    function: Function,
    title: &str,
    plans: Vec<P>,
    growth: impl Fn(&P) -> u64,
    apply: impl Fn(P),
) -> bool {
    let before = weight(function) as i64;
    let mut room = cx.shared.ledger.borrow().room(true);
    let mut changed = false;
    for plan in plans {
        let Some(left) = room.checked_sub(growth(&plan)) else { continue };
        let edit = || {
            apply(plan);
            true
        };
        if cx.rewrite(function, || title.into(), edit) {
            (room, changed) = (left, true);
        }
    }
    if changed {
        function.remove_unreachable_blocks();
        cx.shared.ledger.borrow_mut().growth += weight(function) as i64 - before;
    }
    changed
}

/// Runs `passes`, and gives the ledger back the code that they remove.
fn tidy(cx: Context, function: Function, passes: &'static str) {
    let before = weight(function) as i64;
    cx.run(function, passes);
    let mut ledger = cx.shared.ledger.borrow_mut();
    ledger.note_tidying(before, 1);
    ledger.growth += weight(function) as i64 - before;
}
