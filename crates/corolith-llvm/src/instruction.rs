use crate::bridge::*;
use crate::handle::Array;
use crate::{Block, Function, Module, Type, Use, Value};
use llvm_sys::core::*;
use llvm_sys::{LLVMIntPredicate, LLVMOpcode};
use std::ops::Deref;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Instruction(pub(crate) Value);

impl Deref for Instruction {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

/// Kinds of instruction, as finely as they need telling apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Alloca,
    Load,
    Store,
    /// `atomicrmw` and `cmpxchg`, whose first operand is the address.
    Atomic,
    ElementPointer,
    PointerToInteger,
    /// Any other conversion.
    Cast,
    /// Integer arithmetic that takes about one cycle.
    Arithmetic,
    Compare,
    Select,
    Phi,
    Freeze,
    /// Building and taking apart aggregates and vectors.
    Aggregate,
    Call,
    Invoke,
    CallBranch,
    Branch,
    Switch,
    IndirectBranch,
    Return,
    Resume,
    Unreachable,
    LandingPad,
    CatchPad,
    CleanupPad,
    CatchSwitch,
    CleanupReturn,
    Other,
}

impl Opcode {
    pub fn is_call(self) -> bool {
        matches!(self, Opcode::Call | Opcode::Invoke | Opcode::CallBranch)
    }

    /// Whether no other kind of instruction may come before it in a block.
    pub fn leads_block(self) -> bool {
        use Opcode::*;
        matches!(self, Phi | LandingPad | CatchPad | CleanupPad | CatchSwitch)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Equal,
    NotEqual,
    UnsignedLess,
}

impl Predicate {
    pub(crate) fn raw(self) -> LLVMIntPredicate {
        match self {
            Predicate::Equal => LLVMIntPredicate::LLVMIntEQ,
            Predicate::NotEqual => LLVMIntPredicate::LLVMIntNE,
            Predicate::UnsignedLess => LLVMIntPredicate::LLVMIntULT,
        }
    }
}

/// An alignment as LLVM's C API takes it.
pub(crate) fn raw_alignment(bytes: u64) -> u32 {
    let raw = u32::try_from(bytes).ok().filter(|bytes| bytes.is_power_of_two());
    raw.unwrap_or_else(|| panic!("{bytes} is no alignment"))
}

impl Instruction {
    pub(crate) fn nullable(raw: llvm_sys::prelude::LLVMValueRef) -> Option<Instruction> {
        Value::nullable(raw).map(Instruction)
    }

    pub(crate) fn raw(self) -> llvm_sys::prelude::LLVMValueRef {
        self.0.raw()
    }

    pub fn value(self) -> Value {
        self.0
    }

    pub fn opcode(self) -> Opcode {
        use LLVMOpcode::*;
        match llvm!(bridge_opcode(self.raw())) {
            LLVMAlloca => Opcode::Alloca,
            LLVMLoad => Opcode::Load,
            LLVMStore => Opcode::Store,
            LLVMAtomicRMW | LLVMAtomicCmpXchg => Opcode::Atomic,
            LLVMGetElementPtr => Opcode::ElementPointer,
            LLVMPtrToInt | LLVMPtrToAddr => Opcode::PointerToInteger,
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMIntToPtr | LLVMBitCast | LLVMAddrSpaceCast => Opcode::Cast,
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor => {
                Opcode::Arithmetic
            }
            LLVMICmp => Opcode::Compare,
            LLVMSelect => Opcode::Select,
            LLVMPHI => Opcode::Phi,
            LLVMFreeze => Opcode::Freeze,
            LLVMExtractValue | LLVMInsertValue | LLVMExtractElement | LLVMInsertElement
            | LLVMShuffleVector => Opcode::Aggregate,
            LLVMCall => Opcode::Call,
            LLVMInvoke => Opcode::Invoke,
            LLVMCallBr => Opcode::CallBranch,
            LLVMBr => Opcode::Branch,
            LLVMSwitch => Opcode::Switch,
            LLVMIndirectBr => Opcode::IndirectBranch,
            LLVMRet => Opcode::Return,
            LLVMResume => Opcode::Resume,
            LLVMUnreachable => Opcode::Unreachable,
            LLVMLandingPad => Opcode::LandingPad,
            LLVMCatchPad => Opcode::CatchPad,
            LLVMCleanupPad => Opcode::CleanupPad,
            LLVMCatchSwitch => Opcode::CatchSwitch,
            LLVMCleanupRet => Opcode::CleanupReturn,
            _ => Opcode::Other,
        }
    }

