//! Why a frame stays on the heap, or its code where it is, in words that a programmer can act on.

use corolith_place::Reason;

/// What keeps a frame on the heap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Placer(Reason),
    ReturnsTwice,
    NotInlined,
    NoInline,
    NotOptimised,
    SmallestCode,
    TurnedOff,
    RewriteLimit,
    CompileTime,
    NeverRun,

    // The rest are found only by a diagnosis.
    InAnotherFile,
    Recursive,
    RampStack,
    RecursiveStack,
    ReentrantStack,
    Returned,
    FreesItself,
    DetachedToCode,
    DetachedToCoroutine,
    DetachedToMemory,
    InGlobal,
    OnHeap,
    InArray,
    InParameter,
    InCallerPromise,
    InlinedLate,
    InOtherFrame,
    InEmbeddedFrame,
    GivenAway,
    KeptInOwnFrame,
    OwnerGivenAway,
    OwnerKnownToFrame,
    OwnerStored,
    OwnerReplaced,
    OwnerInCallee,
    DestroyedInCallee,
    DestroyedIfLast,
    Exchanged,
    NeverDestroyed,
}

/// What keeps the code of an embedded frame out of its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hindrance {
    Placer(Reason),
    ForSize,
    CompileTime,
    NeverRun,
    SavesOnlyTheCall,
    ResumesItself,
    NotInlinable,
    TooLarge,
    NoTransferBack,
    UncertainTransfer,
    AtFinalSuspend,
    InFirstCall,
    RunsUnknownCode,
    HandsItselfOn,
    OpenJoin,
    LargeJoin,

    // The rest are found only by a diagnosis.
    BusyAwaiter,
    ResumedByAwaiter,
    ResumedByCoroutine,
    ResumedInCallee,
    ResumedFromMemory,
    ResumedByOthers,
}

#[derive(Clone, Copy)]
pub struct Words {
    pub reason: &'static str,
    /// What happens at the place that it speaks of. It goes on with "here".
    pub note: &'static str,
    /// The change that removes it. A file in `tests/reasons` makes each.
    pub advice: Option<&'static str>,
}

const fn says(reason: &'static str) -> Words {
    Words { reason, note: "it is stopped", advice: None }
}

impl Words {
    const fn at(self, note: &'static str) -> Words {
        Words { note, ..self }
    }

    const fn advises(self, advice: &'static str) -> Words {
        Words { advice: Some(advice), ..self }
    }
}

const STORED: &str = "the handle is stored";
const INTO_FRAME: &str = "it goes into that coroutine's frame";
const DESTROYED: &str = "it is destroyed";
const RESUMED: &str = "it is resumed";
const OWNER_PASSED: &str = "the owner is passed";
const OWNER_STORED: &str = "the owner's address is stored";
const UNKNOWN_CODE: &str = "unknown or atomic code runs";

const KEEP_LOCAL: &str = "keep it in a local variable, and let that destroy it";
const LEND_HANDLE: &str = "give other code the handle, and not the object that owns it";
const SHRINK: &str =
    "keep less alive across its suspends; -Rpass-analysis=corolith lists what its frame holds";
const INLINE: &str = "mark that function always_inline";

const COMPILE_TIME: Words = says("the file has reached its limit on compile time");
const GROWTH: Words = says("the file has reached its limit on the growth of code");
const NEVER_RUN: Words = says("the profile says that the call never runs");

