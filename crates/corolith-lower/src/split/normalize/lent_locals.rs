//! Tells which calls only borrow a local, where LLVM has not.
//!
//! LLVM infers nothing about an inline function, and does not look again once a proof has made it internal.
//! The placer may by then have taken a handle out of the local, which would be in the frame twice.
//!
//! Assumes that a call of an internal function runs the body that this module has.

use crate::Map;
use crate::analysis::pointers::{derived_through, role};
use crate::ir::intrinsic::UNSPLIT;
use corolith_llvm::{Function, Opcode, Use, Value};

/// The most instructions that a callee may have, and the most calls that an address is followed through.
const SIZE_LIMIT: usize = 200;
const DEPTH_LIMIT: u32 = 3;

pub fn mark_calls(coroutine: Function) {
    let mut borrowed = Map::default();
    for local in coroutine.entry().instructions().filter(|local| local.is_static_alloca()) {
        let mut captures = uses(*local);
        captures.retain(|&used| role(used).captures);
        if captures.iter().all(|&used| lends(used, 0, &mut borrowed)) {
            for Use { user, index } in captures {
                user.as_call().expect("a call").argument_attributes(index).set_number("captures", 0);
            }
        }
    }
}

/// A callee that does not capture a pointer does not return it either, so its result is not followed.
fn uses(root: Value) -> Vec<Use> {
    derived_through(root, |used| !role(used).captures).into_iter().flat_map(Value::uses).collect()
}

/// Whether `used` is an argument that the callee does not capture. `borrowed` has the answers so far.
fn lends(used: Use, depth: u32, borrowed: &mut Map<Value, bool>) -> bool {
    let is_known = |callee: &Function| {
        callee.is_internal()
            && !callee.attributes().has(UNSPLIT)
            && !callee.attributes().has("naked")
            && used.index < callee.parameter_count()
            && used.get().ty().is_pointer()
            && callee.has_at_most(SIZE_LIMIT)
    };
    let call = used.user.as_call().filter(|_| depth < DEPTH_LIMIT);
    let callee = call.and_then(|call| call.called_function().filter(|it| it.signature() == call.signature()));
    let Some(parameter) = callee.filter(is_known).map(|callee| callee.parameter(used.index)) else {
        return false;
    };
    if let Some(&known) = borrowed.get(&parameter) {
        return known;
    }
    let is_borrowed = uses(parameter).into_iter().all(|inner| {
        // To LLVM, these let the address be known.
        let observes = inner.user.opcode() == Opcode::Compare || inner.user.is_ordered();
        !observes && (!role(inner).captures || lends(inner, depth + 1, borrowed))
    });
    borrowed.insert(parameter, is_borrowed);
    is_borrowed
}
