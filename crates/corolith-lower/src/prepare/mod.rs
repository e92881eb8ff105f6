//! The first stage, run before any optimisation: it checks each coroutine, and puts it in a form
//! that the optimiser cannot misread and in which LLVM's own early pass finds nothing to do.

mod abandon;
mod argument_scopes;
pub mod awaits;
mod branch_weights;
pub mod contracts;
pub mod deferral;
pub mod frame_objects;
mod handles;
pub mod hidden;
pub mod indirect_scopes;
pub mod numbered_addresses;
pub mod old_facts;
pub mod pending_destructors;
mod plain_copy;
mod promise;
pub mod ramp_locals;
pub mod setjmp;
mod stack_objects;
pub mod thread_identity;
pub mod validate;

use crate::Set;
use crate::context::Context;
use crate::ir::dialect;
use crate::ir::graph::is_in_loop;
use crate::ir::intrinsic::{self, Calls, Intrinsic, OUTSIDE_FRAME, UNSPLIT, flag, id_of};
use crate::ir::memory::erase_scope_markers;
use crate::ir::tags::{ACTIVE, HELD, INITIAL, LEFT_TO_STOCK, OWN_LOCAL, PREPARED, Prepared};
use crate::prepare::contracts::{asynchronous, retcon};
use crate::report::diagnostics::{self, Malformed, Result};
use corolith_llvm::{Builder, Call, Function, Module, Opcode};
use corolith_plan::Extent;
pub use handles::is_noop_frame;

/// Promises about a parameter that hold only until the first call returns.
const CALL_SCOPED: [&str; 11] = [
    "noalias",
    "dereferenceable",
    "dereferenceable_or_null",
    "readonly",
    "readnone",
    "writeonly",
    "writable",
    "initializes",
    "dead_on_unwind",
    "dead_on_return",
    "nofree",
];

/// Returns whether anything changed.
pub fn module(cx: Context, module: Module) -> bool {
    let was_deferred = deferral::unseal(module);
    for coroutine in module.functions().into_iter().filter(|&function| is_prepared(function)) {
        if PREPARED.get(coroutine.attributes()).is_none() {
            let rule = "another version of Corolith has prepared it; compile its file again".into();
            Malformed { place: None, rule }.report(cx, coroutine);
        }
    }
    let declarations = intrinsic::declarations(module);
    let mut concerned: Set<Function> = declarations
        .iter()
        .flat_map(|(_, declaration)| declaration.users())
        .map(|user| user.function())
        .collect();
    concerned.extend(module.functions().into_iter().filter(|function| function.attributes().has(UNSPLIT)));
    let mut functions = module.functions();
    functions.retain(|&function| concerned.contains(&function) && !is_prepared(function));
    for &function in &functions {
        if let Err(error) = prepare(cx, function) {
            error.report(cx, function);
        }
    }

    for &coroutine in functions.iter().filter(|&&function| is_prepared(function)) {
        hold_vouched_calls(cx, coroutine);
    }
    if cx.speed_level() > 0 {
        // Deferred ones too: their callees in other files were opaque when they were first pinned.
        let coroutines: Vec<_> =
            module.functions().into_iter().filter(|&function| is_prepared(function)).collect();
        thread_identity::pin_callees(cx, &coroutines);
        coroutines.iter().for_each(|&coroutine| thread_identity::pin_coroutine(cx, coroutine));
    }
    if !functions.is_empty() {
        module.set_flagged(ACTIVE, true);
        if cx.speed_level() > 0 {
            pending_destructors::mark(module);
        }
    }
    let changed = was_deferred || !functions.is_empty();
    if changed {
        old_facts::drop_separate_storage(module);
    }
    changed
}

pub fn is_prepared(function: Function) -> bool {
    function.attributes().has(UNSPLIT) && PREPARED.is_on(function.attributes())
}

pub fn promise_extent(coroutine: Function) -> Option<Extent> {
    PREPARED.get(coroutine.attributes()).expect("prepared").promise
}

pub fn set_promise_extent(coroutine: Function, promise: Option<Extent>) {
    PREPARED.set(coroutine.attributes(), &Prepared { promise });
}

/// Makes `function` an ordinary one again.
pub fn unmark(function: Function) {
    function.attributes().remove(UNSPLIT);
    PREPARED.remove(function.attributes());
}

