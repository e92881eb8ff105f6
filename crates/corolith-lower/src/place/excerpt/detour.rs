//! Cuts a step in two: the code that may run while the parent does, and the *detour* that runs once it is suspended.
//!
//! Where the step is bound to come to a noisy block, it writes the number of that cut and the values that are live
//! there into slots, and returns. The detour is a function that takes those slots and goes on from the cut.
//!
//! What cannot pass from one function to another, such as an exception in flight or a local whose address is
//! known, moves the cut up to where it is made.
//!
//! Assumes that a local is dead after the end of its scope, that its address outlasts that only as [`reuse`] says,
//! and that nothing in the step depends on the native stack's depth.

use crate::analysis::pointers::{all_uses, role};
use crate::analysis::reuse;
use crate::ir::dialect::scope_object;
use crate::ir::graph::closure;
use crate::ir::memory::{self, SCOPE_END, is_scope_marker};
use crate::limits::CUT_MOVES;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Function, Instruction, Opcode, Type, Use, Value};

/// The distance between slots, and so the largest value that can pass.
pub const SLOT_BYTES: u64 = 16;

pub struct Detour {
    /// It takes the frame, which it ignores, a null pointer, and the slots. It returns the next handle or null.
    pub function: Function,
    /// The first holds the number of the cut, or zero if the step needs no detour.
    pub slots: Vec<Type>,
}

/// What passes in a slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cargo {
    Value(Value),
    /// All that a local holds.
    Contents(Instruction, Type),
}

impl Cargo {
    fn ty(self) -> Type {
        match self {
            Cargo::Value(value) => value.ty(),
            Cargo::Contents(_, ty) => ty,
        }
    }
}

/// The first block of each cut, and what is live there.
#[derive(Default)]
struct Plan {
    cuts: Map<Block, Set<Cargo>>,
    /// The live pointers that the detour works out again, from the frame or from a local of its own.
    addresses: Set<Instruction>,
}

/// There is none if nothing would be left of `step`.
pub fn cut(step: Function, mut noisy: Set<Block>, symbol: &str) -> Option<Detour> {
    let is_movable =
        |inner: Instruction| !inner.is_dynamic_alloca() && inner.opcode() != Opcode::IndirectBranch;
    step.instructions().all(is_movable).then_some(())?;
    separate_locals(step, &mut noisy);
    let mut moves = 0..=CUT_MOVES;
    let plan = loop {
        let doomed = doomed_blocks(&noisy);
        moves.next().filter(|_| !doomed.contains(&step.entry()))?;
        match plan(step, &doomed) {
            Ok(plan) => break Some(plan).filter(|plan| !plan.cuts.is_empty())?,
            Err(earlier) => noisy.extend(earlier),
        }
    };
    let cargo: Set<Cargo> = plan.cuts.values().flatten().copied().collect();
    let number = step.module().integer(32);
    let slots: Vec<Type> = [number].into_iter().chain(cargo.iter().map(|cargo| cargo.ty())).collect();
    let function = build_detour(step, &plan, &cargo, &slots);
    function.value().set_name(format!("{symbol}.detour"));
    leave_at_cuts(step, &plan, &cargo, number);
    Some(Detour { function, slots })
}

/// Leaves nothing but the allocas in the entry block.
fn separate_locals(step: Function, noisy: &mut Set<Block>) {
    let entry = step.entry();
    let locals: Vec<_> = entry.instructions().filter(|local| local.is_static_alloca()).collect();
    let body = entry.instructions().next().expect("a terminator at least").split_before();
    locals.into_iter().for_each(|local| local.move_before(entry.terminator()));
    if noisy.swap_remove(&entry) {
        noisy.insert(body);
    }
}

/// The blocks that come to a noisy one unless they throw. No cut can lie on the way to a handler.
fn doomed_blocks(noisy: &Set<Block>) -> Set<Block> {
    let mut doomed = noisy.clone();
    let mut done = 0;
    while let Some(&block) = doomed.get_index(done) {
        for earlier in block.predecessors() {
            let end = earlier.terminator();
            let is_bound = match end.opcode() {
                Opcode::Branch | Opcode::Switch => earlier.successors().all(|next| {
                    doomed.contains(&next)
                        || next.instructions().all(|only| only.opcode() == Opcode::Unreachable)
                }),
                _ => true,
            };
            doomed.extend(is_bound.then_some(earlier));
        }
        done += 1;
    }
    doomed
}

