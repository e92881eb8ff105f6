//! Keeps the value of a `swifterror` slot across suspends.
//!
//! Such a slot is a register, and cannot be in the frame. So its value is kept in a variable, and is in a
//! slot only for each call.
//!
//! Assumes:
//! - A callee that unwinds leaves no error in the slot.

use crate::ir::dialect::in_ramp;
use crate::ir::graph::{after_call, run_only_if};
use crate::ir::memory::is_scope_marker;
use corolith_llvm::{Builder, Function, Instruction, Opcode, Value};

pub fn shadow_locals(function: Function) {
    for slot in function.instructions().filter(|alloca| alloca.is_swift_error()).collect::<Vec<_>>() {
        // Only there does each function of the coroutine get a slot of its own.
        if !slot.is_static_alloca() {
            slot.move_before(function.entry().instructions().next().expect("a terminator at least"));
        }
        function.promote(&[shadow(*slot, slot)]);
    }
}

/// For the switch ABI, in which only the ramp has a caller that passes a slot and reads it afterwards.
pub fn shadow_parameter(function: Function) {
    let Some(parameter) = function.parameters().find(|parameter| parameter.is_swift_error()) else { return };
    let slot = Builder::at_entry(function).error_slot();
    let variable = shadow(parameter, slot);
    copy(&Builder::after(slot), parameter, *variable);
    let exits = function.instructions().filter(|exit| exit.opcode() == Opcode::Return);
    for exit in exits.collect::<Vec<_>>() {
        let store = copy(&Builder::before(exit), *variable, parameter);
        run_only_if(in_ramp, store, store);
    }
    function.promote(&[variable]);
}

/// Returns a variable that takes the place of `original`. Calls get `slot` instead.
fn shadow(original: Value, slot: Instruction) -> Instruction {
    let variable = Builder::at_entry(slot.function()).variable(slot.allocated_type());
    for used in original.uses() {
        match used.user.opcode() {
            Opcode::Load | Opcode::Store => used.set(*variable),
            _ if is_scope_marker(used.user) => used.user.erase(),
            _ => {
                used.set(*slot);
                copy(&Builder::before(used.user), *variable, *slot);
                copy(&Builder::before(after_call(used.user)), *slot, *variable);
            }
        }
    }
    variable
}

/// Returns the store.
fn copy(builder: &Builder, from: Value, to: Value) -> Instruction {
    let variable = [from, to].into_iter().find_map(Value::as_instruction).expect("one is an alloca");
    let error = *builder.load(variable.allocated_type(), from);
    // Were it stored just as it is loaded, LLVM's `memcpyopt` would pass the frame's bytes for the slot.
    builder.store(if from.is_swift_error() { builder.freeze(error) } else { error }, to)
}
