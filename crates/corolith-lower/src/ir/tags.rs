//! The facts that Corolith attaches to functions, calls and locals. They travel in the IR, so they follow a
//! call through inlining and reach a later process. The last stage removes them all.

use crate::options::Changes;
use corolith_llvm::{Attributes, Call, Function, Opcode};
use corolith_plan::Extent;
use corolith_report::SuspendKind;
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

/// On the declaration of the marker of a deferred split: the options of the compile step.
pub const OPTIONS: Tag<Changes> = Tag::named("corolith-options");

/// On an unsplit coroutine that the first stage has seen.
pub const PREPARED: Tag<Prepared> = Tag::named("corolith-prepared");

#[derive(Serialize, Deserialize)]
pub struct Prepared {
    pub promise: Option<Extent>,
}

/// On an unsplit coroutine that has lost its suspends and its frees: its frame must be on its own stack.
pub const ON_STACK: &str = "corolith-on-stack";
/// On what is left of a coroutine after the split.
pub const RAMP: &str = "corolith-ramp";
/// On a coroutine that a loop or a recursion calls, and on its parts.
pub const REPEATED: &str = "corolith-repeated";
/// On a continuation: the symbol of its coroutine.
pub const PART_OF: Tag<String> = Tag::named("corolith-part-of");
/// On the destroy and cleanup functions of a coroutine that transfers through the trampoline: its resume function.
pub const RESUMED_BY: Tag<String> = Tag::named("corolith-resumed-by");
/// On a function that is `noinline` only so that LLVM does not bring its stack into a recursive caller.
pub const CONFINED: &str = "corolith-confined";

/// On the destroy function of a coroutine whose frame can be embedded.
pub const SUMMARY: Tag<Summary> = Tag::named("corolith-summary");

/// What a creator knows of a coroutine, besides the extent and the owned handles that its ramp's markers give.
/// It is made in the split, and so callees first.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// The most bytes of its frame that it keeps for children, and for those that are not alive.
    pub embedded: u64,
    pub slack: u64,
    /// Whether a parent that transfers to it may have to wait for more than its code.
    pub may_sleep: bool,
    /// Whether it ever transfers, and then by a tail call. Only so can it go on in its parent.
    pub transfers: bool,
    /// Present if each state has a resume function of its own, so that the general one serves only to be fused:
    /// the weight of the code that they repeat.
    pub repeated: Option<u64>,
    /// The offsets of the pointer-sized slots that only continuations touch.
    pub private_slots: Vec<u64>,
    /// What its frame holds if and only if it has not started, unless it can wait nowhere else.
    pub signs_of_starting: Option<Vec<Sign>>,
    /// What its frame holds if and only if it has finished.
    pub signs_of_finishing: Option<Vec<Sign>>,
    /// Whether it marks an embedded frame as dead in the end, for the option `verify`.
    pub marks_death: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Sign {
    NoResumeFunction,
    ResumeFunction(String),
    Index { offset: u64, bits: u32, state: u64 },
}

/// On a function that has been visited as a creator or a coroutine.
pub const HOLDINGS: Tag<Holdings> = Tag::named("corolith-holdings");

/// What has been placed in a function so far, in bytes.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Holdings {
    pub visits: u32,
    pub stack: u64,
    pub embedded: u64,
    pub slack: u64,
}

