//! Gives each continuation its entry count and its dispatch its weights, from the profile of the whole coroutine.
//!
//! The other branches keep their weights, from which LLVM works out the counts of the blocks. A wrong count costs
//! speed or code, and no more.

use super::abi::Continuation;
use super::shape::{Shape, StateId, Suspend};
use crate::Map;
use crate::context::Context;
use crate::ir::intrinsic::{DESTROYED, RESUMED};
use corolith_llvm::{Block, Function, Opcode};

/// How often the coroutine has left each state.
pub struct Counts {
    departures: Map<StateId, Departures>,
    /// The least count that is passed on. Samples of a continuation go by its own name, so the coroutine's
    /// may lack them, and must not make it cold.
    least: u64,
}

#[derive(Clone, Copy)]
struct Departures {
    resumed: u64,
    destroyed: u64,
}

impl Counts {
    /// There are none without a profile.
    pub fn of(cx: Context, shape: &Shape) -> Option<Counts> {
        shape.function.entry_count()?;
        let summary = shape.function.module().profile_summary()?;
        let departures =
            shape.suspends.iter().map(|(state, suspend)| Some((state, Departures::of(cx, suspend)?)));
        let least = if summary.is_exact { 0 } else { summary.hot_count };
        Some(Counts { departures: departures.collect::<Option<_>>()?, least })
    }

    /// `function` has just got its dispatch, which leads to `entries`.
    pub fn give_to(&self, function: Function, continuation: &Continuation, entries: &[(StateId, Block)]) {
        let count = |state: StateId| match continuation.outcome {
            RESUMED => self.departures[&state].resumed,
            _ => self.departures[&state].destroyed,
        };
        let counts: Map<_, _> = entries.iter().map(|&(state, entry)| (entry, count(state))).collect();
        if sum(counts.values().copied()) >= self.least {
            function.set_entry_count(weigh(function.entry(), &counts));
        }
    }
}

impl Departures {
    fn of(cx: Context, suspend: &Suspend) -> Option<Departures> {
        let all = cx.count_of(suspend.call.block())?;
        let destroyed =
            match (suspend.is_final, weight_of(suspend, RESUMED).zip(weight_of(suspend, DESTROYED))) {
                (true, _) => all,
                (false, Some((resumed, destroyed))) if destroyed > 0 => {
                    let total = u128::from(resumed + destroyed);
                    ((u128::from(all) * u128::from(destroyed) + total / 2) / total) as u64
                }
                (false, _) => 0,
            };
        Some(Departures { resumed: all - destroyed, destroyed })
    }
}

/// The weight of the way that `outcome` takes, if a switch on it follows the suspend.
fn weight_of(suspend: &Suspend, outcome: u64) -> Option<u64> {
    let switch = suspend.call.users().find(|user| user.opcode() == Opcode::Switch)?;
    let target = switch.successor_for(suspend.call.ty().constant(outcome))?;
    let weights = switch.successors().zip(switch.branch_weights()?);
    Some(sum(weights.filter_map(|(next, weight)| (next == target).then_some(weight))))
}

/// Weighs the branches from `block` down to the blocks that have `counts`, and returns how often it runs.
fn weigh(block: Block, counts: &Map<Block, u64>) -> u64 {
    if let Some(&count) = counts.get(&block) {
        return count;
    }
    let weights: Vec<_> = block.successors().map(|next| weigh(next, counts)).collect();
    let total = sum(weights.iter().copied());
    if weights.len() > 1 && total > 0 {
        block.terminator().set_branch_weights(&weights);
    }
    total
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}
