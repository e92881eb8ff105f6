//! Inlines just the part of a destroy function that runs in the state which the frame is expected to be in.
//!
//! Most coroutines are destroyed at their final suspend, where little is left to do. The rest of
//! the function, which cleans up at every other suspend, stays out of line.
//!
//! Assumes nothing: the state is tested at run time.

use super::direct;
use crate::analysis::frames::Known;
use crate::context::Context;
use crate::ir::graph::{after_call, fork};
use crate::ir::header::Slot;
use crate::place::excerpt::Ending;
use corolith_llvm::{Builder, Call, Copier};

/// Has `destroy` run only if the frame is in another state than `ending` is for.
pub fn inline_beside(cx: Context, destroy: Call, frame: Known, ending: &Ending) {
    direct::call(cx, destroy, frame, Slot::Destroy);
    destroy.attributes().add("noinline");
    let (function, deciding) = (destroy.function(), destroy.block());
    let (general, after) = (destroy.split_before(), after_call(*destroy).split_before());
    let shortcut = function.append_block("ending");
    let call = Copier::new(function, function).append(*destroy, shortcut).as_call().expect("a call");
    match call.is_terminator() {
        true => call.successors().nth(1).expect("an unwind edge").copy_edge(general, shortcut),
        false => _ = Builder::at_end(shortcut).jump(after),
    }
    fork(deciding, |builder| ending.signs.test(builder, destroy.operand(0)), shortcut, general)
        .expect_successor(0);
    call.set_callee(ending.function.value());
    assert!(call.inline(), "the destroy function can be inlined");
}
