//! Keeps LLVM 19 from rolling back a frame on the heap when `longjmp` comes back to its creator.
//!
//! To that version a fresh block whose address has not escaped is the same after each return of `setjmp`. A frame is
//! such a block once its ramp is inlined. Nothing is lost, as a function that calls `setjmp` elides no frame.

use crate::analysis::effects::calls_setjmp;
use crate::ir::graph::after_call;
use corolith_llvm::{Builder, Call, Function, Opcode};
use corolith_version::SETJMP_CLOBBERS_HEAP;

/// Lets each fresh block escape, if `function` needs that. Returns whether anything changed.
pub fn let_blocks_escape(function: Function) -> bool {
    if SETJMP_CLOBBERS_HEAP || !calls_setjmp(function) {
        return false;
    }
    let mut blocks = function.calls();
    blocks.retain(|&call| {
        is_fresh(call) && call.opcode() != Opcode::CallBranch && !call.is_must_tail() && !has_escaped(call)
    });
    for block in &blocks {
        let signature = function.module().void().function(&[block.ty()]);
        let builder = Builder::before(after_call(**block));
        let escape = builder.call_indirect(signature, signature.empty_assembly("r"), &[block.value()]);
        escape.attributes().add("nounwind");
    }
    !blocks.is_empty()
}

fn is_fresh(call: Call) -> bool {
    call.result_attributes().has("noalias")
        || call.called_function().is_some_and(|callee| callee.result_attributes().has("noalias"))
}

fn has_escaped(block: Call) -> bool {
    block.users().filter_map(|user| user.as_call()).any(|user| {
        let is_captured =
            |index| user.operand(index) == block.value() && user.argument_effects(index).captures;
        user.callee().is_inline_assembly() && (0..user.argument_count()).any(is_captured)
    })
}
