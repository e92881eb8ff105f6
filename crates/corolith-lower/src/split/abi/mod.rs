//! What differs between LLVM's coroutine ABIs. Planning and emission know only this trait.

pub mod asynchronous;
pub mod continuations;
mod identity;
pub mod retcon;
mod state;
pub mod switch;
mod tail_calls;

use super::run_off::RunOff;
use super::shape::StateId;
use crate::ir::intrinsic::{Intrinsic, RESUMED};
use crate::report::diagnostics::Result;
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
    pub outcome: u64,
}

/// What the ramp or a continuation knows when it is entered.
#[derive(Default)]
pub struct Entry {
    pub frame: Option<Value>,
    /// The values of the coroutine that this function gets from its caller.
    pub given: Map<Value, Value>,
}

/// How the states of a coroutine are shared out among its continuations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Division {
    /// One function for each state.
    States,
    /// One that resumes and one that destroys.
    Outcomes,
    /// The same, and one more to resume each state, unless they would repeat too much code, or more than `room`.
    Both { room: u64 },
}

/// The methods are called in the order in which they stand here. The defaults suit an ABI that has a
/// function for each state, and so need not record the state.
pub trait Abi {
    fn division(&self) -> Division {
        Division::States
    }

    /// Whether each value is to have a slot of its own width, which nothing smaller shares. Any other leaves masks
    /// once the frame is fused, and those hide a loop's counter from LLVM.
    fn wants_plain_slots(&self) -> bool {
        false
    }

    /// Whether a coroutine in `state` may be entered with `outcome`.
    fn admits(&self, _state: StateId, outcome: u64) -> bool {
        outcome == RESUMED
    }

    /// The alignment that every frame has, whatever it asks for.
    fn assured_alignment(&self) -> u64;

    /// The ABI's own fields. `waiting` has the planner's block for each state that can be reached.
    fn fields(
        &mut self,
        _waiting: &Map<StateId, BlockId>,
        _continuations: &[&Continuation],
    ) -> PrimaryMap<FieldId, Field> {
        PrimaryMap::new()
    }

    /// Settles the frame, and returns an empty function for each continuation.
    fn declare(
        &mut self,
        coroutine: &Coroutine,
        frame: &Frame,
        continuations: &[&Continuation],
    ) -> Result<Vec<Function>>;

    /// Begins the entry block of a continuation, or of the ramp.
    fn enter(&self, builder: &Builder, continuation: Option<&Continuation>) -> Entry;

    /// Ends the entry block of a continuation with a jump to the entry for the present state.
    fn dispatch(&self, builder: &Builder, _frame: Value, entries: &[(StateId, Block)]) {
        builder.jump(entries[0].1);
    }

    /// The result of an intrinsic that the emitter does not know, unless it is null. `operands` are
    /// those of the call, in the function that is being built.
    fn lower(
        &self,
        builder: &Builder,
        intrinsic: Intrinsic,
        call: Call,
        operands: &[Value],
        frame: Option<Value>,
    ) -> Option<Value>;

    /// Records that the coroutine is in `state`, or has ended by unwinding. All else is stored by then.
    fn publish(&self, _builder: &Builder, _frame: Value, _state: Option<StateId>) {}

    /// Records that the coroutine is bound to end with no further suspend.
    fn run_off(&self, _builder: &Builder, _frame: Value, _how: &RunOff) {}

    /// Passes control on from the suspend for `state`, and tells whether that has ended the block.
    /// `operands` are those of the suspend's transfer.
    fn depart(&self, builder: &Builder, state: StateId, operands: &[Value]) -> bool;

    /// Returns from a coroutine that is over, and tells whether that has ended the block.
    fn finish(&self, builder: &Builder, results: &[Value]) -> bool;

    /// Called once all functions are built.
    fn complete(&self) {}

    /// The memory that one instance of the coroutine takes.
    fn allocation(&self) -> Extent;

    fn kind(&self) -> corolith_report::Abi;

    fn allocates(&self) -> corolith_report::Allocates {
        corolith_report::Allocates::Unknown
    }

    /// How far into that memory the planned frame starts.
    fn frame_start(&self) -> u64 {
        0
    }

    /// What else that memory holds.
    fn reserved(&self) -> Vec<Slot>;

    /// What each of its fields is.
    fn describe_fields(&self) -> PrimaryMap<FieldId, Slot> {
        PrimaryMap::new()
    }

    /// All functions made for the coroutine, callees first.
    fn functions(&self) -> Vec<Function>;
}
