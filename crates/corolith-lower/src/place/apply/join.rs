//! Runs the wrapper of a join, and the children that it resumes, as part of the coroutine and before its save.
//!
//! Whether the last child resumes the parent is known only once all their code is in line, and the counter is a value.
//! So this edits a copy of the coroutine, which is of use only if nothing but contained code is left before the save.
//!
//! Assumes that such code cannot tell whether the coroutine is suspended, that an atomic access of what only one thread
//! can touch is a plain one, and that to resume `std::noop_coroutine` does nothing.

use super::{direct, embed};
use crate::analysis::effects::{Contained, Reliance};
use crate::analysis::frames::Known;
use crate::ir::graph::{after_call, closure, following};
use crate::ir::header::Slot;
use crate::ir::intrinsic::{UNSPLIT, save_of};
use crate::ir::marker::Marker;
use crate::ir::runtime;
use crate::ir::tags::{UNSHARED, is_never_inlined, is_noinline};
use crate::limits::{JOIN_EDITS, OWNER_SIZE};
use crate::place::account::Account;
use crate::prepare::awaits::call_wrapper;
use crate::report::obstacle::Hindrance;
use crate::{Set, prepare};
use corolith_llvm::{Builder, Call, Function, Instruction, Opcode, Value};

#[derive(Default)]
pub struct Opened {
    /// The frames whose code it has inlined. They may be gone by now.
    pub resumed: Set<Instruction>,
    pub reliance: Reliance,
}

/// The function of `trial` is the copy, and the other arguments are of that. A failure comes with the
/// instruction that stands in the way, if one does.
pub fn open(
    trial: &mut Account,
    suspend: Call,
    wait: Call,
    unshared: &[Instruction],
) -> Result<Opened, (Hindrance, Option<Instruction>)> {
    const CANNOT_INLINE: (Hindrance, Option<Instruction>) = (Hindrance::NotInlinable, None);
    let function = trial.function;
    unshared.iter().for_each(|local| local.set_tagged(UNSHARED, true));
    save_of(suspend).ok_or(CANNOT_INLINE)?.move_before(*suspend);
    let wrapper = call_wrapper(wait).map_err(|_| CANNOT_INLINE)?;
    for (place, begins) in [(*wrapper, true), (after_call(*wrapper), false)] {
        Marker::Bracket.call(&Builder::before(place), &[function.module().boolean(begins)]);
    }
    wrapper.inline().then_some(()).ok_or(CANNOT_INLINE)?;

    let (mut opened, mut is_tidy) = (Opened::default(), false);
    let mut edits_left = JOIN_EDITS * unshared.len();
    loop {
        embed::resolve_markers(function);
        trial.has_time(1).then_some(()).ok_or((Hindrance::CompileTime, None))?;
        if is_tidy {
            trial.tidy()
        } else {
            trial.forward()
        };
        let (noise, reliance) = first_noise(function);
        if noise.is_empty() {
            opened.reliance = reliance;
            break;
        }
        let edits = noise.iter().filter(|&&noise| remove(trial, noise, &mut opened.resumed)).count();
        edits_left = edits_left.checked_sub(edits).ok_or((Hindrance::LargeJoin, None))?;
        // What is left may be on a way that a closer look rules out.
        (edits > 0 || !is_tidy).then_some(()).ok_or((Hindrance::OpenJoin, Some(noise[0])))?;
        is_tidy = edits == 0;
    }
    Marker::Bracket.calls_in(function).iter().for_each(|bracket| bracket.erase());
    Ok(opened)
}

/// The first instruction that is not contained, on each way from the opening bracket to the closing one. What follows
/// it is not known until it is gone.
fn first_noise(function: Function) -> (Vec<Instruction>, Reliance) {
    let is_closing =
        |inner: Instruction| Marker::of(*inner) == Some(Marker::Bracket) && inner.operand(0).is_null();
    let opening = Marker::Bracket
        .calls_in(function)
        .into_iter()
        .map(|bracket| *bracket)
        .filter(|&bracket| !is_closing(bracket));
    let (mut noise, mut reliance) = (Vec::new(), Reliance::default());
    closure(opening, |inner| {
        let proof = Contained::of([inner]);
        noise.extend(proof.is_none().then_some(inner));
        reliance.extend(proof.iter().flat_map(Contained::reliance));
        if proof.is_none() || is_closing(inner) { Vec::new() } else { following(inner) }
    });
    (noise, reliance)
}

fn is_unshared(pointer: Value) -> bool {
    let local =
        pointer.as_instruction().and_then(|step| step.module().base_and_offset(pointer).0.as_instruction());
    local.is_some_and(|local| local.is_tagged(UNSHARED))
}

/// Replaces `noise` by what it does, and tells whether it could.
fn remove(trial: &Account, noise: Instruction, resumed: &mut Set<Instruction>) -> bool {
    let can_inline = |callee: Function, limit: usize| {
        let is_plain =
            !callee.is_declaration() && !callee.is_interposable() && !callee.attributes().has(UNSPLIT);
        is_plain
            && callee.has_at_most(limit)
            && !is_never_inlined(callee)
            && trial.cx.can_inline(trial.function, callee)
    };
    let Some(call) = noise.as_call() else {
        return match noise.opcode() {
            Opcode::Load | Opcode::Atomic => is_unshared(noise.operand(0)) && noise.make_plain(),
            Opcode::Store => is_unshared(noise.operand(1)) && noise.make_plain(),
            _ => false,
        };
    };
    let slot = match Marker::of(*noise) {
        Some(Marker::Resume) => Slot::Resume,
        Some(Marker::Destroy) => Slot::Destroy,
        _ => {
            let is_small = call.called_function().is_some_and(|callee| can_inline(callee, OWNER_SIZE));
            return is_small && !is_noinline(call) && call.arguments().any(is_unshared) && call.inline();
        }
    };
    let handle = call.operand(0);
    if runtime::is_noop_frame(handle) || prepare::is_noop_frame(handle, call.module()) {
        call.without_handler().erase();
        return true;
    }
    let is_fit = |frame: &Known| {
        frame.is_embedded() && can_inline(frame.function(slot), trial.cx.options().fusion_limit)
    };
    let Some(frame) = Known::behind(handle).filter(is_fit) else { return false };
    direct::call(trial.cx, call, frame, slot);
    resumed.extend((slot == Slot::Resume).then_some(frame.origin));
    call.inline()
}
