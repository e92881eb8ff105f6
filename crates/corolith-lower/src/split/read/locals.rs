//! What each instruction does to each alloca.
//!
//! Assumes:
//! - Every use of a local goes through a pointer that is derived from it, until it is captured.
//! - A local that has a scope, and that the coroutine did not have at first, is an inlined callee's, and so
//!   lives across no suspend.

use crate::analysis::frames::Known;
use crate::analysis::pointers::{Role, derived_through, orders_objects, role};
use crate::ir::graph::closure;
use crate::ir::intrinsic::{OUTSIDE_FRAME, save_of};
use crate::ir::memory::{self, SCOPE_END, SCOPE_START, scope_starts};
use crate::ir::tags::{ARGUMENT, FRAME_OBJECT, NUMBERED, OWN_LOCAL, SPANNING};
use crate::split::normalize::by_value;
use crate::split::normalize::dynamic_allocas::Restores;
use crate::split::shape::Shape;
use crate::{Map, Set};
use corolith_llvm::{Block, Instruction, Opcode, Use, Value};
use corolith_plan::{Charge, Event, Extent, Local, LocalId, Residence};
use cranelift_entity::{PrimaryMap, SecondaryMap};

/// A pointer that is a constant away from a local or from the frame. It is rebuilt at each use.
#[derive(Clone, Copy)]
pub struct Address {
    /// `None` for the frame itself.
    pub local: Option<LocalId>,
    pub offset: i64,
}

#[derive(Default)]
pub struct Locals {
    pub allocas: PrimaryMap<LocalId, Instruction>,
    pub described: PrimaryMap<LocalId, Local>,
    pub captured: SecondaryMap<LocalId, bool>,
    pub addresses: Map<Value, Address>,
    /// For every other pointer, the locals that it may point into.
    pub points_into: Map<Value, Vec<LocalId>>,
    /// The casts and comparisons of an address that holds only until its local's scope ends.
    pub observers: Set<Instruction>,
    /// The late blocks that use a local in the frame, and not its twin.
    pub in_place: Set<(LocalId, Block)>,
    /// The `byval` parameters that are the ramp's stack copies of locals.
    pub parameters: Map<LocalId, Value>,
    events: Map<Instruction, Vec<Event>>,
}

impl Locals {
    pub fn of(shape: &Shape, restores: &Restores, prepaid: &Set<Instruction>, optimizing: bool) -> Locals {
        let mut locals = Locals::default();
        locals.add_addresses(shape, shape.begin.value(), None);
        let allocas = shape.instructions().filter(|alloca| alloca.opcode() == Opcode::Alloca);
        let ids: Map<_, _> = allocas.map(|alloca| (alloca, locals.add(shape, alloca, optimizing))).collect();
        locals.parameters =
            by_value::copies(shape.function).map(|(copy, parameter)| (ids[&copy], parameter)).collect();
        for local in prepaid.iter().filter_map(|alloca| ids.get(alloca)) {
            locals.described[*local].charge = Charge::Never;
        }
        for (restore, alloca) in restores.popped() {
            locals
                .events
                .entry(restore)
                .or_default()
                .extend(ids.get(&alloca).map(|&local| Event::End(local)));
        }
        locals.events.values_mut().for_each(make_simultaneous);
        locals
    }

    pub fn events(&self, instruction: Instruction) -> &[Event] {
        self.events.get(&instruction).map_or(&[], Vec::as_slice)
    }

    /// The locals whose contents or address `instruction` uses.
    pub fn touched_by(&self, instruction: Instruction) -> impl Iterator<Item = LocalId> {
        self.events(instruction).iter().filter_map(touched)
    }

    fn add_addresses(&mut self, shape: &Shape, root: Value, local: Option<LocalId>) {
        let module = shape.function.module();
        let steps = |pointer: Value| {
            pointer.users().filter(|user| user.opcode() == Opcode::ElementPointer).map(Instruction::value)
        };
        let constant_steps =
            |pointer: Value| steps(pointer).filter(move |&step| module.base_and_offset(step).0 == root);
        for pointer in closure([root], constant_steps) {
            self.addresses.insert(pointer, Address { local, offset: module.base_and_offset(pointer).1 });
        }
    }

