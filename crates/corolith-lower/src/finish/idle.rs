//! Skips the resumption of a coroutine that does nothing, such as `std::noop_coroutine`.
//!
//! A library may keep its frame in a writable global, so the call cannot be dropped. Comparing the
//! function first trades an indirect call for a branch.
//!
//! Assumes nothing of the frame: the comparison is made at run time, and only the body of the idle function
//! is trusted.

use crate::analysis::pointers::choices;
use crate::ir::graph::run_only_if;
use corolith_llvm::{Builder, Call, Function, Opcode, Predicate, Value};

/// `resume` calls the function that it has loaded from the frame that it passes. Returns whether it is now skipped.
pub fn skip(resume: Call) -> bool {
    let starts_idle = |(frame, offset): (Value, i64)| {
        frame
            .initial_field(0)
            .filter(|_| offset == 0)?
            .as_function()
            .filter(|&function| does_nothing(function))
    };
    let is_wanted = !resume.is_must_tail() && !resume.function().attributes().has("optsize");
    let Some(idle) = choices(resume.operand(0)).find_map(starts_idle).filter(|_| is_wanted) else {
        return false;
    };
    let is_busy = |builder: &Builder| builder.compare(Predicate::NotEqual, resume.callee(), idle.value());
    run_only_if(is_busy, *resume, *resume);
    true
}

fn does_nothing(function: Function) -> bool {
    !function.is_interposable()
        && function.instructions().next().is_some_and(|first| first.opcode() == Opcode::Return)
}
