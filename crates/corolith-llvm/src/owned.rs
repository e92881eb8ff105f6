//! A module that is parsed, optimised and written without a host compiler.

use crate::bridge::*;
use crate::{Module, Pass, message};
use llvm_sys::analysis::{LLVMVerifierFailureAction::LLVMReturnStatusAction, *};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMDisposeTargetData, LLVMSetModuleDataLayout};
use llvm_sys::target_machine::*;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::Once;

type Errors = RefCell<Vec<String>>;

/// A module with a context of its own.
pub struct OwnedModule {
    context: LLVMContextRef,
    module: LLVMModuleRef,
    target: LLVMTargetMachineRef,
    /// Boxed, because the context points to it.
    errors: Box<Errors>,
}

impl Drop for OwnedModule {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.context));
        llvm!(LLVMDisposeTargetMachine(self.target));
    }
}

extern "C" fn collect_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == llvm_sys::LLVMDiagnosticSeverity::LLVMDSError {
        // SAFETY: this is the `errors` of the module that owns the context, and so outlives it.
        let errors = unsafe { &*errors.cast::<Errors>() };
        errors.borrow_mut().push(message(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl OwnedModule {
    /// Reads and verifies text or bitcode. A module that names no target gets the host's.
    /// An error is a whole diagnostic that begins with `name`.
    pub fn parse(input: &[u8], name: &CStr) -> Result<OwnedModule, String> {
        static TARGETS: Once = Once::new();
        TARGETS.call_once(|| llvm!(bridge_initialize_targets()));
        let located = |cause: String| format!("{}: error: {cause}", name.to_string_lossy());

        let context = llvm!(LLVMContextCreate());
        let mut owned =
            OwnedModule { context, module: null_mut(), target: null_mut(), errors: Box::default() };
        llvm!(LLVMContextSetDiagnosticHandler(context, Some(collect_error), (&raw mut *owned.errors).cast()));

        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
            input.as_ptr().cast(),
            input.len(),
            name.as_ptr()
        ));
        let mut complaint = null_mut();
        llvm!(bridge_set_upgrade_on_parse(false));
        let failed = llvm!(llvm_sys::ir_reader::LLVMParseIRInContext2(
            context,
            buffer,
            &mut owned.module,
            &mut complaint
        ));
        llvm!(bridge_set_upgrade_on_parse(true));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        if failed != 0 {
            return Err(message(complaint));
        }
        owned.choose_target().and_then(|()| owned.verify()).map_err(located)?;
        llvm!(bridge_upgrade_debug_info(owned.module));
        Ok(owned)
    }

    fn choose_target(&mut self) -> Result<(), String> {
        if llvm!(CStr::from_ptr(LLVMGetTarget(self.module))).is_empty() {
            let host = CString::new(message(llvm!(LLVMGetDefaultTargetTriple()))).unwrap_or_default();
            llvm!(LLVMSetTarget(self.module, host.as_ptr()));
        }
        let triple = llvm!(LLVMGetTarget(self.module));
        let (mut target, mut complaint) = (null_mut(), null_mut());
        if llvm!(LLVMGetTargetFromTriple(triple, &mut target, &mut complaint)) != 0 {
            return Err(message(complaint));
        }
        let options = llvm!(LLVMCreateTargetMachineOptions());
        self.target = llvm!(LLVMCreateTargetMachineWithOptions(target, triple, options));
        llvm!(LLVMDisposeTargetMachineOptions(options));
        if llvm!(CStr::from_ptr(LLVMGetDataLayoutStr(self.module))).is_empty() {
            let layout = llvm!(LLVMCreateTargetDataLayout(self.target));
            llvm!(LLVMSetModuleDataLayout(self.module, layout));
            llvm!(LLVMDisposeTargetData(layout));
        }
        Ok(())
    }

    pub fn module(&self) -> Module {
        Module(self.module)
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut complaint = null_mut();
        let broken = llvm!(LLVMVerifyModule(self.module, LLVMReturnStatusAction, &mut complaint)) != 0;
        let complaint = message(complaint);
        if !broken {
            return Ok(());
        }
        let culprit = self.module().functions().into_iter().find(|function| {
            !function.is_declaration()
                && llvm!(LLVMVerifyFunction(function.raw(), LLVMReturnStatusAction)) != 0
        });
        Err(match culprit {
            Some(function) => format!("invalid IR in function '{}': {complaint}", function.name()),
            None => format!("invalid IR: {complaint}"),
        })
    }

    /// Runs LLVM's default pipeline with `passes` hooked in, and returns the errors that it reports.
    /// `level` is one of `0123sz`.
    pub fn optimize(&self, level: u8, passes: &[&'static Pass]) -> Vec<String> {
        assert!(b"0123sz".contains(&level));
        llvm!(bridge_optimize(self.module, self.target, level, passes.as_ptr().cast(), passes.len()));
        self.errors.take()
    }

    pub fn to_text(&self) -> Vec<u8> {
        let text = llvm!(LLVMPrintModuleToString(self.module));
        let bytes = llvm!(CStr::from_ptr(text)).to_bytes().to_vec();
        llvm!(LLVMDisposeMessage(text));
        bytes
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let buffer = llvm!(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.module));
        let bytes =
            llvm!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)))
                .to_vec();
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        bytes
    }
}
