//! The shared library: LLVM's plugin entry point, and the C API of `include/corolith.h`.

mod c_lower;
mod c_options;
mod c_report;
mod c_strings;

use corolith_llvm::PassBuilder;
use corolith_lower::{options, passes};
use std::ffi::{c_char, c_void};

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
