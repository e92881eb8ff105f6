//! What it takes to follow a call from one module into another.

use crate::Location;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A module's functions, and those of its calls that may reach a coroutine unnoticed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// Those that it defines, or takes the address of.
    pub functions: Vec<Function>,
    pub opaque_calls: BTreeSet<OpaqueCall>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub symbol: String,
    /// The symbol, demangled.
    pub name: String,
    pub linkage: Linkage,
    pub is_address_taken: bool,
    /// A call through a pointer can reach it only if their signatures are equal.
    pub signature: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Linkage {
    /// No other module can name it.
    Local,
    /// Other modules that use it have their own copies.
    Inline,
    /// Other modules may use this definition.
    Global,
    /// The module does not define it.
    Absent,
}

/// A call through a pointer, of another module's function, of a function that may return a coroutine which it
/// has made, or of a coroutine whose calls are not followed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OpaqueCall {
    pub location: Option<Location>,
    /// The callee's symbol, or `None` for a call through a pointer.
    pub symbol: Option<String>,
    /// The same, demangled.
    pub callee: Option<String>,
    /// As in [`crate::Call`].
    pub caller: String,
    /// As in [`crate::Call`].
    pub inlined_from: BTreeSet<String>,
    /// As in [`Function`].
    pub signature: String,
    /// As in [`crate::Coroutine`].
    pub result_class: Option<String>,
    /// Whether the result looks like a coroutine's.
    pub may_be_coroutine: bool,
}
