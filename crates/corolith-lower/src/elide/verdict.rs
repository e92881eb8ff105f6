//! Decides whether one frame can live in its creator.

use super::footprint::Footprint;
use super::frames::{Known, Site};
use super::lifetime::{self, Gap, Lifetime};
use super::stack;
use crate::addresses::role;
use crate::effects::calls_setjmp;
use crate::graph::closure;
use crate::intrinsic::{Calls, Intrinsic, UNSPLIT, flag};
use crate::marker::{HAS_OWNER, IN_DESTRUCTOR, Marker, VOUCHED};
use crate::options::Options;
use crate::paths::usual_successors;
use corolith_llvm::{Dominators, Function, Host, Instruction, Opcode, Value};

/// The largest child that is kept in its parent's frame, if it runs always, in a loop, or at times.
const FRAME_BUDGETS: [u64; 3] = [u64::MAX, 4 << 10, 512];

/// Why a frame stays on the heap.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Gap(Gap),
    Escapes,
    Unwinds,
    Jumps,
    ReturnsTwice,
    TooLargeForStack,
    TooLargeForFrame,
    NotInlined,
    NoInline,
    SmallestCode,
    TurnedOff,
    Recursive,
}

impl Obstacle {
    pub fn explanation(self) -> &'static str {
        match self {
            Obstacle::Gap(Gap::Returns) => {
                "its handle is not seen to be destroyed on every way out of the caller"
            }
            Obstacle::Escapes => {
                "its handle is returned, or kept where other code could replace it; destroy it in the function that makes it"
            }
            Obstacle::Gap(Gap::Recreated) => "the call may run again while its last coroutine is still alive",
            Obstacle::Gap(Gap::DestroyedTwice) => "it may be destroyed twice",
            Obstacle::Gap(Gap::TooComplex) => "its handle passes through too many variables to follow",
            Obstacle::Unwinds => {
                "an exception can leave the caller without destroying it; let an object with a destructor own it"
            }
            Obstacle::Jumps => {
                "a call could leave the caller by longjmp while others hold its handle; return it in an object with a destructor"
            }
            Obstacle::ReturnsTwice => "the caller uses setjmp, which would roll back a frame on its stack",
            Obstacle::TooLargeForStack => {
                "its frame is too large for the native stack; move large locals to the heap"
            }
            Obstacle::TooLargeForFrame => "its frame is too large to keep in a parent that may not run it",
            Obstacle::NotInlined => {
                "the code before its first suspend cannot be inlined here: it is too large, weak or for another target"
            }
            Obstacle::NoInline => "it or the call is marked noinline or optnone",
            Obstacle::SmallestCode => "the caller is optimised for the smallest code; use -Os instead of -Oz",
            Obstacle::TurnedOff => "the option elide is off",
            Obstacle::Recursive => "it is recursive, and a frame cannot hold itself",
        }
    }
}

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
            let budget =
                FRAME_BUDGETS[if vouched { 0 } else { self.rarity(site) }].min(self.options.frame_budget);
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

    /// An index into [`FRAME_BUDGETS`].
    fn rarity(&self, site: Site) -> usize {
        if site.extent().size <= FRAME_BUDGETS[2] {
            return 2;
        }
        let block = site.0.block();
        let avoiding = closure([self.function.entry()], |other| {
            usual_successors(other).into_iter().filter(move |_| other != block)
        });
        let calls = Calls::of(self.function);
        let finals: Vec<_> = calls.to(Intrinsic::Suspend).filter(|&suspend| flag(suspend)).collect();
        match () {
            _ if !finals.is_empty() && finals.iter().all(|suspend| !avoiding.contains(&suspend.block())) => 0,
            _ if closure(usual_successors(block), usual_successors).contains(&block) => 1,
            _ => 2,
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
