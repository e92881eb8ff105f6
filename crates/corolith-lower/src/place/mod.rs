//! The stage that moves frames into their creators, and then has their code follow.
//!
//!     expose -> read -> place -> check -> apply
//!
//! The placer and its checker are the crate `corolith-place`. A handle that lies in a child's frame comes into
//! sight only once that child is fused, so the steps are taken once for each level of nesting.

mod account;
pub mod apply;
mod counts;
pub mod excerpt;
pub mod expose;
mod fusing;
mod read;
mod secluding;
pub mod show;
mod trial;

use crate::analysis::frames::{Known, Site};
use crate::context::Context;
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::ir::tags::{PART_OF, RAMP, REFUSED};
use crate::limits::TIDYINGS_TO_FUSE;
use crate::prepare::{self, pending_destructors};
use crate::report::diagnosis::allocation::{note_unjudged, refuse};
use crate::report::obstacle::Obstacle;
use account::Account;
pub use account::{begin_split, confine};
use corolith_llvm::{Call, Function, Instruction};
use corolith_place::{Choices, Fault, Home, Placement, Runs};
use fusing::Fusing;
use read::children::Children;
use read::runs::Level;

/// Returns whether anything changed. An unsplit coroutine has been simplified already, and is left so.
pub fn function(cx: Context, function: Function) -> bool {
    let changed = place_children(cx, function);
    // By now LLVM has inlined the wrappers that it ever will.
    let markers = Marker::Own.calls_in(function);
    markers.iter().for_each(|marker| marker.erase());
    changed || !markers.is_empty()
}

fn place_children(cx: Context, function: Function) -> bool {
    let is_coroutine = function.attributes().has(UNSPLIT);
    let is_part = function.attributes().has(RAMP) || PART_OF.is_on(function.attributes());
    pending_destructors::mend_invokes(function);
    let tagged = expose::tag_destructor(function);
    let is_due = is_coroutine || is_creator(function, is_part);
    let Some(mut account) = is_due.then(|| Account::open(cx, function)).flatten() else {
        note_unjudged(cx, function, is_due.then_some(Obstacle::CompileTime));
        account::pass_over(cx, function);
        return tagged;
    };

    let inlined = inline_ramps(&mut account, is_part);
    let has_frames = function.instructions().any(|instruction| Known::at(*instruction).is_some());
    if inlined || has_frames && !is_coroutine && !is_part {
        account.tidy_first();
    }
    let exposed = (is_coroutine || has_frames) && expose::handles(&mut account);
    let placed = has_frames && place_levels(&mut account);
    if is_coroutine {
        // These have come with fused code. The split marks the coroutine's own suspends.
        Marker::Publishes.calls_in(function).iter().for_each(|marker| marker.erase());
        expose::ownership::mark(cx, function);
    }
    account.close();
    note_unjudged(cx, function, None);
    !is_coroutine || inlined || exposed || placed
}

/// Whether a plain function both makes a frame and runs one. A coroutine's own calls were judged before its split.
fn is_creator(function: Function, is_part: bool) -> bool {
    let calls = function.calls();
    let runs = |call: &Call| {
        matches!(Marker::of(call.value()), Some(Marker::Resume | Marker::Destroy | Marker::Allocated))
    };
    let makes = |call: &Call| {
        let is_new = !is_part || !call.attributes().has(REFUSED);
        is_new && (call.is(RAMP) || matches!(Marker::of(call.value()), Some(Marker::Frame | Marker::Own)))
    };
    let has_embedded =
        || !is_part && function.entry().instructions().any(|alloca| Known::at(*alloca).is_some());
    calls.iter().any(runs) && (calls.iter().any(makes) || has_embedded())
}

/// Inlines the ramps that LLVM's inliner has left, where a trial shows that their frames will be embedded.
fn inline_ramps(account: &mut Account, is_part: bool) -> bool {
    let (cx, function) = (account.cx, account.function);
    let mut calls = function.calls();
    calls.retain(|call| call.is(RAMP) && !(is_part && call.attributes().has(REFUSED)));
    let ramps = read::ramps::read(account, &calls);
    let (mut vouched, mut hopeful) = (Vec::new(), Vec::new());
    ramps.barred.iter().for_each(|&(call, obstacle)| refuse(cx, call, obstacle, None));
    for (&call, choice) in ramps.calls.iter().zip(choose(cx, &ramps.runs)) {
        match choice {
            Ok(_) if prepare::release_vouched_call(call) => vouched.push(call),
            Ok(_) => hopeful.push(call),
            Err(reason) => refuse(cx, call, Obstacle::Placer(reason), None),
        }
    }
    calls.into_iter().for_each(|call| _ = prepare::release_vouched_call(call));
    let changed =
        vouched.into_iter().fold(false, |changed, call| changed | apply::ramps::inline(account, call, true));
    let proven = trial::embeddable(account, &hopeful);
    proven.into_iter().fold(changed, |changed, call| changed | apply::ramps::inline(account, call, false))
}

