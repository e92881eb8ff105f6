//! Keeps the body of a large coroutine out of its ramp.
//!
//! An await that may be ready lets the first call run on past it, so the ramp would get a copy of all
//! that follows. Instead the ramp suspends there, and resumes the coroutine at once.
//!
//! Assumes that a coroutine which suspends and is resumed at once cannot be told from one that runs on: the
//! ramp keeps nothing on its stack, lets no exception out, and returns what it knew before the body ran.

use crate::Set;
use crate::analysis::effects::calls_setjmp;
use crate::analysis::paths::successor_on;
use crate::ir::dialect::in_ramp;
use crate::ir::graph::{closure, fork};
use crate::ir::intrinsic::{
    Calls, DESTROYED, Intrinsic, OUTSIDE_FRAME, RESUMED, SUSPENDED, call_suspend, flag,
};
use crate::ir::marker::Marker;
use crate::ir::tags::ADDED;
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Instruction, Opcode, Value};
use corolith_report::SuspendKind;

/// The most instructions of the body that the ramp repeats.
const REPEAT_LIMIT: usize = 4000;

pub fn shorten_ramp(function: Function, begin: Call) -> Option<()> {
    (!function.has_at_most(REPEAT_LIMIT)).then_some(())?;
    let calls = Calls::of(function);
    // The first call must do nothing that a later one would not.
    let unwinds = calls.to(Intrinsic::End).any(flag);
    let keeps_stack = function.entry().instructions().any(|alloca| alloca.is_tagged(OUTSIDE_FRAME));
    (calls.first(Intrinsic::InRamp).is_none() && !unwinds && !keeps_stack && !calls_setjmp(function))
        .then_some(())?;

    let target = |suspend: Call, outcome: u64| successor_on(*suspend, outcome);
    let waits = || calls.to(Intrinsic::Suspend).filter(|&suspend| !flag(suspend));
    let resumed: Set<Block> = waits().map(|suspend| target(suspend, RESUMED)).collect::<Option<_>>()?;
    let leaving = target(waits().next()?, SUSPENDED)?;
    let suspending: Set<Block> = calls.to(Intrinsic::Suspend).map(|suspend| suspend.block()).collect();
    let onward =
        |block: Block| block.successors().take(if suspending.contains(&block) { 0 } else { usize::MAX });

    let first = closure([function.entry()], |block| {
        onward(block).filter({
            let goes_on = !resumed.contains(&block);
            move |_| goes_on
        })
    });
    let cuts: Vec<Block> = first.iter().copied().filter(|block| resumed.contains(block)).collect();
    closure(cuts.iter().copied(), onward).iter().flat_map(|block| block.instructions()).nth(REPEAT_LIMIT)?;
    let is_uniform = calls.to(Intrinsic::Suspend).all(|suspend| target(suspend, SUSPENDED) == Some(leaving))
        && calls.to(Intrinsic::End).all(|end| end.block() == leaving);
    let dominators = Dominators::of(function);
    let released = closure(calls.to(Intrinsic::Free).map(|free| free.block()), Block::successors);
    let has_frame = |cut: &Block| {
        *cut != begin.block() && dominators.dominates(*begin, cut.terminator()) && !released.contains(cut)
    };
    (is_uniform && cuts.iter().all(has_frame) && returns_at_once(leaving, begin, &dominators))
        .then(|| cuts.into_iter().for_each(|cut| hand_over(cut, leaving, begin)))
}

/// Whether `leaving` ends the coroutine and returns something that the body has no say in.
fn returns_at_once(leaving: Block, begin: Call, dominators: &Dominators) -> bool {
    let is_fixed = |value: Value| match value.as_instruction() {
        Some(source) => source.block() == leaving || source == *begin || dominators.dominates(source, *begin),
        None => true,
    };
    let is_plain = |instruction: Instruction| {
        let computes =
            instruction.is_speculatable() && !matches!(instruction.opcode(), Opcode::Load | Opcode::Phi);
        Intrinsic::of(*instruction) == Some(Intrinsic::End)
            || crate::ir::memory::is_scope_marker(instruction)
            || (computes || instruction.opcode() == Opcode::Return) && instruction.operands().all(is_fixed)
    };
    leaving.instructions().all(is_plain)
}

fn hand_over(cut: Block, leaving: Block, begin: Call) {
    let function = cut.function();
    let rest = cut.first_free_place().expect("a block after a switch").split_before();
    let (waiting, nowhere) = (function.append_block("handover"), function.append_block(""));
    Builder::at_end(nowhere).unreachable();
    let branch = fork(cut, in_ramp, waiting, rest);

    let builder = Builder::before(branch);
    builder.move_to_end(waiting);
    Marker::Transfer
        .call(&builder, &[begin.value(), begin.ty().null()])
        .argument_attributes(0)
        .add("nonnull");
    let suspend = call_suspend(&builder, false);
    ADDED.set(suspend.attributes(), &SuspendKind::Handover);
    builder.switch(suspend.value(), leaving, [(RESUMED, rest), (DESTROYED, nowhere)]);
}
