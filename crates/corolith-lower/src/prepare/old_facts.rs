//! What LLVM knows of a program that stops being true once locals and values are in a frame.
//!
//! Facts about single accesses are dropped as those are copied, in `split::emit`.

use crate::context::Context;
use crate::ir::memory::calls;
use corolith_llvm::{Call, Function, Instruction, Module, Opcode, Value};

const SEPARATE_STORAGE: &str = "separate_storage";
/// Clang sets this module flag under `-fstrict-vtable-pointers`.
const STRICT_VTABLES: &str = "StrictVTablePointers";
pub const INVARIANT_GROUP: &str = "invariant.group";
pub const LAUNDER: &str = "llvm.launder.invariant.group";

/// Drops each assumption that two pointers lead into different objects, since a frame is one object.
/// Any function may yet be inlined where its pointers are seen to come from a frame.
pub fn drop_separate_storage(module: Module) {
    let assumptions = module.function("llvm.assume").map_or_else(Vec::new, Function::call_sites);
    assumptions
        .into_iter()
        .filter(|call: &Call| call.has_bundles())
        .for_each(|call| _ = call.without_bundle(SEPARATE_STORAGE));
}

pub fn drop_before_split(cx: Context, coroutine: Function) {
    drop_invariants(coroutine);
    drop_unescaped_variables(cx, coroutine);
}

/// A local that is constant for the rest of its life may pass its bytes on.
fn drop_invariants(coroutine: Function) {
    let mut claims = coroutine.calls();
    claims.retain(|call| call.is_intrinsic("llvm.invariant.start"));
    for claim in claims {
        claim.users().filter(|&end| calls(end, "llvm.invariant.end")).for_each(Instruction::erase);
        claim.erase();
    }
}

/// LLVM may have found that the address of an internal variable is never
/// stored, nor a pointer that it holds. It then takes anything that is loaded to point elsewhere.
fn drop_unescaped_variables(cx: Context, coroutine: Function) {
    let is_internal = |pointer: Value| coroutine.module().base_and_offset(pointer).0.is_internal_variable();
    let handles_pointer = |instruction: &Instruction| match instruction.opcode() {
        Opcode::Store => instruction.operand(0).ty().is_pointer(),
        _ => instruction.ty().integer_bits().is_none() && !instruction.ty().is_void(),
    };
    if coroutine.instructions().filter(handles_pointer).flat_map(Instruction::operands).any(is_internal) {
        cx.forget_variables();
    }
}

/// Whether code may claim that what one pointer leads to never changes, as it may of a vtable pointer.
/// In a frame that is false: objects take turns at one address, and a loop that resumes the coroutine
/// builds an object in one turn and reads it in the next. Each use then needs a pointer of its own.
pub fn has_invariant_groups(coroutine: Function) -> bool {
    coroutine.module().has_module_flag(STRICT_VTABLES)
        || coroutine.instructions().any(|access| access.is_tagged(INVARIANT_GROUP))
}
