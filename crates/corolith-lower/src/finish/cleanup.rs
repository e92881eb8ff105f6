//! The last stage: it replaces every marker by plain IR, and removes what the stages declared.
//!
//! Assumes that a frame's destroy slot holds what its ramp stored there, and that no ramp is inlined after
//! this stage with a marker still in it.

use super::{cache, claims, helpers, idle, nests, retire, trampoline};
use crate::Map;
use crate::analysis::frames::{Known, Site};
use crate::context::Context;
use crate::ir::debugger;
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic;
use crate::ir::marker::{self, Marker};
use crate::ir::tags::{self, ACTIVE};
use crate::place::apply::{direct, embed};
use crate::prepare::contracts::asynchronous;
use crate::prepare::{self, pending_destructors, thread_identity};
use crate::report::calls;

use corolith_llvm::{Builder, Call, Function, Module, Opcode, Predicate, Use, Value};

/// Returns whether anything changed.
pub fn module(cx: Context, module: Module) -> bool {
    if !module.is_flagged(ACTIVE) {
        return false;
    }
    module.set_flagged(ACTIVE, false);
    helpers::inline(cx, module);
    let intrinsics = intrinsic::declarations(module);
    let mut touched = marker::callers(module);
    let sites = |marker: Marker| marker.call_sites(module);

    calls::allocations(cx, module);
    for slot in [Slot::Resume, Slot::Destroy] {
        for call in sites(slot.marker()) {
            Known::behind(call.operand(0))
                .into_iter()
                .for_each(|frame| _ = direct::rewrite(cx, call, frame, slot));
        }
    }
    cache::module(cx, module);
    [Marker::Owns, Marker::Publishes, Marker::Own, Marker::Keeps, Marker::Escape]
        .into_iter()
        .flat_map(sites)
        .for_each(|call| call.erase());
    sites(Marker::Hidden).into_iter().for_each(|call| call.replace_with(call.operand(0)));
    asynchronous::copy_context_sizes(sites(Marker::SameSize));
    sites(Marker::Frame).into_iter().map(Site).for_each(|site| embed::settle(site, site.memory(), false));
    sites(Marker::Allocates).into_iter().for_each(|call| call.replace_with(module.boolean(true)));
    lower_allocated(sites(Marker::Allocated));
    for call in [Marker::Resume, Marker::Destroy].into_iter().flat_map(sites) {
        if prepare::is_noop_frame(call.operand(0), module) {
            call.without_handler().erase();
        }
    }
    trampoline::module(cx, module, &mut touched);
    for slot in [Slot::Resume, Slot::Destroy] {
        for call in sites(slot.marker()) {
            call.set_callee(header::callee(&Builder::before(*call), call.operand(0), slot));
            if slot == Slot::Resume && cx.may_optimize(call.function()) {
                cx.rewrite(
                    call.function(),
                    || "skip the resumption of an idle coroutine".into(),
                    || idle::skip(call),
                );
            }
        }
    }

    claims::lower(module);
    pending_destructors::remove_marks(module);
    for function in module.functions() {
        nests::restore(cx, function);
        remove_traces(function);
        function.bind_calls_to_funclets();
        if touched.contains(&function) && cx.speed_level() > 0 {
            cx.run(function, "instsimplify,simplifycfg,early-cse<memssa>");
        }
        fill_if_empty(function);
        keep_from_merging(function);
    }
    let markers = Marker::ALL.iter().filter_map(|marker| marker.declaration(module));
    for unused in intrinsics.into_iter().map(|(_, declaration)| declaration).chain(markers) {
        if !unused.is_used() {
            cx.erase(unused);
        }
    }
    true
}

/// A frame needs to ask where it lives only if some of its kind are elided and others are not.
fn lower_allocated(calls: Vec<Call>) {
    // A frame starts with the address of its destroy function if it is allocated, and of its cleanup if not.
    let is_installed = |function: Value| {
        let only_names_it = |used: Use| used.is_callee() || Marker::of(*used.user) == Some(Marker::Allocated);
        // The optimiser may have merged the markers of two coroutines.
        function.as_function().is_none()
            || function.is_used_by_constant()
            || !function.uses().into_iter().all(only_names_it)
    };
    let mut kinds = Map::default();
    for call in &calls {
        let functions = [call.operand(1), call.operand(2)];
        kinds.entry(functions).or_insert_with(|| functions.map(is_installed));
    }
    for call in calls {
        let (frame, cleanup, builder) = (call.operand(0), call.operand(2), Builder::before(*call));
        let installed = kinds[&[call.operand(1), cleanup]];
        retire::keep_stores(call);
        call.replace_with(match installed {
            [_, false] => frame,
            [false, true] => frame.ty().null(),
            [true, true] => {
                // The destroy function must not name itself: LLVM would merge it with another that does.
                let on_heap = builder.compare(Predicate::NotEqual, call.operand(3), cleanup);
                builder.select(on_heap, frame, frame.ty().null())
            }
        });
    }
    for ([destroy, cleanup], _) in kinds.into_iter().filter(|&(_, installed)| installed == [false, true]) {
        cleanup.replace_uses_with(destroy);
        destroy.as_function().into_iter().for_each(debugger::declare_always_embedded);
    }
}

/// A continuation that nothing may call has no code. It would have the address of the next function, and
/// lld would give that function its unwind table.
fn fill_if_empty(function: Function) {
    let first = function.instructions().next().filter(|first| first.opcode() == Opcode::Unreachable);
    if let Some(end) = first.filter(|_| function.is_internal()) {
        Builder::before(end).call_intrinsic("llvm.trap", &[], &[]);
    }
}

/// Where tail calls are turned off, the thunk that LLVM leaves for a merged continuation would take stack in
/// each transfer. Functions with different attributes are not merged.
fn keep_from_merging(function: Function) {
    let lacks_tail_calls =
        function.attributes().text("disable-tail-calls").is_some_and(|value| value == "true");
    if lacks_tail_calls && function.is_internal() && function.calls().into_iter().any(Call::is_must_tail) {
        function.attributes().set_text("corolith-unmerged", &function.name());
    }
}

fn remove_traces(function: Function) {
    if function.is_declaration() {
        return;
    }
    thread_identity::unpin(function);
    function.calls().into_iter().for_each(|call| _ = prepare::release_vouched_call(call));
    tags::remove_all(function);
}