fn prepare(cx: Context, function: Function) -> Result<()> {
    if function.is_declaration() {
        unmark(function);
        return Ok(());
    }
    if is_left_to_stock(cx, function) {
        // Its ramp keeps LLVM's intrinsics, which must not get into another coroutine.
        function.attributes().remove("alwaysinline");
        function.attributes().add("noinline");
        function.attributes().add(LEFT_TO_STOCK);
        leave_alone(cx, function, "the option leave-to-stock names it");
        return Ok(());
    }
    function.remove_unreachable_blocks();
    handles::lower(function)?;
    let calls = Calls::of(function);
    if calls.first(Intrinsic::CustomBegin).is_some() {
        leave_alone(cx, function, "its custom ABI belongs to another plugin");
        return Ok(());
    }
    let Some(begin) = validate::coroutine(function, &calls)? else {
        if let Some(alloc) = calls.first(Intrinsic::AllocaAlloc) {
            return diagnostics::malformed(*alloc, "coro.alloca.alloc needs a coro.begin, and there is none");
        }
        dissolve(function, &calls);
        return Ok(());
    };
    validate::final_suspends(&calls)?;
    branch_weights::mend(function, &calls);
    dialect::replace_results_of_ends(&calls);
    indirect_scopes::drop_indirect_scopes(function);

    let id = id_of(begin);
    let is_switch = Intrinsic::of(id.value()) == Some(Intrinsic::Id);
    let promise = if is_switch { promise::move_into_frame(id, begin)? } else { None };
    function.attributes().add(UNSPLIT);
    set_promise_extent(function, promise);
    drop_call_scoped_attributes(function);
    // The promise is reached through both the handle and its memory.
    begin.result_attributes().remove("noalias");
    for (intrinsic, call) in calls.iter() {
        match intrinsic {
            Intrinsic::Id => call
                .set_operand(2, Builder::before(*call).cast_pointer(function.value(), call.operand(2).ty())),
            Intrinsic::AsyncId => asynchronous::Contract::of(call)?.open_descriptor(),
            Intrinsic::Frame => call.replace_with(begin.value()),
            Intrinsic::Free => call.set_operand(0, id.value()),
            Intrinsic::Begin | Intrinsic::Suspend | Intrinsic::AsyncResume => {
                call.attributes().add("noduplicate")
            }
            Intrinsic::Yield if call.is_intrinsic("llvm.coro.suspend.async") => {
                call.attributes().add("noduplicate")
            }
            Intrinsic::RetconId => retcon::shield_from_optimiser(call),
            Intrinsic::End if !flag(call) => call.attributes().add("noduplicate"),
            _ if intrinsic.is_await() => awaits::give_processor(call),
            _ => {}
        }
    }
    if is_switch {
        let first =
            calls.first(Intrinsic::Suspend).filter(|first| !flag(*first) && !is_in_loop(first.block()));
        first.iter().for_each(|first| first.attributes().add(INITIAL));
        abandon::add_suspends(function, begin);
        stack_objects::destroy_in_ramp(function);
        frame_objects::tag(begin);
        if cx.may_optimize(function) {
            argument_scopes::add(function);
        }
        ramp_locals::hide_return_object(begin);
        ramp_locals::let_escape(begin);
    }
    tag_own_locals(function);
    Ok(())
}

fn is_left_to_stock(cx: Context, function: Function) -> bool {
    // A ThinLTO link adds to the symbol of a static function that other files call.
    let names = |name: &String| {
        function.name().split(".llvm.").next() == Some(name)
            || function.demangled_name().split_once('(').is_some_and(|(own, _)| own == name)
            || *name == function.short_name()
    };
    let is_named = function.attributes().has(LEFT_TO_STOCK) || cx.options().leave_to_stock.iter().any(names);
    is_named && Calls::of(function).first(Intrinsic::Begin).is_some()
}

fn leave_alone(cx: Context, coroutine: Function, reason: &str) {
    let parts =
        [("String", "Left '"), ("Function", &coroutine.name()), ("String", "' alone: "), ("reason", reason)];
    diagnostics::missed(cx, "LeftAlone", coroutine, None, &parts);
    diagnostics::skip(cx, coroutine, reason);
}

/// Removes the intrinsics from a function that has no `coro.begin`, and so never has a frame.
pub fn dissolve(function: Function, calls: &Calls) {
    let module = function.module();
    for (intrinsic, call) in calls.iter() {
        match intrinsic {
            Intrinsic::InRamp => call.replace_with(module.boolean(true)),
            Intrinsic::Align => call.replace_with(call.ty().constant(1)),
            _ if call.ty().is_void() => call.erase(),
            _ => call.replace_with(call.ty().null()),
        }
    }
    unmark(function);
}

fn drop_call_scoped_attributes(function: Function) {
    for index in 0..function.parameter_count() {
        let attributes = function.parameter_attributes(index);
        CALL_SCOPED.iter().for_each(|name| attributes.remove(name));
        attributes.allow_capture();
    }
}

fn tag_own_locals(function: Function) {
    let allocas: Vec<_> =
        function.instructions().filter(|alloca| alloca.opcode() == Opcode::Alloca).collect();
    for alloca in allocas {
        alloca.set_tagged(OWN_LOCAL, true);
        // LLVM rebuilds an alloca that has a count, and drops the tag. With no scope it still passes as own.
        let has_count = alloca.operand(0).as_integer() != Some(1);
        // The end of a return object's scope would make the writes of a resumed body look dead.
        if has_count || alloca.is_tagged(OUTSIDE_FRAME) {
            erase_scope_markers(alloca);
        }
    }
}

/// The front end promises on a call that its frame may be embedded. LLVM's inliner would drop that promise with
/// the call, so only the placing stage may inline it.
fn hold_vouched_calls(cx: Context, coroutine: Function) {
    for call in coroutine.calls().into_iter().filter(|call| call.attributes().has("coro_elide_safe")) {
        call.attributes().remove("coro_elide_safe");
        if cx.speed_level() > 0 && !call.is("noinline") && call.called_function().is_some_and(is_prepared) {
            call.attributes().add("noinline");
            call.attributes().add(HELD);
        }
    }
}

/// Undoes the hold on a call of a coroutine, and tells whether there was one.
pub fn release_vouched_call(call: Call) -> bool {
    let held = call.attributes().has(HELD);
    if held {
        [HELD, "noinline"].iter().for_each(|name| call.attributes().remove(name));
    }
    held
}
