//! Notes what the bounds on a run's heap and native stack depend on.

use crate::case::Course;
use crate::cpp::syntax::Block;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;

#[derive(Default)]
pub struct Log {
    /// By the addresses of their bodies.
    functions: RefCell<HashSet<*const Block>>,
    nesting: Cell<u64>,
    deepest: Cell<u64>,
    rests: RefCell<Vec<bool>>,
}

impl Log {
    pub fn note_function(&self, body: &Block) {
        self.functions.borrow_mut().insert(body);
    }

    pub fn note_rest(&self, is_bounded: bool) {
        self.rests.borrow_mut().push(is_bounded);
    }

    pub fn nesting(&self) -> u64 {
        self.nesting.get()
    }

    pub fn set_nesting(&self, nesting: u64) {
        self.nesting.set(nesting);
        self.deepest.set(self.deepest.get().max(nesting));
    }

    /// Counts `call` as one more on the native stack.
    pub fn nested<T>(&self, call: impl FnOnce() -> T) -> T {
        let outer = self.nesting();
        self.set_nesting(outer + 1);
        let result = call();
        self.set_nesting(outer);
        result
    }

    pub fn finish(&self) -> Course {
        let functions = self.functions.borrow().len() as u64;
        Course { functions, nesting: self.deepest.get(), rests: self.rests.take() }
    }
}
