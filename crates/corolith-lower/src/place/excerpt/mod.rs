//! Copies of continuations that are made to be inlined: each has just the code that one kind of call runs.
//!
//! They belong to the creator that is being placed, and go when it is done.

mod detour;
mod ending;
mod signs;
mod step;

pub use detour::{Detour, SLOT_BYTES};
pub use ending::Ending;
pub use signs::Signs;
pub use step::{Hearing, StepCode, StepKind, returning_form};

use super::account::Account;
use crate::Map;
use crate::analysis::budget::Budget;
use crate::analysis::code_size::weight;
use crate::analysis::frames::Known;
use crate::ir::header::Slot;
use corolith_llvm::{Call, Function};
use std::rc::Rc;

/// The excerpts that have been made for one creator. An entry is empty where there can be none.
#[derive(Default)]
pub struct Excerpts {
    endings: Map<(Function, bool, Signs), Option<Rc<Ending>>>,
    steps: Map<(Function, StepKind), Option<Rc<StepCode>>>,
}

impl Excerpts {
    /// For the state that `frame` is known to be in at `destroy`, or else for the one in which it has finished.
    pub fn ending(
        &mut self,
        account: &Account,
        budget: &mut Budget,
        frame: Known,
        destroy: Call,
    ) -> Option<Rc<Ending>> {
        let finished = Signs::of(destroy.module(), frame.summary()?.signs_of_finishing?)?;
        let known = frame.is_embedded().then(|| finished.at(budget, *destroy, frame.origin)).flatten();
        let signs = known.unwrap_or(finished);
        let entry = self.endings.entry((frame.function(Slot::Destroy), frame.is_embedded(), signs.clone()));
        entry.or_insert_with(|| Ending::of(account.cx, frame, signs).map(Rc::new)).clone()
    }

    pub fn step(&mut self, account: &Account, frame: Known, kind: StepKind) -> Option<Rc<StepCode>> {
        let entry = self.steps.entry((frame.function(Slot::Resume), kind));
        entry.or_insert_with(|| StepCode::of(account, frame, kind).map(Rc::new)).clone()
    }

    /// Hands the module the detours that the creator still calls.
    pub fn close(self, account: &Account) {
        let detours = self.steps.values().flatten().filter_map(|code| code.detour.as_ref());
        for detour in detours.map(|detour| detour.function).filter(|detour| detour.is_used()) {
            account.cx.adopt(detour);
            account.add_to_module(weight(detour));
        }
    }
}