/// Fails with the blocks that the cuts must come before.
fn plan(step: Function, doomed: &Set<Block>) -> Result<Plan, Vec<Block>> {
    let kept = closure([step.entry()], |block| block.successors().filter(|next| !doomed.contains(next)));
    let firsts: Set<Block> =
        kept.iter().flat_map(|block| block.successors()).filter(|next| doomed.contains(next)).collect();
    let (mut plan, mut earlier) = (Plan::default(), Vec::new());
    plan.cuts = firsts.iter().map(|&first| (first, Set::default())).collect();
    let (module, frame) = (step.module(), step.parameter(0));
    let bound = bound_values(step);
    let cut_off = closure(firsts.iter().copied(), Block::successors);

    let phis = firsts.iter().flat_map(|first| first.phis());
    let results =
        kept.iter().skip(1).flat_map(|block| block.instructions()).chain(phis).map(Instruction::value);
    for value in [frame].into_iter().chain(results) {
        let live = cuts_with_live(value, &firsts);
        let base = module.base_and_offset(value).0;
        let is_address = value != base
            && (base == frame || base.as_instruction().is_some_and(Instruction::is_static_alloca));
        let cargo = match value.as_instruction() {
            _ if live.is_empty() => continue,
            Some(address) if is_address => {
                plan.addresses.insert(address);
                (base == frame).then_some(frame)
            }
            Some(result) if bound.contains(&value) || !fits_slot(result, value.ty()) => {
                let is_at_cut = firsts.contains(&result.block());
                let before = result.block().predecessors().filter(|block| is_at_cut && kept.contains(block));
                earlier.extend(before.chain([result.block()]));
                None
            }
            _ => Some(value),
        };
        live.iter().for_each(|first| plan.cuts[first].extend(cargo.map(Cargo::Value)));
    }

    for local in step.entry().instructions().filter(|local| local.is_static_alloca()) {
        let uses = uses_among(local, &kept);
        let open = cuts_in_scope(local, &uses, &kept, &firsts);
        let is_in_detour = || all_uses(*local).iter().any(|used| cut_off.contains(&used.user.block()));
        let may_be_reused = uses.iter().any(|&used| role(used).derives || reuse::may_be_hoisted(used));
        match contents_type(local, &uses, &bound) {
            _ if open.is_empty() && !(may_be_reused && is_in_detour()) => {}
            Some(ty) => open.iter().for_each(|first| _ = plan.cuts[first].insert(Cargo::Contents(local, ty))),
            None => earlier.extend(uses.iter().map(|used| used.block())),
        }
    }
    if earlier.is_empty() { Ok(plan) } else { Err(earlier) }
}

fn fits_slot(place: Instruction, ty: Type) -> bool {
    place.module().stored_size(ty).is_some_and(|size| size <= SLOT_BYTES)
}

/// The values that mean something only to the function that has made them: an exception in flight, the number of its
/// type, a place on the stack.
fn bound_values(step: Function) -> Set<Value> {
    let is_source = |source: &Instruction| match source.as_call() {
        Some(call) => call.calls_intrinsic() && !call.is("speculatable"),
        None => source.opcode() == Opcode::LandingPad,
    };
    closure(step.instructions().filter(is_source).map(Instruction::value), |value| {
        use Opcode::*;
        let passes_on = |user: &Instruction| {
            matches!(user.opcode(), Aggregate | Phi | Select | Freeze | Cast | Arithmetic)
        };
        value.users().filter(passes_on).map(Instruction::value)
    })
}

/// Those of `firsts` in which `value` is live, after their phis.
fn cuts_with_live(value: Value, firsts: &Set<Block>) -> Vec<Block> {
    let home = value.as_instruction().map(Instruction::block);
    let blocks = value.uses().into_iter().map(|used| used.block());
    let live = closure(blocks, |block| block.predecessors().filter(move |_| Some(block) != home));
    let is_phi = value.as_instruction().is_some_and(|phi| phi.opcode() == Opcode::Phi);
    live.into_iter().filter(|block| firsts.contains(block) && (Some(*block) != home || is_phi)).collect()
}

/// What is done with `local` in the `kept` blocks, other than to mark its scope or to step to a fixed place in it.
fn uses_among(local: Instruction, kept: &Set<Block>) -> Vec<Use> {
    let is_fixed =
        |user: Instruction| user.ty().is_pointer() && local.module().base_and_offset(*user).0 == *local;
    let uses = all_uses(*local).into_iter().filter(|used| kept.contains(&used.block()));
    uses.filter(|used| !is_scope_marker(used.user) && !is_fixed(used.user)).collect()
}

