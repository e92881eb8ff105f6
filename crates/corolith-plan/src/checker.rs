//! Verifies a plan by running it symbolically.
//!
//! It shares no analysis with the planner and favours being obvious over being fast. It tracks
//! what each register and each frame byte holds along all paths, and demands that every read
//! finds what the original coroutine would have.

use crate::{
    Action, BlockId, BlockKind, Charge, Coroutine, Event, FieldId, Item, LocalId, Plan, Position, Residence,
    ValueId,
};
use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// Why a plan is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Out of bounds, misaligned, not where it is required, or used but given no place.
    Misplaced(Item),
    OverlapsField(Item),
    NotInRegister(ValueId),
    SlotInvalid(ValueId),
    /// The frame is touched, or left incomplete, when it may be gone or in other hands.
    SealedFrame(ValueId),
    ContentsLost(LocalId),
    /// An address that is kept across a suspend may be that of a local on the stack.
    DanglingAddress(LocalId),
    /// The local takes over shared bytes with nothing to keep accesses in order.
    Unfenced(LocalId),
    /// The budget has put the local in the frame, but it is used when that may be gone or in other hands.
    SealedLocal(LocalId),
    /// The local is on the stack and in use on both sides of a suspend, but is not counted against the budget.
    Uncounted(LocalId),
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the frame plan is wrong: {self:?}")
    }
}

impl std::error::Error for Fault {}

pub fn check(coroutine: &Coroutine, plan: &Plan) -> Result<(), Fault> {
    let checker = Checker { coroutine, plan, overlaps: check_layout(coroutine, plan)? };
    let mut states = SecondaryMap::<BlockId, Option<State>>::new();
    states[coroutine.entry()] = Some(checker.initial_state());
    let mut pending = BTreeSet::from([coroutine.entry()]);
    // States only get worse as paths join, so a fault seen on the way is a fault at the end.
    while let Some(block) = pending.pop_first() {
        let Some(mut state) = states[block].clone() else { continue };
        checker.run(block, &mut state)?;
        for &next in &coroutine.blocks[block].successors {
            let joined = states[next].as_ref().map_or_else(|| state.clone(), |known| known.join(&state));
            if states[next].as_ref() != Some(&joined) {
                states[next] = Some(joined);
                pending.insert(next);
            }
        }
    }
    Ok(())
}

/// Returns, for each item, the others that share a byte with it.
fn check_layout(coroutine: &Coroutine, plan: &Plan) -> Result<BTreeMap<Item, Vec<Item>>, Fault> {
    let frame = &plan.frame;
    for (id, field) in &coroutine.fields {
        let placed = frame.offsets.get(&Item::Field(id)).copied();
        let is_needed =
            !frame.economy.shares_fields || field.essential_at.as_ref().is_none_or(|at| !at.is_empty());
        if placed.is_none() && is_needed || field.offset.is_some() && field.offset != placed {
            return Err(Fault::Misplaced(Item::Field(id)));
        }
    }
    for (id, local) in &coroutine.locals {
        if local.residence == Residence::Frame && !frame.offsets.contains_key(&Item::Local(id)) {
            return Err(Fault::DanglingAddress(id));
        }
    }
    let mut overlaps = BTreeMap::new();
    for (&item, &start) in &frame.offsets {
        let extent = frame.extent_of(coroutine, item);
        let end = start + extent.size;
        let banned =
            matches!(item, Item::Local(local) if coroutine.locals[local].residence == Residence::Stack);
        if end > frame.size || start % extent.align != 0 || extent.align > frame.align || banned {
            return Err(Fault::Misplaced(item));
        }
        let others: Vec<Item> = (frame.offsets.iter())
            .filter(|&(&other, &at)| {
                other != item && at.max(start) < end.min(at + frame.extent_of(coroutine, other).size)
            })
            .map(|(&other, _)| other)
            .collect();
        let keeps_bytes = |other: &Item| matches!(*other, Item::Field(field) if !frame.economy.shares_fields || coroutine.fields[field].essential_at.is_none());
        if others.iter().any(keeps_bytes) {
            return Err(Fault::OverlapsField(item));
        }
        if let Item::Local(local) = item
            && others.iter().any(|other| matches!(other, Item::Local(_)))
            && !plan.sharing.contains(&local)
        {
            return Err(Fault::Unfenced(local));
        }
        overlaps.insert(item, others);
    }
    Ok(overlaps)
}

