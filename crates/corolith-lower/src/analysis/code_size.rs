//! Estimates the machine code of a function. A wrong estimate costs speed or code, and no more.

use crate::ir::marker::Marker;
use crate::ir::memory::moves_bytes;
use corolith_llvm::{Function, Instruction, Opcode};

/// About how many machine instructions it takes.
pub fn weight(function: Function) -> u64 {
    function.instructions().map(weight_of).sum()
}

pub fn weight_of(instruction: Instruction) -> u64 {
    use Opcode::*;
    match (instruction.opcode(), instruction.as_call()) {
        (_, Some(call)) => match Marker::of(*instruction) {
            Some(Marker::Resume | Marker::Destroy | Marker::Transfer | Marker::Frame) => 2,
            Some(_) => 0,
            None if call.calls_intrinsic() && !moves_bytes(instruction) => u64::from(call.is_used()),
            None => 1 + u64::from(call.argument_count()),
        },
        (Alloca | ElementPointer | Cast | PointerToInteger | Freeze | Aggregate | Unreachable, _) => 0,
        (Branch, _) => u64::from(instruction.condition().is_some()),
        (Switch, _) => instruction.successors().len() as u64,
        _ => 1,
    }
}
