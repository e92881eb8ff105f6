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

/// Binary tries of one height. A leaf is 64 bits of members, and a branch packs two [`Set`]s
/// into the same 64 bits; the height at which a node is met tells which it is.
pub struct Sets {
    height: u32,
    nodes: Vec<u64>,
    interned: FxHashMap<u64, Set>,
    results: FxHashMap<(Operation, u32, Set, Set), Set>,
}

const LEAF_BITS: u32 = 6;

impl Sets {
    /// An arena for sets of numbers below `universe`.
    pub fn new(universe: usize) -> Self {
        Sets {
            height: universe.next_power_of_two().ilog2().saturating_sub(LEAF_BITS),
            nodes: vec![0],
            interned: FxHashMap::from_iter([(0, Set::EMPTY)]),
            results: FxHashMap::default(),
        }
    }

    pub fn contains(&self, mut set: Set, member: usize) -> bool {
        for height in (1..=self.height).rev() {
            set = self.halves(set)[half_of(member, height)];
        }
        self.word(set) & bit_of(member) != 0
    }

    pub fn with(&mut self, set: Set, member: usize) -> Set {
        self.assign(set, self.height, member, true)
    }

    pub fn without(&mut self, set: Set, member: usize) -> Set {
        self.assign(set, self.height, member, false)
    }

    pub fn of(&mut self, members: impl IntoIterator<Item = usize>) -> Set {
        members.into_iter().fold(Set::EMPTY, |set, member| self.with(set, member))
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
        if height == 0 {
            let mut bits = self.word(a) ^ self.word(b);
            while bits != 0 {
                found.push(first + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
            return;
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let middle = first + (1 << (height - 1 + LEAF_BITS));
        self.collect_changes(a_low, b_low, height - 1, first, found);
        self.collect_changes(a_high, b_high, height - 1, middle, found);
    }

    fn assign(&mut self, set: Set, height: u32, member: usize, present: bool) -> Set {
        let word = if height == 0 {
            let others = self.word(set) & !bit_of(member);
            if present { others | bit_of(member) } else { others }
        } else {
            let mut halves = self.halves(set);
            let half = &mut halves[half_of(member, height)];
            *half = self.assign(*half, height - 1, member, present);
            pack(halves)
        };
        if word == self.word(set) { set } else { self.intern(word) }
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
        if height == 0 {
            let (a, b) = (self.word(a), self.word(b));
            return self.intern(match operation {
                Union => a | b,
                Intersection => a & b,
                Difference => a & !b,
            });
        }
        let key = (operation, height, a, b);
        if let Some(&known) = self.results.get(&key) {
            return known;
        }
        let (a, b) = (self.halves(a), self.halves(b));
        let halves = [0, 1].map(|half| self.combine(operation, height - 1, a[half], b[half]));
        let result = self.intern(pack(halves));
        self.results.insert(key, result);
        result
    }

    fn intern(&mut self, word: u64) -> Set {
        *self.interned.entry(word).or_insert_with(|| {
            self.nodes.push(word);
            Set(self.nodes.len() as u32 - 1)
        })
    }

    fn word(&self, set: Set) -> u64 {
        self.nodes[set.0 as usize]
    }

    fn halves(&self, set: Set) -> [Set; 2] {
        let word = self.word(set);
        [Set(word as u32), Set((word >> 32) as u32)]
    }
}

fn pack([low, high]: [Set; 2]) -> u64 {
    u64::from(low.0) | u64::from(high.0) << 32
}

fn half_of(member: usize, height: u32) -> usize {
    member >> (height - 1 + LEAF_BITS) & 1
}

fn bit_of(member: usize) -> u64 {
    1 << (member % 64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn agrees_with_plain_sets() {
        for universe in [1, 64, 65, 1000] {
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
                pool.push((set, plain));
            }
        }
    }
}
