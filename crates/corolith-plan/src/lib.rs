//! Decides what a coroutine's frame holds and where, knowing nothing of LLVM.
//!
//! Frame building is treated as register allocation: a suspend forces every value out of its
//! register, and frame bytes are the scarce resource. [`plan`] turns a [`Coroutine`] into a
//! [`Plan`], and [`check`] verifies a plan without sharing any analysis with the planner.

#![forbid(unsafe_code)]

mod checker;
mod fences;
mod flow;
mod layout;
mod liveness;
mod model;
mod occupancy;
mod plan;
mod ranges;
mod reasons;
mod recompute;
mod sets;
mod spills;
mod stack;

pub use checker::{Fault, check};
pub use model::*;
pub use plan::*;
pub use ranges::Ranges;
pub use stack::Stack;

use flow::Order;
use liveness::Liveness;
use occupancy::Occupancy;
use sets::Sets;

/// Plans the frame of `coroutine`. `stack_budget` gives the bytes that may move from the frame to the stack,
/// and is called only if any can.
pub fn plan(coroutine: &Coroutine, stack_budget: impl FnOnce() -> u64) -> Plan {
    let sets = &mut Sets::new(coroutine.item_count());
    let order = Order::of(coroutine);
    let mut plan = Plan::default();

    let mut liveness = Liveness::of(coroutine, &order, &plan, sets);
    plan.recomputed = recompute::choose(coroutine, &order, &liveness.at_suspends, sets);
    if !plan.recomputed.is_empty() {
        liveness = Liveness::of(coroutine, &order, &plan, sets);
    }
    plan.undefined = liveness.at_entry(coroutine, sets);
    plan.steps = spills::place(coroutine, &order, &plan, &liveness, sets);

    let occupancy = Occupancy::of(coroutine, &order, &mut plan.steps, stack_budget, sets);
    plan.frame = layout::pack(coroutine, &occupancy.tenants);
    plan.frame.relieves_stack = !occupancy.stack.kept.is_empty();
    fences::place(coroutine, &occupancy.arrivals, &mut plan);
    plan.tenancies = reasons::find(coroutine, &plan.frame, &occupancy.stack, occupancy.tenants);
    plan.stack = occupancy.stack;
    plan.holders = occupancy.holders;
    plan.interrupted = occupancy.interrupted;
    plan
}
