use crate::bridge::*;
use crate::handle::Array;
use crate::{Function, Type, UNNAMED, Value, list, non_null};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Module(pub(crate) LLVMModuleRef);

impl Module {
    pub(crate) fn raw(self) -> LLVMModuleRef {
        #[cfg(debug_assertions)]
        crate::watch::check_module(self.0);
        self.0
    }

    pub(crate) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetModuleContext(self.raw()))
    }

    fn layout(self) -> LLVMTargetDataRef {
        llvm!(LLVMGetModuleDataLayout(self.raw()))
    }

    pub fn functions(self) -> Vec<Function> {
        let first = non_null(llvm!(LLVMGetFirstFunction(self.raw())));
        let all = list(first, |function| non_null(llvm!(LLVMGetNextFunction(function))));
        all.map(|function| Function(Value::of(function))).collect()
    }

    pub fn function(self, name: &str) -> Option<Function> {
        Value::nullable(llvm!(bridge_named_function(self.raw(), name.as_ptr(), name.len()))).map(Function)
    }

    pub fn variable(self, name: &str) -> Option<Value> {
        Value::nullable(llvm!(bridge_named_variable(self.raw(), name.as_ptr(), name.len())))
    }

    /// A new external declaration. LLVM changes a name that is taken.
    pub fn add_function(self, name: impl AsRef<[u8]>, signature: Type) -> Function {
        assert!(signature.is_function(), "not a function type");
        let function = Value::of(llvm!(LLVMAddFunction(self.raw(), UNNAMED, signature.0)));
        function.set_name(name);
        Function(function)
    }

    pub fn intrinsic(self, name: &str, overloads: &[Type]) -> Function {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "{name} is an intrinsic");
        assert_eq!(
            overloads.len(),
            llvm!(bridge_overload_count(id)) as usize,
            "the overloaded types of {name}"
        );
        let types = overloads.as_ptr().cast_mut().cast();
        Function(Value::of(llvm!(LLVMGetIntrinsicDeclaration(self.raw(), id, types, overloads.len()))))
    }

    /// A private constant that holds these fields.
    pub fn add_constant(self, name: &str, fields: &[Value]) -> Value {
        assert!(
            fields.iter().all(|field| field.is_constant() && field.ty().is_sized()),
            "a field is a sized constant"
        );
        let fields = Array::of(fields);
        let contents =
            llvm!(LLVMConstStructInContext(self.context(), fields.start(), fields.count() as u32, 0));
        let global = Value::of(llvm!(LLVMAddGlobal(self.raw(), LLVMTypeOf(contents), UNNAMED)));
        global.set_name(name);
        llvm!(LLVMSetInitializer(global.raw(), contents));
        llvm!(LLVMSetGlobalConstant(global.raw(), 1));
        llvm!(LLVMSetLinkage(global.raw(), llvm_sys::LLVMLinkage::LLVMPrivateLinkage));
        global
    }

    /// A private constant that holds `text`, with no NUL after it.
    pub fn add_text(self, name: &str, text: &str) -> Value {
        let bytes = llvm!(LLVMConstStringInContext2(self.context(), text.as_ptr().cast(), text.len(), 1));
        self.add_constant(name, &[Value::of(bytes)])
    }

    /// The file that it was compiled from, as the compiler was told it.
    pub fn source_file(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetSourceFileName(self.raw(), &mut length));
        // SAFETY: the module keeps the name, and it is copied at once.
        String::from_utf8_lossy(unsafe { crate::lent_bytes(start, length) }).into_owned()
    }

    pub fn triple(self) -> String {
        llvm!(std::ffi::CStr::from_ptr(LLVMGetTarget(self.raw()))).to_string_lossy().into_owned()
    }

    /// The path of the file that it was compiled from, as the compiler was given it.
    pub fn source_path(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetSourceFileName(self.raw(), &mut length));
        // SAFETY: the bytes are copied before the module can change.
        String::from_utf8_lossy(unsafe { crate::lent_bytes(start, length) }).into_owned()
    }

    /// Links in valid IR that names no target. A declaration that it defines is erased.
    pub fn link(self, text: &str) {
        let context = self.context();
        let buffer =
            llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), UNNAMED));
        let (mut other, mut complaint) = (std::ptr::null_mut(), std::ptr::null_mut());
        // The parser needs names, which clang has its context discard.
        let discards = llvm!(LLVMContextShouldDiscardValueNames(context));
        llvm!(LLVMContextSetDiscardValueNames(context, 0));
        // This takes over the buffer.
        #[expect(deprecated, reason = "its successor came with LLVM 22")]
        let failed =
            llvm!(llvm_sys::ir_reader::LLVMParseIRInContext(context, buffer, &mut other, &mut complaint));
        llvm!(LLVMContextSetDiscardValueNames(context, discards));
        assert!(failed == 0, "{}", crate::message(complaint));
        llvm!(LLVMSetModuleDataLayout(other, self.layout()));
        // This takes over the other module.
        assert!(llvm!(llvm_sys::linker::LLVMLinkModules2(self.raw(), other)) == 0, "the IR does not link");
    }

    pub fn is_for_windows(self) -> bool {
        llvm!(bridge_is_for_windows(self.raw()))
    }

    /// Whether it has named metadata of this name.
    pub fn is_flagged(self, name: &str) -> bool {
        !llvm!(LLVMGetNamedMetadata(self.raw(), name.as_ptr().cast(), name.len())).is_null()
    }

    /// Whether `llvm.module.flags` has this key.
    pub fn has_module_flag(self, key: &str) -> bool {
        !llvm!(LLVMGetModuleFlag(self.raw(), key.as_ptr().cast(), key.len())).is_null()
    }

    /// Adds or removes empty named metadata.
    pub fn set_flagged(self, name: &str, flagged: bool) {
        let node = llvm!(LLVMGetOrInsertNamedMetadata(self.raw(), name.as_ptr().cast(), name.len()));
        if !flagged {
            llvm!(bridge_erase_named_metadata(node));
        }
    }

    /// Whether the target is one that is known to put data in front of a function.
    pub fn has_prefix_data(self) -> bool {
        llvm!(bridge_has_prefix_data(self.raw()))
    }

    pub fn is_for_x86_64(self) -> bool {
        llvm!(bridge_is_for_x86_64(self.raw()))
    }

    pub fn void(self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.context())))
    }

    pub fn token(self) -> Type {
        Type(llvm!(LLVMTokenTypeInContext(self.context())))
    }

    pub fn integer(self, bits: u32) -> Type {
        assert!((1..=1 << 23).contains(&bits), "no such integer type");
        Type(llvm!(LLVMIntTypeInContext(self.context(), bits)))
    }

    pub fn boolean(self, value: bool) -> Value {
        self.integer(1).constant(value.into())
    }

    pub fn pointer(self) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.context(), 0)))
    }

    pub fn stack_pointer(self) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.context(), bridge_alloca_address_space(self.raw()))))
    }

    /// The type of a function's address.
    pub fn code_pointer(self) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.context(), bridge_program_address_space(self.raw()))))
    }

    pub fn pointer_size(self) -> u64 {
        llvm!(LLVMPointerSize(self.layout())).into()
    }

    /// The integer type as wide as a pointer.
    pub fn address_integer(self) -> Type {
        Type(llvm!(LLVMIntPtrTypeInContext(self.context(), self.layout())))
    }

    fn sizes(self, ty: Type) -> Option<(u64, u64)> {
        let (mut stored, mut allocated) = (0, 0);
        llvm!(bridge_fixed_size(self.raw(), ty.0, &mut stored, &mut allocated)).then_some((stored, allocated))
    }

    /// The bytes that a store of this type writes, if they are a constant.
    pub fn stored_size(self, ty: Type) -> Option<u64> {
        self.sizes(ty).map(|(stored, _)| stored)
    }

    /// The same with padding, as in an array.
    pub fn allocated_size(self, ty: Type) -> Option<u64> {
        self.sizes(ty).map(|(_, allocated)| allocated)
    }

    /// Of a sized type.
    pub fn alignment(self, ty: Type) -> u64 {
        assert!(ty.is_sized(), "the type has no size");
        llvm!(LLVMABIAlignmentOfType(self.layout(), ty.0)).into()
    }

    /// The offset and type of each member of a struct or an array, if the offsets are constants.
    pub fn members(self, ty: Type) -> Option<Vec<(u64, Type)>> {
        if let Some(fields) = ty.fields() {
            self.sizes(ty)?;
            let offsets = (0..).map(|index| llvm!(LLVMOffsetOfElement(self.layout(), ty.0, index)));
            return Some(fields.into_iter().zip(offsets).map(|(field, offset)| (offset, field)).collect());
        }
        let (element, length) = ty.as_array()?;
        let size = self.allocated_size(element)?;
        Some((0..length).map(|index| (index * size, element)).collect())
    }

    /// Takes a pointer apart into a base and a constant number of bytes from it.
    pub fn base_and_offset(self, pointer: Value) -> (Value, i64) {
        if !pointer.ty().is_pointer() {
            return (pointer, 0);
        }
        let mut offset = 0;
        let base = Value::of(llvm!(bridge_strip_offsets(self.raw(), pointer.raw(), &mut offset)));
        (base, offset)
    }
}
