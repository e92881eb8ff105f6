//! Slots and locals: where each is, and the moves between the frame and the stack.
//!
//! Assumes that a local which is used after the frame is let go is not written by other code meanwhile, and
//! that a pointer into a local that is made before the frame exists is a value, and not in memory.

use super::Emitter;
use crate::analysis::pointers::rebase;
use crate::ir::intrinsic::OUTSIDE_FRAME;
use crate::ir::memory::is_scope_marker;
use crate::ir::tags::{BORROWED, FENCE, LOCAL_TAGS};
use crate::prepare::old_facts::{INVARIANT_GROUP, LAUNDER};
use crate::split::read::locals::Address;
use crate::split::read::{Custody, Node};
use corolith_llvm::{Builder, Instruction, Opcode, Value};
use corolith_plan::{Action, Item, LocalId, ValueId};

impl Emitter<'_> {
    pub(super) fn frame_offset(&self, local: LocalId) -> Option<i64> {
        self.plan.frame.offsets.get(&Item::Local(local)).map(|&offset| offset as i64)
    }

    pub(super) fn act(&mut self, builder: &Builder, action: Action) {
        let values = &self.reading.values;
        let slot = |emitter: &Self, value: ValueId| {
            builder.offset(emitter.frame(), emitter.plan.frame.offsets[&Item::Value(value)] as i64)
        };
        let extent = |id: ValueId| self.plan.frame.extent_of(&self.reading.coroutine, Item::Value(id));
        let stored_type = |id: ValueId| match extent(id) == values.described[id].extent {
            true => values.originals[id].ty(),
            false => builder.module().integer(8 * extent(id).size as u32),
        };
        match action {
            Action::Store(id) => {
                let (ty, align) = (stored_type(id), extent(id).align);
                let value = self.value_now(builder, values.originals[id]);
                let store = builder.store(builder.resize(value, ty), slot(self, id));
                store.set_alignment(align);
                if self.part.is_ramp() && values.borrowed.contains(&id) {
                    store.set_tagged(BORROWED, true);
                }
            }
            Action::Reload(id) => {
                let original = values.originals[id];
                let reload = builder.load_aligned(stored_type(id), slot(self, id), extent(id).align);
                reload.set_name([&*original.name_bytes(), b".reload"].concat());
                let is_signed = values.is_signed.get(&id) == Some(&true);
                self.define(original, builder.resize_as(reload, original.ty(), is_signed));
            }
            Action::Fence(local) => {
                let address = self.address(builder, Address { local: Some(local), offset: 0 });
                let signature = builder.module().void().function(&[address.ty()]);
                let fence =
                    builder.call_indirect(signature, signature.empty_assembly("r,~{memory}"), &[address]);
                ["nounwind", "willreturn", "nosync", "nofree", "nocallback", FENCE]
                    .iter()
                    .for_each(|name| fence.attributes().add(name));
                fence.argument_attributes(0).set_uncaptured();
                fence.attributes().restrict_to_argument_memory();
            }
        }
    }

    pub(super) fn address(&mut self, builder: &Builder, Address { local, offset }: Address) -> Value {
        let (base, start) = self.place_of(local);
        let address = match local.is_none_or(|local| {
            (0..=self.reading.locals.described[local].extent.size as i64).contains(&offset)
        }) {
            true => builder.offset(base, start + offset),
            false => {
                builder.displace(base, builder.module().address_integer().constant((start + offset) as u64))
            }
        };
        // The accesses of an exposed local may be inlined later, with claims that its bytes never change.
        let is_exposed =
            |local| self.frame_offset(local).is_some() && self.reading.locals.described[local].exposed;
        match self.has_invariant_groups && local.is_some_and(is_exposed) {
            true => builder.call_intrinsic(LAUNDER, &[address.ty()], &[address]).value(),
            false => address,
        }
    }

    /// A base and an offset for a local, or the frame itself, as seen from the current block.
    pub(super) fn place_of(&mut self, local: Option<LocalId>) -> (Value, i64) {
        let Some(local) = local else { return (self.frame(), 0) };
        match self.frame_offset(local) {
            Some(offset) if !self.is_on_stack(local, self.node()) => (self.frame(), offset),
            _ => (self.stack_copy(local), 0),
        }
    }

    /// Whether code uses the stack twin of a local that is in the frame. A captured local keeps
    /// its address for as long as it can: front ends may ask for the memory to free early.
    fn is_on_stack(&self, local: LocalId, node: &Node) -> bool {
        let locals = &self.reading.locals;
        match node.custody {
            Custody::Absent => !self.is_in_place(local, node),
            Custody::Released => self.twinned.contains(&local) && !locals.captured[local],
            Custody::Held | Custody::Published => false,
        }
    }

    fn is_in_place(&self, local: LocalId, node: &Node) -> bool {
        self.reading.locals.in_place.contains(&(local, node.block))
            && !self.shape.frameless.contains(&node.block)
    }

    pub(super) fn stack_copy(&mut self, local: LocalId) -> Value {
        *self.stack.entry(local).or_insert_with(|| {
            let copy = self.copier.append(self.reading.locals.allocas[local], self.entry);
            LOCAL_TAGS.iter().chain([&OUTSIDE_FRAME]).for_each(|tag| copy.set_tagged(tag, false));
            *copy
        })
    }

    /// Whether it would copy a `byval` parameter onto itself.
    pub(super) fn fills_parameter(&self, instruction: Instruction) -> bool {
        let locals = &self.reading.locals;
        let mut parameters = locals.touched_by(instruction).filter_map(|local| locals.parameters.get(&local));
        parameters.any(|parameter| parameter.users().any(|user| user == instruction))
    }

    pub(super) fn find_twins(&mut self) {
        let nodes =
            || self.nodes.values().map(|&id| (self.reading.node(id), &self.reading.coroutine.blocks[id]));
        let suspends_after_free =
            nodes().any(|(node, block)| node.custody == Custody::Released && block.publishes.is_some());
        let late = nodes().map(|(node, _)| node).filter(|node| match node.custody {
            Custody::Absent => node.leaving || !self.shape.prologue.contains(&node.block),
            custody => custody == Custody::Released && !suspends_after_free,
        });
        let locals = &self.reading.locals;
        self.twinned = late
            .flat_map(|node| {
                node.sites.iter().flat_map(|&site| locals.touched_by(site)).map(move |local| (local, node))
            })
            .filter(|&(local, node)| {
                let wants_twin = match node.custody {
                    Custody::Absent => !self.is_in_place(local, node),
                    _ => !locals.captured[local],
                };
                wants_twin && self.frame_offset(local).is_some()
            })
            .map(|(local, _)| local)
            .collect();
    }

    /// Where the frame is about to be let go, copies to the stack what is needed afterwards.
    pub(super) fn take_snapshots(&mut self, builder: &Builder) {
        let blocks = &self.reading.coroutine.blocks;
        let lets_go = blocks[self.current]
            .successors
            .iter()
            .any(|&next| self.reading.nodes[next].as_ref().is_some_and(|node| node.custody != Custody::Held));
        if self.node().custody == Custody::Held && lets_go {
            for local in self.twinned.clone() {
                let (on_stack, in_frame) = self.both_places(builder, local);
                self.copy_local(builder, local, on_stack, in_frame);
            }
        }
    }

    /// Brings into the new frame the locals that were used before it existed, and the pointers into them.
    pub(super) fn move_early_locals(&mut self, builder: &Builder) {
        let reading = self.reading;
        for &local in &reading.early_locals {
            if self.frame_offset(local).is_some() {
                let (on_stack, in_frame) = self.both_places(builder, local);
                self.copy_local(builder, local, in_frame, on_stack);
            }
        }
        for &id in reading.early_pointers.iter().filter(|id| !self.plan.recomputed.contains(id)) {
            let original = reading.values.originals[id];
            let mut pointer = self.value_now(builder, original);
            for &local in &reading.values.described[id].points_into {
                if self.frame_offset(local).is_some() {
                    let (on_stack, in_frame) = self.both_places(builder, local);
                    pointer = rebase(
                        builder,
                        pointer,
                        on_stack,
                        in_frame,
                        reading.locals.described[local].extent.size,
                    );
                }
            }
            self.define(original, pointer);
        }
    }

    fn both_places(&mut self, builder: &Builder, local: LocalId) -> (Value, Value) {
        (
            self.stack_copy(local),
            builder.offset(self.frame(), self.frame_offset(local).expect("a local in the frame")),
        )
    }

    fn copy_local(&self, builder: &Builder, local: LocalId, to: Value, from: Value) {
        let extent = self.reading.locals.described[local].extent;
        builder.copy_memory(to, from, extent.size, extent.align);
    }

    /// Withdraws from `copy` what was true of allocas but is not of the frame.
    pub(super) fn adapt_to_frame(&self, original: Instruction, copy: Instruction) {
        let locals = &self.reading.locals;
        let is_hidden_sharer =
            |local: LocalId| self.plan.sharing.contains(&local) && !locals.described[local].exposed;
        let is_resident = |local: LocalId| self.frame_offset(local).is_some();
        let claims_invariance = self.has_invariant_groups && original.is_tagged(INVARIANT_GROUP);
        let is_outdated = |local| is_hidden_sharer(local) || claims_invariance && is_resident(local);
        if !is_scope_marker(original) && locals.touched_by(original).any(is_outdated) {
            copy.forget_aliasing();
        }
        if copy.opcode() == Opcode::Call {
            // A tail call may not use its caller's stack, and a frame that never suspends is there.
            copy.as_call().expect("a call").clear_tail_hint();
        }
    }
}
