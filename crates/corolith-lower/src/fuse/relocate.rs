//! Destroys a copy of a frame instead of the frame.
//!
//! A promise's destructor tends to pass some field to a library, which keeps the whole frame in
//! memory for all its life. If nothing has seen the frame's address until then, the destructor
//! may as well run on a copy, and the original can be broken up into values.

use crate::addresses::{self, SCOPE_END, SCOPE_START, derived};
use crate::elide::footprint::{Footprint, Offset};
use crate::elide::frames::{EMBEDDED, Known, alternatives};
use crate::marker::PRIVATE_SLOTS;
use crate::abi::header::Slot;
use crate::graph::after_call;
use crate::{Map, Set};
use corolith_llvm::{Builder, Call, Instruction, Opcode, Value};

/// The largest frame that is copied.
pub const RELOCATION_LIMIT: u64 = 512;

pub struct Relocation {
    frame: Known,
    footprint: Footprint,
    size: u64,
}

impl Relocation {
    pub fn of(frame: Known) -> Option<Relocation> {
        let size = frame.origin.allocated_size().filter(|&size| size <= RELOCATION_LIMIT)?;
        let footprint = Footprint::of(frame.origin).filter(|footprint| !footprint.is_lent)?;
        let pointer_size = frame.origin.module().pointer_size() as i64;
        // The fields that point into the frame are read by nothing else, so they can hold anything.
        let is_settled = |(&start, field): (&i64, &crate::elide::footprint::Field)| {
            let mut accesses = footprint.accesses.iter().filter(|access| access.overlaps(&(start..start + pointer_size)));
            !field.is_mixed && field.targets.iter().all(|target| matches!(target, Offset::At(_))) && accesses.all(|access| !access.reads)
        };
        let is_in_bounds = footprint.accesses.iter().all(|access| access.bytes.end <= size as i64);
        (is_in_bounds && footprint.fields.iter().all(is_settled)).then_some(Relocation { frame, footprint, size })
    }

    /// `run` is given each destroy of the copy, and tells whether it has inlined it.
    pub fn apply(self, mut run: impl FnMut(Call, Known) -> bool) {
        let (original, module) = (self.frame.origin, self.frame.origin.module());
        self.store_offsets();
        for &destroy in &self.footprint.destroys {
            let copy = Builder::at_entry(original.function()).alloca(original.allocated_type(), original.alignment());
            copy.set_annotation(EMBEDDED, &original.annotation(EMBEDDED));
            let builder = Builder::before(*destroy);
            builder.call_intrinsic(SCOPE_START, &[copy.ty()], &[*copy]);
            builder.copy_memory(*copy, *original, self.size, original.alignment());
            for &field in self.footprint.fields.keys() {
                let place = builder.offset(*copy, field);
                let number = *builder.load(module.address_integer(), place);
                let target = builder.displace(*copy, builder.subtract(number, number.ty().constant(1)));
                builder.store(builder.select(builder.is_null(number), module.pointer().null(), target), place);
            }
            let ready = builder.freeze(module.boolean(true)).as_instruction().expect("never folded");
            Builder::before(after_call(*destroy)).call_intrinsic(SCOPE_END, &[copy.ty()], &[*copy]);
            destroy.set_operand(0, *copy);
            if run(destroy, Known::at(*copy).expect("annotated")) {
                self.keep_private_slots(copy, ready);
            }
            ready.erase();
        }
        original.set_tagged(EMBEDDED, false);
    }

    /// In place of each pointer into the frame, stores its offset plus one, or zero for null.
    fn store_offsets(&self) {
        let is_of_field = |access: &&crate::elide::footprint::Access| access.writes && self.footprint.fields.contains_key(&access.bytes.start);
        let stores: Set<_> = self.footprint.accesses.iter().filter(is_of_field).map(|access| access.instruction).collect();
        let mut numbers = Map::default();
        for store in stores.into_iter().filter(|store| store.opcode() == Opcode::Store && store.operand(0).is_local()) {
            store.set_operand(0, self.number(store.operand(0), &mut numbers));
            store.forget_aliasing();
        }
    }

    fn number(&self, pointer: Value, numbers: &mut Map<Value, Value>) -> Value {
        let module = self.frame.origin.module();
        let integer = module.address_integer();
        let (base, offset) = module.base_and_offset(pointer);
        let Some(choice) = base.as_instruction() else { return integer.null() };
        if choice == self.frame.origin {
            return integer.constant(offset as u64 + 1);
        }
        if let Some(&known) = numbers.get(&pointer) {
            return known;
        }
        let number = match choice.opcode() {
            _ if base != pointer => {
                let start = self.number(base, numbers);
                Builder::after(pointer.as_instruction().expect("a step")).add(start, integer.constant(offset as u64))
            }
            Opcode::Phi => {
                let phi = Builder::before(choice).phi(integer);
                numbers.insert(pointer, *phi);
                choice.incoming().for_each(|(value, from)| _ = phi.add_incoming(self.number(value, numbers), from));
                *phi
            }
            Opcode::Select => {
                let [then, otherwise] = [1, 2].map(|index| self.number(choice.operand(index), numbers));
                Builder::before(choice).select(choice.operand(0), then, otherwise)
            }
            _ => self.number(choice.operand(0), numbers),
        };
        numbers.insert(pointer, number);
        number
    }

    /// The slots of values are beyond the reach of any destructor, so the inlined code can use the
    /// original's. What they point to then does not escape with the copy.
    fn keep_private_slots(&self, copy: Instruction, ready: Instruction) {
        let module = copy.module();
        let listed = self.frame.function(Slot::Destroy).attributes().text(PRIVATE_SLOTS).unwrap_or_default();
        let pointers = derived(*copy);
        for slot in listed.split(',').filter_map(|offset| offset.parse::<i64>().ok()).filter(|slot| !self.footprint.fields.contains_key(slot)) {
            let bytes = slot..slot + module.pointer_size() as i64;
            let offset_of = |pointer: Value| Some(module.base_and_offset(pointer)).filter(|&(base, _)| base == *copy).map(|(_, offset)| offset);
            let mut loads = Vec::new();
            let mut is_plain = true;
            for (&pointer, offset) in pointers.iter().filter_map(|pointer| Some((pointer, offset_of(*pointer)?))) {
                for user in pointer.users().filter(|&user| user.block() != ready.block() || ready.following().any(|later| later == user)) {
                    let size = match user.opcode() {
                        Opcode::Load => module.stored_size(user.ty()),
                        Opcode::Store if user.operand(1) == pointer => module.stored_size(user.operand(0).ty()),
                        _ if ["llvm.memcpy", "llvm.memmove", "llvm.memset"].iter().any(|name| addresses::calls(user, name)) => user.operand(2).as_integer(),
                        // The optimiser may have merged the accesses of several slots.
                        _ => alternatives(*user).map(|_| self.size),
                    };
                    let start = if alternatives(*user).is_some() { 0 } else { offset };
                    if size.is_some_and(|size| start < bytes.end && bytes.start < start + size as i64) {
                        is_plain &= user.opcode() == Opcode::Load && offset == slot && size == Some(module.pointer_size());
                        loads.push(user);
                    }
                }
            }
            if is_plain {
                let builder = Builder::before(ready);
                builder.store(module.pointer().null(), builder.offset(*copy, slot));
                let place = builder.offset(*self.frame.origin, slot);
                loads.iter().for_each(|load| load.set_operand(0, place));
            }
        }
    }
}
