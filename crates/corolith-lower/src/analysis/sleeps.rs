//! Finds the suspends at which a coroutine may really wait.
//!
//! One that transfers to a child which never does is over as soon as the child is. This assumes that a child
//! which ends in a transfer goes back to its parent. Only the bound on the heap rests on that.

use super::frames::Known;
use crate::Set;
use crate::ir::intrinsic::{Calls, Intrinsic, flag};
use crate::ir::marker::transfer_before;
use crate::ir::tags::{BRIEF, INITIAL};
use corolith_llvm::{Call, Instruction};

/// Those in its body: the initial and the final suspend are not among them.
pub fn sleeps(calls: &Calls) -> Set<Instruction> {
    let runs_through = |transfer: Call| Known::behind(transfer.operand(0)).is_some_and(Known::runs_through);
    let may_sleep = |&suspend: &Call| {
        let is_tagged = [INITIAL, BRIEF].iter().any(|tag| suspend.attributes().has(tag));
        !flag(suspend) && !is_tagged && !transfer_before(suspend).is_some_and(runs_through)
    };
    calls.to(Intrinsic::Suspend).filter(may_sleep).map(|suspend| *suspend).collect()
}

/// Whether a parent that transfers to the coroutine may have to wait for more than its code.
pub fn may_sleep(calls: &Calls) -> bool {
    let mut finals = calls.to(Intrinsic::Suspend).filter(|&suspend| flag(suspend));
    !sleeps(calls).is_empty() || !finals.any(|suspend| transfer_before(suspend).is_some())
}