impl Obstacle {
    pub fn words(self) -> Words {
        use Obstacle::*;
        match self {
            Placer(reason) => of_placer(reason),
            ReturnsTwice => says("the caller uses setjmp, which would roll back a frame on its stack")
                .at("setjmp is called")
                .advises("move the call into a function that does not use setjmp"),
            NotInlined => says(
                "the code before its first suspend cannot be inlined here: it is weak or for another target, or it \
                 or the caller takes the address of a label",
            ),
            NoInline => says("it or the call is marked noinline or optnone").advises("remove that attribute"),
            NotOptimised => says("the caller is not optimised").advises("compile it with -O2"),
            SmallestCode => {
                says("the caller is optimised for the smallest code").advises("use -Os instead of -Oz")
            }
            TurnedOff => says("the option elide is off"),
            RewriteLimit => says("the option rewrite-limit stops here"),
            CompileTime => COMPILE_TIME,
            NeverRun => NEVER_RUN,
            InAnotherFile => says("its body is in another file")
                .advises("define it where the caller can see it, as in a header"),
            Recursive => says("it is recursive, and a frame cannot hold itself"),
            RampStack => {
                says("the code before its first suspend would take too much of the caller's native stack")
            }
            RecursiveStack => {
                says("its frame is too large for the native stack of a recursive caller").advises(SHRINK)
            }
            ReentrantStack => says(
                "its frame is too large for the native stack of a caller that unknown code might call again",
            )
            .advises(SHRINK),
            Returned => says("its handle is returned to the caller's caller")
                .at("the handle is returned")
                .advises("let the function that destroys it inline this one"),
            FreesItself => says("it frees its own frame")
                .at("it frees itself")
                .advises("have it suspend at its end, and let the object that it returns destroy it"),
            DetachedToCode => {
                says("it is given to unknown code, such as a scheduler, and frees its own frame")
                    .at("it is passed")
            }
            DetachedToCoroutine => {
                says("it is left to another coroutine, and frees its own frame").at(INTO_FRAME)
            }
            DetachedToMemory => {
                says("it is left where other code finds it, as in a queue, and frees its own frame")
                    .at("it is stored")
            }
            InGlobal => says("its handle is stored in a global variable").at(STORED).advises(KEEP_LOCAL),
            OnHeap => says("its handle is stored in a container or another object on the heap")
                .at(STORED)
                .advises(KEEP_LOCAL),
            InArray => says("its handle is stored in an array, at an index that is not constant")
                .at(STORED)
                .advises(KEEP_LOCAL),
            InParameter => says("its handle is stored in an object that outlives the caller")
                .at(STORED)
                .advises(KEEP_LOCAL),
            InCallerPromise => {
                says("its handle is stored in the caller's promise, which other code can change")
                    .at(STORED)
                    .advises(KEEP_LOCAL)
            }
            InlinedLate => {
                says("the function that makes it was inlined only after the caller had been split").at(STORED)
            }
            InOtherFrame => {
                says("another coroutine takes it over, whose own frame is allocated").at(INTO_FRAME)
            }
            InEmbeddedFrame => {
                says("another coroutine takes it over, and is not seen to destroy it on every way")
                    .at("that coroutine runs")
            }
            GivenAway => {
                says("its handle is given to unknown code, such as a scheduler, and not destroyed here")
                    .at("the handle is passed")
            }
            KeptInOwnFrame => {
                says("it is destroyed through a handle in its own promise, which other code could replace")
                    .at(DESTROYED)
                    .advises("get the handle to destroy from coroutine_handle::from_promise")
            }
            OwnerGivenAway => {
                says("its owner is given to unknown code, which could take or replace the handle")
                    .at(OWNER_PASSED)
                    .advises(LEND_HANDLE)
            }
            OwnerKnownToFrame => {
                says("a coroutine has an address within its owner, and could replace the handle")
                    .at(OWNER_STORED)
            }
            OwnerStored => says("the address of its owner is kept where other code could replace the handle")
                .at(OWNER_STORED)
                .advises(LEND_HANDLE),
            OwnerReplaced => says("a function that is not inlined changes the handle in its owner")
                .at("the handle is replaced"),
            OwnerInCallee => says("its owner is passed to a function that is not inlined").at(OWNER_PASSED),
            DestroyedInCallee => {
                says("it is destroyed in a function that is not inlined").at(DESTROYED).advises(INLINE)
            }
            DestroyedIfLast => {
                says("its owner destroys it only on a condition, such as a count of references").at(DESTROYED)
            }
            Exchanged => says("its owner may hold another handle by the time that it is destroyed")
                .at("the owner is destroyed"),
            NeverDestroyed => says("the caller is not seen to destroy it").advises(KEEP_LOCAL),
        }
    }
}

