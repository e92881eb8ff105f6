//! A module that is parsed and written without a host compiler.

use crate::bridge::*;
use crate::{Complaint, Optimizer, complaints, lent_bytes, message};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

/// Held while LLVM's process-wide switch for upgrading debug information is turned, or relied on.
static UPGRADE_SWITCH: Mutex<()> = Mutex::new(());

/// A valid module with a context of its own.
pub struct OwnedModule {
    optimizer: Optimizer,
    /// Last, so that it is dropped last. It frees the module.
    _context: Context,
}

struct Context(LLVMContextRef);

impl Drop for Context {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.0));
    }
}

impl Context {
    fn parse(&self, input: &[u8], name: &str) -> Result<Optimizer, Complaint> {
        let label = CString::new(name).map_err(|_| Complaint::error(format!("{name:?} has a NUL in it")))?;
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
            input.as_ptr().cast(),
            input.len(),
            label.as_ptr()
        ));
        let (mut module, mut complaint) = (null_mut(), null_mut());
        let _alone = UPGRADE_SWITCH.lock().unwrap_or_else(PoisonError::into_inner);
        let upgrade = llvm!(bridge_set_upgrade_on_parse(false));
        // This takes over the buffer.
        #[expect(deprecated, reason = "its successor came with LLVM 22")]
        let failed =
            llvm!(llvm_sys::ir_reader::LLVMParseIRInContext(self.0, buffer, &mut module, &mut complaint))
                != 0;
        llvm!(bridge_set_upgrade_on_parse(upgrade));
        if failed {
            return Err(parse_error(&message(complaint), name));
        }
        // SAFETY: the module lives as long as this context, which `OwnedModule` keeps, on one thread.
        let optimizer = unsafe { Optimizer::new(module, None) }?;
        llvm!(bridge_upgrade_debug_info(module));
        Ok(optimizer)
    }
}

/// Takes apart `NAME:LINE:COLUMN: error: MESSAGE`. For bitcode it has no line and column.
fn parse_error(printed: &str, name: &str) -> Complaint {
    let rest = printed.strip_prefix(name).unwrap_or(printed);
    let (place, cause) = rest.split_once("error: ").unwrap_or(("", rest));
    let mut numbers = place.split(':').filter_map(|number| number.parse().ok());
    let position = numbers.next().map(|line| (name.to_owned(), line, numbers.next().unwrap_or(0)));
    Complaint { position, ..Complaint::error(cause.to_owned()) }
}

impl OwnedModule {
    /// Reads and verifies text or bitcode, and returns LLVM's warnings with it. Positions are in `name`.
    pub fn parse(input: &[u8], name: &str) -> Result<(OwnedModule, Vec<Complaint>), Complaint> {
        let context = Context(llvm!(LLVMContextCreate()));
        let (optimizer, warnings) = complaints::collect(context.0, || context.parse(input, name));
        Ok((OwnedModule { optimizer: optimizer?, _context: context }, warnings))
    }

    pub fn optimizer(&self) -> &Optimizer {
        &self.optimizer
    }

    pub fn to_text(&self) -> Vec<u8> {
        let text = llvm!(LLVMPrintModuleToString(self.optimizer.module().0));
        let bytes = llvm!(CStr::from_ptr(text)).to_bytes().to_vec();
        llvm!(LLVMDisposeMessage(text));
        bytes
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let buffer = llvm!(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.optimizer.module().0));
        // SAFETY: the buffer gives its own bounds, and is copied before it is freed.
        let bytes = unsafe { lent_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)) }.to_vec();
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        bytes
    }
}
