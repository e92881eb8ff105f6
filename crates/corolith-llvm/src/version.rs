//! Being loaded into a host: whether its LLVM is the one that this build is for, and what it expects of a plugin.

use crate::PassBuilder;
use corolith_version::{HAS_CODE_GENERATION_HOOK, MAJOR, SUPPORTED};
use std::ffi::{CStr, CString, c_char, c_void};

pub use corolith_version::PARSES_OPTIONS_FIRST;

/// The symbols of LLVM that the loader leaves null if they are missing, one on each line.
const WEAK_IMPORTS: &str = include_str!(concat!(env!("OUT_DIR"), "/weak-imports"));

/// Checks the LLVM in this process. If it is another, nothing else in this crate may be called.
pub fn check() -> Result<(), String> {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    llvm!(llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch));
    let rebuild = "build Corolith with LLVM_CONFIG set to the llvm-config of the LLVM that you use";
    if major.to_string() != MAJOR {
        return Err(format!(
            "this Corolith was built for LLVM {MAJOR}, but was loaded into LLVM {major}.{minor}.{patch}. \
             Use clang {MAJOR} and its tools, or {rebuild}, which must be {SUPPORTED}."
        ));
    }
    match WEAK_IMPORTS.lines().find(|symbol| !is_defined(symbol)) {
        Some(symbol) => Err(format!(
            "this LLVM {major}.{minor}.{patch} lacks the symbol {symbol}, so it is configured unlike the one that \
             Corolith was built for. Use that one, or {rebuild}."
        )),
        None => Ok(()),
    }
}

fn is_defined(symbol: &str) -> bool {
    let symbol = CString::new(symbol).expect("a symbol holds no NUL");
    // SAFETY: the name is a C string, and the address is not used.
    !unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) }.is_null()
}

/// `llvm::PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(PassBuilder),
    /// An older LLVM leaves no room for it.
    before_code_generation: [Option<std::ptr::NonNull<c_void>>; HAS_CODE_GENERATION_HOOK as usize],
}

impl PluginInfo {
    pub fn new(name: &'static CStr, version: &'static CStr, register: extern "C" fn(PassBuilder)) -> Self {
        PluginInfo {
            api_version: if HAS_CODE_GENERATION_HOOK { 2 } else { 1 },
            name: name.as_ptr(),
            version: version.as_ptr(),
            register,
            before_code_generation: std::array::from_fn(|_| None),
        }
    }
}
