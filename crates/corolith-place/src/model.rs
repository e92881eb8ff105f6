//! The placer's input.

use rustc_hash::FxBuildHasher;
use std::hash::Hash;

pub type Map<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;
pub type Set<T> = indexmap::IndexSet<T, FxBuildHasher>;

/// A point in a function.
pub trait Point: Copy + Eq + Hash {}
impl<P: Copy + Eq + Hash> Point for P {}

/// A function that calls coroutines. It may be a coroutine itself.
#[derive(Clone, Debug)]
pub struct Creator<P> {
    /// By the point that makes each, in the order of the code.
    pub children: Map<P, Child<P>>,
    /// The suspends in its body at which it may wait for something other than its own children.
    pub sleeps: Set<P>,
    /// The ways through it on which nothing throws. Of its events, only `Make`, `Return` and the sleeps count.
    pub route: Graph<P>,
    /// The least that its own frame takes.
    pub own_size: u64,
    /// The bytes that earlier placements have put in its frame, and the slack that they have left.
    pub embedded: u64,
    pub slack: u64,
    pub bounds: Bounds,
}

/// All in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The frames on the native stack at one time.
    pub stack: u64,
    /// One frame in its parent's.
    pub child: u64,
    /// The slack that any frame may have: the bytes that it keeps for children that are not alive.
    pub slack: u64,
    /// A larger frame may have more, up to the bytes in use divided by this.
    pub slack_divisor: u64,
    /// All children in the creator's frame at one time. It holds those bytes also before it starts, and once it is done.
    pub idle: u64,
    /// The vouched children that are exempt from the last three, all together. So is the first, if it is sure to run
    /// before any sleep and has few children of its own.
    pub vouched: u64,
}

/// One call of a coroutine.
#[derive(Clone, Debug)]
pub struct Child<P> {
    pub size: u64,
    /// The most of those bytes that are for its own children, and that are slack.
    pub embedded: u64,
    pub slack: u64,
    /// Every way on from the call, for as long as the frame matters. `None` if that is not known.
    pub life: Option<Graph<P>>,
    /// The suspends in its life that can also be reached without it.
    pub doubtful: Set<P>,
    pub reach: Reach<P>,
    /// Whether each end of its life can be marked, so that others can take its bytes.
    pub has_clear_ends: bool,
    /// The front end promises that it is dead before the call runs again, and before its creator is.
    pub is_vouched: bool,
    pub is_in_loop: bool,
}

/// Who may have a pointer into a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach<P> {
    /// Only the creator, and what it calls while that runs.
    Private,
    Escapes(P),
    Unknown,
}

/// Control flow, from the first node on.
pub type Graph<P> = Vec<Node<P>>;

#[derive(Clone, Debug)]
pub struct Node<P> {
    pub events: Vec<(P, Event)>,
    pub successors: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The child of this point is made.
    Make,
    /// The child whose life this is, is destroyed.
    Destroy,
    Suspend,
    /// The creator is over.
    Return,
    /// An exception may leave the creator.
    Unwind,
    /// A `longjmp` may leave the creator.
    Jump,
}

/// The calls that resume or destroy a function's embedded children.
#[derive(Clone, Debug)]
pub struct Runs {
    pub runs: Vec<Run>,
    /// The code that the function may gain for a run that is hot, and for one that is not.
    pub hot_room: u64,
    pub cold_room: u64,
    /// The most instructions of one continuation.
    pub size_limit: u64,
    /// The bytes that its native stack may gain.
    pub stack_room: u64,
    /// The most bytes that its embedded frames take in its own at one time.
    pub embedded: u64,
}

/// Calls that are fused together or not at all.
#[derive(Clone, Debug)]
pub struct Run {
    pub is_hot: bool,
    /// The ways to fuse it, the best first.
    pub forms: Vec<Form>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Form {
    /// The code that it adds to the module.
    pub growth: u64,
    /// The instructions of the largest continuation that it copies.
    pub largest: u64,
    /// The bytes of native stack that the copies need while they run.
    pub stack: u64,
    /// The bytes of frames that may cross no suspend any more, and so come to lie on the native stack.
    pub displaced: u64,
}
