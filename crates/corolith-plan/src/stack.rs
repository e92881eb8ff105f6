//! Bounds what the plan moves from the frame to the native stack.
//!
//! A local whose contents cross no suspend needs no place in the frame. But programs are written for stock
//! LLVM, which keeps many such locals there, and a stack is far smaller than the heap. So those share a
//! budget, and past it the largest stay in the frame. Experiment shows that stock keeps a local:
//!
//! - that is in scope at a suspend, unless it optimises and all its uses follow that one suspend;
//! - that is captured, and used in two calls of the coroutine, even in two turns of its scope;
//! - that has no scope, and is either captured or used in two calls.
//!
//! A wrong guess about stock costs bytes, and no more. Moving a local into the frame assumes that, if no sealed
//! block names it, none reaches it through a captured address either.

use crate::flow::{Order, changed};
use crate::sets::{Set, Sets};
use crate::{BlockId, BlockKind, Charge, Coroutine, Event, LocalId, Residence};
use cranelift_entity::SecondaryMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// What becomes of the locals that stock would keep in the frame, and that do not need it.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    /// Those that are on the stack.
    pub moved: BTreeSet<LocalId>,
    /// Those that the budget keeps in the frame.
    pub kept: BTreeSet<LocalId>,
    /// The bytes of the moved ones, and of the copies that sealed blocks need of locals in the frame.
    pub bytes: u64,
}

/// What the occupancy has found out about the locals.
pub struct Findings {
    /// Those that need the frame.
    pub residents: Set,
    /// Those that may be in scope at a suspend.
    pub interrupted: Set,
}

/// The call of the coroutine in which something happens.
#[derive(Clone, Copy, Default, PartialEq)]
enum Origin {
    #[default]
    None,
    /// The one that starts at the entry, or at this suspend.
    One(BlockId),
    Many,
}

impl Origin {
    fn join(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::None, known) | (known, Origin::None) => known,
            _ if self == other => self,
            _ => Origin::Many,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Usage {
    is_scoped: bool,
    is_touched: bool,
    is_captured: bool,
    /// Of its uses and its ends.
    origin: Origin,
    /// A sealed block captures it.
    is_captured_sealed: bool,
    /// A sealed block uses it once the frame has existed.
    is_used_late: bool,
}

/// `budget` is asked only if there is something to move.
pub fn divide(
    coroutine: &Coroutine,
    order: &Order,
    findings: Findings,
    budget: impl FnOnce() -> u64,
    sets: &mut Sets,
) -> Stack {
    let suspends = order.blocks.iter().any(|&block| coroutine.is_suspended(block));
    let (usages, repeated) = (usages(coroutine, order), used_in_two_calls(coroutine, order, sets));
    let size = |local: LocalId| coroutine.locals[local].extent.size;
    let (mut stack, mut movable) = (Stack::default(), Vec::new());
    for (id, local) in &coroutine.locals {
        let (usage, is_in) = (usages[id], |set| sets.contains(set, coroutine.number(id)));
        let (is_interrupted, is_repeated) = (is_in(findings.interrupted), is_in(repeated));
        let starts_late = matches!(usage.origin, Origin::One(from) if coroutine.is_suspended(from));
        let stock_keeps = match local.residence {
            Residence::Stack => false,
            _ if local.charge != Charge::ByEvents => local.charge == Charge::Always,
            _ if !usage.is_scoped => usage.is_captured && suspends || is_repeated,
            _ if usage.is_captured && is_repeated => true,
            // Unwinding may skip the end of its scope.
            Residence::Callee => is_interrupted && is_repeated,
            Residence::Exclusive => is_interrupted,
            Residence::Anywhere | Residence::Frame => is_interrupted && (is_repeated || !starts_late),
        };
        if is_in(findings.residents) {
            // What is captured there is used in place.
            stack.bytes += if usage.is_used_late && !usage.is_captured_sealed { size(id) } else { 0 };
        } else if stock_keeps && usage.is_touched && size(id) > 0 {
            stack.moved.insert(id);
            stack.bytes += size(id);
            movable.extend((!usage.is_captured_sealed && !usage.is_used_late).then_some(id));
        }
    }

    let budget = if movable.is_empty() { 0 } else { budget() };
    movable.sort_by_key(|&local| Reverse(size(local)));
    for local in movable {
        if stack.bytes > budget {
            stack.bytes -= size(local);
            stack.moved.remove(&local);
            stack.kept.insert(local);
        }
    }
    stack
}

fn usages(coroutine: &Coroutine, order: &Order) -> SecondaryMap<LocalId, Usage> {
    // For each block, its call, and whether the frame may have existed by then.
    let mut arrivals = SecondaryMap::<BlockId, (Origin, bool)>::new();
    order.forward(coroutine, |block| {
        let starts_call = block == coroutine.entry() || coroutine.is_suspended(block);
        let (origin, has_run) = (order.predecessors[block].iter().map(|&previous| arrivals[previous]))
            .fold((Origin::None, false), |all, one| (all.0.join(one.0), all.1 || one.1));
        let has_run = has_run || coroutine.blocks[block].kind != BlockKind::Sealed;
        changed(&mut arrivals[block], (if starts_call { Origin::One(block) } else { origin }, has_run))
    });

    let mut usages = SecondaryMap::<LocalId, Usage>::new();
    for &id in &order.blocks {
        let (block, (origin, has_run)) = (&coroutine.blocks[id], arrivals[id]);
        let is_sealed = block.kind == BlockKind::Sealed;
        for &event in &block.events {
            let Some(usage) = event.local().map(|local| &mut usages[local]) else { continue };
            if let Event::Start(_) = event {
                usage.is_scoped = true;
                continue;
            }
            let captures = matches!(event, Event::Capture(_));
            usage.origin = usage.origin.join(origin);
            usage.is_touched |= event.touches();
            usage.is_captured |= captures;
            usage.is_captured_sealed |= captures && is_sealed;
            usage.is_used_late |= event.touches() && is_sealed && has_run;
        }
    }
    usages
}

/// The locals that some path touches both before and after a suspend, in whichever turns of their scopes.
fn used_in_two_calls(coroutine: &Coroutine, order: &Order, sets: &mut Sets) -> Set {
    let mut touched = SecondaryMap::<BlockId, Set>::new();
    for &block in &order.blocks {
        let events = coroutine.blocks[block].events.iter().filter(|event| event.touches());
        touched[block] = sets.of(events.filter_map(|event| event.local()).map(|id| coroutine.number(id)));
    }
    let (mut earlier, mut later) = (SecondaryMap::<_, Set>::new(), SecondaryMap::<_, Set>::new());
    order.forward(coroutine, |block| {
        let all =
            order.predecessors[block].iter().fold(touched[block], |all, &at| sets.union(all, earlier[at]));
        changed(&mut earlier[block], all)
    });
    order.backward(|block| {
        let successors = coroutine.blocks[block].successors.iter();
        let all = successors.fold(touched[block], |all, &next| sets.union(all, later[next]));
        changed(&mut later[block], all)
    });
    let suspends = order.blocks.iter().filter(|&&block| coroutine.is_suspended(block));
    suspends.fold(Set::EMPTY, |all, &suspend| {
        let both = sets.intersection(earlier[suspend], later[suspend]);
        sets.union(all, both)
    })
}
