//! Text on its way to and from C.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};

/// Owns C strings, each of which stays where it is until this is dropped.
#[derive(Default)]
pub struct Strings(Vec<CString>);

impl Strings {
    /// LLVM allows a NUL in a name, and spells it `\00`.
    pub fn keep(&mut self, text: &str) -> *const c_char {
        self.0.push(CString::new(text.replace('\0', "\\00")).expect("no NUL is left"));
        self.0[self.0.len() - 1].as_ptr()
    }

    pub fn keep_or_null(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(std::ptr::null(), |text| self.keep(text))
    }
}

/// # Safety
///
/// `text` is null, or a C string that outlives the result.
pub unsafe fn read<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller promises it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}
