//! A typed view of LLVM IR, and a bridge to the utilities that LLVM's C API lacks.
//!
//! The types are copyable handles to objects that LLVM owns. They can be had only from a running
//! pass or an [`OwnedModule`], and each method takes the kinds of object that LLVM requires. What
//! the types cannot express is LLVM's own rule: a handle must not be used after its object is erased.

/// Calls into LLVM.
macro_rules! llvm {
    ($call:expr) => {{
        // SAFETY: the arguments are handles of the kinds that the callee takes, live by the rule in
        // the crate's documentation, or point into borrowed data that outlives the call.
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
mod function;
mod handle;
mod instruction;
mod module;
mod name;
mod optimizer;
mod owned;
mod passes;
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
pub use function::{Block, Function};
pub use instruction::{Instruction, Opcode, Predicate};
pub use llvm_sys::prelude::LLVMModuleRef;
pub use llvm_sys::target_machine::LLVMTargetMachineRef;
pub use module::Module;
pub use name::Name;
pub use optimizer::Optimizer;
pub use owned::OwnedModule;
pub use passes::{Hook, Host, Pass, PassBuilder, Remark, RemarkKind};
pub use setting::Setting;
pub use source::{Variable, demangle};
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
