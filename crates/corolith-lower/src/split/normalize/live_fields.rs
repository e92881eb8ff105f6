//! Keeps only the live fields of a local across a suspend.
//!
//! A local that is passed to a function stays in memory, but need not stay whole. If its address is not
//! captured, the bytes that are still wanted cross each suspend as values, and the rest is dropped.
//!
//! Assumes that a local whose address is neither captured nor compared may move, and that bytes which no path
//! reads before it overwrites them may be lost.

use crate::analysis::effects::calls_setjmp;
use crate::analysis::frames::Known;
use crate::analysis::pointers::{all_uses, role};
use crate::ir::dialect::mark_scope;
use crate::ir::graph::{following, preceding};
use crate::ir::intrinsic::{Calls, Intrinsic, OUTSIDE_FRAME, flag, is_suspend, save_of};
use crate::ir::memory::{SCOPE_START, calls, is_scope_marker, moves_bytes};
use crate::split::budget::Budget;
use crate::split::spread::{Effect, Pieces, spread};
use crate::{Map, Set};
use corolith_llvm::{Builder, Function, Instruction, Opcode, Type, Use};
use std::ops::Range;

/// The most bytes of one local that become values, over all suspends.
const COPY_LIMIT: u64 = 512;
/// The steps that the search may take for each instruction of the function.
const EFFORT: usize = 16;
const SCOPE_SANITIZERS: [&str; 3] = ["sanitize_address", "sanitize_hwaddress", "sanitize_memtag"];

pub fn split(function: Function, budget: &mut Budget) {
    // A local may be in scope on only some ways to a suspend, and these object to reading it on the others.
    if SCOPE_SANITIZERS.iter().any(|name| function.attributes().has(name)) {
        return;
    }
    let calls = Calls::of(function);
    // Ending by unwinding leads to the final suspend, and `longjmp` back, by edges that the search cannot see.
    if calls.to(Intrinsic::End).any(flag) && calls.to(Intrinsic::Suspend).any(flag) || calls_setjmp(function)
    {
        return;
    }
    let mut effort = EFFORT * function.instructions().count();
    let mut windows = Set::default();
    for suspend in calls.to(Intrinsic::Suspend) {
        windows.extend(
            save_of(suspend).into_iter().flat_map(|save| crate::prepare::awaits::between(save, *suspend)),
        );
    }
    let is_movable = |alloca: &Instruction| {
        alloca.is_static_alloca() && !alloca.is_tagged(OUTSIDE_FRAME) && !alloca.is_swift_error()
    };
    let mut allocas: Vec<_> = function.entry().instructions().filter(is_movable).collect();
    allocas.sort_by_cached_key(|alloca| alloca.allocated_size());
    for alloca in allocas {
        split_local(alloca, &windows, &mut effort, budget);
    }
}

