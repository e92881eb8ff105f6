//! The part of a switch-ABI frame that all compilers agree on.

use super::dialect;
use super::intrinsic::id_of;
use super::marker::{Marker, continuation_type};
use corolith_llvm::{Builder, Call, Module, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// Null at the final suspend.
    Resume,
    Destroy,
}

impl Slot {
    /// The marker for a call through this slot.
    pub fn marker(self) -> Marker {
        match self {
            Slot::Resume => Marker::Resume,
            Slot::Destroy => Marker::Destroy,
        }
    }
}

pub fn size(module: Module) -> u64 {
    2 * module.pointer_size()
}

pub fn promise_offset(module: Module, align: u64) -> u64 {
    size(module).next_multiple_of(align)
}

/// The alignment of the memory that a coroutine's allocator returns.
pub fn assured_alignment(begin: Call) -> u64 {
    id_of(begin).operand(0).as_integer().filter(|&align| align != 0).unwrap_or(size(begin.module()))
}

fn address(builder: &Builder, frame: Value, slot: Slot) -> Value {
    builder.offset(frame, slot as i64 * builder.module().pointer_size() as i64)
}

pub fn load(builder: &Builder, frame: Value, slot: Slot) -> Value {
    *builder.load(builder.module().code_pointer(), address(builder, frame, slot))
}

pub fn store(builder: &Builder, frame: Value, slot: Slot, function: Value) {
    builder.store(function, address(builder, frame, slot));
}

/// The function in `slot`, to be called by the convention of continuations.
///
/// A frame that a library builds by hand holds C functions. `fastcc` agrees with C on such a call, but LLVM
/// deletes one by the wrong convention once it sees the callee. So the load is one that it cannot see through.
pub fn callee(builder: &Builder, frame: Value, slot: Slot) -> Value {
    let function = load(builder, frame, slot);
    function.as_instruction().expect("a load").make_volatile();
    function
}

pub fn call(builder: &Builder, frame: Value, slot: Slot) -> Call {
    let call =
        builder.call_indirect(continuation_type(builder.module()), callee(builder, frame, slot), &[frame]);
    call.set_convention(dialect::CONVENTION);
    call
}

/// Stands for the continuation of a coroutine that will not suspend any more. Null would say that it is done.
pub fn absent(module: Module) -> Value {
    module.code_pointer().at_address(module.address_integer().constant(1))
}

/// Records that the coroutine sleeps no more. An allocator may leave the header of a freed frame as it is, and a
/// debugger that scans memory must not take that for a sleeper.
pub fn retire(builder: &Builder, frame: Value) {
    store(builder, frame, Slot::Resume, absent(builder.module()));
}

pub fn retire_unless_done(builder: &Builder, frame: Value) {
    let held = load(builder, frame, Slot::Resume);
    store(
        builder,
        frame,
        Slot::Resume,
        builder.select(builder.is_null(held), held, absent(builder.module())),
    );
}

/// What the resume slot of a dead frame holds under the option `verify`. No function has this address.
pub fn dead(module: Module) -> Value {
    module.code_pointer().at_address(module.address_integer().constant(2))
}
