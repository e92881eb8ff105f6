//! Finds what must be in the frame, and the points at which each such item needs its bytes.
//!
//! A slot is occupied from a store to the last reload. A local is occupied from its first access
//! to its last, or, once captured, until it goes out of scope. A point is a suspend, or a moment
//! at which some item is touched; two items conflict only if they meet at a point.
//!
//! Assumes:
//! - The events name every access to a local until it is captured, and none follows its end.
//! - Contents that were never written, or that a start has forgotten, may be anything.
//! - The captured address of an inlined callee's local is dead by the next suspend.
//! - Control follows the edges, unless [`Coroutine::jumps_back`].

use crate::flow::{Order, changed};
use crate::ranges::{self, Ranges};
use crate::sets::{Set, Sets};
use crate::stack::{self, Findings, Stack};
use crate::{Action, BlockId, Coroutine, Economy, Event, Item, LocalId, Position, Residence, Step, Steps};
use cranelift_entity::{EntityRef, SecondaryMap};
use std::collections::BTreeSet;
use std::ops::Range;

/// The most entries that the lists of holders may have together.
const HOLDER_LIMIT: usize = 200_000;

pub struct Occupancy {
    pub tenants: Vec<Tenant>,
    pub arrivals: Vec<Arrival>,
    pub holders: SecondaryMap<BlockId, Vec<Item>>,
    /// The locals that may be in scope at a suspend.
    pub interrupted: BTreeSet<LocalId>,
    pub stack: Stack,
}

pub struct Tenant {
    pub item: Item,
    stay: Option<Ranges>,
    /// The suspends at which it is needed.
    pub suspends: Ranges,
    /// Whether other code may have its address at one of them.
    pub is_captured: bool,
}

impl Tenant {
    /// The points at which it occupies its bytes, or `None` if it keeps them throughout.
    pub fn stay(&self, economy: Economy) -> Option<&[Range<u32>]> {
        self.stay.as_deref().filter(|_| economy.shares_fields || !matches!(self.item, Item::Field(_)))
    }
}

/// A place where an exposed local begins to occupy its bytes.
pub struct Arrival {
    pub local: LocalId,
    pub block: BlockId,
    pub at: Position,
}

/// What may have happened to each local on the way to some moment.
#[derive(Clone, Copy, Default, PartialEq)]
struct History {
    in_scope: Set,
    touched: Set,
    captured: Set,
}

/// An event or a step, reduced to what it means for the bytes of one item.
#[derive(Clone, Copy)]
struct Moment {
    item: usize,
    effect: Effect,
    at: Position,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Start,
    End,
    Access,
    Overwrite,
    Capture,
}

impl Occupancy {
    /// Also removes from `steps` the stores that nothing reloads.
    pub fn of(
        coroutine: &Coroutine,
        order: &Order,
        steps: &mut Steps,
        stack_budget: impl FnOnce() -> u64,
        sets: &mut Sets,
    ) -> Self {
        let mut moments = SecondaryMap::new();
        for &block in &order.blocks {
            moments[block] = moments_of(coroutine, &coroutine.blocks[block].events, &steps[block]);
        }
        add_field_moments(coroutine, &mut moments);
        let mut analysis = Analysis {
            coroutine,
            order,
            all_values: sets.of(0..coroutine.values.len()),
            sets,
            moments,
            needed_in: SecondaryMap::new(),
            history_in: SecondaryMap::new(),
            history_out: SecondaryMap::new(),
        };
        analysis.find_histories();
        analysis.demote_captured_overwrites();
        analysis.find_needed();
        analysis.remove_dead_stores(steps);
        let suspended = || coroutine.blocks.keys().filter(|&block| coroutine.is_suspended(block));
        let waiting: Vec<_> = suspended().map(|block| analysis.occupying_on_entry(block)).collect();
        let [captured, in_scope] = [|history: History| history.captured, |history: History| history.in_scope]
            .map(|part| {
                suspended()
                    .fold(Set::EMPTY, |all, block| analysis.sets.union(all, part(analysis.history_in[block])))
            });
        let (residents, permanent) = analysis.residents(steps);
        let findings = Findings { residents, interrupted: in_scope };
        let stack = stack::divide(coroutine, order, findings, stack_budget, analysis.sets);
        let kept = analysis.sets.of(stack.kept.iter().map(|&local| coroutine.number(local)));
        let residents = analysis.sets.union(residents, kept);
        let sharing = analysis.sets.difference(residents, permanent);
        let (points, arrivals) = analysis.points(sharing);
        let holders = analysis.holders(sharing);

        let mut stays = ranges::of_members(points, coroutine.item_count(), sets);
        let mut suspends = ranges::of_members(waiting, coroutine.item_count(), sets);
        let tenant = |number: usize| {
            let (item, stay) = (coroutine.item(number), std::mem::take(&mut stays[number]));
            let is_shared = match item {
                Item::Field(field) => coroutine.fields[field].essential_at.is_some(),
                // A local that is here only for its address has no stay, but still needs a place.
                _ => !stay.is_empty() && !coroutine.jumps_back && !coroutine.forbids_sharing,
            };
            let (suspends, is_captured) =
                (std::mem::take(&mut suspends[number]), sets.contains(captured, number));
            Tenant { item, stay: is_shared.then_some(stay), suspends, is_captured }
        };
        let tenants = sets.members(residents).into_iter().map(tenant).collect();
        let interrupted =
            sets.members(in_scope).into_iter().filter_map(|number| coroutine.item(number).local());
        Occupancy { tenants, arrivals, holders, interrupted: interrupted.collect(), stack }
    }
}

