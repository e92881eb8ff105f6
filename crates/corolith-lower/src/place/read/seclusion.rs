//! Finds the stretch of a local's scope in which it is *secluded*: nothing but loads and stores at fixed places has
//! used it on any path, so nothing else can have its address.
//!
//! A fused frame mostly stays so. Only the rare way to a suspend or a detour needs it in memory.
//!
//! Assumes that the program uses no pointer from an earlier scope of the local in a later one, and that the optimiser
//! does so only as [`reuse`] says.

use crate::analysis::budget::{Budget, OutOfBudget};
use crate::analysis::footprint::overlap;
use crate::analysis::reuse;
use crate::ir::dialect::scope_object;
use crate::ir::graph::{closure, following, preceding};
use crate::ir::intrinsic::{Calls, Intrinsic, save_of};
use crate::ir::memory::{self, is_scope_marker, moves_bytes, scope_starts};
use crate::ir::tags::CHECKING;
use crate::prepare::awaits::between;
use crate::{Map, Set};
use corolith_llvm::{Call, Dominators, Function, Instruction, Opcode, Use, Value};
use std::cell::LazyCell;
use std::ops::Range;

pub struct Seclusion {
    pub local: Instruction,
    /// The accesses that only ever find it secluded, and their offsets.
    pub accesses: Vec<(Use, i64)>,
    /// Each step out of seclusion after which its contents may be wanted: from where, and to where.
    pub exits: Vec<(Instruction, Instruction)>,
}

/// There is none unless some way through the scope would be spared a store.
pub fn read(budget: &mut Budget, local: Instruction) -> Result<Option<Seclusion>, OutOfBudget> {
    let (accesses, takers) = classify(local);
    let dependents = reuse::dependents(takers);
    budget.spend(dependents.len())?;
    let exposures: Set<_> = dependents.iter().map(|&dependent| place_of(dependent)).collect();
    let is_bound = |place: Instruction| is_scope_marker(place) && scope_object(place) == *local;
    let starts = scope_starts(*local);
    if exposures.is_empty() || starts.is_empty() || is_stored_ahead(&dependents, &starts) {
        return Ok(None);
    }
    let mut walk = |from: Vec<Instruction>, next: fn(Instruction) -> Vec<Instruction>| {
        let reached = closure(from, |place| if is_bound(place) { Vec::new() } else { next(place) });
        budget.spend(reached.len()).map(|()| reached)
    };
    let readers = accesses.iter().filter(|(used, _)| is_read(*used)).map(|(used, _)| used.user);
    let mut wanted = walk(readers.chain(exposures.iter().copied()).collect(), preceding)?;
    wanted.retain(|&place| !is_bound(place));

    // Where a way from elsewhere joins, or one that has exposed it, it is no longer secluded.
    let mut secluded = walk(starts.iter().flat_map(|&start| following(start)).collect(), following)?;
    let is_from_scope =
        |earlier: &Instruction| starts.contains(earlier) || secluded.contains(earlier) && !is_bound(*earlier);
    let joins = secluded.iter().copied().filter(|&place| !preceding(place).iter().all(is_from_scope));
    let mut spoilers: Vec<_> = joins.chain(exposures.iter().copied()).collect();
    let handovers = handovers(local.function());
    let exits = loop {
        let exposed = walk(spoilers.clone(), following)?;
        secluded.retain(|place| !exposed.contains(place) && !is_bound(*place));
        let steps = secluded
            .iter()
            .chain(&starts)
            .flat_map(|&from| following(from).into_iter().map(move |to| (from, to)));
        let exits: Set<_> = steps.filter(|(_, to)| !secluded.contains(to) && wanted.contains(to)).collect();
        // Only the edge of a branch has room for code.
        let is_tight = |from: &Instruction| {
            from.is_terminator() && !matches!(from.opcode(), Opcode::Branch | Opcode::Switch)
        };
        let earlier = |from: Instruction| handovers.get(&from).copied().or(Some(from).filter(is_tight));
        spoilers = exits.iter().filter_map(|&(from, _)| earlier(from)).collect();
        if spoilers.is_empty() {
            break exits;
        }
    };
    let accesses: Vec<_> = accesses.into_iter().filter(|(used, _)| secluded.contains(&used.user)).collect();
    let writes =
        accesses.iter().filter(|(used, _)| !is_read(*used)).flat_map(|(used, _)| following(used.user));
    let after_write =
        closure(writes, |place| if secluded.contains(&place) { following(place) } else { Vec::new() });
    let is_spared = after_write.iter().any(|place| !wanted.contains(place));
    Ok(is_spared.then(|| Seclusion { local, accesses, exits: exits.into_iter().collect() }))
}

