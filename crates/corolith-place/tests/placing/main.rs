//! The placer against its checker, and the checker against broken decisions.

mod examples;
mod random;

use corolith_place::*;

const SEEDS: u64 = 20_000;

#[test]
fn every_placement_passes_the_check() {
    let mut seen = Set::default();
    for seed in 0..SEEDS {
        let creator = random::creator(seed);
        let placement = place(&creator);
        assert_eq!(check_placement(&creator, &placement), Ok(()), "seed {seed}");
        seen.extend(placement.homes.values().map(|home| match home {
            Home::Heap(refusal) => format!("{:?}", refusal.reason),
            home => format!("{home:?}"),
        }));
    }
    let expected = "Stack Parent Unknown Escapes Outlives MadeAgain DestroyedTwice Unwinds Jumps StackLimit SlackAtSleep SlackIfSkipped IdleLimit";
    assert!(expected.split(' ').all(|outcome| seen.contains(outcome)), "only {seen:?}");
}

/// The placement with one child in another home, and with totals that cannot give that away.
fn moved(placement: &Placement<usize>, made: usize, home: Home<usize>) -> Placement<usize> {
    let mut homes = placement.homes.clone();
    homes[&made] = home;
    Placement { homes, stack: u64::MAX, embedded: u64::MAX, slack: u64::MAX }
}

#[test]
fn the_check_rejects_each_frame_that_the_placer_found_unsafe_or_too_large() {
    for seed in 0..SEEDS {
        let creator = random::creator(seed);
        let placement = place(&creator);
        for (index, (&made, &home)) in placement.homes.iter().enumerate() {
            let is_vouched = creator.children[&made].is_vouched;
            let (wrong, fault) = match home {
                Home::Parent if !is_vouched => (Home::Stack, Fault::OnStackAcrossSuspend(index)),
                Home::Heap(Refusal { reason: Reason::StackLimit, .. }) => (Home::Stack, Fault::Stack),
                Home::Heap(Refusal {
                    reason: Reason::SlackAtSleep | Reason::SlackIfSkipped | Reason::IdleLimit,
                    ..
                }) => continue,
                Home::Heap(_) => ([Home::Stack, Home::Parent][seed as usize % 2], Fault::Unsafe(index)),
                _ => continue,
            };
            assert_eq!(check_placement(&creator, &moved(&placement, made, wrong)), Err(fault), "seed {seed}");
        }
    }
}

#[test]
fn the_check_rejects_embedding_all_where_the_placer_found_slack() {
    let mut count = 0;
    for creator in (0..SEEDS)
        .map(random::creator)
        .filter(|creator| creator.children.values().all(|child| !child.is_vouched))
    {
        let placement = place(&creator);
        let is_evicted = |home: &Home<usize>| {
            matches!(
                home,
                Home::Heap(Refusal {
                    reason: Reason::SlackAtSleep | Reason::SlackIfSkipped | Reason::IdleLimit,
                    ..
                })
            )
        };
        let evicted: Vec<_> =
            placement.homes.iter().filter(|(_, home)| is_evicted(home)).map(|(&made, _)| made).collect();
        if !evicted.is_empty() {
            let greedy =
                evicted.into_iter().fold(placement, |placement, made| moved(&placement, made, Home::Parent));
            assert_eq!(check_placement(&creator, &greedy), Err(Fault::Slack));
            count += 1;
        }
    }
    assert!(count > 1000, "only {count}");
}

#[test]
fn the_check_rejects_totals_that_are_too_low() {
    for creator in (0..SEEDS / 10).map(random::creator) {
        let placement = place(&creator);
        let lower_stack =
            placement.stack.checked_sub(1).map(|stack| Placement { stack, ..placement.clone() });
        let lower_frame =
            placement.embedded.checked_sub(1).map(|embedded| Placement { embedded, ..placement.clone() });
        for understated in lower_stack.into_iter().chain(lower_frame) {
            assert_eq!(check_placement(&creator, &understated), Err(Fault::Understated));
        }
    }
}

#[test]
fn every_choice_of_fusions_passes_the_check_and_none_can_be_added() {
    let mut refused = 0;
    for seed in 0..SEEDS {
        let runs = random::runs(seed);
        let choices = fuse(&runs);
        assert_eq!(check_fusion(&runs, &choices), Ok(()), "seed {seed}");
        for index in (0..choices.len()).filter(|&index| choices[index].is_err()) {
            let mut more = choices.clone();
            more[index] = Ok(seed as usize % 2);
            assert!(check_fusion(&runs, &more).is_err(), "seed {seed}");
            refused += 1;
        }
    }
    assert!(refused > 1000, "only {refused}");
}
