//! Objects, with their lifetimes checked on every access.

use super::{Exit, Flow, require};
use crate::cpp::syntax::Scalar;
use std::cell::RefCell;
use std::rc::Rc;

/// An object whose lifetime can end while references to it remain.
pub struct Mortal<T>(RefCell<Option<T>>);

impl<T> Mortal<T> {
    pub fn new(value: T) -> Rc<Self> {
        Rc::new(Self(RefCell::new(Some(value))))
    }

    pub fn access<R>(&self, access: impl FnOnce(&mut T) -> R) -> Flow<R> {
        self.0.borrow_mut().as_mut().map(access).ok_or(Exit::Invalid)
    }

    pub fn end(&self) -> Flow<T> {
        self.0.take().ok_or(Exit::Invalid)
    }
}

/// A pointer to a scalar, or into an array.
#[derive(Clone)]
pub struct Storage {
    numbers: Rc<Mortal<Numbers>>,
    start: usize,
}

struct Numbers {
    element: Scalar,
    /// Each element as it reads back when converted to `u64`.
    values: Vec<u64>,
    writes: u64,
}

impl Storage {
    pub fn zeros(element: Scalar, len: usize) -> Self {
        Self { numbers: Mortal::new(Numbers { element, values: vec![0; len], writes: 0 }), start: 0 }
    }

    pub fn at(&self, index: usize) -> Self {
        Self { numbers: self.numbers.clone(), start: self.start + index }
    }

    pub fn get(&self) -> Flow<u64> {
        self.numbers.access(|numbers| numbers.values[self.start])
    }

    pub fn set(&self, value: u64) -> Flow {
        self.numbers.access(|numbers| {
            numbers.values[self.start] = narrow(numbers.element, value);
            numbers.writes += 1;
        })
    }

    /// Returns the sum.
    pub fn add(&self, amount: i64) -> Flow<u64> {
        self.set(self.get()?.wrapping_add_signed(amount))?;
        self.get()
    }

    pub fn fill(&self, len: usize, first: u64) -> Flow {
        (0..len).try_for_each(|index| self.at(index).set(first.wrapping_add(index as u64 * 7)))
    }

    pub fn digest(&self, len: usize) -> Flow<u64> {
        (0..len).try_fold(0, |sum, index| Ok(mix(sum, self.at(index).get()?)))
    }

    /// How often any element of the whole object has been written.
    pub fn writes(&self) -> Flow<u64> {
        self.numbers.access(|numbers| numbers.writes)
    }

    pub fn end(&self) -> Flow {
        self.numbers.end().map(drop)
    }
}

fn narrow(element: Scalar, value: u64) -> u64 {
    match element {
        Scalar::U8 => value as u8 as u64,
        Scalar::I8 => value as i8 as u64,
        Scalar::U16 => value as u16 as u64,
        Scalar::I16 => value as i16 as u64,
        Scalar::U32 => value as u32 as u64,
        Scalar::I32 => value as i32 as u64,
        Scalar::U64 | Scalar::I128 => value,
        Scalar::Float => (value & 0xFFFF) * 3 / 2,
        Scalar::Double | Scalar::LongDouble => (value & 0xFFFF_FFFF) * 3 / 2,
    }
}

pub fn mix(first: u64, second: u64) -> u64 {
    first.wrapping_mul(31).wrapping_add(second)
}

/// A block of the heap. Later blocks have higher numbers.
#[derive(Clone, Copy)]
pub struct HeapBlock(usize);

/// Whether each block so far is still allocated, if no allocation is elided.
#[derive(Default)]
pub struct Heap(RefCell<Vec<bool>>);

impl Heap {
    pub fn next_block(&self) -> HeapBlock {
        HeapBlock(self.0.borrow().len())
    }

    pub fn allocate(&self) -> HeapBlock {
        let block = self.next_block();
        self.0.borrow_mut().push(true);
        block
    }

    pub fn free(&self, block: HeapBlock) {
        self.0.borrow_mut()[block.0] = false;
    }

    pub fn require_free_from(&self, first: HeapBlock) -> Flow {
        require(!self.0.borrow()[first.0..].contains(&true))
    }
}
