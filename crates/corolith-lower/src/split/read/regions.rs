//! Finds the code that each part of a split coroutine can reach.
//!
//! A suspend yields a constant in each part, and front ends pass such constants through phis to
//! choose among cleanups. Following them keeps the body out of the destroy function, the
//! cleanups out of the resume function, and both out of the path that returns to the caller.
//!
//! Assumes that a suspend yields only the outcomes that the ABI admits, and that a value is a part's constant
//! only if no suspend lies between its definition and its use.

use crate::analysis::constants::{self, Premise, Premises};
use crate::ir::graph::closure;
use crate::ir::intrinsic::{DESTROYED, Intrinsic, RESUMED, SUSPENDED};
use crate::split::abi::{Abi, Continuation, Division};
use crate::split::shape::{Ending, Shape, StateId};
use crate::{Map, Set};
use corolith_llvm::{Block, Instruction, Opcode, Value};
use std::collections::BTreeSet;

/// The most instructions that a continuation may have, to be specialised for each state.
const SPECIALIZED_SIZE_LIMIT: usize = 1500;
/// The instructions that each such copy may repeat for free: about what its dispatch would cost.
const SPECIALIZED_ALLOWANCE: usize = 12;

/// Each block that can run, in reverse postorder, with the successors that it can go on to.
pub type Region = Map<Block, Set<Block>>;

/// One of the functions that the coroutine becomes.
pub struct Part {
    /// `None` for the ramp.
    pub continuation: Option<Continuation>,
    pub running: Region,
    /// What runs between a suspend and the return to the caller.
    pub leaving: Region,
    /// The instructions that have an effect, or a result that is wanted.
    pub needed: Set<Instruction>,
}

impl Part {
    pub fn is_ramp(&self) -> bool {
        self.continuation.is_none()
    }

    fn outcome(&self) -> Option<u64> {
        self.continuation.as_ref().map(|continuation| continuation.outcome)
    }
}

/// The ramp and then the continuations, and the states that any of them can suspend in.
pub fn parts(shape: &Shape, abi: &dyn Abi) -> (Vec<Part>, Set<StateId>) {
    let mut explorer = Explorer { shape, abi, crossing: Map::default(), states: Set::default(), only: None };
    let ramp = explorer.part(None, None);
    let mut continuations = Vec::new();
    let mut explored = 0;
    while explorer.states.len() > explored {
        if abi.division() == Division::States {
            continuations.push(explorer.part(Some(RESUMED), Some(explorer.states[explored])));
            explored += 1;
            continue;
        }
        // Each part follows the suspends that it finds itself, so only the second can add more.
        let resume = explorer.part(Some(RESUMED), None);
        explored = explorer.states.len();
        continuations = vec![resume, explorer.part(Some(DESTROYED), None)];
    }
    match abi.division() {
        Division::States => {
            continuations.sort_by_key(|part| part.continuation.as_ref().map(|entry| entry.states[0]))
        }
        Division::Outcomes => {}
        Division::Both => {
            let specialized = continuations.first().and_then(|general| explorer.specialize(general));
            continuations.extend(specialized.into_iter().flatten());
        }
    }
    ([ramp].into_iter().chain(continuations).collect(), explorer.states)
}

/// The state that the coroutine is in once `block` is over, if it is not running then.
pub fn state_after(shape: &Shape, block: Block) -> Option<StateId> {
    match shape.ending(block)? {
        Ending::Suspend(state) => Some(state),
        Ending::Unwind(_) if !shape.frameless.contains(&block) => shape.final_state(),
        _ => None,
    }
}

/// Whether a part goes on past the suspend for `state`, rather than ending in a tail call.
pub fn leaves_by_returning(shape: &Shape, state: StateId, in_ramp: bool) -> bool {
    shape.suspends[state]
        .transfer
        .is_none_or(|transfer| in_ramp && Intrinsic::of(transfer.value()) != Some(Intrinsic::Yield))
}

struct Explorer<'a> {
    shape: &'a Shape,
    abi: &'a dyn Abi,
    crossing: Map<Instruction, bool>,
    states: Set<StateId>,
    /// The one state that the part being explored is entered in, if it is specialised.
    only: Option<StateId>,
}

