//! Walks the ways on from a point, in phases that its caller names, and leaves out branches that constants decide.
//!
//! A block is walked once for each phase, and a value counts as constant only while all ways there in that phase
//! agree on it. So every way that can run is walked, if the caller's premises are true.

use super::budget::Budget;
use super::constants::{self, Premise, Premises};
use super::paths::normal_successors;
use crate::limits::PATH_CONSTANTS;
use crate::{Map, Set};
use corolith_llvm::{Block, Instruction, Opcode, Value};
use std::hash::Hash;

/// How a way goes on from an instruction.
pub enum Next<Phase> {
    In(Phase),
    /// The same, but not to the handler of an invoke.
    WithoutHandler(Phase),
    Nowhere,
}

pub type Edges = Set<(Block, Block)>;

struct Known<'a> {
    given: &'a dyn Fn(Instruction) -> Option<Value>,
    values: &'a Map<Instruction, Value>,
}

impl Premises for Known<'_> {
    fn about(&mut self, value: Instruction) -> Premise {
        self.values.get(&value).copied().or_else(|| (self.given)(value)).map_or(Premise::None, Premise::Is)
    }
}

/// Shows `step` each instruction that can run from `start` on, where `given` names the values that are constant.
/// Returns the edges that can be taken, or `None` if `step` does or the budget runs out.
pub fn follow<Phase: Copy + Eq + Hash>(
    budget: &mut Budget,
    start: (Block, Phase),
    given: &dyn Fn(Instruction) -> Option<Value>,
    mut step: impl FnMut(Instruction, Phase) -> Option<Next<Phase>>,
) -> Option<Edges> {
    let mut visits = Map::from_iter([(start, Map::default())]);
    let mut edges = Edges::default();
    let solved = corolith_flow::try_solve([0], |index, pending| {
        let (&(block, mut phase), values) = visits.get_index(index).expect("a visit");
        let (values, mut unwinds) = (values.clone(), true);
        for instruction in block.instructions() {
            budget.spend(1).or(Err(()))?;
            (phase, unwinds) = match step(instruction, phase).ok_or(())? {
                Next::In(phase) => (phase, true),
                Next::WithoutHandler(phase) => (phase, false),
                Next::Nowhere => return Ok(()),
            };
        }
        let mut known = Known { given, values: &values };
        let mut targets = constants::successors(&mut known, block);
        targets.retain(|&next| unwinds || normal_successors(block).any(|normal| normal == next));
        for next in targets {
            edges.insert((block, next));
            let arriving = on_edge(&mut known, block, next);
            let is_new = !visits.contains_key(&(next, phase));
            let entry = visits.entry((next, phase));
            let index = entry.index();
            let agreed = entry.or_insert_with(|| arriving.clone());
            let count = agreed.len();
            agreed.retain(|value, constant| arriving.get(value) == Some(constant));
            pending.extend((is_new || agreed.len() < count).then_some(index));
        }
        Ok::<_, ()>(())
    });
    solved.ok().map(|()| edges)
}

fn on_edge(known: &mut Known, from: Block, to: Block) -> Map<Instruction, Value> {
    let mut values = known.values.clone();
    values.extend(decided_by(from, to));
    // What `to` defines is about to be computed again.
    values.retain(|value, _| value.block() != to);
    for phi in to.phis() {
        let constant = constants::constant(known, phi.incoming_from(from).expect("an edge"), from);
        values.extend(constant.map(|constant| (phi, constant)));
    }
    values.drain(..values.len().saturating_sub(PATH_CONSTANTS));
    values
}

/// The condition of the branch that leads from `from` to `to`, if other code asks about it too.
fn decided_by(from: Block, to: Block) -> Option<(Instruction, Value)> {
    let branch = Some(from.terminator()).filter(|branch| branch.opcode() == Opcode::Branch)?;
    let condition = branch.condition()?.as_instruction().filter(|condition| !condition.has_one_use())?;
    let [then, otherwise] = branch.successors().collect::<Vec<_>>()[..] else { return None };
    (then != otherwise).then(|| (condition, branch.module().boolean(to == then)))
}
