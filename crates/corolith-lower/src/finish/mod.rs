//! The last stage, which leaves plain IR.

pub mod cache;
mod claims;
pub mod cleanup;
pub mod helpers;
mod idle;
mod nests;
mod retire;
mod trampoline;
