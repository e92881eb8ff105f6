//! Awaits of several tasks at once, through wrapper coroutines.

use super::{Builder, when};
use crate::cpp::design::{Join, Launching, Meddling, Waking};
use crate::cpp::syntax::Expr;
use crate::recipe::Feature;

impl Builder<'_> {
    /// One of the tasks is a call of `callee`.
    pub(super) fn when_all(&mut self, callee: usize) {
        let mut others = self.awaitable_tasks();
        others.push(callee);
        let mut callees = vec![callee];
        for _ in 0..self.weighted(&[(3, 1), (1, 2)]) {
            callees.extend(self.pick(others.clone()));
        }
        self.rng.shuffle(&mut callees);
        let calls = callees.into_iter().map(|callee| self.direct_call(callee)).collect();
        // Only a program with escapes ever drops what was stolen.
        let steals = when(self.allows(Feature::Escapes), 8);
        let design = Join {
            atomic: self.chance(50),
            launching: self.weighted(&[(4, Launching::Resumes), (1, Launching::TransfersToLast)]),
            waking: self.weighted(&[(3, Waking::Transfer), (2, Waking::Nested)]),
            meddling: self.weighted(&[
                (12, Meddling::Nothing),
                (2, Meddling::Swap),
                (steals, Meddling::Steal),
            ]),
            opaque: self.chance(40),
        };
        self.consume(Expr::WhenAll(design, calls));
    }
}
