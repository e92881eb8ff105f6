//! What debug information and symbols say of the source.

use crate::bridge::*;
use crate::{Function, Location, SourceType, Type, demangle, lent_bytes, message, non_null};
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use std::path::Path;

/// A file, a line and a column.
pub type Position = (String, u32, u32);

/// A variable of the source program.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(pub(crate) LLVMMetadataRef);

fn position(file: LLVMMetadataRef, line: u32, column: u32) -> Option<Position> {
    let file = non_null(file).filter(|_| line > 0)?;
    let [directory, name] = [LLVMDIFileGetDirectory, LLVMDIFileGetFilename].map(|part| {
        let mut length = 0;
        let start = llvm!(part(file, &mut length));
        // SAFETY: a string in metadata lasts as long as its context.
        String::from_utf8_lossy(unsafe { lent_bytes(start, length as usize) })
    });
    let path = Path::new(&*directory).join(&*name);
    Some((path.components().as_path().to_string_lossy().into_owned(), line, column))
}

impl Location {
    /// The call that it was inlined through into its present function, or else itself.
    pub fn outermost(self) -> Location {
        self.outwards().last().unwrap_or(self)
    }

    /// Itself, and then each call that it was inlined through.
    pub fn outwards(self) -> impl Iterator<Item = Location> {
        crate::list(Some(self.0), |inner| non_null(llvm!(LLVMDILocationGetInlinedAt(inner)))).map(Location)
    }

    /// The symbol of the function whose source it is in.
    pub fn symbol(self) -> String {
        message(llvm!(bridge_location_symbol(self.0)))
    }

    pub fn position(self) -> Option<Position> {
        let file = llvm!(LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0)));
        position(file, llvm!(LLVMDILocationGetLine(self.0)), llvm!(LLVMDILocationGetColumn(self.0)))
    }
}

impl Variable {
    pub fn name(self) -> String {
        message(llvm!(bridge_variable_name(self.0)))
    }

    pub fn position(self) -> Option<Position> {
        position(llvm!(LLVMDIVariableGetFile(self.0)), llvm!(LLVMDIVariableGetLine(self.0)), 0)
    }

    /// Whether it is one of the function's own, and not of one that was inlined into it.
    pub fn belongs_to(self, function: Function) -> bool {
        llvm!(bridge_variable_subprogram(self.0)) == llvm!(LLVMGetSubprogram(function.raw()))
    }

    /// Whether it has been declared by `location`, in a scope around that.
    pub fn is_visible_at(self, location: Location) -> bool {
        let line = llvm!(LLVMDILocationGetLine(location.0));
        llvm!(bridge_variable_scope_holds(self.0, location.0))
            && (line == 0
                || llvm!(LLVMDIVariableGetLine(self.0)) <= line
                || llvm!(bridge_variable_is_parameter(self.0)))
    }

    pub fn ty(self) -> Option<SourceType> {
        non_null(llvm!(bridge_type_within(self.0))).map(SourceType)
    }

    pub fn type_name(self) -> String {
        spell_type(llvm!(bridge_type_within(self.0)))
    }
}

impl SourceType {
    /// The name of a struct or class, with its template arguments and without its scope.
    pub fn class_name(self) -> Option<String> {
        // These are DWARF's tags.
        matches!(llvm!(LLVMGetDINodeTag(self.0)), 0x02 | 0x13).then(|| self.own_name())
    }

    /// The type behind all typedefs, qualifiers, pointers and arrays.
    pub fn innermost(self) -> SourceType {
        crate::list(Some(self.0), |outer| non_null(llvm!(bridge_type_within(outer))))
            .last()
            .map_or(self, SourceType)
    }

    /// Whether it has neither fields, nor bases, nor methods.
    pub fn is_bare(self) -> bool {
        llvm!(bridge_type_element_count(self.0)) == 0
    }

    pub(crate) fn own_name(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMDITypeGetName(self.0, &mut length));
        // SAFETY: a string in metadata lasts as long as its context.
        String::from_utf8_lossy(unsafe { lent_bytes(start, length) }).into_owned()
    }
}

fn spell_type(ty: LLVMMetadataRef) -> String {
    let Some(ty) = non_null(ty) else { return "void".into() };
    let name = SourceType(ty).own_name();
    let inner = || spell_type(llvm!(bridge_type_within(ty)));
    // These are DWARF's tags.
    match llvm!(LLVMGetDINodeTag(ty)) {
        _ if !name.is_empty() => name,
        0x01 => inner() + &spell_dimensions(ty),
        0x0F => inner() + " *",
        0x10 => inner() + " &",
        0x42 => inner() + " &&",
        0x26 => inner() + " const",
        0x35 => inner() + " volatile",
        0x15 => "(function)".into(),
        _ => "(unnamed)".into(),
    }
}

fn spell_dimensions(array: LLVMMetadataRef) -> String {
    let spell = |dimension| {
        let mut length = 0;
        let exists = llvm!(bridge_array_length(array, dimension, &mut length));
        exists.then(|| if length > 0 { format!("[{length}]") } else { "[]".into() })
    };
    (0..).map_while(spell).collect()
}

impl Function {
    pub fn position(self) -> Option<Position> {
        let subprogram = non_null(llvm!(LLVMGetSubprogram(self.raw())))?;
        position(llvm!(LLVMDIScopeGetFile(subprogram)), llvm!(LLVMDISubprogramGetLine(subprogram)), 0)
    }

    /// `None` if debug information does not say, and `Some(None)` for void.
    pub fn source_result_type(self) -> Option<Option<SourceType>> {
        let mut ty = std::ptr::null_mut();
        llvm!(bridge_result_type(self.raw(), &mut ty)).then(|| non_null(ty).map(SourceType))
    }

    /// The variables that its debug information keeps, whether or not they have a place.
    pub fn retained_variables(self) -> impl Iterator<Item = Variable> {
        // The count is read each time, since a pass may shorten the list between two steps.
        non_null(llvm!(bridge_full_subprogram(self.raw()))).into_iter().flat_map(|subprogram| {
            (0..)
                .take_while(move |&index| index < llvm!(bridge_retained_count(subprogram)))
                .filter_map(move |index| non_null(llvm!(bridge_retained_variable(subprogram, index))))
                .map(Variable)
        })
    }

    pub fn demangled_name(self) -> String {
        demangle(&self.name())
    }

    /// Its demangled name with no scope, template arguments or parameters.
    pub fn short_name(self) -> String {
        let name = message(llvm!(bridge_base_name(self.raw())));
        if name.is_empty() { self.demangled_name() } else { name }
    }
}

impl Type {
    /// As in textual IR, but a struct goes by its name alone.
    pub fn name(self) -> String {
        let text = message(llvm!(LLVMPrintTypeToString(self.0)));
        let Some((name, _)) = text.strip_prefix('%').and_then(|text| text.split_once(" = type")) else {
            return text;
        };
        let name = name.trim_matches('"');
        let name =
            ["struct.", "class.", "union."].iter().find_map(|key| name.strip_prefix(key)).unwrap_or(name);
        name.rsplit_once('.')
            .filter(|(_, suffix)| suffix.parse::<u32>().is_ok())
            .map_or(name, |(name, _)| name)
            .into()
    }
}
