//! Weighs the ways on from each suspend, where the front end has applied a profile.
//!
//! Clang counts no suspend. LLVM would then take each for a return or a destruction two times in three, and the code
//! after a few of them, or in a loop around one, for cold. A wrong weight costs speed or code, and no more.

use crate::ir::intrinsic::{Calls, DESTROYED, Intrinsic, RESUMED, flag};
use corolith_llvm::{Function, Opcode};

/// As far from 1 as LLVM's probabilities can tell, so that a loop keeps the count that its own branches give it.
const NEARLY_ALWAYS: u64 = 1 << 31;

pub fn add(coroutine: Function, calls: &Calls) {
    if coroutine.entry_count().is_none() {
        return;
    }
    for suspend in calls.to(Intrinsic::Suspend) {
        let usual = suspend.ty().constant(if flag(suspend) { DESTROYED } else { RESUMED });
        let switches = suspend.users().filter(|user| user.opcode() == Opcode::Switch);
        for switch in switches.filter(|switch| switch.branch_weights().is_none()) {
            let weight = |next| if Some(next) == switch.successor_for(usual) { NEARLY_ALWAYS } else { 1 };
            switch.set_branch_weights(&switch.successors().map(weight).collect::<Vec<_>>());
        }
    }
}
