//! Proves that a coroutine short-circuits: whenever its first call suspends, that call also destroys it, and no
//! other code gets at it in between. Such a coroutine is never resumed. Its wrappers must have been inlined.
//!
//! One walk follows the first call from each save to the destroy, and another the cleanup that this destroy runs.
//! The code between a save and the destroy either has no way to the frame, or is all in sight.
//!
//! Assumes that no coroutine is destroyed while it runs or goes on once it is destroyed, and that an
//! `operator delete` in another file resumes none that is about to be destroyed.

use super::budget::Budget;
use super::effects::{Contained, Reliance};
use super::pointers::{all_uses, role};
use super::ways::{self, Edges, Next};
use super::{links, own_frame};
use crate::ir::intrinsic::{DESTROYED, Intrinsic, SUSPENDED, flag, is_suspend, save_of};
use crate::ir::marker::Marker;
use crate::ir::memory::is_scope_marker;
use crate::ir::runtime;
use crate::{Map, Set};
use corolith_llvm::{Block, Call, Dominators, Function, Instruction, Opcode, Predicate, Value};

/// For each suspend, the instructions at which the coroutine runs on if its await calls it off or throws.
/// Each suspend must be the last instruction but one of its block.
pub type Awaits = Map<Call, Set<Instruction>>;

pub struct ShortCircuit {
    /// Those that the first call can reach.
    pub suspends: Set<Call>,
    /// The calls by which it destroys itself, each with the suspends that it may be at.
    pub destroys: Map<Call, Set<Call>>,
    pub cleanup: Cleanup,
    pub reliance: Reliance,
}

/// The code that those destroys run.
#[derive(Default)]
pub struct Cleanup {
    /// Without the `coro.end` that it stops at, and what follows that.
    pub instructions: Set<Instruction>,
    pub blocks: Set<Block>,
    pub edges: Edges,
    /// The values that it uses outside their own blocks.
    pub inputs: Set<Instruction>,
}

/// The block in which a suspend's result is first used.
pub fn block_after(suspend: Call) -> Block {
    suspend.block().successors().next().expect("a jump")
}

/// The constant that `value` is in the first call once it has suspended, or else in a destroy.
pub fn known_in(is_first_call: bool, value: Instruction) -> Option<Value> {
    match Intrinsic::of(*value)? {
        Intrinsic::InRamp => Some(value.module().boolean(is_first_call)),
        Intrinsic::Suspend => Some(value.ty().constant(if is_first_call { SUSPENDED } else { DESTROYED })),
        _ => None,
    }
}

pub fn prove(begin: Call, awaits: &Awaits) -> Option<ShortCircuit> {
    let function = begin.function();
    let mut budget = Budget::of(function);
    let starts = awaits.keys().map(|&suspend| (save_of(suspend).unwrap_or(*suspend), suspend)).collect();
    let mut first = FirstCall { begin, awaits, starts, seen: Seen::default() };
    let given = |value: Instruction| known_in(true, value).or_else(|| test_of_handle(begin, value));
    ways::follow(&mut budget, (function.entry(), Phase::Running), &given, |instruction, phase| {
        first.step(instruction, phase)
    })?;
    let seen = first.seen;
    (!seen.destroys.is_empty()).then_some(())?;
    let cleanup = read_cleanup(&mut budget, begin, &seen.suspends)?;
    (has_inputs_in_time(begin, &cleanup, &seen) && !spoils_local(begin, &cleanup, &seen.afterwards))
        .then_some(())?;
    let reliance = out_of_reach(begin, &seen.meanwhile)?;
    Some(ShortCircuit { suspends: seen.suspends, destroys: seen.destroys, cleanup, reliance })
}

/// An owner asks whether it has a handle before it destroys that.
fn test_of_handle(begin: Call, test: Instruction) -> Option<Value> {
    (test.tests_equality() && test.operand(1).ty().is_pointer() && test.operand(1).is_null()).then_some(())?;
    own_frame::offset(begin, test.operand(0))?;
    Some(test.module().boolean(test.predicate() == Some(Predicate::NotEqual)))
}

