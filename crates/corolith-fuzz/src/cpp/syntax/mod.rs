//! The syntax tree of a generated program.
//!
//! Every expression has type `u64`. Where C++ leaves the order of evaluation open, the operands
//! are pure: they neither suspend, nor write, nor trace.

mod expr;
mod stmt;

pub use expr::*;
pub use stmt::*;

use crate::cpp::design::Design;
use crate::shrink::Tree;

/// The number of global slots in which a suspended coroutine can wait.
pub const SLOTS: usize = 4;
/// The slot that [`Stmt::ForgetParked`] spares, since no owner destroys a detached coroutine.
pub const DETACHED_SLOT: usize = SLOTS - 1;
/// The number of elements in a [`Param::Record`].
pub const RECORD_LEN: usize = 4;
/// The count of a [`Stmt::Loop`] that is printed without a condition.
pub const ENDLESS: u64 = u64::MAX;
/// The fewest coroutines that make a crowd, and the fewest calls that make a deep stack.
pub const MANY: u64 = 8;

#[derive(Clone, Debug)]
pub struct Program {
    /// Whether events go through an opaque call, or into inline arithmetic.
    pub opaque_trace: bool,
    /// Whether the second file has a use of [`Expr::Dispatch`] for certain, and so a copy of that function.
    pub shares_dispatch: bool,
    /// They start each run, and each thread, as zeros.
    pub statics: Vec<Static>,
    /// The body of an ordinary function that allocators and the destructors of exceptions call.
    pub hook: Block,
    pub coroutines: Vec<Coroutine>,
    /// The parameter of the driver.
    pub input: Object,
    /// The body of the ordinary function that runs the coroutines.
    pub driver: Block,
    /// What some run must do, for the program to be worth compiling.
    pub goals: Vec<Goal>,
    /// The bytes of all its large locals.
    pub bulk: u64,
}

/// Something that the oracle refuses so often that most programs which pass would never do it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Returns from `setjmp` a second time.
    Land,
    /// Takes over a coroutine whose creator was left by a jump.
    Recover,
    /// Resumes a coroutine that listens.
    Interrupt,
    /// Has [`MANY`] coroutines asleep at a moment when the heap is bounded.
    Crowd,
    /// Has [`MANY`] calls on the native stack.
    Nest,
}

#[derive(Clone, Copy, Debug)]
pub struct Static {
    pub object: Object,
    pub thread_local: bool,
}

#[derive(Clone, Debug)]
pub struct Coroutine {
    pub design: Design,
    pub linkage: Linkage,
    pub noinline: bool,
    /// Whether it is defined a second time, under another name.
    pub has_twin: bool,
    /// Whether its body calls a coroutine, or did before it was shrunk.
    pub has_children: bool,
    pub params: Vec<Param>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug)]
pub enum Linkage {
    Static,
    /// Defined in every file.
    Inline,
    /// Defined in one file, if the program is built as two. The driver is in the first.
    External {
        in_second_file: bool,
    },
}

/// A variable, unique within its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I128,
    Float,
    Double,
    LongDouble,
}

/// A variable that holds numbers, or points to them.
#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub var: Var,
    pub element: Scalar,
    pub len: usize,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Single,
    Array,
    Pointer,
    /// An object of this one of several classes, which a virtual call reads.
    Virtual(u8),
}

#[derive(Clone, Debug)]
pub enum Param {
    Value(Object),
    /// Bounds recursion: each recursive call passes a smaller one.
    Depth(Object),
    /// A struct that is passed on the stack.
    Record(Object),
    Pointer(Object),
    /// Traces its move into the frame, and its destruction.
    Token(Var),
    /// A task or generator of the type that coroutine `maker` returns.
    Owned {
        var: Var,
        maker: usize,
    },
    /// A reference to a generator of the type that coroutine `maker` returns.
    Lent {
        var: Var,
        maker: usize,
    },
}

impl Tree for Program {
    type Stmt = Stmt;

    fn bodies_mut(&mut self) -> Vec<&mut Block> {
        let bodies = self.coroutines.iter_mut().map(|coroutine| &mut coroutine.body);
        [&mut self.hook].into_iter().chain(bodies.rev()).chain([&mut self.driver]).collect()
    }

    fn blocks_mut(statement: &mut Stmt) -> Vec<&mut Block> {
        match statement {
            Stmt::Scope(body)
            | Stmt::Loop(_, _, body)
            | Stmt::ForEach { body, .. }
            | Stmt::Walk { body, .. }
            | Stmt::Descend { body, .. }
            | Stmt::Function { body, .. }
            | Stmt::Defer(_, body) => vec![body],
            Stmt::Try { body, handler, .. } | Stmt::Landing { body, handler, .. } => vec![body, handler],
            Stmt::If(_, first, second) => vec![first, second],
            Stmt::Switch(_, cases) => cases.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}
