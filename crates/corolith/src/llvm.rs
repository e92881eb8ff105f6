//! The LLVM that this build is for, and every name that follows from its version.

pub use corolith_version::MAJOR;

pub const CXX: &str = concat!("clang++-", env!("LLVM_MAJOR"));
pub const CC: &str = concat!("clang-", env!("LLVM_MAJOR"));
pub const LIBRARY: &str = concat!("libLLVM.so.", env!("LLVM_MAJOR"), ".", env!("LLVM_MINOR"));
/// Where [`LIBRARY`] was at build time, which the loader may not search.
pub const LIBRARY_DIRECTORY: &str = env!("LLVM_LIBDIR");

/// Such a clang knows a plugin's options only if `-fplugin=` loads it early.
pub const READS_OPTIONS_BEFORE_PASS_PLUGINS: bool = corolith_version::PARSES_OPTIONS_FIRST;

/// The names of Debian's packages.
pub const CLANG_PACKAGE: &str = CC;
pub const LINKER_PACKAGE: &str = concat!("lld-", env!("LLVM_MAJOR"));
pub const LIBRARY_PACKAGE: &str = concat!("libllvm", env!("LLVM_MAJOR"));
