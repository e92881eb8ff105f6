//! Has a frame show that it sleeps no more before the global `operator delete` gets it.
//!
//! The split does that for other allocators. Here it comes too late to cost an inlined destroy anything, or to
//! sway the optimiser. A block that goes to the cache needs no store, since the cache marks it.

use crate::ir::graph::{closure, run_only_if};
use crate::ir::header;
use crate::ir::runtime::is_global_delete;
use corolith_llvm::{Builder, Call, Instruction, Opcode, Value};

/// `marker` asks for the memory of a frame that is over. The cache has taken the calls that it serves.
pub fn frame(marker: Call, may_be_embedded: bool) {
    let (frame, module) = (marker.operand(0), marker.module());
    let (retiring, finishing) =
        (stores(marker, header::absent(module)), stores(marker, module.code_pointer().null()));
    // A link would remove them as dead.
    retiring.iter().chain(&finishing).for_each(|store| store.make_volatile());
    if !retiring.is_empty() {
        return;
    }
    let after = Builder::before(marker.next().expect("not a terminator"));
    if is_deleted(marker) {
        header::retire(&after, frame).make_volatile();
    } else if may_be_embedded {
        let store = header::retire(&after, frame);
        run_only_if(|builder| builder.is_null(marker.value()), store, store);
    }
}

/// Those that put `value` in the resume slot of the frame of `marker`.
fn stores(marker: Call, value: Value) -> Vec<Instruction> {
    let frame = marker.operand(0);
    let is_wanted = |user: &Instruction| {
        user.opcode() == Opcode::Store && user.operand(0) == value && user.operand(1) == frame
    };
    if frame.is_constant() { Vec::new() } else { frame.users().filter(is_wanted).collect() }
}

fn is_deleted(marker: Call) -> bool {
    let merged = closure([marker.value()], |value| {
        value.users().filter(|user| user.opcode() == Opcode::Phi).map(Instruction::value)
    });
    merged.into_iter().flat_map(Value::users).any(is_global_delete)
}
