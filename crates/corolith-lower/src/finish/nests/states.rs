//! Finds the branches on a generator's state, and plans a copy of the way to each for each state.
//!
//! A state is a web of phis of constants. The copies keep every branch, and LLVM folds those that it finds decided.

use super::Cycles;
use super::copies::{Copies, can_copy};
use crate::Set;
use crate::analysis::constants::{self, Premise, Premises};
use crate::ir::graph::nearby;
use crate::limits::{FOLD_DEPTH, NEST_BLOCKS, THREADED_WEIGHT};
use corolith_llvm::{Block, Instruction, Opcode, Value};

/// The plans for one state in each cycle at most, so that none disturbs another.
pub fn find(cycles: &Cycles) -> Vec<Copies> {
    let (mut plans, mut served, mut tried) = (Vec::new(), Set::default(), Set::default());
    for (&block, &cycle) in cycles {
        let tested = block.terminator().condition().and_then(tested_phi);
        let Some(phi) = tested.filter(|&phi| !served.contains(&cycle) && tried.insert(phi)) else { continue };
        let is_inside = |block: Block| cycles.get(&block) == Some(&cycle);
        if let Some(copies) = State::of(phi, is_inside).and_then(|state| state.plan()) {
            served.insert(cycle);
            plans.push(copies);
        }
    }
    plans
}

/// The phi that alone decides `condition`.
fn tested_phi(condition: Value) -> Option<Instruction> {
    let only_variable = |instruction: &Instruction| {
        let mut variables = instruction.operands().filter(|operand| !operand.is_constant());
        let only = variables.next()?.as_instruction()?;
        (variables.next().is_none() && constants::is_foldable(*instruction)).then_some(only)
    };
    let chain = std::iter::successors(condition.as_instruction(), only_variable);
    chain.take(FOLD_DEPTH as usize).find(|instruction| instruction.opcode() == Opcode::Phi)
}

struct State {
    /// The blocks in which a phi of the state has a value that a branch will test, each with that phi.
    live: Set<(Block, Instruction)>,
}

/// The constants that phis of the state hold in a block, once its own phis have run.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Held(Vec<(Instruction, Value)>);

impl Held {
    fn get(&self, phi: Instruction) -> Option<Value> {
        self.0.iter().find(|held| held.0 == phi).map(|held| held.1)
    }
}

impl Premises for &Held {
    fn about(&mut self, value: Instruction) -> Premise {
        self.get(value).map_or(Premise::None, Premise::Is)
    }
}

impl State {
    fn of(tested: Instruction, is_inside: impl Fn(Block) -> bool) -> Option<State> {
        let as_phi = |value: Value| {
            value.as_instruction().filter(|phi| phi.opcode() == Opcode::Phi && is_inside(phi.block()))
        };
        let phis = nearby(as_phi(*tested), NEST_BLOCKS, |phi| phi.operands().filter_map(as_phi));
        // What enters the cycle may be unknown, since it is tested only once.
        let is_constant = |(value, from): (Value, Block)| {
            value.is_constant() || as_phi(value).is_some() || !is_inside(from)
        };
        if phis.is_empty()
            || phis.len() > NEST_BLOCKS
            || !phis.iter().flat_map(|phi| phi.incoming()).all(is_constant)
        {
            return None;
        }
        let tests = |phi: Instruction| {
            let is_test =
                move |block: &Block| block.terminator().condition().and_then(tested_phi) == Some(phi);
            constants::dependents(phi).into_iter().filter(is_test).map(move |block| (block, phi))
        };
        let needs = phis.iter().flat_map(|&phi| tests(phi)).filter(|&(block, _)| is_inside(block));
        let live = nearby(needs, NEST_BLOCKS, |(block, phi)| {
            let earlier = block.predecessors().filter(|&earlier| is_inside(earlier));
            earlier.filter_map(move |earlier| Some((earlier, as_phi(on_edge(phi, earlier, block))?)))
        });
        (live.len() <= NEST_BLOCKS).then(|| State { live })
    }

    fn plan(&self) -> Option<Copies> {
        let blocks: Set<_> = self.live.iter().map(|&(block, _)| block).collect();
        if !blocks.iter().all(|&block| can_copy(block)) {
            return None;
        }
        let entries = blocks.iter().flat_map(|&to| to.predecessors().map(move |from| (from, to)));
        let copies = Copies::plan(entries, NEST_BLOCKS, |held, from, to| self.route(held, from, to))?;
        (!copies.originals().is_empty() && copies.weight() <= THREADED_WEIGHT).then_some(copies)
    }

    /// What is held in `to`, if anything, when it is entered from `from`.
    fn route(&self, held: Option<&Held>, from: Block, to: Block) -> Option<Held> {
        if held.is_some_and(|mut held| !constants::successors(&mut held, from).contains(&to)) {
            return None;
        }
        let constant = |phi: Instruction| {
            let value = on_edge(phi, from, to);
            value.as_integer().map(|_| value).or_else(|| held?.get(value.as_instruction()?))
        };
        let live = self.live.iter().filter(|&&(block, _)| block == to);
        let next: Vec<_> = live.filter_map(|&(_, phi)| Some((phi, constant(phi)?))).collect();
        (!next.is_empty()).then_some(Held(next))
    }
}

/// The value at the end of `from` that `phi` has in `to`.
fn on_edge(phi: Instruction, from: Block, to: Block) -> Value {
    if phi.block() == to { phi.incoming_from(from).expect("an edge") } else { *phi }
}
