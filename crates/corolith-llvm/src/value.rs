use crate::bridge::*;
use crate::handle::Handle;
use crate::{Call, Function, Instruction, Type, list, message, non_null};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::fmt;

/// Anything that can be an operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(Handle);

/// An operand of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: Instruction,
    pub index: u32,
}

impl Use {
    pub fn get(self) -> Value {
        self.user.operand(self.index)
    }

    pub fn set(self, value: Value) {
        self.user.set_operand(self.index, value);
    }
}

impl Value {
    pub(crate) fn of(raw: LLVMValueRef) -> Value {
        Value(Handle::of(raw))
    }

    #[inline]
    pub(crate) fn raw(self) -> LLVMValueRef {
        self.0.get()
    }

    /// For a value that LLVM is about to reach by an address of its own.
    pub(crate) fn check(self) {
        self.raw();
    }

    pub(crate) fn nullable(raw: LLVMValueRef) -> Option<Value> {
        non_null(raw).map(Value::of)
    }

    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.raw())))
    }

    fn raw_uses(self) -> impl Iterator<Item = LLVMUseRef> {
        list(non_null(llvm!(LLVMGetFirstUse(self.raw()))), |used| non_null(llvm!(LLVMGetNextUse(used))))
    }

    pub fn is_used_by_constant(self) -> bool {
        self.raw_uses().any(|used| Value::of(llvm!(LLVMGetUser(used))).is_constant())
    }

    /// The functions that use it or a fixed place in it, unless anything else does.
    pub fn using_functions(self) -> Option<Vec<Function>> {
        let of_user = |user: Value| match user.as_instruction() {
            Some(instruction) => Some(vec![instruction.function()]),
            None => {
                let is_step = !llvm!(LLVMIsAConstantExpr(user.raw())).is_null()
                    && llvm!(LLVMGetConstOpcode(user.raw())) == llvm_sys::LLVMOpcode::LLVMGetElementPtr;
                is_step.then(|| user.using_functions()).flatten()
            }
        };
        let users = self.raw_uses().map(|used| Value::of(llvm!(LLVMGetUser(used))));
        Some(users.map(of_user).collect::<Option<Vec<_>>>()?.concat())
    }

    /// Whether a global or another function uses it, be it by way of constants.
    pub(crate) fn is_used_outside(self, function: Function) -> bool {
        self.raw_uses().map(|used| Value::of(llvm!(LLVMGetUser(used)))).any(|user| {
            match user.as_instruction() {
                Some(instruction) => instruction.function() != function,
                None if llvm!(LLVMIsAGlobalValue(user.raw())).is_null() => user.is_used_outside(function),
                None => user != *function,
            }
        })
    }

    /// Its uses by instructions.
    pub fn uses(self) -> Vec<Use> {
        self.raw_uses()
            .filter_map(|used| {
                let user = Value::of(llvm!(LLVMGetUser(used))).as_instruction()?;
                Some(Use { user, index: llvm!(bridge_operand_number(used)) })
            })
            .collect()
    }

    pub fn users(self) -> impl Iterator<Item = Instruction> {
        self.uses().into_iter().map(|used| used.user)
    }

    pub fn has_one_use(self) -> bool {
        self.raw_uses().take(2).count() == 1
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.raw())).is_null()
    }

    pub fn replace_uses_with(self, replacement: Value) {
        assert!(replacement.ty() == self.ty(), "a replacement of another type");
        assert!(replacement != self, "a value cannot replace itself");
        assert!(
            !self.is_constant() || replacement.is_constant() || !self.is_used_by_constant(),
            "a constant can only use constants"
        );
        llvm!(LLVMReplaceAllUsesWith(self.raw(), replacement.raw()));
    }

    pub fn as_instruction(self) -> Option<Instruction> {
        (!llvm!(LLVMIsAInstruction(self.raw())).is_null()).then_some(Instruction(self))
    }

    pub fn as_call(self) -> Option<Call> {
        self.as_instruction().filter(|instruction| instruction.opcode().is_call()).map(Call)
    }

    pub fn as_function(self) -> Option<Function> {
        (!llvm!(LLVMIsAFunction(self.raw())).is_null()).then_some(Function(self))
    }

    /// What a field of a global variable holds when the program starts.
    pub fn initial_field(self, index: u32) -> Option<Value> {
        let variable = Value::nullable(llvm!(LLVMIsAGlobalVariable(self.raw())))?;
        let contents = Value::nullable(llvm!(LLVMGetInitializer(variable.raw())))?;
        contents.ty().fields()?.get(index as usize)?;
        Value::nullable(llvm!(LLVMGetAggregateElement(contents.raw(), index)))
    }

    pub fn set_initial_field(self, index: u32, value: Value) {
        assert!(self.initial_field(index).is_some_and(|old| old.ty() == value.ty()) && value.is_constant());
        llvm!(bridge_set_initial_field(self.raw(), index, value.raw()));
    }

    /// Says of a global variable whether what it holds at the start may yet change.
    pub fn set_unsettled(self, unsettled: bool) {
        assert!(!llvm!(LLVMIsAGlobalVariable(self.raw())).is_null());
        llvm!(LLVMSetExternallyInitialized(self.raw(), unsettled.into()));
    }

    /// Whether it is a global variable that may be written, and that no other module can name.
    pub fn is_internal_variable(self) -> bool {
        llvm!(bridge_is_internal_variable(self.raw()))
    }

    pub fn is_argument(self) -> bool {
        !llvm!(LLVMIsAArgument(self.raw())).is_null()
    }

    /// Whether it belongs to one function: an argument or an instruction.
    pub fn is_local(self) -> bool {
        self.is_argument() || self.as_instruction().is_some()
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.raw())) != 0
    }

    pub fn is_null(self) -> bool {
        llvm!(LLVMIsNull(self.raw())) != 0
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.raw())) != 0
    }

    pub fn is_inline_assembly(self) -> bool {
        !llvm!(LLVMIsAInlineAsm(self.raw())).is_null()
    }

    /// Whether it is inline assembly with no text, which only restrains the optimiser.
    pub fn is_empty_assembly(self) -> bool {
        let mut length = 0;
        self.is_inline_assembly() && {
            llvm!(LLVMGetInlineAsmAsmString(self.raw(), &mut length));
            length == 0
        }
    }

    pub fn is_swift_error(self) -> bool {
        llvm!(bridge_is_swift_error(self.raw()))
    }

    /// Whether it is an `inalloca` alloca, which must be on top of the stack at its call.
    pub fn is_argument_block(self) -> bool {
        llvm!(bridge_is_argument_block(self.raw()))
    }

    /// The value of an integer constant of at most 64 bits, zero-extended.
    pub fn as_integer(self) -> Option<u64> {
        let fits = self.ty().integer_bits().is_some_and(|bits| bits <= 64);
        (fits && !llvm!(LLVMIsAConstantInt(self.raw())).is_null())
            .then(|| llvm!(LLVMConstIntGetZExtValue(self.raw())))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&message(llvm!(LLVMPrintValueToString(self.raw()))))
    }
}
