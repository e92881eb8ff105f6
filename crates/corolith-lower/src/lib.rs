//! Lowers LLVM coroutines.
//!
//! [`passes`] holds the stages as passes for LLVM's pass manager, and [`lower`] runs them on a
//! module that is given as text or bitcode.

mod abi;
mod addresses;
mod allocator;
mod awaits;
mod cleanup;
mod collections;
mod describe;
mod diagnostics;
mod effects;
mod elide;
mod emit;
pub mod findings;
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

use collections::{Map, Set};
