//! Why the calls of one module allocate, kept until inlining is over.
//!
//! It is kept beside the IR and not in it, so that asking why cannot change the code.

use crate::{Map, Set};
use corolith_report::{Location, Note};

/// A call of a coroutine: its place in the source, and then that of each call which it was inlined through. The list is
/// empty if there is no debug information.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SourceCall {
    pub callee: String,
    pub places: Vec<Option<Location>>,
}

#[derive(Clone)]
pub struct Finding {
    pub reason: &'static str,
    pub notes: Vec<Note>,
    pub advice: Option<&'static str>,
    /// Whether more is to be learned in a function that has inlined the caller.
    pub is_provisional: bool,
}

#[derive(Default)]
pub struct Findings {
    /// For each call, by the symbol of the function in which it was judged.
    pub refusals: Map<SourceCall, Map<String, Finding>>,
    /// The calls whose frames are embedded and of whose code nothing has been said, with the symbols of their callers.
    pub unfused: Vec<(SourceCall, String)>,
    /// The remarks that have been made, with their callers and reasons.
    pub said: Set<(SourceCall, String, &'static str)>,
}
