//! The facts that Corolith attaches to functions, calls and locals. They travel in the IR, so they follow a
//! call through inlining and reach a later process. The last stage removes them all.

use corolith_llvm::Attributes;
use corolith_plan::Extent;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

/// An attribute that holds a `T`.
pub struct Tag<T> {
    pub name: &'static str,
    value: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Tag<T> {
    const fn named(name: &'static str) -> Tag<T> {
        Tag { name, value: PhantomData }
    }

    pub fn get(&self, holder: Attributes) -> Option<T> {
        serde_json::from_str(&holder.text(self.name)?).ok()
    }

    pub fn set(&self, holder: Attributes, value: &T) {
        holder.set_text(self.name, &serde_json::to_string(value).expect("plain data"));
    }

    pub fn is_on(&self, holder: Attributes) -> bool {
        holder.has(self.name)
    }

    pub fn remove(&self, holder: Attributes) {
        holder.remove(self.name);
    }
}

/// On a module that has had to do with coroutines.
pub const ACTIVE: &str = "corolith.active";

/// On an unsplit coroutine that the first stage has seen.
pub const PREPARED: Tag<Prepared> = Tag::named("corolith-prepared");

#[derive(Serialize, Deserialize)]
pub struct Prepared {
    pub promise: Option<Extent>,
}

/// On what is left of a coroutine after the split.
pub const RAMP: &str = "corolith-ramp";
/// On a resume function: no other code can get at the coroutine until it has returned or transferred.
pub const SUSPENDS_QUIETLY: &str = "corolith-suspends-quietly";
/// On a destroy function: the offsets of the pointer-sized slots that only continuations touch.
pub const PRIVATE_SLOTS: &str = "corolith-private-slots";

/// On a destroy marker: a C++ destructor makes the call.
pub const IN_DESTRUCTOR: &str = "corolith-in-destructor";
/// On a call of a coroutine, and then on its frame marker: the front end vouches for its lifetime.
pub const VOUCHED: &str = "corolith-vouched";
/// On a frame marker: the ramp returns an object with a destructor.
pub const HAS_OWNER: &str = "corolith-has-owner";
/// On the empty assembly that keeps the accesses of two locals apart.
pub const FENCE: &str = "corolith-fence";

/// On the store of a parameter into the frame: the coroutine only ever reads what it points to.
pub const BORROWED: &str = "corolith.borrowed";

/// On the alloca of an embedded frame: its resume and destroy functions.
pub const EMBEDDED: &str = "corolith.frame";
/// On the allocas that a coroutine had before anything was inlined into it.
pub const OWN_LOCAL: &str = "corolith.own";
/// On a local that the front end uses only while the frame exists.
pub const FRAME_OBJECT: &str = "corolith.object";
/// On a local whose address has been seen as a number.
pub const NUMBERED: &str = "corolith.numbered";
/// On a local that was in use across a suspend before any was fused away.
pub const SPANNING: &str = "corolith.spanning";
/// On a temporary that has its scope from Corolith, and so has none for stock LLVM.
pub const ARGUMENT: &str = "corolith.argument";
/// The tags that a local of an unsplit coroutine may have.
pub const LOCAL_TAGS: [&str; 5] = [OWN_LOCAL, FRAME_OBJECT, NUMBERED, SPANNING, ARGUMENT];