/// The exploration of one region.
struct Walk {
    in_ramp: bool,
    leaving: bool,
    outcome: Option<u64>,
    /// By position in reverse postorder.
    reached: BTreeSet<usize>,
    edges: Set<(Block, Block)>,
    /// `None` for a value that is known to vary. A value that has not been seen yet has no entry.
    constants: Map<Instruction, Option<Value>>,
    /// The blocks for which the present visit has news.
    outdated: Vec<usize>,
}

/// What holds on all the edges that a walk has found so far.
struct Knowledge<'a, 'b> {
    explorer: &'a mut Explorer<'b>,
    walk: &'a Walk,
}

impl Premises for Knowledge<'_, '_> {
    fn about(&mut self, value: Instruction) -> Premise {
        let known = match (Intrinsic::of(*value), value.opcode()) {
            (Some(Intrinsic::InRamp), _) => Some(value.module().boolean(self.walk.in_ramp)),
            (Some(Intrinsic::Suspend), _) => self.walk.outcome.map(|outcome| value.ty().constant(outcome)),
            (_, Opcode::Phi) => self.walk.constants.get(&value).copied().flatten(),
            _ => return Premise::None,
        };
        known.map_or(Premise::Varies, Premise::Is)
    }

    /// A value that crosses a suspend may have been computed by another part.
    fn hold_in(&mut self, value: Instruction, block: Block) -> bool {
        value.block() == block || Intrinsic::of(*value).is_some() || !self.explorer.crosses(value)
    }
}

