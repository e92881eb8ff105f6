//! Inlines ramps into a copy of a function, to see what would come of their frames.
//!
//! Assumes nothing of the result: it only chooses what to inline, and each frame is judged again in the real
//! function.

use super::account::Account;
use super::apply::ramps::inline_marking;
use super::{expose, plan_homes};
use crate::Map;
use crate::analysis::frames::Site;
use crate::ir::tags::ORIGIN;
use crate::report::diagnosis::allocation::{refuse, refuse_as};
use crate::report::obstacle::Obstacle;
use corolith_llvm::{Call, Instruction};
use corolith_place::Home;

/// Those of `calls` whose frames would be embedded. The others get a note of why not.
pub fn embeddable(account: &Account, calls: &[Call]) -> Vec<Call> {
    let (cx, function) = (account.cx, account.function);
    // A copy would jump to the original's labels.
    let can_be_copied = || function.blocks().all(|block| block.address().is_none());
    if calls.is_empty() || !account.has_time(2) || !can_be_copied() {
        let obstacle = if account.has_time(2) { Obstacle::NotInlined } else { Obstacle::CompileTime };
        calls.iter().for_each(|&call| refuse(cx, call, obstacle, None));
        return Vec::new();
    }
    let copy = function.duplicate();
    let copies: Map<Call, Call> = function.calls().into_iter().zip(copy.calls()).collect();
    for (position, call) in calls.iter().enumerate() {
        inline_marking(
            copies[call],
            |site| ORIGIN.set(site.0.attributes(), &position),
            |site| ORIGIN.remove(site.0.attributes()),
        );
    }
    let mut trial = account.for_trial(copy);
    trial.tidy();
    expose::handles(&mut trial);
    expose::note_harmless_calls(copy);
    let verdicts = verdicts(&trial, calls.len());

    let mut embeddable = Vec::new();
    for (&call, verdicts) in calls.iter().zip(verdicts) {
        match verdicts[..] {
            [Ok(())] => embeddable.push(call),
            [Err((site, obstacle, cause)), ..] => refuse_as(cx, call, site.0, obstacle, cause),
            _ => refuse(cx, call, Obstacle::NotInlined, None),
        }
    }
    cx.erase(copy);
    embeddable
}

type Verdict = Result<(), (Site, Obstacle, Option<Instruction>)>;

/// For each call, one for each site that it has become. The optimiser may have removed or repeated it.
fn verdicts(trial: &Account, count: usize) -> Vec<Vec<Verdict>> {
    let (children, placement) = plan_homes(trial);
    let placed = children.sites.keys().zip(placement.homes.values()).map(|(&site, home)| match *home {
        Home::Heap(refusal) => (site, Err((site, Obstacle::Placer(refusal.reason), refusal.point))),
        Home::Stack | Home::Parent => (site, Ok(())),
    });
    let barred = children
        .barred
        .iter()
        .map(|&(site, obstacle): &(Site, Obstacle)| (site, Err((site, obstacle, None))));
    let mut verdicts = vec![Vec::new(); count];
    for (site, verdict) in placed.chain(barred) {
        ORIGIN.get(site.0.attributes()).into_iter().for_each(|position| verdicts[position].push(verdict));
    }
    verdicts
}
