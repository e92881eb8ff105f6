//! Expressions.

use super::{Object, Var};
use crate::cpp::design::Join;

/// An element of an object. The pure index is taken modulo the length.
#[derive(Clone, Debug)]
pub struct Place {
    pub object: Object,
    pub index: Box<Expr>,
}

/// A pure expression for the address of a first element.
#[derive(Clone, Debug)]
pub enum Address {
    Of(Object),
    /// Passes through an opaque function.
    Laundered(Object),
    Select(Box<Expr>, Object, Object),
    /// Part of an object. The pure start is taken modulo the number of places where it fits.
    Slice {
        whole: Object,
        start: Box<Expr>,
        len: usize,
    },
}

/// A pure expression for a handle.
#[derive(Clone, Copy, Debug)]
pub enum HandleExpr {
    Local(Var),
    Owned(Var),
    Parked(usize),
    Kept,
}

#[derive(Clone, Copy, Debug)]
pub enum HandleSource {
    Own,
    Parent,
    Copy(HandleExpr),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: usize,
    pub of_twin: bool,
    pub args: Vec<Arg>,
}

#[derive(Clone, Debug)]
pub enum Arg {
    /// For a value, depth, record or token.
    Number(Expr),
    Address(Address),
    Move(Var),
    Lend(Var),
    /// A call of a lazy coroutine; at most one in an argument list.
    Temporary(Call),
}

#[derive(Clone, Debug)]
pub enum Expr {
    Const(u64),
    Load(Place),
    /// Has pure operands.
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// Evaluates left to right, so that the left value lives across the right one's suspends.
    Pair(Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// Digests the elements in a function that is not inlined and captures nothing.
    Digest(Address),
    /// The number of the running thread, from a `thread_local`.
    ThreadLocal,
    /// The same, through `pthread_self` and the address of `errno`.
    ThreadIdentity,
    /// Makes a temporary guard from the first operand, then evaluates the second.
    Guarded(Box<Expr>, Box<Expr>),
    Await(Awaiter),
    AwaitCall(Call),
    AwaitTask(Var),
    /// Awaits two or more tasks at once. Their arguments do not suspend.
    WhenAll(Join, Vec<Call>),
    /// A task's result so far. Throws its stored exception.
    Outcome(Var),
    /// 0 for a null handle, 2 for one that is done, and otherwise 1.
    Status(HandleExpr),
    SameHandle(HandleExpr, HandleExpr),
    /// Whether a [`Stmt::NoteOrder`] still holds, as it must: by its variable, or by comparing again.
    SameOrder(Var, Option<[Object; 2]>),
    /// Calls an inline function that has a table of its labels. Has pure operands.
    Dispatch {
        code: Box<Expr>,
        value: Box<Expr>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Xor,
    BitAnd,
    ShiftRight,
    Less,
}

#[derive(Clone, Debug)]
pub struct Awaiter {
    pub action: Action,
    pub extra: Extra,
    pub slot: usize,
    pub ready: Box<Expr>,
    /// `await_suspend` changes it, and `await_resume` returns it.
    pub value: Box<Expr>,
}

/// What `await_suspend` does. Variant names match those in `library/awaiters.hpp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Leaves the resumption to the owner.
    Pause,
    /// Stores the handle in the slot.
    Park,
    /// Parks if the value is odd, and otherwise returns `false`.
    ParkIfOdd,
    /// Parks, and transfers to the coroutine that was in the slot.
    Swap,
    Decline,
    TransferToSelf,
    /// Transfers to a frame built by hand, which resumes the coroutine.
    TransferViaProxy,
    TransferToParent,
    ResumeSelf,
    ResumeParent,
    ResumeOnThread,
    DestroySelf,
    /// Goes on if the value is even.
    DestroyIfOdd,
    Throw,
}

/// What else an awaiter does. Variant names match those in `library/awaiters.hpp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    Nothing,
    /// Calls an opaque function in `await_suspend`.
    OpaqueCall,
    /// Has a destructor that traces, and empties the slot if the wait was cut short.
    Cancel,
    /// Throws from `await_resume` if the value is even.
    ThrowIfEven,
    /// Checks that the coroutine is not done in `await_suspend`.
    Inspect,
}

impl Address {
    /// The object that gives the type and the number of elements that may be accessed.
    pub fn extent(&self) -> Object {
        match *self {
            Self::Of(object) | Self::Laundered(object) => object,
            Self::Select(_, a, b) if a.len <= b.len => a,
            Self::Select(_, _, b) => b,
            Self::Slice { whole, len, .. } => Object { len, ..whole },
        }
    }
}

impl Expr {
    pub fn load(object: Object) -> Self {
        let index = Box::new(Self::Const(0));
        Self::Load(Place { object, index })
    }

    pub fn with(self, operator: Operator, right: Self) -> Self {
        Self::Binary(operator, Box::new(self), Box::new(right))
    }

    pub fn masked(self, mask: u64) -> Self {
        self.with(Operator::BitAnd, Self::Const(mask))
    }
}
