//! Gives each child a home, within the bounds on the native stack and on the creator's frame.
//!
//! Two frames are alive together only if one is made while the other is. So the bytes in use peak at the
//! making of some child, and it is enough to count them there.

use crate::{Child, Creator, Event, Home, Map, Placement, Point, Reach, Reason, Refusal, Set, Span, span};

pub fn place<P: Point>(creator: &Creator<P>) -> Placement<P> {
    let mut homes = Map::default();
    let [mut stack, mut parent] = [(); 2].map(|()| Household::new(creator));
    let mut for_stack = Vec::new();
    for (&made, child) in &creator.children {
        let home = match prove(made, child) {
            Ok(span) if span.suspends.is_empty() => {
                for_stack.push((made, span));
                Home::Stack
            }
            Err(refusal) if !child.is_vouched => Home::Heap(refusal),
            _ if child.size > creator.bounds.child => Home::Heap(Reason::ChildLimit.at(None)),
            proof => {
                parent.admit(made, proof.ok());
                Home::Parent
            }
        };
        homes.insert(made, home);
    }

    for_stack.sort_by_key(|(made, _)| !creator.children[made].is_in_loop);
    for (made, span) in for_stack {
        if stack.peak_with(made, &span) <= creator.bounds.stack {
            stack.admit(made, Some(span));
        } else {
            homes[&made] = Home::Heap(Reason::StackLimit.at(None));
        }
    }
    let slack = parent.trim(|made, refusal| homes[&made] = Home::Heap(refusal));
    Placement { homes, stack: stack.peak(), embedded: parent.peak(), slack }
}

/// What happens while the child that `made` makes is alive, if its life allows it to be embedded.
pub fn prove<P: Point>(made: P, child: &Child<P>) -> Result<Span<P>, Refusal<P>> {
    let span = span(made, child.life.as_ref().ok_or(Reason::Unknown.at(None))?);
    match (span, child.reach) {
        (Err(Refusal { reason: Reason::Outlives, .. }), Reach::Escapes(point)) => {
            Err(Reason::Escapes.at(point))
        }
        (Ok(Span { abandoned: Some(refusal), .. }), Reach::Escapes(_) | Reach::Unknown) => Err(refusal),
        (span, _) => span,
    }
}

/// The children in one home.
struct Household<'a, P> {
    creator: &'a Creator<P>,
    /// One that is only vouched for has no span.
    spans: Map<P, Option<Span<P>>>,
    /// At the making of each child, the children with clear ends that are alive, and their bytes.
    crowds: Map<P, (Set<P>, u64)>,
    /// The bytes of the others, which are never free.
    fixed: u64,
    /// The highest count in `crowds` so far.
    fullest: u64,
}

impl<'a, P: Point> Household<'a, P> {
    fn new(creator: &'a Creator<P>) -> Self {
        Household { creator, spans: Map::default(), crowds: Map::default(), fixed: 0, fullest: 0 }
    }

