//! Takes handles and self-pointers out of memory, so that LLVM can do the same with the rest.
//!
//! Assumes that the object's [`Footprint`] lists every access that can run, that each access marked as
//! of a field touches that field and no other, and that null is never accessed.

use super::claims;
use super::positions::Positions;
use crate::Set;
use crate::analysis::circle::Circle;
use crate::analysis::footprint::{Access, Footprint, Loss, Surveyor};
use crate::analysis::frames::Known;
use crate::analysis::pointers::{choices, role, stored_in};
use crate::context::Context;
use crate::ir::marker::Marker;
use crate::ir::memory::calls;
use crate::ir::tags::OPEN_CIRCLE;
use crate::place::account::Account;
use corolith_llvm::{Builder, Function, Instruction, Opcode, Predicate, Value};
use std::cell::LazyCell;

/// The embedded frames, and the allocas in which the handle of a known frame is stored.
pub fn holders(function: Function) -> Set<Instruction> {
    let stores = function
        .instructions()
        .filter(|store| store.opcode() == Opcode::Store && holds_handle(store.operand(0)));
    let objects =
        stores.filter_map(|store| function.module().base_and_offset(store.operand(1)).0.as_instruction());
    let embedded = function.entry().instructions().filter(|alloca| Known::at(**alloca).is_some());
    objects.chain(embedded).filter(|object| object.is_static_alloca()).collect()
}

/// Returns whether anything changed. Unless it `may_rely`, it leaves each object that an inline function sees.
pub fn all(account: &mut Account, may_rely: bool) -> bool {
    let (cx, function) = (account.cx, account.function);
    let (holders, mut shadows, mut changed) = (holders(function), Vec::new(), false);
    let mut surveyor = LazyCell::new(|| Surveyor::new(function));
    for object in holders {
        let (footprint, may_rely) = match surveyor.footprint(object) {
            Ok(footprint) => (footprint, may_rely),
            Err(Loss::Escapes(place)) if may_have_circle(object, place) && !object.is_tagged(OPEN_CIRCLE) => {
                let Ok(Some(footprint)) = Circle::footprint(&mut surveyor.budget, object) else {
                    object.set_tagged(OPEN_CIRCLE, true);
                    continue;
                };
                (footprint, true)
            }
            Err(_) => continue,
        };
        let title = || format!("promote the fields of {}", claims::describe(object));
        let edit = || simplify(cx, object, &footprint, &mut shadows);
        if (may_rely || footprint.reliance.is_empty()) && cx.rewrite(function, title, edit) {
            changed = true;
            if !cx.is_trial {
                super::keep(&footprint.reliance);
            }
        }
    }
    function.promote(&shadows);
    changed
}

/// Whether an owner is lost from sight at `place` only because it is pointed to by a frame that is not yet embedded.
fn may_have_circle(object: Instruction, place: Instruction) -> bool {
    let has_site = stored_in(*object).any(|held| Known::at(held).is_some_and(|frame| !frame.is_embedded()));
    has_site && place.opcode() == Opcode::Store && place.operand(1).is_local()
}

fn holds_handle(value: Value) -> bool {
    value.ty().is_pointer() && choices(value).any(|(choice, _)| Known::at(choice).is_some())
}

/// Each step outdates the footprint, so only the first that applies is taken.
fn simplify(cx: Context, object: Instruction, footprint: &Footprint, shadows: &mut Vec<Instruction>) -> bool {
    replace_constants(cx, object, footprint)
        || address_directly(cx, object, footprint) | remove_fences(footprint)
        || shadow_fields(cx, object, footprint, shadows)
        || expand_choices(object, footprint)
}

fn replace_constants(cx: Context, object: Instruction, footprint: &Footprint) -> bool {
    let constants: Vec<_> = footprint.constants().collect();
    for &(value, constant) in constants.iter().filter(|_| cx.options().verify) {
        let Some(load) = value.as_instruction().filter(|load| load.opcode() == Opcode::Load) else {
            continue;
        };
        let places = footprint.values.get(&load.operand(0)).map_or(&[][..], |pointer| &pointer.offsets);
        claims::loads_constant(object, places, load, constant);
    }
    constants.iter().for_each(|&(value, constant)| value.replace_uses_with(constant));
    !constants.is_empty()
}

/// An access through a pointer that is either null or at one place in the object is at that place.
fn address_directly(cx: Context, object: Instruction, footprint: &Footprint) -> bool {
    let bounds = 0..=object.allocated_size().unwrap_or(0) as i64;
    let mut changed = false;
    for (&pointer, fact) in &footprint.values {
        let is_indirect = object.module().base_and_offset(pointer).0 != *object;
        let Some(offset) = fact.fixed().filter(|offset| is_indirect && bounds.contains(offset)) else {
            continue;
        };
        for used in pointer.uses() {
            let accesses = matches!(used.user.opcode(), Opcode::Load | Opcode::Store) && !role(used).captures;
            let runs =
                matches!(Marker::of(*used.user), Some(Marker::Resume | Marker::Destroy | Marker::Allocated));
            if (accesses || runs || fact.constant.is_none()) && !claims::serves_claim(used.user) {
                let direct = Builder::after(object).offset(*object, offset);
                if accesses {
                    claims::same_pointer(cx, object, used.user, pointer, direct);
                }
                used.set(direct);
                changed = true;
            }
        }
    }
    changed
}

