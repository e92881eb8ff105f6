//! The planner's output.

use crate::ranges::Ranges;
use crate::{BlockId, Coroutine, Extent, Item, LocalId, Stack, ValueId};
use cranelift_entity::SecondaryMap;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub frame: Frame,
    pub stack: Stack,
    /// One for each item in the frame. All other bytes are padding.
    pub tenancies: BTreeMap<Item, Tenancy>,
    /// The items that have a byte in common with another.
    pub(crate) overlapping: BTreeSet<Item>,
    /// What holds its bytes on entry to each block, if that was asked for and is not too much to list.
    pub holders: SecondaryMap<BlockId, Vec<Item>>,
    /// What to add to each block, in order.
    pub steps: Steps,
    /// Values that are built again from their recipe at each use.
    pub recomputed: BTreeSet<ValueId>,
    /// Values that some path from the entry needs without defining them. Any bits will do.
    pub undefined: Vec<ValueId>,
    /// Locals that take turns in their bytes with other locals. Their types prove nothing about aliasing.
    pub sharing: BTreeSet<LocalId>,
    /// Locals whose scope may begin in one call of the coroutine and go on in another.
    pub interrupted: BTreeSet<LocalId>,
}

pub type Steps = SecondaryMap<BlockId, Vec<Step>>;

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub size: u64,
    pub align: u64,
    /// Everything that is in the frame. Other locals stay on the stack.
    pub offsets: BTreeMap<Item, u64>,
    pub economy: Economy,
    /// It holds locals that the stack has no room for, so it may not go there itself.
    pub relieves_stack: bool,
}

/// The savings that cost time, and so are made only where they shrink the frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Economy {
    /// Values are in their narrow slots.
    pub narrows: bool,
    /// Fields hold their bytes only at the suspends where they are essential.
    pub shares_fields: bool,
}

/// Why an item is in the frame, and when.
#[derive(Clone, Debug)]
pub struct Tenancy {
    pub reason: Reason,
    /// Where it holds its bytes: positions among the suspended blocks, in the order of their ids.
    pub suspends: Ranges,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The ABI asks for it.
    Required,
    /// What it holds before a suspend is used after it.
    UsedLater,
    /// Other code may have its address at a suspend, from this event of this block on.
    Captured(BlockId, usize),
    /// This value points into it, and is kept.
    PointedTo(ValueId),
    /// It could be on the stack, but that has no room for it.
    StackBudget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub at: Position,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    /// After this many events of the block.
    After(usize),
    /// Just before control leaves the block.
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Copy the value's register to its slot.
    Store(ValueId),
    /// Copy the value's slot to a register.
    Reload(ValueId),
    /// The local takes over its bytes: no earlier access to them may move past this point.
    Fence(LocalId),
}

impl Economy {
    /// The bytes that `item` takes.
    pub fn extent(self, coroutine: &Coroutine, item: Item) -> Extent {
        match item {
            Item::Value(value) if self.narrows => {
                coroutine.values[value].narrow.unwrap_or(coroutine.extent(item))
            }
            _ => coroutine.extent(item),
        }
    }
}

impl Frame {
    /// Its size without the padding at the end.
    pub fn used_size(&self, coroutine: &Coroutine) -> u64 {
        self.offsets
            .iter()
            .map(|(&item, start)| start + self.extent_of(coroutine, item).size)
            .max()
            .unwrap_or(0)
    }

    pub fn extent_of(&self, coroutine: &Coroutine, item: Item) -> Extent {
        self.economy.extent(coroutine, item)
    }
}

impl Plan {
    pub fn shares_bytes(&self, item: Item) -> bool {
        self.overlapping.contains(&item)
    }

    /// Calls `visit` with each value that must be in a register for a use of `value`.
    pub(crate) fn sources(&self, coroutine: &Coroutine, value: ValueId, visit: &mut impl FnMut(ValueId)) {
        match &coroutine.values[value].recipe {
            Some(operands) if self.recomputed.contains(&value) => {
                for &operand in operands {
                    self.sources(coroutine, operand, visit);
                }
            }
            _ => visit(value),
        }
    }
}
