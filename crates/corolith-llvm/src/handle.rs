//! What stands for a value of LLVM's: its address, and in a debug build the means to tell that it is gone.

use crate::bridge::Object;
#[cfg(debug_assertions)]
use crate::watch;
use crate::{Module, Value};
use llvm_sys::prelude::*;
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy)]
#[cfg_attr(not(debug_assertions), repr(transparent))]
pub(crate) struct Handle {
    address: LLVMValueRef,
    #[cfg(debug_assertions)]
    stamp: watch::Stamp,
}

impl Handle {
    /// LLVM has just given `address`.
    #[inline]
    pub fn of(address: LLVMValueRef) -> Handle {
        Handle {
            address,
            #[cfg(debug_assertions)]
            stamp: watch::stamp(address),
        }
    }

    /// The only way to the address, so that no use escapes the check.
    #[inline]
    pub fn get(self) -> LLVMValueRef {
        #[cfg(debug_assertions)]
        watch::check(self.stamp);
        self.address
    }
}

/// By address alone, so that a debug build decides as a release build does.
impl PartialEq for Handle {
    #[inline]
    fn eq(&self, other: &Handle) -> bool {
        self.address == other.address
    }
}

impl Eq for Handle {}

impl Hash for Handle {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

/// Values as an array for LLVM, which only reads it.
pub(crate) struct Array<'a> {
    values: &'a [Value],
    #[cfg(debug_assertions)]
    addresses: Vec<LLVMValueRef>,
}

impl Array<'_> {
    pub fn of(values: &[Value]) -> Array<'_> {
        Array {
            values,
            #[cfg(debug_assertions)]
            addresses: values.iter().map(|value| value.raw()).collect(),
        }
    }

    pub fn start(&self) -> *mut LLVMValueRef {
        #[cfg(debug_assertions)]
        let addresses = &self.addresses;
        // Here a `Value` is a transparent wrapper of its address.
        #[cfg(not(debug_assertions))]
        let addresses = self.values;
        addresses.as_ptr().cast_mut().cast()
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }
}

/// The time in which this thread has a module to itself, and may use handles into it. Scopes may overlap.
pub(crate) struct Scope {
    #[cfg(debug_assertions)]
    key: (LLVMModuleRef, Object),
}

impl Scope {
    /// `host` is null outside a pass.
    #[cfg_attr(not(debug_assertions), expect(unused_variables))]
    pub fn of(module: Module, host: Object) -> Scope {
        #[cfg(debug_assertions)]
        watch::open(module.0, host);
        Scope {
            #[cfg(debug_assertions)]
            key: (module.0, host),
        }
    }
}

#[cfg(debug_assertions)]
impl Drop for Scope {
    fn drop(&mut self) {
        watch::close(self.key.0, self.key.1);
    }
}

/// Values whose addresses a utility of LLVM's keeps from one call to the next.
#[derive(Default)]
pub(crate) struct Kept {
    #[cfg(debug_assertions)]
    values: std::cell::RefCell<Vec<Value>>,
    /// The count of erasures when they were last checked.
    #[cfg(debug_assertions)]
    erasures: std::cell::Cell<u64>,
}

impl Kept {
    #[cfg_attr(not(debug_assertions), expect(unused_variables))]
    pub fn add(&self, value: Value) {
        #[cfg(debug_assertions)]
        self.values.borrow_mut().push(value);
    }

    pub fn check(&self) {
        #[cfg(debug_assertions)]
        if self.erasures.get() != watch::erasures() {
            self.values.borrow().iter().for_each(|value| value.check());
            self.erasures.set(watch::erasures());
        }
    }
}
