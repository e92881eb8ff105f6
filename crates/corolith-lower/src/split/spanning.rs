//! Notes the locals that are in use across a suspend, before fusion and opened wrappers take suspends away.
//!
//! Stock LLVM keeps those in the frame, so they count against the stack budget even if no suspend is left.
//! Small ones go unnoted, as do all but the 64 largest. A wrong answer costs bytes, and no more.

use super::spread::{Effect, Pieces, spread};
use crate::analysis::pointers::{derived_through, role};
use crate::ir::graph::{following, preceding};
use crate::ir::intrinsic::{Calls, Intrinsic, is_suspend};
use crate::ir::memory::{SCOPE_END, calls, is_scope_marker, scope_starts};
use crate::ir::tags::SPANNING;
use crate::limits::RECURSIVE_STACK;
use crate::{Map, Set};
use corolith_llvm::{Function, Instruction, Value};
use std::cmp::Reverse;

/// The largest local that is not worth the search.
const SMALL: u64 = 8;

/// Whether an opened wrapper could call off a suspend that a local too large for some stacks lives across.
pub fn must_precede_wrappers(coroutine: Function) -> bool {
    let is_large =
        |local: Instruction| local.is_static_alloca() && local.allocated_size() > Some(RECURSIVE_STACK);
    coroutine.entry().instructions().any(is_large)
        && Calls::of(coroutine).first(Intrinsic::AwaitBool).is_some()
}

/// The coroutine must have been simplified, as stock too is then rid of the awaits that are always ready.
pub fn tag_locals(coroutine: Function) {
    // Stock takes a captured address to last from one turn of its scope to the next.
    at_suspends(coroutine, true).into_iter().flatten().for_each(|local| local.set_tagged(SPANNING, true));
}

/// The stack that those locals take together. The back end lets the ones whose scopes lie apart share bytes.
pub fn most_bytes(coroutine: Function) -> u64 {
    let groups = at_suspends(coroutine, false);
    let tagged = coroutine
        .entry()
        .instructions()
        .filter(|local| local.is_static_alloca() && local.is_tagged(SPANNING));
    let unscoped = groups.iter().flatten().copied().filter(|local| scope_starts(**local).is_empty());
    let lasting: Set<_> = tagged.chain(unscoped).collect();
    let bytes =
        |group: &Set<Instruction>| group.union(&lasting).filter_map(|local| local.allocated_size()).sum();
    groups.iter().chain([&lasting]).map(bytes).max().unwrap_or(0)
}

/// The locals that are in use across each suspend.
fn at_suspends(coroutine: Function, addresses_last: bool) -> Vec<Set<Instruction>> {
    let is_large = |local: &Instruction| local.is_static_alloca() && local.allocated_size() > Some(SMALL);
    let mut locals: Vec<_> = coroutine.entry().instructions().filter(is_large).collect();
    locals.sort_by_cached_key(|local| Reverse(local.allocated_size()));
    locals.truncate(Pieces::BITS as usize);

    let mut effects = Map::<Instruction, Effect>::default();
    for (index, local) in locals.iter().enumerate() {
        let pointers = derived_through(**local, |used| !role(used).captures);
        let uses: Vec<_> = pointers.into_iter().flat_map(Value::uses).collect();
        let lasts = addresses_last && uses.iter().any(|&used| role(used).captures);
        for used in uses {
            let (effect, role) = (effects.entry(used.user).or_default(), role(used));
            let only = |holds: bool| Pieces::from(holds) << index;
            let touches = role.reads || role.writes || role.captures;
            effect.may_write |= only(touches);
            effect.reads |= only(touches || calls(used.user, SCOPE_END));
            effect.resets |= only(is_scope_marker(used.user) && !lasts);
        }
    }
    // Each of the pieces passes an instruction once at most, so this is linear.
    let mut effort = usize::MAX;
    let earlier = spread(&effects, |effect| effect.may_write, following, &mut effort).unwrap_or_default();
    let later = spread(&effects, |effect| effect.reads, preceding, &mut effort).unwrap_or_default();
    let suspends = earlier.iter().filter(|(place, _)| is_suspend(**place));
    let groups: Set<Pieces> =
        suspends.map(|(suspend, pieces)| pieces & later.get(suspend).unwrap_or(&0)).collect();
    let members = |group: Pieces| {
        (0..locals.len()).filter(|index| group >> index & 1 == 1).map(|index| locals[index]).collect()
    };
    groups.into_iter().map(members).collect()
}
