//! The structure of a normalised coroutine: where it begins, suspends and ends.

use crate::analysis::paths::{frameless_blocks, late_blocks, returning_blocks};
use crate::ir::graph::{closure, reverse_postorder};
use crate::ir::intrinsic::{Calls, Intrinsic, flag, funclet_of, id_of, save_of};
use crate::ir::marker::transfer_before;
use crate::report::diagnostics::{Result, malformed};
use crate::{Map, Set};
use corolith_llvm::{Block, Call, Function, Instruction, Opcode, Use, Value};
use cranelift_entity::{PrimaryMap, entity_impl};

/// A suspend point, and so a state that the coroutine can wait in.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(u32);
entity_impl!(StateId, "state");

pub struct Suspend {
    pub call: Call,
    pub is_final: bool,
    /// The block after the suspend. No other leads to it, and only it uses the suspend's result.
    pub after: Block,
    /// Just before the suspend: the marker for the coroutine that is resumed next, or another ABI's suspend.
    pub transfer: Option<Call>,
}

/// What the last instruction but one of a block does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Begin,
    Save(StateId),
    Suspend(StateId),
    /// `coro.end` on a normal path.
    Finish,
    /// `coro.end` on an unwind path, with the cleanup funclet that it is in, if any.
    Unwind(Option<Value>),
}

pub struct Shape {
    pub function: Function,
    pub calls: Calls,
    pub begin: Call,
    pub suspends: PrimaryMap<StateId, Suspend>,
    /// In reverse postorder.
    pub blocks: Set<Block>,
    pub endings: Map<Block, Ending>,
    /// The blocks between a save and its suspend.
    pub published: Set<Block>,
    /// The blocks that lead up to `coro.begin`, its own included.
    pub prologue: Set<Block>,
    /// The blocks that only a way through `coro.free` leads to, and that lead to no suspend.
    pub epilogue: Set<Block>,
    /// The blocks that the first call may run once the coroutine has suspended or ended.
    pub late: Set<Block>,
    /// Those of them that run if nothing throws from then on.
    pub returning: Set<Block>,
    /// The blocks that can be reached without passing `coro.begin`.
    pub frameless: Set<Block>,
    /// What the phis at the end of each edge take from it.
    pub edge_values: Map<(Block, Block), Vec<(Instruction, Value)>>,
}

impl Shape {
    pub fn of(function: Function) -> Result<Shape> {
        let calls = Calls::of(function);
        let begin = calls.first(Intrinsic::Begin).expect("validated");
        let blocks = reverse_postorder(function);
        let mut endings = Map::from_iter([(begin.block(), Ending::Begin)]);
        for end in calls.to(Intrinsic::End) {
            let funclet = funclet_of(end).map(Instruction::value);
            endings.insert(end.block(), if flag(end) { Ending::Unwind(funclet) } else { Ending::Finish });
        }

        let mut suspends = PrimaryMap::new();
        let mut published = Set::default();
        for call in calls.to(Intrinsic::Suspend) {
            let transfer = transfer_before(call);
            let after = call.block().successors().next().expect("normalised");
            let state = suspends.push(Suspend { call, is_final: flag(call), after, transfer });
            let save = save_of(call).expect("normalised").block();
            endings.extend([(save, Ending::Save(state)), (call.block(), Ending::Suspend(state))]);
        }
        for (state, suspend) in &suspends {
            let is_own_save = |block: &Block| endings.get(block) == Some(&Ending::Save(state));
            let window = closure([suspend.call.block()], |block| {
                block.predecessors().filter(|block| !is_own_save(block))
            });
            if window.iter().skip(1).any(|block| endings.contains_key(block)) {
                return malformed(
                    *suspend.call,
                    "no other suspend or coro.end may come between a save and its suspend",
                );
            }
            if window.contains(&suspend.after) {
                return malformed(*suspend.call, "each way back to a suspend must pass its coro.save");
            }
            published.extend(window);
        }

        let mut edge_values = Map::<_, Vec<_>>::default();
        for &block in &blocks {
            for phi in block.phis() {
                for (value, from) in phi.incoming() {
                    let values = edge_values.entry((from, block)).or_default();
                    if values.last() != Some(&(phi, value)) {
                        values.push((phi, value));
                    }
                }
            }
        }
        Ok(Shape {
            epilogue: epilogue(function, &calls),
            late: late_blocks(function),
            returning: returning_blocks(function),
            function,
            calls,
            begin,
            suspends,
            blocks,
            endings,
            published,
            prologue: closure([begin.block()], Block::predecessors),
            frameless: frameless_blocks(begin),
            edge_values,
        })
    }

    pub fn id(&self) -> Call {
        id_of(self.begin)
    }

    /// In the order of [`Shape::blocks`].
    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// The state that `block` suspends in.
    pub fn state_at(&self, block: Block) -> Option<StateId> {
        let Ending::Suspend(state) = self.ending(block)? else { return None };
        Some(state)
    }

    /// Whether it looks like a generator: until its end, it suspends without handing on its handle or its turn.
    pub fn only_yields(&self) -> bool {
        let hands_on = |used: Use| {
            let is_stored = used.user.opcode() == Opcode::Store && used.index == 0;
            let is_passed = used.user.as_call().is_some_and(|call| !call.calls_intrinsic());
            (is_stored || is_passed) && self.published.contains(&used.user.block())
        };
        self.suspends.values().all(|suspend| suspend.is_final || suspend.transfer.is_none())
            && !self.begin.uses().into_iter().any(hands_on)
    }

    pub fn ending(&self, block: Block) -> Option<Ending> {
        self.endings.get(&block).copied()
    }

    pub fn values_on_edge(&self, from: Block, to: Block) -> &[(Instruction, Value)] {
        self.edge_values.get(&(from, to)).map_or(&[], Vec::as_slice)
    }

    /// The suspend that a coroutine is taken to be at once it has ended by unwinding.
    pub fn final_state(&self) -> Option<StateId> {
        self.suspends.iter().find(|(_, suspend)| suspend.is_final).map(|(state, _)| state)
    }

    /// Whether control can leave the way from a save to its suspend.
    pub fn may_call_off_suspend(&self) -> bool {
        let inner = self.published.iter().filter(|&&block| self.state_at(block).is_none());
        inner.flat_map(|block| block.successors()).any(|next| !self.published.contains(&next))
    }

    /// Whether some path from the definition of `value` to a use of it passes a suspend.
    pub fn crosses_suspend(&self, value: Instruction) -> bool {
        let home = value.block();
        let mut pending: Vec<Block> =
            value.uses().into_iter().map(|used| used.block()).filter(|&block| block != home).collect();
        let mut seen: Set<Block> = pending.iter().copied().collect();
        while let Some(block) = pending.pop() {
            for previous in block.predecessors() {
                if self.state_at(previous).is_some() {
                    return true;
                }
                if previous != home && seen.insert(previous) {
                    pending.push(previous);
                }
            }
        }
        false
    }
}

fn epilogue(function: Function, calls: &Calls) -> Set<Block> {
    let blocks_of = |intrinsic| calls.to(intrinsic).map(|call| call.block());
    let frees: Set<Block> = blocks_of(Intrinsic::Free).collect();
    let before = closure([function.entry()], |block| block.successors().filter(|next| !frees.contains(next)));
    let suspending = closure(blocks_of(Intrinsic::Suspend), Block::predecessors);
    function.blocks().filter(|block| !before.contains(block) && !suspending.contains(block)).collect()
}