pub fn destroys_itself(begin: Call, instruction: Instruction) -> bool {
    Marker::of(*instruction) == Some(Marker::Destroy)
        && own_frame::offset(begin, instruction.operand(0)) == Some(0)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    Running,
    /// Between a save and its suspend.
    Saved(Call),
    /// The same, but destroyed already.
    Destroyed(Call),
    /// Past the suspend, and still alive.
    Leaving(Call),
    Gone,
}

#[derive(Default)]
struct Seen {
    suspends: Set<Call>,
    destroys: Map<Call, Set<Call>>,
    /// What runs while the coroutine is suspended and alive.
    meanwhile: Set<Instruction>,
    /// What runs once it has been destroyed.
    afterwards: Set<Instruction>,
    /// What runs between a suspend and its destroy, whichever comes first.
    between: Set<(Instruction, Call)>,
}

struct FirstCall<'a> {
    begin: Call,
    awaits: &'a Awaits,
    /// The suspend that each save belongs to.
    starts: Map<Instruction, Call>,
    seen: Seen,
}

impl FirstCall<'_> {
    fn step(&mut self, instruction: Instruction, mut phase: Phase) -> Option<Next<Phase>> {
        match phase {
            Phase::Saved(suspend) if self.awaits[&suspend].contains(&instruction) => phase = Phase::Running,
            Phase::Destroyed(suspend) if self.awaits[&suspend].contains(&instruction) => {
                return Some(Next::Nowhere);
            }
            _ => {}
        }
        if let Some(&suspend) = self.starts.get(&instruction) {
            (phase == Phase::Running).then_some(())?;
            self.seen.suspends.insert(suspend);
            phase = Phase::Saved(suspend);
        }
        if phase != Phase::Running && destroys_itself(self.begin, instruction) {
            // The cleanup's calls would have to be bound to the funclet.
            let call = instruction.as_call()?;
            (!call.has_bundles() || call.function().has_landing_pad_personality()).then_some(())?;
            let (suspend, next) = match phase {
                Phase::Saved(suspend) => (suspend, Phase::Destroyed(suspend)),
                Phase::Leaving(suspend) => (suspend, Phase::Gone),
                _ => return None,
            };
            self.seen.destroys.entry(call).or_default().insert(suspend);
            return Some(Next::WithoutHandler(next));
        }
        match phase {
            Phase::Saved(suspend) if instruction == *suspend => Some(Next::In(Phase::Leaving(suspend))),
            Phase::Destroyed(suspend) if instruction == *suspend => Some(Next::In(Phase::Gone)),
            _ if is_suspend(instruction) => None,
            Phase::Running => Some(Next::In(phase)),
            Phase::Saved(_) => self.while_alive(instruction, phase),
            Phase::Leaving(suspend) => {
                self.seen.between.insert((instruction, suspend));
                self.while_alive(instruction, phase)
            }
            Phase::Destroyed(suspend) => {
                self.seen.between.insert((instruction, suspend));
                self.seen.afterwards.insert(instruction);
                Some(Next::In(phase))
            }
            // If the conversion of the return object throws now, clang's code frees the frame a second time.
            Phase::Gone => {
                self.seen.afterwards.insert(instruction);
                Some(Next::WithoutHandler(phase))
            }
        }
    }

    fn while_alive(&mut self, instruction: Instruction, phase: Phase) -> Option<Next<Phase>> {
        match (Intrinsic::of(*instruction), Marker::of(*instruction)) {
            // The conversion of the return object has thrown.
            (Some(Intrinsic::Free), _) if matches!(phase, Phase::Leaving(_)) => return Some(Next::Nowhere),
            (Some(Intrinsic::Save | Intrinsic::InRamp | Intrinsic::End | Intrinsic::Size), _)
            | (_, Some(Marker::Hidden)) => {}
            (Some(_), _) | (_, Some(Marker::Transfer)) => return None,
            _ if leaves(instruction) => return None,
            _ => _ = self.seen.meanwhile.insert(instruction),
        }
        Some(Next::In(phase))
    }
}

fn leaves(instruction: Instruction) -> bool {
    instruction.opcode() == Opcode::Return
        || instruction.opcode() != Opcode::Invoke && instruction.may_throw()
}

