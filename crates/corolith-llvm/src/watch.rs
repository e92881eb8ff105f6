//! Knows which values are gone. Only a debug build has it.
//!
//! A value gets a serial number and a watcher when its first handle is made. LLVM tells the watcher of the
//! value's end, whoever erases it. A later value at the same address gets another number.
//!
//! Each thread has its own table, since handles cannot leave their thread. A context may, so its watchers
//! go when its last scope closes.

use crate::bridge::*;
use llvm_sys::LLVMValueKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::mem::ManuallyDrop;

/// Tells a value from the others that have had its address.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    serial: u32,
    /// For the message, since an erased value cannot be asked.
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Instruction,
    Block,
    Function,
    Other,
}

struct Watched {
    stamp: Stamp,
    watcher: Object,
    context: LLVMContextRef,
}

struct OpenScope {
    module: LLVMModuleRef,
    host: Object,
    context: LLVMContextRef,
    /// The last serial number from before it.
    since: u32,
}

struct Table {
    live: HashMap<LLVMValueRef, Watched, BuildHasherDefault<AddressHasher>>,
    scopes: Vec<OpenScope>,
    serial: u32,
    erasures: u64,
}

thread_local! {
    /// It holds no memory outside a scope. Without a destructor, it also serves those of other thread-locals.
    static TABLE: ManuallyDrop<RefCell<Table>> = const {
        let live = HashMap::with_hasher(BuildHasherDefault::new());
        ManuallyDrop::new(RefCell::new(Table { live, scopes: Vec::new(), serial: 0, erasures: 0 }))
    };
}

#[inline]
fn with_table<T>(work: impl FnOnce(&mut Table) -> T) -> T {
    TABLE.with(|table| work(&mut table.borrow_mut()))
}

pub(crate) fn open(module: LLVMModuleRef, host: Object) {
    let context = llvm!(LLVMGetModuleContext(module));
    with_table(|table| table.scopes.push(OpenScope { module, host, context, since: table.serial }));
}

pub(crate) fn close(module: LLVMModuleRef, host: Object) {
    with_table(|table| {
        let position = table.scopes.iter().rposition(|scope| scope.module == module && scope.host == host);
        let context = table.scopes.remove(position.expect("an open scope")).context;
        if table.scopes.iter().any(|scope| scope.context == context) {
            return;
        }
        for (_, watched) in table.live.extract_if(|_, watched| watched.context == context) {
            llvm!(bridge_watcher_free(watched.watcher));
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

pub(crate) fn check(value: LLVMValueRef, stamp: Stamp) {
    if with_table(|table| table.live.get(&value).is_none_or(|watched| watched.stamp.serial != stamp.serial)) {
        refuse(stamp);
    }
}

/// A count that grows whenever a handle goes stale.
pub(crate) fn erasures() -> u64 {
    with_table(|table| table.erasures)
}

#[cold]
fn refuse(stamp: Stamp) -> ! {
    let kind = match stamp.kind {
        Kind::Instruction => "instruction",
        Kind::Block => "block",
        Kind::Function => "function",
        Kind::Other => "value",
    };
    match with_table(|table| table.scopes.iter().any(|scope| scope.since < stamp.serial)) {
        true => panic!("use of an erased {kind}"),
        false => panic!("use of a stale {kind}, whose pass or owner has ended"),
    }
}

impl Table {
    fn watch(&mut self, value: LLVMValueRef) -> Stamp {
        assert!(!value.is_null(), "LLVM gave no value");
        let context = llvm!(LLVMGetTypeContext(LLVMTypeOf(value)));
        assert!(
            self.scopes.iter().any(|scope| scope.context == context),
            "use of a context whose pass or owner has ended"
        );
        let kind = match llvm!(LLVMGetValueKind(value)) {
            LLVMInstructionValueKind => Kind::Instruction,
            LLVMBasicBlockValueKind => Kind::Block,
            LLVMFunctionValueKind => Kind::Function,
            _ => Kind::Other,
        };
        self.serial = self.serial.wrapping_add(1);
        let stamp = Stamp { serial: self.serial, kind };
        self.live.insert(value, Watched { stamp, watcher: llvm!(bridge_watcher(value, forget)), context });
        stamp
    }
}

extern "C" fn forget(value: LLVMValueRef) {
    with_table(|table| {
        table.erasures += 1;
        if let Some(watched) = table.live.remove(&value) {
            llvm!(bridge_watcher_free(watched.watcher));
        }
    });
}

/// Nearly every call into LLVM looks up an address, which the default hasher would make slow.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_usize(byte.into()));
    }

    #[inline]
    fn write_usize(&mut self, address: usize) {
        self.0 = (self.0 ^ address as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    /// The table takes the low bits, which a product mixes least.
    #[inline]
    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}
