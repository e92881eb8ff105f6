//! Reads the frames that a function makes, and the life of each.
//!
//! A frame can live in its creator if it is destroyed on every way out of it, or if the ways that do not destroy
//! it, an exception or a `longjmp`, leave nobody with a pointer into it.
//!
//! Assumes:
//! - A program cannot tell that the allocator was not called, as C++ allows.
//! - A call that the front end vouches for is dead before it runs again, and before its creator is.
//! - The creator's stack stays where it is until the creator returns or is left, and no thread or fiber ends
//!   without running the destructor of an owner on its stack.

use crate::Map;
use crate::analysis::budget::Budget;
use crate::analysis::effects::{Reliance, calls_setjmp};
use crate::analysis::footprint::{Loss, Surveyor};
use crate::analysis::frames::{Known, Site};
use crate::analysis::lifetime::{self, Life};
use crate::analysis::paths::usual_successors;
use crate::analysis::ways::{self, Next};
use crate::analysis::{sleeps, stack};
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::header;
use crate::ir::intrinsic::{Calls, Intrinsic, RESUMED, UNSPLIT, flag, is_suspend};
use crate::ir::marker::Marker;
use crate::ir::tags::{HAS_OWNER, IN_DESTRUCTOR, VOUCHED};
use crate::limits::{IDLE_BYTES, SLACK, SLACK_DIVISOR, VOUCHED_BYTES};
use crate::place::account::Account;
use crate::prepare::{self, pending_destructors};
use crate::report::obstacle::Obstacle;
use corolith_llvm::{Block, Function, Instruction};
use corolith_place::{Bounds, Child, Creator, Event, Graph, Node, Reach, Reason};

pub struct Children {
    pub creator: Creator<Instruction>,
    /// One for each of its children, in the same order.
    pub sites: Map<Site, Grounds>,
    /// The sites that the placer is not asked about.
    pub barred: Vec<(Site, Obstacle)>,
}

/// What embedding a frame needs of its proof. One that is only vouched for has none.
#[derive(Default)]
pub struct Grounds {
    /// Where it may end, and whether it does on every path that has it alive there.
    pub ends: Map<Instruction, bool>,
    pub reliance: Reliance,
}

pub fn read(account: &Account) -> Children {
    let (cx, function) = (account.cx, account.function);
    cx.invalidate(function);
    let (all, returns_twice) = (Site::all_in(function), calls_setjmp(function));
    let is_coroutine = function.attributes().has(UNSPLIT);
    let mut surveyor = Surveyor::new(function);
    let (mut children, mut sites, mut barred) = (corolith_place::Map::default(), Map::default(), Vec::new());
    for site in all {
        let is_vouched = site.0.attributes().has(VOUCHED);
        let obstacle = match () {
            _ if !cx.options().elide => Obstacle::TurnedOff,
            _ if site.allocates().is_none() || Known::at(site.handle()).is_none() => {
                Obstacle::Placer(Reason::Outlives)
            }
            _ if function.attributes().has("minsize") && !is_vouched => Obstacle::SmallestCode,
            _ if returns_twice => Obstacle::ReturnsTwice,
            _ => {
                let (child, grounds) = child(cx, &mut surveyor, site);
                children.insert(*site.0, Child { is_vouched: is_vouched && is_coroutine, ..child });
                sites.insert(site, grounds);
                continue;
            }
        };
        barred.push((site, obstacle));
    }

    let stays_awake = |child: &&Child<Instruction>| {
        child.life.iter().flatten().flat_map(|node| &node.events).all(|&(_, event)| event != Event::Suspend)
    };
    let wanted = children.values().filter(stays_awake).map(|child| child.size).sum();
    let bounds = Bounds {
        stack: if wanted == 0 { 0 } else { stack::room_for(cx, function, wanted) },
        child: cx.options().frame_budget,
        slack: SLACK,
        slack_divisor: SLACK_DIVISOR,
        idle: IDLE_BYTES,
        vouched: VOUCHED_BYTES,
    };
    let mut creator = Creator {
        children,
        sleeps: Default::default(),
        route: Vec::new(),
        own_size: 0,
        embedded: account.holdings.embedded,
        slack: account.holdings.slack,
        bounds,
    };
    if is_coroutine && !sites.is_empty() {
        creator.sleeps = sleeps::sleeps(&Calls::of(function)).into_iter().collect();
        creator.route = route(function, &creator.sleeps);
        creator.own_size = header::size(function.module())
            + prepare::promise_extent(function).map_or(0, |promise| promise.size);
    }
    Children { creator, sites, barred }
}

