//! The native stack that the split may add to a coroutine, by moving locals out of its frame.

use crate::Set;
use crate::analysis::stack;
use crate::context::Context;
use crate::ir::tags::HOLDINGS;
use corolith_llvm::{Function, Instruction};
use std::cell::OnceCell;

pub struct Budget<'a> {
    cx: Context<'a>,
    coroutine: Function,
    /// It takes a search of the call graph, so it is found only when needed.
    total: OnceCell<u64>,
    /// The locals that are known ahead of the plan to go on the stack.
    pub prepaid: Set<Instruction>,
    spent: u64,
}

impl<'a> Budget<'a> {
    pub fn new(cx: Context<'a>, coroutine: Function) -> Budget<'a> {
        Budget { cx, coroutine, total: OnceCell::new(), prepaid: Set::default(), spent: 0 }
    }

    pub fn left(&self) -> u64 {
        self.total.get_or_init(|| stack::left(self.cx, self.coroutine)) - self.spent
    }

    /// Pays for the `size` bytes of `local`, if there are so many left.
    pub fn prepay(&mut self, local: Instruction, size: u64) -> Option<()> {
        (size <= self.left()).then(|| {
            self.spent += size;
            self.prepaid.insert(local);
        })
    }

    /// Leaves that much less, with `planned` bytes more, to the frames that are embedded after the split.
    pub fn settle(&self, planned: u64) {
        let mut holdings = HOLDINGS.get(self.coroutine.attributes()).unwrap_or_default();
        holdings.stack += self.spent + planned;
        HOLDINGS.set(self.coroutine.attributes(), &holdings);
    }
}
