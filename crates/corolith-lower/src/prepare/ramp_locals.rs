//! Shields from the optimiser what the front end keeps on the ramp's stack: the return object, and the
//! originals of the parameters.
//!
//! To LLVM a suspend is a branch. It would move data between these locals and the frame across one, though a
//! continuation has no such local, and the ramp may no longer have the frame.

use super::frame_objects::users;
use crate::analysis::paths::late_blocks;
use crate::analysis::pointers::{all_uses, role};
use crate::ir::intrinsic::OUTSIDE_FRAME;
use crate::ir::marker::Marker;
use crate::ir::memory::is_scope_marker;
use corolith_llvm::{Builder, Call, Dominators, Function, Instruction, Use, Value};

/// The conversion of the return object may read one of the program's objects through a pointer. That read
/// must go to the frame, and one that LLVM adds must not. So LLVM is not told what the return object holds.
pub fn hide_return_object(begin: Call) {
    let coroutine = begin.function();
    let (late, dominators) = (late_blocks(coroutine), Dominators::of(coroutine));
    let is_return_object = |local: &Instruction| {
        local.is_static_alloca()
            && local.is_tagged(OUTSIDE_FRAME)
            && local.allocated_type().integer_bits() != Some(1)
            && users(*local).into_iter().all(|user| dominators.dominates(*begin, user))
    };
    let is_conversion = |used: &Use| {
        late.contains(&used.user.block())
            && !used.user.opcode().leads_block()
            && !is_scope_marker(used.user)
            && used.get().ty() == begin.ty()
    };
    for object in coroutine.entry().instructions().filter(is_return_object).collect::<Vec<_>>() {
        for used in object.uses().into_iter().filter(is_conversion) {
            used.set(Marker::Hidden.call(&Builder::before(used.user), &[*object]).value());
        }
    }
}

/// What stays on the ramp's stack must look to LLVM as if each suspend could write it. Otherwise a copy that
/// the body has made of it could be read from it in a continuation. One that is not captured moves to the frame
/// in that case.
pub fn let_escape(begin: Call) {
    let locals = begin
        .function()
        .entry()
        .instructions()
        .filter(|local| local.is_static_alloca() && local.is_tagged(OUTSIDE_FRAME));
    for local in
        locals.filter(|local| local.ty() == begin.ty() && may_be_captured(**local)).collect::<Vec<_>>()
    {
        Marker::Escape.call(&Builder::after(*begin), &[*local]);
    }
}

/// Takes that back where inlining has shown that nothing captures the local, so that it can become a value.
pub fn withdraw_needless_escapes(coroutine: Function) {
    let needless =
        Marker::Escape.calls_in(coroutine).into_iter().filter(|escape| !may_be_captured(escape.operand(0)));
    needless.for_each(|escape| escape.erase());
}

/// A callee may capture it once it is inlined, whatever its attributes say.
fn may_be_captured(local: Value) -> bool {
    let mut uses = all_uses(local).into_iter().filter(|used| Marker::of(*used.user) != Some(Marker::Escape));
    uses.any(|used| role(used).captures || used.user.as_call().is_some_and(|call| !call.calls_intrinsic()))
}
