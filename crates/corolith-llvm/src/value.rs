use crate::bridge::*;
use crate::{Call, Function, Instruction, Type, lent_bytes, list, message, non_null};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::borrow::Cow;
use std::fmt;

/// Anything that can be an operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(crate) LLVMValueRef);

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
    pub(crate) fn nullable(raw: LLVMValueRef) -> Option<Value> {
        non_null(raw).map(Value)
    }

    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    /// The borrow is good until the value is renamed or erased.
    pub fn name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.name_bytes())
    }

    pub fn name_bytes(&self) -> &[u8] {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.0, &mut length));
        // SAFETY: the name stays until the value is renamed or erased, as `name` tells its callers.
        unsafe { lent_bytes(start, length) }
    }

    pub fn set_name(self, name: impl AsRef<[u8]>) {
        let name = name.as_ref();
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    fn raw_uses(self) -> impl Iterator<Item = LLVMUseRef> {
        list(non_null(llvm!(LLVMGetFirstUse(self.0))), |used| non_null(llvm!(LLVMGetNextUse(used))))
    }

    pub fn is_used_by_constant(self) -> bool {
        self.raw_uses().any(|used| Value(llvm!(LLVMGetUser(used))).is_constant())
    }

    /// Its uses by instructions.
    pub fn uses(self) -> Vec<Use> {
        self.raw_uses()
            .filter_map(|used| {
                let user = Value(llvm!(LLVMGetUser(used))).as_instruction()?;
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
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_uses_with(self, replacement: Value) {
        llvm!(LLVMReplaceAllUsesWith(self.0, replacement.0));
    }

    pub fn as_instruction(self) -> Option<Instruction> {
        Value::nullable(llvm!(LLVMIsAInstruction(self.0))).map(Instruction)
    }

    pub fn as_call(self) -> Option<Call> {
        self.as_instruction().filter(|instruction| instruction.opcode().is_call()).map(Call)
    }

    pub fn as_function(self) -> Option<Function> {
        Value::nullable(llvm!(LLVMIsAFunction(self.0))).map(Function)
    }

    /// What a field of a global variable holds when the program starts.
    pub fn initial_field(self, index: u32) -> Option<Value> {
        let variable = Value::nullable(llvm!(LLVMIsAGlobalVariable(self.0)))?;
        let contents = Value::nullable(llvm!(LLVMGetInitializer(variable.0)))?;
        contents.ty().fields()?.get(index as usize)?;
        Value::nullable(llvm!(LLVMGetAggregateElement(contents.0, index)))
    }

    pub fn set_initial_field(self, index: u32, value: Value) {
        assert!(self.initial_field(index).is_some_and(|old| old.ty() == value.ty()) && value.is_constant());
        llvm!(bridge_set_initial_field(self.0, index, value.0));
    }

    /// Says of a global variable whether what it holds at the start may yet change.
    pub fn set_unsettled(self, unsettled: bool) {
        assert!(!llvm!(LLVMIsAGlobalVariable(self.0)).is_null());
        llvm!(LLVMSetExternallyInitialized(self.0, unsettled.into()));
    }

    /// Whether it is a global variable that may be written, and that no other module can name.
    pub fn is_internal_variable(self) -> bool {
        llvm!(bridge_is_internal_variable(self.0))
    }

    pub fn is_argument(self) -> bool {
        !llvm!(LLVMIsAArgument(self.0)).is_null()
    }

    /// Whether it belongs to one function: an argument or an instruction.
    pub fn is_local(self) -> bool {
        self.is_argument() || self.as_instruction().is_some()
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    pub fn is_null(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    pub fn is_inline_assembly(self) -> bool {
        !llvm!(LLVMIsAInlineAsm(self.0)).is_null()
    }

    /// Whether it is inline assembly with no text, which only restrains the optimiser.
    pub fn is_empty_assembly(self) -> bool {
        let mut length = 0;
        self.is_inline_assembly() && {
            llvm!(LLVMGetInlineAsmAsmString(self.0, &mut length));
            length == 0
        }
    }

    pub fn is_swift_error(self) -> bool {
        llvm!(bridge_is_swift_error(self.0))
    }

    /// Whether it is an `inalloca` alloca, which must be on top of the stack at its call.
    pub fn is_argument_block(self) -> bool {
        llvm!(bridge_is_argument_block(self.0))
    }

    /// The value of an integer constant of at most 64 bits, zero-extended.
    pub fn as_integer(self) -> Option<u64> {
        let fits = self.ty().integer_bits().is_some_and(|bits| bits <= 64);
        (fits && !llvm!(LLVMIsAConstantInt(self.0)).is_null())
            .then(|| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&message(llvm!(LLVMPrintValueToString(self.0))))
    }
}

/// `Value` is a transparent wrapper, so a slice of them is an array of LLVM's handles.
pub(crate) fn raw(values: &[Value]) -> *mut LLVMValueRef {
    values.as_ptr().cast_mut().cast()
}
