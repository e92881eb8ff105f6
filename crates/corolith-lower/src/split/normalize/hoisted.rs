//! Deals with the address of a local that the optimiser takes once for several turns of its scope.
//!
//! To LLVM a local has one address. After the split it has another in each call, unless it is in the frame.

use crate::analysis::pointers::all_uses;
use crate::analysis::reuse::{is_pure, may_be_hoisted, may_serve_by_memory, may_serve_by_result};
use crate::ir::dialect::scope_object;
use crate::ir::graph::{closure, following, preceding};
use crate::ir::intrinsic::{Intrinsic, is_suspend};
use crate::ir::memory::{erase_scope_markers, is_scope_marker, scope_starts};
use crate::ir::tags::OWN_LOCAL;
use crate::{Map, Set};
use corolith_llvm::{Dominators, Function, Instruction, Opcode, Value};
use std::cell::LazyCell;

/// The most instructions that are moved for one address.
const CHAIN_LIMIT: usize = 12;

/// Turns an address into an integer where that is used. Done ahead of the scope, it would keep the
/// local's bytes for good. If an earlier turn's integer is meant, [`crate::prepare::numbered_addresses`] keeps it the same.
pub fn sink_addresses(function: Function) {
    let dominators = LazyCell::new(|| Dominators::of(function));
    let casts: Vec<_> =
        function.instructions().filter(|cast| cast.opcode() == Opcode::PointerToInteger).collect();
    for cast in casts {
        let local = function.module().base_and_offset(cast.operand(0)).0;
        let starts = scope_starts(local);
        let is_early = |link: Instruction| {
            starts.iter().any(|&start| dominators.dominates(link, start))
                && !starts.iter().any(|&start| dominators.dominates(start, link))
        };
        if is_early(cast) {
            sink(cast, is_early);
        }
    }
}

/// Takes away the scope of each local whose address is captured for a later turn, as when a loop is rotated.
pub fn widen_scopes(function: Function) {
    let dominators = LazyCell::new(|| Dominators::of(function));
    let allocas: Vec<_> =
        function.entry().instructions().filter(|alloca| alloca.is_static_alloca()).collect();
    for alloca in allocas {
        let starts = scope_starts(*alloca);
        let outlasts_turn = |capture: Instruction| {
            let mut later = starts.iter().filter(|&&start| dominators.dominates(capture, start));
            later.any(|&start| serves_turn(capture, start, &dominators))
        };
        if !starts.is_empty()
            && all_uses(*alloca).into_iter().any(|used| may_be_hoisted(used) && outlasts_turn(used.user))
        {
            erase_scope_markers(alloca);
        }
    }
}

/// Whether the turn of a scope that begins at `start` may rely on what `capture` has done before.
fn serves_turn(capture: Instruction, start: Instruction, dominators: &Dominators) -> bool {
    let local = scope_object(start);
    let ends_turn =
        |place: Instruction| place != start && is_scope_marker(place) && scope_object(place) == local;
    let turn =
        closure(
            [start],
            |place| if place == capture || ends_turn(place) { Vec::new() } else { following(place) },
        );
    // If this turn captures anew, a phi only carries a result of the last one.
    let is_repeated = turn.contains(&capture);
    let counts = move |user: &Instruction| !is_repeated || user.opcode() != Opcode::Phi;
    let dependents = closure([capture], |source| {
        source.users().filter(move |user| (source == capture || may_serve_by_result(source)) && counts(user))
    });

    let is_relied_on = |&&place: &&Instruction| {
        let is_left_in_memory = || {
            may_serve_by_memory(place)
                && (place.opcode() != Opcode::Store || may_be_read(place, start, ends_turn))
        };
        place != capture && turn.contains(&place) || dominators.dominates(place, start) && is_left_in_memory()
    };
    let relied_on: Vec<_> = dependents.iter().filter(is_relied_on).copied().collect();
    // The local of an inlined callee is on the stack, which moves only at a suspend.
    let may_move = || {
        let earlier = |place: Instruction| if place == capture { Vec::new() } else { preceding(place) };
        closure(relied_on.iter().copied().chain([start]), earlier).into_iter().any(is_suspend)
    };
    !relied_on.is_empty()
        && (local.as_instruction().is_some_and(|alloca| alloca.is_tagged(OWN_LOCAL)) || may_move())
}

/// Whether some path through the turn from `start` may read what `store` wrote, before it writes that again.
fn may_be_read(store: Instruction, start: Instruction, ends_turn: impl Fn(Instruction) -> bool) -> bool {
    let module = store.module();
    let slot = |store: Instruction| {
        (module.base_and_offset(store.operand(1)), module.stored_size(store.operand(0).ty()))
    };
    let rewrites = |place: Instruction| place.opcode() == Opcode::Store && slot(place) == slot(store);
    let onward =
        |place: Instruction| if ends_turn(place) || rewrites(place) { Vec::new() } else { following(place) };
    let holder = slot(store).0.0;
    let is_other_local = |pointer: Value| {
        let base = module.base_and_offset(pointer).0;
        let is_alloca = |value: Value| value.as_instruction().is_some_and(Instruction::is_static_alloca);
        base != holder
            && is_alloca(base)
            && (is_alloca(holder) || !holder.is_local() || Intrinsic::of(holder).is_some())
    };
    closure([start], onward).into_iter().any(|place| match place.opcode() {
        Opcode::Load | Opcode::Atomic => !is_other_local(place.operand(0)),
        opcode => opcode.is_call() && !is_pure(place) && !is_scope_marker(place),
    })
}

/// Whether it is cheap, and gives the same result wherever it is repeated.
pub fn computes(instruction: Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.opcode(), Arithmetic | Compare | Cast | ElementPointer | Select)
}

fn sink(cast: Instruction, is_early: impl Fn(Instruction) -> bool) {
    // What is computed within the scope belongs to that turn, and stays.
    let chain = closure([cast], |link| link.users().filter(|&user| computes(user) && is_early(user)));
    if chain.len() > CHAIN_LIMIT {
        return;
    }
    let uses: Vec<_> =
        chain.iter().flat_map(|link| link.uses()).filter(|used| !chain.contains(&used.user)).collect();
    if uses.iter().all(|used| !used.user.opcode().leads_block()) {
        for used in uses {
            let link = used.get().as_instruction().expect("a link");
            used.set(*repeat(link, &chain, used.user, &mut Map::default()));
        }
        chain.into_iter().for_each(Instruction::erase);
    }
}

/// Computes `link` again before `place`, with the links of `chain` that it needs and `copies` lacks.
pub fn repeat(
    link: Instruction,
    chain: &Set<Instruction>,
    place: Instruction,
    copies: &mut Map<Instruction, Instruction>,
) -> Instruction {
    if let Some(&copy) = copies.get(&link) {
        return copy;
    }
    let inputs = link.operand_uses().filter_map(|used| Some((used.index, used.get().as_instruction()?)));
    let inputs: Vec<_> = inputs
        .filter(|(_, input)| chain.contains(input))
        .map(|(index, input)| (index, repeat(input, chain, place, copies)))
        .collect();
    let copy = link.copy_before(place);
    inputs.into_iter().for_each(|(index, input)| copy.set_operand(index, *input));
    copies.insert(link, copy);
    copy
}