fn split_local(
    alloca: Instruction,
    windows: &Set<Instruction>,
    effort: &mut usize,
    budget: &mut Budget,
) -> Option<()> {
    let size = alloca.allocated_size().filter(|&size| size > alloca.module().pointer_size())?;
    let uses = all_uses(*alloca);
    // Any pointer that is computed at run time could cross a suspend, and keep the whole local in the frame.
    let is_tame = |&used: &Use| {
        let is_fixed = alloca.module().base_and_offset(used.get()).0 == *alloca;
        let is_step = !role(used).derives
            || used.user.opcode() == Opcode::ElementPointer && !crosses_blocks(used.user, alloca);
        (is_fixed || !is_scope_marker(used.user))
            && is_step
            && !role(used).captures
            && !used.user.is_ordered()
            && used.user.opcode() != Opcode::Compare
            && !windows.contains(&used.user)
    };
    uses.iter().all(is_tame).then_some(())?;

    let known: Vec<_> = uses.iter().map(|&used| exact_bytes(used, alloca, size)).collect();
    let mut bounds: Vec<u64> =
        known.iter().flatten().flat_map(|bytes| [bytes.start, bytes.end]).chain([0, size]).collect();
    bounds.sort_unstable();
    bounds.dedup();
    (bounds.len() <= Pieces::BITS as usize).then_some(())?;
    let pieces_of = |bytes: &Range<u64>| -> Pieces {
        let below = |bound: u64| (1 << bounds.partition_point(|&other| other < bound)) - 1;
        below(bytes.end) & !below(bytes.start)
    };
    let mut effects = Map::<Instruction, Effect>::default();
    for (&used, bytes) in uses.iter().zip(&known) {
        let (effect, role) = (effects.entry(used.user).or_default(), role(used));
        let pieces = pieces_of(bytes.as_ref().unwrap_or(&(0..size)));
        let only = |holds: bool| if holds { pieces } else { 0 };
        effect.reads |= only(role.reads);
        effect.may_write |= only(role.writes);
        effect.resets |= only(role.writes && bytes.is_some() || is_scope_marker(used.user));
    }

    let wanted = spread(&effects, |effect| effect.reads, preceding, effort)?;
    let filled = spread(&effects, |effect| effect.may_write, following, effort)?;
    let kept = |(&suspend, &filled): (&Instruction, &Pieces)| {
        let pieces = filled & wanted.get(&suspend).unwrap_or(&0);
        let ranges = bounds.windows(2).enumerate().filter(move |(index, _)| pieces >> index & 1 == 1);
        (suspend, ranges.map(|(_, pair)| pair[0]..pair[1]).collect::<Vec<_>>())
    };
    let kept: Vec<_> = filled.iter().filter(|(place, _)| is_suspend(**place)).map(kept).collect();
    let totals =
        || kept.iter().map(|(_, ranges)| ranges.iter().map(|bytes| bytes.end - bytes.start).sum::<u64>());
    let saves_enough = totals().max().is_some_and(|most| most + alloca.alignment().max(size / 4) <= size);
    (saves_enough && totals().sum::<u64>() <= COPY_LIMIT).then_some(())?;
    // Were the planner to keep it in the frame after all, its fields would be there twice.
    if totals().any(|bytes| bytes > 0) && Known::at(*alloca).is_none() {
        budget.prepay(alloca, size)?;
    }
    if !uses.iter().any(|used| calls(used.user, SCOPE_START)) {
        mark_scope(&Builder::after(alloca), SCOPE_START, alloca);
    }
    kept.iter().for_each(|(suspend, ranges)| carry(alloca, *suspend, ranges));
    Some(())
}

/// Whether `step` is a pointer at no constant offset that is used in another block.
fn crosses_blocks(step: Instruction, alloca: Instruction) -> bool {
    step.module().base_and_offset(*step).0 != *alloca && step.users().any(|user| user.block() != step.block())
}

/// The bytes that a use surely touches, and no others.
fn exact_bytes(used: Use, alloca: Instruction, size: u64) -> Option<Range<u64>> {
    let (user, module) = (used.user, alloca.module());
    let (_, offset) = Some(module.base_and_offset(used.get())).filter(|&(base, _)| base == *alloca)?;
    let length = match user.opcode() {
        Opcode::Load => module.stored_size(user.ty())?,
        Opcode::Store => module.stored_size(user.operand(0).ty())?,
        _ => moves_bytes(user).then(|| user.operand(2).as_integer())??,
    };
    let start = u64::try_from(offset).ok()?;
    Some(start..start.checked_add(length).filter(|&end| end <= size)?)
}

/// Takes `ranges` out of the local before `suspend`, and puts them in a fresh one after it.
fn carry(alloca: Instruction, suspend: Instruction, ranges: &[Range<u64>]) {
    let call = suspend.as_call().expect("a suspend");
    let before = Builder::before(
        save_of(call).or(crate::ir::marker::transfer_before(call).map(|marker| *marker)).unwrap_or(suspend),
    );
    let after = Builder::after(suspend);
    mark_scope(&after, SCOPE_START, alloca);
    for bytes in ranges {
        let ty = piece_type(alloca, bytes);
        let value = before.load(ty, before.offset(*alloca, bytes.start as i64));
        value.set_alignment(1);
        after.store(*value, after.offset(*alloca, bytes.start as i64)).set_alignment(1);
    }
}

/// The type that the program gives these bytes, if it has one. Bytes in a vector keep apart which of them
/// were never written.
fn piece_type(alloca: Instruction, bytes: &Range<u64>) -> Type {
    let accesses = all_uses(*alloca)
        .into_iter()
        .filter(|&used| exact_bytes(used, alloca, u64::MAX).as_ref() == Some(bytes));
    let types: Set<Type> = accesses
        .filter_map(|used| match used.user.opcode() {
            Opcode::Load => Some(used.user.ty()),
            Opcode::Store => Some(used.user.operand(0).ty()),
            _ => None,
        })
        .collect();
    let length = (bytes.end - bytes.start) as u32;
    let is_whole = |ty: &Type| ty.is_pointer() || ty.integer_bits() == Some(8 * length);
    types
        .first()
        .copied()
        .filter(|ty| types.len() == 1 && is_whole(ty))
        .unwrap_or(alloca.module().integer(8).vector(length))
}
