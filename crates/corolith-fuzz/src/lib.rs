//! Searches for miscompiles with random C++20 coroutine programs.
//!
//! A seed becomes a syntax tree. The oracle interprets the tree on several inputs, throws away the
//! runs that have undefined behaviour or leak, and records the events of the others. The tree is
//! then printed as C++, compiled and run, and must produce the same events. Nothing here shares
//! code with the lowering.

#![forbid(unsafe_code)]

mod campaign;
mod case;
mod compiler;
mod design;
mod generate;
mod oracle;
mod print;
mod profile;
mod shrink;
mod syntax;

pub use campaign::{Campaign, Finding};
pub use case::{Case, Run};
pub use compiler::{Compiler, Failure, Symptom};
pub use print::translation_unit;
pub use profile::{Feature, Profile, Recipe};
pub use shrink::shrink;
