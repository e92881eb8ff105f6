//! Questions about code. Nothing here changes the module.

pub mod effects;
pub mod footprint;
pub mod frames;
pub mod lifetime;
pub mod paths;
pub mod pointers;