/// Those of `firsts` that one of `uses` leads to before the scope of `local` ends.
fn cuts_in_scope(local: Instruction, uses: &[Use], kept: &Set<Block>, firsts: &Set<Block>) -> Vec<Block> {
    let ends = |inner: Instruction| memory::calls(inner, SCOPE_END) && scope_object(inner) == *local;
    let open_after =
        uses.iter().filter(|used| !used.user.following().any(ends)).map(|used| used.user.block());
    let entered = open_after
        .flat_map(|block| if kept.contains(&block) { block.successors().collect() } else { vec![block] });
    let reached = closure(entered, |block| {
        let goes_on = kept.contains(&block) && !block.instructions().any(ends);
        block.successors().filter(move |_| goes_on)
    });
    reached.into_iter().filter(|block| firsts.contains(block)).collect()
}

/// The type as which `uses` load and store all of `local`, if they do nothing else with it.
fn contents_type(local: Instruction, uses: &[Use], bound: &Set<Value>) -> Option<Type> {
    let accessed = |&Use { user, index }: &Use| match user.opcode() {
        _ if user.operand(index) != *local => None,
        Opcode::Load => Some(user.ty()),
        Opcode::Store if index == 1 && !bound.contains(&user.operand(0)) => Some(user.operand(0).ty()),
        _ => None,
    };
    let types: Set<Type> = uses.iter().map(accessed).collect::<Option<_>>()?;
    let ty = *types.first().filter(|_| types.len() == 1)?;
    (fits_slot(local, ty) && local.module().stored_size(ty) == local.allocated_size()).then_some(ty)
}

fn build_detour(step: Function, plan: &Plan, cargo: &Set<Cargo>, slots: &[Type]) -> Function {
    let detour = step.duplicate_as(step.result_type(), slots);
    ["nonnull", "noundef", "align", "dereferenceable"]
        .iter()
        .for_each(|name| detour.parameter_attributes(0).remove(name));
    let copies: Map<Instruction, Instruction> = step.instructions().zip(detour.instructions()).collect();
    let blocks: Map<Block, Block> = step.blocks().zip(detour.blocks()).collect();
    let starts: Vec<Block> = plan.cuts.keys().map(|first| after_phis(blocks[first])).collect();
    let (entry, given) = (detour.entry(), |index: usize| detour.parameter(3 + index as u32));
    let (jump, frame) = (entry.terminator(), detour.parameter(0));
    let builder = Builder::before(jump);
    for address in plan.addresses.iter().map(|address| copies[address]) {
        let (base, offset) = step.module().base_and_offset(*address);
        address.replace_with(builder.displace(base, step.module().address_integer().constant(offset as u64)));
    }

    // A scope may have begun in the step.
    let locals: Vec<_> = entry.instructions().filter(|local| local.is_static_alloca()).collect();
    locals.into_iter().for_each(memory::erase_scope_markers);

    let mut variables = Vec::new();
    for (index, &item) in cargo.iter().enumerate() {
        match item {
            Cargo::Value(value) => match value.as_instruction() {
                None => frame.replace_uses_with(given(index)),
                Some(result) => variables.extend(copies[&result].demote().map(|variable| (index, variable))),
            },
            Cargo::Contents(local, _) => {
                builder.store(given(index), *copies[&local]).set_alignment(local.alignment());
            }
        }
    }
    variables.iter().for_each(|&(index, variable)| _ = builder.store(given(index), *variable));
    builder.switch(detour.parameter(2), starts[0], (2..).zip(starts[1..].iter().copied()));
    jump.erase();
    detour.remove_unreachable_blocks();
    detour.promote(&variables.into_iter().map(|(_, variable)| variable).collect::<Vec<_>>());
    detour
}

/// Gives the rest of `block` a block of its own, with room before it for what stores its phis.
fn after_phis(block: Block) -> Block {
    block.first_free_place().expect("a block that a branch leads to").split_before()
}

fn leave_at_cuts(step: Function, plan: &Plan, cargo: &Set<Cargo>, number: Type) {
    for (cut, (&first, live)) in (1..).zip(&plan.cuts) {
        after_phis(first);
        let jump = first.terminator();
        let builder = Builder::before(jump);
        let fill = |slot: usize, value: Value| {
            let place = builder.offset(step.parameter(1), slot as i64 * SLOT_BYTES as i64);
            builder.store(value, place).set_alignment(1);
        };
        fill(0, number.constant(cut));
        for &item in live {
            let value = match item {
                Cargo::Value(value) => value,
                Cargo::Contents(local, ty) => builder.load_aligned(ty, *local, local.alignment()),
            };
            fill(1 + cargo.get_index_of(&item).expect("listed"), value);
        }
        builder.ret(Some(step.result_type().null()));
        jump.erase();
    }
    step.remove_unreachable_blocks();
}
