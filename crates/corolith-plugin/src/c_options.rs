//! The C API's options. `include/corolith.h` documents each function, and what it asks of its caller.

use crate::c_strings::{self, Strings};
use corolith_lower::Options;
use corolith_lower::options::DEFINITIONS;
use std::ffi::c_char;
use std::sync::LazyLock;

/// `corolith_option`.
#[repr(C)]
struct OptionView {
    name: *const c_char,
    default_value: *const c_char,
    help: *const c_char,
}

struct Catalogue {
    views: Vec<OptionView>,
    _strings: Strings,
}

// SAFETY: its pointers are to its own strings, and nothing changes them.
unsafe impl Sync for Catalogue {}
// SAFETY: as above; no part of it belongs to a thread.
unsafe impl Send for Catalogue {}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut strings = Strings::default();
    let views = DEFINITIONS.iter().map(|definition| OptionView {
        name: strings.keep(definition.name),
        default_value: strings.keep(definition.default),
        help: strings.keep(definition.help),
    });
    Catalogue { views: views.collect(), _strings: strings }
});

#[unsafe(no_mangle)]
extern "C" fn corolith_option_at(index: usize) -> Option<&'static OptionView> {
    CATALOGUE.views.get(index)
}

/// `corolith_options`.
#[derive(Default)]
pub struct OptionsHandle {
    options: Options,
    last_error: Strings,
}

impl OptionsHandle {
    pub fn or_default(handle: Option<&OptionsHandle>) -> Options {
        handle.map(|handle| handle.options.clone()).unwrap_or_default()
    }
}

#[unsafe(no_mangle)]
extern "C" fn corolith_options_create() -> Box<OptionsHandle> {
    Box::default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn corolith_options_set(
    handle: &mut OptionsHandle,
    name: *const c_char,
    value: *const c_char,
) -> *const c_char {
    // SAFETY: the header asks for C strings.
    let [name, value] = [name, value].map(|text| unsafe { c_strings::read(text) }.unwrap_or_default());
    let error = handle.options.set(&name, &value).err().map(|error| error.to_string());
    handle.last_error = Strings::default();
    handle.last_error.keep_or_null(error.as_deref())
}

#[unsafe(no_mangle)]
extern "C" fn corolith_options_dispose(handle: Option<Box<OptionsHandle>>) {
    drop(handle);
}
