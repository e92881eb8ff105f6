//! Finds what becomes of a handle: where it is resumed, destroyed, stored, returned or given to unknown code.
//!
//! It follows the handle, and the address of each local that holds it, through values, locals, callees and
//! `await_suspend` wrappers, and pays no heed to their order. It proves nothing, and may miss a use or see one that
//! never happens. So it serves only to explain a refusal.

mod origins;

use super::frames::Known;
use super::pointers::role;
use crate::Map;
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic::{Intrinsic, UNSPLIT, is_await, wrapper_of};
use crate::ir::marker::Marker;
use crate::ir::memory::moves_bytes;
use crate::ir::runtime;
use crate::limits::{CUSTODY_DEPTH, CUSTODY_STEPS, OFFSETS, OWNER_DEPTH};
use corolith_llvm::{Call, Function, Instruction, Module, Opcode, Use, Value};
use origins::Origin;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Resumed,
    Destroyed,
    /// The frame's memory goes back to its allocator.
    Freed,
    Returned,
    Stored(Store),
    /// It is given to code that is not in sight, through a pointer if there is no function.
    Lent(Option<Function>),
    /// It is given to a function, and followed there.
    Passed(Function),
    /// An owner gets another value in the place of the handle.
    Replaced,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    /// A local, at an index that is not constant.
    Array,
    Global(Value),
    /// Any memory that is only known by a pointer to it.
    Heap,
    /// An object that the function was given.
    Parameter,
    CallerPromise,
    /// The frame of a caller that has been split.
    CallerFrame,
    OwnFrame,
    OtherFrame,
}

#[derive(Clone)]
pub struct Sighting {
    pub act: Act,
    /// The instruction, and then the calls that lead to it, the outermost last.
    pub stack: Vec<Instruction>,
    /// Whether it happens to the address of an owner, and not to the handle.
    pub is_of_owner: bool,
    /// Whether it is known to be the start of the frame, and not just some address in it.
    pub is_exact: bool,
    /// Whether it was loaded from an object without knowing where in that it lies. It may then be any other pointer.
    pub is_guess: bool,
    /// The local or the frame that the handle was last kept in, if it has been in memory.
    pub owner: Option<Value>,
}

/// What happens to `frame`, in its function and in what that calls. If it is in a ramp, `call` is the one to follow it
/// out of.
pub fn of_frame(frame: Value, function: Function, call: Option<Call>) -> Vec<Sighting> {
    let mut walk = Walk::new(call.map_or(function, |call| call.function()), Some(frame));
    let activation = call.and_then(|call| walk.enter(ROOT, call, function)).unwrap_or(ROOT);
    walk.run((activation, frame), vec![Some(0)])
}

/// What happens to the result of `call`, if that is a handle or an object that holds one.
pub fn of_result(call: Call) -> Vec<Sighting> {
    let walk = Walk::new(call.function(), None);
    match call.argument_count() > 0 && call.argument_attributes(0).has("sret") {
        true => {
            let (object, offset) = call.module().base_and_offset(call.operand(0));
            walk.run((ROOT, object), vec![Some(offset), None])
        }
        false => walk.run((ROOT, call.value()), vec![None]),
    }
}

/// A distance in bytes, if it is known.
type Distance = Option<i64>;

/// How to get from a value to the frame: add the first distance, and for each further one load a pointer and add it.
type Route = Vec<Distance>;

/// A value in one activation, which goes by its index.
type Spot = (usize, Value);

const ROOT: usize = 0;

/// A function, as one call runs it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Activation {
    function: Function,
    caller: Option<(usize, Call)>,
}

#[derive(Clone)]
struct Lead {
    spot: Spot,
    route: Route,
    owner: Option<Value>,
    is_guess: bool,
}

struct Walk {
    module: Module,
    frame: Option<Value>,
    activations: crate::Set<Activation>,
    routes: Map<Spot, Vec<Route>>,
    leads: Vec<Lead>,
    /// The values that point into the frame, and how far.
    inside: Map<Spot, Distance>,
    sightings: Vec<Sighting>,
}

fn plus(first: Distance, second: Distance) -> Distance {
    Some(first?.wrapping_add(second?))
}

impl Walk {
    fn new(function: Function, frame: Option<Value>) -> Walk {
        Walk {
            module: function.module(),
            frame,
            activations: [Activation { function, caller: None }].into_iter().collect(),
            routes: Map::default(),
            leads: Vec::new(),
            inside: Map::default(),
            sightings: Vec::new(),
        }
    }

