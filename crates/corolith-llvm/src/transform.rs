//! LLVM's utilities for control flow and SSA form.

use crate::bridge::*;
use crate::handle::Kept;
use crate::{Block, Function, Instruction, Type, Use, Value};

/// The dominator tree of a function as it was when this was made.
pub struct Dominators(Object);

impl Drop for Dominators {
    fn drop(&mut self) {
        llvm!(bridge_dominators_free(self.0));
    }
}

impl Dominators {
    pub fn of(function: Function) -> Dominators {
        Dominators(llvm!(bridge_dominators(function.raw())))
    }

    pub fn dominates(&self, first: Instruction, second: Instruction) -> bool {
        llvm!(bridge_dominates(self.0, first.raw(), second.raw()))
    }

    pub fn dominates_use(&self, first: Instruction, used: Use) -> bool {
        llvm!(bridge_dominates_use(self.0, first.raw(), used.user.raw(), used.index))
    }
}

/// What the integers of a function may be. It must not change meanwhile.
pub struct IntegerRanges(Object);

impl Drop for IntegerRanges {
    fn drop(&mut self) {
        llvm!(bridge_ranges_free(self.0));
    }
}

impl IntegerRanges {
    pub fn of(function: Function) -> IntegerRanges {
        IntegerRanges(llvm!(bridge_ranges(function.raw())))
    }

    /// The bits that `integer` needs if it is taken as unsigned, and as signed.
    pub fn significant_bits(&self, integer: Value) -> [u32; 2] {
        assert!(integer.ty().integer_bits().is_some());
        [false, true].map(|is_signed| llvm!(bridge_significant_bits(self.0, integer.raw(), is_signed)))
    }
}

/// Builds the phis for a value that has several definitions. None of either may be erased meanwhile.
pub struct SsaUpdater {
    raw: Object,
    ty: Type,
    kept: Kept,
}

impl Drop for SsaUpdater {
    fn drop(&mut self) {
        llvm!(bridge_ssa_free(self.raw));
    }
}

impl SsaUpdater {
    pub fn new(ty: Type) -> SsaUpdater {
        SsaUpdater { raw: llvm!(bridge_ssa(ty.0)), ty, kept: Kept::default() }
    }

    /// The value is `value` at the end of `block`.
    pub fn define(&self, block: Block, value: Value) {
        assert!(value.ty() == self.ty, "a definition of another type");
        self.kept.add(block.value());
        self.kept.add(value);
        llvm!(bridge_ssa_define(self.raw, block.raw(), value.raw()));
    }

    pub fn on_entry(&self, block: Block) -> Value {
        self.kept.check();
        let value = Value::of(llvm!(bridge_ssa_on_entry(self.raw, block.raw())));
        self.kept.add(value);
        value
    }
}

impl Instruction {
    /// Moves it and the rest of its block to a new block, which the old one jumps to.
    pub fn split_before(self) -> Block {
        Block::of(llvm!(bridge_split_before(self.raw())))
    }

    /// Puts a new block on one edge of a terminator. An edge to an exception pad cannot have one.
    pub fn split_edge(self, successor: usize) -> Option<Block> {
        assert!(successor < self.successors().len());
        Block::nullable(llvm!(bridge_split_edge(self.raw(), successor as u32)))
    }

    /// Passes its result to its users through a new alloca, if it has users.
    pub fn demote(self) -> Option<Instruction> {
        self.is_used().then(|| Instruction(Value::of(llvm!(bridge_demote(self.raw())))))
    }

    /// Whether it is an alloca that is only loaded and stored whole.
    pub fn is_promotable(self) -> bool {
        self.is_static_alloca() && llvm!(bridge_is_promotable(self.raw()))
    }
}

impl Block {
    /// Replaces the phis of a block that has one predecessor by their operands.
    pub fn fold_phis(self) {
        llvm!(bridge_fold_single_phis(self.raw()));
    }

    /// Drops from its phis one edge from `predecessor`.
    pub fn forget_edge_from(self, predecessor: Block) {
        llvm!(bridge_remove_predecessor(self.raw(), predecessor.raw()));
    }

    /// Gives its phis an edge from `new` with the values that they take from `old`.
    pub fn copy_edge(self, old: Block, new: Block) {
        for phi in self.phis() {
            phi.add_incoming(phi.incoming_from(old).expect("an edge from `old`"), new);
        }
    }
}

impl Function {
    pub fn remove_unreachable_blocks(self) {
        llvm!(bridge_remove_unreachable(self.raw()));
    }

    /// Gives each call in a funclet the bundle that names it. The back end deletes a call without one.
    pub fn bind_calls_to_funclets(self) {
        if self.has_personality() && !self.has_landing_pad_personality() {
            llvm!(bridge_bind_calls_to_funclets(self.raw()));
        }
    }

    /// No other block may jump to these.
    pub fn delete_blocks(self, blocks: &[Block]) {
        let blocks: Vec<_> = blocks.iter().map(|block| block.raw()).collect();
        llvm!(bridge_delete_blocks(blocks.as_ptr(), blocks.len()));
    }

    /// Turns distinct, promotable allocas into SSA values.
    pub fn promote(self, allocas: &[Instruction]) {
        assert!(allocas.iter().all(|alloca| alloca.is_promotable()));
        if !allocas.is_empty() {
            let allocas: Vec<_> = allocas.iter().map(|alloca| alloca.raw()).collect();
            llvm!(bridge_promote(allocas.as_ptr(), allocas.len()));
        }
    }
}
