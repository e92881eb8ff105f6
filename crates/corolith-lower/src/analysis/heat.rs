//! Tells whether code runs often, by the profile or else by a guess. A wrong answer costs speed or code, and no more.
//!
//! A profile has the last word on what is hot and on what never runs. Between the two the guess stands: a call that
//! runs once may make the generator that a hot loop resumes.

use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::tags::{PART_OF, REPEATED};
use crate::limits::SEARCHED_FUNCTIONS;
use corolith_llvm::{Block, Call, Function};

/// Whether `block` is hot, if the profile settles that.
pub fn by_profile(cx: Context, block: Block) -> Option<bool> {
    judge(block.function(), cx.count_of(block)?)
}

pub fn never_runs(cx: Context, block: Block) -> bool {
    by_profile(cx, block) == Some(false)
}

pub fn is_never_called(function: Function) -> bool {
    calls_by_profile(function) == Some(false)
}

fn calls_by_profile(function: Function) -> Option<bool> {
    judge(function, function.entry_count()?)
}

fn judge(function: Function, count: u64) -> Option<bool> {
    let summary = function.module().profile_summary()?;
    match count {
        0 => summary.is_exact.then_some(false),
        _ => (count >= summary.hot_count).then_some(true),
    }
}

/// Whether `function` is called often.
pub fn is_repeated(cx: Context, function: Function) -> bool {
    calls_by_profile(function).unwrap_or_else(|| is_called_in_cycle(cx, function))
}

/// Whether a loop or a recursion in this module calls `function`, directly or not.
fn is_called_in_cycle(cx: Context, function: Function) -> bool {
    let (mut searched, mut is_found) = (0, false);
    closure([function], |callee| {
        searched += 1;
        let calls = if is_found || searched > SEARCHED_FUNCTIONS { Vec::new() } else { callee.call_sites() };
        let calls = &calls[..calls.len().min(SEARCHED_FUNCTIONS)];
        // What calls a continuation is out of sight.
        let is_repeated_part =
            |caller: Function| PART_OF.is_on(caller.attributes()) && caller.attributes().has(REPEATED);
        let repeats = |call: &Call| {
            call.function() == function || is_repeated_part(call.function()) || cx.is_in_loop(call.block())
        };
        is_found = is_found || calls.iter().any(repeats);
        calls.iter().map(|call| call.function()).collect::<Vec<_>>()
    });
    is_found
}
