//! Catches the errors and warnings that LLVM would print, or exit on.

use crate::bridge::*;
use crate::message;
use crate::source::Position;
use llvm_sys::LLVMDiagnosticSeverity::{LLVMDSError, LLVMDSWarning};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::cell::RefCell;
use std::ffi::c_void;

/// An error or a warning of LLVM's.
#[derive(Debug)]
pub struct Complaint {
    pub is_error: bool,
    pub message: String,
    pub position: Option<Position>,
}

impl Complaint {
    pub(crate) fn error(message: String) -> Complaint {
        Complaint { is_error: true, message, position: None }
    }
}

type Complaints = RefCell<Vec<Complaint>>;

/// Runs `work`, and returns what it reported to `context`. The context's own handler hears nothing of it.
pub(crate) fn collect<T>(context: LLVMContextRef, work: impl FnOnce() -> T) -> (T, Vec<Complaint>) {
    let complaints = Complaints::default();
    let displaced = Displaced { context, handler: llvm!(bridge_take_diagnostic_handler(context)) };
    llvm!(LLVMContextSetDiagnosticHandler(context, Some(receive), (&raw const complaints).cast_mut().cast()));
    let result = work();
    drop(displaced);
    (result, complaints.into_inner())
}

/// A context's own handler, which goes back even on a panic.
struct Displaced {
    context: LLVMContextRef,
    handler: Object,
}

impl Drop for Displaced {
    fn drop(&mut self) {
        llvm!(bridge_restore_diagnostic_handler(self.context, self.handler));
    }
}

extern "C" fn receive(diagnostic: LLVMDiagnosticInfoRef, complaints: *mut c_void) {
    let severity = llvm!(LLVMGetDiagInfoSeverity(diagnostic));
    if matches!(severity, LLVMDSError | LLVMDSWarning) {
        // SAFETY: this is the list of the running `collect`, which removes the handler before it ends.
        let complaints = unsafe { &*complaints.cast::<Complaints>() };
        let message = message(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
        complaints.borrow_mut().push(Complaint {
            is_error: severity == LLVMDSError,
            message,
            position: None,
        });
    }
}
