//! Lowers LLVM coroutines.
//!
//! A front end calls [`lower_module`] on a module that it has built, or [`lower`] on text or bitcode.
//! Both run LLVM's default pipeline with Corolith's stages in it, and give a [`Report`] of every frame or
//! a [`Failure`]. Threads may lower at the same time, each in a context of its own.
//!
//! ```no_run
//! use corolith_link as _;
//! use corolith_lower::{Format, Level, Options};
//!
//! let options = Options { level: Level::O2, ..Options::default() };
//! let lowered = corolith_lower::lower(&std::fs::read("in.ll")?, "in.ll", Format::Bitcode, &options)?;
//! for coroutine in &lowered.report.coroutines {
//!     println!("{} takes {} bytes", coroutine.name, coroutine.size);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate does not link LLVM, since the plugin takes it from its host. `corolith-link` does.
//! [`pipeline`] holds the stages as passes for LLVM's pass manager.

mod analysis;
mod api;
mod collections;
mod context;
mod findings;
mod finish;
mod ir;
mod ledger;
mod limits;
pub mod options;
pub mod pipeline;
mod place;
mod prepare;
pub mod report;
mod split;

pub use api::failure::Failure;
pub use api::standalone::{Format, Lowered, lower, lower_module};
pub use corolith_llvm::{LLVMModuleRef, LLVMTargetMachineRef};
pub use corolith_report::Report;
pub use options::{Level, OptionError, Options};

use collections::{Map, Set};
