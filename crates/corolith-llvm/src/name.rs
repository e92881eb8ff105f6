//! The names of values. LLVM frees one when its value is renamed or erased, so none is ever lent.

use crate::{Value, lent_bytes};
use llvm_sys::core::*;
use std::borrow::Cow;
use std::ops::Deref;

const INLINE: usize = 62;

/// A copy of a name, or of its end. A short one is not on the heap.
#[derive(Clone)]
pub struct Name(Storage);

#[derive(Clone)]
enum Storage {
    Inline { length: u8, bytes: [u8; INLINE] },
    Heap(Box<[u8]>),
}

impl Name {
    fn of(text: &[u8]) -> Name {
        if text.len() > INLINE {
            return Name(Storage::Heap(text.into()));
        }
        let mut bytes = [0; INLINE];
        bytes[..text.len()].copy_from_slice(text);
        Name(Storage::Inline { length: text.len() as u8, bytes })
    }
}

impl Deref for Name {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline { length, bytes } => &bytes[..usize::from(*length)],
            Storage::Heap(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for Name {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Value {
    /// Private, because `read` must leave the IR alone.
    fn read_name<T>(self, read: impl FnOnce(&[u8]) -> T) -> T {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.raw(), &mut length));
        // SAFETY: the name stays until the value is renamed or erased, and no reader below calls LLVM.
        read(unsafe { lent_bytes(start, length) })
    }

    /// A copy for messages, in which bytes that are not UTF-8 are replaced.
    pub fn name(self) -> Cow<'static, str> {
        self.read_name(|name| String::from_utf8_lossy(name).into_owned().into())
    }

    pub fn name_bytes(self) -> Name {
        self.read_name(Name::of)
    }

    /// The rest of a name that begins with `prefix`. Any other is not copied.
    pub fn name_after(self, prefix: &str) -> Option<Name> {
        self.read_name(|name| name.strip_prefix(prefix.as_bytes()).map(Name::of))
    }

    pub fn name_starts_with(self, prefix: &str) -> bool {
        self.read_name(|name| name.starts_with(prefix.as_bytes()))
    }

    pub fn name_is_among(self, names: &[&str]) -> bool {
        self.read_name(|own| names.iter().any(|name| name.as_bytes() == own))
    }

    pub fn set_name(self, name: impl AsRef<[u8]>) {
        let name = name.as_ref();
        assert!(name.is_empty() || !self.ty().is_void(), "a value without a result has no name");
        llvm!(LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()));
    }
}
