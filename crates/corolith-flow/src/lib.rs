//! The fixed-point iteration that every analysis uses.
//!
//! An analysis keeps its own facts, and numbers its nodes so that most edges lead upwards. To visit a node
//! is to bring its facts up to date, and to queue each node that depends on one that has changed. If facts
//! move one way only, the visits end, and each node's last visit has seen the final facts. So results are
//! to be read only after the solver has returned.

#![forbid(unsafe_code)]

use std::collections::BTreeSet;
use std::convert::Infallible;

/// The nodes that are due for a visit.
pub type Pending = BTreeSet<usize>;

/// Visits `starts`, and all that the visits queue.
pub fn solve(starts: impl IntoIterator<Item = usize>, mut visit: impl FnMut(usize, &mut Pending)) {
    let Ok(()) = try_solve::<Infallible>(starts, |node, pending| {
        visit(node, pending);
        Ok(())
    });
}

/// The same, until a visit fails. The facts then mean nothing.
pub fn try_solve<E>(
    starts: impl IntoIterator<Item = usize>,
    mut visit: impl FnMut(usize, &mut Pending) -> Result<(), E>,
) -> Result<(), E> {
    let mut pending: Pending = starts.into_iter().collect();
    let mut cursor = 0;
    // Whole sweeps, so that a node that many others lead to is not revisited for each.
    while let Some(&node) = pending.range(cursor..).next().or(pending.first()) {
        pending.remove(&node);
        cursor = node + 1;
        visit(node, &mut pending)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finishes_a_sweep_before_it_goes_back() {
        let mut visits = Vec::new();
        solve([1, 3], |node, pending| {
            if visits.is_empty() {
                pending.extend([0, 2]);
            }
            visits.push(node);
        });
        assert_eq!(visits, [1, 2, 3, 0]);
    }

    #[test]
    fn stops_at_a_failure() {
        let stopped = try_solve([0], |node, pending| {
            pending.insert(node + 1);
            if node < 5 { Ok(()) } else { Err(node) }
        });
        assert_eq!(stopped, Err(5));
    }
}
