//! The return types of coroutines. Variant names match those in `library/coroutines.hpp`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Design {
    Task(Task),
    Generator(Generator),
    /// Starts at once, and frees itself when it ends.
    Detached(Allocator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task {
    pub start: Start,
    pub awaiting: Awaiting,
    pub ending: Ending,
    pub errors: Errors,
    pub allocator: Allocator,
    pub optional_result: bool,
    pub wrapped_handle: bool,
    pub elidable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generator {
    pub errors: Errors,
    pub allocator: Allocator,
    pub by_pointer: bool,
    pub wrapped_handle: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// When awaited, by symmetric transfer.
    Transfer,
    /// When awaited, by a call of `resume` inside `await_suspend`.
    Nested,
    /// When called.
    Eager,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaiting {
    /// An awaiter borrows the handle.
    Separate,
    /// The task is its own awaiter.
    Itself,
    /// An awaiter takes the handle, and destroys the child in `await_resume`.
    Consuming,
    /// An awaiter takes the handle, and gets the result from a child that then frees itself.
    Receiving,
}

/// What a task does at its final suspend, besides transferring to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Plain,
    /// Checks that it is done, and that its parent is not.
    Inspects,
    /// Destroys itself first, if it is awaited. Goes with [`Awaiting::Receiving`].
    FreesItself,
    /// The same, but with an odd result it leaves its parent in a slot, if that is empty.
    FreesAndPosts,
    /// Outlives an owner that is destroyed before it is done, and then does not suspend here.
    Detaches,
}

/// What `unhandled_exception` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errors {
    Store,
    Rethrow,
    Abort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocator {
    Global,
    Custom,
    /// Calls the program's hook. Its coroutines are `noinline`, so that no call is elided.
    Hooked,
}

/// How a `when_all` works. Names match those in `library/when_all.hpp`.
#[derive(Clone, Copy, Debug)]
pub struct Join {
    pub atomic: bool,
    pub launching: Launching,
    pub waking: Waking,
    pub meddling: Meddling,
    /// Whether the meddling goes through opaque code.
    pub opaque: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launching {
    /// `await_suspend` resumes each wrapper, and declines if they have all finished.
    Resumes,
    /// It resumes all but the last.
    TransfersToLast,
}

/// How the last wrapper to finish continues the waiter.
#[derive(Clone, Copy, Debug)]
pub enum Waking {
    Transfer,
    Nested,
}

/// What the last task's wrapper does to the first one's handle as it finishes. It gets there from the counter.
#[derive(Clone, Copy, Debug)]
pub enum Meddling {
    Nothing,
    /// Exchanges it with its own.
    Swap,
    /// Moves it to a global.
    Steal,
}

impl Design {
    pub fn is_lazy(self) -> bool {
        match self {
            Self::Task(task) => task.start != Start::Eager,
            Self::Generator(_) => true,
            Self::Detached(_) => false,
        }
    }

    pub fn ending(self) -> Ending {
        match self {
            Self::Task(task) => task.ending,
            Self::Generator(_) | Self::Detached(_) => Ending::Plain,
        }
    }

    /// Whether it can run on after its creator has let go of it.
    pub fn detaches(self) -> bool {
        matches!(self, Self::Detached(_)) || self.ending() == Ending::Detaches
    }

    pub fn allocator(self) -> Allocator {
        match self {
            Self::Task(Task { allocator, .. })
            | Self::Generator(Generator { allocator, .. })
            | Self::Detached(allocator) => allocator,
        }
    }

    /// Every design that programs use.
    pub fn all() -> impl Iterator<Item = Self> {
        // Not hooked: a coroutine that never suspends needs no allocation, even if it is `noinline`.
        let detached = [Allocator::Global, Allocator::Custom].map(Self::Detached);
        TASKS.map(Self::Task).into_iter().chain(GENERATORS.map(Self::Generator)).chain(detached)
    }

    pub fn errors(self) -> Errors {
        match self {
            Self::Task(task) => task.errors,
            Self::Generator(generator) => generator.errors,
            Self::Detached(_) => Errors::Store,
        }
    }
}

// Fixed lists rather than every combination: a translation unit pays for each instantiation.

const TASKS: [Task; 28] = {
    use {Awaiting::*, Ending::*, Errors::*, Start::*};
    [
        task(Transfer, Separate, Store),
        task(Transfer, Separate, Abort).optional().wrapped(),
        task(Transfer, Separate, Rethrow).custom(),
        task(Transfer, Separate, Store).optional().elidable(),
        task(Transfer, Itself, Abort),
        task(Transfer, Itself, Store).wrapped().custom(),
        task(Transfer, Itself, Rethrow).optional(),
        task(Transfer, Itself, Abort).elidable(),
        task(Transfer, Consuming, Store).optional(),
        task(Transfer, Consuming, Abort).wrapped(),
        task(Nested, Separate, Store),
        task(Nested, Itself, Rethrow).wrapped(),
        task(Eager, Itself, Store),
        task(Eager, Separate, Abort).optional().custom(),
        task(Transfer, Itself, Abort).ends(Inspects),
        task(Transfer, Separate, Store).ends(Inspects).wrapped(),
        task(Eager, Itself, Abort).ends(Inspects),
        task(Transfer, Receiving, Abort).ends(FreesItself),
        task(Transfer, Receiving, Store).ends(FreesItself).optional().custom(),
        task(Transfer, Receiving, Store).ends(FreesItself).hooked(),
        task(Transfer, Receiving, Store).ends(FreesItself).elidable(),
        task(Transfer, Receiving, Abort).ends(FreesItself).elidable(),
        task(Transfer, Receiving, Store).ends(FreesAndPosts),
        task(Transfer, Receiving, Abort).ends(FreesAndPosts).elidable(),
        task(Eager, Itself, Abort).ends(Detaches),
        task(Eager, Separate, Store).ends(Detaches).wrapped(),
        task(Transfer, Itself, Store).hooked(),
        task(Eager, Separate, Abort).hooked(),
    ]
};

const GENERATORS: [Generator; 7] = {
    use {Allocator::*, Errors::*};
    [
        generator(Abort, Global),
        generator(Abort, Global).by_pointer(),
        generator(Store, Global).by_pointer().wrapped(),
        generator(Store, Custom),
        generator(Rethrow, Global).wrapped(),
        generator(Rethrow, Custom).by_pointer(),
        generator(Abort, Hooked),
    ]
};

/// The coroutine inside a latch.
pub const LATCH_COUNTER: Design = Design::Generator(generator(Errors::Abort, Allocator::Global));

/// The wrapper of a task in a `when_all`.
pub const BRANCH: Design = Design::Task(task(Start::Transfer, Awaiting::Separate, Errors::Store));

const fn task(start: Start, awaiting: Awaiting, errors: Errors) -> Task {
    Task {
        start,
        awaiting,
        ending: Ending::Plain,
        errors,
        allocator: Allocator::Global,
        optional_result: false,
        wrapped_handle: false,
        elidable: false,
    }
}

impl Task {
    /// Whether it may run as part of its parent, and yet outlives an early resumption of the parent.
    pub fn is_fusable(self) -> bool {
        let is_borrowed = matches!(self.awaiting, Awaiting::Separate | Awaiting::Itself);
        self.start == Start::Transfer && is_borrowed && self.allocator != Allocator::Hooked
    }

    const fn optional(mut self) -> Self {
        self.optional_result = true;
        self
    }

    const fn wrapped(mut self) -> Self {
        self.wrapped_handle = true;
        self
    }

    const fn custom(mut self) -> Self {
        self.allocator = Allocator::Custom;
        self
    }

    const fn hooked(mut self) -> Self {
        self.allocator = Allocator::Hooked;
        self
    }

    const fn ends(mut self, ending: Ending) -> Self {
        self.ending = ending;
        self
    }

    const fn elidable(mut self) -> Self {
        self.elidable = true;
        self
    }
}

const fn generator(errors: Errors, allocator: Allocator) -> Generator {
    Generator { errors, allocator, by_pointer: false, wrapped_handle: false }
}

impl Generator {
    const fn by_pointer(mut self) -> Self {
        self.by_pointer = true;
        self
    }

    const fn wrapped(mut self) -> Self {
        self.wrapped_handle = true;
        self
    }
}
