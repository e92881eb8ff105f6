//! Bounds the work on one function. In a cycle of calls, each inlining uncovers another.

use corolith_llvm::Function;

/// On a function that has been worked on: how often, and the size that it may grow to.
pub const ALLOWANCE: &str = "corolith-allowance";
const VISIT_LIMIT: usize = 3;
/// The instructions that a function may gain, beyond doubling.
const GROWTH_LIMIT: usize = 3000;

/// The most frames times instructions for which each frame gets analyses of the whole function.
const SCAN_LIMIT: usize = 4_000_000;

/// Whether `function` can be looked through once for each of `count` frames.
pub fn can_scan(function: Function, count: usize) -> bool {
    count == 0 || function.has_at_most(SCAN_LIMIT / count)
}

pub struct Allowance {
    function: Function,
    size_limit: usize,
}

impl Allowance {
    /// Counts a visit, unless the function has had all its visits.
    pub fn claim(function: Function) -> Option<Allowance> {
        let recorded = function.attributes().text(ALLOWANCE).and_then(|text| {
            let (visits, size_limit) = text.split_once(',')?;
            Some((visits.parse().ok()?, size_limit.parse().ok()?))
        });
        let (visits, size_limit) =
            recorded.unwrap_or_else(|| (0, 2 * function.instructions().count() + GROWTH_LIMIT));
        function.attributes().set_text(ALLOWANCE, &format!("{},{size_limit}", visits + 1));
        (visits < VISIT_LIMIT).then_some(Allowance { function, size_limit })
    }

    /// How many more instructions the function may take.
    pub fn room(&self) -> usize {
        self.size_limit.saturating_sub(self.function.instructions().count())
    }
}

/// Takes the size of `callee` out of `room`, unless it is above that or above `limit`.
pub fn spend(room: &mut usize, callee: Function, limit: usize) -> bool {
    let size = callee.instructions().take(limit + 1).count();
    let fits = size <= limit.min(*room) && !super::stack::is_heavy(callee);
    if fits {
        *room -= size;
    }
    fits
}
