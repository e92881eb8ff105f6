//! The planner's output.

use crate::{BlockId, Coroutine, Extent, Item, LocalId, ValueId};
use cranelift_entity::SecondaryMap;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub frame: Frame,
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

impl Frame {
    pub fn extent(&self) -> Extent {
        Extent { size: self.size, align: self.align }
    }
}

impl Plan {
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