    fn run(mut self, start: Spot, route: Route) -> Vec<Sighting> {
        // A store may be met before its address is known to be in the frame. The second round knows.
        for _ in 0..2 {
            (self.routes, self.leads, self.sightings) = Default::default();
            self.follow(Lead { spot: start, route: route.clone(), owner: None, is_guess: false });
            let (mut next, mut steps) = (0, 0);
            while let Some(lead) = self.leads.get(next).filter(|_| steps < CUSTODY_STEPS).cloned() {
                // LLVM lists the newest use first.
                let uses = lead.spot.1.uses();
                uses.iter().rev().for_each(|&used| self.visit(&lead, used));
                (next, steps) = (next + 1, steps + uses.len());
            }
        }
        self.sightings
    }

    fn follow(&mut self, mut lead: Lead) {
        let routes = self.routes.entry(lead.spot).or_default();
        // A pointer that a loop advances comes back at a new distance each time.
        if routes.len() >= OFFSETS && !routes.contains(&lead.route) {
            lead.route[0] = None;
        }
        if lead.spot.1.is_local() && lead.route.len() <= CUSTODY_DEPTH && !routes.contains(&lead.route) {
            routes.push(lead.route.clone());
            if let [distance] = lead.route[..] {
                self.inside.entry(lead.spot).or_insert(distance.map(i64::wrapping_neg));
            }
            self.leads.push(lead);
        }
    }

    fn enter(&mut self, from: usize, call: Call, function: Function) -> Option<usize> {
        let outer: Vec<_> = self.outwards(from).map(|activation| activation.function).collect();
        let activation = Activation { function, caller: Some((from, call)) };
        (outer.len() <= OWNER_DEPTH && !outer.contains(&function))
            .then(|| self.activations.insert_full(activation).0)
    }

    fn outwards(&self, activation: usize) -> impl Iterator<Item = Activation> {
        let caller = |inner: &Activation| inner.caller.map(|(outer, _)| self.activations[outer]);
        std::iter::successors(Some(self.activations[activation]), caller)
    }

    fn see(&mut self, lead: &Lead, place: Instruction, act: Act) {
        // The address of one of the coroutine's locals gives nobody a hold on it.
        let promise = -(header::size(self.module) as i64);
        if matches!(lead.route[..], [Some(distance)] if distance != 0 && distance != promise) {
            return;
        }
        let calls = self.outwards(lead.spot.0).filter_map(|activation| Some(*activation.caller?.1));
        let stack = [place].into_iter().chain(calls).collect();
        self.sightings.push(Sighting {
            act,
            stack,
            is_of_owner: lead.route.len() > 1,
            is_exact: lead.route == [Some(0)],
            is_guess: lead.is_guess,
            owner: lead.owner,
        });
    }

    fn visit(&mut self, lead: &Lead, used: Use) {
        let (user, activation) = (used.user, lead.spot.0);
        let result = |route: Route| Lead { spot: (activation, *user), route, ..*lead };
        let moved_by = |step: Distance| {
            result([&[plus(lead.route[0], step.map(i64::wrapping_neg))], &lead.route[1..]].concat())
        };
        let size = |value: Value| self.module.stored_size(value.ty());
        match (user.opcode(), used.index) {
            (Opcode::Load | Opcode::Atomic, 0) if self.covers_pointer(lead, size(*user)) => {
                self.follow(Lead {
                    is_guess: lead.is_guess || lead.route[0].is_none(),
                    ..result(lead.route[1..].to_vec())
                })
            }
            (Opcode::Store, 0) => {
                let is_alone = size(user.operand(0)) == Some(self.module.pointer_size());
                self.store(lead, user, user.operand(1), is_alone.then_some(0));
            }
            (Opcode::Store, _) if lead.route.len() == 2 && lead.route[0] == Some(0) => {
                if !self.inside.contains_key(&(activation, user.operand(0))) {
                    self.see(lead, user, Act::Replaced);
                }
            }
            (Opcode::Atomic, index) if index + 1 == user.operand_count() => {
                self.store(lead, user, user.operand(0), Some(0))
            }
            (Opcode::ElementPointer, 0) => {
                let [(base, after), (same, before)] =
                    [*user, used.get()].map(|pointer| self.module.base_and_offset(pointer));
                self.follow(moved_by((base == same).then(|| after.wrapping_sub(before))));
            }
            // The low bits of a pointer may hold flags.
            (Opcode::Arithmetic, 0) if user.operand(1).is_constant() => self.follow(moved_by(None)),
            (Opcode::Cast | Opcode::PointerToInteger | Opcode::Aggregate, _)
            | (Opcode::Phi | Opcode::Select | Opcode::Freeze, _)
                if size(*user) >= Some(self.module.pointer_size()) =>
            {
                self.follow(moved_by(Some(0)))
            }
            (Opcode::Return, _) => match self.activations[activation].caller {
                Some((_, call)) if is_await(*call) => self.see(lead, user, Act::Resumed),
                Some((outer, call)) => self.follow(Lead { spot: (outer, call.value()), ..lead.clone() }),
                None => self.see(lead, user, Act::Returned),
            },
            _ => {
                let call = user.as_call().filter(|call| used.index < call.argument_count());
                call.into_iter().for_each(|call| self.pass(lead, call, used));
            }
        }
    }

