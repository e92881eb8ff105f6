//! Marks the calls that run while a local object that owns a coroutine waits for its destructor.
//!
//! To leave such a call by `longjmp`, past that object, is undefined. The optimiser soon dissolves the
//! object, so its calls are put in an access group first. That says nothing to LLVM, but is passed on to
//! the calls of an inlined callee, and is mostly lost where a call is merged with one that lacks it.
//!
//! Assumes that a local which is the result of a call, has the type of that result and is given to a
//! destructor is an automatic object from the one call to the other.

use crate::analysis::budget::Budget;
use crate::analysis::paths::usual_blocks;
use crate::ir::dialect::scope_object;
use crate::ir::graph::{closure, following, preceding};
use crate::ir::marker::Marker;
use crate::ir::memory::is_scope_marker;
use crate::ir::runtime;
use crate::ir::tags::{IN_DESTRUCTOR, RAMP};
use crate::{Map, Set};
use corolith_llvm::{AccessGroup, Block, Call, Function, Instruction, Module, Opcode, Value};
use std::cell::LazyCell;

const GROUP: &str = "corolith.destructor.pending";

/// To be called before anything is inlined.
pub fn mark(module: Module) {
    let callers = |function: Function| function.call_sites().into_iter().map(|call| call.function());
    let destroying = closure(Marker::Destroy.declaration(module), callers);
    let mut ends = Map::<Instruction, Set<Instruction>>::default();
    for destructor in destroying.into_iter().filter(|function| function.is_destructor()) {
        for call in destructor.call_sites().into_iter().filter(|call| call.argument_count() > 0) {
            let object = call.operand(0).as_instruction().filter(|object| object.is_static_alloca());
            object.into_iter().for_each(|object| _ = ends.entry(object).or_default().insert(*call));
        }
    }
    let (mut functions, group) = (Map::default(), LazyCell::new(|| AccessGroup::named(module, GROUP)));
    for (object, ends) in ends {
        let function = object.function();
        let (usual, budget) =
            functions.entry(function).or_insert_with(|| (usual_blocks(function), Budget::of(function)));
        // An argument that its callee destroys has a destructor here only for when the call is never made.
        if !ends.iter().any(|end| usual.contains(&end.block())) {
            continue;
        }
        let calls =
            while_alive(budget, object, &ends).into_iter().flatten().filter(|place| place.opcode().is_call());
        calls.for_each(|call| group.add(call));
    }
}

/// Sets right the marks of invokes, by whether they would run a destructor on unwinding. LLVM drops the mark
/// from a call that it turns into an invoke, and keeps it when it merges invokes that never return.
pub fn mend_invokes(function: Function) {
    let makes_frame = |call: &Call| Marker::of(call.value()) == Some(Marker::Frame) || call.is(RAMP);
    let calls = function.calls();
    let is_worthwhile = calls.iter().any(makes_frame);
    let mut pads = Map::default();
    for invoke in calls.into_iter().filter(|call| call.opcode() == Opcode::Invoke) {
        let group = || AccessGroup::named(function.module(), GROUP);
        let pad = invoke.successors().nth(1).expect("an unwind edge");
        if is_pending(*invoke) && invoke.is("noreturn") {
            group().remove(*invoke);
        }
        if is_worthwhile && !is_pending(*invoke) && *pads.entry(pad).or_insert_with(|| runs_destructor(pad)) {
            group().add(*invoke);
        }
    }
}

/// Whether a destructor of a local runs from `pad` on, before any handler and whatever a flag says, or is pending where
/// a handler begins. That one's object is older than the `try` block, and so is alive throughout it.
fn runs_destructor(pad: Block) -> bool {
    let is_destructor = |place: Instruction| {
        let Some(call) = place.as_call().filter(|call| call.argument_count() > 0) else { return false };
        let is_of_local = call.operand(0).as_instruction().is_some_and(Instruction::is_static_alloca);
        call.attributes().has(IN_DESTRUCTOR)
            || is_of_local && call.called_function().is_some_and(Function::is_destructor)
    };
    let tests_flag = |place: Instruction| {
        place.condition().and_then(Value::as_instruction).is_some_and(|flag| flag.opcode() == Opcode::Phi)
    };
    let mut is_found = false;
    closure(pad.instructions().next(), |place| {
        is_found = is_found || is_destructor(place) || runtime::begins_catch(place) && is_pending(place);
        if is_found || runtime::begins_catch(place) || tests_flag(place) {
            Vec::new()
        } else {
            following(place)
        }
    });
    is_found
}

pub fn is_pending(call: Instruction) -> bool {
    call.module().is_flagged(GROUP) && AccessGroup::named(call.module(), GROUP).contains(call)
}

/// Marks `call` if it takes the place of one that is marked.
pub fn inherit(call: Call, original: Call) {
    if is_pending(*original) {
        AccessGroup::named(call.module(), GROUP).add(*call);
    }
}

pub fn remove_marks(module: Module) {
    if module.is_flagged(GROUP) {
        let group = AccessGroup::named(module, GROUP);
        module.functions().into_iter().flat_map(Function::instructions).for_each(|place| group.remove(place));
        module.set_flagged(GROUP, false);
    }
}

/// The instructions that only a path with `object` alive leads to.
fn while_alive(
    budget: &mut Budget,
    object: Instruction,
    ends: &Set<Instruction>,
) -> Option<Set<Instruction>> {
    budget.spend(1).ok()?;
    let makes = |call: &Call| {
        call.operand(0) == *object && call.argument_attributes(0).ty("sret") == Some(object.allocated_type())
    };
    let makers: Vec<Call> = object.users().filter_map(|user| user.as_call()).filter(makes).collect();
    let [maker] = makers[..] else { return None };
    // A path on which a flag skips the destructor ends with the scope.
    let is_end = |place: Instruction| {
        ends.contains(&place) || place == *maker || is_scope_marker(place) && scope_object(place) == *object
    };
    let onward = |place: Instruction| if is_end(place) { Vec::new() } else { following(place) };
    let made = following(*maker)[0];
    let mut alive = closure([made], onward);
    // It is walked three more times.
    budget.spend(4 * alive.len()).ok()?;

    // Where a path without the object joins, nothing is known from there on.
    let brings_it = |previous: Instruction, place: Instruction| match previous == *maker {
        true => place == made,
        false => alive.contains(&previous) && !is_end(previous),
    };
    let joins = alive
        .iter()
        .copied()
        .filter(|&place| !preceding(place).into_iter().all(|previous| brings_it(previous, place)));
    // The same goes for what follows a call that is given the object, and may be the one to destroy it.
    let earlier = |place: Instruction| {
        preceding(place).into_iter().filter(|&previous| alive.contains(&previous) && !is_end(previous))
    };
    let awaiting = closure(ends.iter().copied(), earlier);
    let takers =
        object.users().filter(|&user| user.opcode().is_call() && alive.contains(&user) && !is_end(user));
    let given_away = takers.flat_map(following).filter(|next| !awaiting.contains(next));
    let doubtful = closure(joins.chain(given_away), onward);
    alive.retain(|&place| !doubtful.contains(&place) && !is_end(place));
    Some(alive)
}
