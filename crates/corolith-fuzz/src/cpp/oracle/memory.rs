//! Objects, with their lifetimes checked on every access.

use super::{Exit, Flow};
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

/// A scalar or an array.
pub type Storage = Rc<Mortal<Numbers>>;

pub struct Numbers {
    element: Scalar,
    /// Each element as it reads back when converted to `u64`.
    values: Vec<u64>,
}

impl Numbers {
    pub fn progression(element: Scalar, len: usize, first: u64) -> Self {
        let values = vec![0; len];
        let mut numbers = Self { element, values };
        numbers.fill(len, first);
        numbers
    }

    pub fn get(&self, index: usize) -> u64 {
        self.values[index]
    }

    pub fn set(&mut self, index: usize, value: u64) {
        self.values[index] = match self.element {
            Scalar::U8 => value as u8 as u64,
            Scalar::I8 => value as i8 as u64,
            Scalar::U16 => value as u16 as u64,
            Scalar::I16 => value as i16 as u64,
            Scalar::U32 => value as u32 as u64,
            Scalar::I32 => value as i32 as u64,
            Scalar::U64 | Scalar::I128 => value,
            Scalar::Float => (value & 0xFFFF) * 3 / 2,
            Scalar::Double | Scalar::LongDouble => (value & 0xFFFF_FFFF) * 3 / 2,
        };
    }

    pub fn fill(&mut self, len: usize, first: u64) {
        for index in 0..len {
            self.set(index, first.wrapping_add(index as u64 * 7));
        }
    }

    pub fn digest(&self, len: usize) -> u64 {
        self.values[..len].iter().copied().fold(0, mix)
    }
}

pub fn mix(first: u64, second: u64) -> u64 {
    first.wrapping_mul(31).wrapping_add(second)
}
