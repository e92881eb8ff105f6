//! Brings into sight the destroys by which a coroutine may end itself: inlines its wrappers, and the functions by
//! which they or the return object come to a destroy.
//!
//! Assumes that any definition of an inline function may be inlined, as C++ allows.

use crate::Set;
use crate::analysis::code_size::weight;
use crate::analysis::paths::late_blocks;
use crate::analysis::short_circuit::{Awaits, destroys_itself};
use crate::analysis::stack;
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{Calls, Intrinsic, UNSPLIT, is_await, save_of, wrapper_of};
use crate::ir::marker::Marker;
use crate::limits::{CALL_DEPTH, CALLEES, OWNER_SIZE, RECURSIVE_STACK};
use crate::prepare::awaits::{between, call_wrapper};
use corolith_llvm::{Block, Call, Function, Instruction};

/// A quick test that nearly all other coroutines fail: each await, or else the return object, has a destroy.
pub fn is_promising(coroutine: Function) -> bool {
    let calls = Calls::of(coroutine);
    let Some(begin) = calls.first(Intrinsic::Begin) else { return false };
    let mut saved = calls.to(Intrinsic::Suspend).filter(|&suspend| save_of(suspend).is_some()).peekable();
    let destroys = |suspend: Call| window(suspend).into_iter().any(leads_to_destroy);
    let is_last = |call: Call| destroys_itself(begin, *call) || hides_late_destroy(call);
    saved.peek().is_some() && (saved.all(destroys) || late_calls(coroutine).into_iter().any(is_last))
}

/// Returns `None` if a wrapper cannot be inlined.
pub fn destroys(cx: Context, coroutine: Function) -> Option<Awaits> {
    let calls = Calls::of(coroutine);
    // The resume function, which repeats the body, is not needed any more. That pays for the inlined code.
    let mut room = weight(coroutine) + OWNER_SIZE as u64;
    let mut open = |find: &dyn Fn() -> Vec<Call>| {
        (0..CALL_DEPTH).all(|_| find().into_iter().fold(false, |any, call| inline(cx, call, &mut room) | any))
    };
    open(&|| late_calls(coroutine).into_iter().filter(|&call| hides_late_destroy(call)).collect());

    let suspends: Vec<_> = calls.to(Intrinsic::Suspend).collect();
    suspends.iter().for_each(|suspend| _ = suspend.next().expect("not a terminator").split_before());
    let awaits = suspends.iter().map(|&suspend| (suspend, ways_off(suspend))).collect();
    for (_, call) in calls.iter().filter(|(intrinsic, _)| intrinsic.is_await()) {
        (cx.can_inline(coroutine, wrapper_of(call)) && call_wrapper(call).ok()?.inline()).then_some(())?;
    }
    let windows = || suspends.iter().flat_map(|&suspend| window(suspend));
    open(&|| windows().filter(|&call| leads_to_destroy(call)).collect::<Set<_>>().into_iter().collect());
    Some(awaits)
}

fn inline(cx: Context, call: Call, room: &mut u64) -> bool {
    let Some(callee) = call.called_function().filter(|callee| !callee.is_declaration()) else { return false };
    let is_free = !call.is("noinline") && !callee.attributes().has(UNSPLIT);
    let is_small = weight(callee) <= *room && stack::bytes(callee) <= RECURSIVE_STACK;
    let inlined = is_free && is_small && cx.can_inline(call.function(), callee) && call.inline();
    *room -= if inlined { weight(callee) } else { 0 };
    inlined
}

/// The calls between `suspend` and its save.
fn window(suspend: Call) -> Vec<Call> {
    let instructions = save_of(suspend).into_iter().flat_map(|save| between(save, *suspend));
    instructions.filter_map(|instruction| instruction.as_call()).collect()
}

/// Where the ways from a save go on that do not come to its suspend. Once the wrapper is inlined, its own such ways
/// could not be told from them.
fn ways_off(suspend: Call) -> Set<Instruction> {
    let inside = save_of(suspend).map_or_else(Vec::new, |save| between(save, *suspend));
    let blocks: Set<Block> =
        inside.iter().chain([&*suspend]).map(|instruction| instruction.block()).collect();
    let targets = inside.iter().filter(|last| last.is_terminator()).flat_map(|last| last.successors());
    let start = |block: Block| block.first_free_place().unwrap_or(block.terminator());
    targets.filter(|block| !blocks.contains(block)).map(start).collect()
}

fn late_calls(coroutine: Function) -> Vec<Call> {
    let instructions = late_blocks(coroutine).into_iter().flat_map(Block::instructions);
    instructions.filter_map(|instruction| instruction.as_call()).collect()
}

/// Whether it is given the return object, and has a destroy in it.
fn hides_late_destroy(call: Call) -> bool {
    let is_object = |pointer| Marker::of(call.module().base_and_offset(pointer).0) == Some(Marker::Hidden);
    call.arguments().any(|given| given.ty().is_pointer() && is_object(given)) && leads_to_destroy(call)
}

fn leads_to_destroy(call: Call) -> bool {
    let Some(destroy) = Marker::Destroy.declaration(call.module()) else { return false };
    let first = if is_await(*call) { Some(wrapper_of(call)) } else { call.called_function() };
    let mut searched = 0;
    let callees = |caller: Function| {
        searched += usize::from(!caller.is_declaration());
        let calls = if searched > CALLEES { Vec::new() } else { caller.calls() };
        calls.into_iter().filter_map(Call::called_function)
    };
    closure(first, callees).contains(&destroy)
}
