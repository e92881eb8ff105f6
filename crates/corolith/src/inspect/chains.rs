//! Adds up frames along chains of awaits. Only so can a frame that embeds its children be set beside one that
//! does not.

use std::cmp::Reverse;
use std::collections::HashSet;

use corolith_report::Allocates;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::awaits::{Await, Awaits};
use super::cost::Cost;
use super::survey::{CallSite, Chain, Frame, Link, Survey, Totals};

/// The number of chains can be exponential, so only the heaviest from each coroutine are listed.
const MOST_FROM_ONE: usize = 16;

/// The way from a coroutine to the end of a chain. The coroutine's own frame is not in its cost.
#[derive(Clone, Copy)]
struct Tail<'a> {
    cost: Cost,
    step: Option<Step<'a>>,
}

#[derive(Clone, Copy)]
struct Step<'a> {
    awaited: Await<'a>,
    /// How many other children are alive with it.
    beside: usize,
    /// Which of the callee's tails follows, or `None` if a recursion comes round here.
    rest: Option<usize>,
}

/// All that a coroutine awaits, directly or not.
struct Below<'a> {
    /// The heaviest first.
    tails: Vec<Tail<'a>>,
    /// How many there are, listed or not.
    count: u64,
    most: Cost,
}

/// Fills in the chains, the totals, and what each frame holds. The frames must have their labels.
pub fn measure(survey: &mut Survey) {
    let (frames, awaits) = (&survey.frames[..], Awaits::of(survey));
    let order = callees_first(&awaits);
    let mut below: Vec<Option<Below>> = frames.iter().map(|_| None).collect();
    for &index in &order {
        below[index] = Some(add_up(&awaits.made_by[index], frames, &below));
    }
    let below: Vec<_> = below.into_iter().flatten().collect();
    let own: Vec<_> =
        frames.iter().zip(&awaits.starts).map(|(frame, starts)| first_cost(frame, starts)).collect();
    let held: Vec<_> = own.iter().zip(&below).map(|(&own, below)| own + below.most).collect();

    let roots = roots(&awaits, &order);
    let starts = roots.iter().flat_map(|&root| below[root].tails.iter().map(move |&tail| (root, tail)));
    let mut chains: Vec<_> =
        starts.map(|(root, tail)| chain(root, own[root], tail, frames, &below)).collect();
    chains.sort_by_key(|chain| Reverse(chain.cost.weight()));
    let count = roots.iter().map(|&root| below[root].count).fold(0, u64::saturating_add);
    survey.totals = totals(survey, roots.iter().map(|&root| held[root]).collect(), count);
    survey.chains = chains;
    for (frame, held) in survey.frames.iter_mut().zip(held) {
        (frame.held, frame.stock_held) = (held.bytes, held.stock_bytes);
    }
}

/// In a recursion, one callee must come after its caller.
fn callees_first(awaits: &Awaits) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::default();
    let nodes: Vec<_> = awaits.made_by.iter().map(|_| graph.add_node(())).collect();
    for (&caller, made) in nodes.iter().zip(&awaits.made_by) {
        graph.extend_with_edges(made.iter().map(|one| (caller, nodes[one.callee])));
    }
    // A recursion is best entered where the program enters it.
    let mut entries = nodes.clone();
    entries.sort_by_key(|node| {
        (
            graph.neighbors_directed(*node, petgraph::Incoming).next().is_some(),
            awaits.starts[node.index()].is_empty(),
        )
    });
    let (mut walk, mut order) = (DfsPostOrder::empty(&graph), Vec::new());
    for entry in entries {
        walk.move_to(entry);
        order.extend(std::iter::from_fn(|| walk.next(&graph)).map(NodeIndex::index));
    }
    order
}

/// The coroutines that are started without an await, and those that no other root leads to.
fn roots(awaits: &Awaits, callees_first: &[usize]) -> Vec<usize> {
    let (mut roots, mut is_awaited) = (Vec::new(), vec![false; callees_first.len()]);
    for &index in callees_first.iter().rev() {
        if !is_awaited[index] || !awaits.starts[index].is_empty() {
            roots.push(index);
        }
        awaits.made_by[index].iter().for_each(|one| is_awaited[one.callee] = true);
    }
    roots.sort();
    roots
}

