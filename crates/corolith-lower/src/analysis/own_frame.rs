//! Finds the pointers that an unsplit coroutine has into its own frame, also by way of an awaiter or of the
//! return object.
//!
//! Assumes that the attributes of a call say all that it does with a pointer, and that a local which is not
//! captured is reached by no other pointer.

use super::pointers::{all_uses, role};
use crate::ir::graph::closure;
use crate::ir::marker::Marker;
use crate::ir::memory::moves_bytes;
use crate::limits::OWNER_DEPTH;
use corolith_llvm::{Block, Call, Instruction, Opcode, Use, Value};

/// Some bytes of a local, as many as a pointer has.
#[derive(Clone, Copy)]
struct Field {
    local: Instruction,
    offset: i64,
}

/// The base of `pointer` and the distance from it, also through the marker that hides the return object.
pub fn base_and_offset(pointer: Value) -> (Value, i64) {
    let Some(step) = pointer.as_instruction() else { return (pointer, 0) };
    match step.module().base_and_offset(pointer) {
        (base, offset) if Marker::of(base) == Some(Marker::Hidden) => {
            let (base, further) = base_and_offset(base.as_call().expect("a marker").operand(0));
            (base, offset.wrapping_add(further))
        }
        found => found,
    }
}

impl Field {
    fn at(address: Value) -> Option<Field> {
        let (base, offset) = base_and_offset(address);
        Some(Field { local: base.as_instruction().filter(|local| local.is_static_alloca())?, offset })
    }

    /// The uses of the local that capture it, or may read or write this field.
    fn uses(self) -> Vec<Use> {
        let mut uses = visible_uses(*self.local);
        uses.retain(|&used| {
            let (role, start) = (role(used), Field::at(used.get()).map(|field| field.offset));
            role.captures || (role.reads || role.writes) && may_touch(used, start, self.offset)
        });
        uses
    }
}

/// Whether `access`, at `start` if that is known, may touch the pointer that lies at `offset` in the same object.
pub fn may_touch(access: Use, start: Option<i64>, offset: i64) -> bool {
    let (user, module) = (access.user, access.user.module());
    let length = match user.opcode() {
        Opcode::Load => module.stored_size(user.ty()),
        Opcode::Store => module.stored_size(user.operand(0).ty()),
        _ => moves_bytes(user).then(|| user.operand(2).as_integer()).flatten(),
    };
    start.zip(length).is_none_or(|(start, length)| {
        start < offset.saturating_add_unsigned(module.pointer_size())
            && offset < start.saturating_add_unsigned(length)
    })
}

/// The uses of `pointer` and of all that is derived from it, also through the markers around the return object.
pub fn visible_uses(pointer: Value) -> Vec<Use> {
    let hidden = |pointer: Value| {
        let users = all_uses(pointer).into_iter().map(|used| *used.user);
        users.filter(|&user| Marker::of(user) == Some(Marker::Hidden))
    };
    let is_marker = |used: &Use| matches!(Marker::of(*used.user), Some(Marker::Hidden | Marker::Escape));
    closure([pointer], hidden).into_iter().flat_map(all_uses).filter(|used| !is_marker(used)).collect()
}

/// What `load` yields, if only one store can have written that.
fn stored_for(load: Instruction) -> Option<Value> {
    let field = Field::at(load.operand(0)).filter(|_| !load.is_ordered())?;
    let earlier = closure(load.block().predecessors(), Block::predecessors);
    let may_precede =
        |other: Instruction| earlier.contains(&other.block()) || other.following().any(|later| later == load);
    let mut writes = field.uses();
    writes.retain(|&used| (role(used).writes || role(used).captures) && may_precede(used.user));
    let [Use { user: store, index: 1 }] = writes[..] else { return None };
    let is_whole = store.opcode() == Opcode::Store
        && store.operand(0).ty() == load.ty()
        && Field::at(store.operand(1))?.offset == field.offset;
    is_whole.then(|| store.operand(0))
}

/// How far into the frame of `begin` a pointer points, if it surely does.
pub fn offset(begin: Call, mut pointer: Value) -> Option<i64> {
    let mut distance = 0i64;
    for _ in 0..OWNER_DEPTH {
        let (base, further) = base_and_offset(pointer);
        distance = distance.wrapping_add(further);
        if base == begin.value() {
            return Some(distance);
        }
        pointer = stored_for(base.as_instruction().filter(|load| load.opcode() == Opcode::Load)?)?;
    }
    None
}
