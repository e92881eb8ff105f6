//! What differs between LLVM's coroutine ABIs. Planning and emission know only this trait.

pub mod header;
mod state;
pub mod switch;

use crate::intrinsic::Intrinsic;
use crate::shape::StateId;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Call, Function, Value};
use corolith_plan::{BlockId, Coroutine, Extent, Field, FieldId, Frame};
use corolith_report::Slot;
use cranelift_entity::PrimaryMap;

/// A function that goes on from a suspend.
pub struct Continuation {
    /// The states that it may find the coroutine in.
    pub states: Set<StateId>,
    /// What the suspend yields when it is entered this way.
    pub outcome: Value,
}

/// The methods are called in the order in which they stand here.
pub trait Abi {
    /// Whether a coroutine in `state` may be entered with `outcome`.
    fn admits(&self, state: StateId, outcome: Value) -> bool;

    /// What a suspend yields, for each way of entering the coroutine again.
    fn outcomes(&self) -> Vec<Value>;

    /// The outcome for which a function of its own in each state would save a dispatch, if any.
    fn outcome_to_specialize(&self) -> Option<Value>;

    /// What a suspend yields on the path that returns to the caller.
    fn leaving_outcome(&self) -> Value;

    /// The alignment that every frame has, whatever it asks for.
    fn assured_alignment(&self) -> u64;

    /// The ABI's own fields. `waiting` has the planner's block for each state that can be reached.
    fn fields(
        &mut self,
        waiting: &Map<StateId, BlockId>,
        continuations: &[&Continuation],
    ) -> PrimaryMap<FieldId, Field>;

    /// Settles the frame, and returns an empty function for each continuation.
    fn declare(
        &mut self,
        coroutine: &Coroutine,
        frame: &Frame,
        continuations: &[&Continuation],
    ) -> Vec<Function>;

    /// The frame's address on entry to the ramp or a continuation, if it is known by then.
    fn frame_on_entry(&self, builder: &Builder) -> Option<Value>;

    /// Ends the entry block of a continuation with a jump to the entry for the present state.
    fn dispatch(&self, builder: &Builder, frame: Value, entries: &[(StateId, Block)]);

    /// The result of one of the ABI's intrinsics that the emitter does not know. `operands` are
    /// those of the call, in the function that is being built.
    fn lower(
        &self,
        builder: &Builder,
        intrinsic: Intrinsic,
        call: Call,
        operands: &[Value],
        frame: Option<Value>,
    ) -> Value;

    /// Records that the coroutine is in `state`, or has ended by unwinding. All else is stored by then.
    fn publish(&self, builder: &Builder, frame: Value, state: Option<StateId>);

    /// Resumes `next` in the coroutine's place, and tells whether that has ended the block.
    /// `marker` is the original transfer.
    fn transfer(&self, builder: &Builder, next: Value, marker: Call, in_ramp: bool) -> bool;

    /// Returns from a continuation.
    fn finish(&self, builder: &Builder);

    /// The memory that one instance of the coroutine takes.
    fn allocation(&self) -> Extent;

    fn kind(&self) -> corolith_report::Abi;

    /// How far into that memory the planned frame starts.
    fn frame_start(&self) -> u64 {
        0
    }

    /// What else that memory holds.
    fn reserved(&self) -> Vec<Slot>;

    fn describe(&self, field: FieldId) -> Slot;

    /// All functions made for the coroutine, callees first.
    fn functions(&self) -> Vec<Function>;
}
