//! The stage that moves frames into their creators, and then has their code follow.

pub mod allowance;
pub mod awaits;
mod fields;
pub mod fuse;
mod integers;
mod obstacle;
mod owners;
mod ownership;
pub mod positions;
mod ramps;
pub mod registration;
pub mod report;
pub mod stack;
mod trial;
mod verdict;

use crate::analysis::frames::{self, Known, Site, known_calls};
use crate::analysis::lifetime::Lifetime;
use crate::context::Context;
use crate::ir::dialect::mark_scope;
use crate::ir::graph::after_call;
use crate::ir::header::Slot;
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::ir::memory::{SCOPE_END, SCOPE_START};
use crate::ir::tags::{EMBEDDED, IN_DESTRUCTOR, OWN_LOCAL};
use crate::place::fuse::Fuser;
use crate::prepare::{numbered_addresses, pending_destructors, thread_identity};
use allowance::Allowance;
use corolith_llvm::{Builder, Call, Function, Instruction};
use report::note_obstacle;
use verdict::Judge;

/// How many objects and calls may lie between a function and a handle that it owns.
const OWNER_DEPTH_LIMIT: usize = 6;
/// Each round can uncover one more level of coroutines that own coroutines.
const ROUND_LIMIT: usize = 24;

/// Returns whether anything changed. An unsplit coroutine has been simplified already.
pub fn function(cx: Context, function: Function) -> bool {
    let is_coroutine = function.attributes().has(UNSPLIT);
    pending_destructors::mend_invokes(function);
    let calls = function.calls();
    let has = |wanted: &[Marker]| {
        calls.iter().any(|call| Marker::of(call.value()).is_some_and(|marker| wanted.contains(&marker)))
    };
    let tagged = has(&[Marker::Destroy]) && tag_destructor(function);
    if !is_coroutine && !has(&[Marker::Resume, Marker::Destroy, Marker::Allocated]) {
        return tagged;
    }

    let is_frame = |instruction: Instruction| Known::at(*instruction).is_some();
    let is_due =
        is_coroutine || !ramps::calls_in(function).is_empty() || function.instructions().any(is_frame);
    let Some(allowance) = is_due.then(|| Allowance::claim(function)).flatten() else { return tagged };

    let inlined = ramps::inline(cx, function, &allowance);
    let has_frames = function.instructions().any(is_frame);
    if inlined || has_frames && !is_coroutine {
        repin(cx, function);
        cx.simplify(function);
    }
    let uncovered = is_coroutine && uncover_handles(cx, function, allowance.room());
    if is_coroutine {
        ownership::mark(function);
    }
    if has_frames {
        settle_frames(cx, function, &allowance);
    }
    tagged || inlined || has_frames || uncovered
}

/// Gets handles out of the objects that own them, and into values. Returns whether anything changed.
fn uncover_handles(cx: Context, function: Function, mut room: usize) -> bool {
    let mut step = || {
        pending_destructors::mend_invokes(function);
        owners::open(cx, function, &mut room) | integers::retype(function) || fields::promote(function)
    };
    (0..OWNER_DEPTH_LIMIT).take_while(|_| step()).map(|_| tidy(cx, function)).count() > 0
}

fn settle_frames(cx: Context, function: Function, allowance: &Allowance) {
    let mut fuser = Fuser::new(cx, function);
    for _ in 0..ROUND_LIMIT {
        uncover_handles(cx, function, allowance.room());
        note_harmless_calls(function);
        if !(elide_sites(cx, function) | fuser.run(allowance.room()) | resolve_markers(function)) {
            break;
        }
        tidy(cx, function);
    }
    fuser.finish();
    if !function.attributes().has(UNSPLIT) {
        stack::confine(function);
    }
}

/// Cleans up after inlining, enough to see through the inlined code.
pub fn tidy(cx: Context, function: Function) {
    repin(cx, function);
    cx.run(
        function,
        "sroa<modify-cfg>,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,\
         gvn,sccp,instcombine<no-verify-fixpoint>,jump-threading,adce,simplifycfg,sroa<modify-cfg>",
    );
}

/// Tells the optimiser of the suspends that code which was inlined into a coroutine now lies between.
fn repin(cx: Context, function: Function) {
    if function.attributes().has(UNSPLIT) {
        thread_identity::pin_coroutine(cx, function);
        numbered_addresses::tag_locals(function);
    }
}

fn tag_destructor(function: Function) -> bool {
    let mut untagged = Marker::Destroy.calls_in(function);
    untagged.retain(|call| !call.attributes().has(IN_DESTRUCTOR));
    let is_due = !untagged.is_empty() && function.is_destructor();
    if is_due {
        untagged.iter().for_each(|call| call.attributes().add(IN_DESTRUCTOR));
    }
    is_due
}

/// A marker call is as harmless as the function that it is known to call.
fn note_harmless_calls(function: Function) {
    for slot in [Slot::Resume, Slot::Destroy] {
        for (call, frame) in known_calls(function, slot) {
            let inherited = ["nounwind", "willreturn"]
                .into_iter()
                .filter(|name| frame.function(slot).attributes().has(name));
            inherited.for_each(|name| call.attributes().add(name));
        }
    }
}

fn elide_sites(cx: Context, function: Function) -> bool {
    let mut judge = Judge::new(cx, function);
    let verdicts: Vec<_> =
        Site::all_in(function).into_iter().map(|site| (site, judge.consider(site))).collect();
    let mut changed = false;
    for (site, verdict) in verdicts {
        changed |= verdict.is_ok();
        match verdict {
            Ok(lifetime) => embed(cx, site, &lifetime),
            Err(obstacle) => note_obstacle(site.0, obstacle),
        }
    }
    if changed {
        // These calls were promised not to touch the caller's stack.
        function.calls().into_iter().for_each(Call::clear_tail_hint);
    }
    changed
}

fn embed(cx: Context, site: Site, lifetime: &Lifetime) {
    let (module, function, extent) = (site.0.module(), site.0.function(), site.extent());
    report::elided(cx, site);
    stack::grant(function, extent.size);
    let storage = Builder::at_entry(function).alloca(module.integer(8).array(extent.size), extent.align);
    storage.set_name("embedded");
    storage.set_annotation(EMBEDDED, &site.functions());
    storage.set_tagged(OWN_LOCAL, function.attributes().has(UNSPLIT));

    let builder = Builder::before(*site.0);
    mark_scope(&builder, SCOPE_START, storage);
    // A frame may still be read between asking for its memory and freeing that.
    let is_last =
        |&(end, &always): &(&Instruction, &bool)| always && Marker::of(**end) != Some(Marker::Allocated);
    for (&end, _) in lifetime.ends.iter().filter(is_last) {
        mark_scope(&Builder::before(after_call(end)), SCOPE_END, storage);
    }
    let allocates = site.allocates().expect("judged");
    site.settle(builder.cast_pointer(*storage, module.pointer()), true);
    allocates.replace_with(module.boolean(false));
}

/// Answers the markers that concern embedded frames.
fn resolve_markers(function: Function) -> bool {
    let is_embedded = |frame| Known::behind(frame).is_some_and(Known::is_embedded);
    let mut claims = Marker::Owns.calls_in(function);
    claims.retain(|call| call.arguments().any(is_embedded));
    let skipped = frames::skip_frees(function, is_embedded);
    claims.iter().for_each(|call| call.erase());
    skipped || !claims.is_empty()
}
