//! The library's entry points.

pub mod failure;
pub mod standalone;
