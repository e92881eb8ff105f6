//! Inlines the ramps that LLVM's inliner has left, where that lets their frames be elided or reused.

use super::allowance::{Allowance, spend};
use super::frames::Site;
use super::verdict::{Judge, Obstacle};
use super::{note_obstacle, recycle, tidy, uncover_handles};
use crate::marker::{RAMP, VOUCHED};
use crate::{Map, Set, prepare};
use corolith_llvm::{Call, Function, Host};

/// The most instructions that a ramp may have.
const SIZE_LIMIT: usize = 1500;
/// The same when optimising for size.
const SMALL_SIZE_LIMIT: usize = 30;
/// On a call or a site in a trial: which call of the real function it stands for.
const TRIAL: &str = "corolith-trial";

pub fn calls_in(function: Function) -> Vec<Call> {
    let mut calls = function.calls();
    calls.retain(|call| call.called_function().is_some_and(|callee| callee.attributes().has(RAMP)));
    calls
}

/// Returns whether anything changed.
pub fn inline(host: Host, function: Function, allowance: &Allowance) -> bool {
    let mut room = allowance.room();
    let limit = if function.attributes().has("optsize") { SMALL_SIZE_LIMIT } else { SIZE_LIMIT };
    let mut changed = false;
    let mut candidates = Vec::new();
    for call in calls_in(function) {
        let is_vouched = prepare::release_vouched_call(call);
        let ramp = call.called_function().expect("a direct call");
        changed |= is_vouched;
        if call.is("noinline") {
            note_obstacle(call, Obstacle::NoInline);
        } else if ramp == function || !host.can_inline(function, ramp) || !spend(&mut room, ramp, limit) {
            note_obstacle(call, Obstacle::NotInlined);
        } else if is_vouched {
            inline_tagging(&[call], |_, site| site.0.attributes().add(VOUCHED));
        } else if is_returned(call) {
            note_obstacle(call, Obstacle::Escapes);
        } else {
            candidates.push(call);
        }
    }
    if !candidates.is_empty() && can_be_tried(function) {
        for (call, verdict) in candidates.iter().zip(try_out(host, function, &candidates)) {
            match verdict {
                Ok(()) => changed |= call.inline(),
                Err(obstacle) => note_obstacle(*call, obstacle),
            }
        }
    }
    changed
}

fn is_returned(call: Call) -> bool {
    call.argument_count() > 0 && call.argument_attributes(0).has("sret") && call.operand(0).is_argument()
}

/// Inlines `calls`, and calls `tag` with the position of each and the site of its own frame.
pub fn inline_tagging(calls: &[Call], mut tag: impl FnMut(usize, Site)) {
    let Some(function) = calls.first().map(|call| call.function()) else { return };
    // The sites are told apart by a tag that the ramp's own marker has while it is being inlined.
    let mut ramp_sites = Set::default();
    for (position, call) in calls.iter().enumerate() {
        let ramp = call.called_function().expect("a direct call");
        let mut namesakes = Site::all_in(ramp).into_iter().filter(|site| site.name() == ramp.name());
        let own = namesakes.next().filter(|_| namesakes.next().is_none());
        own.iter().for_each(|site| site.0.attributes().set_text(TRIAL, &position.to_string()));
        ramp_sites.extend(own);
        call.inline();
    }
    ramp_sites.iter().for_each(|site| site.0.attributes().remove(TRIAL));
    for site in Site::all_in(function) {
        if let Some(position) = site.0.attributes().text(TRIAL).and_then(|position| position.parse().ok()) {
            site.0.attributes().remove(TRIAL);
            tag(position, site);
        }
    }
}

/// Whether a copy of `function` does the same. It would jump to the original's labels.
pub fn can_be_tried(function: Function) -> bool {
    function.blocks().all(|block| block.address().is_none())
}

/// A copy of a function in which some of its calls are inlined, to see what would come of that.
pub struct Trial {
    host: Host,
    pub copy: Function,
    /// The site that each call has become, unless it has been optimised away or duplicated.
    pub sites: Vec<Option<Site>>,
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.host.erase(self.copy);
    }
}

impl Trial {
    /// The calls go to `stand_in` if there is one.
    pub fn new(host: Host, function: Function, calls: &[Call], stand_in: Option<Function>) -> Trial {
        const POSITION: &str = "corolith-position";
        let copy = function.duplicate();
        let twins: Map<Call, Call> = function.calls().into_iter().zip(copy.calls()).collect();
        let calls: Vec<_> = calls.iter().map(|call| twins[call]).collect();
        stand_in.iter().for_each(|ramp| calls.iter().for_each(|call| call.set_callee(ramp.value())));
        inline_tagging(&calls, |position, site| {
            site.0.attributes().set_text(POSITION, &position.to_string())
        });
        tidy(host, copy);
        uncover_handles(host, copy, SIZE_LIMIT);
        let mut found = vec![Vec::new(); calls.len()];
        for site in Site::all_in(copy) {
            if let Some(position) =
                site.0.attributes().text(POSITION).and_then(|position| position.parse::<usize>().ok())
            {
                found[position].push(site);
            }
        }
        Trial {
            host,
            copy,
            sites: found
                .into_iter()
                .map(|sites| sites.first().copied().filter(|_| sites.len() == 1))
                .collect(),
        }
    }
}

fn try_out(host: Host, function: Function, calls: &[Call]) -> Vec<Result<(), Obstacle>> {
    let trial = Trial::new(host, function, calls, None);
    let mut judge = Judge::new(host, trial.copy);
    let verdict = |site: &Option<Site>| {
        let site = site.ok_or(Obstacle::NotInlined)?;
        judge
            .consider(site)
            .map(drop)
            .or_else(|obstacle| recycle::is_promising(site).then_some(()).ok_or(obstacle))
    };
    trial.sites.iter().map(verdict).collect()
}
