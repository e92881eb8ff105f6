//! Describing new types, variables and labels to debuggers.

use crate::bridge::*;
use crate::{Function, Instruction, Location, Record, Value, Variable, non_null};
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use std::ptr::null_mut;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct SourceType(pub(crate) LLVMMetadataRef);

/// A field of a struct. Its offset and size are in bytes.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub ty: SourceType,
    pub offset: u64,
    pub size: u64,
}

impl SourceType {
    /// The fields of a struct, behind any typedefs and qualifiers. A base class has no name.
    pub fn members(self) -> Vec<Member> {
        let member = |index| {
            let node = non_null(llvm!(bridge_type_member(self.0, index)))?;
            let (offset, size) = (llvm!(LLVMDITypeGetOffsetInBits(node)), llvm!(bridge_type_bits(node)));
            let ty = SourceType(llvm!(bridge_type_within(node)));
            let is_whole = offset % 8 == 0 && size % 8 == 0 && !ty.0.is_null();
            is_whole.then(|| Member {
                name: SourceType(node).own_name(),
                ty,
                offset: offset / 8,
                size: size / 8,
            })
        };
        (0..llvm!(bridge_type_element_count(self.0))).filter_map(member).collect()
    }

    pub fn size(self) -> u64 {
        llvm!(bridge_type_bits(self.0)) / 8
    }
}

/// Adds to the debug information of one function.
pub struct DebugBuilder {
    raw: LLVMDIBuilderRef,
    function: Function,
    subprogram: LLVMMetadataRef,
    /// What the function is to keep, whether or not any code refers to it.
    retained: Vec<LLVMMetadataRef>,
}

impl Drop for DebugBuilder {
    fn drop(&mut self) {
        llvm!(bridge_retain(self.subprogram, self.retained.as_ptr(), self.retained.len()));
        llvm!(LLVMDisposeDIBuilder(self.raw));
    }
}

impl DebugBuilder {
    /// `None` unless the function's variables are described.
    pub fn of(function: Function) -> Option<DebugBuilder> {
        let subprogram = non_null(llvm!(bridge_full_subprogram(function.raw())))?;
        let raw = llvm!(LLVMCreateDIBuilder(function.module().raw()));
        Some(DebugBuilder { raw, function, subprogram, retained: Vec::new() })
    }

    fn file(&self) -> LLVMMetadataRef {
        llvm!(LLVMDIScopeGetFile(self.subprogram))
    }

    fn line(&self) -> u32 {
        llvm!(LLVMDISubprogramGetLine(self.subprogram))
    }

    pub fn integer(&self, size: u64, is_signed: bool) -> SourceType {
        // These are DWARF's encodings.
        let (name, encoding) = if is_signed {
            (format!("__int{}", 8 * size), 0x05)
        } else {
            (format!("__uint{}", 8 * size), 0x07)
        };
        SourceType(llvm!(LLVMDIBuilderCreateBasicType(
            self.raw,
            name.as_ptr().cast(),
            name.len(),
            8 * size,
            encoding,
            0
        )))
    }

    pub fn void_pointer(&self) -> SourceType {
        let bits = 8 * self.function.module().pointer_size();
        SourceType(llvm!(bridge_void_pointer(self.raw, bits)))
    }

    /// An array with no elements, which a debugger does not print.
    pub fn empty_array(&self, element: SourceType) -> SourceType {
        let mut range = llvm!(LLVMDIBuilderGetOrCreateSubrange(self.raw, 0, 0));
        SourceType(llvm!(LLVMDIBuilderCreateArrayType(self.raw, 0, 0, element.0, &mut range, 1)))
    }

    pub fn structure(&self, name: &str, size: u64, members: &[Member]) -> SourceType {
        let (raw, file, line) = (self.raw, self.file(), self.line());
        let field = |Member { name, ty, offset, size }: &Member| {
            let (text, length) = (name.as_ptr().cast(), name.len());
            llvm!(LLVMDIBuilderCreateMemberType(
                raw,
                file,
                text,
                length,
                file,
                line,
                8 * size,
                0,
                8 * offset,
                0,
                ty.0
            ))
        };
        let mut fields: Vec<_> = members.iter().map(field).collect();
        let (text, count) = (name.as_ptr().cast(), fields.len() as u32);
        SourceType(llvm!(LLVMDIBuilderCreateStructType(
            raw,
            file,
            text,
            name.len(),
            file,
            line,
            8 * size,
            0,
            LLVMDIFlagArtificial,
            null_mut(),
            fields.as_mut_ptr(),
            count,
            0,
            null_mut(),
            crate::UNNAMED,
            0
        )))
    }

    /// A variable of the whole function that the source does not have.
    pub fn variable(&self, name: &str, ty: SourceType) -> Variable {
        let (text, file, line) = (name.as_ptr().cast(), self.file(), self.line());
        Variable(llvm!(LLVMDIBuilderCreateAutoVariable(
            self.raw,
            self.subprogram,
            text,
            name.len(),
            file,
            line,
            ty.0,
            0,
            LLVMDIFlagArtificial,
            0
        )))
    }

    /// Keeps `variable` for good, even where no code says where it is.
    pub fn retain(&mut self, variable: Variable) {
        self.retained.push(variable.0);
    }

    /// Says before `place` that `variable` is `offset` bytes from `address`.
    pub fn declare(&self, variable: Variable, address: Value, offset: u64, place: Instruction) -> Record {
        Record(llvm!(bridge_declare(variable.0, address.raw(), offset, place.raw())))
    }

    /// Adds a label for the suspend of this number, which is at `location`, before `place`.
    pub fn resume_label(&mut self, name: &str, number: u32, location: Location, place: Instruction) {
        // A label without a line is printed as text that LLVM cannot read back.
        let lines = [llvm!(LLVMDILocationGetLine(location.0)), self.line()];
        let Some(line) = lines.into_iter().find(|&line| line != 0) else { return };
        self.retained.push(llvm!(bridge_label(
            self.subprogram,
            name.as_ptr(),
            name.len(),
            number,
            location.0,
            line,
            place.raw()
        )));
    }
}
