//! A set of instructions that LLVM keeps up as it copies, merges and inlines them.

use crate::bridge::*;
use crate::{Instruction, Module};
use llvm_sys::prelude::LLVMMetadataRef;

/// A group for `!llvm.access.group`. It means nothing to LLVM, since no loop names it.
#[derive(Clone, Copy)]
pub struct AccessGroup(LLVMMetadataRef);

impl AccessGroup {
    /// The group in the named metadata `name`, which is added if the module lacks it.
    pub fn named(module: Module, name: &str) -> AccessGroup {
        AccessGroup(llvm!(bridge_access_group(module.raw(), name.as_ptr(), name.len())))
    }

    pub fn contains(self, instruction: Instruction) -> bool {
        llvm!(bridge_is_in_group(instruction.raw(), self.0))
    }

    pub fn add(self, instruction: Instruction) {
        llvm!(bridge_join_group(instruction.raw(), self.0));
    }

    pub fn remove(self, instruction: Instruction) {
        llvm!(bridge_leave_group(instruction.raw(), self.0));
    }
}
