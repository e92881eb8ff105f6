//! Has transfers run in bounded stack on a target that has no tail calls.
//!
//! Up to here a transfer is a tail call on every target, so fusion needs to know of nothing else. Now the resume
//! function of a coroutine that transfers becomes its *hop*: it returns the handle that it would transfer to, or null.
//! Each `resume()` becomes a [loop](driver) that runs hops until one returns null, or leads to another kind of frame.
//! That one is called as ever, and runs the rest of the chain itself.
//!
//! Code that knows nothing of this must still get the whole chain from one call. So the resume slot of such a frame
//! holds the *trampoline*, a copy of the loop that is the same function for all coroutines. Its address also tells the
//! loop that a frame has a hop. To learn which, the loop calls the frame's destroy function with the handle plus one.
//! That only puts the hop in the resume slot, and the loop takes it out again. A frame is no larger for it.
//!
//! The loop has no state but its registers, and touches a frame only while it is about to resume it. So threads,
//! interrupts, nested resumptions, exceptions and `longjmp` need no care, and a hop may free or publish its frame.
//!
//! Assumes:
//! - A handle is even, as the header's alignment demands.
//! - While a frame's resume slot holds the trampoline, its destroy slot holds what its ramp stored there.
//! - Nothing else reads the header of a frame while it is being resumed.
//! - A coroutine that transfers has one resume function for all its states, and makes each transfer through the header.
//!
//! Nothing but the bound on the stack rests on there being one trampoline: a frame that holds another copy, as from
//! a shared library that hides its own, is of another kind.

mod driver;

use crate::analysis::stack;
use crate::analysis::tail_calls::Transfer;
use crate::context::Context;
use crate::ir::dialect;
use crate::ir::header::{self, Slot};
use crate::ir::marker::Marker;
use crate::ir::tags::RESUMED_BY;
use crate::limits::ASKED_STACK;
use crate::place::excerpt::returning_form;
use crate::{Map, Set};
use corolith_llvm::{Builder, Function, Instruction, Module};
use driver::Drivers;

/// What LLVM may have found of a destroy function or its parameter, and what is false once it gives its hop.
const OUTDATED: [&str; 2] = ["memory", "noreturn"];
const OUTDATED_OF_FRAME: [&str; 6] =
    ["align", "dereferenceable", "dereferenceable_or_null", "initializes", "readnone", "readonly"];

/// It leaves a resume marker for each call of another kind of frame. Each hop takes the place of its resume function
/// in `touched`.
pub fn module(cx: Context, module: Module, touched: &mut Set<Function>) {
    let drivers = Drivers::default();
    for (resume, destroyers) in coroutines(module) {
        let hop = returning_form(resume, &[]);
        // LLVM changes the convention of a function that is only called directly.
        hop.set_convention(dialect::CONVENTION);
        for call in resume.call_sites() {
            touched.insert(call.function());
            drivers.run_hop(call, hop);
        }
        destroyers.into_iter().for_each(|destroyer| give_when_asked(destroyer, hop));
        let name = resume.name_bytes().to_vec();
        resume.replace_uses_with(drivers.trampoline(hop).value());
        touched.shift_remove(&resume);
        touched.insert(hop);
        cx.erase(resume);
        hop.set_name(name);
    }
    for call in Marker::Resume.call_sites(module) {
        match Transfer::of(cx, call.function()) {
            _ if drivers.contains(call.function()) => {}
            Transfer::TailCall => {}
            Transfer::Trampoline => drivers.run_chain(call),
            // A front end's own `musttail` must not reach the back end either.
            Transfer::Call => _ = call.redirect(call.signature(), call.callee(), &[call.operand(0)]),
        }
    }
    drivers.close(cx);
}

/// The resume functions that are to be hops, each with the functions that its frames may hold in the destroy slot.
fn coroutines(module: Module) -> Map<Function, Vec<Function>> {
    let mut coroutines: Map<_, Vec<_>> = Map::default();
    for destroyer in module.functions().into_iter().filter(|&function| is_held(function)) {
        let resume = RESUMED_BY.get(destroyer.attributes()).and_then(|name| module.function(&name));
        if let Some(resume) = resume.filter(|&resume| is_held(resume)) {
            coroutines.entry(resume).or_default().push(destroyer);
        }
    }
    coroutines
}

/// Whether a header may hold it. If not, no transfer leads to it, and its own may be plain calls.
fn is_held(function: Function) -> bool {
    function.is_used_by_constant() || function.uses().iter().any(|used| !used.is_callee())
}

/// Has `destroyer` put `hop` in the resume slot, and do nothing else, if it is given a handle plus one.
fn give_when_asked(destroyer: Function, hop: Function) {
    let (module, handle) = (destroyer.module(), destroyer.parameter(0));
    OUTDATED.iter().for_each(|name| destroyer.attributes().remove(name));
    OUTDATED_OF_FRAME.iter().for_each(|name| destroyer.parameter_attributes(0).remove(name));
    // LLVM passes poison to a function that ignores its parameter.
    for call in destroyer.call_sites().into_iter().filter(|call| call.operand(0).is_undefined()) {
        call.set_operand(0, handle.ty().at_address(module.address_integer().constant(header::size(module))));
    }

    if stack::bytes(destroyer) > ASKED_STACK {
        move_body_out(destroyer);
    }
    let entry = destroyer.entry();
    let (locals, code): (Vec<Instruction>, Vec<_>) =
        entry.instructions().partition(|it| it.is_static_alloca());
    locals.into_iter().for_each(|local| local.move_before(code[0]));
    let (destroying, asked) = (code[0].split_before(), destroyer.append_block("asked"));
    entry.terminator().erase();
    let builder = Builder::at_end(entry);
    builder.branch(builder.resize(builder.address_of(handle), module.integer(1)), asked, destroying);
    builder.move_to_end(asked);
    header::store(&builder, builder.offset(handle, -1), Slot::Resume, hop.value());
    builder.ret(None);
}

/// Some back ends set up a function's whole stack frame on entry, which each resumption would then need room for.
fn move_body_out(destroyer: Function) {
    let (body, blocks) = (destroyer.duplicate(), Vec::from_iter(destroyer.blocks()));
    body.attributes().remove("alwaysinline");
    body.attributes().add("noinline");
    let builder = Builder::at_end(destroyer.append_block(""));
    builder.call(body, &[destroyer.parameter(0)]);
    builder.ret(None);
    destroyer.delete_blocks(&blocks);
}
