//! Maps and sets that iterate in insertion order, so that output never depends on addresses.

use std::hash::{BuildHasherDefault, Hasher};

pub type Map<K, V> = indexmap::IndexMap<K, V, BuildHasherDefault<Nearby>>;
pub type Set<T> = indexmap::IndexSet<T, BuildHasherDefault<Nearby>>;

/// Gives objects that are near in memory near places in a table. Code is mostly walked in the order in
/// which it was allocated, so the tables of a very large coroutine need not fit in the cache.
#[derive(Default)]
pub struct Nearby(u64);

const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;
/// The bytes of one stretch of memory that keeps its order, and of the smallest object, as powers of two.
const STRETCH: u32 = 12;
const OBJECT: u32 = 6;

impl Hasher for Nearby {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    fn write_u64(&mut self, number: u64) {
        self.write_usize((number << OBJECT) as usize);
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = self.0.wrapping_mul(SCATTER).wrapping_add(address as u64);
    }

    fn finish(&self) -> u64 {
        let place = ((self.0 >> STRETCH).wrapping_mul(SCATTER) >> 32).wrapping_add(self.0 >> OBJECT);
        // The table tells the entries of one place apart by the top bits.
        self.0.wrapping_mul(SCATTER) & !(u64::MAX >> 8) | place & (u64::MAX >> 8)
    }
}