    fn add(&mut self, shape: &Shape, alloca: Instruction, optimizing: bool) -> LocalId {
        let id = self.allocas.push(alloca);
        let size = alloca.allocated_size().filter(|_| alloca.is_static_alloca());
        match size {
            Some(_) => self.add_addresses(shape, *alloca, Some(id)),
            None => self.events.entry(alloca).or_default().push(Event::Start(id)),
        }

        let (mut exposed, mut scoped, mut bound_to_stack) = (false, false, alloca.is_swift_error());
        let is_for_ramp = alloca.is_tagged(OUTSIDE_FRAME);
        // The frame's memory may come from a call that was given the local, but it is not the local.
        let is_use = |used: &Use| used.user != *shape.begin;
        // Once it is captured, the local stays for its whole scope, so what a callee returns adds nothing.
        // Before the frame exists, such a pointer must be moved with the local.
        let follows = |used: Use| {
            is_use(&used) && (!role(used).captures || shape.prologue.contains(&used.user.block()))
        };
        let pointers = derived_through(*alloca, follows);
        for &pointer in &pointers {
            if !self.addresses.contains_key(&pointer) {
                self.points_into.entry(pointer).or_default().push(id);
            }
            for used in pointer.uses().into_iter().filter(is_use) {
                let (user, role) = (used.user, role(used));
                let mut events = Vec::new();
                if memory::calls(user, SCOPE_START) {
                    scoped = true;
                    events.push(Event::Start(id));
                } else if memory::calls(user, SCOPE_END) {
                    events.push(Event::End(id));
                } else if size.is_some_and(|size| self.overwrites(used, size)) {
                    events.push(Event::Overwrite(id));
                } else if role.reads || role.writes || role.captures || user.opcode() == Opcode::Compare {
                    events.push(Event::Access(id));
                }
                // Once published, the coroutine may run on while this is still using the local.
                if role.captures || (role.reads || role.writes) && shape.published.contains(&user.block()) {
                    events.push(Event::Capture(id));
                    self.captured[id] = true;
                }
                exposed |= role.captures || user.as_call().is_some_and(|call| !call.calls_intrinsic());
                // The runtime writes a caught exception at a fixed place in the stack.
                bound_to_stack |= user.opcode() == Opcode::CatchPad;
                if !events.is_empty() {
                    self.events.entry(user).or_default().extend(events);
                }
            }
        }
        if self.captured[id] && alloca.is_tagged(FRAME_OBJECT) {
            self.add_late_uses(shape, id, &pointers);
        }
        if scoped && self.captured[id] {
            self.add_observers(shape, id, &pointers);
        }
        bound_to_stack |= alloca.is_argument_block();
        // A local of the deallocator, say, cannot be in the block that it frees.
        let starts = scope_starts(*alloca);
        bound_to_stack |=
            !starts.is_empty() && starts.iter().all(|start| shape.epilogue.contains(&start.block()));
        let residence = match () {
            _ if bound_to_stack => Residence::Stack,
            // The optimiser may have a continuation read what the front end kept for the ramp.
            _ if is_for_ramp && (self.captured[id] || !optimizing) => Residence::Stack,
            _ if alloca.is_tagged(NUMBERED) && self.captured[id] && restarts_after_suspend(shape, alloca) => {
                Residence::Frame
            }
            // LLVM may drop the tag from a dynamic alloca. A callee's has its `stackrestore`.
            _ if scoped && size.is_some() && !alloca.is_tagged(OWN_LOCAL) => Residence::Callee,
            _ if optimizing => Residence::Anywhere,
            _ => Residence::Exclusive,
        };
        let extent = Extent { size: size.unwrap_or(0), align: alloca.alignment() };
        let charge = match () {
            // The placer pays for an embedded frame.
            _ if is_for_ramp || Known::at(*alloca).is_some() => Charge::Never,
            _ if alloca.is_tagged(SPANNING) || alloca.is_tagged(ARGUMENT) && self.captured[id] => {
                Charge::Always
            }
            _ => Charge::ByEvents,
        };
        self.described.push(Local { extent, residence, exposed, charge })
    }

