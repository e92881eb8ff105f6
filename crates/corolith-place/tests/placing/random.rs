//! Random creators and runs.

use corolith_place::*;
use fastrand::Rng;

pub const BOUNDS: Bounds =
    Bounds { stack: 512, child: 32768, slack: 256, slack_divisor: 4, idle: 4608, vouched: 1024 };

/// An instruction of a random function. Its point is its position.
#[derive(Clone, Copy)]
enum Step {
    Make,
    Destroy(usize),
    Other(Event),
    /// Goes on, or else to this position.
    Branch(usize),
}

fn function(rng: &mut Rng) -> Vec<Step> {
    let (mut steps, mut alive) = (Vec::new(), Vec::new());
    for _ in 0..rng.usize(2..30) {
        steps.push(match rng.u8(0..20) {
            0..=5 => {
                alive.push(steps.len());
                Step::Make
            }
            6..=11 if !alive.is_empty() => Step::Destroy(alive.swap_remove(rng.usize(..alive.len()))),
            12 if !steps.is_empty() => Step::Destroy(rng.usize(..steps.len())),
            13 => Step::Other([Event::Unwind, Event::Jump][rng.usize(..2)]),
            14 | 15 => Step::Branch(rng.usize(..steps.len() + 6)),
            _ => Step::Other(Event::Suspend),
        });
    }
    steps.extend(alive.into_iter().rev().map(Step::Destroy));
    steps.push(Step::Other(Event::Return));
    steps
}

/// The function from `start` on, as the child that is made at `child` sees it.
fn graph(steps: &[Step], start: usize, child: Option<usize>) -> Graph<usize> {
    let last = steps.len() - 1;
    let node = |(point, &step): (usize, &Step)| {
        let event = match step {
            Step::Make => Some(Event::Make),
            Step::Destroy(made) => (Some(made) == child).then_some(Event::Destroy),
            Step::Other(event) => Some(event),
            Step::Branch(_) => None,
        };
        let jump = if let Step::Branch(target) = step { Some(target.min(last)) } else { None };
        let successors =
            (point < last).then_some(point + 1).into_iter().chain(jump).map(|next| next + 1).collect();
        Node { events: Vec::from_iter(event.map(|event| (point, event))), successors }
    };
    [Node { events: Vec::new(), successors: vec![start + 1] }]
        .into_iter()
        .chain(steps.iter().enumerate().map(node))
        .collect()
}

pub fn creator(seed: u64) -> Creator<usize> {
    let rng = &mut Rng::with_seed(seed);
    let steps = function(rng);
    let mut children = Map::default();
    for made in (0..steps.len()).filter(|&point| matches!(steps[point], Step::Make)) {
        let size = (8 << rng.u32(1..9)) + 8 * rng.u64(0..4);
        let child = Child {
            size,
            embedded: rng.u64(..size),
            doubtful: (0..steps.len()).filter(|_| rng.u8(..10) == 0).collect(),
            slack: if rng.u8(..4) == 0 { rng.u64(..size.min(256)) } else { 0 },
            life: (rng.u8(..12) > 0).then(|| graph(&steps, made + 1, Some(made))),
            reach: [Reach::Private, Reach::Escapes(made), Reach::Unknown][rng.usize(..3)],
            has_clear_ends: rng.u8(..6) > 0,
            is_vouched: rng.u8(..10) == 0,
            is_in_loop: rng.bool(),
        };
        children.insert(made, child);
    }
    let may_sleep = |&point: &usize| matches!(steps[point], Step::Other(Event::Suspend)) && rng.u8(..3) > 0;
    let sleeps = (0..steps.len()).filter(may_sleep).collect();
    let (own_size, slack) = (16 << rng.u32(0..9), if rng.u8(..5) == 0 { rng.u64(..=256) } else { 0 });
    Creator {
        children,
        sleeps,
        route: graph(&steps, 0, None),
        own_size,
        embedded: 4 * slack,
        slack,
        bounds: BOUNDS,
    }
}

pub fn runs(seed: u64) -> Runs {
    let rng = &mut Rng::with_seed(seed);
    let mut run = || {
        let mut form = || Form {
            growth: rng.u64(..300).saturating_sub(50),
            largest: rng.u64(..600),
            stack: rng.u64(..300),
            displaced: rng.u64(..200),
        };
        let forms = vec![form(), form()];
        Run { is_hot: rng.bool(), forms }
    };
    let runs = (0..seed % 8).map(|_| run()).collect();
    let cold_room = rng.u64(..400);
    Runs {
        runs,
        hot_room: cold_room + rng.u64(..400),
        cold_room,
        size_limit: 500,
        stack_room: 512,
        embedded: rng.u64(..600),
    }
}
