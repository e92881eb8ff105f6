//! Places the stores and reloads of values that cross a suspend.
//!
//! A value is stored as late as it can be, just before the coroutine is published, and never
//! while its slot still holds it. It is reloaded as late as it can be too: at its use, unless
//! that is in a tight loop, in a sealed block, or after a join with a path that did not store it.
//!
//! Assumes:
//! - A slot changes only by a store of its own value, so it stays good until the value is defined again.
//! - Whatever is live at a suspend is defined before the coroutine is published, or can be recomputed. A
//!   value that is defined later is stored at the suspend, which races with a resumer on another thread.
//! - A sealed block is entered only from blocks that may reload for it.

use crate::flow::{Order, changed};
use crate::liveness::Liveness;
use crate::ranges::point_count;
use crate::sets::{Set, Sets};
use crate::{Action, BlockId, BlockKind, Coroutine, Event, Plan, Position, Step, Steps, ValueId};
use cranelift_entity::{EntityRef, SecondaryMap};

/// A value that crosses more suspends than this is stored once, where it is defined, since each
/// suspend that may be skipped would need a store of its own.
const LATE_STORE_LIMIT: usize = 2;
/// The same for a value defined in a tight loop, where a store on every turn costs more.
const LATE_STORE_LIMIT_IN_LOOP: usize = 8;

pub fn place(
    coroutine: &Coroutine,
    order: &Order,
    plan: &Plan,
    liveness: &Liveness,
    sets: &mut Sets,
) -> Steps {
    let mut placer = Placer {
        coroutine,
        order,
        plan,
        liveness,
        sets,
        stored_early: SecondaryMap::new(),
        stored_in: SecondaryMap::new(),
        required: SecondaryMap::new(),
    };
    placer.choose_early_stores();
    placer.find_stored();
    placer.find_required();
    placer.steps()
}

struct Placer<'a> {
    coroutine: &'a Coroutine,
    order: &'a Order,
    plan: &'a Plan,
    liveness: &'a Liveness,
    sets: &'a mut Sets,
    /// What each block stores as soon as it defines it.
    stored_early: SecondaryMap<BlockId, Set>,
    /// What is in its slot on every path into each block.
    stored_in: SecondaryMap<BlockId, Set>,
    /// What must be in a register on the way into each block.
    required: SecondaryMap<BlockId, Set>,
}