fn child(cx: Context, surveyor: &mut Surveyor, site: Site) -> (Child<Instruction>, Grounds) {
    let summary = Known::at(site.handle()).and_then(Known::summary).unwrap_or_default();
    let mut child = Child {
        size: site.extent().size.next_multiple_of(site.extent().align),
        embedded: summary.embedded,
        slack: summary.slack,
        doubtful: Default::default(),
        life: None,
        reach: Reach::Unknown,
        has_clear_ends: false,
        is_vouched: false,
        is_in_loop: cx.is_in_loop(site.0.block()),
    };
    let mut grounds = Grounds::default();
    let Ok(mut life) = lifetime::follow(cx, &mut surveyor.budget, (site.handle(), 0), *site.0) else {
        return (child, grounds);
    };
    drop_forbidden_jumps(site, &mut life);
    if life.events().any(|(_, event)| matches!(event, Event::Return | Event::Unwind | Event::Jump)) {
        match surveyor.footprint(*site.0) {
            Ok(footprint) => (child.reach, grounds.reliance) = (Reach::Private, footprint.reliance),
            Err(Loss::Escapes(place)) => child.reach = Reach::Escapes(place),
            Err(Loss::OutOfBudget) => {}
        }
    }
    let doubtful: corolith_place::Set<_> = life.doubtful_suspends().collect();
    let is_clear = |end: Instruction| life.ends.get(&end) == Some(&true) && ends_scope(end);
    // Where ways with and without it join, the split takes it to be alive on all.
    let has_clear_ends =
        doubtful.is_empty() && life.events().all(|(end, event)| event != Event::Destroy || is_clear(end));
    child.life = Some(life.graph);
    if corolith_place::prove(*site.0, &child).is_ok() {
        (child.doubtful, child.has_clear_ends, grounds.ends) = (doubtful, has_clear_ends, life.ends);
    }
    (child, grounds)
}

/// Whether the bytes of a frame are free right after `end`. It may still be read between asking for its memory
/// and freeing that.
pub fn ends_scope(end: Instruction) -> bool {
    Marker::of(*end) != Some(Marker::Allocated)
}

/// To jump past an object with a destructor is undefined. But the handle may have left one owner and not
/// yet reached the next, so there must be a sign of such an object at each call.
fn drop_forbidden_jumps(site: Site, life: &mut Life) {
    let by_destructor =
        |end: &Instruction| end.as_call().is_some_and(|end| end.attributes().has(IN_DESTRUCTOR));
    if site.0.attributes().has(HAS_OWNER) && life.ends.keys().any(by_destructor) {
        for node in &mut life.graph {
            node.events
                .retain(|&(call, event)| event != Event::Jump || !pending_destructors::is_pending(call));
        }
    }
}

fn route(coroutine: Function, sleeps: &corolith_place::Set<Instruction>) -> Graph<Instruction> {
    // A resumption may share a cleanup with a destroy, and go on by a branch on which of the two it was.
    let resumed = |value: Instruction| is_suspend(value).then(|| value.ty().constant(RESUMED));
    let start = (coroutine.entry(), ());
    let edges =
        ways::follow(&mut Budget::of(coroutine), start, &resumed, |_, ()| Some(Next::WithoutHandler(())));
    let successors = |block: Block| {
        let mut usual = usual_successors(block);
        usual.retain(|&next| edges.as_ref().is_none_or(|edges| edges.contains(&(block, next))));
        usual
    };
    let blocks = closure([coroutine.entry()], successors);
    let event = |instruction: Instruction| match Intrinsic::of(*instruction) {
        Some(Intrinsic::Suspend) if flag(instruction.as_call()?) => Some((instruction, Event::Return)),
        Some(Intrinsic::Free) => Some((instruction, Event::Return)),
        _ if sleeps.contains(&instruction) => Some((instruction, Event::Suspend)),
        _ => (Marker::of(*instruction)? == Marker::Frame).then_some((instruction, Event::Make)),
    };
    let node = |&block: &Block| Node {
        events: block.instructions().filter_map(event).collect(),
        successors: successors(block).iter().filter_map(|next| blocks.get_index_of(next)).collect(),
    };
    blocks.iter().map(node).collect()
}
