use crate::Value;
use crate::bridge::*;
use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(crate) LLVMTypeRef);

impl Type {
    pub fn is_pointer(self) -> bool {
        llvm!(bridge_type_kind(self.0)) == LLVMPointerTypeKind
    }

    pub fn is_token(self) -> bool {
        llvm!(bridge_type_kind(self.0)) == LLVMTokenTypeKind
    }

    pub fn is_void(self) -> bool {
        llvm!(bridge_type_kind(self.0)) == LLVMVoidTypeKind
    }

    pub(crate) fn is_integer(self) -> bool {
        llvm!(bridge_type_kind(self.0)) == LLVMIntegerTypeKind
    }

    pub(crate) fn is_boolean(self) -> bool {
        self.integer_bits() == Some(1)
    }

    pub(crate) fn is_function(self) -> bool {
        llvm!(bridge_type_kind(self.0)) == LLVMFunctionTypeKind
    }

    /// Whether memory can hold it.
    pub fn is_sized(self) -> bool {
        llvm!(LLVMTypeIsSized(self.0)) != 0
    }

    /// What a vector consists of. Any other type is its own lane.
    pub(crate) fn lane(self) -> Type {
        match llvm!(bridge_type_kind(self.0)) {
            LLVMVectorTypeKind | LLVMScalableVectorTypeKind => Type(llvm!(LLVMGetElementType(self.0))),
            _ => self,
        }
    }

    /// Of a struct or an array.
    pub(crate) fn member(self, index: u32) -> Option<Type> {
        match llvm!(bridge_type_kind(self.0)) {
            LLVMStructTypeKind => (index < llvm!(LLVMCountStructElementTypes(self.0)))
                .then(|| Type(llvm!(LLVMStructGetTypeAtIndex(self.0, index)))),
            _ => self.as_array().filter(|&(_, length)| u64::from(index) < length).map(|(element, _)| element),
        }
    }

    /// Panics unless this is the type of a function that can be called so.
    pub(crate) fn check_call(self, callee: Value, arguments: &[Value]) {
        assert!(callee.ty().is_pointer(), "a callee is a pointer");
        let (is_variadic, count) = (self.is_variadic(), llvm!(LLVMCountParamTypes(self.0)) as usize);
        assert!(
            arguments.len() == count || is_variadic && arguments.len() > count,
            "a wrong number of arguments"
        );
        if cfg!(debug_assertions) {
            let mut parameters = vec![std::ptr::null_mut(); count];
            llvm!(LLVMGetParamTypes(self.0, parameters.as_mut_ptr()));
            let agree = parameters.into_iter().zip(arguments).all(|(ty, argument)| argument.ty().0 == ty);
            assert!(agree, "an argument of another type");
        }
    }

    pub fn integer_bits(self) -> Option<u32> {
        self.is_integer().then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    /// Of a function type.
    pub fn is_variadic(self) -> bool {
        assert!(self.is_function(), "not a function type");
        llvm!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    /// Of a struct.
    pub fn fields(self) -> Option<Vec<Type>> {
        (llvm!(bridge_type_kind(self.0)) == LLVMStructTypeKind).then(|| {
            (0..llvm!(LLVMCountStructElementTypes(self.0)))
                .map(|index| Type(llvm!(LLVMStructGetTypeAtIndex(self.0, index))))
                .collect()
        })
    }

    /// The element type and the length.
    pub fn as_array(self) -> Option<(Type, u64)> {
        (llvm!(bridge_type_kind(self.0)) == LLVMArrayTypeKind)
            .then(|| (Type(llvm!(LLVMGetElementType(self.0))), llvm!(LLVMGetArrayLength2(self.0))))
    }

    pub fn vector(self, length: u32) -> Type {
        assert!(length > 0 && llvm!(bridge_is_vector_element(self.0)), "no such vector type");
        Type(llvm!(LLVMVectorType(self.0, length)))
    }

    pub fn array(self, length: u64) -> Type {
        assert!(llvm!(bridge_is_array_element(self.0)), "no such array type");
        Type(llvm!(LLVMArrayType2(self.0, length)))
    }

    /// The type of functions that return this type.
    pub fn function(self, parameters: &[Type]) -> Type {
        assert!(
            llvm!(bridge_is_result_type(self.0))
                && parameters.iter().all(|ty| llvm!(bridge_is_parameter_type(ty.0))),
            "no such function type"
        );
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
        assert!(self.is_pointer(), "not a pointer type");
        assert!(address.is_constant() && address.ty().is_integer(), "an address is an integer constant");
        Value::of(llvm!(LLVMConstIntToPtr(address.raw(), self.0)))
    }

    /// Zero, the null pointer, or the token `none`.
    pub fn null(self) -> Value {
        let is_tile = llvm!(bridge_type_kind(self.0)) == LLVMX86_AMXTypeKind;
        assert!(self.is_token() || self.is_sized() && !is_tile, "the type has no null value");
        Value::of(llvm!(LLVMConstNull(self.0)))
    }

    /// A stand-in for a value that is never looked at.
    pub fn poison(self) -> Value {
        if self.is_token() { self.null() } else { Value::of(llvm!(LLVMGetPoison(self.0))) }
    }

    /// Empty assembly of this function type, which is opaque to the optimiser.
    pub fn empty_assembly(self, constraints: &str) -> Value {
        assert!(self.is_function(), "not a function type");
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
