//! The syntax tree of a generated program.
//!
//! Every expression has type `u64`. Where C++ leaves the order of evaluation open, the operands
//! are pure: they neither suspend, nor write, nor trace.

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

#[derive(Clone, Debug)]
pub struct Program {
    /// Whether events go through an opaque call, or into inline arithmetic.
    pub opaque_trace: bool,
    /// They start each run, and each thread, as zeros.
    pub statics: Vec<Static>,
    /// The body of an ordinary function that allocators and the destructors of exceptions call.
    pub hook: Block,
    pub coroutines: Vec<Coroutine>,
    /// The parameter of the driver.
    pub input: Object,
    /// The body of the ordinary function that runs the coroutines.
    pub driver: Block,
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
    /// Gives access to this element alone.
    Element(Place),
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

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: usize,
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
    /// Traces whether the coroutine is done in `await_suspend`.
    Inspect,
}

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
    /// The handler traces the exception first.
    Try(Block, Block),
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

impl Address {
    /// The object that gives the type and the number of elements that may be accessed.
    pub fn extent(&self) -> Object {
        match *self {
            Self::Of(object) | Self::Laundered(object) => object,
            Self::Select(_, a, b) if a.len <= b.len => a,
            Self::Select(_, _, b) => b,
            Self::Element(Place { object, .. }) => Object { len: 1, ..object },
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
            | Stmt::Function { body, .. }
            | Stmt::Defer(_, body) => vec![body],
            Stmt::Landing { body, handler, .. } => vec![body, handler],
            Stmt::If(_, first, second) | Stmt::Try(first, second) => vec![first, second],
            Stmt::Switch(_, cases) => cases.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}
