//! Which values are still needed where.
//!
//! Assumes that the graph has every edge that control can take, those of exceptions included.

use crate::flow::{Order, changed};
use crate::ranges::{self, Ranges};
use crate::sets::{Set, Sets};
use crate::{BlockId, Coroutine, Event, Plan, ValueId};
use cranelift_entity::{EntityRef, SecondaryMap};

pub struct Liveness {
    pub live_in: SecondaryMap<BlockId, Set>,
    pub live_out: SecondaryMap<BlockId, Set>,
    /// What each block uses before defining it.
    pub uses: SecondaryMap<BlockId, Set>,
    pub definitions: SecondaryMap<BlockId, Set>,
    /// For each value, the suspends that it crosses.
    pub at_suspends: Vec<Ranges>,
}

impl Liveness {
    /// A use of a value that `plan` recomputes counts as a use of its sources.
    pub fn of(coroutine: &Coroutine, order: &Order, plan: &Plan, sets: &mut Sets) -> Self {
        let mut uses = SecondaryMap::<_, Set>::new();
        let mut definitions = SecondaryMap::<_, Set>::new();
        for &block in &order.blocks {
            for event in coroutine.blocks[block].events.iter().rev() {
                match *event {
                    Event::Define(value) => {
                        definitions[block] = sets.with(definitions[block], value.index());
                        uses[block] = sets.without(uses[block], value.index());
                    }
                    Event::Use(value) => plan.sources(coroutine, value, &mut |source| {
                        uses[block] = sets.with(uses[block], source.index());
                    }),
                    _ => {}
                }
            }
        }

        let mut live_in = SecondaryMap::<_, Set>::new();
        let mut live_out = SecondaryMap::<_, Set>::new();
        order.backward(|block| {
            let successors = coroutine.blocks[block].successors.iter();
            live_out[block] = successors.fold(Set::EMPTY, |live, &next| sets.union(live, live_in[next]));
            let passing = sets.difference(live_out[block], definitions[block]);
            changed(&mut live_in[block], sets.union(passing, uses[block]))
        });

        let suspends = coroutine.blocks.keys().filter(|&block| coroutine.is_suspended(block));
        let at_suspends =
            ranges::of_members(suspends.map(|block| live_in[block]), coroutine.values.len(), sets);
        Liveness { live_in, live_out, uses, definitions, at_suspends }
    }

    pub fn at_entry(&self, coroutine: &Coroutine, sets: &Sets) -> Vec<ValueId> {
        sets.members(self.live_in[coroutine.entry()]).into_iter().map(ValueId::new).collect()
    }
}
