//! Has a coroutine's destroys of itself run its cleanup in place.
//!
//! All destroys share one copy of the cleanup, so the code stays linear in the number of suspends. Each jumps to
//! the code for its suspend, and a switch brings it back.
//! It is a copy because the first call goes on through some of the same blocks.

use crate::analysis::short_circuit::{Cleanup, ShortCircuit, block_after, known_in};
use crate::ir::graph::{after_result, place_of};
use crate::ir::intrinsic::Intrinsic;
use crate::ir::memory;
use crate::limits::MERGED_VALUES;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Instruction, Opcode, Use, Value};

/// `state` holds the number of the suspend, and is cleared. `before_each` is shown each destroy before that goes.
/// Returns the variables that the caller must promote, once it has used [`demote_bypassed`].
pub fn run_in_place(
    proof: &ShortCircuit,
    state: Instruction,
    before_each: impl Fn(Call),
) -> Vec<Instruction> {
    let (function, number) = (state.function(), state.allocated_type());
    let [start, end, nowhere] = ["destroy", "destroyed", ""].map(|name| function.append_block(name));
    Builder::at_end(nowhere).unreachable();
    // Which destroy runs, and what `state` held then.
    let [origin, cleared] = [(); 2].map(|()| Builder::at_entry(function).variable(number));
    let mut copy = Copy::of(&proof.cleanup, end, nowhere);
    let inputs = copy.pass_inputs();
    let entry = |suspend: Call| copy.blocks[&block_after(suspend)];

    // Only a destroy that may come at several suspends has to ask at which it is.
    let unsure = proof.destroys.values().filter(|suspends| suspends.len() > 1);
    let unsure: Set<Call> = unsure.flatten().copied().collect();
    let builder = Builder::at_end(start);
    let cases = (1..).zip(&proof.suspends).filter(|(_, suspend)| unsure.contains(*suspend));
    let cases = cases.map(|(number, &suspend)| (number, entry(suspend)));
    builder.switch(*builder.load(number, *cleared), nowhere, cases);

    let mut ways_back = Vec::new();
    for (index, (&destroy, suspends)) in (0..).zip(&proof.destroys) {
        before_each(destroy);
        let destroy = destroy.without_handler();
        ways_back.push((index, destroy.next().expect("not a terminator").split_before()));
        let target = if suspends.len() == 1 { entry(suspends[0]) } else { start };
        destroy.block().terminator().set_successor(0, target);
        let builder = Builder::before(*destroy);
        builder.store(*builder.load(number, *state), *cleared);
        builder.store(number.null(), *state);
        builder.store(number.constant(index), *origin);
        destroy.erase();
    }
    builder.move_to_end(end);
    builder.switch(*builder.load(number, *origin), nowhere, ways_back);
    [spare_phis(inputs, unsure.len()), vec![origin, cleared]].concat()
}

/// The shared cleanup makes it look as if one destroy could come back at another, past the definition of a value.
/// Passes such values through variables, and returns those to promote.
pub fn demote_bypassed(function: Function, destroys: usize) -> Vec<Instruction> {
    let dominators = Dominators::of(function);
    let is_bypassed =
        |&value: &Instruction| value.uses().into_iter().any(|used| !dominators.dominates_use(value, used));
    let bypassed: Vec<_> = function.instructions().filter(is_bypassed).collect();
    spare_phis(bypassed.into_iter().filter_map(Instruction::demote).collect(), destroys)
}

/// Where `ways` meet, each variable needs a phi operand for each. If both are many, most of the variables stay in
/// memory, as they would in a frame. Returns the others.
fn spare_phis(mut variables: Vec<Instruction>, ways: usize) -> Vec<Instruction> {
    if ways.min(variables.len()) > MERGED_VALUES {
        let accesses = variables.drain(MERGED_VALUES..).flat_map(|variable| variable.users());
        accesses.for_each(Instruction::make_volatile);
    }
    variables
}

struct Copy<'a> {
    cleanup: &'a Cleanup,
    blocks: Map<Block, Block>,
    values: Map<Instruction, Instruction>,
    /// The operands in the copy, which are still the original's, and the original block that needs each.
    operands: Vec<(Use, Block)>,
}

impl<'a> Copy<'a> {
    /// It leaves for `end` where the destroy is over, and for `nowhere` on the edges that a destroy does not take.
    fn of(cleanup: &'a Cleanup, end: Block, nowhere: Block) -> Copy<'a> {
        let function = end.function();
        let blocks =
            cleanup.blocks.iter().map(|&block| (block, function.append_block(block.value().name_bytes())));
        let mut copy =
            Copy { cleanup, blocks: blocks.collect(), values: Map::default(), operands: Vec::new() };
        cleanup.blocks.iter().for_each(|&block| copy.fill(block, end, nowhere));
        copy
    }

    fn fill(&mut self, block: Block, end: Block, nowhere: Block) {
        let cleanup = self.cleanup;
        let last = Builder::at_end(self.blocks[&block]).jump(end);
        // The copy has no metadata about aliasing, and so declares no scope for that.
        let is_wanted = |original: &Instruction| {
            cleanup.instructions.contains(original)
                && !memory::calls(*original, "llvm.experimental.noalias.scope.decl")
        };
        for original in block.instructions().filter(is_wanted) {
            if original.opcode() == Opcode::Phi {
                let phi = Builder::before(last).phi(original.ty());
                for (value, from) in
                    original.incoming().filter(|&(_, from)| cleanup.edges.contains(&(from, block)))
                {
                    self.operands.push((phi.add_incoming(value, self.blocks[&from]), from));
                }
                self.values.insert(original, phi);
                continue;
            }
            let new = original.copy_before(last);
            new.forget_aliasing();
            self.values.insert(original, new);
            self.operands.extend(new.operand_uses().map(|used| (used, block)));
            if original.is_terminator() {
                last.erase();
                for (index, next) in original.successors().enumerate() {
                    let is_taken = cleanup.edges.contains(&(block, next));
                    new.set_successor(index, if is_taken { self.blocks[&next] } else { nowhere });
                }
            }
        }
    }

    /// A value from another block may have been computed by the body or by the copy, so both write a variable.
    fn pass_inputs(&mut self) -> Vec<Instruction> {
        let variable =
            |&input: &Instruction| (input, Builder::at_entry(input.function()).variable(input.ty()));
        let variables: Map<_, _> = self.cleanup.inputs.iter().map(variable).collect();
        for (used, block) in std::mem::take(&mut self.operands) {
            let Some(value) = used.get().as_instruction().filter(|value| !value.is_static_alloca()) else {
                continue;
            };
            used.set(match constant(value) {
                Some(constant) => constant,
                None if value.block() == block => *self.values[&value],
                None => *Builder::before(place_of(used)).load(value.ty(), *variables[&value]),
            });
        }
        for (&input, &variable) in &variables {
            for value in [input].into_iter().chain(self.values.get(&input).copied()) {
                let first = value.block().first_free_place().filter(|_| value.opcode().leads_block());
                for place in first.map_or_else(|| after_result(value), |first| vec![first]) {
                    Builder::before(place).store(*value, *variable);
                }
            }
        }
        variables.into_values().collect()
    }
}

fn constant(value: Instruction) -> Option<Value> {
    known_in(false, value)
        .or_else(|| (Intrinsic::of(*value) == Some(Intrinsic::Free)).then(|| value.ty().null()))
}
