//! The budget for what moves from the frame to the stack.

use crate::random::coroutine;
use crate::{SEEDS, faults_after};
use corolith_plan::*;

#[test]
fn past_the_budget_the_largest_locals_stay_in_the_frame() {
    let mut divided = 0;
    for seed in 0..SEEDS {
        let (coroutine, budget) = (coroutine(seed), seed % 4 * 16);
        let size = |&local: &LocalId| coroutine.locals[local].extent.size;
        let (planned, least) = (plan(&coroutine, || budget), plan(&coroutine, || 0).stack);
        assert_eq!(check(&coroutine, &planned), Ok(()), "seed {seed}");
        let Stack { moved, kept, bytes } = &planned.stack;
        assert!(moved.iter().map(size).sum::<u64>() <= *bytes, "seed {seed}");
        assert!(*bytes <= budget.max(least.bytes), "seed {seed}");
        assert!(
            kept.iter().all(|&local| planned.tenancies[&Item::Local(local)].reason == Reason::StackBudget)
        );
        let Some(smallest) = kept.iter().map(size).min() else { continue };
        assert!(bytes + smallest > budget, "seed {seed}");
        assert!(moved.difference(&least.moved).all(|local| size(local) <= smallest), "seed {seed}");
        divided += usize::from(moved.len() > least.moved.len());
    }
    assert!(divided > 50);
}

#[test]
fn the_budget_is_asked_for_only_if_it_matters() {
    for seed in 0..SEEDS / 3 {
        let mut is_asked = false;
        let stack = plan(&coroutine(seed), || {
            is_asked = true;
            0
        })
        .stack;
        assert_eq!(is_asked, !stack.kept.is_empty(), "seed {seed}");
    }
}

#[test]
fn a_local_that_is_kept_though_a_sealed_block_uses_it_is_caught() {
    let faults = faults_after(|coroutine, plan| {
        let sealed = coroutine.blocks.values().filter(|block| block.kind == BlockKind::Sealed);
        let local = sealed.flat_map(|block| &block.events).find_map(|event| event.local())?;
        plan.stack.kept.insert(local).then_some(())
    });
    assert_eq!(faults.iter().find(|fault| !matches!(fault, Err(Fault::SealedLocal(_)))), None);
}

#[test]
fn a_moved_local_that_is_not_counted_is_caught() {
    let faults = faults_after(|_, plan| (!std::mem::take(&mut plan.stack.moved).is_empty()).then_some(()));
    // The checker sees only those that are written anew after a suspend.
    assert!(faults.iter().filter(|fault| matches!(fault, Err(Fault::Uncounted(_)))).count() > 20);
}
