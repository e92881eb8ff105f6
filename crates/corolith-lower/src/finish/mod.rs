//! The last stage, which leaves plain IR.

pub mod cleanup;
mod idle;
