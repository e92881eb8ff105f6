//! Gives a fused generator its loops back, so that LLVM can vectorise them.
//!
//! Fusion leaves one loop, headed at the consumer's code, with all the generator's loops and states inside it.
//! `states` gives each yield its own copy of the consumer's code. `inner` then finds the loops that count, and
//! gives each a header of its own. Both only copy blocks (`copies`), so a wrong guess costs code and no more.
//! `pieces` mends the counters that have shared their bytes of the frame.
//!
//! This runs when inlining is over. By then a pipeline of generators is whole, and the vectoriser comes next.

mod copies;
mod inner;
mod pieces;
mod states;

use crate::analysis::code_size::weight;
use crate::context::Context;
use crate::ir::graph::cycles;
use crate::ir::tags::FUSED;
use crate::limits::{NEST_ALLOWANCE, THREADINGS};
use crate::{Map, Set};
use copies::Copies;
use corolith_llvm::{Block, Function};
use inner::Loop;
use pieces::Joint;

/// Removes the ways that a copy for one state cannot take.
const FOLD_STATES: &str = "sccp,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg";
/// Removes the phis of an outer loop's values from an inner loop.
const FOLD_PHIS: &str = "instcombine<no-verify-fixpoint>,simplifycfg";
/// What LLVM would have done to the loops by now, had they been loops from the start.
const SIMPLIFY_LOOPS: &str = "early-cse<memssa>,instcombine<no-verify-fixpoint>,\
    loop-mssa(loop-rotate,licm,simple-loop-unswitch),instcombine<no-verify-fixpoint>,\
    loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),adce,simplifycfg,instcombine<no-verify-fixpoint>";

/// The blocks of the cycles that have fused code, each with the number of its cycle.
type Cycles = Map<Block, usize>;

pub fn restore(cx: Context, function: Function) {
    if !cx.may_optimize(function) || function.attributes().has("optsize") || !function.blocks().any(is_fused)
    {
        return;
    }
    let before = weight(function);
    let room = cx.shared.ledger.borrow().room(true).max(NEST_ALLOWANCE.min(before));
    let nests = Nests { cx, function, greatest_weight: before + room };
    let mut changed = false;
    for _ in 0..THREADINGS {
        if !nests.rewrite("thread the states of a fused loop", states::find, Copies::weight, Copies::make) {
            break;
        }
        nests.tidy(FOLD_STATES);
        changed = true;
    }
    if nests.rewrite("restore an inner loop", |cycles| inner::find(cx, cycles), Loop::growth, Loop::restore) {
        nests.tidy(FOLD_PHIS);
        changed = true;
    }
    changed |= nests.rewrite("join the pieces of a counter", pieces::find, Joint::growth, Joint::move_up);
    if changed {
        nests.tidy(SIMPLIFY_LOOPS);
        cx.shared.ledger.borrow_mut().growth += weight(function).saturating_sub(before) as i64;
    }
}

struct Nests<'a> {
    cx: Context<'a>,
    function: Function,
    greatest_weight: u64,
}

impl Nests<'_> {
    /// Applies those of the plans for which there is room, and returns whether there were any.
    fn rewrite<P>(
        &self,
        title: &str,
        find: impl FnOnce(&Cycles) -> Vec<P>,
        growth: impl Fn(&P) -> u64,
        apply: impl Fn(P),
    ) -> bool {
        self.cx.invalidate(self.function);
        let mut room = self.greatest_weight.saturating_sub(weight(self.function));
        let mut changed = false;
        for plan in find(&fused_cycles(self.function)) {
            let Some(left) = room.checked_sub(growth(&plan)) else { continue };
            let edit = || {
                apply(plan);
                true
            };
            if self.cx.rewrite(self.function, || title.into(), edit) {
                (room, changed) = (left, true);
            }
        }
        changed
    }

    fn tidy(&self, passes: &'static str) {
        self.function.remove_unreachable_blocks();
        self.cx.run(self.function, passes);
    }
}

fn is_fused(block: Block) -> bool {
    block.terminator().is_tagged(FUSED)
}

fn fused_cycles(function: Function) -> Cycles {
    let mut cycles = cycles(function);
    let fused: Set<_> =
        cycles.iter().filter(|&(&block, _)| is_fused(block)).map(|(_, &cycle)| cycle).collect();
    cycles.retain(|_, cycle| fused.contains(cycle));
    cycles
}
