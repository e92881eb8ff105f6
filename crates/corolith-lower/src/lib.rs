//! Lowers LLVM coroutines.
//!
//! [`passes`] holds the stages as passes for LLVM's pass manager, and [`lower`] runs them on a
//! module that is given as text or bitcode.

mod abi;
mod addresses;
mod allocator;
mod awaits;
mod cleanup;
mod diagnostics;
mod effects;
mod elide;
mod emit;
mod fuse;
mod graph;
mod idle;
mod intrinsic;
mod marker;
mod normalize;
pub mod options;
pub mod passes;
mod paths;
mod prepare;
mod read;
mod recursion;
mod registration;
mod shape;
mod split;
mod standalone;
mod thread_identity;
mod twins;
mod validate;

pub use standalone::{Format, lower};

/// Maps and sets that iterate in insertion order, so that output never depends on addresses.
type Map<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
type Set<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;
