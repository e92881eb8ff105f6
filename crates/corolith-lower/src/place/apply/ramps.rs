//! Inlines a ramp, so that its frame marker comes to lie in the creator.

use crate::analysis::frames::Site;
use crate::ir::tags::VOUCHED;
use crate::place::account::{Account, size};
use crate::place::read::ramps::is_only_call_of;
use corolith_llvm::Call;

/// Returns whether anything changed.
pub fn inline(account: &mut Account, call: Call, is_vouched: bool) -> bool {
    let ramp = call.called_function().expect("a direct call");
    let is_last = is_only_call_of(ramp);
    let vouch = |site: Site| is_vouched.then(|| site.0.attributes().add(VOUCHED)).unwrap_or_default();
    let edit = || inline_marking(call, vouch, |site| site.0.attributes().remove(VOUCHED));
    let changed =
        account.cx.rewrite(account.function, || format!("inline the ramp of '{}'", ramp.name()), edit);
    if changed {
        account.grow(size(ramp) as i64);
    }
    if changed && is_last {
        account.write_off(ramp);
    }
    changed
}

/// Inlines `call`. The ramp's own site is marked meanwhile, so that its copy is too.
pub fn inline_marking(call: Call, mark: impl Fn(Site), unmark: impl Fn(Site)) -> bool {
    let ramp = call.called_function().expect("a direct call");
    // A ramp that has been inlined into itself has several, and which is its own is not known.
    let mut own = Site::all_in(ramp);
    own.retain(|site| site.symbol() == *ramp.name());
    let own = own.first().copied().filter(|_| own.len() == 1);
    own.into_iter().for_each(mark);
    let is_inlined = call.inline();
    own.into_iter().for_each(unmark);
    is_inlined
}
