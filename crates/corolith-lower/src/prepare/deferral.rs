//! Leaves the split to a ThinLTO link, where a caller can see the coroutines of other files.
//!
//! The compile step prepares and simplifies as usual, and then writes its markers out with the module.

use crate::context::Context;
use crate::ir::marker::{self, Marker};
use crate::ir::tags::{ACTIVE, OPTIONS};
use crate::options::Changes;
use crate::report::diagnostics;
use crate::{Set, prepare};
use corolith_llvm::{Builder, Function, Instruction, Module};

/// On a module, from the start of the compile step to its end.
const DEFERRING: &str = "corolith.deferring";
/// On a coroutine that is `alwaysinline` only so that the link imports it, whatever its size.
const IMPORTED: &str = "corolith-imported";
/// The most instructions that a coroutine may have, to be copied into the files that call it.
const IMPORT_LIMIT: usize = 1500;

/// Called in the compile step of ThinLTO. Returns whether anything changed.
pub fn decide(cx: Context, module: Module) -> bool {
    // A sanitizer runs in the compile step, and must see the split functions.
    let is_sanitized = |function: &Function| {
        ["address", "hwaddress", "memory", "thread", "type"]
            .iter()
            .any(|kind| function.attributes().has(&format!("sanitize_{kind}")))
            || function.attributes().has("optforfuzzing")
    };
    // A dynamic alloca may need a call of its allocator, which the link would have dropped as unused.
    let may_allocate = |&function: &Function| {
        prepare::is_prepared(function) && function.instructions().any(Instruction::is_dynamic_alloca)
    };
    let defers = module.is_flagged(ACTIVE)
        && cx.options().defer_to_link
        && cx.speed_level() > 0
        && !module.functions().iter().any(|function| is_sanitized(function) || may_allocate(function));
    if defers {
        module.set_flagged(DEFERRING, true);
    }
    defers
}

pub fn is_deferring(module: Module) -> bool {
    module.is_flagged(DEFERRING)
}

/// Readies the module for the link, so that one without the plugin ends in an error that says so.
pub fn seal(cx: Context, module: Module) {
    module.set_flagged(DEFERRING, false);
    cx.record(|report| report.deferred = true);
    let mut unfinished = marker::callers(module);
    for coroutine in module.functions().into_iter().filter(|&function| prepare::is_prepared(function)) {
        unfinished.insert(coroutine);
        diagnostics::skip(cx, coroutine, "the option defer-to-link leaves it to the link");
        let is_inlinable = !["noinline", "alwaysinline"].iter().any(|name| coroutine.attributes().has(name));
        if is_inlinable && cx.may_optimize(coroutine) && coroutine.has_at_most(IMPORT_LIMIT) {
            [IMPORTED, "alwaysinline"].iter().for_each(|name| coroutine.attributes().add(name));
        }
    }
    unfinished.into_iter().for_each(|function| _ = Marker::Deferred.call(&Builder::at_entry(function), &[]));
    OPTIONS.set(Marker::Deferred.declare(module).attributes(), &cx.options().changes());
}

/// The options that the compile step has left for the link, which has no way to be given any.
pub fn options_of(module: Module) -> Option<Changes> {
    OPTIONS.get(Marker::Deferred.declaration(module)?.attributes())
}

/// Undoes [`seal`], also in the functions that the link has imported. Returns whether there were any.
pub fn unseal(module: Module) -> bool {
    // A coroutine that the link has not imported, or has dropped, is declared with the marks of its body.
    let mut absent = module.functions();
    absent.retain(|&function| function.is_declaration() && prepare::is_prepared(function));
    absent.iter().for_each(|&coroutine| prepare::unmark(coroutine));
    let guards = Marker::Deferred.call_sites(module);
    for function in guards.iter().map(|guard| guard.function()).collect::<Set<_>>() {
        if function.attributes().has(IMPORTED) {
            [IMPORTED, "alwaysinline"].iter().for_each(|name| function.attributes().remove(name));
        }
        module.set_flagged(ACTIVE, true);
    }
    guards.iter().for_each(|guard| guard.erase());
    !guards.is_empty() || !absent.is_empty()
}
