//! Tells debuggers where variables are after the split.
//!
//! A local that has its bytes to itself is declared once. Anything else is said to be in the frame only
//! while it holds its bytes there, so that a debugger never shows those of another.

use super::Emitter;
use super::bindings::{Bindings, Bound};
use crate::split::read::Reading;
use crate::split::read::locals::Address;
use crate::split::shape::Shape;
use crate::{Map, Set};
use corolith_llvm::{Builder, Instruction, Record, Value};
use corolith_plan::{Action, BlockId, Item, LocalId, Plan, ValueId};

/// What the unsplit coroutine's debug records say.
pub struct Variables {
    /// Those that have one address throughout. Each part declares them anew, since it may not reach the
    /// place where the original did.
    pub declared: Vec<(Record, Address)>,
    /// The declarations of the locals that share their bytes.
    pub sharing: Map<LocalId, Vec<(Record, i64)>>,
    pub bindings: Bindings,
}

fn fixed_address(reading: &Reading, record: Record) -> Option<Address> {
    let operand = *record.operands().first().filter(|_| record.is_declaration())?;
    reading.locals.addresses.get(&operand).copied()
}

impl Variables {
    pub fn of(shape: &Shape, reading: &Reading, plan: &Plan) -> Variables {
        let mut variables =
            Variables { declared: Vec::new(), sharing: Map::default(), bindings: Bindings::of(shape) };
        for record in shape.instructions().flat_map(Instruction::records) {
            match fixed_address(reading, record) {
                Some(Address { local: Some(local), offset }) if plan.shares_bytes(Item::Local(local)) => {
                    variables.sharing.entry(local).or_default().push((record, offset));
                }
                address => variables.declared.extend(address.map(|address| (record, address))),
            }
        }
        variables
    }
}

/// How things stand at the place that is being emitted.
#[derive(Default)]
pub struct Whereabouts {
    bound: Bound,
    in_frame: Set<Item>,
}

