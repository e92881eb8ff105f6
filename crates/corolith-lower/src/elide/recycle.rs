//! Lets a call in a loop use again the block of the last frame that the loop destroyed.
//!
//! That serves frames which cannot be elided because they outlive their creator now and then,
//! such as eager tasks that detach. The block is freed on every way out of the function.

use super::frames::{Known, Site, known_calls};
use super::report;
use crate::abi::header::Slot;
use crate::allocator::{self, GLOBAL_NEW};
use crate::graph::{is_in_loop, run_only_if};
use crate::intrinsic::{Calls, Intrinsic, UNSPLIT};
use crate::marker::Marker;
use crate::paths::{first_call_reaches, usual_blocks};
use corolith_llvm::{Builder, Call, Function, Host, Instruction, Opcode};

/// The largest block that is kept.
const SIZE_LIMIT: u64 = 4 << 10;

/// Whether the site's block could be used again, once the code that frees it is in sight: here, or in a
/// loop that this coroutine's ramp is inlined into.
pub fn is_promising(site: Site) -> bool {
    let function = site.0.function();
    let is_freed = || {
        let usual = usual_blocks(function);
        let destroys =
            known_calls(function, Slot::Destroy).into_iter().filter(|(_, frame)| frame.origin == *site.0);
        destroys
            .map(|(destroy, _)| destroy)
            .chain(frees(site).into_iter().map(|(free, _)| free))
            .any(|end| usual.contains(&end.block()))
    };
    let is_eager = || function.attributes().has(UNSPLIT) && first_call_reaches(*site.0);
    is_eligible(site) && (is_in_loop(site.0.block()) || is_eager()) && is_freed()
}

fn is_eligible(site: Site) -> bool {
    let function = site.0.function();
    !function.attributes().has("optsize")
        && site.extent().size <= SIZE_LIMIT
        && allocator::global_new(site.memory()).is_some()
        && exits(function).is_some()
}

/// Each marker that asks for the site's memory to free, and the call that frees it.
fn frees(site: Site) -> Vec<(Call, Call)> {
    let markers = Marker::Allocated.calls_in(site.0.function()).into_iter();
    let own =
        markers.filter(|free| Known::behind(free.operand(0)).is_some_and(|frame| frame.origin == *site.0));
    own.filter_map(|free| Some((free, allocator::deletion(free)?))).collect()
}

/// The places at which `function` is over, unless code cannot be put at them all.
fn exits(function: Function) -> Option<Vec<Instruction>> {
    if function.has_personality() && !function.has_landing_pad_personality() {
        return None;
    }
    if function.attributes().has(UNSPLIT) {
        let frees: Vec<_> = Calls::of(function).to(Intrinsic::Free).map(|free| *free).collect();
        return Some(frees).filter(|frees| !frees.is_empty());
    }
    let is_exit = |exit: &Instruction| {
        exit.opcode() == Opcode::Return || exit.may_throw() && exit.opcode() != Opcode::Invoke
    };
    let exits: Vec<_> = function.instructions().filter(is_exit).collect();
    let is_plain = |call: &Call| !call.is_must_tail() && !call.is("returns_twice");
    let can_unwind = function.has_personality() || exits.iter().all(|exit| exit.opcode() == Opcode::Return);
    (can_unwind && function.calls().iter().all(is_plain)).then_some(exits)
}

/// Returns whether anything changed.
pub fn blocks(host: Host, function: Function) -> bool {
    let mut spares = Vec::new();
    for site in
        Site::all_in(function).into_iter().filter(|&site| is_eligible(site) && is_in_loop(site.0.block()))
    {
        let frees = frees(site);
        let Some(&(_, delete)) = frees.first() else { continue };
        report::recycled(host, site);
        let (pointer, entry) = (site.memory().ty(), Builder::at_entry(function));
        let spare = entry.variable(pointer);
        entry.store(pointer.null(), *spare);
        let exchange = |builder: Builder, new| {
            let old = *builder.load(pointer, *spare);
            builder.store(new, *spare);
            old
        };
        let new = allocator::global_new(site.memory()).expect("eligible");
        new.attributes().remove(GLOBAL_NEW);
        allocator::allocate_unless(exchange(Builder::before(*new), pointer.null()), new, |_| ());
        for (free, _) in frees {
            let uses = free.uses();
            let older = exchange(Builder::after(*free), free.value());
            uses.into_iter().for_each(|used| used.set(older));
        }
        spares.push((spare, delete));
    }
    if !spares.is_empty() {
        release_at_exits(function, &spares);
    }
    !spares.is_empty()
}

fn release_at_exits(function: Function, spares: &[(Instruction, Call)]) {
    let (throwing, mut exits): (Vec<_>, Vec<_>) = (exits(function).expect("eligible").into_iter())
        .partition(|exit| exit.opcode() == Opcode::Call && exit.may_throw());
    if !throwing.is_empty() {
        let pad = function.append_block("spare.unwind");
        let builder = Builder::at_end(pad);
        exits.push(builder.resume(builder.cleanup_landing_pad()));
        throwing.into_iter().filter_map(|call| call.as_call()).for_each(|call| call.unwind_to(pad));
    }
    for exit in exits {
        for &(spare, delete) in spares {
            let builder = Builder::before(exit);
            let block = *builder.load(spare.allocated_type(), *spare);
            let arguments: Vec<_> = [block].into_iter().chain(delete.arguments().skip(1)).collect();
            let release = builder.call(delete.called_function().expect("a direct call"), &arguments);
            release.attributes().add("nounwind");
            run_only_if(|builder| builder.is_present(block), *release, *release);
        }
    }
}
