//! Verifies a placement and a choice of fusions. It shares no analysis with the placer.
//!
//! It runs each embedded child's life on every path, as a search over pairs of a node and whether the frame is
//! alive. There are finitely many pairs and the search visits all that can occur, so what it does not find
//! cannot happen. The bounds are then counted afresh from the points at which it found each frame alive.

use crate::{Choices, Creator, Event, Graph, Home, Placement, Point, Reach, Runs};
use std::collections::{HashMap, HashSet};
use std::fmt;

/// What is wrong with a decision. A child or a run goes by its position in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Undecided,
    /// Its bytes may be given up or used again while it is alive, or be used after it is dead.
    Unsafe(usize),
    OnStackAcrossSuspend(usize),
    TooLarge(usize),
    Stack,
    Slack,
    /// A total that the placement reports is too low.
    Understated,
    Growth,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the placement fails its check: {self:?}")
    }
}

fn require(holds: bool, fault: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault) }
}

struct Embedded<P> {
    made: P,
    size: u64,
    used: u64,
    /// The makes at which it may be alive, and the suspends at which it surely is. `None` if only the front end's word is known.
    alive_at: Option<HashSet<(P, bool)>>,
    has_clear_ends: bool,
}

pub fn check_placement<P: Point>(creator: &Creator<P>, placement: &Placement<P>) -> Result<(), Fault> {
    let (mut on_stack, mut in_parent) = (Vec::new(), Vec::new());
    for (index, (&made, child)) in creator.children.iter().enumerate() {
        let home = placement.homes.get(&made).ok_or(Fault::Undecided)?;
        if matches!(home, Home::Heap(_)) {
            continue;
        }
        let alive_at = child.life.as_ref().and_then(|life| run(made, life, child.reach == Reach::Private));
        let is_in_parent = *home == Home::Parent;
        require(alive_at.is_some() || child.is_vouched && is_in_parent, Fault::Unsafe(index))?;
        let suspends = alive_at.iter().flatten().any(|&(_, is_suspend)| is_suspend);
        require(is_in_parent || !suspends, Fault::OnStackAcrossSuspend(index))?;
        require(!is_in_parent || child.size <= creator.bounds.child, Fault::TooLarge(index))?;
        let alive_at = alive_at.map(|mut points| {
            points.retain(|(point, is_suspend)| !is_suspend || !child.doubtful.contains(point));
            points
        });
        let (size, used, has_clear_ends) = (child.size, child.size - child.slack, child.has_clear_ends);
        if is_in_parent { &mut in_parent } else { &mut on_stack }.push(Embedded {
            made,
            size,
            used,
            alive_at,
            has_clear_ends,
        });
    }
    let (stack, embedded) = (most_bytes(&on_stack), most_bytes(&in_parent));
    require(stack <= creator.bounds.stack, Fault::Stack)?;
    let slack = check_slack(creator, &in_parent, embedded)?;
    require(
        stack <= placement.stack && embedded <= placement.embedded && slack <= placement.slack,
        Fault::Understated,
    )
}

/// The makes and suspends that some path meets with the frame alive, unless a path does what it must not.
fn run<P: Point>(made: P, life: &Graph<P>, is_private: bool) -> Option<HashSet<(P, bool)>> {
    let mut met = HashSet::from([(made, false)]);
    let (mut seen, mut paths) = (HashSet::new(), vec![(0, true)]);
    'paths: while let Some((node, mut is_alive)) = paths.pop() {
        if !seen.insert((node, is_alive)) {
            continue;
        }
        for &(point, event) in &life[node].events {
            match (event, is_alive) {
                (Event::Destroy, true) => is_alive = false,
                (Event::Destroy, false) | (Event::Return, true) => return None,
                (Event::Make, true) if point == made => return None,
                (Event::Make, false) if point == made => continue 'paths,
                (Event::Unwind | Event::Jump, true) if !is_private => return None,
                (Event::Make | Event::Suspend, true) => _ = met.insert((point, event == Event::Suspend)),
                _ => {}
            }
        }
        paths.extend(life[node].successors.iter().map(|&next| (next, is_alive)));
    }
    Some(met)
}

