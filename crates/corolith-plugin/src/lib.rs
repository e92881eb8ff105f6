//! The shared library: LLVM's plugin entry point, and the C function that the command calls.

use corolith_llvm::PassBuilder;
use corolith_lower::{Format, options, passes};
use std::ffi::{CStr, c_char, c_int, c_void};

/// `llvm::PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(PassBuilder),
    before_code_generation: *const c_void,
}

#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    extern "C" fn register(builder: PassBuilder) {
        passes::HOOKED.iter().chain(&passes::NAMED).for_each(|pass| builder.register(pass));
    }
    options::register();
    PluginInfo {
        api_version: 2,
        name: c"Corolith".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        before_code_generation: std::ptr::null(),
    }
}

const OUTPUT: c_int = 0;
const DIAGNOSTIC: c_int = 1;

/// Lowers the module in `input` at `level`, one of `0123sz`, and tells whether that succeeded.
/// `sink` gets the result on stream 0, or each diagnostic on stream 1.
///
/// # Safety
///
/// `input` is not null and points to `input_len` bytes, and `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn corolith_lower(
    input: *const u8,
    input_len: usize,
    name: *const c_char,
    level: c_char,
    bitcode: bool,
    sink: extern "C" fn(user: *mut c_void, stream: c_int, bytes: *const u8, len: usize),
    user: *mut c_void,
) -> bool {
    // SAFETY: the caller promises both.
    let (input, name) = unsafe { (std::slice::from_raw_parts(input, input_len), CStr::from_ptr(name)) };
    let format = if bitcode { Format::Bitcode } else { Format::Text };
    let outcome = corolith_lower::lower(input, name, level as u8, format);
    match &outcome {
        Ok(output) => sink(user, OUTPUT, output.as_ptr(), output.len()),
        Err(errors) => errors.iter().for_each(|error| sink(user, DIAGNOSTIC, error.as_ptr(), error.len())),
    }
    outcome.is_ok()
}
