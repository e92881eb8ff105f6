//! Finds the awaits whose wrapper resumes embedded frames that no other code knows of, as a join's does.

use crate::Set;
use crate::analysis::budget::Budget;
use crate::analysis::circle::Circle;
use crate::analysis::effects::{Reliance, is_quiet};
use crate::analysis::frames::Known;
use crate::analysis::pointers::stored_in;
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{Calls, Intrinsic, flag, is_await, save_of, wrapper_of};
use crate::ir::marker::Marker;
use crate::prepare::awaits::between;
use corolith_llvm::{Call, Function, Instruction, Value};

pub struct Join {
    pub wait: Call,
    pub suspend: Call,
    /// The locals that only the thread which runs the coroutine can touch, once the wrapper is part of it.
    pub unshared: Set<Instruction>,
    pub reliance: Reliance,
}

/// The suspends of `coroutine` that may be those of joins, with their awaits.
pub fn candidates(cx: Context, coroutine: Function) -> Vec<(Call, Call)> {
    let with_await = |suspend: Call| {
        let mut noisy = between(save_of(suspend)?, *suspend);
        noisy.retain(|&instruction| !is_quiet(instruction));
        let [wait] = noisy[..] else { return None };
        let wait = wait.as_call().filter(|_| is_await(wait))?;
        let resumes = !Marker::Resume.calls_in(wrapper_of(wait)).is_empty();
        (resumes && cx.can_inline(coroutine, wrapper_of(wait))).then_some((suspend, wait))
    };
    Calls::of(coroutine)
        .to(Intrinsic::Suspend)
        .filter(|&suspend| !flag(suspend))
        .filter_map(with_await)
        .collect()
}

pub fn read(budget: &mut Budget, suspend: Call, wait: Call) -> Option<Join> {
    let as_local = |object: Value| object.as_instruction().filter(|local| local.is_static_alloca());
    let awaiter = as_local(wait.module().base_and_offset(wait.operand(0)).0)?;
    let mut frames = closure([awaiter], |local| stored_in(*local).filter_map(as_local));
    frames.retain(|local| Known::at(**local).is_some());
    (!frames.is_empty()).then_some(())?;
    let (unshared, reliance) = Circle::confined(budget, wait, awaiter)?;
    frames.is_subset(&unshared).then_some(Join { wait, suspend, unshared, reliance })
}
