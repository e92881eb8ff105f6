use crate::bridge::*;
use crate::{
    Attributes, Call, Convention, Instruction, Module, Opcode, Type, UNNAMED, Value, list, non_null,
};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, LLVMLinkage};
use std::ops::Deref;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(pub(crate) Value);

impl Deref for Function {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(Value);

impl Function {
    pub(crate) fn raw(self) -> LLVMValueRef {
        self.0.raw()
    }

    pub fn value(self) -> Value {
        self.0
    }

    pub fn module(self) -> Module {
        Module(llvm!(LLVMGetGlobalParent(self.raw())))
    }

    pub fn signature(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.raw())))
    }

    pub fn result_type(self) -> Type {
        Type(llvm!(LLVMGetReturnType(self.signature().0)))
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.raw())) != 0
    }

    /// Whether it has a body in which each block has a terminator, as LLVM's utilities take for granted.
    pub(crate) fn is_finished(self) -> bool {
        !self.is_declaration() && self.blocks().all(Block::is_finished)
    }

    /// The walk over the blocks is left to debug builds.
    pub(crate) fn check_finished(self) {
        assert!(!self.is_declaration(), "the function has no body");
        debug_assert!(self.is_finished(), "a block has no terminator");
    }

    /// Whether its name is reserved for one, be it one that this LLVM does not know.
    pub fn is_intrinsic(self) -> bool {
        llvm!(bridge_is_intrinsic(self.raw()))
    }

    /// Whether this very body is the one that will run.
    pub fn is_exact(self) -> bool {
        llvm!(bridge_is_exact(self.raw()))
    }

    /// Whether a body that does something else may take its place.
    pub fn is_interposable(self) -> bool {
        llvm!(bridge_is_interposable(self.raw()))
    }

    /// Whether it is this module's copy of an inline function, and making it internal would go unnoticed.
    pub fn could_be_internal(self) -> bool {
        llvm!(bridge_could_be_internal(self.raw()))
    }

    pub fn is_internal(self) -> bool {
        use llvm_sys::LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
        matches!(llvm!(LLVMGetLinkage(self.raw())), LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    /// Whether each module that uses it has its own copy, as of an inline function.
    pub fn is_link_once(self) -> bool {
        use llvm_sys::LLVMLinkage::{LLVMLinkOnceAnyLinkage, LLVMLinkOnceODRLinkage};
        matches!(llvm!(LLVMGetLinkage(self.raw())), LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage)
    }

    /// Has the linker keep one module's copy, as of an inline function.
    pub fn make_link_once(self) {
        llvm!(bridge_make_link_once(self.raw()));
    }

    pub fn hide(self) {
        llvm!(LLVMSetVisibility(self.raw(), llvm_sys::LLVMVisibility::LLVMHiddenVisibility));
    }

    pub fn make_internal(self) {
        llvm!(LLVMSetVisibility(self.raw(), llvm_sys::LLVMVisibility::LLVMDefaultVisibility));
        llvm!(LLVMSetDLLStorageClass(self.raw(), llvm_sys::LLVMDLLStorageClass::LLVMDefaultStorageClass));
        llvm!(llvm_sys::comdat::LLVMSetComdat(self.raw(), std::ptr::null_mut()));
        llvm!(LLVMSetLinkage(self.raw(), LLVMLinkage::LLVMInternalLinkage));
        llvm!(bridge_set_dso_local(self.raw()));
        // ThinLTO must not take it for the function of this name in other files.
        llvm!(bridge_renumber(self.raw()));
    }

    /// Whether its name is that of a C++ destructor.
    pub fn is_destructor(self) -> bool {
        self.short_name().starts_with('~')
    }

    pub fn has_personality(self) -> bool {
        llvm!(LLVMHasPersonalityFn(self.raw())) != 0
    }

    /// Whether it has a personality, and of the kind that `landingpad` goes with.
    pub fn has_landing_pad_personality(self) -> bool {
        self.has_personality() && !llvm!(bridge_uses_funclets(self.raw()))
    }

    pub fn convention(self) -> Convention {
        Convention(llvm!(LLVMGetFunctionCallConv(self.raw())))
    }

    pub fn set_convention(self, convention: Convention) {
        llvm!(LLVMSetFunctionCallConv(self.raw(), convention.0));
    }

    pub fn attributes(self) -> Attributes {
        Attributes::of(self.0, LLVMAttributeFunctionIndex)
    }

    pub fn result_attributes(self) -> Attributes {
        Attributes::of(self.0, LLVMAttributeReturnIndex)
    }

    pub fn parameter_attributes(self, index: u32) -> Attributes {
        Attributes::of(self.0, index + 1)
    }

    /// Takes over the function attributes, section, alignment, personality and collector of `other`.
    pub fn copy_properties_of(self, other: Function) {
        llvm!(bridge_copy_function_properties(self.raw(), other.raw()));
    }

    /// Takes over the convention of `other`, and the attributes of its result and parameters.
    pub fn copy_interface_of(self, other: Function) {
        assert!(self.signature() == other.signature());
        llvm!(bridge_copy_interface(self.raw(), other.raw()));
    }

    /// Puts a constant in front of its code.
    pub fn set_prefix(self, data: Value) {
        assert!(data.is_constant(), "a prefix is a constant");
        llvm!(LLVMSetPrefixData(self.raw(), data.raw()));
    }

    pub fn parameter_count(self) -> u32 {
        llvm!(LLVMCountParams(self.raw()))
    }

    pub fn parameter(self, index: u32) -> Value {
        assert!(index < self.parameter_count());
        Value::of(llvm!(LLVMGetParam(self.raw(), index)))
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        (0..self.parameter_count()).map(move |index| self.parameter(index))
    }

    pub fn entry(self) -> Block {
        self.blocks().next().expect("a function with a body")
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        let first = Block::nullable(llvm!(LLVMGetFirstBasicBlock(self.raw())));
        list(first, |block| Block::nullable(llvm!(LLVMGetNextBasicBlock(block.raw()))))
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn has_at_most(self, instructions: usize) -> bool {
        self.instructions().nth(instructions).is_none()
    }

    /// The calls that it makes.
    pub fn calls(self) -> Vec<Call> {
        self.instructions().filter_map(|instruction| instruction.as_call()).collect()
    }

    /// The direct calls of it.
    pub fn call_sites(self) -> Vec<Call> {
        let calls = self.uses().into_iter().filter(|used| used.is_callee());
        calls
            .filter_map(|used| used.user.as_call())
            .filter(|call| call.called_function() == Some(self))
            .collect()
    }

    pub fn append_block(self, name: impl AsRef<[u8]>) -> Block {
        let block =
            Block::of(llvm!(LLVMAppendBasicBlockInContext(self.module().context(), self.raw(), UNNAMED)));
        block.value().set_name(name);
        block
    }

    /// A copy in the same module.
    pub fn duplicate(self) -> Function {
        self.check_finished();
        Function(Value::of(llvm!(bridge_clone_function(self.raw()))))
    }

    /// An internal copy with another result type, and `more` parameters after its own. The caller must mend its
    /// returns.
    pub fn duplicate_as(self, result: Type, more: &[Type]) -> Function {
        self.check_finished();
        let parameters: Vec<_> = self.parameters().map(Value::ty).chain(more.iter().copied()).collect();
        Function(Value::of(llvm!(bridge_clone_as(self.raw(), result.function(&parameters).0))))
    }
}

impl Block {
    /// A block and its value have one address.
    pub(crate) fn of(raw: LLVMBasicBlockRef) -> Block {
        Block(Value::of(raw.cast()))
    }

    pub(crate) fn nullable(raw: LLVMBasicBlockRef) -> Option<Block> {
        non_null(raw).map(Block::of)
    }

    pub(crate) fn raw(self) -> LLVMBasicBlockRef {
        self.0.raw().cast()
    }

    pub fn value(self) -> Value {
        self.0
    }

    pub fn function(self) -> Function {
        Function(Value::of(llvm!(LLVMGetBasicBlockParent(self.raw()))))
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        list(Instruction::nullable(llvm!(LLVMGetFirstInstruction(self.raw()))), Instruction::next)
    }

    pub fn phis(self) -> impl Iterator<Item = Instruction> {
        self.instructions().take_while(|instruction| instruction.opcode() == Opcode::Phi)
    }

    /// The first instruction that others may be put before, if the block can hold others.
    pub fn first_free_place(self) -> Option<Instruction> {
        self.instructions().find(|instruction| !instruction.opcode().leads_block())
    }

    pub(crate) fn is_finished(self) -> bool {
        !llvm!(LLVMGetBasicBlockTerminator(self.raw())).is_null()
    }

    pub fn terminator(self) -> Instruction {
        Instruction::nullable(llvm!(LLVMGetBasicBlockTerminator(self.raw()))).expect("a finished block")
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self.terminator().successors()
    }

    /// One for each edge.
    pub fn predecessors(self) -> impl Iterator<Item = Block> {
        self.value().users().map(Instruction::block)
    }

    /// The `blockaddress` constant for it, if one exists.
    pub fn address(self) -> Option<Value> {
        Value::nullable(llvm!(bridge_existing_block_address(self.raw())))
    }

    /// Puts another constant in the place of its `blockaddress`, everywhere.
    pub fn replace_address(self, replacement: Value) {
        if let Some(address) = self.address() {
            address.replace_uses_with(replacement);
            llvm!(bridge_destroy_constant(address.raw()));
        }
    }
}
