//! Why a frame stays on the heap, in words that a programmer can act on.

use crate::analysis::lifetime::Gap;

#[derive(Clone, Copy)]
pub enum Obstacle {
    Gap(Gap),
    Escapes,
    Unwinds,
    Jumps,
    ReturnsTwice,
    TooLargeForStack,
    TooLargeForFrame,
    NotInlined,
    NoInline,
    SmallestCode,
    TurnedOff,
    Recursive,
}

impl Obstacle {
    pub fn explanation(self) -> &'static str {
        match self {
            Obstacle::Gap(Gap::Returns) => {
                "its handle is not seen to be destroyed on every way out of the caller"
            }
            Obstacle::Escapes => {
                "its handle is returned, or kept where other code could replace it; destroy it in the function that makes it"
            }
            Obstacle::Gap(Gap::Recreated) => "the call may run again while its last coroutine is still alive",
            Obstacle::Gap(Gap::DestroyedTwice) => "it may be destroyed twice",
            Obstacle::Gap(Gap::TooComplex) => "its handle passes through too many variables to follow",
            Obstacle::Unwinds => {
                "an exception can leave the caller without destroying it; let an object with a destructor own it"
            }
            Obstacle::Jumps => {
                "a call could leave the caller by longjmp while others hold its handle; return it in an object with a destructor"
            }
            Obstacle::ReturnsTwice => "the caller uses setjmp, which would roll back a frame on its stack",
            Obstacle::TooLargeForStack => {
                "its frame is too large for the native stack; move large locals to the heap"
            }
            Obstacle::TooLargeForFrame => "its frame is too large to keep in a parent that may not run it",
            Obstacle::NotInlined => {
                "the code before its first suspend cannot be inlined here: it is too large, weak or for another target"
            }
            Obstacle::NoInline => "it or the call is marked noinline or optnone",
            Obstacle::SmallestCode => "the caller is optimised for the smallest code; use -Os instead of -Oz",
            Obstacle::TurnedOff => "the option elide is off",
            Obstacle::Recursive => "it is recursive, and a frame cannot hold itself",
        }
    }
}
