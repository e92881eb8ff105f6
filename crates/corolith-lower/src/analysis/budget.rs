//! Bounds the work of the analyses that look at one function, so that it is linear in the function's size.

use crate::limits::{FREE_STEPS, STEPS_PER_INSTRUCTION};
use corolith_llvm::Function;

pub struct Budget {
    steps: usize,
}

/// An analysis has stopped early, and has proved nothing.
#[derive(Clone, Copy)]
pub struct OutOfBudget;

impl Budget {
    pub fn of(function: Function) -> Budget {
        Budget { steps: FREE_STEPS + STEPS_PER_INSTRUCTION * function.instructions().count() }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), OutOfBudget> {
        self.steps = self.steps.saturating_sub(steps);
        if self.steps > 0 { Ok(()) } else { Err(OutOfBudget) }
    }
}
