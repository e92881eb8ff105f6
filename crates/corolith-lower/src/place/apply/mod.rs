//! Carries out what has been decided. Only this moves a frame or its code, or changes a linkage.
//!
//! Fusing assumes that a resume or destroy of a known frame is a plain call of its function, and that the
//! callee's locals are dead when it returns.

pub mod claims;
pub mod direct;
pub mod embed;
pub mod finished;
mod positions;
pub mod promote;
pub mod ramps;
pub mod registration;
pub mod relocate;
mod transfer;

use super::account::Account;
use super::read::runs::{Edit, Way};
use crate::analysis::effects::Reliance;
use crate::ir::header::Slot;
use crate::ir::intrinsic::Intrinsic;
use corolith_llvm::Function;

/// Has the linker keep the bodies that a proof has looked into.
pub fn keep(reliance: &Reliance) {
    reliance.iter().for_each(|callee| callee.make_internal());
}

/// Returns whether anything changed.
pub fn fuse(account: &mut Account, Way { frame, edit, replaces }: Way) -> bool {
    let (cx, function) = (account.cx, account.function);
    let action = match edit {
        Edit::Inline(Slot::Resume, _) => "fuse the resumes of",
        Edit::Inline(Slot::Destroy, _) => "fuse the destroys of",
        Edit::Transfer(..) => "fuse a transfer to",
        Edit::Relocate(_) => "destroy a copy of",
        Edit::Finished(..) => "fuse a destroy of the finished",
    };
    let changed = cx.rewrite(
        function,
        || format!("{action} '{}'", frame.symbol()),
        || {
            match edit {
                Edit::Inline(slot, calls) => {
                    for call in calls {
                        direct::call(cx, call, frame, slot);
                        call.inline();
                    }
                }
                Edit::Transfer(marker, relay) => transfer::fuse(cx, marker, &relay, own_handle(function)),
                Edit::Relocate(relocation) => relocation.apply(cx),
                Edit::Finished(call, code) => finished::inline_beside(cx, call, frame, &code),
            }
            true
        },
    );
    replaces.filter(|_| changed).into_iter().for_each(|(unused, weight)| account.write_off(unused, weight));
    changed
}

fn own_handle(coroutine: Function) -> corolith_llvm::Value {
    *coroutine
        .instructions()
        .find(|&begin| Intrinsic::of(*begin) == Some(Intrinsic::Begin))
        .expect("a coroutine")
}
