//! Decides whether one frame can live in its creator.
//!
//! It can if it is destroyed on every way out of the creator, or if the ways that do not destroy it, an
//! exception or a `longjmp`, leave nobody with a pointer into it.
//!
//! Assumes:
//! - A program cannot tell that the allocator was not called, as C++ allows.
//! - A call that the front end vouches for is awaited at once, and destroyed by its awaiter.
//! - The creator's stack stays where it is until the creator returns or is left, and no thread or fiber ends
//!   without running the destructor of an owner on its stack.

use super::obstacle::Obstacle;
use super::stack;
use crate::analysis::effects::calls_setjmp;
use crate::analysis::footprint::Footprint;
use crate::analysis::frames::Site;
use crate::analysis::lifetime::{self, Gap, Lifetime};
use crate::analysis::paths::usual_successors;
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{Calls, Intrinsic, UNSPLIT, flag};
use crate::ir::tags::{HAS_OWNER, IN_DESTRUCTOR, VOUCHED};
use crate::options::Options;
use crate::prepare::pending_destructors;
use corolith_llvm::{Dominators, Function, Instruction};

/// The largest child that is kept in its parent's frame, if it may not run at all.
const RARE_BUDGET: u64 = 512;
/// The same if it runs in a loop.
const LOOP_BUDGET: u64 = 4 << 10;

pub struct Judge<'a> {
    cx: Context<'a>,
    function: Function,
    dominators: Dominators,
    calls_setjmp: bool,
    options: Options,
    /// What is left of the budget for the native stack.
    stack: Option<u64>,
}

impl<'a> Judge<'a> {
    pub fn new(cx: Context<'a>, function: Function) -> Judge<'a> {
        Judge {
            cx,
            function,
            dominators: Dominators::of(function),
            calls_setjmp: calls_setjmp(function),
            options: cx.options().clone(),
            stack: None,
        }
    }

    /// The lifetime of a frame that can be elided. One that is only vouched for has no known ends.
    pub fn consider(&mut self, site: Site) -> Result<Lifetime, Obstacle> {
        self.options.elide.then_some(()).ok_or(Obstacle::TurnedOff)?;
        site.allocates().ok_or(Obstacle::Gap(Gap::TooComplex))?;
        if self.function.attributes().has("minsize") && !site.0.attributes().has(VOUCHED) {
            return Err(Obstacle::SmallestCode);
        }
        if self.calls_setjmp {
            return Err(Obstacle::ReturnsTwice);
        }
        let vouched = site.0.attributes().has(VOUCHED) && self.function.attributes().has(UNSPLIT);
        let lifetime = match self.prove(site) {
            Err(_) if vouched => Lifetime { crosses_suspend: true, ..Lifetime::default() },
            proof => proof?,
        };
        let size = site.extent().size;
        if lifetime.crosses_suspend {
            let budget = if vouched {
                self.options.frame_budget
            } else {
                self.frame_budget(site).min(self.options.frame_budget)
            };
            return if size <= budget { Ok(lifetime) } else { Err(Obstacle::TooLargeForFrame) };
        }
        let left = self.stack.unwrap_or_else(|| stack::left(self.cx, self.function));
        self.stack = Some(left.checked_sub(size).unwrap_or(left));
        if size <= left { Ok(lifetime) } else { Err(Obstacle::TooLargeForStack) }
    }

    /// Proves that the frame is dead, or beyond anyone's reach, whenever its creator is left.
    fn prove(&self, site: Site) -> Result<Lifetime, Obstacle> {
        let lifetime =
            lifetime::follow(&self.dominators, site.handle(), 0, *site.0).map_err(|gap| match gap {
                Gap::Returns if Footprint::of(*site.0).is_none() => Obstacle::Escapes,
                gap => Obstacle::Gap(gap),
            })?;
        match () {
            _ if !lifetime.may_unwind && !may_jump(site, &lifetime)
                || Footprint::of(*site.0).inspect(Footprint::rely).is_some() =>
            {
                Ok(lifetime)
            }
            _ if lifetime.may_unwind => Err(Obstacle::Unwinds),
            _ => Err(Obstacle::Jumps),
        }
    }

    /// The less sure a child is to run, the less its parent keeps ready for it.
    fn frame_budget(&self, site: Site) -> u64 {
        if site.extent().size <= RARE_BUDGET {
            return RARE_BUDGET;
        }
        let block = site.0.block();
        let avoiding = closure([self.function.entry()], |other| {
            usual_successors(other).into_iter().filter(move |_| other != block)
        });
        let calls = Calls::of(self.function);
        let finals: Vec<_> = calls.to(Intrinsic::Suspend).filter(|&suspend| flag(suspend)).collect();
        match () {
            _ if !finals.is_empty() && finals.iter().all(|suspend| !avoiding.contains(&suspend.block())) => {
                u64::MAX
            }
            _ if closure(usual_successors(block), usual_successors).contains(&block) => LOOP_BUDGET,
            _ => RARE_BUDGET,
        }
    }
}

/// Whether a call may leave the creator by `longjmp` while the frame is alive.
///
/// To jump past an object with a destructor is undefined. But the handle may have left one owner and not
/// yet reached the next, so there must be a sign of such an object at each call.
fn may_jump(site: Site, lifetime: &Lifetime) -> bool {
    let by_destructor =
        |end: &Instruction| end.as_call().is_some_and(|end| end.attributes().has(IN_DESTRUCTOR));
    let is_owned = site.0.attributes().has(HAS_OWNER) && lifetime.ends.keys().any(by_destructor);
    !lifetime.risky_calls.iter().all(|&call| is_owned && pending_destructors::is_pending(call))
}
