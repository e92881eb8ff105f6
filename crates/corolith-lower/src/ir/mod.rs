//! The vocabulary of the stages: LLVM's intrinsics, Corolith's own markers and tags, and the frame's header.

pub mod allocator;
pub mod debugger;
pub mod dialect;
pub mod graph;
pub mod header;
pub mod intrinsic;
pub mod marker;
pub mod memory;
pub mod runtime;
pub mod tags;
