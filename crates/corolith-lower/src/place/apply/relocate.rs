//! Destroys a copy of a frame instead of the frame.
//!
//! A promise's destructor tends to pass some field to a library, which keeps the whole frame in
//! memory for all its life. If nothing has seen the frame's address until then, the destructor
//! may as well run on a copy, and the original can be broken up into values.
//!
//! Assumes that the frame's [`Footprint`] has every pointer into it, that a destructor reaches a slot of
//! values only through the destroy function's own loads, and that nothing uses the frame after its destroy.

use super::embed::free_nothing;
use super::positions::Positions;
use super::{claims, direct};
use crate::Set;
use crate::analysis::footprint::{Access, Fact, Footprint, Offset, Surveyor, overlap};
use crate::analysis::frames::Known;
use crate::analysis::pointers::all_uses;
use crate::context::Context;
use crate::ir::dialect::mark_scope;
use crate::ir::graph::after_call;
use crate::ir::header::Slot;
use crate::ir::memory::{SCOPE_END, SCOPE_START, moves_bytes};
use crate::ir::tags::EMBEDDED;
use crate::limits::RELOCATED_BYTES;
use corolith_llvm::{Builder, Instruction, Opcode};

pub struct Relocation {
    frame: Known,
    footprint: Footprint,
    size: u64,
}

/// The stores that may put a pointer into the frame in one of its fields.
fn pointer_stores(footprint: &Footprint) -> Set<Instruction> {
    let is_to_field = |access: &&Access| {
        access.is_of_field && access.writes && footprint.fields.contains_key(&access.bytes.start)
    };
    footprint
        .accesses
        .iter()
        .filter(is_to_field)
        .map(|access| access.instruction)
        .filter(|store| store.operand(0).is_local())
        .collect()
}

impl Relocation {
    pub fn of(surveyor: &mut Surveyor, frame: Known) -> Option<Relocation> {
        let size = frame.origin.allocated_size().filter(|&size| size <= RELOCATED_BYTES)?;
        let footprint = surveyor
            .footprint(frame.origin)
            .ok()
            .filter(|footprint| !footprint.is_lent && footprint.constants().next().is_none())?;
        let pointer_size = frame.origin.module().pointer_size() as i64;
        // The fields that point into the frame are read by nothing else, so they can hold anything.
        let is_settled = |(&start, field): (&i64, &Fact)| {
            let bytes = start..start + pointer_size;
            let is_plain_write = |access: &Access| {
                !access.reads
                    && (access.is_of_field && access.bytes == bytes
                        || moves_bytes(access.instruction)
                        || access.instruction.operand(0).is_null())
            };
            field.is_sure()
                && field.offsets.iter().all(|target| matches!(target, Offset::At(_)))
                && footprint.accesses_of(bytes.clone()).all(is_plain_write)
        };
        let is_in_bounds = footprint.accesses.iter().all(|access| access.bytes.end <= size as i64);
        let positions = Positions::new(frame.origin);
        let can_follow =
            pointer_stores(&footprint).iter().all(|store| positions.can_follow(store.operand(0)));
        (is_in_bounds && can_follow && footprint.fields.iter().all(is_settled)).then_some(Relocation {
            frame,
            footprint,
            size,
        })
    }

    /// How many copies of the destroy function it takes.
    pub fn copies(&self) -> usize {
        self.footprint.destroys.len()
    }

    pub fn apply(self, cx: Context) {
        super::keep(&self.footprint.reliance);
        let (original, module) = (self.frame.origin, self.frame.origin.module());
        self.store_positions();
        for &destroy in &self.footprint.destroys {
            claims::header_leads_to(cx, *destroy, destroy.operand(0), self.frame);
            let copy = Builder::at_entry(original.function())
                .alloca(original.allocated_type(), original.alignment());
            copy.set_annotation(EMBEDDED, &original.annotation(EMBEDDED));
            let builder = Builder::before(*destroy);
            mark_scope(&builder, SCOPE_START, copy);
            builder.copy_memory(*copy, *original, self.size, original.alignment());
            let copying = destroy.previous().expect("just built");
            for &field in self.footprint.fields.keys() {
                let place = builder.offset(*copy, field);
                let position = *builder.load(module.address_integer(), place);
                let target = builder.displace(*copy, builder.subtract(position, position.ty().constant(1)));
                builder
                    .store(builder.select(builder.is_null(position), module.pointer().null(), target), place);
            }
            claims::mark_dead(&builder, self.frame);
            let ready = builder.freeze(module.boolean(true)).as_instruction().expect("never folded");
            mark_scope(&Builder::before(after_call(*destroy)), SCOPE_END, copy);
            destroy.set_operand(0, *copy);
            direct::redirect(destroy, Known::at(*copy).expect("annotated"), Slot::Destroy);
            if !destroy.is_must_tail() && destroy.inline() {
                self.keep_private_slots(copy, copying, ready);
            }
            ready.erase();
        }
        original.set_tagged(EMBEDDED, false);
    }

    /// In place of each pointer into the frame, stores its position.
    fn store_positions(&self) {
        let mut positions = Positions::new(self.frame.origin);
        for store in pointer_stores(&self.footprint) {
            store.set_operand(0, positions.of(store.operand(0)));
            store.forget_aliasing();
        }
    }

    /// The slots of values are beyond the reach of any destructor, so the inlined code can use the
    /// original's. What they point to then does not escape with the copy.
    fn keep_private_slots(&self, copy: Instruction, copying: Instruction, ready: Instruction) -> Option<()> {
        let module = copy.module();
        // The copy is never freed. Until that is said, the memory to free passes for a pointer into it.
        free_nothing(copy.users());
        let is_setup =
            |user: Instruction| user.block() == ready.block() && user.following().any(|later| later == ready);
        let mut accesses = Vec::new();
        for used in all_uses(*copy).into_iter().filter(|used| !is_setup(used.user)) {
            // The optimiser may have merged the accesses of several slots.
            let (_, offset) = Some(module.base_and_offset(used.get())).filter(|&(base, _)| base == *copy)?;
            let size = match used.user.opcode() {
                Opcode::Load => module.stored_size(used.user.ty())?,
                Opcode::Store if used.index == 1 => module.stored_size(used.user.operand(0).ty())?,
                _ if moves_bytes(used.user) => used.user.operand(2).as_integer()?,
                _ => continue,
            };
            accesses.push((used.user, offset..offset + size as i64));
        }

        let builder = Builder::before(copying);
        for slot in self.frame.summary()?.private_slots.into_iter().map(|offset| offset as i64) {
            let bytes = slot..slot + module.pointer_size() as i64;
            let users = || accesses.iter().filter(|(_, touched)| overlap(touched, &bytes));
            let is_only_loaded =
                users().all(|(user, touched)| *touched == bytes && user.opcode() == Opcode::Load);
            if is_only_loaded && !self.footprint.fields.contains_key(&slot) {
                let place = builder.offset(*self.frame.origin, slot);
                users().for_each(|(load, _)| load.replace_with(*builder.load(load.ty(), place)));
                builder.store(module.pointer().null(), place);
            }
        }
        Some(())
    }
}
