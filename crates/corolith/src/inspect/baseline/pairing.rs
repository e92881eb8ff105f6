//! Finds the items of an earlier list in a later one, by keys that ask for less and less.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

pub struct Pairing<T> {
    /// The old item comes first.
    pub pairs: Vec<(T, T)>,
    /// Those that have no partner yet.
    pub old: Vec<T>,
    pub new: Vec<T>,
}

impl<T: Copy> Pairing<T> {
    pub fn new(old: Vec<T>, new: Vec<T>) -> Self {
        Self { pairs: Vec::new(), old, new }
    }

    /// Pairs the items that have the same key, in their order.
    pub fn by<K: Hash + Eq>(mut self, key: impl Fn(T) -> K) -> Self {
        let mut waiting = HashMap::<K, VecDeque<usize>>::new();
        for (index, &item) in self.old.iter().enumerate() {
            waiting.entry(key(item)).or_default().push_back(index);
        }
        let mut old: Vec<_> = self.old.into_iter().map(Some).collect();
        self.new.retain(|&item| {
            let partner = waiting.get_mut(&key(item)).and_then(|indices| old[indices.pop_front()?].take());
            self.pairs.extend(partner.map(|partner| (partner, item)));
            partner.is_none()
        });
        self.old = old.into_iter().flatten().collect();
        self
    }
}
