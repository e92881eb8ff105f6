//! What making one module faster has cost so far, and what it can still afford.
//!
//! The allowance grows as functions are visited, so each gets its share wherever it stands in the file.

use crate::limits::{COLD_GROWTH, FREE_GROWTH, FREE_TIDYING, HOT_GROWTH, TIDYING};

/// Code is counted by its weight, which is about its machine instructions.
#[derive(Default)]
pub struct Ledger {
    /// The coroutines and creators that have been visited, as they were before.
    pub visited: i64,
    /// The other functions that have been seen.
    pub passed_over: i64,
    pub growth: i64,
    /// The code that has been simplified again.
    pub tidied: i64,
}

impl Ledger {
    /// The code that the module may still gain.
    pub fn room(&self, is_hot: bool) -> u64 {
        let share = if is_hot { HOT_GROWTH } else { COLD_GROWTH };
        (FREE_GROWTH.min(self.visited) + self.visited * share / 100 - self.growth).max(0) as u64
    }

    pub fn can_tidy(&self, code: i64) -> bool {
        self.tidied + code <= FREE_TIDYING + TIDYING * self.visited + self.passed_over
    }
}
