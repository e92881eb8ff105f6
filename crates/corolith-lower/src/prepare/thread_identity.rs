//! Keeps calls that depend on the running thread on their own side of every suspend.
//!
//! LLVM may merge and move a call that "accesses no memory", such as `pthread_self`, but a
//! coroutine can change threads at a suspend. An operand bundle that LLVM does not know pins such
//! a call. The pins go with the split, so that the parts are optimised like any other function.
//!
//! Assumes that a function of the C library which LLVM knows, and an intrinsic that is not listed here, gives
//! the same result on every thread if it accesses no memory.

use crate::context::Context;
use crate::ir::graph::closure;
use corolith_llvm::{Call, Function};

const PIN: &str = "corolith.thread";
/// On a pinned call: the `memory` attribute that it had.
const EFFECTS: &str = "corolith-memory";

const THREAD_INTRINSICS: [&str; 6] = [
    "llvm.threadlocal.address",
    "llvm.thread.pointer",
    "llvm.frameaddress",
    "llvm.returnaddress",
    "llvm.addressofreturnaddress",
    "llvm.read_register",
];

/// Pins the calls of an unsplit coroutine. Any inlining into it must be followed by this.
pub fn pin_coroutine(cx: Context, coroutine: Function) {
    pin(coroutine, |call| match call.called_function() {
        Some(callee) if !callee.is_declaration() => !call.sees_all_memory() && reaches_source(cx, callee),
        // The optimiser may yet find out what an indirect call calls.
        None if !call.callee().is_inline_assembly() => true,
        _ => is_source(cx, call),
    });
}

/// Pins the sources in all that `coroutines` call, as profiling builds inline ahead of Corolith's
/// next turn. That blocks no inlining, and the pins go before each function is simplified.
pub fn pin_callees(cx: Context, coroutines: &[Function]) {
    for function in closure(coroutines.iter().copied(), defined_callees) {
        pin(function, |call| is_source(cx, call));
    }
}

/// Returns whether there were any pins.
pub fn unpin(function: Function) -> bool {
    let bundled = function.calls().into_iter().filter(|call| call.has_bundles());
    bundled.fold(false, |changed, pinned| {
        let call = pinned.without_bundle(PIN);
        if let Some(effects) = call.attributes().text(EFFECTS).and_then(|effects| effects.parse().ok()) {
            call.attributes().set_number("memory", effects);
            call.attributes().remove(EFFECTS);
        }
        changed || call != pinned
    })
}

fn pin(function: Function, wanted: impl Fn(Call) -> bool) {
    for call in function.calls().into_iter().filter(|&call| wanted(call)) {
        // What the call site says of memory would overrule the bundle.
        if let Some(effects) = call.attributes().number("memory") {
            call.attributes().set_text(EFFECTS, &effects.to_string());
            call.attributes().remove("memory");
        }
        call.with_bundle(PIN);
    }
}

fn defined_callees(function: Function) -> impl Iterator<Item = Function> {
    function.calls().into_iter().filter_map(Call::called_function).filter(|callee| !callee.is_declaration())
}

/// Whether a call with no body to look into may tell threads apart while claiming to be movable.
fn is_source(cx: Context, call: Call) -> bool {
    if call.sees_all_memory() {
        return false;
    }
    match call.called_function() {
        Some(callee) if callee.is_intrinsic() => THREAD_INTRINSICS.iter().any(|name| call.is_intrinsic(name)),
        Some(callee) => {
            let is_marker = crate::ir::marker::Marker::of(call.value()).is_some();
            callee.is_declaration() && !is_marker && !cx.is_library_function(call.function(), callee)
        }
        None => true,
    }
}

fn reaches_source(cx: Context, callee: Function) -> bool {
    // A pin hides a source from `is_source`, and any body may stand in for an interposable one.
    let tells_threads_apart =
        |call: Call| call.has_bundles() || is_source(cx, call) || call.called_function().is_none();
    closure([callee], defined_callees)
        .into_iter()
        .any(|function| function.is_interposable() || function.calls().into_iter().any(tells_threads_apart))
}