    /// Whether an access of `size` bytes at `lead` has the next pointer of its route in it.
    fn covers_pointer(&self, lead: &Lead, size: Option<u64>) -> bool {
        let last = size.map_or(i64::MAX, |size| size as i64 - self.module.pointer_size() as i64);
        lead.route.len() > 1 && (0..=last).contains(&lead.route[0].unwrap_or(0))
    }

    fn pass(&mut self, lead: &Lead, call: Call, used: Use) {
        let is_owner = lead.route.len() > 1;
        let through = |slot| Known::behind(used.get()).map(|frame| frame.function(slot));
        let callee = match Marker::of(call.value()) {
            Some(Marker::Resume | Marker::Transfer) if is_owner => through(Slot::Resume),
            Some(Marker::Destroy) if is_owner => through(Slot::Destroy),
            Some(Marker::Resume | Marker::Transfer) => return self.see(lead, *call, Act::Resumed),
            Some(Marker::Destroy) => return self.see(lead, *call, Act::Destroyed),
            Some(Marker::Allocated) if !is_owner => return self.see(lead, *call, Act::Freed),
            Some(Marker::Hidden) => {
                return self.follow(Lead { spot: (lead.spot.0, call.value()), ..lead.clone() });
            }
            Some(_) => return,
            None if is_await(*call) => Some(wrapper_of(call)),
            None if moves_bytes(*call) => {
                if used.index == 1 && self.covers_pointer(lead, call.operand(2).as_integer()) {
                    let content = Lead { route: lead.route[1..].to_vec(), ..lead.clone() };
                    self.store(&content, *call, call.operand(0), lead.route[0]);
                }
                return;
            }
            None if call.calls_intrinsic() || Intrinsic::of(call.value()).is_some() => return,
            None if runtime::comes_back(*call) || runtime::takes_exception_pointers(*call) => return,
            None => call.called_function(),
        };
        let is_in_sight = |callee: &Function| {
            !callee.is_declaration() && !callee.is_interposable() && used.index < callee.parameter_count()
        };
        match callee.filter(is_in_sight) {
            Some(callee) if callee.attributes().has(UNSPLIT) => {
                self.see(lead, *call, Act::Stored(Store::OtherFrame))
            }
            Some(callee) => {
                self.see(lead, *call, Act::Passed(callee));
                if let Some(inner) = self.enter(lead.spot.0, call, callee) {
                    self.follow(Lead { spot: (inner, callee.parameter(used.index)), ..lead.clone() });
                }
            }
            None if role(used).captures || is_owner && role(used).writes => {
                self.see(lead, *call, Act::Lent(callee))
            }
            None => {}
        }
    }

    /// `place` writes the value of `lead` to `further` bytes past `address`.
    fn store(&mut self, lead: &Lead, place: Instruction, address: Value, further: Distance) {
        let is_handle = lead.route.len() == 1;
        for (origin, offset) in self.origins((lead.spot.0, address)) {
            let (holder, offset) = match origin {
                Origin::Local(local) => (local, plus(offset, further)),
                Origin::Frame(start) => {
                    if !is_handle {
                        self.see(lead, place, Act::Stored(Store::OwnFrame));
                    }
                    (start, plus(offset, further))
                }
                Origin::Result => {
                    self.see(lead, place, Act::Returned);
                    continue;
                }
                Origin::Other(store) => {
                    self.see(lead, place, Act::Stored(store));
                    continue;
                }
            };
            let owner = if is_handle { Some(holder.1) } else { lead.owner };
            if is_handle && offset.is_none() && further.is_some() {
                self.see(&Lead { owner, ..lead.clone() }, place, Act::Stored(Store::Array));
            }
            self.follow(Lead { spot: holder, route: [&[offset], &lead.route[..]].concat(), owner, ..*lead });
        }
    }
}
