//! LLVM's utilities for control flow and SSA form.

use crate::bridge::*;
use crate::handle::Kept;
use crate::{Block, Function, Instruction, Opcode, Type, Use, Value};
use std::collections::HashSet;

const FOREIGN: &str = "an instruction of another function";

/// The dominator tree of a function as it was when this was made.
pub struct Dominators {
    raw: Object,
    function: Function,
}

impl Drop for Dominators {
    fn drop(&mut self) {
        llvm!(bridge_dominators_free(self.raw));
    }
}

impl Dominators {
    pub fn of(function: Function) -> Dominators {
        function.check_finished();
        Dominators { raw: llvm!(bridge_dominators(function.raw())), function }
    }

    pub fn dominates(&self, first: Instruction, second: Instruction) -> bool {
        debug_assert!(self.function.holds(first) && self.function.holds(second), "{FOREIGN}");
        llvm!(bridge_dominates(self.raw, first.raw(), second.raw()))
    }

    pub fn dominates_use(&self, first: Instruction, used: Use) -> bool {
        debug_assert!(self.function.holds(first) && self.function.holds(used.user), "{FOREIGN}");
        assert!(used.index < used.user.operand_count());
        llvm!(bridge_dominates_use(self.raw, first.raw(), used.user.raw(), used.index))
    }
}

/// What the integers of a function may be. It must not change meanwhile.
pub struct IntegerRanges {
    raw: Object,
    function: Function,
}

impl Drop for IntegerRanges {
    fn drop(&mut self) {
        llvm!(bridge_ranges_free(self.raw));
    }
}

impl IntegerRanges {
    pub fn of(function: Function) -> IntegerRanges {
        function.check_finished();
        IntegerRanges { raw: llvm!(bridge_ranges(function.raw())), function }
    }

    /// The bits that `integer` needs if it is taken as unsigned, and as signed.
    pub fn significant_bits(&self, integer: Value) -> [u32; 2] {
        assert!(integer.ty().integer_bits().is_some());
        self.function.check();
        debug_assert!(
            integer.as_instruction().is_none_or(|integer| self.function.holds(integer)),
            "{FOREIGN}"
        );
        [false, true].map(|is_signed| llvm!(bridge_significant_bits(self.raw, integer.raw(), is_signed)))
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

    /// Has the debug records of `original` in other blocks name the value that is there, or else none. It adds no phi.
    pub fn mend_records(&self, original: Instruction) {
        self.kept.check();
        assert!(original.ty() == self.ty, "a definition of another type");
        llvm!(bridge_ssa_mend_records(self.raw, original.raw()));
    }
}

impl Instruction {
    /// Moves it and the rest of its block to a new block, which the old one jumps to.
    pub fn split_before(self) -> Block {
        assert!(self.block().is_finished(), "a block has no terminator");
        Block::of(llvm!(bridge_split_before(self.raw())))
    }

    /// Puts a new block on one edge of a terminator. An edge to an exception pad cannot have one.
    pub fn split_edge(self, successor: usize) -> Option<Block> {
        assert!(successor < self.successors().len());
        assert_ne!(self.opcode(), Opcode::IndirectBranch);
        Block::nullable(llvm!(bridge_split_edge(self.raw(), successor as u32)))
    }

    /// Turns an atomic access into plain ones, which may erase it. Returns false for a volatile access, which stays.
    pub fn make_plain(self) -> bool {
        assert!(matches!(self.opcode(), Opcode::Load | Opcode::Store | Opcode::Atomic), "not an access");
        let is_volatile = llvm!(llvm_sys::core::LLVMGetVolatile(self.raw())) != 0;
        if !is_volatile {
            llvm!(bridge_make_plain(self.raw()));
        }
        !is_volatile
    }

    /// Passes its result to its users through a new alloca, if it has users.
    pub fn demote(self) -> Option<Instruction> {
        assert!(!self.is_used() || self.ty().is_sized(), "the type has no size");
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
        let Some(phi) = self.phis().next() else { return };
        let predecessor = Use { user: phi, index: 0 }.block();
        let has_one = |phi: Instruction| {
            phi.operand_count() > 0 && phi.incoming().all(|(_, block)| block == predecessor)
        };
        assert!(self.phis().all(has_one), "a phi has several predecessors or none");
        llvm!(bridge_fold_single_phis(self.raw()));
    }

    /// Drops from its phis one edge from `predecessor`.
    pub fn forget_edge_from(self, predecessor: Block) {
        debug_assert!(
            self.phis().all(|phi| phi.incoming_from(predecessor).is_some()),
            "a phi lacks the edge"
        );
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
    fn holds(self, instruction: Instruction) -> bool {
        instruction.function() == self
    }

    /// Replaces its code by that of a duplicate of it, which is left with none.
    pub fn take_body(self, copy: Function) {
        assert!(self != copy && self.signature() == copy.signature(), "not a duplicate");
        assert!(self.blocks().all(|block| block.address().is_none()), "a label's address is taken");
        llvm!(bridge_take_body(self.raw(), copy.raw()));
    }

    pub fn remove_unreachable_blocks(self) {
        self.check_finished();
        llvm!(bridge_remove_unreachable(self.raw()));
    }

    /// Gives each call in a funclet the bundle that names it. The back end deletes a call without one.
    pub fn bind_calls_to_funclets(self) {
        if self.has_personality() && !self.has_landing_pad_personality() {
            self.check_finished();
            llvm!(bridge_bind_calls_to_funclets(self.raw()));
        }
    }

    /// No other block may jump to these, or name one in a phi.
    pub fn delete_blocks(self, blocks: &[Block]) {
        if cfg!(debug_assertions) {
            self.check_deletable(blocks);
        }
        let blocks: Vec<_> = blocks.iter().map(|block| block.raw()).collect();
        llvm!(bridge_delete_blocks(blocks.as_ptr(), blocks.len()));
    }

    fn check_deletable(self, blocks: &[Block]) {
        let doomed: HashSet<_> = blocks.iter().copied().collect();
        assert!(doomed.len() == blocks.len(), "a block is listed twice");
        assert!(blocks.iter().all(|block| block.function() == self), "a block of another function");
        let mut predecessors = blocks.iter().flat_map(|block| block.predecessors());
        assert!(
            predecessors.all(|block| doomed.contains(&block)),
            "a block that stays jumps to a deleted one"
        );
        let phis = self.blocks().filter(|block| !doomed.contains(block)).flat_map(Block::phis);
        let mut named = phis.flat_map(Instruction::operand_uses).map(Use::block);
        assert!(!named.any(|block| doomed.contains(&block)), "a phi that stays names a deleted block");
    }

    /// Turns distinct, promotable allocas into SSA values.
    pub fn promote(self, allocas: &[Instruction]) {
        assert!(allocas.iter().all(|alloca| alloca.is_promotable()), "not a promotable alloca");
        assert!(allocas.iter().all(|&alloca| self.holds(alloca)), "{FOREIGN}");
        debug_assert!(HashSet::<_>::from_iter(allocas).len() == allocas.len(), "an alloca is listed twice");
        if !allocas.is_empty() {
            self.check_finished();
            let allocas: Vec<_> = allocas.iter().map(|alloca| alloca.raw()).collect();
            llvm!(bridge_promote(allocas.as_ptr(), allocas.len()));
        }
    }
}
