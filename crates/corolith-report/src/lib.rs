//! What Corolith says about the coroutines that it lowers. It is plain data, which knows nothing of LLVM.

#![forbid(unsafe_code)]

mod outline;

pub use outline::{Function, Linkage, OpaqueCall, Outline};

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

/// The reason for a slot that speaks of no one use, so that its location is that of the definition.
pub const USED_LATER: &str = "used after a suspend";
/// How the message about a malformed coroutine begins.
pub const CANNOT_LOWER: &str = "cannot lower coroutine";
/// The environment variable that stands for the option `report` in a linker, which takes no plugin's options.
pub const LINK_REPORT_VARIABLE: &str = "COROLITH_LINK_REPORT";

/// Of the files that hold a report. It rises when a field goes or changes its meaning; a field that is added
/// needs a default, since every later release must open what users have stored.
pub const FORMAT_VERSION: u32 = 1;

/// What a file holds: the fields of a report, after the version of their format.
#[derive(Serialize)]
pub struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    report: &'a T,
}

impl<'a, T> Versioned<'a, T> {
    pub fn new(report: &'a T) -> Self {
        Self { version: FORMAT_VERSION, report }
    }
}

/// All that lowering one module has found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub coroutines: Vec<Coroutine>,
    pub calls: Vec<Call>,
    pub diagnostics: Vec<Diagnostic>,
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    /// Whether the frames and calls will be decided only in a ThinLTO link.
    #[serde(default)]
    pub deferred: bool,
    #[serde(default)]
    pub outline: Outline,
}

/// A coroutine that was not lowered, so that its frame is not known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub symbol: String,
    /// The symbol, demangled.
    pub name: String,
    pub location: Option<Location>,
    pub reason: String,
}

/// A coroutine and its frame.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coroutine {
    pub symbol: String,
    /// The symbol, demangled.
    pub name: String,
    pub location: Option<Location>,
    pub abi: Abi,
    #[serde(default)]
    pub allocates: Allocates,
    /// The class that it returns, without scope or template arguments.
    #[serde(default)]
    pub result_class: Option<String>,
    /// The bytes that one instance takes: what it asks of its allocator, buffer or async context.
    pub size: u64,
    pub align: u64,
    /// In the order of their numbers.
    pub suspends: Vec<Suspend>,
    /// By offset. Together they cover every byte, and those that overlap are never live together.
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Abi {
    Switch,
    Retcon,
    RetconOnce,
    Async,
}

/// Whether a call of a coroutine allocates a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Allocates {
    /// Each call in its own module is listed as a [`Call`].
    UnlessElided,
    /// It never suspends, and keeps its frame on its own stack.
    Never,
    /// Its calls are not followed.
    #[default]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suspend {
    pub location: Option<Location>,
    /// Whether the coroutine is done once it is there.
    pub is_final: bool,
    #[serde(default)]
    pub kind: SuspendKind,
}

/// Why a coroutine has a suspend. Corolith adds the last three kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SuspendKind {
    /// One in the body.
    #[default]
    Await,
    Initial,
    Final,
    /// Where it is left if `unhandled_exception` throws.
    UnhandledException,
    /// Where it is left if an exception comes out of a fused child.
    ChildException,
    /// Where the first call stops, to resume the coroutine at once.
    Handover,
}

/// Some bytes of a frame, and one thing that they hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub offset: u64,
    pub size: u64,
    pub kind: SlotKind,
    /// Its name in the source, or else in the IR.
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// The numbers of the suspends at which it holds its bytes.
    pub live: Vec<Range<u32>>,
    /// Why it is kept.
    pub reason: String,
    /// The place that the reason speaks of.
    pub location: Option<Location>,
}

impl Slot {
    /// Each range of [`Slot::live`], as in `0` or `2-4`.
    pub fn live_ranges(&self) -> Vec<String> {
        let spell = |range: &Range<u32>| match range.len() {
            0 | 1 => range.start.to_string(),
            _ => format!("{}-{}", range.start, range.end - 1),
        };
        self.live.iter().map(spell).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SlotKind {
    /// What the ABI fixes, such as the resume and destroy pointers.
    Header,
    Promise,
    /// Which suspend the coroutine is at.
    Index,
    /// A value that is in a register while the coroutine runs.
    Value,
    /// A variable in memory.
    Local,
    /// The frame of another coroutine.
    Embedded,
    Padding,
}

/// A call of a coroutine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The demangled name of the coroutine.
    pub callee: String,
    /// The demangled name of the function that the call is in, after inlining.
    pub caller: String,
    pub location: Option<Location>,
    pub outcome: Outcome,
    /// Why it allocates, if it does.
    pub reason: Option<String>,
    /// The other functions whose source makes the call, and which were inlined into `caller`.
    #[serde(default)]
    pub inlined_from: BTreeSet<String>,
    /// Why its code is not in the caller, if only its frame is.
    #[serde(default)]
    pub not_fused: Option<String>,
    /// The places that either reason speaks of.
    #[serde(default)]
    pub notes: Vec<Note>,
    /// The change that would remove that reason, if one is known.
    #[serde(default)]
    pub advice: Option<String>,
}

/// A place that a reason speaks of, and what happens there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub location: Location,
    pub message: String,
}

impl Call {
    /// Why it allocates or is not fused, in one line, with the places of the notes and the advice.
    pub fn explanation(&self) -> Option<String> {
        let reason = self.reason.as_ref().or(self.not_fused.as_ref())?;
        let place = |Note { location, .. }: &Note| {
            format!("{}:{}", location.file.rsplit('/').next().unwrap_or_default(), location.line)
        };
        let places = self.notes.iter().map(place).reduce(|list, place| format!("{list}, {place}"));
        let places = places.map(|places| format!(" (see {places})")).unwrap_or_default();
        let advice = self.advice.as_ref().map(|advice| format!("; {advice}")).unwrap_or_default();
        Some(format!("{reason}{places}{advice}"))
    }

    /// What the copies of one call have in common.
    pub fn identity(&self) -> impl Ord + '_ {
        (&self.location, &self.callee, &self.caller, self.outcome, &self.reason)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The frame is in the caller, and the coroutine's code is too.
    Fused,
    /// The frame is in the caller's stack or frame.
    Embedded,
    Allocated,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub location: Option<Location>,
}

impl Diagnostic {
    pub fn error(message: String, location: Option<Location>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, message, location }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

/// A place in the source. There is one only where the module has debug information.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    /// Zero if it is not known.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        if self.column > 0 { write!(out, ":{}", self.column) } else { Ok(()) }
    }
}
