//! Unties a promise and a return object that point to each other, in a coroutine that never suspends.
//!
//! To LLVM each has escaped into the other, so both stay in memory. Without the links they become values.
//!
//! Assumes what [`crate::analysis::links`] proves.

use crate::analysis::links::{Link, private_frame};
use crate::analysis::own_frame::base_and_offset;
use crate::analysis::short_circuit::never_suspends;
use crate::context::Context;
use crate::ir::intrinsic::{Calls, Intrinsic};
use crate::ir::marker::Marker;
use crate::place::apply::claims;
use corolith_llvm::{Builder, Dominators, Function, Predicate};

/// Returns whether anything changed.
pub fn links(cx: Context, coroutine: Function) -> bool {
    let calls = Calls::of(coroutine);
    let is_due = calls.first(Intrinsic::Alloc).is_some()
        && !Marker::Hidden.calls_in(coroutine).is_empty()
        && never_suspends(coroutine);
    let Some(private) = calls.first(Intrinsic::Begin).filter(|_| is_due).and_then(private_frame) else {
        return false;
    };
    let dominators = Dominators::of(coroutine);
    let is_plain = |link: &Link| {
        let target = base_and_offset(link.store.operand(0)).0;
        let is_object = Intrinsic::of(target) == Some(Intrinsic::Begin)
            || target.as_instruction().is_some_and(|local| local.is_static_alloca());
        link.is_constant
            && is_object
            && !link.store.is_ordered()
            && link.loads.iter().all(|&load| dominators.dominates(link.store, load))
    };
    let plain: Vec<_> = private.links.into_iter().filter(is_plain).collect();
    let edit = || {
        plain.iter().for_each(|link| forward(cx, link));
        !plain.is_empty()
    };
    cx.rewrite(coroutine, || "untie its promise and its return object".into(), edit)
}

fn forward(cx: Context, link: &Link) {
    let pointer = link.store.operand(0);
    for &load in &link.loads {
        load.replace_uses_with(pointer);
        let is_same = |builder: &Builder| builder.compare(Predicate::Equal, *load, pointer);
        let failure = "a pointer in its promise or its return object has been changed out of sight";
        claims::holds(cx, load.next().expect("not a terminator"), is_same, failure);
    }
    // The claims read the field.
    if !cx.options().verify {
        link.store.erase();
    }
}
