//! Reports a module's functions and the calls that it cannot judge alone, so that `corolith check` can
//! follow calls from one file into another.

use super::{result_class, source};
use crate::analysis::frames::symbol_of;
use crate::context::Context;
use crate::ir::marker::Marker;
use crate::ir::tags::RAMP;
use corolith_llvm::{Call, Function, Instruction, Module, Type, Value, demangle};
use corolith_report::{Linkage, OpaqueCall};
use std::collections::BTreeSet;

/// To be called when inlining is over, and before the cleanup stage turns resumes into calls through pointers.
pub fn record(cx: Context, module: Module) {
    cx.record(|report| {
        let classes: BTreeSet<_> =
            report.coroutines.iter().filter_map(|one| one.result_class.clone()).collect();
        let is_opaque = |call: &Call| match call.callee().as_function() {
            Some(callee) if callee.is_intrinsic() || Marker::of(call.value()).is_some() => false,
            // The calls of a ramp are reported as allocations, also if a link has dropped the imported body.
            Some(callee) if callee.attributes().has(RAMP) => false,
            Some(callee) => {
                callee.is_declaration()
                    || result_class::suggests_coroutine(callee)
                    || result_class::of_function(callee).is_some_and(|class| classes.contains(&class))
                    || report.skipped.iter().any(|skipped| skipped.symbol == callee.name())
            }
            None => !call.callee().is_inline_assembly(),
        };
        let functions = module.functions();
        let calls = functions.iter().flat_map(|function| function.calls());
        let calls = calls.filter(is_opaque).map(|call| opaque_call(call, call.callee().as_function()));
        report.outline.opaque_calls.extend(calls);
        report.outline.functions = functions.into_iter().filter_map(outline).collect();
    });
}

/// Notes the calls of a coroutine that would leave no trace once they are inlined.
pub fn note_calls_of(cx: Context, coroutine: Function) {
    let hidden =
        coroutine.value().users().map(|user| *user).filter(|&user| Marker::of(user) == Some(Marker::Hidden));
    let uses = hidden.chain([coroutine.value()]).flat_map(Value::uses).filter(|used| used.is_callee());
    let calls = uses.filter_map(|used| used.user.as_call()).map(|call| opaque_call(call, Some(coroutine)));
    cx.record(|report| report.outline.opaque_calls.extend(calls));
}

/// The names of the function that holds `place`, and of the others that it was inlined from.
pub fn callers(place: Instruction) -> (String, BTreeSet<String>) {
    let caller = name_in_source(&symbol_of(place.function()));
    let locations = place.location().into_iter().flat_map(|innermost| innermost.outwards());
    let inlined = locations.map(|location| name_in_source(&location.symbol()));
    let others = inlined.filter(|name| *name != caller).collect();
    (caller, others)
}

/// The source names no copy or part of a function. Its symbol is the original's, then a dot and more.
fn name_in_source(symbol: &str) -> String {
    let starts = [".resume", ".destroy", ".llvm."].iter().filter_map(|suffix| symbol.find(suffix));
    demangle(&symbol[..starts.min().unwrap_or(symbol.len())])
}

fn outline(function: Function) -> Option<corolith_report::Function> {
    let value = function.value();
    let is_address_taken = value.is_used_by_constant() || !value.uses().iter().all(|used| used.is_callee());
    let linkage = match () {
        _ if function.is_declaration() => Linkage::Absent,
        _ if function.is_internal() => Linkage::Local,
        _ if function.is_link_once() => Linkage::Inline,
        _ => Linkage::Global,
    };
    (linkage != Linkage::Absent || is_address_taken).then(|| corolith_report::Function {
        symbol: function.name().into_owned(),
        name: function.demangled_name(),
        linkage,
        is_address_taken,
        signature: signature(function.signature(), result_class::returned_in_memory(function)),
    })
}

fn opaque_call(call: Call, callee: Option<Function>) -> OpaqueCall {
    let (caller, inlined_from) = callers(*call);
    let in_memory = result_class::received_in_memory(call);
    OpaqueCall {
        location: source::location(*call),
        symbol: callee.map(|callee| callee.name().into_owned()),
        callee: callee.map(Function::demangled_name),
        caller,
        inlined_from,
        signature: signature(call.signature(), in_memory.clone()),
        result_class: callee.map_or(in_memory, result_class::of_function),
        may_be_coroutine: callee.is_some_and(result_class::suggests_coroutine),
    }
}

/// In IR, a class that is returned in memory is only one more pointer parameter.
fn signature(ty: Type, class_in_memory: Option<String>) -> String {
    ty.name() + &class_in_memory.map(|class| format!(" -> {class}")).unwrap_or_default()
}
