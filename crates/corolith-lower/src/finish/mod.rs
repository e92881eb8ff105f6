//! The last stage, which leaves plain IR.

mod cache;
mod claims;
pub mod cleanup;
mod idle;
mod nests;
