//! Immutable sets of small integers that share structure.
//!
//! A coroutine with N blocks and N live values would need N² bits for plain bit vectors. Here
//! equal subtrees are one node, so a set that differs a little from another costs only the
//! difference, in space and in the time of every operation between them.

use rustc_hash::FxHashMap;

/// A set in a [`Sets`]. Equal sets have equal handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(u32);

impl Set {
    pub const EMPTY: Set = Set(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Union,
    Intersection,
    Difference,
}

/// Tries of one height. A leaf is a bit for each member, and a branch has a [`Set`] in each word;
/// the height at which a node is met tells which it is.
pub struct Sets {
    height: u32,
    nodes: Vec<Node>,
    interned: FxHashMap<Node, Set>,
    results: FxHashMap<(Operation, u32, Set, Set), Set>,
}

type Node = [u32; WORDS];

const WORDS: usize = 8;
const WORD_BITS: usize = u32::BITS as usize;

impl Sets {
    /// An arena for sets of numbers below `universe`.
    pub fn new(universe: usize) -> Self {
        Sets {
            height: (0..).find(|&height| span(height) * WORDS >= universe).expect("a finite universe"),
            nodes: vec![Node::default()],
            interned: FxHashMap::from_iter([(Node::default(), Set::EMPTY)]),
            results: FxHashMap::default(),
        }
    }

    pub fn contains(&self, mut set: Set, member: usize) -> bool {
        for height in (1..=self.height).rev() {
            set = Set(self.node(set)[word_of(member, height)]);
        }
        self.node(set)[word_of(member, 0)] & bit_of(member) != 0
    }

    pub fn with(&mut self, set: Set, member: usize) -> Set {
        self.assign(set, self.height, member, true)
    }

    pub fn without(&mut self, set: Set, member: usize) -> Set {
        self.assign(set, self.height, member, false)
    }

    pub fn of(&mut self, members: impl IntoIterator<Item = usize>) -> Set {
        let mut members = Vec::from_iter(members);
        members.sort_unstable();
        self.of_sorted(&members, self.height)
    }

    pub fn union(&mut self, a: Set, b: Set) -> Set {
        self.combine(Operation::Union, self.height, a, b)
    }

    pub fn intersection(&mut self, a: Set, b: Set) -> Set {
        self.combine(Operation::Intersection, self.height, a, b)
    }

    pub fn difference(&mut self, a: Set, b: Set) -> Set {
        self.combine(Operation::Difference, self.height, a, b)
    }

    /// The members in rising order.
    pub fn members(&self, set: Set) -> Vec<usize> {
        self.changes(Set::EMPTY, set)
    }

    /// The numbers that are in exactly one of the two sets, in rising order.
    pub fn changes(&self, a: Set, b: Set) -> Vec<usize> {
        let mut found = Vec::new();
        self.collect_changes(a, b, self.height, 0, &mut found);
        found
    }

    fn collect_changes(&self, a: Set, b: Set, height: u32, first: usize, found: &mut Vec<usize>) {
        if a == b {
            return;
        }
        for (index, (a, b)) in self.node(a).into_iter().zip(self.node(b)).enumerate() {
            let first = first + index * span(height);
            if height > 0 {
                self.collect_changes(Set(a), Set(b), height - 1, first, found);
                continue;
            }
            let mut bits = a ^ b;
            while bits != 0 {
                found.push(first + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }

    fn of_sorted(&mut self, members: &[usize], height: u32) -> Set {
        let mut node = Node::default();
        for group in members.chunk_by(|&a, &b| word_of(a, height) == word_of(b, height)) {
            node[word_of(group[0], height)] = match height {
                0 => group.iter().fold(0, |bits, &member| bits | bit_of(member)),
                _ => self.of_sorted(group, height - 1).0,
            };
        }
        self.intern(node)
    }

    fn assign(&mut self, set: Set, height: u32, member: usize, present: bool) -> Set {
        let (mut node, index) = (self.node(set), word_of(member, height));
        let word = match height {
            0 if present => node[index] | bit_of(member),
            0 => node[index] & !bit_of(member),
            _ => self.assign(Set(node[index]), height - 1, member, present).0,
        };
        if std::mem::replace(&mut node[index], word) == word { set } else { self.intern(node) }
    }

    fn combine(&mut self, operation: Operation, height: u32, a: Set, b: Set) -> Set {
        use Operation::*;
        match (operation, a, b) {
            (Difference, _, _) if a == b => return Set::EMPTY,
            _ if a == b => return a,
            (Union, Set::EMPTY, other) | (Union | Difference, other, Set::EMPTY) => return other,
            (_, Set::EMPTY, _) | (_, _, Set::EMPTY) => return Set::EMPTY,
            _ => {}
        }
        let (first, second) = (self.node(a), self.node(b));
        if height == 0 {
            let node = std::array::from_fn(|index| match operation {
                Union => first[index] | second[index],
                Intersection => first[index] & second[index],
                Difference => first[index] & !second[index],
            });
            return if node == first { a } else { self.intern(node) };
        }
        let key = (operation, height, a, b);
        if let Some(&known) = self.results.get(&key) {
            return known;
        }
        let node = std::array::from_fn(|index| {
            self.combine(operation, height - 1, Set(first[index]), Set(second[index])).0
        });
        let result = if node == first { a } else { self.intern(node) };
        self.results.insert(key, result);
        result
    }

    fn intern(&mut self, node: Node) -> Set {
        *self.interned.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Set(self.nodes.len() as u32 - 1)
        })
    }

    fn node(&self, set: Set) -> Node {
        self.nodes[set.0 as usize]
    }
}

/// How many numbers one word of a node at this height stands for.
fn span(height: u32) -> usize {
    WORD_BITS << (WORDS.ilog2() * height)
}

fn word_of(member: usize, height: u32) -> usize {
    (member >> span(height).trailing_zeros()) % WORDS
}

fn bit_of(member: usize) -> u32 {
    1 << (member % WORD_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn agrees_with_plain_sets() {
        for universe in [1, 256, 257, 3000] {
            let mut random = fastrand::Rng::with_seed(universe as u64);
            let mut sets = Sets::new(universe);
            let mut pool = vec![(Set::EMPTY, BTreeSet::new())];
            for _ in 0..3000 {
                let (a, plain_a) = pool[random.usize(pool.len() / 2..pool.len())].clone();
                let (b, plain_b) = pool[random.usize(..pool.len())].clone();
                let member = random.usize(..universe);
                let single = BTreeSet::from([member]);
                assert_eq!(sets.contains(a, member), plain_a.contains(&member));
                assert_eq!(a == b, plain_a == plain_b);
                assert_eq!(sets.changes(a, b), Vec::from_iter(&plain_a ^ &plain_b));
                let (set, plain) = match random.u8(..8) {
                    0 => (sets.without(a, member), &plain_a - &single),
                    1 => (sets.intersection(a, b), &plain_a & &plain_b),
                    2 => (sets.difference(a, b), &plain_a - &plain_b),
                    3 | 4 => (sets.union(a, b), &plain_a | &plain_b),
                    _ => (sets.with(a, member), &plain_a | &single),
                };
                assert_eq!(sets.members(set), Vec::from_iter(plain.clone()));
                assert_eq!(sets.of(plain.iter().rev().chain(plain.first()).copied()), set);
                pool.push((set, plain));
            }
        }
    }
}
