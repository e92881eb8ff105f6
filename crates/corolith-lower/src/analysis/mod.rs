//! Questions about code. Nothing here changes the module.

pub mod budget;
pub mod circle;
pub mod code_size;
pub mod constants;
pub mod custody;
pub mod effects;
pub mod footprint;
pub mod frames;
pub mod heat;
pub mod lifetime;
pub mod links;
pub mod own_frame;
pub mod paths;
pub mod pointers;
pub mod reuse;
pub mod short_circuit;
pub mod sleeps;
pub mod stack;
pub mod stored;
pub mod tail_calls;
pub mod ways;
