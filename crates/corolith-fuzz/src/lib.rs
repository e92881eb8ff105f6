//! Searches for miscompiles with random coroutine programs, in C++20 or LLVM IR.
//!
//! A seed becomes a syntax tree. The oracle interprets the tree on several inputs, throws away the
//! runs that have undefined behaviour or leak, and records the events of the others. The tree is
//! then printed, compiled and run, and must produce the same events. Nothing here shares
//! code with the lowering. A program in C++ can also be held to the memory that it takes with stock clang.

#![forbid(unsafe_code)]

mod campaign;
mod case;
mod compiler;
mod cpp;
pub mod csmith;
mod ir;
pub mod mutate;
mod recipe;
mod resources;
mod shrink;
mod source;
mod style;

pub use campaign::{Campaign, Finding, Tally};
pub use case::{Case, Run};
pub use compiler::{Compiler, Failure, Symptom};
pub use recipe::{Abi, Feature, Profile, Recipe};
pub use resources::Verdicts;
pub use shrink::shrink;
pub use source::{IR_RUNTIME, translation_unit};
