//! A typed view of LLVM IR, and a bridge to the utilities that LLVM's C API lacks.
//!
//! The types are copyable handles to objects that LLVM owns. They can be had only from a running pass, an
//! [`Optimizer`] or an [`OwnedModule`].
//!
//! # Safety
//!
//! **This crate is not sound.** Its methods are not marked `unsafe`, yet a caller that breaks one of the rules
//! below causes undefined behaviour. Any pass may erase any value, so no lifetime can say how long a handle
//! is good. Debug builds catch most breaches instead.
//!
//! ## What holds in every build
//!
//! - No method lends LLVM's memory. Names and texts are copied, or compared in place.
//! - No handle can leave its thread.
//! - A method panics if it is given the wrong kind of instruction, type, attribute or debug record, or an index
//!   that is out of range. So it does for a value of the wrong type, except as the table says.
//!
//! ## What the caller must see to
//!
//! | Rule | A debug build |
//! |---|---|
//! | A value, instruction, block or function is not used once it is erased, be it by LLVM | Panics |
//! | Nor is it, or its [`Module`], used once its pass or owner has ended, or a [`Host`] after its pass | Panics |
//! | The place of a [`Builder`] stays in its block, and what an [`SsaUpdater`] was given stays | Panics |
//! | A new operand, the operands to fold and the arguments of a call have the right types | Panics |
//! | Deleted blocks and promoted allocas are distinct, and nothing that stays names a deleted block | Panics |
//! | An analysis is asked only about its own function, and a phi has the edge that it is to forget | Panics |
//! | Each block has a terminator when LLVM analyses, copies or transforms its function | Panics |
//! | The function is valid IR in other respects too, as far as that utility looks | Does not check |
//! | A [`Record`] is not used once LLVM may have dropped it | Does not check |
//! | A [`Type`], debug information and what builds or copies it do not outlive their context | Does not check |
//! | Handles of different contexts are not mixed | Does not check |
//! | A function does not change under its [`IntegerRanges`] or the host's cached analyses | Does not check |
//! | A pass keeps to what its [`Hook`] lets it change, and to the call graph's rules in [`Host`] | Does not check |
//! | A [`PassBuilder`] is used only in the call that got it, and a [`Setting`] is registered by one thread at a time | Does not check |
//!
//! In a release build a handle is a bare address, and none of these rules is checked.
//!
//! A stale handle may be compared and hashed. That goes by address in every build, and LLVM reuses addresses,
//! so it may equal the handle of a newer value. A map must lose an erased key before it is asked about those.

/// Calls into LLVM.
macro_rules! llvm {
    ($call:expr) => {{
        // SAFETY: the arguments are handles of the kinds that the callee takes, or point into borrowed data
        // that outlives the call. That the handles are live rests on the rules in the crate's documentation.
        unsafe { $call }
    }};
}

mod access_group;
mod attributes;
mod bridge;
mod builder;
mod call;
mod complaints;
mod debug;
mod debug_types;
mod demangle;
mod function;
mod handle;
mod instruction;
mod module;
mod name;
mod optimizer;
mod owned;
mod passes;
mod profile;
mod setting;
mod source;
mod transform;
mod types;
mod value;
pub mod version;
#[cfg(debug_assertions)]
mod watch;

pub use access_group::AccessGroup;
pub use attributes::Attributes;
pub use builder::Builder;
pub use call::{ArgumentEffects, Call, Convention};
pub use complaints::Complaint;
pub use debug::{Copier, Location, Piece, Record};
pub use debug_types::{DebugBuilder, Member, SourceType};
pub use demangle::demangle;
pub use function::{Block, Function};
pub use instruction::{Instruction, Opcode, Predicate};
pub use llvm_sys::prelude::LLVMModuleRef;
pub use llvm_sys::target_machine::LLVMTargetMachineRef;
pub use module::Module;
pub use name::Name;
pub use optimizer::Optimizer;
pub use owned::OwnedModule;
pub use passes::{Hook, Host, Pass, PassBuilder, Remark, RemarkKind};
pub use profile::ProfileSummary;
pub use setting::Setting;
pub use source::Variable;
pub use transform::{Dominators, IntegerRanges, SsaUpdater};
pub use types::Type;
pub use value::{Use, Value};

/// The empty name, for values that need none.
const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

/// Walks one of LLVM's linked lists. Each successor is read early, so the current item may be erased.
fn list<T: Copy>(first: Option<T>, next: impl Fn(T) -> Option<T>) -> impl Iterator<Item = T> {
    std::iter::successors(first, move |&item| next(item))
}

fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

/// Takes over a message that LLVM allocated.
fn message(text: *mut std::ffi::c_char) -> String {
    let Some(text) = non_null(text) else { return String::new() };
    let owned = llvm!(std::ffi::CStr::from_ptr(text)).to_string_lossy().trim().to_owned();
    llvm!(llvm_sys::core::LLVMDisposeMessage(text));
    owned
}

/// Text that LLVM lends. Its pointer may be null if it is empty.
///
/// # Safety
///
/// `start` leads to `length` bytes, which stay as they are for `'a`.
unsafe fn lent_bytes<'a>(start: *const std::ffi::c_char, length: usize) -> &'a [u8] {
    // SAFETY: the caller promises it.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}
