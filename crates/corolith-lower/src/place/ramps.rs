//! Inlines the ramps that LLVM's inliner has left, where that lets their frames be elided.
//!
//! Assumes nothing of a trial: it only chooses what to inline, and each frame is judged again in the real
//! function.

use super::allowance::{Allowance, spend};
use super::note_obstacle;
use super::obstacle::Obstacle;
use super::trial::{Trial, can_be_tried, inline_tagging};
use super::verdict::Judge;
use crate::context::Context;
use crate::ir::tags::{RAMP, VOUCHED};
use crate::prepare;
use corolith_llvm::{Call, Function};

/// The most instructions that a ramp may have.
pub const SIZE_LIMIT: usize = 1500;
/// The same when optimising for size.
const SMALL_SIZE_LIMIT: usize = 30;

pub fn calls_in(function: Function) -> Vec<Call> {
    let mut calls = function.calls();
    calls.retain(|call| call.called_function().is_some_and(|callee| callee.attributes().has(RAMP)));
    calls
}

/// Returns whether anything changed.
pub fn inline(cx: Context, function: Function, allowance: &Allowance) -> bool {
    let mut room = allowance.room();
    let limit = if function.attributes().has("optsize") { SMALL_SIZE_LIMIT } else { SIZE_LIMIT };
    let mut changed = false;
    let mut candidates = Vec::new();
    for call in calls_in(function) {
        let is_vouched = prepare::release_vouched_call(call);
        let ramp = call.called_function().expect("a direct call");
        changed |= is_vouched;
        if call.is("noinline") {
            note_obstacle(call, Obstacle::NoInline);
        } else if ramp == function || !cx.can_inline(function, ramp) || !spend(&mut room, ramp, limit) {
            note_obstacle(call, Obstacle::NotInlined);
        } else if is_vouched {
            inline_tagging(&[call], |_, site| site.0.attributes().add(VOUCHED));
        } else if is_returned(call) {
            note_obstacle(call, Obstacle::Escapes);
        } else {
            candidates.push(call);
        }
    }
    if !candidates.is_empty() && can_be_tried(function) {
        for (call, verdict) in candidates.iter().zip(try_out(cx, function, &candidates)) {
            match verdict {
                Ok(()) => changed |= call.inline(),
                Err(obstacle) => note_obstacle(*call, obstacle),
            }
        }
    }
    changed
}

fn is_returned(call: Call) -> bool {
    call.argument_count() > 0 && call.argument_attributes(0).has("sret") && call.operand(0).is_argument()
}

fn try_out(cx: Context, function: Function, calls: &[Call]) -> Vec<Result<(), Obstacle>> {
    let trial = Trial::new(cx, function, calls);
    let mut judge = Judge::new(cx, trial.copy);
    trial.sites.iter().map(|site| judge.consider(site.ok_or(Obstacle::NotInlined)?).map(drop)).collect()
}
