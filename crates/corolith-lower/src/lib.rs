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
//! [`passes`] holds the stages as passes for LLVM's pass manager.

mod abi;
mod addresses;
mod allocator;
mod awaits;
mod bugs;
mod cleanup;
mod collections;
mod deferral;
mod describe;
mod diagnostics;
mod dialect;
mod effects;
mod elide;
mod emit;
mod failure;
pub mod findings;
mod frame_facts;
mod fuse;
mod graph;
mod hidden;
mod idle;
mod intrinsic;
mod level;
mod marker;
mod normalize;
mod numbered_addresses;
mod old_facts;
pub mod options;
mod outline;
pub mod passes;
mod paths;
mod pending_destructors;
mod prepare;
mod read;
mod registration;
mod report_file;
mod result_class;
mod runtime;
mod shape;
mod split;
mod standalone;
mod thread_identity;
mod thread_locals;
mod twins;
mod validate;

pub use corolith_llvm::{LLVMModuleRef, LLVMTargetMachineRef};
pub use corolith_report::{self as report, Report};
pub use failure::Failure;
pub use level::Level;
pub use options::{OptionError, Options};
pub use standalone::{Format, Lowered, lower, lower_module};

use collections::{Map, Set};