/// Whether the address is stored on every way to one of `starts`. That turn may then find it there.
fn is_stored_ahead(dependents: &Set<Instruction>, starts: &[Instruction]) -> bool {
    let dominators = LazyCell::new(|| Dominators::of(starts[0].function()));
    let mut stores = dependents.iter().filter(|&&store| reuse::may_serve_by_memory(store));
    stores.any(|&store| starts.iter().any(|&start| dominators.dominates(store, start)))
}

/// The instructions from each save to its suspend, with that save. The frame may be gone when they have run.
fn handovers(coroutine: Function) -> Map<Instruction, Instruction> {
    let of_suspend = |suspend: Call| {
        let save = save_of(suspend).unwrap_or(*suspend);
        let inner = if save == *suspend { Vec::new() } else { between(save, *suspend) };
        inner.into_iter().chain([save, *suspend]).map(move |inner| (inner, save))
    };
    Calls::of(coroutine).to(Intrinsic::Suspend).flat_map(of_suspend).collect()
}

fn is_read(access: Use) -> bool {
    access.user.opcode() == Opcode::Load || moves_bytes(access.user) && access.index == 1
}

/// The accesses at fixed places, and the instructions that do anything else with `local`.
fn classify(local: Instruction) -> (Vec<(Use, i64)>, Set<Instruction>) {
    let (module, size) = (local.module(), local.allocated_size().unwrap_or(0) as i64);
    let offset = |pointer: Value| {
        Some(module.base_and_offset(pointer)).filter(|&(base, _)| base == *local).map(|(_, at)| at)
    };
    let is_step = |user: Instruction| user.opcode() == Opcode::ElementPointer && offset(*user).is_some();
    let pointers =
        closure([*local], |pointer| pointer.users().filter(|&user| is_step(user)).map(Instruction::value));
    let bytes = |used: Use| -> Option<Range<i64>> {
        let length = match used.user.opcode() {
            _ if used.user.is_ordered() || used.user.is_tagged(CHECKING) => return None,
            Opcode::Load => module.stored_size(used.user.ty())?,
            Opcode::Store if used.index == 1 => module.stored_size(used.user.operand(0).ty())?,
            _ if moves_bytes(used.user) && (used.index == 0 || !memory::calls(used.user, "llvm.memset")) => {
                used.user.operand(2).as_integer()?
            }
            _ => return None,
        };
        let start = offset(used.get())?;
        Some(start..start.checked_add(length.try_into().ok()?)?)
            .filter(|bytes| bytes.start >= 0 && bytes.end <= size)
    };
    let uses = pointers.iter().flat_map(|pointer| pointer.uses());
    let uses: Map<Use, Option<Range<i64>>> = uses
        .filter(|used| !is_step(used.user) && !is_scope_marker(used.user))
        .map(|used| (used, bytes(used)))
        .collect();

    // It may hold its own address, for as long as that is not loaded.
    let own_field = |used: Use| {
        let is_stored = used.user.opcode() == Opcode::Store && used.index == 0;
        uses.get(&Use { index: 1, ..used }).filter(|_| is_stored)?.clone()
    };
    let own_fields: Vec<_> = uses.keys().filter_map(|&used| own_field(used)).collect();
    let (mut accesses, mut takers) = (Vec::new(), Set::default());
    for (&used, bytes) in uses.iter().filter(|(used, _)| own_field(**used).is_none()) {
        match bytes {
            Some(bytes) if !is_read(used) || !own_fields.iter().any(|field| overlap(field, bytes)) => {
                accesses.push((used, bytes.start))
            }
            _ => _ = takers.insert(used.user),
        }
    }
    (accesses, takers)
}

/// The phis of a block all run at its start.
fn place_of(instruction: Instruction) -> Instruction {
    let first = instruction.block().instructions().next();
    first.filter(|_| instruction.opcode() == Opcode::Phi).unwrap_or(instruction)
}
