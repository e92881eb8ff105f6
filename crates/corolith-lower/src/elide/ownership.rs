//! Notes which coroutines a coroutine takes over from its parameters.
//!
//! The ramp gets a marker for each. Once it is inlined, the creator knows that the one lives no
//! longer than the other, without looking into any continuation.

use super::frames::{Known, choices};
use super::lifetime;
use crate::Set;
use crate::graph::{closure, following};
use crate::intrinsic::{Calls, Intrinsic};
use crate::marker::Marker;
use corolith_llvm::{Builder, Dominators, Function, Instruction, Opcode, Value};

pub fn mark(coroutine: Function) {
    let calls = Calls::of(coroutine);
    let Some(begin) = calls.first(Intrinsic::Begin) else { return };
    let handed_on = Marker::Owns.calls_in(coroutine).into_iter().map(|owns| owns.operand(1));
    let destroyed = Marker::Destroy.calls_in(coroutine).into_iter().map(|destroy| destroy.operand(0));
    let is_given = |handle: &Value| handle.is_argument() || handle.as_instruction().is_some_and(|load| load.opcode() == Opcode::Load);
    let handles: Set<Value> = destroyed.chain(handed_on).flat_map(choices).filter(is_given).collect();
    if handles.is_empty() {
        return;
    }

    let resumed = closure(calls.to(Intrinsic::Suspend).map(|suspend| *suspend), following);
    let dominators = Dominators::of(coroutine);
    for handle in handles.into_iter().filter(|&handle| Known::at(handle).is_none()) {
        let start: Instruction = match handle.as_instruction() {
            Some(load) if dominators.dominates(*begin, load) => load,
            Some(load) if !dominators.dominates(load, *begin) => continue,
            _ => *begin,
        };
        if !resumed.contains(&start) && lifetime::follow(&dominators, handle, start).is_ok_and(|lifetime| !lifetime.may_unwind) {
            Marker::Owns.call(&Builder::after(start), &[begin.value(), handle]);
        }
    }
}
