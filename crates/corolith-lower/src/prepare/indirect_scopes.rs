//! Up to LLVM 21 a scope marker may be on any pointer. The stages know them only on allocas.

use crate::Set;
use crate::analysis::pointers::all_uses;
use crate::ir::dialect::scope_object;
use crate::ir::memory::{erase_scope_markers, is_scope_marker};
use corolith_llvm::{Function, Instruction, Opcode};

/// Leaves scope markers on allocas only. Any other may or may not apply to the local behind its pointer,
/// so that local gets to live throughout.
pub fn drop_indirect_scopes(function: Function) {
    let is_alloca = |instruction: &Instruction| instruction.opcode() == Opcode::Alloca;
    let indirect: Set<Instruction> = function
        .instructions()
        .filter(|&marker| is_scope_marker(marker))
        .filter(|&marker| scope_object(marker).as_instruction().filter(is_alloca).is_none())
        .collect();
    if indirect.is_empty() {
        return;
    }
    let is_affected =
        |alloca: &Instruction| all_uses(**alloca).iter().any(|used| indirect.contains(&used.user));
    let affected: Vec<_> = function.instructions().filter(is_alloca).filter(is_affected).collect();
    indirect.into_iter().for_each(Instruction::erase);
    affected.into_iter().for_each(erase_scope_markers);
}