impl Placer<'_> {
    fn choose_early_stores(&mut self) {
        for &block in &self.order.blocks {
            if self.coroutine.blocks[block].kind != BlockKind::Running {
                continue;
            }
            let limit = match self.order.in_tight_loop[block] {
                true => LATE_STORE_LIMIT_IN_LOOP,
                false => LATE_STORE_LIMIT,
            };
            let mut defined = self.sets.members(self.liveness.definitions[block]);
            defined.retain(|&value| point_count(&self.liveness.at_suspends[value]) > limit);
            self.stored_early[block] = self.sets.of(defined);
        }
    }

    /// What is in its slot once the events of `block` are over.
    fn stored_after_events(&mut self, block: BlockId) -> Set {
        let unchanged = self.sets.difference(self.stored_in[block], self.liveness.definitions[block]);
        self.sets.union(unchanged, self.stored_early[block])
    }

    /// What must be in its slot when control leaves `block`. A value that is defined only after
    /// publishing has to wait for the suspend itself.
    fn due(&mut self, block: BlockId) -> Set {
        let contents = &self.coroutine.blocks[block];
        let suspends = contents.successors.iter().filter(|&&next| self.coroutine.is_suspended(next));
        let crossing = suspends
            .chain(&contents.publishes)
            .fold(Set::EMPTY, |live, &suspend| self.sets.union(live, self.liveness.live_in[suspend]));
        self.sets.intersection(crossing, self.liveness.live_out[block])
    }

    fn find_stored(&mut self) {
        let mut stored_out = SecondaryMap::<BlockId, Option<Set>>::new();
        let order = self.order;
        order.forward(self.coroutine, |block| {
            let known = order.predecessors[block].iter().filter_map(|&previous| stored_out[previous]);
            self.stored_in[block] = match block == self.coroutine.entry() {
                true => Set::EMPTY,
                false => known
                    .fold(self.liveness.live_in[block], |all, stored| self.sets.intersection(all, stored)),
            };
            let (stored, due) = (self.stored_after_events(block), self.due(block));
            changed(&mut stored_out[block], Some(self.sets.union(stored, due)))
        });
    }

    fn required_by_successors(&mut self, block: BlockId) -> Set {
        let successors = self.coroutine.blocks[block].successors.iter();
        successors.fold(Set::EMPTY, |all, &next| self.sets.union(all, self.required[next]))
    }

    /// Whether `block` leaves all its reloads to its predecessors.
    fn reloads_beforehand(&self, block: BlockId) -> bool {
        self.coroutine.blocks[block].kind == BlockKind::Sealed || self.order.in_tight_loop[block]
    }

    fn find_required(&mut self) {
        let order = self.order;
        order.backward(|block| {
            let mut required = self.sets.difference(self.liveness.live_in[block], self.stored_in[block]);
            if self.reloads_beforehand(block) {
                let later = self.required_by_successors(block);
                let passing = self.sets.difference(later, self.liveness.definitions[block]);
                let wanted = self.sets.union(passing, self.liveness.uses[block]);
                required = self.sets.union(required, wanted);
            }
            changed(&mut self.required[block], required)
        });
    }

    fn steps(&mut self) -> Steps {
        let mut all_steps = Steps::new();
        let mut held_out = SecondaryMap::<BlockId, Set>::new();
        for &block in &self.order.blocks {
            if self.coroutine.is_suspended(block) {
                continue;
            }
            let inherited = self.order.predecessors[block]
                .iter()
                .map(
                    |&previous| {
                        if self.order.precedes(previous, block) { held_out[previous] } else { Set::EMPTY }
                    },
                )
                .reduce(|all, held| self.sets.intersection(all, held));
            let held = self.sets.union(inherited.unwrap_or_default(), self.required[block]);
            held_out[block] = self.steps_in(block, held, &mut all_steps[block]);
        }
        all_steps
    }

    /// Given the values in registers before `block`, returns those in registers after it.
    fn steps_in(&mut self, block: BlockId, mut held: Set, steps: &mut Vec<Step>) -> Set {
        let contents = &self.coroutine.blocks[block];
        for (index, event) in contents.events.iter().enumerate() {
            match *event {
                Event::Use(value) if !contents.in_ramp => {
                    self.plan.sources(self.coroutine, value, &mut |source| {
                        if !self.sets.contains(held, source.index()) {
                            held = self.sets.with(held, source.index());
                            steps.push(Step { at: Position::After(index), action: Action::Reload(source) });
                        }
                    })
                }
                Event::Define(value) => {
                    held = self.sets.with(held, value.index());
                    if self.sets.contains(self.stored_early[block], value.index()) {
                        steps.push(Step { at: Position::After(index + 1), action: Action::Store(value) });
                    }
                }
                _ => {}
            }
        }

        let (stored, due) = (self.stored_after_events(block), self.due(block));
        let required = self.required_by_successors(block);
        let reloaded = if contents.in_ramp { Set::EMPTY } else { self.sets.difference(required, held) };
        let unstored = self.sets.difference(due, stored);
        let values = |set: Set| self.sets.members(set).into_iter().map(ValueId::new);
        let last = values(reloaded).map(Action::Reload).chain(values(unstored).map(Action::Store));
        steps.extend(last.map(|action| Step { at: Position::End, action }));

        if contents.calls && !self.reloads_beforehand(block) {
            // The slot is as good a place to wait out a call as a saved register.
            held = self.sets.difference(held, stored);
        }
        self.sets.union(held, required)
    }
}