fn total_at<'a, P: Point + 'a>(
    frames: impl Iterator<Item = &'a Embedded<P>>,
    bytes: impl Fn(&Embedded<P>) -> u64,
) -> HashMap<(P, bool), u64> {
    let mut totals = HashMap::new();
    for frame in frames {
        let only_made = HashSet::from([(frame.made, false)]);
        for &point in frame.alive_at.as_ref().unwrap_or(&only_made) {
            *totals.entry(point).or_default() += bytes(frame);
        }
    }
    totals
}

fn most_bytes<P: Point>(frames: &[Embedded<P>]) -> u64 {
    let shares = |frame: &&Embedded<P>| frame.alive_at.is_some() && frame.has_clear_ends;
    let totals = total_at(frames.iter().filter(shares), |frame| frame.size);
    let at_makes = totals.into_iter().filter(|((_, is_suspend), _)| !is_suspend).map(|(_, bytes)| bytes);
    at_makes.max().unwrap_or(0)
        + frames.iter().filter(|frame| !shares(frame)).map(|frame| frame.size).sum::<u64>()
}

/// Returns the slack. Which vouched children are exempt is the placer's choice, so any may be here.
fn check_slack<P: Point>(creator: &Creator<P>, frames: &[Embedded<P>], embedded: u64) -> Result<u64, Fault> {
    let (vouched, others): (Vec<_>, Vec<_>) =
        frames.iter().partition(|frame| creator.children[&frame.made].is_vouched);
    let exempt: u64 = vouched.iter().map(|frame| frame.size).sum();
    require(embedded <= exempt || creator.embedded + embedded - exempt <= creator.bounds.idle, Fault::Slack)?;
    let used = total_at(others.into_iter(), |frame| frame.used);
    let at = |point: P, is_suspend: bool| used.get(&(point, is_suspend)).copied().unwrap_or(0);

    let mut levels: Vec<u64> = used.values().copied().chain([0]).collect();
    levels.sort_unstable();
    let lowest =
        levels.partition_point(|&level| !returns_within(&creator.route, |made| at(made, false) <= level));
    let least = creator.sleeps.iter().map(|&sleep| at(sleep, true)).chain(levels.get(lowest).copied()).min();
    let Some(used) = least.map(|used| used + exempt) else { return Ok(creator.slack) };
    let (bounds, added) = (creator.bounds, embedded.saturating_sub(used));
    let slack = creator.slack + added;
    require(
        added == 0 || slack <= bounds.slack || slack * bounds.slack_divisor <= creator.own_size + used,
        Fault::Slack,
    )?;
    Ok(slack)
}

/// Whether some way to a return passes only makes that are `allowed`.
fn returns_within<P: Point>(route: &Graph<P>, allowed: impl Fn(P) -> bool) -> bool {
    let (mut seen, mut paths) = (HashSet::new(), Vec::from_iter((!route.is_empty()).then_some(0)));
    while let Some(node) = paths.pop() {
        let stops = |&&(point, event): &&(P, Event)| {
            event == Event::Return || event == Event::Make && !allowed(point)
        };
        match route[node].events.iter().find(stops) {
            Some((_, Event::Return)) => return true,
            Some(_) => {}
            None => paths.extend(route[node].successors.iter().filter(|&&next| seen.insert(next))),
        }
    }
    false
}

pub fn check_fusion(runs: &Runs, choices: &Choices) -> Result<(), Fault> {
    require(choices.len() == runs.runs.len(), Fault::Undecided)?;
    let mut fused = Vec::new();
    for (index, (run, choice)) in runs.runs.iter().zip(choices).enumerate() {
        let Ok(choice) = *choice else { continue };
        let form = run.forms.get(choice).ok_or(Fault::Undecided)?;
        require(form.largest <= runs.size_limit, Fault::TooLarge(index))?;
        fused.push((run, form));
    }
    let growth: u64 = fused.iter().map(|(_, form)| form.growth).sum();
    let grows_cold = fused.iter().any(|(run, form)| !run.is_hot && form.growth > 0);
    require(growth <= if grows_cold { runs.cold_room } else { runs.hot_room }, Fault::Growth)?;
    let displaced = runs.embedded.min(fused.iter().map(|(_, form)| form.displaced).sum());
    require(fused.iter().all(|(_, form)| form.stack + displaced <= runs.stack_room), Fault::Stack)
}