/// On a call of a ramp, or a frame marker: it has been judged, and its frame stays on the heap.
pub const REFUSED: &str = "corolith-refused";
/// On a frame marker, while calls are inlined: the position of the one that it comes from.
pub const ORIGIN: Tag<usize> = Tag::named("corolith-origin");
/// On a claim marker: what the program prints if the claim is false.
pub const MESSAGE: Tag<String> = Tag::named("corolith-message");
/// On a coroutine that the option `leave-to-stock` names. A ThinLTO link, which has no options, leaves it too.
pub const LEFT_TO_STOCK: &str = "corolith-left-to-stock";
/// On a suspend: it is the one before the body.
pub const INITIAL: &str = "corolith-initial";
/// On a suspend that Corolith has added: what the report calls it.
pub const ADDED: Tag<SuspendKind> = Tag::named("corolith-added");
/// On a suspend that fusion has left or made, and at which the coroutine does not wait for anything.
pub const BRIEF: &str = "corolith-brief";
/// On the call of a detour, until the split: however it ends, the coroutine that makes it stays suspended.
pub const DETOUR: &str = "corolith-detour";
/// On a call of a coroutine that is `noinline` only so that LLVM does not lose the front end's promise.
pub const HELD: &str = "corolith-held";
/// On a destroy marker: a C++ destructor makes the call.
pub const IN_DESTRUCTOR: &str = "corolith-in-destructor";
/// On a frame marker: the front end promises that the frame is dead before its creator is.
pub const VOUCHED: &str = "corolith-vouched";
/// On a frame marker: the ramp returns an object with a destructor.
pub const HAS_OWNER: &str = "corolith-has-owner";
/// On the empty assembly that keeps the accesses of two locals apart.
pub const FENCE: &str = "corolith-fence";

/// On the store of a parameter into the frame: the coroutine only ever reads what it points to.
pub const BORROWED: &str = "corolith.borrowed";

/// On a load that only serves a claim.
pub const CHECKING: &str = "corolith.checking";
/// On a load of the number of a frame's state. Its bytes may hold a pointer at another time.
pub const STATE_INDEX: &str = "corolith.index";

/// On a branch in a loop of a function in which something was fused. It follows the loop into any caller.
pub const FUSED: &str = "corolith.fused";

/// On the alloca of an embedded frame: its resume, destroy and cleanup functions.
pub const EMBEDDED: &str = "corolith.frame";
/// On the allocas that a coroutine had before anything was inlined into it.
pub const OWN_LOCAL: &str = "corolith.own";
/// On a local that the front end uses only while the frame exists.
pub const FRAME_OBJECT: &str = "corolith.object";
/// On a local, while its coroutine is placed: no unknown code has its address.
pub const UNSHARED: &str = "corolith.unshared";
/// On a local, while its function is placed: it has been found to escape from its circle.
pub const OPEN_CIRCLE: &str = "corolith.open";
/// On a suspend, until a further frame is embedded: its join has been tried in vain.
pub const UNFUSABLE: &str = "corolith.unfusable";
/// On a local whose address has been seen as a number.
pub const NUMBERED: &str = "corolith.numbered";
/// On a local that was in use across a suspend before any was optimised away.
pub const SPANNING: &str = "corolith.spanning";
/// On a temporary that has its scope from Corolith, and so has none for stock LLVM.
pub const ARGUMENT: &str = "corolith.argument";
/// The tags that a local of an unsplit coroutine may have.
pub const LOCAL_TAGS: [&str; 5] = [OWN_LOCAL, FRAME_OBJECT, NUMBERED, SPANNING, ARGUMENT];

/// Removes all tags from a function and its code.
pub fn remove_all(function: Function) {
    [ON_STACK, RAMP, REPEATED, PART_OF.name, RESUMED_BY.name, CONFINED, SUMMARY.name, HOLDINGS.name]
        .iter()
        .for_each(|name| function.attributes().remove(name));
    for instruction in function.instructions() {
        let kinds: &[&str] = match instruction.opcode() {
            Opcode::Store => &[BORROWED],
            Opcode::Load => &[CHECKING, STATE_INDEX],
            Opcode::Branch | Opcode::Switch => &[FUSED],
            Opcode::Alloca => &[&LOCAL_TAGS[..], &[EMBEDDED]].concat(),
            _ => &[],
        };
        kinds.iter().for_each(|kind| instruction.set_tagged(kind, false));
        if let Some(call) = instruction.as_call() {
            [IN_DESTRUCTOR, FENCE, REFUSED].iter().for_each(|name| call.attributes().remove(name));
        }
    }
}

/// Whether the program has marked the call or its callee `noinline`.
pub fn is_noinline(call: Call) -> bool {
    call.attributes().has("noinline") && !call.attributes().has(HELD)
        || call.called_function().is_some_and(is_never_inlined)
}

pub fn is_never_inlined(function: Function) -> bool {
    function.attributes().has("noinline") && !function.attributes().has(CONFINED)
}
