//! LLVM's intrinsics that mark the scope of a local, or move bytes.

use corolith_llvm::{Instruction, Value};

pub const SCOPE_START: &str = "llvm.lifetime.start";
pub const SCOPE_END: &str = "llvm.lifetime.end";

pub fn calls(instruction: Instruction, intrinsic: &str) -> bool {
    instruction.as_call().is_some_and(|call| call.is_intrinsic(intrinsic))
}

/// Whether it is a `memset`, `memcpy` or `memmove`, whose third operand is the length.
pub fn moves_bytes(instruction: Instruction) -> bool {
    ["llvm.memset", "llvm.memset.inline", "llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove"]
        .iter()
        .any(|name| calls(instruction, name))
}

pub fn is_scope_marker(instruction: Instruction) -> bool {
    calls(instruction, SCOPE_START) || calls(instruction, SCOPE_END)
}

/// Where the scope of `local` starts, if it is a static alloca.
pub fn scope_starts(local: Value) -> Vec<Instruction> {
    let alloca = local.as_instruction().filter(|alloca| alloca.is_static_alloca());
    alloca.into_iter().flat_map(|alloca| alloca.users()).filter(|&user| calls(user, SCOPE_START)).collect()
}

pub fn erase_scope_markers(alloca: Instruction) {
    alloca.users().filter(|&user| is_scope_marker(user)).for_each(Instruction::erase);
}
