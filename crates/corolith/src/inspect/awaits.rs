//! Which coroutine awaits which.
//!
//! A report has calls, not awaits. A call counts as awaited if its frame is in the caller's, or if its line has a
//! suspend or something that the caller keeps across one. Any other call, such as a spawn, starts a chain.

use std::collections::{BTreeSet, HashSet};

use corolith_report::{Coroutine, Location, Slot, SlotKind, SuspendKind};

use super::directory::Directory;
use super::survey::{CallSite, Survey};

#[derive(Clone, Copy)]
pub struct Await<'a> {
    /// An index of a frame.
    pub callee: usize,
    /// The call that makes the frame, which may be in an ordinary function that returns it.
    pub site: &'a CallSite,
    /// The place in the source of the coroutine that awaits.
    pub location: Option<&'a Location>,
    /// The number of the suspend whose operand it is part of. Such calls are alive together.
    pub suspend: Option<usize>,
}

/// Both lists go by the index of a frame.
pub struct Awaits<'a> {
    /// What it awaits.
    pub made_by: Vec<Vec<Await<'a>>>,
    /// The calls of it that no coroutine awaits.
    pub starts: Vec<Vec<&'a CallSite>>,
}

/// A call of a coroutine, or of a function that returns one.
struct Origin<'a> {
    caller: &'a str,
    inlined_from: &'a BTreeSet<String>,
    location: Option<&'a Location>,
    input: &'a str,
}

struct Reader<'a> {
    survey: &'a Survey,
    directory: Directory<'a>,
    /// The names of a function and of a coroutine that it calls.
    called: HashSet<(&'a str, &'a str)>,
    awaits: Awaits<'a>,
    /// The calls that are in the code of one coroutine, which was fused or inlined into another function.
    copies: Vec<(usize, Await<'a>)>,
}

impl<'a> Awaits<'a> {
    pub fn of(survey: &'a Survey) -> Self {
        let count = survey.frames.len();
        let mut reader = Reader {
            survey,
            directory: Directory::of(&survey.frames),
            called: survey.calls.iter().map(|site| (&*site.call.caller, &*site.call.callee)).collect(),
            awaits: Awaits { made_by: vec![Vec::new(); count], starts: vec![Vec::new(); count] },
            copies: Vec::new(),
        };
        survey.calls.iter().for_each(|site| reader.read(site));
        let Reader { mut awaits, copies, .. } = reader;
        // The coroutine's own code may be gone, and then only the copy tells of the call.
        for (caller, copy) in copies {
            if awaits.made_by[caller].iter().all(|own| own.callee != copy.callee) {
                awaits.made_by[caller].push(copy);
            }
        }
        // The copies of one call may differ in their outcomes. One that allocates counts.
        for made in &mut awaits.made_by {
            made.sort_by_key(|one| (one.location, one.callee, !one.site.allocates()));
            made.dedup_by_key(|one| (one.location, one.callee));
        }
        awaits
    }
}

impl<'a> Reader<'a> {
    fn read(&mut self, site: &'a CallSite) {
        let Some(callee) = self.directory.callee(site) else { return };
        let CallSite { call, input, .. } = site;
        let (caller, inlined_from, location) = (&call.caller, &call.inlined_from, call.location.as_ref());
        let (mut pending, mut factories) =
            (vec![Origin { caller, inlined_from, location, input }], HashSet::new());
        while let Some(origin) = pending.pop() {
            if let Some(author) = self.inlined_coroutine(&origin) {
                self.copies.push((author, Await { callee, site, location: None, suspend: None }));
            } else if let Some(caller) = self.directory.find(origin.caller, origin.location, origin.input) {
                let (coroutine, location) = (&self.survey.frames[caller].coroutine, origin.location);
                let is_elided = !site.allocates() || site.stock_allocates == Some(false);
                if is_elided || location.is_none_or(|at| is_held_at(coroutine, at)) {
                    let suspend = location.and_then(|at| suspend_before(coroutine, at));
                    self.awaits.made_by[caller].push(Await { callee, site, location, suspend });
                } else {
                    self.awaits.starts[callee].push(site);
                }
            } else if let Some(calls) =
                self.survey.factory_calls.get(origin.caller).filter(|_| site.allocates())
            {
                if factories.insert(origin.caller) {
                    pending.extend(calls.iter().map(|call| Origin {
                        caller: &call.caller,
                        inlined_from: &call.inlined_from,
                        location: call.location.as_ref(),
                        input: &call.input,
                    }));
                }
            } else {
                self.awaits.starts[callee].push(site);
            }
        }
    }

    /// The innermost coroutine that the call was inlined from: the one that calls none of the others.
    fn inlined_coroutine(&self, origin: &Origin<'a>) -> Option<usize> {
        let calls_another = |name: &str| {
            origin.inlined_from.iter().any(|other| other != name && self.called.contains(&(name, other)))
        };
        let coroutines = (origin.inlined_from.iter())
            .filter_map(|name| Some((calls_another(name), self.directory.find(name, None, origin.input)?)));
        coroutines.min().map(|(_, index)| index)
    }
}

fn shares_line(place: &Option<Location>, call: &Location) -> bool {
    place.as_ref().is_some_and(|place| place.line == call.line && place.file == call.file)
}

fn is_held_at(caller: &Coroutine, call: &Location) -> bool {
    let suspends = caller.suspends.iter().filter(|suspend| suspend.kind == SuspendKind::Await);
    // Without optimisation a temporary has no scope, and keeps its bytes to the very end.
    let is_final = |number| caller.suspends.get(number as usize).is_some_and(|suspend| suspend.is_final);
    let is_unscoped = |slot: &Slot| slot.live.iter().any(|range| is_final(range.end.saturating_sub(1)));
    let slots = caller.slots.iter().filter(|slot| {
        matches!(slot.kind, SlotKind::Local | SlotKind::Value) && (slot.name.is_some() || !is_unscoped(slot))
    });
    let mut places = suspends.map(|suspend| &suspend.location).chain(slots.map(|slot| &slot.location));
    places.any(|place| shares_line(place, call))
}

/// The nearest `co_await` to the left of `call`.
fn suspend_before(caller: &Coroutine, call: &Location) -> Option<usize> {
    let on_line = (caller.suspends.iter().enumerate())
        .filter(|(_, suspend)| suspend.kind == SuspendKind::Await && shares_line(&suspend.location, call));
    let columns = on_line.filter_map(|(number, suspend)| Some((suspend.location.as_ref()?.column, number)));
    columns.filter(|&(column, _)| column < call.column).max().map(|(_, number)| number)
}
