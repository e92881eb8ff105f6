//! Inlines the small functions that are given an owner of a handle, or part of a frame.
//!
//! LLVM's inliner leaves destructors on unwind paths alone, and one such call is enough to hide
//! what becomes of the handle.
//!
//! Assumes that any definition of an inline function may be inlined, as C++ allows.

use crate::Set;
use crate::analysis::code_size::weight;
use crate::analysis::effects::is_trusted;
use crate::analysis::pointers::{all_uses, role};
use crate::analysis::stack;
use crate::context::Context;
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::limits::{OWNER_SIZE, RECURSIVE_STACK, SMALL_DESTROYER_SIZE, SMALL_OWNER_SIZE};
use crate::place::account::Account;
use crate::place::apply::promote::holders;
use corolith_llvm::{Call, Function, Instruction, Opcode, Value};

/// Returns whether anything changed.
pub fn open(account: &mut Account) -> bool {
    let (cx, function) = (account.cx, account.function);
    let mut owners = holders(function);
    if function.attributes().has(UNSPLIT) {
        owners.extend(parameter_copies(function));
    }
    let calls: Set<Call> = owners.into_iter().filter_map(|owner| hiding_calls(cx, owner)).flatten().collect();
    let mut changed = false;
    for call in calls {
        let callee = call.called_function().expect("a direct call");
        let (growth, title) =
            (weight(callee), || format!("inline '{}', which is given an owner", callee.name()));
        if growth <= account.room(true)
            && stack::bytes(callee) <= RECURSIVE_STACK
            && cx.rewrite(function, title, || call.inline())
        {
            account.grow(growth as i64);
            changed = true;
        }
    }
    changed
}

/// The allocas that a pointer is moved into from a parameter, and whose destructor destroys a coroutine.
fn parameter_copies(coroutine: Function) -> Vec<Instruction> {
    let base = |pointer: Value| coroutine.module().base_and_offset(pointer).0;
    let is_given = |value: Value| match value.as_instruction() {
        Some(load) => load.opcode() == Opcode::Load && base(load.operand(0)).is_argument(),
        None => value.is_argument(),
    };
    let destroys = |user: Instruction| {
        user.as_call()
            .and_then(Call::called_function)
            .is_some_and(|callee| !Marker::Destroy.calls_in(callee).is_empty())
    };
    let stores = coroutine
        .instructions()
        .filter(|store| store.opcode() == Opcode::Store && is_given(store.operand(0)));
    let copies = stores
        .filter_map(|store| base(store.operand(1)).as_instruction())
        .filter(|copy| copy.is_static_alloca());
    copies.filter(|copy| all_uses(**copy).into_iter().any(|used| destroys(used.user))).collect()
}

/// The calls to inline, unless the owner would be out of sight even then.
fn hiding_calls(cx: Context, owner: Instruction) -> Option<Vec<Call>> {
    let function = owner.function();
    let limit = if function.attributes().has("optsize") { SMALL_OWNER_SIZE } else { OWNER_SIZE };
    let mut calls = Vec::new();
    for used in all_uses(*owner) {
        let Some(call) = used.user.as_call() else { continue };
        let Some(callee) = call.called_function().filter(|callee| !callee.is_declaration()) else {
            if role(used).captures && !call.calls_intrinsic() && Marker::of(call.value()).is_none() {
                return None;
            }
            continue;
        };
        let is_small = callee.has_at_most(limit) || is_short_destroyer(callee);
        let is_free = !call.is("noinline") && !callee.attributes().has(UNSPLIT) && callee != function;
        if is_small && is_free && !call.has_bundles() && cx.can_inline(function, callee) {
            calls.push(call);
        } else if !is_trusted(callee) {
            return None;
        }
    }
    Some(calls)
}

/// No frame is embedded while its destroy is out of sight, so such a callee is worth more code.
fn is_short_destroyer(callee: Function) -> bool {
    callee.has_at_most(SMALL_DESTROYER_SIZE) && !Marker::Destroy.calls_in(callee).is_empty()
}
