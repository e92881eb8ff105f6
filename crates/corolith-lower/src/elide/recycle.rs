//! Lets a call in a coroutine's loop use again the block of the last frame that the loop destroyed.
//!
//! That serves frames which cannot be elided because they outlive their creator now and then,
//! such as eager tasks that detach. The block is freed with the creator's own frame. A plain
//! function has no such place: `longjmp` could leave it.

use super::frames::{Known, Site, known_calls};
use super::report;
use crate::abi::SUSPENDED;
use crate::abi::header::Slot;
use crate::effects::calls_setjmp;
use crate::global_new::{self, GLOBAL};
use crate::graph::{closure, is_in_loop, run_only_if};
use crate::intrinsic::{Calls, Intrinsic, flag};
use crate::marker::Marker;
use crate::options::Options;
use crate::paths::{first_call_reaches, successor_on, usual_blocks};
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Host, Instruction};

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
    is_eligible(site) && (is_in_loop(site.0.block()) || first_call_reaches(*site.0)) && is_freed()
}

fn is_eligible(site: Site) -> bool {
    let function = site.0.function();
    let is_wanted =
        Options::current().elide && !function.attributes().has("optsize") && site.extent().size <= SIZE_LIMIT;
    is_wanted && global_new::allocation(site.memory()).is_some() && precedes_free(*site.0)
}

/// Whether `place` runs only while its coroutine has a frame, which plain code will free.
fn precedes_free(place: Instruction) -> bool {
    let function = place.function();
    let calls = Calls::of(function);
    let ends = calls.to(Intrinsic::Free).chain(calls.to(Intrinsic::End)).map(|end| end.block());
    let leaving = |suspend: Call| successor_on(*suspend, SUSPENDED).unwrap_or(suspend.block());
    let ends = ends.chain(calls.to(Intrinsic::Suspend).map(leaving));
    // An exception that ends the coroutine with no suspend leaves the frame's note of its block out of date.
    let unwinds = |end: Call| flag(end) && closure([place.block()], Block::successors).contains(&end.block());
    calls.first(Intrinsic::Free).is_some()
        && !calls.to(Intrinsic::End).any(unwinds)
        && function.has_personality() == function.has_landing_pad_personality()
        && !calls_setjmp(function)
        && calls
            .first(Intrinsic::Begin)
            .is_some_and(|begin| Dominators::of(function).dominates(*begin, place))
        && !closure(ends, Block::successors).contains(&place.block())
}

/// Each marker that asks for the site's memory to free, and the call that frees it.
fn frees(site: Site) -> Vec<(Call, Call)> {
    let markers = Marker::Allocated.calls_in(site.0.function()).into_iter();
    let own =
        markers.filter(|free| Known::behind(free.operand(0)).is_some_and(|frame| frame.origin == *site.0));
    own.filter_map(|free| Some((free, global_new::release(free)?))).collect()
}

/// Returns whether anything changed.
pub fn blocks(host: Host, function: Function) -> bool {
    let sites =
        Site::all_in(function).into_iter().filter(|&site| is_eligible(site) && is_in_loop(site.0.block()));
    sites.fold(false, |changed, site| changed | keep_block(host, site).is_some())
}

fn keep_block(host: Host, site: Site) -> Option<()> {
    let (function, frees) = (site.0.function(), frees(site));
    let (new, &(_, delete)) = (global_new::allocation(site.memory())?, frees.first()?);
    report::recycled(host, site);
    let (pointer, entry) = (new.ty(), Builder::at_entry(function));
    let spare = entry.variable(pointer);
    entry.store(pointer.null(), *spare);
    let exchange = |builder: &Builder, block| {
        let old = *builder.load(pointer, *spare);
        builder.store(block, *spare);
        old
    };
    new.attributes().remove(GLOBAL);
    global_new::allocate_unless(exchange(&Builder::before(*new), pointer.null()), new, |_| ());
    for (free, _) in frees {
        let uses = free.uses();
        let older = exchange(&Builder::after(*free), free.value());
        uses.into_iter().for_each(|used| used.set(older));
    }
    for end in Calls::of(function).to(Intrinsic::Free) {
        let builder = Builder::before(*end);
        let block = exchange(&builder, pointer.null());
        let arguments: Vec<_> = [block].into_iter().chain(delete.arguments().skip(1)).collect();
        let release = builder.call(delete.called_function().expect("a direct call"), &arguments);
        release.attributes().add("nounwind");
        run_only_if(|builder| builder.is_present(block), *release, *release);
    }
    Some(())
}
