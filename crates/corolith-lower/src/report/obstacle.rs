//! Why a frame stays on the heap, or its code where it is, in words that a programmer can act on.

use corolith_place::Reason;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Placer(Reason),
    ReturnsTwice,
    NotInlined,
    NoInline,
    SmallestCode,
    TurnedOff,
    RewriteLimit,
    Recursive,
    CompileTime,
    ForSize,
    Unproven,
    SavesOnlyTheCall,
    NeverRun,
}

impl Obstacle {
    pub fn explanation(self) -> &'static str {
        match self {
            Obstacle::Placer(reason) => of_placer(reason),
            Obstacle::ReturnsTwice => "the caller uses setjmp, which would roll back a frame on its stack",
            Obstacle::NotInlined => {
                "the code before its first suspend cannot be inlined here: it is too large, weak or for another target"
            }
            Obstacle::NoInline => "it or the call is marked noinline or optnone",
            Obstacle::SmallestCode => "the caller is optimised for the smallest code; use -Os instead of -Oz",
            Obstacle::ForSize => "the caller is optimised for size",
            Obstacle::SavesOnlyTheCall => {
                "its frame must stay in memory, and its code is too large to copy outside a loop"
            }
            Obstacle::Unproven => {
                "its code cannot be inlined here, or other code might see that the caller is not yet suspended"
            }
            Obstacle::NeverRun => "the profile says that the call never runs",
            Obstacle::TurnedOff => "the option elide is off",
            Obstacle::RewriteLimit => "the option rewrite-limit stops here",
            Obstacle::Recursive => "it is recursive, and a frame cannot hold itself",
            Obstacle::CompileTime => {
                "the file has reached its limit on compile time; make fewer coroutines in one function"
            }
        }
    }
}

fn of_placer(reason: Reason) -> &'static str {
    match reason {
        Reason::Unknown => {
            "following its handle would pass the limit on compile time; keep fewer coroutines alive in one function"
        }
        Reason::Escapes => {
            "its handle is returned, or kept where other code could replace it; destroy it in the function that makes it"
        }
        Reason::Outlives => "its handle is not seen to be destroyed on every way out of the caller",
        Reason::MadeAgain => "the call may run again while its last coroutine is still alive",
        Reason::DestroyedTwice => "it may be destroyed twice",
        Reason::Unwinds => {
            "an exception can leave the caller without destroying it; let an object with a destructor own it"
        }
        Reason::Jumps => {
            "a call could leave the caller by longjmp while others hold its handle; return it in an object with a destructor"
        }
        Reason::StackLimit => "its frame is too large for the native stack; move large locals to the heap",
        Reason::ChildLimit => "its frame is larger than the option frame-budget allows",
        Reason::SlackAtSleep => "its frame is too large to keep in a parent that waits while it is not alive",
        Reason::SlackIfSkipped => "its frame is too large to keep in a parent that may not run it",
        Reason::IdleLimit => {
            "its frame is too large to keep in a parent that has not started or is done; move large locals to the heap"
        }
        Reason::SizeLimit => "its code is larger than the option fusion-limit allows",
        Reason::GrowthLimit => "the file has reached its limit on the growth of code",
    }
}