    pub fn block(self) -> Block {
        Block::of(llvm!(LLVMGetInstructionParent(self.raw())))
    }

    pub fn function(self) -> Function {
        self.block().function()
    }

    pub fn module(self) -> Module {
        self.function().module()
    }

    pub fn next(self) -> Option<Instruction> {
        Instruction::nullable(llvm!(LLVMGetNextInstruction(self.raw())))
    }

    pub fn previous(self) -> Option<Instruction> {
        Instruction::nullable(llvm!(LLVMGetPreviousInstruction(self.raw())))
    }

    /// The instructions after it in its block.
    pub fn following(self) -> impl Iterator<Item = Instruction> {
        crate::list(self.next(), Instruction::next)
    }

    pub fn operand_count(self) -> u32 {
        llvm!(LLVMGetNumOperands(self.raw())) as u32
    }

    pub fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count());
        Value::of(llvm!(LLVMGetOperand(self.raw(), index)))
    }

    pub fn set_operand(self, index: u32, value: Value) {
        assert!(index < self.operand_count());
        debug_assert!(self.accepts(index, value.ty()), "an operand of another type");
        llvm!(LLVMSetOperand(self.raw(), index, value.raw()));
    }

    /// Most operands must keep their type.
    fn accepts(self, index: u32, ty: Type) -> bool {
        ty == self.operand(index).ty()
            || match self.opcode() {
                Opcode::Store | Opcode::Return if index == 0 => ty.is_sized(),
                Opcode::Load | Opcode::Store => ty.is_pointer(),
                Opcode::Alloca => ty.is_integer(),
                _ => Use { user: self, index }.is_callee() && ty.is_pointer(),
            }
    }

    pub fn operand_uses(self) -> impl Iterator<Item = Use> {
        (0..self.operand_count()).map(move |index| Use { user: self, index })
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        self.operand_uses().map(Use::get)
    }

    /// Any use that remains becomes poison.
    pub fn erase(self) {
        if self.is_used() {
            self.replace_uses_with(self.ty().poison());
        }
        llvm!(LLVMInstructionEraseFromParent(self.raw()));
    }

    pub fn replace_with(self, replacement: Value) {
        self.replace_uses_with(replacement);
        self.erase();
    }

    pub fn move_before(self, place: Instruction) {
        llvm!(bridge_move_before(self.raw(), place.raw()));
    }

    /// A copy with the same operands.
    pub fn copy_before(self, place: Instruction) -> Instruction {
        Instruction(Value::of(llvm!(bridge_copy_before(self.raw(), place.raw()))))
    }

    pub fn is_terminator(self) -> bool {
        !llvm!(LLVMIsATerminatorInst(self.raw())).is_null()
    }

    /// Of a terminator.
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        assert!(self.is_terminator());
        (0..llvm!(LLVMGetNumSuccessors(self.raw())))
            .map(move |index| Block::of(llvm!(LLVMGetSuccessor(self.raw(), index))))
    }

    pub fn set_successor(self, index: usize, block: Block) {
        assert!(index < self.successors().len());
        llvm!(LLVMSetSuccessor(self.raw(), index as u32, block.raw()));
    }

    /// What a conditional branch or a switch decides on.
    pub fn condition(self) -> Option<Value> {
        let decides = match self.opcode() {
            Opcode::Branch => self.operand_count() == 3,
            opcode => opcode == Opcode::Switch,
        };
        decides.then(|| self.operand(0))
    }

    /// Where a conditional branch or a switch goes if its condition is this constant.
    pub fn successor_for(self, condition: Value) -> Option<Block> {
        let value = condition.as_integer()?;
        match self.opcode() {
            Opcode::Switch => Some(Block::of(llvm!(bridge_switch_target(self.raw(), condition.raw())))),
            _ => self.successors().nth(usize::from(value == 0)),
        }
    }

    /// Tells the optimiser that a branch or a switch mostly goes one way.
    pub fn expect_successor(self, index: usize) {
        let count = self.successors().len();
        let weights = (0..count).map(|other| if other == index { 16 * count as u64 } else { 1 });
        self.set_branch_weights(&weights.collect::<Vec<_>>());
    }

    /// Of a phi.
    pub fn incoming(self) -> impl Iterator<Item = (Value, Block)> {
        self.operand_uses().map(|used| (used.get(), used.block()))
    }

    pub fn incoming_from(self, predecessor: Block) -> Option<Value> {
        self.incoming().find(|&(_, block)| block == predecessor).map(|(value, _)| value)
    }

    pub fn add_incoming(self, value: Value, block: Block) -> Use {
        assert_eq!(self.opcode(), Opcode::Phi);
        assert!(value.ty() == self.ty(), "an operand of another type");
        llvm!(LLVMAddIncoming(self.raw(), &mut value.raw(), &mut block.raw(), 1));
        Use { user: self, index: self.operand_count() - 1 }
    }

    /// Of an integer comparison, if it is one of those named.
    pub fn predicate(self) -> Option<Predicate> {
        let raw = (self.opcode() == Opcode::Compare).then(|| llvm!(LLVMGetICmpPredicate(self.raw())))?;
        [Predicate::Equal, Predicate::NotEqual, Predicate::UnsignedLess]
            .into_iter()
            .find(|known| known.raw() == raw)
    }

    pub fn tests_equality(self) -> bool {
        matches!(self.predicate(), Some(Predicate::Equal | Predicate::NotEqual))
    }

    /// Its result if its operands were these constants.
    pub fn fold(self, operands: &[Value]) -> Option<Value> {
        assert!(
            operands.len() == self.operand_count() as usize
                && operands.iter().all(|operand| operand.is_constant())
        );
        debug_assert!(
            self.operands().zip(operands).all(|(own, given)| own.ty() == given.ty()),
            "an operand of another type"
        );
        let operands = Array::of(operands);
        Value::nullable(llvm!(bridge_fold(self.raw(), operands.start(), operands.count())))
    }

    fn has_alignment(self) -> bool {
        matches!(self.opcode(), Opcode::Alloca | Opcode::Load | Opcode::Store | Opcode::Atomic)
    }

    /// Of an alloca or an access to memory. It is 0 for the greatest that LLVM allows, which is 2³².
    pub fn alignment(self) -> u64 {
        assert!(self.has_alignment(), "the instruction has no alignment");
        llvm!(LLVMGetAlignment(self.raw())).into()
    }

    pub fn set_alignment(self, bytes: u64) {
        assert!(self.has_alignment(), "the instruction has no alignment");
        llvm!(LLVMSetAlignment(self.raw(), raw_alignment(bytes)));
    }

    pub fn make_volatile(self) {
        assert!(matches!(self.opcode(), Opcode::Load | Opcode::Store));
        llvm!(LLVMSetVolatile(self.raw(), 1));
    }

    pub fn allocated_type(self) -> Type {
        assert_eq!(self.opcode(), Opcode::Alloca);
        Type(llvm!(LLVMGetAllocatedType(self.raw())))
    }

    /// Makes an alloca reserve one object of this type.
    pub fn set_allocated_type(self, ty: Type) {
        assert_eq!(self.opcode(), Opcode::Alloca);
        assert!(ty.is_sized(), "the type has no size");
        self.set_operand(0, self.operand(0).ty().constant(1));
        llvm!(bridge_set_allocated_type(self.raw(), ty.0));
    }

    /// Whether it is an alloca of constant size in the entry block.
    pub fn is_static_alloca(self) -> bool {
        self.opcode() == Opcode::Alloca && llvm!(bridge_is_static_alloca(self.raw()))
    }

    pub fn is_dynamic_alloca(self) -> bool {
        self.opcode() == Opcode::Alloca && !self.is_static_alloca()
    }

    /// The bytes that an alloca reserves, if they are a constant.
    pub fn allocated_size(self) -> Option<u64> {
        self.module().allocated_size(self.allocated_type())?.checked_mul(self.operand(0).as_integer()?)
    }

    /// Whether it is a `getelementptr` whose result is not below its base.
    pub fn never_steps_back(self) -> bool {
        self.opcode() == Opcode::ElementPointer && llvm!(bridge_never_steps_back(self.raw()))
    }

    /// Whether it is a `getelementptr` whose one index counts bytes.
    pub fn steps_in_bytes(self) -> bool {
        let element = || Type(llvm!(LLVMGetGEPSourceElementType(self.raw())));
        self.opcode() == Opcode::ElementPointer
            && self.operand_count() == 2
            && element().integer_bits() == Some(8)
    }

    pub fn is_speculatable(self) -> bool {
        llvm!(bridge_is_speculatable(self.raw()))
    }

    /// Whether it may unwind out of its function.
    pub fn may_throw(self) -> bool {
        llvm!(bridge_may_throw(self.raw()))
    }

    /// Whether it surely comes back, by returning or unwinding.
    pub fn will_return(self) -> bool {
        llvm!(bridge_will_return(self.raw()))
    }

    /// Whether it is atomic or volatile.
    pub fn is_ordered(self) -> bool {
        llvm!(bridge_is_ordered(self.raw()))
    }

    /// Whether the two differ only in their operands and metadata.
    pub fn is_same_operation(self, other: Instruction) -> bool {
        llvm!(bridge_is_same_operation(self.raw(), other.raw()))
    }

    /// Keeps of its flags, metadata and source location only what holds for `other` too.
    pub fn stand_in_for(self, other: Instruction) {
        assert!(self.opcode() == other.opcode() && self.ty() == other.ty(), "a stand-in of another kind");
        llvm!(bridge_stand_in_for(self.raw(), other.raw()));
    }

    /// Drops the metadata that claims it is independent of other accesses.
    pub fn forget_aliasing(self) {
        llvm!(bridge_forget_aliasing(self.raw()));
    }

    /// Whether it has metadata of this kind. Asking registers the kind with LLVM.
    pub fn is_tagged(self, kind: &str) -> bool {
        !llvm!(LLVMGetMetadata(self.raw(), self.metadata_kind(kind))).is_null()
    }

    /// Attaches or removes an empty metadata node.
    pub fn set_tagged(self, kind: &str, tagged: bool) {
        match tagged {
            true => self.set_annotation(kind, &[]),
            false => llvm!(LLVMSetMetadata(self.raw(), self.metadata_kind(kind), std::ptr::null_mut())),
        }
    }

    /// Attaches a metadata node that lists constants.
    pub fn set_annotation(self, kind: &str, constants: &[Value]) {
        // LLVM takes these for nodes of their own classes without looking.
        assert!(!matches!(kind, "dbg" | "DIAssignID"), "!{kind} is no list");
        assert!(constants.iter().all(|constant| constant.is_constant()), "an annotation lists constants");
        let context = self.module().context();
        let mut operands: Vec<_> =
            constants.iter().map(|constant| llvm!(LLVMValueAsMetadata(constant.raw()))).collect();
        let node = llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len()));
        llvm!(LLVMSetMetadata(self.raw(), self.metadata_kind(kind), LLVMMetadataAsValue(context, node)));
    }

    /// The constants of such a node, less any that have been erased.
    pub fn annotation(self, kind: &str) -> Vec<Value> {
        let Some(node) = Value::nullable(llvm!(LLVMGetMetadata(self.raw(), self.metadata_kind(kind)))) else {
            return Vec::new();
        };
        let mut operands = vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(node.raw())) as usize];
        llvm!(LLVMGetMDNodeOperands(node.raw(), operands.as_mut_ptr()));
        operands.into_iter().filter_map(Value::nullable).collect()
    }

    fn metadata_kind(self, kind: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.module().context(), kind.as_ptr().cast(), kind.len() as u32))
    }
}

impl Use {
    /// The block in which the operand is needed: for a phi, the one it comes from.
    pub fn block(self) -> Block {
        match self.user.opcode() {
            Opcode::Phi => {
                assert!(self.index < self.user.operand_count(), "the phi has no such operand");
                Block::of(llvm!(LLVMGetIncomingBlock(self.user.raw(), self.index)))
            }
            _ => self.user.block(),
        }
    }

    /// Whether the operand is what a call calls.
    pub fn is_callee(self) -> bool {
        self.user.opcode().is_call() && self.index + 1 == self.user.operand_count()
    }
}
