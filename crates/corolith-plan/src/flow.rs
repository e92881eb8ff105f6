//! Block order, and the solver on it.

use crate::{BlockId, Coroutine};
use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::graph::DiGraph;

/// The reachable blocks in reverse postorder.
pub struct Order {
    pub blocks: Vec<BlockId>,
    pub predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    /// Blocks on a cycle that neither calls nor suspends.
    pub in_tight_loop: SecondaryMap<BlockId, bool>,
    rank: SecondaryMap<BlockId, usize>,
}

impl Order {
    pub fn of(coroutine: &Coroutine) -> Self {
        let blocks = reverse_postorder(coroutine);
        let mut predecessors = SecondaryMap::<_, Vec<_>>::new();
        let mut rank = SecondaryMap::new();
        for (position, &block) in blocks.iter().enumerate() {
            rank[block] = position;
            for &successor in &coroutine.blocks[block].successors {
                predecessors[successor].push(block);
            }
        }
        Order { blocks, predecessors, in_tight_loop: tight_loops(coroutine), rank }
    }

    /// Whether `earlier` is visited before `later`.
    pub fn precedes(&self, earlier: BlockId, later: BlockId) -> bool {
        self.rank[earlier] < self.rank[later]
    }

    /// Runs `update` on each block, and again on the successors of any for which it returns true.
    pub fn forward(&self, coroutine: &Coroutine, update: impl FnMut(BlockId) -> bool) {
        self.iterate(|rank| rank, |block| &coroutine.blocks[block].successors, update);
    }

    /// Runs `update` on each block, and again on the predecessors of any for which it returns true.
    pub fn backward(&self, update: impl FnMut(BlockId) -> bool) {
        self.iterate(|rank| self.blocks.len() - 1 - rank, |block| &self.predecessors[block], update);
    }

    fn iterate<'a>(
        &self,
        turn: impl Fn(usize) -> usize,
        dependents: impl Fn(BlockId) -> &'a [BlockId],
        mut update: impl FnMut(BlockId) -> bool,
    ) {
        corolith_flow::solve(0..self.blocks.len(), |next, pending| {
            let block = self.blocks[turn(next)];
            if update(block) {
                pending.extend(dependents(block).iter().map(|&other| turn(self.rank[other])));
            }
        });
    }
}

/// Stores `new` and tells whether it differs from what was there.
pub fn changed<T: PartialEq + Copy>(place: &mut T, new: T) -> bool {
    std::mem::replace(place, new) != new
}

/// First successors come first, which keeps the main line together and cleanups at the end.
fn reverse_postorder(coroutine: &Coroutine) -> Vec<BlockId> {
    let successors = |block: BlockId| coroutine.blocks[block].successors.iter().rev();
    let mut seen = SecondaryMap::<_, bool>::new();
    let mut order = Vec::new();
    let mut path = vec![(coroutine.entry(), successors(coroutine.entry()))];
    seen[coroutine.entry()] = true;
    while let Some((block, rest)) = path.last_mut() {
        match rest.find(|&&next| !seen[next]) {
            Some(&next) => {
                seen[next] = true;
                path.push((next, successors(next)));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn tight_loops(coroutine: &Coroutine) -> SecondaryMap<BlockId, bool> {
    let edges = coroutine
        .blocks
        .iter()
        .filter(|&(id, block)| !block.calls && !coroutine.is_suspended(id))
        .flat_map(|(id, block)| block.successors.iter().map(move |next| (id.as_u32(), next.as_u32())));
    let graph = DiGraph::<(), ()>::from_edges(edges);
    let mut tight = SecondaryMap::new();
    for component in petgraph::algo::kosaraju_scc(&graph) {
        if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
            for node in component {
                tight[BlockId::new(node.index())] = true;
            }
        }
    }
    tight
}
