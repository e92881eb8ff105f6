//! Links LLVM's shared library into a program that uses `corolith-lower`. Name it once:
//!
//! ```
//! use corolith_link as _;
//! ```
//!
//! It is a crate and not a feature because Cargo gives all packages of one build the same features, and
//! the plugin must go on taking LLVM from its host.