impl Explorer<'_> {
    /// A part for each state of `general`, unless they would repeat too much code.
    fn specialize(&mut self, general: &Part) -> Option<Vec<Part>> {
        let continuation = general.continuation.as_ref()?;
        let size = general.needed.len();
        (continuation.states.len() > 1 && size <= SPECIALIZED_SIZE_LIMIT).then_some(())?;
        let mut budget = size + size / 2 + SPECIALIZED_ALLOWANCE * continuation.states.len();
        let part = |&state| {
            let part = self.part(general.outcome(), Some(state));
            budget = budget.checked_sub(part.needed.len())?;
            Some(part)
        };
        continuation.states.iter().map(part).collect()
    }

    /// The part for `outcome`, or the ramp. It is entered in all states that admit it, or in `only`.
    fn part(&mut self, outcome: Option<u64>, only: Option<StateId>) -> Part {
        self.only = only;
        let (shape, in_ramp) = (self.shape, outcome.is_none());
        let admitted = |states: &Set<StateId>, abi: &dyn Abi| -> Set<StateId> {
            let mut states: Set<_> = only
                .map_or_else(|| states.iter().copied().collect(), |only| vec![only])
                .into_iter()
                .filter(|&state| outcome.is_some_and(|outcome| abi.admits(state, outcome)))
                .collect();

            states.sort();
            states
        };
        let entries = admitted(&self.states, self.abi).into_iter().map(|state| shape.suspends[state].after);
        let running = self.region(
            in_ramp,
            false,
            outcome,
            entries.chain(in_ramp.then(|| shape.function.entry())).collect(),
        );

        let exits = running.keys().filter_map(|&block| match shape.ending(block)? {
            Ending::Suspend(state) if leaves_by_returning(shape, state, in_ramp) => {
                Some(shape.suspends[state].after)
            }
            _ => None,
        });
        let leaving = self.region(in_ramp, true, Some(SUSPENDED), exits.collect());
        let needed = self.needed([&running, &leaving], in_ramp);
        let continuation =
            outcome.map(|outcome| Continuation { states: admitted(&self.states, self.abi), outcome });
        Part { continuation, running, leaving, needed }
    }

    fn region(&mut self, in_ramp: bool, leaving: bool, outcome: Option<u64>, entries: Vec<Block>) -> Region {
        let blocks = &self.shape.blocks;
        let reached =
            entries.iter().map(|entry| blocks.get_index_of(entry).expect("a reachable block")).collect();
        let mut walk = Walk {
            in_ramp,
            leaving,
            outcome,
            reached,
            edges: Set::default(),
            constants: Map::default(),
            outdated: Vec::new(),
        };
        corolith_flow::solve(walk.reached.clone(), |position, pending| {
            self.visit(&mut walk, blocks[position]);
            pending.extend(walk.outdated.drain(..));
        });
        let taken =
            |block: Block| block.successors().filter(|&next| walk.edges.contains(&(block, next))).collect();
        walk.reached.iter().map(|&position| (blocks[position], taken(blocks[position]))).collect()
    }

    fn visit(&mut self, walk: &mut Walk, block: Block) {
        let shape = self.shape;
        if !walk.leaving
            && let Some(state) = state_after(shape, block)
        {
            self.states.insert(state);
            if self.only.is_none() && walk.outcome.is_some_and(|outcome| self.abi.admits(state, outcome)) {
                self.reach(walk, shape.suspends[state].after);
            }
        }
        let stops = match shape.ending(block) {
            Some(Ending::Suspend(_)) => true,
            // A coroutine that is suspended already cannot be on its way to another suspend.
            Some(Ending::Save(_)) => walk.leaving,
            Some(Ending::Finish | Ending::Unwind(Some(_))) => !walk.in_ramp,
            _ => false,
        };
        if stops {
            return;
        }
        for next in constants::successors(&mut Knowledge { explorer: self, walk }, block) {
            walk.edges.insert((block, next));
            self.reach(walk, next);
            for &(phi, value) in shape.values_on_edge(block, next) {
                let known = walk.constants.get(&phi).copied();
                if known == Some(None) {
                    continue;
                }
                let constant = constants::constant(&mut Knowledge { explorer: self, walk }, value, block)
                    .filter(|&new| new.as_integer().is_some() && known.is_none_or(|old| old == Some(new)));
                if walk.constants.insert(phi, constant).is_some_and(|old| old != constant) {
                    let dependents = constants::dependents(phi);
                    let positions = dependents.iter().filter_map(|block| shape.blocks.get_index_of(block));
                    walk.outdated.extend(positions.filter(|position| walk.reached.contains(position)));
                }
            }
        }
    }

    fn reach(&self, walk: &mut Walk, block: Block) {
        let position = self.shape.blocks.get_index_of(&block).expect("a reachable block");
        walk.outdated.extend(walk.reached.insert(position).then_some(position));
    }

    fn crosses(&mut self, value: Instruction) -> bool {
        *self.crossing.entry(value).or_insert_with(|| self.shape.crosses_suspend(value))
    }

    fn needed(&mut self, regions: [&Region; 2], in_ramp: bool) -> Set<Instruction> {
        let shape = self.shape;
        let suspends = regions[0].keys().any(|&block| state_after(shape, block).is_some());
        let is_here = |block: Block| regions.iter().any(|region| region.contains_key(&block));
        let is_taken = |from: Block, to: Block| {
            regions.iter().any(|region| region.get(&from).is_some_and(|next| next.contains(&to)))
        };
        let inputs = |instruction: Instruction| {
            let decided = instruction.condition().is_some()
                && regions
                    .iter()
                    .all(|region| region.get(&instruction.block()).is_none_or(|next| next.len() < 2));
            let is_phi = instruction.opcode() == Opcode::Phi;
            (instruction.operand_uses())
                .filter(move |used| !decided && (!is_phi || is_taken(used.block(), instruction.block())))
                .filter_map(|used| used.get().as_instruction())
                .filter(|input| is_here(input.block()))
        };
        let keeps_all = shape.function.attributes().has("optnone");
        let is_pure = |instruction: Instruction| {
            let computes = !instruction.is_terminator() && instruction.is_speculatable() && !keeps_all;
            instruction.opcode() == Opcode::Phi || computes
        };

        let all = || regions.iter().flat_map(|region| region.keys()).flat_map(|block| block.instructions());
        let wanted = closure(all().filter(|&instruction| !is_pure(instruction)), inputs);
        if !suspends && !in_ramp {
            return wanted;
        }
        let for_later: Vec<_> =
            all().filter(|instruction| !wanted.contains(instruction) && self.crosses(*instruction)).collect();
        closure(wanted.into_iter().chain(for_later), inputs)
    }
}
