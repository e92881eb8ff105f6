//! The stages as passes.

use crate::context::Context;
use crate::finish::{cache, cleanup, helpers};
use crate::ir::intrinsic::{UNSPLIT, is_of_switch_abi};
use crate::ir::tags::ACTIVE;
use crate::place;
use crate::place::apply::registration;
use crate::place::expose::{cold_calls, wrappers};
use crate::prepare::{self, deferral, hidden, numbered_addresses, old_facts, setjmp, thread_identity};
use crate::report::bugs::{catch_panic, internal_error};
use crate::report::diagnostics::{Malformed, Result};
use crate::report::{file, outline};
use crate::split::{self, short_circuit, spanning};
use corolith_llvm::{Function, Hook, Host, Module, Pass};
use std::rc::Rc;

pub use crate::context::Shared;

/// The passes that take part in LLVM's standard pipelines, and then those that a pipeline can name.
pub fn passes(shared: &Rc<Shared>) -> Vec<Pass> {
    let on_module = |hook: Hook, stage: fn(Context, Module) -> bool| {
        let shared = shared.clone();
        Pass::on_module(hook, move |host, module| {
            guard(host, None, || Context::enter(host, &shared, |cx| stage(cx, module)))
        })
    };
    let on_function = |hook: Hook, stage: fn(Context, Function) -> bool| {
        let shared = shared.clone();
        Pass::on_function(hook, move |host, function| {
            guard(host, Some(function), || Context::enter(host, &shared, |cx| stage(cx, function)))
        })
    };
    let named = |name, stage| on_module(Hook::ByName, stage).named(name).optimizing();
    vec![
        on_module(Hook::ModuleStart, start),
        on_module(Hook::BeforeThinLink, deferral::decide),
        on_function(Hook::Peephole, |_, function| peek(function)),
        on_function(Hook::AfterInlining, visit),
        on_module(Hook::ModuleEnd, finish),
        on_module(Hook::ByName, |cx, module| start(cx, module) | finish(cx, module)).named("corolith"),
        named("corolith-prepare", prepare::module),
        named("corolith-split", |cx, module| prepare::module(cx, module) | split_all(cx, module)),
        named("corolith-elide", elide_all),
        named("corolith-cleanup", cleanup::module),
        named("corolith-show", place::show::module),
    ]
}

/// Runs a stage, and turns a panic into an error: it must not unwind into the compiler.
pub fn guard(host: Host, function: Option<Function>, stage: impl FnOnce() -> bool) -> bool {
    catch_panic(stage).unwrap_or_else(|cause| {
        let place = function.map(|function| format!(" in '{}'", function.name())).unwrap_or_default();
        host.give_up(&internal_error(&place, &cause));
        false
    })
}

fn start(cx: Context, module: Module) -> bool {
    cx.shared.begin_module(deferral::options_of(module));
    Context::enter(*cx, cx.shared, |cx| {
        file::begin(cx);
        prepare::module(cx, module)
    })
}

/// Notes what the optimiser is about to fold. It changes nothing that an analysis depends on.
fn peek(function: Function) -> bool {
    if prepare::is_prepared(function) {
        numbered_addresses::tag_locals(function);
    } else if function.module().is_flagged(ACTIVE) {
        // A build with IR-level profiles inlines once before any visit.
        place::expose::tag_destructor(function);
    }
    false
}

/// What happens to each function once its callees are done and inlined.
fn visit(cx: Context, function: Function) -> bool {
    if !function.module().is_flagged(ACTIVE) {
        return false;
    }
    let optimizing = cx.may_optimize(function);
    let changed = optimizing && cold_calls::inline(cx, function) | setjmp::let_blocks_escape(function);
    if !prepare::is_prepared(function) {
        let revealed = hidden::reveal(function);
        if revealed {
            cx.revisit();
        }
        // A coroutine of a custom ABI keeps to its own passes.
        let unpinned = cx.speed_level() > 0 && thread_identity::unpin(function);
        return changed
            | revealed
            | unpinned
            | (optimizing && !function.attributes().has(UNSPLIT) && place::function(cx, function));
    }
    if deferral::is_deferring(function.module()) {
        // The link imports no wrapper, so they are opened up now.
        if optimizing && let Err(error) = wrappers::open(cx, function) {
            error.report(cx, function);
        }
        thread_identity::pin_coroutine(cx, function);
        return true;
    }
    lower(cx, function, optimizing).into_iter().for_each(|created| cx.adopt(created));
    cx.revisit();
    true
}

/// Splits a coroutine or reports why not, and returns the new functions.
fn lower(cx: Context, coroutine: Function, optimize_first: bool) -> Vec<Function> {
    let attempt = || {
        if optimize_first {
            optimize(cx, coroutine)?;
        }
        place::begin_split(coroutine);
        old_facts::drop_before_split(cx, coroutine);
        let split = split::coroutine(cx, coroutine)?;
        split.report(cx, coroutine);
        hidden::reveal_locals(coroutine);
        place::confine(coroutine);
        cache::foresee(cx, coroutine, &split.functions);
        Ok(split.functions)
    };
    attempt().unwrap_or_else(|error: Malformed| {
        error.report(cx, coroutine);
        Vec::new()
    })
}

/// Readies a coroutine for the split: what is simplified or elided now needs no place in its frame.
fn optimize(cx: Context, coroutine: Function) -> Result<()> {
    if spanning::must_precede_wrappers(coroutine) {
        thread_identity::pin_coroutine(cx, coroutine);
        cx.simplify(coroutine);
        spanning::tag_locals(coroutine);
    }
    wrappers::open(cx, coroutine)?;
    prepare::ramp_locals::withdraw_needless_escapes(coroutine);
    thread_identity::pin_coroutine(cx, coroutine);
    cx.simplify(coroutine);
    if !is_of_switch_abi(coroutine) {
        return Ok(());
    }
    let _guard = short_circuit::make_plain(cx, coroutine);
    spanning::tag_locals(coroutine);
    place::function(cx, coroutine);
    registration::skip_repeats(cx, coroutine);
    helpers::note_heat(cx, coroutine);
    Ok(())
}

fn split_all(cx: Context, module: Module) -> bool {
    let coroutines: Vec<_> =
        module.functions().into_iter().filter(|&function| prepare::is_prepared(function)).collect();
    for &coroutine in &coroutines {
        lower(cx, coroutine, false);
    }
    !coroutines.is_empty()
}

fn elide_all(cx: Context, module: Module) -> bool {
    let bodies = module.functions().into_iter().filter(|function| !function.is_declaration());
    let optimizable = bodies.filter(|function| !function.attributes().has("optnone"));
    optimizable.fold(false, |changed, function| changed | place::function(cx, function))
}

/// The walk over the call graph misses coroutines that nothing refers to.
fn finish(cx: Context, module: Module) -> bool {
    let changed = if deferral::is_deferring(module) {
        outline::record(cx, module);
        deferral::seal(cx, module);
        true
    } else {
        let split = module.is_flagged(ACTIVE) && split_all(cx, module);
        outline::record(cx, module);
        split | cleanup::module(cx, module)
    };
    file::write(cx) && changed
}