/// Each set holds what is true on at least one path.
#[derive(Clone, PartialEq)]
struct State {
    register_empty: FixedBitSet,
    slot_stale: FixedBitSet,
    /// Values that were last defined before the coroutine was published.
    defined_earlier: FixedBitSet,
    written: FixedBitSet,
    captured: FixedBitSet,
    /// Locals that were written and then trampled or left behind on an old stack.
    lost: FixedBitSet,
    /// Exposed locals whose bytes another exposed local has used since their last fence.
    unfenced: FixedBitSet,
    field_stale: FixedBitSet,
    /// The frame has come to exist.
    has_run: bool,
}

impl State {
    fn join(&self, other: &State) -> State {
        State {
            register_empty: &self.register_empty | &other.register_empty,
            slot_stale: &self.slot_stale | &other.slot_stale,
            defined_earlier: &self.defined_earlier | &other.defined_earlier,
            written: &self.written | &other.written,
            captured: &self.captured | &other.captured,
            lost: &self.lost | &other.lost,
            unfenced: &self.unfenced | &other.unfenced,
            field_stale: &self.field_stale | &other.field_stale,
            has_run: self.has_run || other.has_run,
        }
    }

    fn lose(&mut self, local: LocalId) -> Result<(), Fault> {
        if self.written[local.index()] {
            self.lost.insert(local.index());
        }
        require(!self.captured[local.index()], Fault::ContentsLost(local))
    }
}

fn require(holds: bool, fault: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault) }
}

struct Checker<'a> {
    coroutine: &'a Coroutine,
    plan: &'a Plan,
    overlaps: BTreeMap<Item, Vec<Item>>,
}