fn of_placer(reason: Reason) -> Words {
    match reason {
        Reason::Unknown => says("following its handle would pass the limit on compile time"),
        Reason::Escapes => {
            says("it is destroyed through a copy of its handle in memory, which is not followed")
                .at(DESTROYED)
        }
        Reason::Outlives => says("it is not destroyed on every way out of the caller")
            .at("on some ways it is destroyed")
            .advises(KEEP_LOCAL),
        Reason::MadeAgain => says("the call may run again while its last coroutine is still alive")
            .at(DESTROYED)
            .advises("destroy each coroutine before the next is made"),
        Reason::DestroyedTwice => says("it may be destroyed twice").at("it is destroyed again"),
        Reason::Unwinds => says("an exception can leave the caller without destroying it")
            .at("an exception may be thrown")
            .advises("return it in an object whose destructor destroys it"),
        Reason::Jumps => says("a call could leave the caller by longjmp while others hold its handle")
            .at("that call is")
            .advises("return it in an object whose destructor destroys it"),
        Reason::StackLimit => {
            says("its frame is too large for the native stack that the option stack-budget allows")
                .advises(SHRINK)
        }
        Reason::ChildLimit => says("its frame is larger than the option frame-budget allows").advises(SHRINK),
        Reason::SlackAtSleep => {
            says("its frame is too large to keep in a parent that waits while it is not alive")
                .at("the parent waits")
                .advises(SHRINK)
        }
        Reason::SlackIfSkipped => {
            says("its frame is too large to keep in a parent that may not run it").advises(SHRINK)
        }
        Reason::IdleLimit => {
            says("its frame is too large to keep in a parent that has not started or is done").advises(SHRINK)
        }
        Reason::SizeLimit => says("the code before its first suspend is too large to inline")
            .advises("have it suspend at its start"),
        Reason::GrowthLimit => GROWTH,
    }
}

impl Hindrance {
    pub fn words(self) -> Words {
        use Hindrance::*;
        match self {
            Placer(Reason::SizeLimit) => {
                says("its code is larger than the option fusion-limit allows").advises("raise that option")
            }
            Placer(Reason::StackLimit) => says("its code would take too much of the caller's native stack"),
            Placer(reason) => of_placer(reason),
            ForSize => says("the caller is optimised for size").advises("use -O2 instead of -Os"),
            CompileTime => COMPILE_TIME,
            NeverRun => NEVER_RUN,
            SavesOnlyTheCall => {
                says("its frame must stay in memory, and its code is too large to copy outside a loop")
                    .at("the frame's address escapes")
            }
            ResumesItself => says("it resumes itself"),
            NotInlinable => says(
                "its code cannot be inlined here: it is noinline, or for another target or kind of exception",
            ),
            TooLarge => says("its code is too large to search for the part that this await runs"),
            NoTransferBack => says("it does not go back to its caller by a symmetric transfer")
                .advises("return the caller's handle from the await_suspend of its final awaiter"),
            UncertainTransfer => {
                says("await_suspend does more than to return its handle on every way").at("it is awaited")
            }
            AtFinalSuspend => says("the caller transfers to it from its final suspend").at("it is awaited"),
            InFirstCall => says("the caller awaits it before its own first suspend, and has code that runs only in its first call").at("it is awaited"),
            RunsUnknownCode => {
                says("it runs code that might see that the caller is not yet suspended").at(UNKNOWN_CODE)
            }
            HandsItselfOn => {
                says("as it suspends, it runs code that might see that the caller is not yet suspended")
                    .at(UNKNOWN_CODE)
            }
            OpenJoin => {
                says("it is part of a join in which code might see that the caller is not yet suspended")
                    .at(UNKNOWN_CODE)
            }
            LargeJoin => says("it is part of a join with too many calls and atomic accesses"),
            BusyAwaiter => says("the await_suspend that returns its handle also runs unknown or atomic code")
                .at("that code is")
                .advises("move that code to await_ready"),
            ResumedByAwaiter => {
                says("an await_suspend resumes it, and other code can get at the awaiter or at its frame")
                    .at(RESUMED)
            }
            ResumedByCoroutine => says("another coroutine resumes it, whose code is not fused").at(RESUMED),
            ResumedInCallee => {
                says("it is resumed in a function that is not inlined").at(RESUMED).advises(INLINE)
            }
            ResumedFromMemory => {
                says("it is resumed through a handle in memory, which could be another by then").at(RESUMED)
            }
            ResumedByOthers => says("it is left to other code, such as a scheduler, to resume it")
                .at("the handle is given away"),
        }
    }
}
