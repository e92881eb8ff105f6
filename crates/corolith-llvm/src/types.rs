use crate::Value;
use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(crate) LLVMTypeRef);

impl Type {
    pub fn is_pointer(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMPointerTypeKind
    }

    pub fn is_token(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMTokenTypeKind
    }

    pub fn is_void(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMVoidTypeKind
    }

    pub fn integer_bits(self) -> Option<u32> {
        (llvm!(LLVMGetTypeKind(self.0)) == LLVMIntegerTypeKind).then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    /// Of a function type.
    pub fn is_variadic(self) -> bool {
        llvm!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    /// Of a struct.
    pub fn fields(self) -> Option<Vec<Type>> {
        (llvm!(LLVMGetTypeKind(self.0)) == LLVMStructTypeKind).then(|| {
            (0..llvm!(LLVMCountStructElementTypes(self.0)))
                .map(|index| Type(llvm!(LLVMStructGetTypeAtIndex(self.0, index))))
                .collect()
        })
    }

    /// The element type and the length.
    pub fn as_array(self) -> Option<(Type, u64)> {
        (llvm!(LLVMGetTypeKind(self.0)) == LLVMArrayTypeKind)
            .then(|| (Type(llvm!(LLVMGetElementType(self.0))), llvm!(LLVMGetArrayLength2(self.0))))
    }

    pub fn vector(self, length: u32) -> Type {
        Type(llvm!(LLVMVectorType(self.0, length)))
    }

    pub fn array(self, length: u64) -> Type {
        Type(llvm!(LLVMArrayType2(self.0, length)))
    }

    /// The type of functions that return this type.
    pub fn function(self, parameters: &[Type]) -> Type {
        Type(llvm!(LLVMFunctionType(
            self.0,
            parameters.as_ptr().cast_mut().cast(),
            parameters.len() as u32,
            0
        )))
    }

    /// The constant of this integer type with the low bits of `value`.
    pub fn constant(self, value: u64) -> Value {
        let bits = self.integer_bits().expect("an integer type").min(64);
        Value::of(llvm!(LLVMConstInt(self.0, value & (u64::MAX >> (64 - bits)), 0)))
    }

    /// The pointer of this type whose address is the integer constant `address`.
    pub fn at_address(self, address: Value) -> Value {
        Value::of(llvm!(LLVMConstIntToPtr(address.raw(), self.0)))
    }

    /// Zero, the null pointer, or the token `none`.
    pub fn null(self) -> Value {
        Value::of(llvm!(LLVMConstNull(self.0)))
    }

    /// A stand-in for a value that is never looked at.
    pub fn poison(self) -> Value {
        if self.is_token() { self.null() } else { Value::of(llvm!(LLVMGetPoison(self.0))) }
    }

    /// Empty assembly of this function type, which is opaque to the optimiser.
    pub fn empty_assembly(self, constraints: &str) -> Value {
        let dialect = llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let text = constraints.as_ptr().cast();
        Value::of(llvm!(LLVMGetInlineAsm(
            self.0,
            crate::UNNAMED,
            0,
            text,
            constraints.len(),
            1,
            0,
            dialect,
            0
        )))
    }
}