    fn child(&self, made: P) -> &'a Child<P> {
        &self.creator.children[&made]
    }

    fn shares_bytes(&self, made: P) -> bool {
        self.spans[&made].is_some() && self.child(made).has_clear_ends
    }

    fn peak(&self) -> u64 {
        self.fixed + self.crowds.values().map(|(_, bytes)| *bytes).max().unwrap_or(0)
    }

    fn peak_with(&self, made: P, span: &Span<P>) -> u64 {
        let size = self.child(made).size;
        if !self.child(made).has_clear_ends {
            return self.fixed + self.fullest + size;
        }
        let joined = span.makes.iter().chain([&made]).filter_map(|point| self.crowds.get(point));
        self.fixed + self.fullest.max(joined.map(|(_, bytes)| *bytes).max().unwrap_or(0) + size)
    }

    fn admit(&mut self, made: P, span: Option<Span<P>>) {
        let size = self.child(made).size;
        self.spans.insert(made, span);
        let Some(span) = self.spans[&made].as_ref().filter(|_| self.shares_bytes(made)) else {
            return self.fixed += size;
        };
        for &point in span.makes.iter().chain([&made]) {
            let (crowd, bytes) = self.crowds.entry(point).or_default();
            crowd.insert(made);
            *bytes += size;
            self.fullest = self.fullest.max(*bytes);
        }
    }

    fn evict(&mut self, made: P) {
        let (size, shares_bytes) = (self.child(made).size, self.shares_bytes(made));
        let Some(span) = self.spans.swap_remove(&made).flatten().filter(|_| shares_bytes) else {
            return self.fixed -= size;
        };
        for point in span.makes.iter().chain([&made]) {
            let (crowd, bytes) = &mut self.crowds[point];
            crowd.swap_remove(&made);
            *bytes -= size;
        }
    }

    /// Evicts children until the creator's frame is within bounds, and returns the slack that is left.
    fn trim(&mut self, mut evicted: impl FnMut(P, Refusal<P>)) -> u64 {
        let Creator { bounds, own_size, embedded, slack: earlier, .. } = *self.creator;
        let exempt = self.exempt();
        loop {
            let present = exempt.iter().filter(|made| self.spans.contains_key(*made));
            let granted: u64 = present.map(|&made| self.child(made).size).sum();
            let idle_limit = granted + bounds.idle.saturating_sub(embedded);
            let (limit, sleep, refusal) = match self.ebb(&exempt) {
                _ if self.peak() > idle_limit => (idle_limit, None, Reason::IdleLimit.at(None)),
                None => return earlier,
                Some(Ebb { sleep, used }) => {
                    let used = used + granted;
                    let allowed =
                        bounds.slack.max((own_size + used) / bounds.slack_divisor).saturating_sub(earlier);
                    if self.peak() <= used + allowed {
                        return earlier + self.peak().saturating_sub(used);
                    }
                    let reason = if sleep.is_some() { Reason::SlackAtSleep } else { Reason::SlackIfSkipped };
                    (used + allowed, sleep, reason.at(sleep))
                }
            };
            self.shrink_to(limit, sleep, &exempt).into_iter().for_each(|made| evicted(made, refusal));
        }
    }

    /// Evicts, wherever more than `limit` bytes are taken, the children that are of least use at `sleep`.
    fn shrink_to(&mut self, limit: u64, sleep: Option<P>, exempt: &Set<P>) -> Vec<P> {
        let fixed: Vec<P> = self.spans.keys().copied().filter(|&made| !self.shares_bytes(made)).collect();
        let points: Vec<_> = self.crowds.keys().copied().map(Some).chain([None]).collect();
        let mut evicted = Vec::new();
        for point in points {
            let taken =
                |household: &Self| household.fixed + point.map_or(0, |point| household.crowds[&point].1);
            if taken(self) <= limit {
                continue;
            }
            let present = point.iter().flat_map(|point| &self.crowds[point].0).chain(&fixed).copied();
            let mut present: Vec<P> = present.filter(|made| self.spans.contains_key(made)).collect();
            present.sort_by_key(|&made| {
                let waste = if exempt.contains(&made) {
                    0
                } else {
                    self.child(made).size - self.used_at(made, sleep)
                };
                (waste, self.creator.children.get_index_of(&made))
            });
            while taken(self) > limit {
                let worst = present.pop().expect("some child takes the bytes");
                self.evict(worst);
                evicted.push(worst);
            }
        }
        evicted
    }

    /// The vouched children that may cost what they do with stock LLVM, which gives each bytes of its own.
    fn exempt(&self) -> Set<P> {
        let mut vouched = self.spans.keys().copied().filter(|&made| self.child(made).is_vouched).peekable();
        let is_as_with_stock = |&first: &P| {
            self.child(first).embedded <= self.creator.bounds.slack
                && self.least_on_route(|made| u64::from(made == first)) == Some(1)
                && !self.may_sleep_before(first)
        };
        // An earlier placement has had the exemption already.
        let first = vouched.next_if(|first| self.creator.embedded == 0 && is_as_with_stock(first));
        let mut room = self.creator.bounds.vouched.saturating_sub(self.creator.embedded);
        let fits = |&made: &P| room.checked_sub(self.child(made).size).map(|left| room = left).is_some();
        first.into_iter().chain(vouched.filter(fits)).collect()
    }

    /// Whether the creator may sleep before it makes a child. Stock LLVM seldom embeds such a one.
    fn may_sleep_before(&self, made: P) -> bool {
        let (route, mut seen, mut may_sleep) = (&self.creator.route, Set::from_iter([0]), false);
        corolith_flow::solve([0], |node, pending| {
            let decides = |(point, _): &&(P, Event)| *point == made || self.creator.sleeps.contains(point);
            match route[node].events.iter().find(decides) {
                Some(&(point, _)) => may_sleep |= point != made,
                None => {
                    pending.extend(route[node].successors.iter().copied().filter(|&next| seen.insert(next)))
                }
            }
        });
        may_sleep
    }

    /// How many bytes of a child are surely in use at a sleep.
    fn used_at(&self, made: P, sleep: Option<P>) -> u64 {
        let child = self.child(made);
        let is_alive =
            |(span, sleep): (&Span<P>, P)| span.suspends.contains(&sleep) && !child.doubtful.contains(&sleep);
        if self.spans[&made].as_ref().zip(sleep).is_some_and(is_alive) { child.size - child.slack } else { 0 }
    }

    /// Where the fewest bytes are in use, by the children that are not exempt.
    fn ebb(&self, exempt: &Set<P>) -> Option<Ebb<P>> {
        let mut at_sleeps: Map<P, u64> = self.creator.sleeps.iter().map(|&sleep| (sleep, 0)).collect();
        let mut at_makes = Map::<P, u64>::default();
        for (&made, span) in self.spans.iter().filter(|(made, _)| !exempt.contains(*made)) {
            for &suspend in span.iter().flat_map(|span| &span.suspends) {
                at_sleeps
                    .get_mut(&suspend)
                    .into_iter()
                    .for_each(|bytes| *bytes += self.used_at(made, Some(suspend)));
            }
            for &point in span.iter().flat_map(|span| &span.makes).chain([&made]) {
                *at_makes.entry(point).or_default() += self.child(made).size - self.child(made).slack;
            }
        }
        let at_end = self.least_on_route(|made| at_makes.get(&made).copied().unwrap_or(0));
        let ebbs = at_sleeps.into_iter().map(|(sleep, used)| Ebb { sleep: Some(sleep), used });
        ebbs.chain(at_end.map(|used| Ebb { sleep: None, used })).min_by_key(|ebb| ebb.used)
    }

    /// The least, over the ways to a return, of the greatest `weight` of a make on that way.
    fn least_on_route(&self, weight: impl Fn(P) -> u64) -> Option<u64> {
        let route = &self.creator.route;
        let mut on_entry = vec![u64::MAX; route.len()];
        *on_entry.first_mut()? = 0;
        let mut at_returns = Map::default();
        corolith_flow::solve([0], |node, pending| {
            let mut greatest = on_entry[node];
            for &(point, event) in &route[node].events {
                match event {
                    Event::Make => greatest = greatest.max(weight(point)),
                    Event::Return => _ = at_returns.insert(node, greatest),
                    _ => {}
                }
            }
            for &next in &route[node].successors {
                if greatest < on_entry[next] {
                    on_entry[next] = greatest;
                    pending.insert(next);
                }
            }
        });
        at_returns.into_values().min()
    }
}

/// A sleep, or else the way through the creator that runs the least, and the bytes in use there.
#[derive(Clone, Copy)]
struct Ebb<P> {
    sleep: Option<P>,
    used: u64,
}
