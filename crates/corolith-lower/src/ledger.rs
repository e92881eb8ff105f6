//! What making one module faster has cost so far, and what it can still afford.
//!
//! The allowance grows as functions are visited, so each gets its share wherever it stands in the file.

use crate::limits::{
    ACCESSORS, BONUS_DIVISOR, BONUS_TIDYING, CACHE_RESERVE, COLD_GROWTH, FREE_GROWTH, FREE_TIDYING,
    HELPER_DIVISOR, HOT_BONUS, HOT_GROWTH, HOT_TIDYING, LARGE_FUNCTION, TIDYING,
};

/// Code is counted by its weight, which is about its machine instructions.
#[derive(Default)]
pub struct Ledger {
    /// The coroutines and creators that have been visited, as they were before.
    pub visited: i64,
    /// The other functions that have been seen.
    pub passed_over: i64,
    pub growth: i64,
    /// What inlining helpers has added. It has an allowance of its own.
    pub helpers: i64,
    /// Whether the cache of frames will be added in the end, whatever it costs.
    pub expects_cache: bool,
    /// The code that has been simplified again.
    tidied: i64,
}

impl Ledger {
    /// The code that the module may still gain.
    pub fn room(&self, is_hot: bool) -> u64 {
        let bonus = if is_hot { HOT_BONUS.min(self.bulk() / BONUS_DIVISOR) } else { 0 };
        (self.share(is_hot) + bonus - self.growth).max(0) as u64
    }

    /// The same without the bonus, which is kept for the growth that gains most.
    pub fn basic_room(&self, is_hot: bool) -> u64 {
        (self.share(is_hot) - self.growth).max(0) as u64
    }

    fn share(&self, is_hot: bool) -> i64 {
        let reserve = if self.expects_cache { CACHE_RESERVE } else { 0 };
        let free = (self.visited - reserve).clamp(0, FREE_GROWTH);
        free + self.visited * if is_hot { HOT_GROWTH } else { COLD_GROWTH } / 100
    }

    /// The other code that earns growth.
    fn bulk(&self) -> i64 {
        (self.passed_over - ACCESSORS).max(0)
    }

    pub fn room_for_helpers(&self) -> u64 {
        (self.bulk() / HELPER_DIVISOR - self.helpers).max(0) as u64
    }

    /// Whether a function of this weight can be simplified `times` more.
    pub fn can_tidy(&self, weight: i64, times: i64, is_hot: bool) -> bool {
        let bonus = if is_hot { HOT_TIDYING.min(self.passed_over * BONUS_TIDYING) } else { 0 };
        self.tidied + times * effort(weight)
            <= FREE_TIDYING + bonus + TIDYING * self.visited + self.passed_over
    }

    pub fn note_tidying(&mut self, weight: i64, times: i64) {
        self.tidied += times * effort(weight);
    }
}

fn effort(weight: i64) -> i64 {
    weight + weight * weight / LARGE_FUNCTION
}
