use crate::bridge::*;
use crate::{Type, Value, lent_bytes, non_null};
use corolith_version::HAS_CAPTURES;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

/// The attributes of a function or a call site, or of its result or one parameter. They are
/// named as in textual IR; a name that LLVM does not know is a string attribute.
#[derive(Clone, Copy)]
pub struct Attributes {
    holder: Value,
    index: u32,
}

/// What says whether a pointer is captured. Its name and its form depend on the version of LLVM.
const CAPTURES: &str = if HAS_CAPTURES { "captures" } else { "nocapture" };

fn kind(name: &str) -> Option<u32> {
    Some(llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))).filter(|&kind| kind != 0)
}

fn number_kind(name: &str) -> u32 {
    let kind = kind(name).filter(|&kind| llvm!(bridge_is_number_attribute(kind)));
    kind.unwrap_or_else(|| panic!("the attribute {name} holds no number"))
}

impl Attributes {
    pub(crate) fn of(holder: Value, index: u32) -> Self {
        Attributes { holder, index }
    }

    fn on_function(self) -> bool {
        self.holder.as_function().is_some()
    }

    fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(self.holder.ty().0))
    }

    fn get(self, name: &str) -> Option<LLVMAttributeRef> {
        let (holder, text, length) = (self.holder.raw(), name.as_ptr().cast(), name.len() as u32);
        non_null(match (kind(name), self.on_function()) {
            (Some(kind), true) => llvm!(LLVMGetEnumAttributeAtIndex(holder, self.index, kind)),
            (Some(kind), false) => llvm!(LLVMGetCallSiteEnumAttribute(holder, self.index, kind)),
            (None, true) => llvm!(LLVMGetStringAttributeAtIndex(holder, self.index, text, length)),
            (None, false) => llvm!(LLVMGetCallSiteStringAttribute(holder, self.index, text, length)),
        })
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The value of an attribute such as `align`.
    pub fn number(self, name: &str) -> Option<u64> {
        number_kind(name);
        self.get(name).map(|attribute| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    /// The value of an attribute such as `byval`.
    pub fn ty(self, name: &str) -> Option<Type> {
        let holds_type = kind(name).is_some_and(|kind| llvm!(bridge_is_type_attribute(kind)));
        assert!(holds_type, "the attribute {name} holds no type");
        self.get(name).map(|attribute| Type(llvm!(LLVMGetTypeAttributeValue(attribute))))
    }

    /// The value of a string attribute.
    pub fn text(self, name: &str) -> Option<String> {
        let (attribute, mut length) = (self.get(name)?, 0);
        assert!(llvm!(LLVMIsStringAttribute(attribute)) != 0, "the attribute {name} holds no text");
        let start = llvm!(LLVMGetStringAttributeValue(attribute, &mut length));
        // SAFETY: an attribute never changes, and lasts as long as its context.
        Some(String::from_utf8_lossy(unsafe { lent_bytes(start, length as usize) }).into_owned())
    }

    /// Adds one that has no value.
    pub fn add(self, name: &str) {
        let Some(kind) = kind(name) else {
            // One of LLVM's own that this version lacks would be added as a string, and mean nothing.
            assert!(name.contains(['-', '.']), "this LLVM has no attribute {name}");
            return self.set_text(name, "");
        };
        assert!(llvm!(bridge_is_flag_attribute(kind)), "the attribute {name} needs a value");
        self.attach(llvm!(LLVMCreateEnumAttribute(self.context(), kind, 0)));
    }

    pub fn set_number(self, name: &str, value: u64) {
        assert!(
            !matches!(name, "align" | "alignstack") || value.is_power_of_two(),
            "{value} is no alignment"
        );
        self.attach(llvm!(LLVMCreateEnumAttribute(self.context(), number_kind(name), value)));
    }

    /// Whether both lack the attribute, or have it with the same value.
    pub fn agree_on(self, other: Attributes, name: &str) -> bool {
        self.get(name) == other.get(name)
    }

    /// Adds all that `other` has, which is a function's or one of its result's or parameters'.
    pub fn add_all(self, other: Attributes) {
        assert!(other.on_function());
        let count = llvm!(LLVMGetAttributeCountAtIndex(other.holder.raw(), other.index));
        let mut all = vec![std::ptr::null_mut(); count as usize];
        llvm!(LLVMGetAttributesAtIndex(other.holder.raw(), other.index, all.as_mut_ptr()));
        all.into_iter().for_each(|attribute| self.attach(attribute));
    }

    /// Takes those of `names` that `other` has.
    pub fn copy(self, other: Attributes, names: &[&str]) {
        for name in names {
            other.get(name).inspect(|&attribute| self.attach(attribute));
        }
    }

    pub fn set_text(self, name: &str, value: &str) {
        let (name_length, value_length) = (name.len() as u32, value.len() as u32);
        let (name, value) = (name.as_ptr().cast(), value.as_ptr().cast());
        self.attach(llvm!(LLVMCreateStringAttribute(self.context(), name, name_length, value, value_length)));
    }

    /// Declares that only what the arguments point to is read or written.
    pub fn restrict_to_argument_memory(self) {
        self.set_number("memory", 0b11);
    }

    /// Declares that nothing is written, and only what the arguments point to is read.
    pub fn restrict_to_reading_arguments(self) {
        self.set_number("memory", 0b01);
    }

    /// Declares that only memory which the module cannot name is read or written.
    pub fn restrict_to_hidden_memory(self) {
        self.set_number("memory", 0b11 << 2);
    }

    /// Whether a pointer is declared not to be captured in any way.
    pub fn is_uncaptured(self) -> bool {
        if HAS_CAPTURES { self.number(CAPTURES) == Some(0) } else { self.has(CAPTURES) }
    }

    pub fn set_uncaptured(self) {
        if HAS_CAPTURES { self.set_number(CAPTURES, 0) } else { self.add(CAPTURES) }
    }

    /// Withdraws any limit on how a pointer is captured.
    pub fn allow_capture(self) {
        self.remove(CAPTURES);
    }

    fn attach(self, attribute: LLVMAttributeRef) {
        match self.on_function() {
            true => llvm!(LLVMAddAttributeAtIndex(self.holder.raw(), self.index, attribute)),
            false => llvm!(LLVMAddCallSiteAttribute(self.holder.raw(), self.index, attribute)),
        }
    }

    pub fn remove(self, name: &str) {
        let (holder, text, length) = (self.holder.raw(), name.as_ptr().cast(), name.len() as u32);
        match (kind(name), self.on_function()) {
            (Some(kind), true) => llvm!(LLVMRemoveEnumAttributeAtIndex(holder, self.index, kind)),
            (Some(kind), false) => llvm!(LLVMRemoveCallSiteEnumAttribute(holder, self.index, kind)),
            (None, true) => llvm!(LLVMRemoveStringAttributeAtIndex(holder, self.index, text, length)),
            (None, false) => llvm!(LLVMRemoveCallSiteStringAttribute(holder, self.index, text, length)),
        }
    }
}
