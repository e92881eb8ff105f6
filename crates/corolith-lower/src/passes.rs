//! The stages as passes.

use crate::bugs::{catch_panic, internal_error};
use crate::diagnostics::{Malformed, Result};
use crate::intrinsic::{UNSPLIT, is_of_switch_abi};
use crate::{
    awaits, cleanup, deferral, elide, hidden, numbered_addresses, old_facts, outline, prepare, registration,
    report_file, split, thread_identity,
};
use corolith_llvm::{Function, Hook, Host, Module, Pass};

/// The passes that take part in LLVM's standard pipelines.
pub static HOOKED: [&Pass; 5] = [
    &Pass::on_module(Hook::ModuleStart, |host, module| guard(host, None, || start(host, module))),
    &Pass::on_module(Hook::BeforeThinLink, |host, module| {
        guard(host, None, || deferral::decide(host, module))
    }),
    &Pass::on_function(Hook::Peephole, |host, function| guard(host, Some(function), || peek(function))),
    &Pass::on_function(Hook::AfterInlining, |host, function| {
        guard(host, Some(function), || visit(host, function))
    }),
    &Pass::on_module(Hook::ModuleEnd, |host, module| guard(host, None, || finish(host, module))),
];

/// The passes that a pipeline can name.
pub static NAMED: [&Pass; 5] = [
    &Pass::named("corolith", false, |host, module| {
        guard(host, None, || start(host, module) | finish(host, module))
    }),
    &Pass::named("corolith-prepare", true, |host, module| {
        guard(host, None, || prepare::module(host, module))
    }),
    &Pass::named("corolith-split", true, |host, module| {
        guard(host, None, || prepare::module(host, module) | split_all(host, module))
    }),
    &Pass::named("corolith-elide", true, |host, module| guard(host, None, || elide_all(host, module))),
    &Pass::named("corolith-cleanup", true, |host, module| {
        guard(host, None, || cleanup::module(host, module))
    }),
];

/// Runs a stage, and turns a panic into an error: it must not unwind into the compiler.
pub fn guard(host: Host, function: Option<Function>, stage: impl FnOnce() -> bool) -> bool {
    catch_panic(stage).unwrap_or_else(|cause| {
        let place = function.map(|function| format!(" in '{}'", function.name())).unwrap_or_default();
        host.give_up(&internal_error(&place, &cause));
        false
    })
}

fn start(host: Host, module: Module) -> bool {
    report_file::begin();
    prepare::module(host, module)
}

/// Notes what the optimiser is about to fold. It changes nothing that an analysis depends on.
fn peek(function: Function) -> bool {
    if prepare::is_prepared(function) {
        numbered_addresses::tag_locals(function);
    }
    false
}

/// What happens to each function once its callees are done and inlined.
fn visit(host: Host, function: Function) -> bool {
    if !function.module().is_flagged(prepare::ACTIVE) {
        return false;
    }
    let optimizing = split::may_optimize(host, function);
    if !prepare::is_prepared(function) {
        let revealed = hidden::reveal(function);
        if revealed {
            host.revisit();
        }
        // A coroutine of a custom ABI keeps to its own passes.
        let unpinned = host.speed_level() > 0 && thread_identity::unpin(function);
        return revealed
            | unpinned
            | (optimizing && !function.attributes().has(UNSPLIT) && elide::function(host, function));
    }
    if deferral::is_deferring(function.module()) {
        // The link imports no wrapper, so they are opened up now.
        if optimizing && let Err(error) = awaits::expose(host, function) {
            error.report(host, function);
        }
        thread_identity::pin_coroutine(host, function);
        return true;
    }
    lower(host, function, optimizing).into_iter().for_each(|created| host.adopt(created));
    host.revisit();
    true
}

/// Splits a coroutine or reports why not, and returns the new functions.
fn lower(host: Host, coroutine: Function, optimize_first: bool) -> Vec<Function> {
    let attempt = || {
        if optimize_first {
            optimize(host, coroutine)?;
        }
        old_facts::drop_before_split(host, coroutine);
        let split = split::coroutine(host, coroutine)?;
        split.report(host, coroutine);
        hidden::reveal_locals(coroutine);
        elide::stack::confine(coroutine);
        Ok(split.functions)
    };
    attempt().unwrap_or_else(|error: Malformed| {
        error.report(host, coroutine);
        Vec::new()
    })
}

/// Readies a coroutine for the split: what is simplified or elided now needs no place in its frame.
fn optimize(host: Host, coroutine: Function) -> Result<()> {
    awaits::expose(host, coroutine)?;
    prepare::ramp_locals::withdraw_needless_escapes(coroutine);
    thread_identity::pin_coroutine(host, coroutine);
    host.simplify(coroutine);
    if !is_of_switch_abi(coroutine) {
        return Ok(());
    }
    if elide::function(host, coroutine) {
        host.simplify(coroutine);
    }
    registration::skip_repeats(coroutine);
    Ok(())
}

fn split_all(host: Host, module: Module) -> bool {
    let coroutines: Vec<_> =
        module.functions().into_iter().filter(|&function| prepare::is_prepared(function)).collect();
    for &coroutine in &coroutines {
        lower(host, coroutine, false);
    }
    !coroutines.is_empty()
}

fn elide_all(host: Host, module: Module) -> bool {
    let bodies = module.functions().into_iter().filter(|function| !function.is_declaration());
    let optimizable = bodies.filter(|function| !function.attributes().has("optnone"));
    optimizable.fold(false, |changed, function| changed | elide::function(host, function))
}

/// The walk over the call graph misses coroutines that nothing refers to.
fn finish(host: Host, module: Module) -> bool {
    let changed = if deferral::is_deferring(module) {
        outline::record(module);
        deferral::seal(host, module);
        true
    } else {
        let split = module.is_flagged(prepare::ACTIVE) && split_all(host, module);
        outline::record(module);
        split | cleanup::module(host, module)
    };
    report_file::write(host) && changed
}
