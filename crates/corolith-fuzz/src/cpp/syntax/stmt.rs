//! Statements.

use super::{Address, Call, Expr, HandleSource, Object, Place, Var};

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    Declare(Object, Expr),
    DeclareArray {
        array: Object,
        alignment: Option<u32>,
        /// Whether an opaque call checks the alignment, which lets the address escape.
        checked: bool,
        fill: Fill,
    },
    DeclarePointer(Object, Address),
    Repoint(Object, Address),
    Assign(Place, Expr),
    Refill(Address, Fill),
    Trace(Expr),
    /// A local that traces its construction and destruction.
    Guard(Var, Expr),
    /// A local whose destructor traces the element at the address.
    Watch(Var, Address),
    /// A local that leaves the address in a global until it is destroyed.
    Expose(Var, Address),
    /// Traces and changes the exposed element.
    Poke,
    Scope(Block),
    If(Expr, Block, Block),
    /// Counts down to zero.
    Loop(Object, Expr, Block),
    /// Selects modulo the number of cases, and falls through.
    Switch(Expr, Vec<Block>),
    Break,
    Continue,
    Return(Option<Expr>),
    Throw {
        code: Expr,
        /// Whether the destructor of the exception calls the hook.
        hooked: bool,
    },
    Try {
        body: Block,
        /// Whether the handler names the type of the exception, and traces it first.
        typed: bool,
        handler: Block,
    },
    Yield(Expr),
    Create(Var, Home, Call),
    /// Keeps only the handle, which no destructor looks after.
    CreateRaw(Var, Call),
    DestroyRaw(Var),
    /// Gives a raw handle an owner, of the type that coroutine `maker` returns.
    Adopt {
        var: Var,
        raw: Var,
        maker: usize,
    },
    CreateGroup(Group, Vec<(Home, Call)>),
    /// Moves a pointer over the first `count` owners. The count is pure.
    Walk {
        group: Group,
        count: Expr,
        member: Var,
        body: Block,
    },
    /// Declares a reference to one owner. The pure index is taken modulo the length.
    Pick {
        group: Group,
        index: Expr,
        member: Var,
    },
    /// An empty vector for owners of the type that coroutine `maker` returns. The capacity is pure.
    DeclareCrowd {
        var: Var,
        maker: usize,
        capacity: Expr,
    },
    /// Moves an owner into a crowd, unless its coroutine is done.
    Enlist {
        crowd: Var,
        member: Var,
    },
    DeclareLatch {
        var: Var,
        handmade: bool,
    },
    /// Makes the latch the parent of a task that is not done, and starts the task if it is lazy.
    Launch {
        latch: Var,
        task: Var,
        is_lazy: bool,
    },
    /// Resumes the latch as one more task would.
    Signal(Var),
    /// Waits for the tasks of a latch.
    Join(Var),
    /// Calls a coroutine, and drops what it returns.
    Spawn(Call),
    ForEach {
        generator: Var,
        item: Object,
        body: Block,
    },
    /// Resumes an owned coroutine unless it is done.
    Step(Var),
    /// Moves an owned handle to a global, and destroys the one that was there.
    Keep(Var),
    StepKept,
    DropKept,
    /// Resumes the coroutine in a slot, if any.
    Wake(usize),
    /// Resumes parked coroutines in turn from opaque code, up to a limit.
    Drain {
        limit: Expr,
        on_thread: bool,
    },
    /// Empties the slots whose coroutines may have been destroyed.
    ForgetParked,
    /// Takes over the first parked coroutine, as [`Stmt::Keep`] does.
    KeepParked,
    DeclareHandle(Var, HandleSource),
    /// A local that leaves the coroutine's handle in a global until it is destroyed.
    Listen(Var),
    /// Resumes the coroutine that listens, if any.
    Interrupt,
    /// Defines an ordinary function that can use the locals around it, and calls it.
    Function {
        noinline: bool,
        noexcept: bool,
        body: Block,
    },
    /// Calls an ordinary function that ends by calling itself, down to level 1. The count is pure.
    Descend {
        level: Object,
        count: Expr,
        /// Whether each call goes through opaque code.
        by_callback: bool,
        body: Block,
    },
    /// Suspends, and resumes the handle in the variable inside `await_suspend`, unless it is null.
    PassOn(Var),
    /// A local whose destructor runs the block.
    Defer(Var, Block),
    /// Calls a placement `operator new`, which calls the hook.
    PlacementNew,
    /// A local whose destructor checks that all blocks allocated in its lifetime have been freed.
    Arena(Var),
    /// Calls `setjmp`, and runs the handler if it returns again. The condition is pure.
    Landing {
        armed: Expr,
        body: Block,
        handler: Block,
    },
    /// Calls `longjmp` from opaque code, if the last landing is armed.
    Jump,
    Disarm,
    /// Remembers which of two objects has the lower address.
    NoteOrder(Var, [Object; 2]),
    /// Tells the compiler that two objects are not parts of one.
    AssumeSeparate([Object; 2]),
}

/// Writes a progression that starts at the pure `first`.
#[derive(Clone, Debug)]
pub struct Fill {
    pub first: Expr,
    pub inline: bool,
}

/// Where the task or generator object is that owns a coroutine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Local,
    /// On the heap, behind a local smart pointer.
    Boxed,
}

/// Several owners of the type that coroutine `maker` returns.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub var: Var,
    pub maker: usize,
    pub layout: Layout,
    pub len: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Array,
    /// One block on the heap, which the owners are moved into.
    Vector,
    /// Linked nodes, each with a home of its own.
    List,
    /// An array of pointers to owners, each with a home of its own.
    Pointers,
}