/// A field is written where a suspend that needs it is published, and read at that suspend.
fn add_field_moments(coroutine: &Coroutine, moments: &mut SecondaryMap<BlockId, Vec<Moment>>) {
    for (field, described) in &coroutine.fields {
        let Some(suspends) = &described.essential_at else { continue };
        let moment = |effect| Moment { item: coroutine.field_number(field), effect, at: Position::End };
        for (id, block) in &coroutine.blocks {
            if suspends.contains(&id) {
                moments[id].push(moment(Effect::Access));
            } else if block.publishes.is_some_and(|suspend| suspends.contains(&suspend)) {
                moments[id].push(moment(Effect::Overwrite));
            }
        }
    }
}

fn moments_of(coroutine: &Coroutine, events: &[Event], steps: &[Step]) -> Vec<Moment> {
    let of_steps = steps.iter().filter_map(|step| {
        let (value, effect) = match step.action {
            Action::Store(value) => (value, Effect::Overwrite),
            Action::Reload(value) => (value, Effect::Access),
            Action::Fence(_) => return None,
        };
        Some(Moment { item: value.index(), effect, at: step.at })
    });
    let of_events = events.iter().enumerate().filter_map(|(index, event)| {
        let (local, effect) = match *event {
            Event::Start(local) => (local, Effect::Start),
            Event::End(local) => (local, Effect::End),
            Event::Access(local) => (local, Effect::Access),
            Event::Overwrite(local) => (local, Effect::Overwrite),
            Event::Capture(local) => (local, Effect::Capture),
            Event::Define(_) | Event::Use(_) => return None,
        };
        Some(Moment { item: coroutine.number(local), effect, at: Position::After(index) })
    });
    let mut moments: Vec<_> = of_steps.chain(of_events).collect();
    moments.sort_by_key(|moment| moment.at);
    moments
}

struct Analysis<'a> {
    coroutine: &'a Coroutine,
    order: &'a Order,
    sets: &'a mut Sets,
    all_values: Set,
    moments: SecondaryMap<BlockId, Vec<Moment>>,
    /// The items whose present contents may yet be read.
    needed_in: SecondaryMap<BlockId, Set>,
    history_in: SecondaryMap<BlockId, History>,
    history_out: SecondaryMap<BlockId, History>,
}

