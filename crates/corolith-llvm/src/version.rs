//! Which LLVM this build is for, and what that means for loading it. `corolith-lower` has the
//! differences in IR.

use crate::PassBuilder;
use std::ffi::{CStr, c_char, c_void};

/// The major version of the LLVM whose headers the bridge was compiled against.
pub const MAJOR: u32 = match u32::from_str_radix(env!("LLVM_MAJOR"), 10) {
    Ok(major) => major,
    Err(_) => panic!("the build script gives a number"),
};

/// Whether clang reads `-mllvm` before it asks a pass plugin for its [`PluginInfo`].
pub const PARSES_OPTIONS_FIRST: bool = MAJOR == 21;

/// Checks the LLVM in this process. If it is another, nothing else in this crate may be called.
pub fn check() -> Result<(), String> {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    llvm!(llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch));
    if major == MAJOR {
        return Ok(());
    }
    Err(format!(
        "this Corolith was built for LLVM {MAJOR}, but was loaded into LLVM {major}.{minor}.{patch}. \
         Use clang {MAJOR} and its tools, or build Corolith with LLVM_CONFIG set to the llvm-config of \
         the LLVM that you use, which must be {}.",
        env!("LLVM_SUPPORTED")
    ))
}

/// `llvm::PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(PassBuilder),
    /// LLVM 21 leaves no room for it.
    before_code_generation: [Option<std::ptr::NonNull<c_void>>; (MAJOR >= 22) as usize],
}

impl PluginInfo {
    pub fn new(name: &'static CStr, version: &'static CStr, register: extern "C" fn(PassBuilder)) -> Self {
        PluginInfo {
            api_version: if MAJOR >= 22 { 2 } else { 1 },
            name: name.as_ptr(),
            version: version.as_ptr(),
            register,
            before_code_generation: std::array::from_fn(|_| None),
        }
    }
}
