//! Takes handles and self-pointers out of memory, so that LLVM can do the same with the rest.

use super::footprint::{Access, Footprint};
use super::frames::{Known, choices};
use crate::Set;
use crate::addresses::role;
use crate::marker::Marker;
use corolith_llvm::{Builder, Function, Instruction, Opcode, Value};

/// The embedded frames, and the allocas in which the handle of a known frame is stored.
pub fn holders(function: Function) -> Set<Instruction> {
    let stores = function.instructions().filter(|store| store.opcode() == Opcode::Store && holds_handle(store.operand(0)));
    let objects = stores.filter_map(|store| function.module().base_and_offset(store.operand(1)).0.as_instruction());
    let embedded = function.entry().instructions().filter(|alloca| Known::at(**alloca).is_some());
    objects.chain(embedded).filter(|object| object.is_static_alloca()).collect()
}

/// Returns whether anything changed.
pub fn promote(function: Function) -> bool {
    let mut shadows = Vec::new();
    let changed = holders(function).into_iter().fold(false, |changed, object| {
        changed | Footprint::of(object).is_some_and(|footprint| simplify(object, &footprint, &mut shadows))
    });
    function.promote(&shadows);
    changed
}

fn holds_handle(value: Value) -> bool {
    value.ty().is_pointer() && choices(value).any(|choice| Known::at(choice).is_some())
}

/// Each step outdates the footprint, so only the first that applies is taken.
fn simplify(object: Instruction, footprint: &Footprint, shadows: &mut Vec<Instruction>) -> bool {
    address_directly(object, footprint) | remove_fences(footprint) || shadow_fields(object, footprint, shadows)
}

/// An access through a pointer that is either null or at one place in the object is at that place.
fn address_directly(object: Instruction, footprint: &Footprint) -> bool {
    let mut changed = false;
    for (&pointer, &offset) in footprint.fixed.iter().filter(|&(&pointer, _)| object.module().base_and_offset(pointer).0 != *object) {
        for used in pointer.uses() {
            let accesses = matches!(used.user.opcode(), Opcode::Load | Opcode::Store) && !role(used).captures;
            if accesses || matches!(Marker::of(*used.user), Some(Marker::Resume | Marker::Destroy | Marker::Allocated)) {
                used.set(Builder::before(used.user).offset(*object, offset));
                changed = true;
            }
        }
    }
    changed
}

/// Once every access is in sight, dropping their types does what the fences did.
fn remove_fences(footprint: &Footprint) -> bool {
    let is_possible = !footprint.is_lent && !footprint.fences.is_empty();
    if is_possible {
        footprint.accesses.iter().for_each(|access| access.instruction.forget_aliasing());
        footprint.fences.iter().copied().collect::<Set<_>>().into_iter().for_each(|fence| fence.erase());
    }
    is_possible
}

/// A field that only this function writes is kept in a variable as well, which its loads then read.
fn shadow_fields(object: Instruction, footprint: &Footprint, shadows: &mut Vec<Instruction>) -> bool {
    let (module, function) = (object.module(), object.function());
    let is_local = |access: &&Access| access.is_of_field && access.instruction.function() == function;
    let stores_handle = |access: &&Access| access.writes && holds_handle(access.instruction.operand(0));
    let handle_fields = footprint.accesses.iter().filter(is_local).filter(stores_handle).map(|access| access.bytes.start);
    let fields: Set<i64> = footprint.fields.keys().copied().chain(handle_fields).collect();

    let mut changed = false;
    for bytes in fields.into_iter().map(|start| start..start + module.pointer_size() as i64) {
        let (plain, others): (Vec<&Access>, Vec<&Access>) =
            footprint.accesses.iter().filter(|access| access.overlaps(&bytes)).partition(|access| is_local(access) && access.bytes == bytes);
        let is_read_elsewhere = !footprint.destroys.is_empty() || others.iter().any(|access| access.reads);
        let plain: Set<Instruction> = plain.iter().map(|access| access.instruction).collect();
        let is_worthwhile = plain.iter().any(|access| access.opcode() == Opcode::Load || !is_read_elsewhere);
        let clears = |access: &Access| clears_field(access, &bytes, object);
        if !is_worthwhile || others.iter().any(|access| access.writes && !clears(access)) {
            continue;
        }
        let shadow = Builder::at_entry(function).variable(module.pointer());
        for clearing in others.iter().filter(|access| access.writes) {
            Builder::before(clearing.instruction).store(module.pointer().null(), *shadow);
        }
        for access in plain {
            match access.opcode() {
                Opcode::Load => access.set_operand(0, *shadow),
                _ if is_read_elsewhere => _ = Builder::before(access).store(access.operand(0), *shadow),
                _ => access.set_operand(1, *shadow),
            }
        }
        shadows.push(shadow);
        changed = true;
    }
    changed
}

/// Whether `access` surely fills the field at `bytes` with zeros, in the object's own function.
fn clears_field(access: &Access, bytes: &std::ops::Range<i64>, object: Instruction) -> bool {
    let writer = access.instruction;
    crate::addresses::calls(writer, "llvm.memset")
        && writer.operand(1).is_null()
        && writer.operand(2).as_integer().is_some()
        && object.module().base_and_offset(writer.operand(0)).0 == *object
        && access.bytes.start <= bytes.start
        && bytes.end <= access.bytes.end
}