impl Emitter<'_> {
    fn holders(&self, block: BlockId) -> impl Iterator<Item = Item> {
        self.plan.holders[block].iter().copied()
    }

    /// What holds its bytes on entry to some successor of `block`.
    fn holders_after(&self, block: BlockId) -> Set<Item> {
        self.reading.coroutine.blocks[block].successors.iter().flat_map(|&next| self.holders(next)).collect()
    }

    /// Called at the first place in a block that can have records.
    pub(super) fn begin_tracking(&mut self) {
        if !self.reading.coroutine.wants_holders {
            return;
        }
        let block = self.node().block;
        self.whereabouts = Whereabouts {
            bound: self.variables.bindings.on_entry(block),
            in_frame: self.holders(self.current).collect(),
        };
        let is_resumption = block.predecessors().any(|previous| self.shape.state_at(previous).is_some());
        if is_resumption && !self.node().leaving {
            self.whereabouts.bound.iter().flatten().for_each(|&record| self.place_record(record));
            self.whereabouts
                .in_frame
                .iter()
                .filter_map(|item| item.local())
                .for_each(|local| self.place_local(local));
            return;
        }
        let predecessors: Set<_> =
            block.predecessors().filter_map(|previous| self.nodes.get(&(false, previous))).collect();
        let before: Set<Item> =
            predecessors.into_iter().flat_map(|&previous| self.holders_after(previous)).collect();
        before.difference(&self.whereabouts.in_frame).for_each(|&gone| self.follow(gone));
    }

    pub(super) fn copy_records(&mut self, instruction: Instruction) {
        for record in
            instruction.records().into_iter().filter(|&record| fixed_address(self.reading, record).is_none())
        {
            if self.reading.coroutine.wants_holders {
                self.variables.bindings.note(&mut self.whereabouts.bound, record);
            }
            // LLVM's back end loses the locations that come just before a label, in optimised code.
            if record.variable().is_some() || self.function.attributes().has("optnone") {
                self.place_record(record);
            }
        }
    }

    /// Called after each step. `later` are the block's other steps.
    pub(super) fn track_step(&mut self, action: Action, later: impl IntoIterator<Item = Action>) {
        match action {
            _ if !self.reading.coroutine.wants_holders => {}
            Action::Store(id) => self.move_item(Item::Value(id), true),
            Action::Reload(id) => {
                let is_kept = later.into_iter().any(|other| other == action)
                    || self.holders_after(self.current).contains(&Item::Value(id));
                self.move_item(Item::Value(id), is_kept);
            }
            Action::Fence(_) => {}
        }
    }

    /// Called after the instruction that has these `events` of the block.
    pub(super) fn track_locals(&mut self, events: std::ops::Range<usize>) {
        let all = &self.reading.coroutine.blocks[self.current].events;
        for event in &all[events.clone()] {
            let Some(local) = event.local().filter(|local| self.variables.sharing.contains_key(local)) else {
                continue;
            };
            let is_kept = all[events.end..].iter().any(|later| later.local() == Some(local))
                || self.holders_after(self.current).contains(&Item::Local(local));
            self.move_item(Item::Local(local), is_kept && event.touches());
        }
    }

    fn move_item(&mut self, item: Item, is_in_frame: bool) {
        let in_frame = &mut self.whereabouts.in_frame;
        if if is_in_frame { in_frame.insert(item) } else { in_frame.swap_remove(&item) } {
            self.follow(item);
        }
    }

    /// Says anew where the variables are that `item` holds.
    fn follow(&self, item: Item) {
        match item {
            Item::Value(id) => {
                let value = self.reading.values.originals[id];
                let bound = self.whereabouts.bound.iter().flatten().copied();
                bound
                    .filter(|record| record.operands().contains(&value))
                    .for_each(|record| self.place_record(record));
            }
            Item::Local(local) => self.place_local(local),
            Item::Field(_) => {}
        }
    }

    fn place_local(&self, local: LocalId) {
        let place = self
            .frame
            .zip(self.frame_offset(local))
            .filter(|_| self.whereabouts.in_frame.contains(&Item::Local(local)));
        for &(declaration, offset) in self.variables.sharing.get(&local).into_iter().flatten() {
            let copy = self.copier.append_record(declaration, self.block());
            copy.make_temporary();
            match place {
                Some((frame, start)) => copy.set_operand(0, frame, start + offset),
                None => copy.kill(),
            }
        }
    }

    fn place_record(&self, record: Record) {
        let copy = self.copier.append_record(record, self.block());
        let place = |(index, operand): (usize, Value)| match self.slot_of(operand) {
            Some((id, frame)) => {
                let size = self.plan.frame.extent_of(&self.reading.coroutine, Item::Value(id)).size;
                let sign = (size < self.reading.values.described[id].extent.size)
                    .then(|| self.reading.values.is_signed[&id]);
                copy.load_operand(index, frame, self.plan.frame.offsets[&Item::Value(id)], size, sign)
                    .then_some(())
            }
            None => self.place_of_value(operand).map(|(base, offset)| copy.set_operand(index, base, offset)),
        };
        if record.operands().into_iter().enumerate().try_for_each(place).is_none() {
            copy.kill();
        }
    }

    /// The value's number and the frame, if it is in its slot.
    fn slot_of(&self, original: Value) -> Option<(ValueId, Value)> {
        self.reading
            .values
            .id(original)
            .filter(|&id| self.whereabouts.in_frame.contains(&Item::Value(id)))
            .zip(self.frame)
    }

    /// Where a value can be found without emitting any code for it.
    fn place_of_value(&self, original: Value) -> Option<(Value, i64)> {
        if let Some(address) = self.reading.locals.addresses.get(&original) {
            let (base, start) = match address.local.map(|local| (local, self.frame_offset(local))) {
                Some((local, None)) => (*self.stack.get(&local)?, 0),
                in_frame => (self.frame?, in_frame.and_then(|(_, offset)| offset).unwrap_or(0)),
            };
            return Some((base, start + address.offset));
        }
        let elsewhere = || {
            // A value that crosses a suspend may have a later definition in this function.
            let id = self
                .reading
                .values
                .id(original)
                .filter(|&id| self.part.is_ramp() || !self.plan.tenancies.contains_key(&Item::Value(id)));
            self.given.get(&original).copied().or_else(|| self.registers.sole_definition(id?))
        };
        let value = if original.is_local() {
            self.registers.in_block(original).or_else(elsewhere)?
        } else {
            original
        };
        Some((value, 0))
    }

    /// Called while the entry block is still open.
    pub(super) fn declare_variables(&mut self) {
        let holder =
            self.frame.filter(|_| self.function.attributes().has("optnone")).map(|frame| self.hold(frame));
        for &(record, address) in &self.variables.declared {
            let in_frame = address.local.map_or(Some(0), |local| self.frame_offset(local));
            let on_stack = address.local.and_then(|local| self.stack.get(&local).copied());
            let copy = || self.copier.append_record(record, self.entry);
            match (in_frame, holder, self.frame, on_stack) {
                (Some(start), Some(holder), _, _) => {
                    copy().set_operand_indirect(0, holder, start + address.offset)
                }
                (Some(start), None, Some(frame), _) => {
                    // In optimised code, LLVM drops a declaration of anything but an alloca.
                    let copy = copy();
                    copy.make_temporary();
                    copy.set_operand(0, frame, start + address.offset);
                    self.frame_made().into_iter().for_each(|place| copy.move_before(place));
                }
                (None, _, _, Some(alloca)) => copy().set_operand(0, alloca, address.offset),
                _ => {}
            }
        }
    }

    /// The place in the ramp at which the frame has just been made.
    fn frame_made(&self) -> Option<Instruction> {
        let begin = self.nodes.get(&(false, self.shape.begin.block())).filter(|_| self.part.is_ramp())?;
        Some(self.blocks[begin].terminator())
    }

    /// Keeps the frame's address in the stack, where a debugger finds it at every line.
    fn hold(&self, frame: Value) -> Value {
        let entry = Builder::at_end(self.entry);
        entry.set_location(None);
        let holder = entry.variable(frame.ty());
        holder.set_name("frame.debug");
        self.frame_made().map_or(entry, Builder::before).store(frame, *holder);
        *holder
    }
}