/// An access at one of a few places becomes an access at each, of which one counts.
fn expand_choices(object: Instruction, footprint: &Footprint) -> bool {
    let size = object.allocated_size().unwrap_or(0) as i64;
    if footprint.is_lent
        || footprint.accesses.iter().any(|access| access.bytes.start < 0 || access.bytes.end > size)
    {
        return false;
    }
    let mut positions = Positions::new(object);
    let mut changed = false;
    for access in footprint.accesses.iter().map(|access| access.instruction).collect::<Set<_>>() {
        let is_load = access.opcode() == Opcode::Load;
        let pointer = access.operand(u32::from(!is_load));
        let is_plain = (is_load || access.opcode() == Opcode::Store) && !access.is_ordered();
        let places = footprint
            .values
            .get(&pointer)
            .filter(|fact| is_plain && fact.is_sure() && fact.offsets.len() > 1);
        let Some(places) = places.filter(|_| positions.can_follow(pointer)) else { continue };
        let ty = if is_load { access.ty() } else { access.operand(0).ty() };
        // The bytes of the other places must survive being loaded and stored as this type.
        if !ty.is_pointer() && ty.integer_bits().is_none_or(|bits| bits % 8 != 0) {
            continue;
        }
        let (position, builder) = (positions.of(pointer), Builder::before(access));
        let mut result = None;
        for offset in places.offsets.iter().map(|offset| offset.start()) {
            let is_here =
                builder.compare(Predicate::Equal, position, position.ty().constant(offset as u64 + 1));
            let place = builder.offset(*object, offset);
            let held = builder.load(ty, place);
            held.set_alignment(1);
            match is_load {
                true => result = Some(result.map_or(*held, |other| builder.select(is_here, *held, other))),
                false => {
                    builder.store(builder.select(is_here, access.operand(0), *held), place).set_alignment(1)
                }
            }
        }
        result.into_iter().for_each(|result| access.replace_uses_with(result));
        access.erase();
        changed = true;
    }
    changed
}

/// Once every access is in sight, dropping their types does what the fences did.
fn remove_fences(footprint: &Footprint) -> bool {
    let is_possible = !footprint.is_lent && !footprint.fences.is_empty();
    if is_possible {
        footprint.accesses.iter().for_each(|access| access.instruction.forget_aliasing());
        footprint.fences.iter().for_each(|fence| fence.erase());
    }
    is_possible
}

/// A field that only this function writes is kept in a variable as well, which its loads then read.
fn shadow_fields(
    cx: Context,
    object: Instruction,
    footprint: &Footprint,
    shadows: &mut Vec<Instruction>,
) -> bool {
    let (module, function) = (object.module(), object.function());
    let stores_handle = |access: &&Access| access.writes && holds_handle(access.instruction.operand(0));
    let handle_fields = footprint
        .accesses
        .iter()
        .filter(|access| access.is_of_field)
        .filter(stores_handle)
        .map(|access| access.bytes.start);
    let fields: Set<i64> = footprint.fields.keys().copied().chain(handle_fields).collect();

    let mut changed = false;
    for bytes in fields.into_iter().map(|start| start..start + module.pointer_size() as i64) {
        let (plain, others): (Vec<&Access>, Vec<&Access>) = footprint
            .accesses_of(bytes.clone())
            .partition(|access| access.is_of_field && access.bytes == bytes);
        let is_read_elsewhere = !footprint.destroys.is_empty() || others.iter().any(|access| access.reads);
        let plain: Set<Instruction> = plain.iter().map(|access| access.instruction).collect();
        let is_worthwhile = plain
            .iter()
            .any(|access| access.opcode() == Opcode::Load || !is_read_elsewhere && !cx.options().verify);
        let clears = |access: &Access| clears_field(access, &bytes, object);
        if !is_worthwhile || others.iter().any(|access| access.writes && !clears(access)) {
            continue;
        }
        let shadow = Builder::at_entry(function).variable(module.pointer());
        let mirror = claims::Mirror::new(cx, object, shadows);
        for clearing in others.iter().filter(|access| access.writes) {
            Builder::before(clearing.instruction).store(module.pointer().null(), *shadow);
            mirror.iter().for_each(|mirror| mirror.record(clearing.instruction, module.pointer().null()));
        }
        for access in plain {
            mirror.iter().for_each(|mirror| mirror.follow(access));
            match access.opcode() {
                Opcode::Load => access.set_operand(0, *shadow),
                _ if is_read_elsewhere || mirror.is_some() => {
                    _ = Builder::before(access).store(access.operand(0), *shadow)
                }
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
    let is_clearing = match writer.opcode() {
        Opcode::Store => writer.operand(0).is_null() && !writer.is_ordered(),
        _ => {
            calls(writer, "llvm.memset")
                && writer.operand(1).is_null()
                && writer.operand(2).as_integer().is_some()
        }
    };
    let address = || writer.operand(u32::from(writer.opcode() == Opcode::Store));
    is_clearing
        && object.module().base_and_offset(address()).0 == *object
        && access.bytes.start <= bytes.start
        && bytes.end <= access.bytes.end
}
