//! The options that steer generation.

use clap::ValueEnum;

/// The kind of coroutine. Programs are in C++ for `switch`, and in LLVM IR for the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Abi {
    #[default]
    Switch,
    Retcon,
    RetconOnce,
    Async,
}

/// What most C++ programs look like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Profile {
    /// Each program draws its own look: fusable, or with many opaque calls.
    #[default]
    Mixed,
    /// Visible coroutines with nested lifetimes, mostly free of opaque calls.
    Fusable,
    /// The same with large locals, and with many frames asleep or on the native stack at once.
    Bulky,
}

/// A part of the language, or a way to build, that can be left out to look past a known fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Feature {
    /// `throw` and `try`.
    Exceptions,
    /// An `unhandled_exception` that rethrows.
    Rethrow,
    /// Resumption on other threads.
    Threads,
    /// Locals aligned beyond what `operator new` promises; in LLVM IR, values too.
    OverAlignment,
    /// Resumption and destruction inside `await_suspend`.
    Reentry,
    /// Handles that outlive their creator.
    Escapes,
    /// `[[clang::coro_await_elidable]]`.
    Elidable,
    /// `co_await` inside `?:` and `&&`, which g++ gets wrong.
    ConditionalAwait,
    /// Coroutines that call themselves, directly or not.
    Recursion,
    /// Owners in arrays, vectors and lists, and behind arrays of pointers.
    Containers,
    /// Owners on the heap.
    Boxes,
    /// Handles that are destroyed by hand, or get an owner late.
    RawHandles,
    /// Static data, and pointers into it.
    Statics,
    /// The same for thread-local data.
    ThreadLocals,
    /// `done()` and comparisons of handles.
    Inspection,
    /// Tasks that free themselves, or outlive their owner.
    SelfFreeing,
    /// Eager coroutines whose awaits destroy them, as on an error.
    ShortCircuits,
    /// Waits for several tasks at once.
    Joins,
    /// The same through a wrapper coroutine for each task, with a counter beside their handles.
    WhenAll,
    /// Children that only at times sleep, throw or call opaque code.
    RarePaths,
    /// Handles of structs that hold two function pointers.
    HandmadeFrames,
    /// Ordinary functions that coroutines call, and that make coroutines.
    Functions,
    /// Destructors of locals that run any code.
    Destructors,
    /// Destructors of exceptions that run any code.
    ExceptionDestructors,
    /// Placement and promise allocators that run any code.
    Allocators,
    /// A parent that is resumed while its child runs.
    Interrupts,
    /// Scopes that no block of the heap may outlive.
    Arenas,
    /// `setjmp` and `longjmp`.
    Longjmp,
    /// Ordered comparisons of the addresses of locals.
    AddressOrder,
    /// `__builtin_assume_separate_storage`.
    SeparateStorage,
    /// Locals with virtual functions.
    Virtuals,
    /// An inline function with a table of its labels.
    ComputedGoto,
    /// Two coroutines with the same code, each used as a local and on the heap.
    Twins,
    /// Generators that only compute, in nested loops, and consumers that only compute.
    LoopNests,
    /// Locals of up to 40 KB. This and the next three are only in the bulky profile.
    LargeLocals,
    /// Many coroutines that sleep at once.
    Crowds,
    /// Deep recursion of an ordinary function that uses a coroutine.
    Descents,
    /// Long chains of coroutines that resume each other inside `await_suspend`.
    Relays,
    /// Builds with `-fstrict-vtable-pointers`.
    StrictVtables,
    /// Builds with `-Xclang -fmerge-functions`.
    MergedFunctions,
    /// Builds of two files, in any of the three ways.
    SeveralFiles,
    /// Builds in which the second file is compiled without the plugin.
    StockObjects,
    /// Builds that defer the split to a ThinLTO link.
    Deferral,
    /// A global `operator new` that checks every block. Without it, frames go through the cache.
    ReplacedNew,
    /// Retcon buffers that move between calls.
    MovingBuffers,
    /// `swifterror` parameters and allocas.
    SwiftErrors,
    /// `llvm.coro.alloca.alloc`.
    DynamicAllocas,
    /// Retcon ramps that may be inlined, which stock LLVM cannot do inside another coroutine.
    InlinedRamps,
}

/// Together with a seed, this determines a program.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    pub abi: Abi,
    pub profile: Profile,
    /// Features that every program in C++ has, if its build allows them.
    pub with: Vec<Feature>,
    pub without: Vec<Feature>,
}

impl Recipe {
    pub(crate) fn allows(&self, feature: Feature) -> bool {
        !self.without.contains(&feature)
    }

    /// The command-line options that select this recipe.
    pub(crate) fn options(&self) -> Vec<String> {
        let kind = match self.abi {
            Abi::Switch => format!("--profile={}", name(&self.profile)),
            abi => format!("--abi={}", name(&abi)),
        };
        let with = self.with.iter().map(|feature| format!("--with={}", name(feature)));
        let without = self.without.iter().map(|feature| format!("--without={}", name(feature)));
        std::iter::once(kind).chain(with).chain(without).collect()
    }
}

fn name(value: &impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("no variant is hidden");
    value.get_name().to_owned()
}
