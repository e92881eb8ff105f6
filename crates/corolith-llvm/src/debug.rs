//! Debug information, and copying that keeps it valid.

use crate::bridge::*;
use crate::{Block, Function, Instruction, Value, Variable, non_null};
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use std::ops::Range;

/// A place in the source.
#[derive(Clone, Copy)]
pub struct Location(pub(crate) LLVMMetadataRef);

/// A debug record, which says where a variable or a label is.
#[derive(Clone, Copy)]
pub struct Record(pub(crate) LLVMDbgRecordRef);

/// What a record speaks of: all or some bits of one variable, in one copy of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Piece {
    /// The variable, and the call that it was inlined through.
    pub instance: (Variable, LLVMMetadataRef),
    /// The first bit and the number of bits.
    bits: Option<(u64, u64)>,
}

impl Piece {
    pub fn is_inlined(self) -> bool {
        !self.instance.1.is_null()
    }

    /// The bytes that it touches, unless it is the whole variable.
    pub fn bytes(self) -> Option<Range<u64>> {
        self.bits.map(|(first, count)| first / 8..(first + count).div_ceil(8))
    }

    /// Of two pieces of one instance.
    pub fn overlaps(self, other: Piece) -> bool {
        self.bytes()
            .zip(other.bytes())
            .is_none_or(|(own, other)| own.start < other.end && other.start < own.end)
    }
}

impl Instruction {
    pub fn location(self) -> Option<Location> {
        non_null(llvm!(LLVMInstructionGetDebugLoc(self.raw()))).map(Location)
    }

    /// The records just before it.
    pub fn records(self) -> Vec<Record> {
        extern "C" fn collect(records: Object, record: LLVMDbgRecordRef) {
            // SAFETY: this is the vector below, which nothing else borrows during the walk.
            unsafe { &mut *records.cast::<Vec<Record>>() }.push(Record(record));
        }
        let mut records = Vec::<Record>::new();
        llvm!(bridge_each_record(self.raw(), collect, (&raw mut records).cast()));
        records
    }
}

impl Function {
    /// A location in it that belongs to no line, if it has debug information.
    pub fn artificial_location(self) -> Option<Location> {
        non_null(llvm!(bridge_artificial_location(self.raw()))).map(Location)
    }

    pub fn describes_variables(self) -> bool {
        !llvm!(bridge_full_subprogram(self.raw())).is_null()
    }

    /// Turns its assignment records into declarations and value records.
    pub fn stop_tracking_assignments(self) {
        assert!(!self.is_declaration(), "the function has no body");
        llvm!(bridge_stop_tracking_assignments(self.raw()));
    }
}

impl Record {
    /// Whether it gives a variable's address for the whole function.
    pub fn is_declaration(self) -> bool {
        llvm!(bridge_record_is_declare(self.0))
    }

    /// None for a label.
    pub fn variable(self) -> Option<Variable> {
        non_null(llvm!(bridge_record_variable(self.0))).map(Variable)
    }

    /// Whether its operand is the address of a variable, rather than its value.
    pub fn describes_memory(self) -> bool {
        self.variable().is_some() && llvm!(bridge_record_describes_memory(self.0))
    }

    /// None for a label, or for a variable that is said to be unavailable.
    pub fn operands(self) -> Vec<Value> {
        let is_available = self.variable().is_some() && !llvm!(bridge_record_is_killed(self.0));
        let count = if is_available { llvm!(bridge_record_operand_count(self.0)) } else { 0 };
        (0..count).map(|index| Value::of(llvm!(bridge_record_operand(self.0, index)))).collect()
    }

    /// For what only the record of a variable can do.
    fn of_variable(self) -> LLVMDbgRecordRef {
        assert!(self.variable().is_some(), "the record is of a label");
        self.0
    }

    fn raw_index(self, index: usize) -> u32 {
        let count = llvm!(bridge_record_operand_count(self.of_variable()));
        assert!(index < count as usize, "the record has no such operand");
        index as u32
    }

    /// The operand becomes `base + offset`.
    pub fn set_operand(self, index: usize, base: Value, offset: i64) {
        llvm!(bridge_record_set_operand(self.0, self.raw_index(index), base.raw(), false, offset));
    }

    /// The operand becomes `*holder + offset`.
    pub fn set_operand_indirect(self, index: usize, holder: Value, offset: i64) {
        llvm!(bridge_record_set_operand(self.0, self.raw_index(index), holder.raw(), true, offset));
    }

    /// The operand becomes the `size` bytes at `base + offset`, extended if they have a `sign`. Returns whether
    /// that can be said.
    pub fn load_operand(self, index: usize, base: Value, offset: u64, size: u64, sign: Option<bool>) -> bool {
        assert!(size > 0 || sign.is_none(), "an integer has bytes");
        let is_location = sign.is_none() && self.is_plain() && !self.is_declaration();
        let is_possible = is_location || size <= 8;
        if is_possible {
            let size = if is_location { 0 } else { size as u32 };
            llvm!(bridge_record_load_operand(
                self.0,
                self.raw_index(index),
                base.raw(),
                offset,
                size,
                sign == Some(true)
            ));
        }
        is_possible
    }

    pub fn piece(self) -> Option<Piece> {
        let (variable, mut bits) = (self.variable()?, [0; 2]);
        let inlined_at = llvm!(bridge_record_piece(self.0, &mut bits));
        Some(Piece { instance: (variable, inlined_at), bits: (bits[1] > 0).then_some(bits.into()) })
    }

    /// Whether its one operand is the piece or its address, with no arithmetic between.
    pub fn is_plain(self) -> bool {
        self.variable().is_some() && llvm!(bridge_record_is_plain(self.0))
    }

    /// Of two records for the same piece.
    pub fn says_the_same(self, other: Record) -> bool {
        self.0 == other.0 || llvm!(bridge_records_agree(self.of_variable(), other.of_variable()))
    }

    /// Turns a declaration into a record that holds only until the next.
    pub fn make_temporary(self) {
        assert!(self.is_declaration());
        llvm!(bridge_record_make_temporary(self.0));
    }

    pub fn move_before(self, place: Instruction) {
        llvm!(bridge_record_move_before(self.0, place.raw()));
    }

    /// Says that the variable is unavailable. The record has operands.
    pub fn kill(self) {
        llvm!(bridge_record_kill(self.of_variable()));
    }
}

/// Copies code from one function to another, which gets debug scopes of its own. The copies keep
/// their old operands, and must be given new ones.
pub struct Copier(Object);

impl Drop for Copier {
    fn drop(&mut self) {
        llvm!(bridge_copier_free(self.0));
    }
}

impl Copier {
    pub fn new(from: Function, to: Function) -> Copier {
        Copier(llvm!(bridge_copier(from.raw(), to.raw())))
    }

    pub fn append(&self, original: Instruction, block: Block) -> Instruction {
        Instruction(Value::of(llvm!(bridge_copy_instruction(self.0, original.raw(), block.raw()))))
    }

    pub fn append_record(&self, original: Record, block: Block) -> Record {
        Record(llvm!(bridge_copy_record(self.0, original.0, block.raw())))
    }

    /// The location that a copy of `original` would have.
    pub fn location_of(&self, original: Instruction) -> Option<Location> {
        non_null(llvm!(bridge_copy_location(self.0, original.raw()))).map(Location)
    }
}
