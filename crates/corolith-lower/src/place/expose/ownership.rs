//! Notes which coroutines a coroutine takes over from its parameters.
//!
//! The ramp gets a marker for each. Once it is inlined, the creator knows that the one lives no
//! longer than the other, without looking into any continuation.
//!
//! Assumes that a coroutine which destroys a handle on every way to its end, from each suspend too, is the
//! only one to destroy it.

use crate::Set;
use crate::analysis::budget::Budget;
use crate::analysis::lifetime;
use crate::analysis::pointers::choices;
use crate::context::Context;
use crate::ir::graph::{closure, following};
use crate::ir::intrinsic::{Calls, Intrinsic};
use crate::ir::marker::Marker;
use corolith_llvm::{Builder, Function, Instruction, Opcode, Value};

pub fn mark(cx: Context, coroutine: Function) {
    let calls = Calls::of(coroutine);
    let Some(begin) = calls.first(Intrinsic::Begin) else { return };
    let handed_on = Marker::Owns.calls_in(coroutine).into_iter().map(|owns| owns.operand(1));
    let destroyed = Marker::Destroy.calls_in(coroutine).into_iter().map(|destroy| destroy.operand(0));
    let is_given = |(handle, _): &(Value, i64)| {
        handle.is_argument() || handle.as_instruction().is_some_and(|load| load.opcode() == Opcode::Load)
    };
    let handles: Set<_> = destroyed.chain(handed_on).flat_map(choices).filter(is_given).collect();
    if handles.is_empty() {
        return;
    }

    let resumed = closure(calls.to(Intrinsic::Suspend).map(|suspend| *suspend), following);
    cx.invalidate(coroutine);
    let mut budget = Budget::of(coroutine);
    for (given, offset) in handles {
        let start: Instruction = match given.as_instruction() {
            Some(load) if cx.dominates(*begin, load) => load,
            Some(load) if !cx.dominates(load, *begin) => continue,
            _ => *begin,
        };
        let life = (!resumed.contains(&start))
            .then(|| lifetime::follow(cx, &mut budget, (given, -offset), start).ok());
        if life.flatten().and_then(|life| life.sure_span()).is_some() {
            cx.rewrite(
                coroutine,
                || "note that it owns a parameter".into(),
                || {
                    let builder = Builder::after(start);
                    let handle =
                        builder.displace(given, coroutine.module().address_integer().constant(offset as u64));
                    Marker::Owns.call(&builder, &[begin.value(), handle]);
                    true
                },
            );
        }
    }
}
