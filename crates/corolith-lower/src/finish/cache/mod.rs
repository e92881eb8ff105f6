//! Has the frames that stay on the heap take their blocks from a list that each thread keeps for each size, and
//! give them back to it.
//!
//! Every block in a list came from `operator new` with the list's size. So code that knows nothing of the cache
//! may make or free any frame. `start.ll` turns the cache on only where the program cannot tell.
//!
//! Assumes that the allocation functions stay those that the program started with, and that no signal handler
//! makes or frees a frame.

mod blocks;
mod room;
mod support;

use crate::analysis::code_size::weight;
use crate::analysis::frames::symbol_of;
use crate::analysis::heat;
use crate::analysis::paths::usual_blocks;
use crate::context::Context;
use crate::ir::graph::calls_of;
use crate::ir::tags::{PART_OF, RAMP};
use crate::limits::SEARCHED_FUNCTIONS;
use crate::{Map, Set};
use blocks::Exchange;
use corolith_llvm::{Call, Function, Module};
pub use support::INHERITED;
use support::{Operator, Target};

const SANITIZED: [&str; 8] = [
    "sanitize_address",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_memtag",
    "sanitize_thread",
    "sanitize_type",
    "sanitize_realtime",
    "sanitize_alloc_token",
];

/// Keeps room for the cache once a coroutine has been split into `parts` that call it. Its frames cannot all be
/// embedded, and the cache gains more for them than the same code would in its callers.
pub fn foresee(cx: Context, ramp: Function, parts: &[Function]) {
    let recurses = || parts.iter().any(|&part| !calls_of(part, ramp).is_empty());
    if target(cx, ramp.module()).is_some() && is_for_speed(ramp) && recurses() {
        cx.shared.ledger.borrow_mut().expects_cache = true;
    }
}

fn target(cx: Context, module: Module) -> Option<Target> {
    Target::of(module).filter(|_| cx.options().cache && cx.speed_level() > 0)
}

/// It must run while the frames still have their markers.
pub fn module(cx: Context, module: Module) {
    let Some(target) = target(cx, module) else { return };
    let mut coroutines = blocks::by_coroutine(module);
    coroutines.retain(|&destroy, _| is_for_speed(destroy) && !destroy.attributes().has("no-builtins"));
    if coroutines.is_empty() || watches_heap(module) || support::is_in(module) {
        return;
    }
    let live = room::live_functions(module);
    coroutines.retain(|_, exchanges| {
        exchanges.retain(|exchange| live.contains(&exchange.call.function()));
        exchanges.iter().any(|exchange| exchange.operator == Operator::New)
    });
    let mut by_call = Map::default();
    for (&destroy, exchanges) in &coroutines {
        let is_hot = exchanges.iter().any(|exchange| is_made_often(cx, exchange, destroy));
        for exchange in exchanges {
            by_call.entry(exchange.call).or_insert((*exchange, false)).1 |= is_hot;
        }
    }
    let is_any_hot = by_call.values().any(|&(_, is_hot)| is_hot);
    let room = room::left(cx, &live, is_any_hot).checked_sub(support::WEIGHT);
    // Where it is hot, the cache gains too much to be left out.
    if room.is_none() && !is_any_hot {
        return;
    }
    let used: Set<_> = by_call.values().map(|(exchange, _)| exchange.operator).collect();
    let mut hot_calls: Map<Function, Vec<Call>> = Map::default();
    for (exchange, is_hot) in by_call.into_values() {
        let function = exchange.call.function();
        let title = || format!("call the cache of frames in place of '{}'", exchange.operator.symbol());
        cx.rewrite(function, title, || {
            support::add(target, function, &used);
            let call = redirect(exchange);
            if is_hot && is_for_speed(function) {
                hot_calls.entry(function).or_default().push(call);
            }
            true
        });
    }
    // A ramp that nothing here calls any more is the least likely to run.
    hot_calls
        .sort_by_cached_key(|function, _| function.attributes().has(RAMP) && !function.value().is_used());
    let mut room = room.unwrap_or(0);
    hot_calls.into_iter().for_each(|(function, calls)| inline(cx, function, calls, &mut room));
}

/// Whether it makes a frame in a loop or a recursion.
fn is_made_often(cx: Context, exchange: &Exchange, destroy: Function) -> bool {
    let maker = exchange.call.function();
    let is_own_part = |function: Function| PART_OF.get(function.attributes()) == Some(symbol_of(destroy));
    exchange.operator == Operator::New
        && (cx.is_in_loop(exchange.call.block())
            || is_own_part(maker)
            || maker.call_sites().iter().take(SEARCHED_FUNCTIONS).any(|call| is_own_part(call.function()))
            || heat::is_repeated(cx, maker))
}

/// Inlines those of `calls` that run without an exception, as far as `room` and the ledger allow.
fn inline(cx: Context, function: Function, mut calls: Vec<Call>, room: &mut u64) {
    let usual = usual_blocks(function);
    calls.retain(|call| usual.contains(&call.block()));
    let mut ledger = cx.shared.ledger.borrow_mut();
    for call in calls {
        let growth = weight(call.called_function().expect("a stand-in"));
        if growth <= ledger.room(true).min(*room) && call.inline() {
            *room -= growth;
            ledger.growth += growth as i64;
        }
    }
    cx.invalidate(function);
}

fn is_for_speed(function: Function) -> bool {
    !["optnone", "optsize", "minsize"].iter().any(|name| function.attributes().has(name))
}

/// Whether the module has allocation functions of its own, or a sanitizer.
fn watches_heap(module: Module) -> bool {
    let is_replaced =
        |operator: Operator| module.function(operator.symbol()).is_some_and(|own| !own.is_declaration());
    let is_sanitized = |function: Function| {
        function.name_starts_with("__ubsan_") || SANITIZED.iter().any(|name| function.attributes().has(name))
    };
    Operator::ALL.into_iter().any(is_replaced) || module.functions().into_iter().any(is_sanitized)
}

fn redirect(Exchange { call, operator, size }: Exchange) -> Call {
    let module = call.module();
    let stand_in = operator.stand_in(module).expect("added");
    let block = (operator != Operator::New).then(|| blocks::freed_block(call));
    let size = match operator {
        Operator::AnySizeDelete => call.operand(1),
        _ => module.address_integer().constant(size),
    };
    let arguments: Vec<_> = block.into_iter().chain([size]).collect();
    call.redirect(stand_in.signature(), stand_in.value(), &arguments)
}
