//! Copies of continuations that are made to be inlined: each has just the code that one kind of call runs.
//!
//! They belong to the creator that is being placed, and go when it is done.

mod detour;
mod finished;
mod signs;
mod step;

pub use detour::{Detour, SLOT_BYTES};
pub use finished::Finished;
pub use signs::Signs;
pub use step::{Hearing, StepCode, StepKind};

use super::account::Account;
use crate::Map;
use crate::analysis::code_size::weight;
use crate::analysis::frames::Known;
use crate::ir::header::Slot;
use corolith_llvm::Function;
use std::rc::Rc;

/// The excerpts that have been made for one creator. An entry is empty where there can be none.
#[derive(Default)]
pub struct Excerpts {
    finished: Map<(Function, bool), Option<Rc<Finished>>>,
    steps: Map<(Function, StepKind), Option<Rc<StepCode>>>,
}

impl Excerpts {
    pub fn finished(&mut self, account: &Account, frame: Known) -> Option<Rc<Finished>> {
        let entry = self.finished.entry((frame.function(Slot::Destroy), frame.is_embedded()));
        entry.or_insert_with(|| Finished::of(account.cx, frame).map(Rc::new)).clone()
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
