//! Mends the branch weights that clang gives a coroutine under `-fprofile-instr-use`.
//!
//! As they come, they make most of its body look cold. A wrong weight costs speed or code, and no more.

use crate::ir::graph::{closure, cycles};
use crate::ir::intrinsic::{Calls, DESTROYED, Intrinsic, RESUMED, flag};
use corolith_llvm::{Block, Call, Function, Opcode};

/// As far from 1 as LLVM's probabilities can tell, so that a loop keeps the count that its own branches give it.
const NEARLY_ALWAYS: u64 = 1 << 31;
/// Clang adds 1 to each count.
const NEVER: u64 = 1;

pub fn mend(coroutine: Function, calls: &Calls) {
    if let Some(entry_count) = coroutine.entry_count() {
        mend_first_branches(coroutine, entry_count);
        calls.to(Intrinsic::Suspend).for_each(weigh_suspend);
    }
}

/// Clang counts one way of a branch, and gives the other the rest. It starts the body of a coroutine with a count
/// of 0, so at the first branch there is no rest.
fn mend_first_branches(coroutine: Function, entry_count: u64) {
    let weights_of = |block: Block| block.terminator().branch_weights();
    let first =
        closure([coroutine.entry()], |block| block.successors().filter(move |_| weights_of(block).is_none()));
    let cycles = cycles(coroutine);
    for block in first.into_iter().filter(|block| !cycles.contains_key(block)) {
        let rest = |counted: u64| entry_count.saturating_sub(counted.saturating_sub(NEVER)) + NEVER;
        match weights_of(block).as_deref() {
            _ if block.terminator().opcode() != Opcode::Branch => {}
            Some(&[counted, NEVER]) => block.terminator().set_branch_weights(&[counted, rest(counted)]),
            Some(&[NEVER, counted]) => block.terminator().set_branch_weights(&[rest(counted), counted]),
            _ => {}
        }
    }
}

/// Clang counts no suspend, and LLVM would take each for a return or a destruction two times in three.
fn weigh_suspend(suspend: Call) {
    let usual = suspend.ty().constant(if flag(suspend) { DESTROYED } else { RESUMED });
    let switches = suspend.users().filter(|user| user.opcode() == Opcode::Switch);
    for switch in switches.filter(|switch| switch.branch_weights().is_none()) {
        let weight = |next| if Some(next) == switch.successor_for(usual) { NEARLY_ALWAYS } else { NEVER };
        switch.set_branch_weights(&switch.successors().map(weight).collect::<Vec<_>>());
    }
}
