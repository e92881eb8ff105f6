//! The planner against its checker, on random coroutines and on plans broken on purpose.

mod random;
mod stack;

use corolith_plan::*;
use random::coroutine;

const SEEDS: u64 = 3000;

fn plan(coroutine: &Coroutine) -> Plan {
    corolith_plan::plan(coroutine, || u64::MAX)
}

#[test]
fn every_plan_passes_the_checker() {
    for seed in 0..SEEDS {
        let coroutine = coroutine(seed);
        assert_eq!(check(&coroutine, &plan(&coroutine)), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_slot_that_is_kept_whole_is_not_cut() {
    let is_cut = |coroutine: &Coroutine| {
        let plan = plan(coroutine);
        assert_eq!(check(coroutine, &plan), Ok(()));
        let bytes = |(&item, &start)| (item, start, start + plan.frame.extent_of(coroutine, item).size);
        let items: Vec<_> = plan.frame.offsets.iter().map(bytes).collect();
        let mut values = items.iter().filter(|(item, ..)| matches!(item, Item::Value(_)));
        values
            .any(|&(_, start, end)| items.iter().flat_map(|it| [it.1, it.2]).any(|at| start < at && at < end))
    };
    assert!((0..SEEDS).any(|seed| is_cut(&coroutine(seed))));
    for seed in 0..SEEDS / 3 {
        assert!(!is_cut(&Coroutine { keeps_slots_whole: true, ..coroutine(seed) }), "seed {seed}");
    }
}

/// The faults found when `damage` is done to each random plan that it applies to.
fn faults_after(damage: impl Fn(&Coroutine, &mut Plan) -> Option<()>) -> Vec<Result<(), Fault>> {
    let faults: Vec<_> = (0..SEEDS / 3)
        .filter_map(|seed| {
            let coroutine = coroutine(seed);
            let mut plan = plan(&coroutine);
            damage(&coroutine, &mut plan)?;
            Some(check(&coroutine, &plan))
        })
        .collect();
    assert!(faults.len() > 50, "the damage rarely applies");
    faults
}

fn remove_steps(plan: &mut Plan, doomed: impl Fn(Action) -> bool) -> Option<()> {
    let count = |plan: &Plan| plan.steps.values().map(Vec::len).sum::<usize>();
    let before = count(plan);
    plan.steps.values_mut().for_each(|steps| steps.retain(|step| !doomed(step.action)));
    (count(plan) < before).then_some(())
}

fn first_value(plan: &Plan) -> Option<ValueId> {
    plan.frame.offsets.keys().find_map(|item| match item {
        Item::Value(value) => Some(*value),
        _ => None,
    })
}

#[test]
fn a_value_that_is_never_stored_is_caught() {
    let faults = faults_after(|_, plan| {
        let value = first_value(plan)?;
        remove_steps(plan, |action| action == Action::Store(value))
    });
    assert_eq!(faults.iter().find(|fault| !matches!(fault, Err(Fault::SlotInvalid(_)))), None);
}

#[test]
fn a_value_that_is_never_reloaded_is_caught() {
    let faults = faults_after(|_, plan| remove_steps(plan, |action| matches!(action, Action::Reload(_))));
    assert_eq!(faults.iter().find(|fault| !matches!(fault, Err(Fault::NotInRegister(_)))), None);
}

#[test]
fn a_store_after_publishing_is_caught() {
    let faults = faults_after(|coroutine, plan| {
        let (id, block) = coroutine.blocks.iter().find(|(id, block)| {
            let stores_last =
                |step: &Step| step.at == Position::End && matches!(step.action, Action::Store(_));
            block.publishes.is_some() && plan.steps[*id].last().is_some_and(stores_last)
        })?;
        let store = plan.steps[id].pop()?;
        plan.steps[block.successors[0]].insert(0, Step { at: Position::After(0), ..store });
        Some(())
    });
    assert!(faults.iter().all(Result::is_err));
    assert!(faults.iter().any(|fault| matches!(fault, Err(Fault::SealedFrame(_)))));
}

#[test]
fn a_slot_on_the_header_or_past_the_end_is_caught() {
    let faults =
        faults_after(|_, plan| plan.frame.offsets.insert(Item::Value(first_value(plan)?), 0).map(drop));
    assert_eq!(faults.iter().find(|fault| !matches!(fault, Err(Fault::OverlapsField(_)))), None);
    let faults = faults_after(|_, plan| {
        plan.frame.offsets.insert(Item::Value(first_value(plan)?), plan.frame.size).map(drop)
    });
    assert_eq!(faults.iter().find(|fault| !matches!(fault, Err(Fault::Misplaced(_)))), None);
}

#[test]
fn a_recomputed_address_of_a_local_on_the_stack_is_caught() {
    let faults = faults_after(|coroutine, plan| {
        let is_doubtful = |value: &Value| {
            value.recipe.as_ref().is_some_and(Vec::is_empty)
                && value.numbers.is_some_and(|local| !plan.frame.offsets.contains_key(&Item::Local(local)))
        };
        let is_stored = |id: ValueId| plan.frame.offsets.contains_key(&Item::Value(id));
        let (id, _) = coroutine.values.iter().find(|&(id, value)| is_stored(id) && is_doubtful(value))?;
        plan.recomputed.insert(id).then_some(())
    });
    assert_eq!(faults.iter().find(|fault| !matches!(fault, Err(Fault::DanglingAddress(_)))), None);
}

fn share_caught(faults: &[Result<(), Fault>], expected: impl Fn(&Fault) -> bool) -> f64 {
    faults.iter().filter(|fault| fault.as_ref().is_err_and(&expected)).count() as f64 / faults.len() as f64
}

#[test]
fn locals_left_on_the_stack_are_caught() {
    let faults = faults_after(|_, plan| {
        let before = plan.frame.offsets.len();
        plan.frame.offsets.retain(|item, _| !matches!(item, Item::Local(_)));
        (plan.frame.offsets.len() < before).then_some(())
    });
    assert_eq!(
        faults.iter().find(|fault| !matches!(
            fault,
            Err(Fault::ContentsLost(_) | Fault::DanglingAddress(_) | Fault::Uncounted(_))
        )),
        None
    );
}

// The last two kinds of damage are sometimes harmless, as when no path meets both owners.

#[test]
fn items_piled_on_one_another_are_caught() {
    let faults = faults_after(|coroutine, plan| {
        let pile = plan.frame.size.next_multiple_of(64);
        let movable = plan.frame.offsets.iter_mut().filter(|(item, _)| !matches!(item, Item::Field(_)));
        let moved = movable.map(|(_, offset)| *offset = pile).count();
        plan.frame.size = pile + 64;
        plan.sharing = coroutine.locals.keys().collect();
        (moved > 4).then_some(())
    });
    assert!(share_caught(&faults, |_| true) > 0.95);
}

#[test]
fn missing_fences_are_caught() {
    let faults = faults_after(|_, plan| remove_steps(plan, |action| matches!(action, Action::Fence(_))));
    assert!(share_caught(&faults, |fault| matches!(fault, Fault::Unfenced(_))) > 0.5);
}

#[test]
fn every_item_has_a_reason_and_none_meet_at_a_suspend() {
    for seed in 0..SEEDS / 3 {
        let coroutine = coroutine(seed);
        let Plan { frame, tenancies, .. } = plan(&coroutine);
        assert!(tenancies.keys().eq(frame.offsets.keys()), "seed {seed}");
        let mut owners = std::collections::HashMap::new();
        for (&item, tenancy) in &tenancies {
            if let Reason::Captured(block, index) = tenancy.reason {
                assert_eq!(Some(coroutine.blocks[block].events[index]), item.local().map(Event::Capture));
            }
            let start = frame.offsets[&item];
            for byte in start..start + frame.extent_of(&coroutine, item).size {
                for suspend in tenancy.suspends.iter().cloned().flatten() {
                    assert_eq!(owners.insert((byte, suspend), item), None, "seed {seed}");
                }
            }
        }
    }
}

#[test]
fn a_saving_is_made_only_where_it_shrinks_the_frame() {
    let mut savings = 0;
    for seed in 0..SEEDS / 3 {
        let mut coroutine = coroutine(seed);
        coroutine.values.values_mut().for_each(|value| value.recipe = None);
        let frugal = plan(&coroutine).frame;
        coroutine.values.values_mut().for_each(|value| value.narrow = None);
        coroutine.fields.values_mut().for_each(|field| field.essential_at = None);
        let saves = frugal.economy != Economy::default();
        assert!(!saves || frugal.size < plan(&coroutine).frame.size, "seed {seed}");
        savings += usize::from(saves);
    }
    assert!(savings > 50);
}
