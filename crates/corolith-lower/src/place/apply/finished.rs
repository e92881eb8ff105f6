//! Inlines just the part of a destroy function that a finished coroutine runs.
//!
//! Most coroutines are destroyed at their final suspend, where little is left to do. The rest of
//! the function, which cleans up at every other suspend, stays out of line.
//!
//! Assumes that a suspended frame holds all the signs if and only if it is at that final suspend.

use super::direct;
use crate::analysis::frames::Known;
use crate::context::Context;
use crate::ir::graph::{after_call, fork};
use crate::ir::header::Slot;
use crate::place::excerpt::Finished;
use corolith_llvm::{Builder, Call, Copier};

/// Has `destroy` run only if the frame has not finished, and the code of `finished` if it has.
pub fn inline_beside(cx: Context, destroy: Call, frame: Known, finished: &Finished) {
    direct::call(cx, destroy, frame, Slot::Destroy);
    destroy.attributes().add("noinline");
    let (function, deciding) = (destroy.function(), destroy.block());
    let (general, after) = (destroy.split_before(), after_call(*destroy).split_before());
    let shortcut = function.append_block("finished");
    let call = Copier::new(function, function).append(*destroy, shortcut).as_call().expect("a call");
    match call.is_terminator() {
        true => call.successors().nth(1).expect("an unwind edge").copy_edge(general, shortcut),
        false => _ = Builder::at_end(shortcut).jump(after),
    }
    fork(deciding, |builder| finished.signs.test(builder, destroy.operand(0)), shortcut, general)
        .expect_successor(0);
    call.set_callee(finished.function.value());
    assert!(call.inline(), "the destroy function can be inlined");
}
