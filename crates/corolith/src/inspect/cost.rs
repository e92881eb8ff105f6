//! What frames cost with Corolith, and with stock clang.

use std::iter::Sum;
use std::ops::Add;

use serde::Serialize;

/// A figure for stock clang is `None` if a part of it is not known.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Cost {
    pub bytes: u64,
    pub stock_bytes: Option<u64>,
    pub allocations: u64,
    pub stock_allocations: Option<u64>,
}

impl Cost {
    pub const NOTHING: Cost =
        Cost { bytes: 0, stock_bytes: Some(0), allocations: 0, stock_allocations: Some(0) };

    /// The greater of each figure.
    pub fn most(self, other: Cost) -> Cost {
        self.combine(other, u64::max)
    }

    /// Costs are ranked by this.
    pub fn weight(self) -> impl Ord {
        (self.bytes, self.stock_bytes, self.allocations)
    }

    fn combine(self, other: Cost, join: fn(u64, u64) -> u64) -> Cost {
        let join_known = |a: Option<u64>, b: Option<u64>| Some(join(a?, b?));
        Cost {
            bytes: join(self.bytes, other.bytes),
            stock_bytes: join_known(self.stock_bytes, other.stock_bytes),
            allocations: join(self.allocations, other.allocations),
            stock_allocations: join_known(self.stock_allocations, other.stock_allocations),
        }
    }
}

impl Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        self.combine(other, u64::saturating_add)
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::NOTHING, Add::add)
    }
}
