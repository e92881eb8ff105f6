//! Finds the pointers that an unsplit coroutine has into its own frame, also by way of an awaiter or of the
//! return object.
//!
//! Assumes that the attributes of a call say all that it does with a pointer, and that a local which is not
//! captured is reached by no other pointer.

use super::pointers::{all_uses, derived, role};
use crate::Set;
use crate::ir::graph::closure;
use crate::ir::intrinsic::Intrinsic;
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
fn base_and_offset(pointer: Value) -> (Value, i64) {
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
        let hidden = |pointer: Value| {
            let users = all_uses(pointer).into_iter().map(|used| *used.user);
            users.filter(|&user| Marker::of(user) == Some(Marker::Hidden))
        };
        let mut uses: Vec<_> = closure([*self.local], hidden).into_iter().flat_map(all_uses).collect();
        uses.retain(|&used| {
            let is_marker = matches!(Marker::of(*used.user), Some(Marker::Hidden | Marker::Escape));
            let role = role(used);
            !is_marker && (role.captures || (role.reads || role.writes) && !self.is_missed_by(used))
        });
        uses
    }

    fn is_missed_by(self, access: Use) -> bool {
        let (user, module) = (access.user, self.local.module());
        let length = match user.opcode() {
            Opcode::Load => module.stored_size(user.ty()),
            Opcode::Store => module.stored_size(user.operand(0).ty()),
            _ => moves_bytes(user).then(|| user.operand(2).as_integer()).flatten(),
        };
        Field::at(access.get()).zip(length).is_some_and(|(other, length)| {
            other.offset >= self.offset.saturating_add_unsigned(module.pointer_size())
                || self.offset >= other.offset.saturating_add_unsigned(length)
        })
    }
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

/// All values that may point into the frame, provided that no other code can have kept such a pointer.
pub fn private_pointers(begin: Call) -> Option<Set<Value>> {
    let mut pointers = derived(begin.value());
    let mut done = 0;
    while let Some(&pointer) = pointers.get_index(done) {
        done += 1;
        for used in pointer.uses().into_iter().filter(|&used| role(used).captures) {
            let is_structure = Intrinsic::of(*used.user).is_some_and(|intrinsic| !intrinsic.is_await());
            if is_structure || Marker::of(*used.user) == Some(Marker::Destroy) {
                continue;
            }
            (used.user.opcode() == Opcode::Store && pointer.ty().is_pointer()).then_some(())?;
            for other in Field::at(used.user.operand(1))?.uses() {
                match other.user.opcode() {
                    Opcode::Load if other.user.ty().is_pointer() => pointers.extend(derived(*other.user)),
                    _ if role(other).reads || role(other).captures => return None,
                    _ => {}
                }
            }
        }
    }
    Some(pointers)
}
