//! Follows a pointer through the values that are derived from it.
//!
//! Assumes that the attributes of a call say all that it does with a pointer, and that an object which is not
//! captured is reached by no other pointer.

use super::paths::before_begin;
use crate::ir::graph::closure;
use crate::ir::memory::is_scope_marker;
use crate::{Map, Set};
use corolith_llvm::{ArgumentEffects, Builder, Call, Instruction, Opcode, Predicate, Use, Value};

/// What one use does with a pointer.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub reads: bool,
    pub writes: bool,
    /// The user's result may point into the same object.
    pub derives: bool,
    /// The address goes where it cannot be followed.
    pub captures: bool,
}

pub fn role(used: Use) -> Role {
    let Use { user, index } = used;
    let none = Role::default();
    match user.opcode() {
        Opcode::Load => Role { reads: true, ..none },
        Opcode::Store if index == 1 => Role { writes: true, ..none },
        Opcode::Atomic if index == 0 => Role { reads: true, writes: true, ..none },
        Opcode::Compare => Role { captures: orders_objects(user), ..none },
        // An integer that is taken out of an aggregate is not the pointer that went in.
        Opcode::Aggregate if user.ty().integer_bits().is_some() => none,
        Opcode::ElementPointer
        | Opcode::Cast
        | Opcode::Phi
        | Opcode::Select
        | Opcode::Freeze
        | Opcode::Aggregate => Role { derives: true, ..none },
        _ => match user.as_call() {
            Some(call) if call.is_intrinsic("llvm.assume") || is_scope_marker(user) => none,
            Some(call) if index < call.argument_count() && used.get().ty().is_pointer() => {
                let ArgumentEffects { reads, writes, returns, captures } = call.argument_effects(index);
                let derives = returns && user.ty().is_pointer();
                Role {
                    reads,
                    writes,
                    derives,
                    captures: captures || returns && !derives && !user.ty().is_void(),
                }
            }
            _ => Role { reads: true, writes: true, derives: false, captures: true },
        },
    }
}

/// Whether `comparison` may ask which of two objects comes first. The answer holds only while neither moves.
pub fn orders_objects(comparison: Instruction) -> bool {
    !comparison.tests_equality() && objects_behind(comparison.operands()).len() > 1
}

/// The operands that a phi or a select chooses among.
pub fn alternatives(value: Value) -> Option<Vec<Value>> {
    let instruction = value.as_instruction()?;
    match instruction.opcode() {
        Opcode::Phi | Opcode::Freeze => Some(instruction.operands().collect()),
        Opcode::Select => Some(instruction.operands().skip(1).collect()),
        _ => None,
    }
}

fn sources(pointer: Value) -> Vec<Value> {
    match pointer.as_instruction().filter(|step| step.opcode() == Opcode::ElementPointer) {
        Some(step) => vec![step.operand(0)],
        None => alternatives(pointer).unwrap_or_default(),
    }
}

/// The pointers, and all that they are made from by steps and choices.
pub fn pointers_behind(pointers: impl IntoIterator<Item = Value>) -> Set<Value> {
    closure(pointers, sources)
}

/// Those of them that are made from no other.
pub fn objects_behind(pointers: impl IntoIterator<Item = Value>) -> Set<Value> {
    let mut objects = pointers_behind(pointers);
    objects.retain(|&value| sources(value).is_empty() && !value.is_undefined());
    objects
}

/// `root` and every value that may point into the same object by way of it.
pub fn derived(root: Value) -> Set<Value> {
    derived_through(root, |_| true)
}

/// The same, by way of the uses that `follows` alone.
pub fn derived_through(root: Value, follows: impl Fn(Use) -> bool) -> Set<Value> {
    let follows = &follows;
    closure([root], |value| {
        value
            .uses()
            .into_iter()
            .filter(move |&used| role(used).derives && follows(used))
            .map(|used| used.user.value())
    })
}

/// The uses of `root` and of all that is derived from it.
pub fn all_uses(root: Value) -> Vec<Use> {
    derived(root).into_iter().flat_map(Value::uses).collect()
}

/// Gives a spare byte to each local that a pointer is computed from at run time before `coro.begin`,
/// so that [`rebase`] cannot take the end of one for the start of the next.
pub fn separate_early_locals(begin: Call) {
    let function = begin.function();
    let is_choice = |value: &Instruction| match value.opcode() {
        Opcode::ElementPointer => function.module().base_and_offset(**value).0 == **value,
        opcode => matches!(opcode, Opcode::Phi | Opcode::Select) && value.ty().is_pointer(),
    };
    let choices = before_begin(begin).into_iter().filter(is_choice);
    let sources = |value: Instruction| {
        value
            .operands()
            .filter(move |_| !value.opcode().is_call() && value.opcode() != Opcode::Load)
            .filter_map(Value::as_instruction)
    };
    for alloca in closure(choices, sources).into_iter().filter(|alloca| alloca.is_static_alloca()) {
        let Some(size) = alloca.allocated_size() else { continue };
        alloca.set_allocated_type(function.module().integer(8).array(size + 1));
    }
}

/// Follows an object of `size` bytes, spare byte included, that moved from `old` to `new`. A pointer
/// to anything else stays.
pub fn rebase(builder: &Builder, pointer: Value, old: Value, new: Value, size: u64) -> Value {
    let distance = builder.subtract(builder.address_of(pointer), builder.address_of(old));
    let inside = builder.compare(Predicate::UnsignedLess, distance, distance.ty().constant(size));
    builder.select(inside, builder.cast_pointer(builder.displace(new, distance), pointer.ty()), pointer)
}

/// What `pointer` may be, looking through phis and selects, each as a base and an offset from it.
/// An owner may keep the address of the promise, and work out the handle from that.
pub fn choices(pointer: Value) -> impl Iterator<Item = (Value, i64)> {
    let split = |pointer: Value, further: i64| match pointer.as_instruction() {
        Some(instruction) => {
            let (base, offset) = instruction.module().base_and_offset(pointer);
            (base, offset.wrapping_add(further))
        }
        None => (pointer, further),
    };
    // A pointer that a loop advances comes back at a new offset, and then stands for itself.
    let mut opened = Map::default();
    let reached = closure([split(pointer, 0)], |(value, offset)| {
        let is_first = *opened.entry(value).or_insert(offset) == offset;
        alternatives(value)
            .filter(|_| is_first)
            .into_iter()
            .flatten()
            .map(move |choice| split(choice, offset))
    });
    reached
        .into_iter()
        .filter(move |&(value, offset)| alternatives(value).is_none() || opened[&value] != offset)
}

/// The byte offsets that a `getelementptr` chooses among, if they are all constants.
pub fn chosen_offsets(step: Instruction) -> Option<Vec<i64>> {
    let index = Some(step).filter(|step| step.steps_in_bytes())?.operand(1);
    let is_full_width =
        index.ty() == step.module().address_integer() && index.ty().integer_bits() == Some(64);
    choices(index)
        .map(|(choice, _)| choice.as_integer().filter(|_| is_full_width).map(|offset| offset as i64))
        .collect()
}

/// The bases of all that is stored in `object`.
pub fn stored_in(object: Value) -> impl Iterator<Item = Value> {
    let stores =
        all_uses(object).into_iter().filter(|used| used.user.opcode() == Opcode::Store && used.index == 1);
    stores.flat_map(|store| choices(store.user.operand(0))).map(|(value, _)| value)
}