impl Analysis<'_> {
    /// What is needed before each moment of `block`, and last what is needed after them all.
    fn needed_through(&mut self, block: BlockId) -> Vec<Set> {
        let successors = self.coroutine.blocks[block].successors.iter();
        let mut needed = successors.fold(Set::EMPTY, |all, &next| self.sets.union(all, self.needed_in[next]));
        let mut through = vec![needed];
        for moment in self.moments[block].iter().rev() {
            needed = match moment.effect {
                Effect::Access | Effect::Capture => self.sets.with(needed, moment.item),
                Effect::Start | Effect::End | Effect::Overwrite => self.sets.without(needed, moment.item),
            };
            through.push(needed);
        }
        through.reverse();
        through
    }

    fn find_needed(&mut self) {
        let order = self.order;
        order.backward(|block| {
            let needed = self.needed_through(block)[0];
            changed(&mut self.needed_in[block], needed)
        });
    }

    fn remove_dead_stores(&mut self, steps: &mut Steps) {
        for &block in &self.order.blocks {
            if steps[block].is_empty() {
                continue;
            }
            let mut needed_after = self.needed_through(block).into_iter().skip(1);
            let mut useful_steps = Vec::new();
            self.moments[block].retain(|moment| {
                let needed = needed_after.next().is_some_and(|after| self.sets.contains(after, moment.item));
                let of_step = moment.item < self.coroutine.values.len();
                let useful = !of_step || needed || moment.effect == Effect::Access;
                useful_steps.extend(of_step.then_some(useful));
                useful
            });
            let mut useful_steps = useful_steps.into_iter();
            steps[block].retain(|_| useful_steps.next() == Some(true));
        }
    }

    /// Writing a captured local does not begin a new stay.
    fn demote_captured_overwrites(&mut self) {
        for &block in &self.order.blocks {
            let mut history = self.history_in[block];
            for index in 0..self.moments[block].len() {
                let moment = self.moments[block][index];
                if moment.effect == Effect::Overwrite && self.sets.contains(history.captured, moment.item) {
                    self.moments[block][index].effect = Effect::Access;
                }
                if matches!(moment.effect, Effect::Capture | Effect::End) {
                    history = self.after(history, moment);
                }
            }
        }
    }

    fn locals_with(&mut self, wanted: impl Fn(&crate::Local) -> bool) -> Set {
        let locals = self.coroutine.locals.iter().filter(|(_, local)| wanted(local));
        self.sets.of(locals.map(|(id, _)| self.coroutine.number(id)))
    }

    fn items_with(&mut self, effect: Effect) -> Set {
        let moments = self.moments.values().flatten().filter(|moment| moment.effect == effect);
        moments.fold(Set::EMPTY, |items, moment| self.sets.with(items, moment.item))
    }

    fn after(&mut self, mut history: History, Moment { item, effect, .. }: Moment) -> History {
        if item < self.coroutine.values.len() {
            return history;
        }
        let sets = &mut *self.sets;
        match effect {
            // A start within the scope only forgets the contents: a captured address stays good.
            Effect::Start => {
                history.in_scope = sets.with(history.in_scope, item);
                history.touched = sets.without(history.touched, item);
            }
            Effect::End => {
                history.in_scope = sets.without(history.in_scope, item);
                history.touched = sets.without(history.touched, item);
                history.captured = sets.without(history.captured, item);
            }
            Effect::Access | Effect::Overwrite => history.touched = sets.with(history.touched, item),
            Effect::Capture => history.captured = sets.with(history.captured, item),
        }
        history
    }

    fn find_histories(&mut self) {
        let of_callees = self.locals_with(|local| local.residence == Residence::Callee);
        let (all, started) = (self.locals_with(|_| true), self.items_with(Effect::Start));
        let never_started = self.sets.difference(all, started);
        let ever_captured = self.items_with(Effect::Capture);
        let order = self.order;
        order.forward(self.coroutine, |block| {
            let mut history = History { in_scope: never_started, ..History::default() };
            for &previous in &order.predecessors[block] {
                let other = self.history_out[previous];
                history.in_scope = self.sets.union(history.in_scope, other.in_scope);
                history.touched = self.sets.union(history.touched, other.touched);
                history.captured = self.sets.union(history.captured, other.captured);
            }
            if self.coroutine.jumps_back {
                // What seems to come later may have happened already.
                let captured = self.sets.intersection(history.in_scope, ever_captured);
                history.captured = self.sets.union(history.captured, captured);
                history.touched = self.sets.union(history.touched, history.in_scope);
            }
            if self.coroutine.is_suspended(block) {
                history.captured = self.sets.difference(history.captured, of_callees);
            }
            self.history_in[block] = history;
            for index in 0..self.moments[block].len() {
                history = self.after(history, self.moments[block][index]);
            }
            changed(&mut self.history_out[block], history)
        });
    }

    fn occupying(&mut self, history: History, needed: Set) -> Set {
        let filled = self.sets.union(history.touched, self.all_values);
        let kept = self.sets.intersection(filled, needed);
        self.sets.union(kept, history.captured)
    }

    /// The items that go in the frame, and those among them that cannot share their bytes.
    fn residents(&mut self, steps: &Steps) -> (Set, Set) {
        let mut residents =
            self.sets.of(self.coroutine.fields.keys().map(|field| self.coroutine.field_number(field)));
        let mut permanent = Set::EMPTY;
        for &block in &self.order.blocks {
            let mut history = self.history_in[block];
            if self.coroutine.is_suspended(block) {
                let waiting = self.occupying_on_entry(block);
                residents = self.sets.union(residents, waiting);
            }
            let last_capture =
                self.moments[block].iter().rposition(|moment| moment.effect == Effect::Capture);
            for index in 0..last_capture.map_or(0, |last| last + 1) {
                let moment = self.moments[block][index];
                // An address that was taken ahead of the scope serves every later turn of it.
                if moment.effect == Effect::Capture && !self.sets.contains(history.in_scope, moment.item) {
                    permanent = self.sets.with(permanent, moment.item);
                }
                if matches!(moment.effect, Effect::Start | Effect::End) {
                    history = self.after(history, moment);
                }
            }
            for step in &steps[block] {
                if let Action::Store(value) = step.action {
                    // The stack moves between calls, so a stored address must be one in the frame.
                    let pinned = self.coroutine.values[value].points_into.iter();
                    let stored = self
                        .sets
                        .of(pinned.map(|&local| self.coroutine.number(local)).chain([value.index()]));
                    residents = self.sets.union(residents, stored);
                }
            }
        }
        let on_stack = self.locals_with(|local| local.residence == Residence::Stack);
        let in_frame = self.locals_with(|local| local.residence == Residence::Frame);
        let residents = self.sets.union(residents, in_frame);
        let residents = self.sets.union(residents, permanent);
        let exclusive = self.locals_with(|local| local.residence == Residence::Exclusive);
        (self.sets.difference(residents, on_stack), self.sets.union(permanent, exclusive))
    }

    fn holders(&mut self, residents: Set) -> SecondaryMap<BlockId, Vec<Item>> {
        let (mut holders, mut total) = (SecondaryMap::<_, Vec<_>>::new(), 0);
        for &block in self.order.blocks.iter().filter(|_| self.coroutine.wants_holders) {
            let present = self.occupying_on_entry(block);
            let present = self.sets.intersection(present, residents);
            holders[block] =
                self.sets.members(present).into_iter().map(|number| self.coroutine.item(number)).collect();
            total += holders[block].len();
            if total > HOLDER_LIMIT {
                return SecondaryMap::new();
            }
        }
        holders
    }

    fn occupying_on_entry(&mut self, block: BlockId) -> Set {
        self.occupying(self.history_in[block], self.needed_in[block])
    }

    /// The residents that meet at each point, and where the exposed ones arrive.
    fn points(&mut self, residents: Set) -> (Vec<Set>, Vec<Arrival>) {
        let exposed = self.locals_with(|local| local.exposed);
        let exposed = self.sets.intersection(exposed, residents);
        let observed = self.items_with(Effect::Capture);
        let observed = self.sets.intersection(observed, residents);
        let (mut points, mut arrivals) = (Vec::new(), Vec::new());
        for &block in &self.order.blocks {
            let is_concerned =
                self.moments[block].iter().any(|moment| self.sets.contains(residents, moment.item));
            let needed = if is_concerned { self.needed_through(block) } else { vec![self.needed_in[block]] };
            let mut history = self.history_in[block];
            let is_wanted = exposed != Set::EMPTY || self.coroutine.is_suspended(block);
            let at_start = if is_wanted { self.occupying(history, needed[0]) } else { Set::EMPTY };
            if self.coroutine.is_suspended(block) {
                points.push(self.sets.intersection(at_start, residents));
            }
            let newcomers = self.sets.intersection(at_start, exposed);
            if newcomers != Set::EMPTY {
                self.arrivals_on_edges(block, newcomers, &mut arrivals);
            }
            for (index, &needed) in needed[..needed.len() - 1].iter().enumerate() {
                let moment = self.moments[block][index];
                let touches = match moment.effect {
                    Effect::Start => false,
                    Effect::End => self.sets.contains(history.captured, moment.item),
                    _ => true,
                };
                if touches && self.sets.contains(residents, moment.item) {
                    let present = self.occupying(history, needed);
                    if self.sets.contains(exposed, moment.item) && !self.sets.contains(present, moment.item) {
                        arrivals.extend(self.arrival(moment.item, block, moment.at));
                    }
                    let mut present = self.sets.intersection(present, residents);
                    if moment.effect == Effect::Capture {
                        // Objects that exist together have different addresses, whenever those are taken.
                        let others = self.sets.intersection(history.in_scope, observed);
                        present = self.sets.union(present, others);
                    }
                    points.push(self.sets.with(present, moment.item));
                }
                // It may be captured on some paths only, and have lost its bytes on the others.
                let restarts =
                    moment.effect == Effect::Start && self.sets.contains(history.captured, moment.item);
                if restarts && self.sets.contains(exposed, moment.item) {
                    arrivals.extend(self.arrival(moment.item, block, moment.at));
                }
                history = self.after(history, moment);
            }
        }
        (points, arrivals)
    }

    /// A local that occupies its bytes on only some paths into a block arrives on the others.
    fn arrivals_on_edges(&mut self, block: BlockId, occupying: Set, arrivals: &mut Vec<Arrival>) {
        for &previous in &self.order.predecessors[block] {
            let before = self.occupying(self.history_out[previous], self.needed_in[block]);
            let absent = self.sets.difference(occupying, before);
            let absent = self.sets.intersection(absent, self.needed_in[block]);
            let (block, at) = match self.coroutine.blocks[previous].ends_in_call {
                true => (block, Position::After(0)),
                false => (previous, Position::End),
            };
            arrivals.extend(
                self.sets.members(absent).into_iter().filter_map(|item| self.arrival(item, block, at)),
            );
        }
    }

    fn arrival(&self, number: usize, block: BlockId, at: Position) -> Option<Arrival> {
        self.coroutine.item(number).local().map(|local| Arrival { local, block, at })
    }
}
