//! Knows which values are gone. Only a debug build has it.
//!
//! When its first handle is made, a value gets a watcher, and a byte that all its handles point to. LLVM tells
//! the watcher of the value's end, whoever erases it, and the byte then says so. A later value at the same
//! address gets another byte. None is ever freed, since a stale handle may still read it.
//!
//! Each thread has its own table, since handles cannot leave their thread. A context may, so its watchers
//! go when its last scope closes.

use crate::bridge::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::mem::ManuallyDrop;

/// Tells a value from the others that have had its address. With a reference, Clippy would take each handle
/// for a key that can change.
#[derive(Clone, Copy)]
pub(crate) struct Stamp(*const Cell<State>);

impl Stamp {
    #[inline]
    fn state(self) -> &'static Cell<State> {
        // SAFETY: the cell was leaked, and a stamp cannot leave the thread that made it.
        unsafe { &*self.0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Live,
    ErasedInstruction,
    ErasedBlock,
    ErasedFunction,
    ErasedValue,
    OutOfScope,
}

struct Watched {
    stamp: Stamp,
    /// Known beforehand, since a value that is being erased cannot be asked.
    once_erased: State,
    watcher: Object,
    context: LLVMContextRef,
}

struct OpenScope {
    module: LLVMModuleRef,
    host: Object,
    context: LLVMContextRef,
}

struct Table {
    live: HashMap<LLVMValueRef, Watched, BuildHasherDefault<AddressHasher>>,
    scopes: Vec<OpenScope>,
    spare: &'static [Cell<State>],
    erasures: u64,
}

thread_local! {
    /// It has nothing to free outside a scope. Without a destructor, it also serves those of others.
    static TABLE: ManuallyDrop<RefCell<Table>> = const {
        let live = HashMap::with_hasher(BuildHasherDefault::new());
        ManuallyDrop::new(RefCell::new(Table { live, scopes: Vec::new(), spare: &[], erasures: 0 }))
    };
}

#[inline]
fn with_table<T>(work: impl FnOnce(&mut Table) -> T) -> T {
    TABLE.with(|table| work(&mut table.borrow_mut()))
}

pub(crate) fn open(module: LLVMModuleRef, host: Object) {
    let context = llvm!(LLVMGetModuleContext(module));
    with_table(|table| table.scopes.push(OpenScope { module, host, context }));
}

pub(crate) fn close(module: LLVMModuleRef, host: Object) {
    with_table(|table| {
        let position = table.scopes.iter().rposition(|scope| scope.module == module && scope.host == host);
        let context = table.scopes.remove(position.expect("an open scope")).context;
        if table.scopes.iter().any(|scope| scope.context == context) {
            return;
        }
        for (_, watched) in table.live.extract_if(|_, watched| watched.context == context) {
            watched.release(State::OutOfScope);
        }
        table.erasures += 1;
        if table.scopes.is_empty() {
            table.live.shrink_to_fit();
            table.scopes.shrink_to_fit();
        }
    });
}

pub(crate) fn check_module(module: LLVMModuleRef) {
    let is_open = with_table(|table| table.scopes.iter().any(|scope| scope.module == module));
    assert!(is_open, "use of a module whose pass or owner has ended");
}

pub(crate) fn check_host(host: Object) {
    let is_open = with_table(|table| table.scopes.iter().any(|scope| scope.host == host));
    assert!(is_open, "use of a host whose pass has ended");
}

/// The stamp of a value that is live.
pub(crate) fn stamp(value: LLVMValueRef) -> Stamp {
    with_table(|table| match table.live.get(&value) {
        Some(watched) => watched.stamp,
        None => table.watch(value),
    })
}

#[inline]
pub(crate) fn check(stamp: Stamp) {
    if stamp.state().get() != State::Live {
        refuse(stamp.state().get());
    }
}

/// A count that grows whenever a handle goes stale.
pub(crate) fn erasures() -> u64 {
    with_table(|table| table.erasures)
}

#[cold]
fn refuse(state: State) -> ! {
    let kind = match state {
        State::OutOfScope => panic!("use of a value whose pass or owner has ended"),
        State::ErasedInstruction => "instruction",
        State::ErasedBlock => "block",
        State::ErasedFunction => "function",
        _ => "value",
    };
    panic!("use of an erased {kind}")
}

impl Table {
    fn watch(&mut self, value: LLVMValueRef) -> Stamp {
        assert!(!value.is_null(), "LLVM gave no value");
        let context = llvm!(LLVMGetTypeContext(LLVMTypeOf(value)));
        assert!(
            self.scopes.iter().any(|scope| scope.context == context),
            "use of a context whose pass or owner has ended"
        );
        let once_erased = if !llvm!(LLVMIsAInstruction(value)).is_null() {
            State::ErasedInstruction
        } else if !llvm!(LLVMIsABasicBlock(value)).is_null() {
            State::ErasedBlock
        } else if !llvm!(LLVMIsAFunction(value)).is_null() {
            State::ErasedFunction
        } else {
            State::ErasedValue
        };
        if self.spare.is_empty() {
            self.spare = vec![Cell::new(State::Live); 4096].leak();
        }
        let stamp = Stamp(self.spare.split_off_first().expect("just filled"));
        self.live.insert(
            value,
            Watched { stamp, once_erased, watcher: llvm!(bridge_watcher(value, forget)), context },
        );
        stamp
    }
}

impl Watched {
    fn release(self, state: State) {
        llvm!(bridge_watcher_free(self.watcher));
        self.stamp.state().set(state);
    }
}

extern "C" fn forget(value: LLVMValueRef) {
    with_table(|table| {
        table.erasures += 1;
        if let Some(watched) = table.live.remove(&value) {
            let state = watched.once_erased;
            watched.release(state);
        }
    });
}

/// Each new handle looks up an address. Neighbours in a page stay neighbours, so that a walk hits the cache.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_usize(byte.into()));
    }

    #[inline]
    fn write_usize(&mut self, address: usize) {
        self.0 = self.0.rotate_left(8) ^ address as u64;
    }

    /// The table chooses a place by the low bits, and tells its entries apart by the top ones.
    #[inline]
    fn finish(&self) -> u64 {
        const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;
        let place = ((self.0 >> 12).wrapping_mul(SCATTER) >> 32) + (self.0 >> 6 & 63);
        self.0.wrapping_mul(SCATTER) & !(u64::MAX >> 8) | place
    }
}