    /// Late code may only read a twin. Where it needs more of a captured object, it gets the object itself.
    fn add_late_uses(&mut self, shape: &Shape, id: LocalId, pointers: &Set<Value>) {
        let mut uses: Vec<_> = pointers.iter().flat_map(|pointer| pointer.uses()).collect();
        uses.retain(|used| {
            shape.late.contains(&used.block())
                && !memory::is_scope_marker(used.user)
                && !self.addresses.contains_key(&*used.user)
        });
        for &used in &uses {
            let Role { reads, writes, captures, .. } = role(used);
            // On unwinding, the first call destroys the frame, so that is still there.
            if !reads || writes || captures || !shape.returning.contains(&used.block()) {
                self.in_place.insert((id, used.block()));
            }
        }
        // The caller gets the address only once the coroutine is suspended, and may keep it from then on.
        if uses.iter().any(|&used| role(used).captures || role(used).derives) {
            let saves = shape.suspends.values().filter_map(|suspend| save_of(suspend.call));
            saves.for_each(|save| self.events.entry(save).or_default().push(Event::Capture(id)));
        }
    }

    /// A copy of a captured address is not followed, so it stays behind when the stack moves. What is
    /// compared with it must be the address of that time.
    fn add_observers(&mut self, shape: &Shape, id: LocalId, pointers: &Set<Value>) {
        let is_foreign = |other: Value| other.is_local() && !pointers.contains(&other);
        for user in pointers.iter().flat_map(|pointer| pointer.users()) {
            let compares =
                user.opcode() == Opcode::Compare && (user.operands().any(is_foreign) || orders_objects(user));
            if compares {
                self.events.entry(user).or_default().push(Event::Capture(id));
            }
            // What is taken before the frame exists must follow the local into it.
            if (compares || user.opcode() == Opcode::PointerToInteger)
                && !shape.prologue.contains(&user.block())
            {
                self.observers.insert(user);
            }
        }
    }

    /// Whether `used` writes all `size` bytes of its local, and reads none.
    fn overwrites(&self, used: Use, size: u64) -> bool {
        let user = used.user;
        let fills = ["llvm.memset", "llvm.memcpy"].iter().any(|name| memory::calls(user, name));
        let written = match used.index {
            1 if user.opcode() == Opcode::Store => user.module().stored_size(user.operand(0).ty()),
            0 if fills => user.operand(2).as_integer(),
            _ => None,
        };
        written.is_some_and(|written| written >= size)
            && self.addresses.get(&used.get()).is_some_and(|address| address.offset == 0)
    }
}

fn restarts_after_suspend(shape: &Shape, local: Instruction) -> bool {
    let starts: Vec<_> = scope_starts(*local).into_iter().map(Instruction::block).collect();
    let states = closure(starts.iter().copied(), Block::successors)
        .into_iter()
        .filter_map(|block| shape.state_at(block));
    let later = closure(states.map(|state| shape.suspends[state].after), Block::successors);
    starts.iter().any(|start| later.contains(start))
}

fn touched(event: &Event) -> Option<LocalId> {
    event.local().filter(|_| event.touches())
}

/// The accesses of one instruction overlap in time, so each local is touched again after the others.
fn make_simultaneous(events: &mut Vec<Event>) {
    let locals: Set<_> = events.iter().filter_map(touched).collect();
    for index in 0..events.len() {
        if let Event::Overwrite(local) = events[index]
            && events.contains(&Event::Access(local))
        {
            events[index] = Event::Access(local);
        }
    }
    if locals.len() > 1 {
        events.extend(locals.into_iter().map(Event::Access));
    }
}