/// Returns whether anything changed.
fn place_levels(account: &mut Account) -> bool {
    let (cx, function) = (account.cx, account.function);
    let mut fusing = Fusing::default();
    let mut changed = false;
    // Fusion that is broken off has cost much and gained little.
    let mut has_time = account.has_time(TIDYINGS_TO_FUSE);
    let is_tidy = loop {
        expose::note_harmless_calls(function);
        let embedded = embed(account);
        if embedded {
            fusing::forget_joins(function);
        }
        // The life of a frame, which fusing a transfer relies on, is known only while its destroy is a marker.
        let fused = has_time
            && (fusing.level(account, Level::Resumes)
                || fusing.join(account)
                || expose::identity::decide_comparisons(cx, function)
                || fusing.level(account, Level::Destroys));
        let progressed = embedded | fused | apply::embed::resolve_markers(function);
        changed |= progressed;
        let title = || "release exceptions through copies".into();
        if fused {
            cx.rewrite(function, title, || expose::releases::copy_operands(function));
        }
        if !progressed || !has_time || !has_open_markers(function) {
            break !progressed;
        }
        account.forward_fields();
        account.tidy();
        account.forward_fields();
        expose::handles(account);
        has_time = account.has_time(1);
    };
    changed |= has_time && fusing.level(account, Level::LastDestroys);
    // The split keeps whatever is left in the frame. Any other function is simplified next in any case.
    if function.attributes().has(UNSPLIT) && (!is_tidy || fusing.has_fused) {
        account.finish_coroutine(fusing.has_fused);
        if fusing.has_fused && account.has_time(1) && secluding::locals(account) {
            account.tidy();
        }
    }
    fusing.tag_loops(cx, function);
    fusing.report(cx, function, has_time);
    fusing.excerpts.close(account);
    fusing::forget_joins(function);
    if apply::direct::call_known_frames(cx, function) {
        cx.revisit();
        changed = true;
    }
    changed
}

fn has_open_markers(function: Function) -> bool {
    let is_open = |call: &Call| {
        matches!(
            Marker::of(call.value()),
            Some(Marker::Resume | Marker::Destroy | Marker::Transfer | Marker::Allocated)
        )
    };
    function.calls().iter().any(is_open)
}

/// Returns whether any frame has moved.
fn embed(account: &mut Account) -> bool {
    let (cx, function) = (account.cx, account.function);
    let (children, placement) = plan_homes(account);
    // A ramp's callers will judge its own frame for themselves.
    let note = |site: Site, obstacle, cause| {
        let is_own = function.attributes().has(RAMP) && site.symbol() == *function.name();
        if !is_own {
            refuse(cx, site.0, obstacle, cause);
        }
    };
    children.barred.iter().for_each(|&(site, obstacle)| note(site, obstacle, None));
    let mut chosen = Vec::new();
    for (&site, home) in children.sites.keys().zip(placement.homes.values()) {
        match *home {
            Home::Heap(refusal) => note(site, Obstacle::Placer(refusal.reason), refusal.point),
            Home::Stack | Home::Parent => chosen.push(site),
        }
    }
    let changed = apply::embed::all(cx, function, &children, &chosen);
    if changed {
        account.hold(&placement);
    }
    changed
}

fn plan_homes(account: &Account) -> (Children, Placement<Instruction>) {
    let children = read::children::read(account);
    let placement = corolith_place::place(&children.creator);
    check(account.cx, || corolith_place::check_placement(&children.creator, &placement));
    (children, placement)
}

fn choose(cx: Context, runs: &Runs) -> Choices {
    let choices = corolith_place::fuse(runs);
    check(cx, || corolith_place::check_fusion(runs, &choices));
    choices
}

fn check(cx: Context, checker: impl FnOnce() -> Result<(), Fault>) {
    if cfg!(debug_assertions) || cx.options().verify {
        checker().unwrap_or_else(|fault| panic!("{fault}"));
    }
}
