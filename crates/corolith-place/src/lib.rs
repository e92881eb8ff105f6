//! Decides where the frames of the coroutines that a function calls live, and whose code is fused into it.
//! It knows nothing of LLVM: a `P` is any name for a point in the function.
//!
//! [`place`] gives each child of a [`Creator`] a home, and [`fuse`] chooses among the [`Runs`] of the children
//! that are embedded. [`check_placement`] and [`check_fusion`] verify the results, and share no code with them.

#![forbid(unsafe_code)]

mod checker;
mod fusion;
mod homes;
mod life;
mod model;
mod verdict;

pub use checker::{Fault, check_fusion, check_placement};
pub use fusion::fuse;
pub use homes::{place, prove};
pub use life::{Span, span};
pub use model::*;
pub use verdict::*;