impl Checker<'_> {
    fn initial_state(&self) -> State {
        let no_values = FixedBitSet::with_capacity(self.coroutine.values.len());
        let no_locals = FixedBitSet::with_capacity(self.coroutine.locals.len());
        let mut all_values = no_values.clone();
        all_values.insert_range(..);
        let mut register_empty = all_values.clone();
        for value in &self.plan.undefined {
            register_empty.remove(value.index());
        }
        State {
            register_empty,
            slot_stale: all_values,
            defined_earlier: no_values,
            written: no_locals.clone(),
            captured: no_locals.clone(),
            lost: no_locals.clone(),
            unfenced: no_locals,
            field_stale: FixedBitSet::with_capacity(self.coroutine.fields.len()),
            has_run: false,
        }
    }

    fn run(&self, id: BlockId, state: &mut State) -> Result<(), Fault> {
        let block = &self.coroutine.blocks[id];
        if block.kind == BlockKind::Suspended {
            for field in self.fields_essential_at(id) {
                require(!state.field_stale[field.index()], Fault::OverlapsField(Item::Field(field)))?;
            }
            return self.suspend(state);
        }
        state.has_run |= block.kind == BlockKind::Running;
        let mut steps = self.plan.steps[id].iter().peekable();
        for (index, &event) in block.events.iter().enumerate() {
            while let Some(step) = steps.next_if(|step| step.at <= Position::After(index)) {
                self.act(id, step.action, state)?;
            }
            self.check_budget(block.kind, event, state)?;
            self.observe(block.kind, event, state)?;
        }
        steps.try_for_each(|step| self.act(id, step.action, state))?;
        if let Some(suspend) = block.publishes {
            state.defined_earlier.insert_range(..);
            for field in self.fields_essential_at(suspend) {
                self.trample(Item::Field(field), state)?;
                state.field_stale.remove(field.index());
            }
        }
        Ok(())
    }

    fn fields_essential_at(&self, suspend: BlockId) -> impl Iterator<Item = FieldId> {
        let is_essential = move |field: &FieldId| {
            self.coroutine.fields[*field].essential_at.as_ref().is_some_and(|at| at.contains(&suspend))
        };
        self.coroutine.fields.keys().filter(is_essential)
    }

    fn suspend(&self, state: &mut State) -> Result<(), Fault> {
        state.register_empty.insert_range(..);
        for (id, local) in &self.coroutine.locals {
            if local.residence == Residence::Callee {
                state.captured.remove(id.index());
            }
            if local.residence != Residence::Stack && !self.overlaps.contains_key(&Item::Local(id)) {
                state.lose(id)?;
            }
        }
        Ok(())
    }

    fn act(&self, id: BlockId, action: Action, state: &mut State) -> Result<(), Fault> {
        let block = &self.coroutine.blocks[id];
        let sealed = block.kind == BlockKind::Sealed;
        match action {
            Action::Store(value) => {
                let suspends = block.successors.iter().any(|&next| self.coroutine.is_suspended(next));
                let had_to_wait = suspends && !state.defined_earlier[value.index()];
                require(!sealed || block.publishes.is_some() || had_to_wait, Fault::SealedFrame(value))?;
                require(
                    self.overlaps.contains_key(&Item::Value(value)),
                    Fault::Misplaced(Item::Value(value)),
                )?;
                require(!state.register_empty[value.index()], Fault::NotInRegister(value))?;
                for &local in &self.coroutine.values[value].points_into {
                    let settled = self.overlaps.contains_key(&Item::Local(local))
                        || self.coroutine.locals[local].residence == Residence::Stack;
                    require(settled, Fault::DanglingAddress(local))?;
                }
                self.trample(Item::Value(value), state)?;
                state.slot_stale.remove(value.index());
            }
            Action::Reload(value) => {
                require(!sealed, Fault::SealedFrame(value))?;
                require(!state.slot_stale[value.index()], Fault::SlotInvalid(value))?;
                state.register_empty.remove(value.index());
            }
            Action::Fence(local) => state.unfenced.remove(local.index()),
        }
        Ok(())
    }

    fn check_budget(&self, kind: BlockKind, event: Event, state: &State) -> Result<(), Fault> {
        let Some(local) = event.local().filter(|_| event.touches()) else { return Ok(()) };
        let (stack, described) = (&self.plan.stack, &self.coroutine.locals[local]);
        // Until the frame exists the local is on the stack, and only a captured address cannot follow it.
        let needs_stack = kind == BlockKind::Sealed && (state.has_run || event == Event::Capture(local));
        require(!needs_stack || !stack.kept.contains(&local), Fault::SealedLocal(local))?;
        let is_rewritten = event == Event::Overwrite(local) && state.lost[local.index()];
        let is_counted =
            stack.moved.contains(&local) || described.charge == Charge::Never || described.extent.size == 0;
        let is_in_frame = self.overlaps.contains_key(&Item::Local(local));
        require(!is_rewritten || is_counted || is_in_frame, Fault::Uncounted(local))
    }

    fn observe(&self, kind: BlockKind, event: Event, state: &mut State) -> Result<(), Fault> {
        match event {
            Event::Define(value) => {
                state.register_empty.remove(value.index());
                state.defined_earlier.remove(value.index());
                state.slot_stale.insert(value.index());
            }
            Event::Use(value) => self.read(kind, value, state)?,
            Event::Start(local) | Event::End(local) => {
                state.written.remove(local.index());
                state.lost.remove(local.index());
                if event == Event::End(local) {
                    state.captured.remove(local.index());
                }
            }
            Event::Overwrite(local) => {
                state.lost.remove(local.index());
                self.touch(local, state)?;
                state.written.insert(local.index());
            }
            Event::Access(local) => {
                self.touch(local, state)?;
                state.written.insert(local.index());
            }
            Event::Capture(local) => {
                self.touch(local, state)?;
                state.captured.insert(local.index());
            }
        }
        Ok(())
    }

    fn read(&self, kind: BlockKind, value: ValueId, state: &State) -> Result<(), Fault> {
        match &self.coroutine.values[value].recipe {
            Some(operands) if self.plan.recomputed.contains(&value) => {
                if let Some(local) = self.coroutine.values[value].numbers {
                    let is_fixed =
                        kind == BlockKind::Running && self.overlaps.contains_key(&Item::Local(local));
                    require(is_fixed, Fault::DanglingAddress(local))?;
                }
                operands.iter().try_for_each(|&operand| self.read(kind, operand, state))
            }
            _ => require(!state.register_empty[value.index()], Fault::NotInRegister(value)),
        }
    }

    fn touch(&self, local: LocalId, state: &mut State) -> Result<(), Fault> {
        require(!state.lost[local.index()], Fault::ContentsLost(local))?;
        require(!state.unfenced[local.index()], Fault::Unfenced(local))?;
        self.trample(Item::Local(local), state)
    }

    fn trample(&self, writer: Item, state: &mut State) -> Result<(), Fault> {
        let exposed = |item: Item| matches!(item, Item::Local(local) if self.coroutine.locals[local].exposed);
        for &other in self.overlaps.get(&writer).into_iter().flatten() {
            match other {
                Item::Value(value) => state.slot_stale.insert(value.index()),
                Item::Local(local) => {
                    state.lose(local)?;
                    if exposed(writer) && exposed(other) {
                        state.unfenced.insert(local.index());
                    }
                }
                Item::Field(field) => state.field_stale.insert(field.index()),
            }
        }
        Ok(())
    }
}
