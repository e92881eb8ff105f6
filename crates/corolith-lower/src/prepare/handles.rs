//! Lowers the intrinsics that work on a handle, which any function may call.
//!
//! Assumes that every handle leads to the header that all compilers agree on.

use super::contracts::asynchronous;
use crate::ir::dialect;
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic::{Calls, Intrinsic};
use crate::ir::marker::{Marker, continuation_type};
use crate::report::diagnostics::{Result, malformed};
use corolith_llvm::{Builder, Call, Function, Module, Value};

const NOOP_FRAME: &str = "corolith.noop.frame";

pub fn lower(function: Function) -> Result<()> {
    let module = function.module();
    let calls = Calls::of(function);
    for (intrinsic, call) in calls.iter() {
        let builder = Builder::before(*call);
        match intrinsic {
            Intrinsic::Resume => mark(call, Slot::Resume, call.operand(0)),
            Intrinsic::Destroy => mark(call, Slot::Destroy, call.operand(0)),
            Intrinsic::Done => {
                call.replace_with(builder.is_null(header::load(&builder, call.operand(0), Slot::Resume)))
            }
            Intrinsic::Prepare => {
                call.replace_with(Marker::Hidden.call(&builder, &[call.operand(0)]).value())
            }
            Intrinsic::SizeReplace => {
                call.arguments()
                    .try_for_each(|descriptor| asynchronous::context_size(call, descriptor).map(drop))?;
                call.operand(0).set_unsettled(true);
                call.set_callee(Marker::SameSize.declare(module).value());
            }
            Intrinsic::Dead => call.erase(),
            Intrinsic::Noop => call.replace_with(noop_frame(function)),
            Intrinsic::FunctionAddress => lower_function_address(call),
            Intrinsic::Promise => {
                let (Some(align), Some(backwards)) =
                    (call.operand(1).as_integer(), call.operand(2).as_integer())
                else {
                    return malformed(*call, "the alignment and direction of coro.promise must be constants");
                };
                let offset = header::promise_offset(module, align.max(1)) as i64;
                call.replace_with(
                    builder.offset(call.operand(0), if backwards == 1 { -offset } else { offset }),
                );
            }
            _ => {}
        }
    }
    Calls::of(function).to(Intrinsic::Id).filter(|id| !id.operand(3).is_null()).for_each(lower_split_ramp);
    Ok(())
}

fn mark(call: Call, slot: Slot, handle: Value) {
    let marker = slot.marker().declare(call.module());
    let must_tail = call.is_must_tail() && call.function().convention() == dialect::CONVENTION;
    let call = call.redirect(marker.signature(), marker.value(), &[handle]);
    if must_tail {
        call.set_must_tail();
    }
}

fn lower_function_address(address: Call) {
    let handle = address.operand(0);
    let slot = if address.operand(1).is_null() { Slot::Resume } else { Slot::Destroy };
    for call in address.users().filter_map(|user| user.as_call()).collect::<crate::Set<_>>() {
        if call.callee() == address.value() && call.arguments().eq([handle]) && call.ty().is_void() {
            mark(call, slot, handle);
        }
    }
    if address.is_used() {
        let builder = Builder::before(*address);
        address.replace_uses_with(builder.cast_pointer(header::callee(&builder, handle, slot), address.ty()));
    }
    address.erase();
}

/// What is left of a coroutine that LLVM's own passes have split: its frame is on the heap.
fn lower_split_ramp(id: Call) {
    for user in id.users() {
        match Intrinsic::of(*user) {
            Some(Intrinsic::Alloc) => user.replace_with(id.module().boolean(true)),
            Some(Intrinsic::Begin | Intrinsic::Free) => user.replace_with(user.operand(1)),
            _ => {}
        }
    }
    id.erase();
}

pub fn is_noop_frame(handle: Value, module: Module) -> bool {
    module.variable(NOOP_FRAME) == Some(handle)
}

fn noop_frame(user: Function) -> Value {
    let module = user.module();
    module.variable(NOOP_FRAME).unwrap_or_else(|| {
        let nothing = module.add_function("corolith.noop", continuation_type(module));
        nothing.make_internal();
        nothing.set_convention(dialect::CONVENTION);
        nothing.attributes().add("nounwind");
        // It is called indirectly, so it needs the landing pads that the rest of the program has.
        nothing.attributes().copy(
            user.attributes(),
            &[
                "branch-target-enforcement",
                "branch-protection-pauth-lr",
                "guarded-control-stack",
                "sign-return-address",
                "sign-return-address-key",
                "target-cpu",
                "target-features",
            ],
        );
        Builder::at_end(nothing.append_block("")).ret(None);
        module.add_constant(NOOP_FRAME, &[nothing.value(); 2])
    })
}
