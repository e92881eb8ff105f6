//! The placer's output.

use crate::Map;

#[derive(Clone, Debug)]
pub struct Placement<P> {
    pub homes: Map<P, Home<P>>,
    /// The most bytes of frames at one time on the native stack, and in the creator's frame.
    pub stack: u64,
    pub embedded: u64,
    /// The slack of the creator's frame, with that of earlier placements.
    pub slack: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home<P> {
    Stack,
    /// The creator's own frame.
    Parent,
    Heap(Refusal<P>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal<P> {
    pub reason: Reason,
    pub point: Option<P>,
}

/// Why a frame stays on the heap, or its code where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Its life is not known.
    Unknown,
    Escapes,
    Outlives,
    MadeAgain,
    /// That is undefined, but it works with an allocator that never takes memory back, and some programs
    /// have come to rely on it.
    DestroyedTwice,
    Unwinds,
    Jumps,
    StackLimit,
    ChildLimit,
    /// The parent would hold its bytes at a sleep, or on a way that does not run it.
    SlackAtSleep,
    SlackIfSkipped,
    IdleLimit,
    SizeLimit,
    GrowthLimit,
}

impl Reason {
    pub fn at<P>(self, point: impl Into<Option<P>>) -> Refusal<P> {
        Refusal { reason: self, point: point.into() }
    }
}

/// For each run, the index of the form that is fused.
pub type Choices = Vec<Result<usize, Reason>>;
