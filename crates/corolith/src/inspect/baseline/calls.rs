//! Finds each call in the baseline, and says which have begun to allocate.
//!
//! Lines move and inlining changes, so a call is known by its callee and by the functions that make it. Of
//! several such calls, those with the same outcome are paired first: only a rise in their number counts.

use std::collections::{HashMap, HashSet};

use super::pairing::Pairing;
use crate::inspect::abbreviate::stem;
use crate::inspect::crossing::BlindSpot;
use crate::inspect::directory::Directory;
use crate::inspect::survey::{CallSite, Survey};

#[derive(Default)]
pub struct Changes<'a> {
    /// A call that was elided, and the one that allocates in its place.
    pub begun: Vec<(&'a CallSite, &'a CallSite)>,
    /// Those that allocate, and that the baseline does not have.
    pub added: Vec<&'a CallSite>,
    /// What may hide a call that was elided, and is no longer seen.
    pub hidden: Vec<&'a BlindSpot>,
    /// How many no longer allocate.
    pub stopped: usize,
}

/// A call, with the names that its functions have now.
#[derive(Clone, Copy)]
struct Named<'a> {
    site: &'a CallSite,
    callee: &'a str,
    caller: &'a str,
    /// Counted from the start of the caller, if that is known.
    line: u32,
}

impl<'a> Named<'a> {
    fn in_file(self) -> (&'a str, &'a str, &'a str) {
        (self.callee, self.caller, self.site.place().0)
    }

    /// Whether the code of this call may be that of `other`, inlined.
    fn is_copy_of(self, other: Named) -> bool {
        self.site.call.inlined_from.contains(other.caller)
    }
}

/// `renamed` gives the present names of the baseline's coroutines.
pub fn compare<'a>(old: &'a Survey, new: &'a Survey, renamed: &HashMap<&'a str, &'a str>) -> Changes<'a> {
    let (before, after) = (named(old, renamed), named(new, &HashMap::new()));
    let (allocated_before, allocated_after) = (allocating_by_callee(&before), allocating_by_callee(&after));
    let Pairing { pairs, old: gone, new: come } = Pairing::new(before, after)
        .by(|call| (call.in_file(), call.site.allocates(), call.site.place().2, call.line))
        .by(|call| (call.in_file(), call.site.allocates(), call.site.place().2))
        .by(|call| (call.in_file(), call.site.allocates()))
        .by(Named::in_file)
        .by(|call| (call.callee, stem(call.caller), call.site.allocates()))
        .by(|call| (call.callee, stem(call.caller)));

    let mut changes = Changes::default();
    for (old, new) in pairs {
        match (old.site.allocates(), new.site.allocates()) {
            (false, true) => changes.begun.push((old.site, new.site)),
            (true, false) => changes.stopped += 1,
            _ => {}
        }
    }
    let mut come = allocating_by_callee(&come);
    let known_spots: HashSet<_> = old.blind_spots.iter().map(|spot| &spot.message).collect();
    let new_spots =
        Vec::from_iter(new.blind_spots.iter().filter(|spot| !known_spots.contains(&spot.message)));
    for &elided in gone.iter().filter(|call| !call.site.allocates()) {
        // The function that makes the frame is no longer inlined into its caller.
        let is_factory = |call: &&Named| {
            elided.is_copy_of(**call) && new.receivers(call.caller).iter().any(|name| *name == elided.caller)
        };
        let unpaired = come.entry(elided.callee).or_default();
        let moved = unpaired.iter().find(|call| call.is_copy_of(elided) || elided.is_copy_of(**call));
        let successor = moved.or_else(|| allocated_after.get(elided.callee)?.iter().find(is_factory));
        if let Some(&Named { site, .. }) = successor {
            unpaired.retain(|call| !std::ptr::eq(call.site, site));
            changes.begun.push((elided.site, site));
        } else {
            let spot = new_spots.iter().find(|spot| spot.caller.as_deref() == Some(elided.caller));
            changes.hidden.extend(spot.copied());
        }
    }
    let is_known = |call: &Named| {
        let mut earlier = allocated_before.get(call.callee).into_iter().flatten();
        earlier.any(|&earlier| call.is_copy_of(earlier) || earlier.is_copy_of(*call))
    };
    let mut unknown = Vec::from_iter(come.into_values().flatten().filter(|call| !is_known(call)));
    unknown.sort_by_key(|call| call.site.place());
    // A call may have moved to another function, or its function may have been renamed.
    let moved =
        Pairing::new(gone, unknown).by(|call| (call.callee, call.site.place().0, call.site.allocates()));
    changes.added = moved.new.into_iter().map(|call| call.site).collect();
    changes
}

fn named<'a>(survey: &'a Survey, renamed: &HashMap<&'a str, &'a str>) -> Vec<Named<'a>> {
    let directory = Directory::of(&survey.frames);
    let name = |name: &'a str| renamed.get(name).copied().unwrap_or(name);
    // Copies of one call that differ only in their reasons are one.
    let mut seen = HashSet::new();
    let sites = survey
        .calls
        .iter()
        .filter(|&site| seen.insert((site.place(), &site.call.callee, &site.call.caller, site.allocates())));
    let calls = sites.map(|site| {
        let caller = directory.find(&site.call.caller, site.call.location.as_ref(), &site.input);
        let start = caller.map_or(0, |caller| survey.frames[caller].place().1);
        let line = site.place().1.saturating_sub(start);
        Named { site, callee: name(&site.call.callee), caller: name(&site.call.caller), line }
    });
    calls.collect()
}

fn allocating_by_callee<'a>(calls: &[Named<'a>]) -> HashMap<&'a str, Vec<Named<'a>>> {
    let mut by_callee = HashMap::<_, Vec<_>>::new();
    for &call in calls.iter().filter(|call| call.site.allocates()) {
        by_callee.entry(call.callee).or_default().push(call);
    }
    by_callee
}
