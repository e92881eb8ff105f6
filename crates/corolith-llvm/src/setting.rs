//! Options on LLVM's command line, which clang takes as `-mllvm -NAME=VALUE`.

use crate::bridge::*;
use crate::lent_bytes;
use std::ffi::{CStr, c_void};

pub struct Setting {
    pub name: String,
    pub help: String,
    /// Whether it may stand without `=VALUE`. Its value is then empty.
    pub is_flag: bool,
    pub accept: Box<Accept>,
}

/// Says what is wrong with a value that the command line gives. It must not panic.
type Accept = dyn Fn(&str) -> Result<(), String> + Sync;

impl Setting {
    /// Adds the option for good. It does nothing if another copy of this library has added it.
    pub fn register(self) {
        let setting: &Setting = Box::leak(Box::new(self));
        let (name, help) = (Text::of(&setting.name), Text::of(&setting.help));
        llvm!(bridge_option(name, help, setting.is_flag, std::ptr::from_ref(setting).cast(), receive));
    }

    /// The last value that the command line has given to the setting `name`.
    pub fn value(name: &str) -> Option<String> {
        let value = llvm!(bridge_option_value(Text::of(name)));
        // SAFETY: it is a C string that the option owns, and options are never freed.
        (!value.is_null()).then(|| unsafe { CStr::from_ptr(value) }.to_string_lossy().into_owned())
    }
}

extern "C" fn receive(setting: *const c_void, option: Object, value: *const u8, length: usize) -> bool {
    // SAFETY: this is the setting that `register` leaked.
    let setting = unsafe { &*setting.cast::<Setting>() };
    // SAFETY: the parser passes a `StringRef` that outlives this call.
    let value = unsafe { lent_bytes(value.cast(), length) };
    let outcome = (setting.accept)(&String::from_utf8_lossy(value));
    outcome.inspect_err(|error| llvm!(bridge_option_error(option, Text::of(error)))).is_err()
}
