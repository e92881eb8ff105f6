use crate::bridge::*;
use crate::handle::Array;
use crate::{Attributes, Function, Instruction, Opcode, Type, Value};
use llvm_sys::core::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, LLVMTailCallKind};
use std::ops::Deref;

/// A `call`, an `invoke` or a `callbr`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call(pub(crate) Instruction);

impl Deref for Call {
    type Target = Instruction;

    fn deref(&self) -> &Instruction {
        &self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Convention(pub(crate) u32);

impl Convention {
    pub const C: Convention = Convention(llvm_sys::LLVMCallConv::LLVMCCallConv as u32);
    pub const FAST: Convention = Convention(llvm_sys::LLVMCallConv::LLVMFastCallConv as u32);
    /// `tailcc` and `swifttailcc`, in which any call can be a tail call.
    pub const TAIL_CALLING: [Convention; 2] = [Convention(18), Convention(20)];
}

/// What a call may do with a pointer that it is given, going by attributes.
#[derive(Clone, Copy)]
pub struct ArgumentEffects {
    pub reads: bool,
    pub writes: bool,
    pub returns: bool,
    pub captures: bool,
}

impl Call {
    fn of(raw: llvm_sys::prelude::LLVMValueRef) -> Call {
        Call(Instruction(Value::of(raw)))
    }

    pub fn callee(self) -> Value {
        Value::of(llvm!(LLVMGetCalledValue(self.raw())))
    }

    /// The function that it calls directly, and with the right signature.
    pub fn called_function(self) -> Option<Function> {
        self.callee().as_function().filter(|function| function.signature() == self.signature())
    }

    pub fn signature(self) -> Type {
        Type(llvm!(LLVMGetCalledFunctionType(self.raw())))
    }

    /// The new callee has the signature of the old.
    pub fn set_callee(self, callee: Value) {
        assert!(callee.ty().is_pointer(), "a callee is a pointer");
        assert!(
            callee.as_function().is_none_or(|function| function.signature() == self.signature()),
            "a callee of another signature"
        );
        self.set_operand(self.operand_count() - 1, callee);
    }

    pub fn calls_intrinsic(self) -> bool {
        self.called_function().is_some_and(Function::is_intrinsic)
    }

    /// Whether it calls the intrinsic of this name, at any overloaded type.
    pub fn is_intrinsic(self, name: &str) -> bool {
        self.called_function().is_some_and(|function| {
            // The name of one intrinsic may begin with that of another, and go on as if with types.
            function.name_starts_with(name)
                && llvm!(bridge_is_named_intrinsic(function.raw(), name.as_ptr(), name.len()))
        })
    }

    pub fn argument_count(self) -> u32 {
        llvm!(LLVMGetNumArgOperands(self.raw()))
    }

    pub fn arguments(self) -> impl Iterator<Item = Value> {
        self.operands().take(self.argument_count() as usize)
    }

    pub fn argument_effects(self, index: u32) -> ArgumentEffects {
        assert!(index < self.argument_count());
        let bits = llvm!(bridge_argument_effects(self.raw(), index));
        ArgumentEffects {
            reads: bits & 1 != 0,
            writes: bits & 2 != 0,
            returns: bits & 4 != 0,
            captures: bits & 8 != 0,
        }
    }

    /// Whether it may access memory other than through its arguments.
    pub fn sees_all_memory(self) -> bool {
        llvm!(bridge_sees_all_memory(self.raw()))
    }

    pub fn ignores_memory(self) -> bool {
        llvm!(bridge_ignores_memory(self.raw()))
    }

    /// Whether it writes no memory.
    pub fn only_reads(self) -> bool {
        llvm!(bridge_only_reads(self.raw()))
    }

    /// Whether it reads no memory.
    pub fn only_writes(self) -> bool {
        llvm!(bridge_only_writes(self.raw()))
    }

    /// Those of the call site alone.
    pub fn attributes(self) -> Attributes {
        Attributes::of(self.value(), LLVMAttributeFunctionIndex)
    }

    pub fn result_attributes(self) -> Attributes {
        Attributes::of(self.value(), LLVMAttributeReturnIndex)
    }

    pub fn argument_attributes(self, index: u32) -> Attributes {
        Attributes::of(self.value(), index + 1)
    }

    /// Whether the call site or its callee has this attribute.
    pub fn is(self, attribute: &str) -> bool {
        self.attributes().has(attribute)
            || self.called_function().is_some_and(|callee| callee.attributes().has(attribute))
    }

    pub fn convention(self) -> Convention {
        Convention(llvm!(LLVMGetInstructionCallConv(self.raw())))
    }

    pub fn set_convention(self, convention: Convention) {
        llvm!(LLVMSetInstructionCallConv(self.raw(), convention.0));
    }

    fn tail_kind(self) -> Option<LLVMTailCallKind> {
        (self.opcode() == Opcode::Call).then(|| llvm!(LLVMGetTailCallKind(self.raw())))
    }

    pub fn is_must_tail(self) -> bool {
        self.tail_kind() == Some(LLVMTailCallKind::LLVMTailCallKindMustTail)
    }

    pub fn set_must_tail(self) {
        assert!(self.tail_kind().is_some());
        llvm!(LLVMSetTailCallKind(self.raw(), LLVMTailCallKind::LLVMTailCallKindMustTail));
    }

    /// Asks for a tail call, which the back end makes if it can.
    pub fn set_tail_hint(self) {
        assert!(self.tail_kind().is_some());
        llvm!(LLVMSetTailCallKind(self.raw(), LLVMTailCallKind::LLVMTailCallKindTail));
    }

    /// Withdraws the claim that it touches none of its caller's stack.
    pub fn clear_tail_hint(self) {
        if self.tail_kind() == Some(LLVMTailCallKind::LLVMTailCallKindTail) {
            llvm!(LLVMSetTailCallKind(self.raw(), LLVMTailCallKind::LLVMTailCallKindNone));
        }
    }

    pub fn has_bundles(self) -> bool {
        llvm!(LLVMGetNumOperandBundles(self.raw())) != 0
    }

    /// Replaces the call by one that has an empty operand bundle of this tag.
    pub fn with_bundle(self, tag: &str) -> Call {
        Call::of(llvm!(bridge_add_bundle(self.raw(), tag.as_ptr(), tag.len())))
    }

    /// Replaces the call if it has a bundle of this tag.
    pub fn without_bundle(self, tag: &str) -> Call {
        Call::of(llvm!(bridge_remove_bundle(self.raw(), tag.as_ptr(), tag.len())))
    }

    /// Replaces it by a call of something else, with the same successors, bundles and location.
    /// The result takes over the uses if it has the same type.
    pub fn redirect(self, signature: Type, callee: Value, arguments: &[Value]) -> Call {
        assert_ne!(self.opcode(), Opcode::CallBranch);
        signature.check_call(callee, arguments);
        let arguments = Array::of(arguments);
        let call = Call::of(llvm!(bridge_call_like(
            self.raw(),
            signature.0,
            callee.raw(),
            arguments.start(),
            arguments.count()
        )));
        if let Some(function) = callee.as_function() {
            call.set_convention(function.convention());
        }
        if self.is("nounwind") {
            call.attributes().add("nounwind");
        }
        if call.ty() == self.ty() && self.is_used() {
            self.replace_uses_with(call.value());
        }
        self.erase();
        call
    }

    /// Replaces an invoke by a call that unwinds straight out of the function.
    pub fn without_handler(self) -> Call {
        if self.opcode() == Opcode::Invoke {
            Call::of(llvm!(bridge_invoke_to_call(self.raw())))
        } else {
            self
        }
    }

    /// Inlines the callee whatever the cost, and tells whether LLVM could.
    pub fn inline(self) -> bool {
        debug_assert!(
            self.called_function().is_none_or(|callee| callee.is_declaration() || callee.is_finished()),
            "the callee is unfinished"
        );
        llvm!(bridge_inline(self.raw()))
    }
}
