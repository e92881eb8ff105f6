//! Brings handles into sight, ahead of any decision. It moves no frame, and its steps are bounded. It has a field
//! promoted at the price of a linkage only once a frame has been embedded.

pub mod cold_calls;
pub mod fields;
pub mod identity;
mod integers;
mod owners;
pub mod ownership;
pub mod releases;
pub mod wrappers;

use super::account::Account;
use super::apply::promote;
use crate::analysis::frames::{Known, known_calls};
use crate::ir::header::Slot;
use crate::ir::marker::Marker;
use crate::ir::tags::IN_DESTRUCTOR;
use crate::limits::OWNER_DEPTH;
use crate::prepare::pending_destructors;
use corolith_llvm::Function;

/// Gets handles out of the objects that own them, and into values. Returns whether anything changed.
pub fn handles(account: &mut Account) -> bool {
    let (cx, function) = (account.cx, account.function);
    let has_embedded = function.entry().instructions().any(|alloca| Known::at(*alloca).is_some());
    let mut retyped = false;
    let mut step = || {
        pending_destructors::mend_invokes(function);
        let opened = owners::open(account);
        // Most coroutines get no further than this, so it must cost less than tidying.
        if cx.rewrite(function, || "give handles their pointer type".into(), || integers::retype(function)) {
            cx.run(function, "instcombine<no-verify-fixpoint>");
            retyped = true;
        }
        let changed = opened || promote::all(account, has_embedded);
        changed.then(|| account.tidy()).is_some()
    };
    (0..OWNER_DEPTH).take_while(|_| step()).count() > 0 || retyped
}

/// Tags the destroy markers of a destructor, before it is inlined. Returns whether there were any.
pub fn tag_destructor(function: Function) -> bool {
    let mut untagged = Marker::Destroy.calls_in(function);
    untagged.retain(|call| !call.attributes().has(IN_DESTRUCTOR));
    let is_due = !untagged.is_empty() && function.is_destructor();
    if is_due {
        untagged.iter().for_each(|call| call.attributes().add(IN_DESTRUCTOR));
    }
    is_due
}

/// A marker call is as harmless as the function that it is known to call.
pub fn note_harmless_calls(function: Function) {
    for slot in [Slot::Resume, Slot::Destroy] {
        for (call, frame) in known_calls(function, slot) {
            let inherited = ["nounwind", "willreturn"]
                .into_iter()
                .filter(|name| frame.function(slot).attributes().has(name));
            inherited.for_each(|name| call.attributes().add(name));
        }
    }
}