/// `below` lacks the callees that lead back to the coroutine which has `made` the awaits.
fn add_up<'a>(made: &[Await<'a>], frames: &[Frame], below: &[Option<Below>]) -> Below<'a> {
    let mut all = Below { tails: Vec::new(), count: 0, most: Cost::NOTHING };
    let mut listed = HashSet::new();
    for together in made.chunk_by(|a, b| a.suspend.is_some() && a.suspend == b.suspend) {
        let own_cost = |one: &Await| call_cost(&frames[one.callee], one.site);
        let most = |one: &Await| {
            own_cost(one) + below[one.callee].as_ref().map_or(Cost::NOTHING, |below| below.most)
        };
        all.most = all.most.most(together.iter().map(most).sum());
        for (position, &awaited) in together.iter().enumerate() {
            let further = below[awaited.callee].as_ref();
            let beside = together[..position].iter().chain(&together[position + 1..]);
            let cost = own_cost(&awaited) + beside.map(most).sum();
            // Two such chains would read the same.
            if !listed.insert((
                awaited.callee,
                awaited.location.map(|at| at.line),
                cost.bytes,
                together.len(),
            )) {
                continue;
            }
            let tail = |rest, further| Tail {
                cost: cost + further,
                step: Some(Step { awaited, beside: together.len() - 1, rest }),
            };
            all.count = all.count.saturating_add(further.map_or(1, |further| further.count));
            match further {
                Some(further) => all
                    .tails
                    .extend(further.tails.iter().enumerate().map(|(rest, own)| tail(Some(rest), own.cost))),
                None => all.tails.push(tail(None, Cost::NOTHING)),
            }
        }
    }
    if made.is_empty() {
        (all.tails, all.count) = (vec![Tail { cost: Cost::NOTHING, step: None }], 1);
    }
    all.tails.sort_by_key(|tail| Reverse(tail.cost.weight()));
    all.tails.truncate(MOST_FROM_ONE);
    all
}

/// The bytes of an elided frame are its caller's already.
fn call_cost(callee: &Frame, site: &CallSite) -> Cost {
    let (allocates, stock_allocates) = (site.allocates(), site.allocates_with_stock());
    Cost {
        bytes: if allocates { callee.coroutine.size } else { 0 },
        stock_bytes: if stock_allocates { callee.stock_size } else { Some(0) },
        allocations: allocates.into(),
        stock_allocations: Some(stock_allocates.into()),
    }
}

/// The first frame of a chain counts wherever it is. If no call of it is known, it is taken to be allocated.
fn first_cost(frame: &Frame, starts: &[&CallSite]) -> Cost {
    let unseen = u64::from(starts.is_empty() && frame.coroutine.allocates != Allocates::Never);
    let of_unseen = Cost { allocations: unseen, stock_allocations: Some(unseen), ..Cost::NOTHING };
    let of_calls = starts.iter().fold(of_unseen, |most, site| most.most(call_cost(frame, site)));
    Cost {
        bytes: frame.coroutine.size,
        stock_bytes: frame.stock_size,
        stock_allocations: frame.stock_size.and(of_calls.stock_allocations),
        ..of_calls
    }
}

fn chain<'a>(root: usize, own: Cost, tail: Tail<'a>, frames: &[Frame], below: &[Below<'a>]) -> Chain {
    let link = |index: usize, called_at, beside| Link {
        coroutine: Some(index),
        label: frames[index].label.clone(),
        called_at,
        beside,
    };
    let mut chain = Chain { cost: own + tail.cost, recurs: false, links: vec![link(root, None, 0)] };
    let mut next = tail.step;
    while let Some(Step { awaited, beside, rest }) = next {
        chain.links.push(link(awaited.callee, awaited.location.cloned(), beside));
        chain.recurs = rest.is_none();
        next = rest.and_then(|rest| below[awaited.callee].tails[rest].step);
    }
    chain
}

/// `held` is the most that the chains of each root cost.
fn totals(survey: &Survey, mut held: Vec<Cost>, chains: u64) -> Totals {
    let roots = held.len();
    held.retain(|cost| !survey.compared || cost.stock_bytes.is_some());
    let if_compared = |figure: Option<u64>| figure.filter(|_| survey.compared);
    let cost = held.iter().copied().sum::<Cost>();
    let calls =
        |is_counted: fn(&CallSite) -> bool| survey.calls.iter().filter(|site| is_counted(site)).count();
    Totals {
        roots,
        roots_left_out: roots - held.len(),
        chains,
        cost: Cost {
            stock_bytes: if_compared(cost.stock_bytes),
            stock_allocations: if_compared(cost.stock_allocations),
            ..cost
        },
        calls: survey.calls.len(),
        allocating_calls: calls(CallSite::allocates),
        stock_allocating_calls: survey.compared.then(|| calls(CallSite::allocates_with_stock)),
        assumed_calls: if survey.compared { calls(|site| site.stock_allocates.is_none()) } else { 0 },
    }
}
