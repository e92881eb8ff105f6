//! Keeps the stores by which a frame shows a debugger that it sleeps no more.
//!
//! Once the marker that asks for the frame's memory is gone, LLVM would see that `operator delete` follows, and remove
//! them as dead. None is added here: by now a destructor of the promise or of a parameter may have released the memory.

use crate::ir::header;
use corolith_llvm::{Call, Instruction, Opcode};

/// `marker` asks for the memory of a frame that is over.
pub fn keep_stores(marker: Call) {
    let (frame, module) = (marker.operand(0), marker.module());
    let marks = [header::absent(module), module.code_pointer().null()];
    let is_mark = |user: &Instruction| {
        user.opcode() == Opcode::Store && marks.contains(&user.operand(0)) && user.operand(1) == frame
    };
    if !frame.is_constant() {
        frame.users().filter(is_mark).for_each(Instruction::make_volatile);
    }
}
