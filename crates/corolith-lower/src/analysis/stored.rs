//! Finds the value that a field of a local holds at some point, because every way there has stored it.
//!
//! LLVM looks back only a hundred instructions for that, and fused code is longer.
//!
//! Assumes that a quiet instruction writes only through the pointers that it is given, as does unknown code if the
//! local is unshared, and that no pointer into a local is made from another local, a constant or a frame's handle.

use super::budget::Budget;
use super::effects::is_quiet;
use super::footprint::overlap;
use super::pointers::{objects_behind, role};
use crate::ir::dialect::scope_object;
use crate::ir::graph::{closure, preceding};
use crate::ir::intrinsic::Intrinsic;
use crate::ir::marker::Marker;
use crate::ir::memory::{calls, is_scope_marker, moves_bytes};
use crate::ir::tags::UNSHARED;
use corolith_llvm::{Call, Instruction, Opcode, Type, Value};
use std::ops::Range;

enum Effect {
    None,
    Stores(Value),
    Unknown,
}

/// The `ty` that lies `offset` bytes into `local` just before `place`, if the `ignored` instructions leave it alone.
pub fn before(
    budget: &mut Budget,
    place: Instruction,
    local: Instruction,
    offset: i64,
    ty: Type,
    ignored: fn(Instruction) -> bool,
) -> Option<Value> {
    let bytes = offset..offset.checked_add(local.module().stored_size(ty)? as i64)?;
    let (mut found, mut is_known) = (None, true);
    closure(preceding(place), |earlier| {
        is_known = is_known && budget.spend(1).is_ok();
        match if ignored(earlier) { Effect::None } else { effect(earlier, local, &bytes, ty) } {
            Effect::None if is_known => return preceding(earlier),
            Effect::Stores(value) => is_known &= *found.get_or_insert(value) == value,
            _ => is_known = false,
        }
        Vec::new()
    });
    found.filter(|_| is_known)
}

fn effect(instruction: Instruction, local: Instruction, bytes: &Range<i64>, ty: Type) -> Effect {
    let module = local.module();
    let is_other = |object: Value| {
        let is_local =
            object.as_instruction().is_some_and(|other| other.is_static_alloca() && other != local);
        is_local || object.is_constant() || Intrinsic::of(object) == Some(Intrinsic::Begin)
    };
    let is_elsewhere = |pointer: Value| objects_behind([pointer]).into_iter().all(is_other);
    let written = |pointer: Value, size: Option<u64>| {
        let (base, start) = module.base_and_offset(pointer);
        Some(start..start.checked_add(size?.try_into().ok()?)?).filter(|_| base == *local)
    };
    let unless = |is_harmless: bool| if is_harmless { Effect::None } else { Effect::Unknown };
    match instruction.opcode() {
        _ if instruction == local => Effect::Unknown,
        _ if Marker::of(*instruction) == Some(Marker::Owns) => Effect::None,
        _ if !(is_quiet(instruction) || local.is_tagged(UNSHARED) && calls_unknown(instruction)) => {
            Effect::Unknown
        }
        _ if is_scope_marker(instruction) => unless(scope_object(instruction) != *local),
        Opcode::Store => {
            let (value, pointer) = (instruction.operand(0), instruction.operand(1));
            match written(pointer, module.stored_size(value.ty())) {
                Some(written) if written == *bytes && value.ty() == ty => Effect::Stores(value),
                Some(written) => unless(!overlap(&written, bytes)),
                None => unless(is_elsewhere(pointer)),
            }
        }
        _ if moves_bytes(instruction) => {
            let clears = calls(instruction, "llvm.memset") && instruction.operand(1).is_null();
            match written(instruction.operand(0), instruction.operand(2).as_integer()) {
                Some(all) if clears && all.start <= bytes.start && bytes.end <= all.end => {
                    Effect::Stores(ty.null())
                }
                Some(written) => unless(!overlap(&written, bytes)),
                None => unless(is_elsewhere(instruction.operand(0))),
            }
        }
        _ => {
            let mut pointers = instruction.operand_uses().filter(|used| used.get().ty().is_pointer());
            unless(pointers.all(|used| !role(used).writes || is_elsewhere(used.get())))
        }
    }
}

fn calls_unknown(instruction: Instruction) -> bool {
    let callee = instruction.as_call().and_then(Call::called_function);
    callee.is_some_and(|callee| callee.is_declaration() && !callee.is_intrinsic())
        && Marker::of(*instruction).is_none()
}
