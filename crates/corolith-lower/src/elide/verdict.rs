//! Decides whether one frame can live in its creator.

use super::footprint::Footprint;
use super::frames::{Known, Site};
use super::lifetime::{self, Gap, Lifetime};
use super::obstacle::Obstacle;
use super::stack;
use crate::addresses::role;
use crate::effects::calls_setjmp;
use crate::graph::closure;
use crate::intrinsic::{Calls, Intrinsic, UNSPLIT, flag};
use crate::marker::{HAS_OWNER, IN_DESTRUCTOR, Marker, VOUCHED};
use crate::options::Options;
use crate::paths::usual_successors;
use corolith_llvm::{Dominators, Function, Host, Instruction, Opcode, Value};

/// The largest child that is kept in its parent's frame, if it may not run at all.
const RARE_BUDGET: u64 = 512;
/// The same if it runs in a loop.
const LOOP_BUDGET: u64 = 4 << 10;

pub struct Judge {
    host: Host,
    function: Function,
    dominators: Dominators,
    calls_setjmp: bool,
    options: Options,
    /// What is left of the budget for the native stack.
    stack: Option<u64>,
}

impl Judge {
    pub fn new(host: Host, function: Function) -> Judge {
        Judge {
            host,
            function,
            dominators: Dominators::of(function),
            calls_setjmp: calls_setjmp(function),
            options: Options::current(),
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
        let left = self.stack.unwrap_or_else(|| stack::left(self.host, self.function));
        self.stack = Some(left.checked_sub(size).unwrap_or(left));
        if size <= left { Ok(lifetime) } else { Err(Obstacle::TooLargeForStack) }
    }

    /// Proves that the frame is dead, or beyond anyone's reach, whenever its creator is left.
    pub fn prove(&self, site: Site) -> Result<Lifetime, Obstacle> {
        let lifetime =
            lifetime::follow(&self.dominators, site.handle(), 0, *site.0).map_err(|gap| match gap {
                Gap::Returns if Footprint::of(*site.0).is_none() => Obstacle::Escapes,
                gap => Obstacle::Gap(gap),
            })?;
        // To jump past an object with a destructor is undefined.
        let by_destructor =
            |end: &Instruction| end.as_call().is_some_and(|end| end.attributes().has(IN_DESTRUCTOR));
        let is_owned = site.0.attributes().has(HAS_OWNER) && lifetime.ends.keys().any(by_destructor);
        // The handle may have been released for a while. An invoke shows that something still owns it.
        let is_covered =
            |call: &Instruction| is_owned && (call.opcode() == Opcode::Invoke || !is_published(site));
        let may_jump = !lifetime.risky_calls.iter().all(is_covered);
        match () {
            _ if !lifetime.may_unwind && !may_jump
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

/// Whether the creator itself puts the handle where any code can get at it.
fn is_published(site: Site) -> bool {
    let module = site.0.module();
    let is_own_memory = |pointer: Value| {
        let base = module.base_and_offset(pointer).0;
        base.as_instruction().is_some_and(|base| base.opcode() == Opcode::Alloca)
            || Known::at(base).is_some()
            || Intrinsic::of(base).is_some()
    };
    site.handle().uses().into_iter().any(|used| match used.user.as_call() {
        Some(call) => Marker::of(call.value()).is_none() && !call.calls_intrinsic() && role(used).captures,
        None => {
            used.user.opcode() == Opcode::Store && used.index == 0 && !is_own_memory(used.user.operand(1))
        }
    })
}