/// Fails if a destructor may throw: the body would then catch that, in the middle of the destroy.
fn read_cleanup(budget: &mut Budget, begin: Call, suspends: &Set<Call>) -> Option<Cleanup> {
    let mut cleanup = Cleanup::default();
    for &suspend in suspends {
        let step = |instruction: Instruction, ()| {
            use {Intrinsic::*, Opcode::*};
            cleanup.blocks.insert(instruction.block());
            match (Intrinsic::of(*instruction), instruction.opcode()) {
                (Some(End), _) if !flag(instruction.as_call()?) => return Some(Next::Nowhere),
                (Some(Free | InRamp), _) => return Some(Next::In(())),
                (Some(Size | Align), _) => {}
                (Some(_), _) | (_, IndirectBranch | CallBranch | CatchSwitch | Alloca) => return None,
                _ if leaves(instruction) || destroys_itself(begin, instruction) => return None,
                _ if instruction.as_call().is_some_and(|call| call.is("noduplicate")) => return None,
                _ => {}
            }
            cleanup.instructions.insert(instruction);
            Some(Next::In(()))
        };
        let edges = ways::follow(budget, (block_after(suspend), ()), &|value| known_in(false, value), step)?;
        cleanup.edges.extend(edges);
    }
    for used in cleanup.instructions.iter().flat_map(|instruction| instruction.operand_uses()) {
        let Some(input) = used.get().as_instruction() else { continue };
        let is_taken =
            used.user.opcode() != Opcode::Phi || cleanup.edges.contains(&(used.block(), used.user.block()));
        let is_fixed = input.is_static_alloca()
            || known_in(false, input).is_some()
            || Intrinsic::of(*input) == Some(Intrinsic::Free);
        if is_taken && !is_fixed && input.block() != used.block() {
            (!input.ty().is_token()).then_some(())?;
            cleanup.inputs.insert(input);
        }
    }
    Some(cleanup)
}

/// To LLVM the cleanup runs right after the suspend. Whether its inputs are the same at the destroy.
fn has_inputs_in_time(begin: Call, cleanup: &Cleanup, seen: &Seen) -> bool {
    let dominators = Dominators::of(begin.function());
    let is_input = |&(value, suspend): &(Instruction, Call)| {
        cleanup.inputs.contains(&value) && dominators.dominates(value, *suspend)
    };
    !seen.between.iter().any(is_input)
}

/// To LLVM the first call does not go on after the cleanup. So it may have that call read a local that the
/// cleanup changes, unless it has been told that the suspend may write that local.
fn spoils_local(begin: Call, cleanup: &Cleanup, afterwards: &Set<Instruction>) -> bool {
    let is_spoiled = |local: Instruction| {
        let uses = all_uses(*local);
        let within = |code: &Set<Instruction>| {
            let roles = uses.iter().filter(|used| code.contains(&used.user)).map(|&used| role(used));
            roles.fold((false, false), |(reads, writes), role| (reads | role.reads, writes | role.writes))
        };
        let ends =
            uses.iter().any(|used| is_scope_marker(used.user) && cleanup.instructions.contains(&used.user));
        let ((reads, writes), (is_read, is_written)) = (within(&cleanup.instructions), within(afterwards));
        ((writes || ends) && (is_read || is_written) || reads && is_written)
            && !uses.iter().any(|used| Marker::of(*used.user) == Some(Marker::Escape))
    };
    begin.function().entry().instructions().filter(|local| local.is_static_alloca()).any(is_spoiled)
}

/// Proves that `code` cannot resume the coroutine, or leave it behind by a jump for others to find.
fn out_of_reach(begin: Call, code: &Set<Instruction>) -> Option<Reliance> {
    let is_private = links::private_frame(begin).is_some_and(|private| {
        let mut given = code.intersection(&private.users).filter_map(|user| user.as_call());
        given.all(Call::calls_intrinsic)
    });
    match is_private {
        true => Some(Reliance::default()),
        false => Some(Contained::but_for(runtime::comes_back, code.iter().copied())?.reliance()),
    }
}

/// Whether the first call comes to no suspend, and so is the only one.
pub fn never_suspends(coroutine: Function) -> bool {
    let step = |instruction: Instruction, ()| (!is_suspend(instruction)).then_some(Next::In(()));
    ways::follow(&mut Budget::of(coroutine), (coroutine.entry(), ()), &|value| known_in(true, value), step)
        .is_some()
}
