//! Verifies and optimises a module without a host compiler.

use crate::bridge::*;
use crate::handle::Scope;
use crate::passes::Passes;
use crate::{Complaint, Module, Pass, complaints, message};
use corolith_version::HAS_SIZE_PIPELINES;
use llvm_sys::analysis::{LLVMVerifierFailureAction::LLVMReturnStatusAction, *};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMDisposeTargetData, LLVMSetModuleDataLayout};
use llvm_sys::target_machine::*;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Once;

/// A valid module that someone else owns, and the machine that it is for.
pub struct Optimizer {
    module: Module,
    machine: LLVMTargetMachineRef,
    owns_machine: bool,
    _scope: Scope,
}

impl Drop for Optimizer {
    fn drop(&mut self) {
        if self.owns_machine {
            llvm!(LLVMDisposeTargetMachine(self.machine));
        }
    }
}

impl Optimizer {
    /// Verifies `module`. Without a `machine` it makes one from the module's triple. A module that lacks
    /// a triple or a data layout gets the machine's, or else the host's.
    ///
    /// # Safety
    ///
    /// The module and the machine outlive the result, and meanwhile no other thread uses them or the
    /// module's context.
    pub unsafe fn new(
        module: LLVMModuleRef,
        machine: Option<LLVMTargetMachineRef>,
    ) -> Result<Self, Complaint> {
        let module = Module(module);
        let target = choose_target(module, machine).map_err(Complaint::error)?;
        let optimizer = Optimizer {
            module,
            machine: machine.unwrap_or_else(|| generic_machine(module, target)),
            owns_machine: machine.is_none(),
            _scope: Scope::of(module, null_mut()),
        };
        optimizer.complete_layout();
        optimizer.verify().map_err(Complaint::error)?;
        Ok(optimizer)
    }

    fn complete_layout(&self) {
        if llvm!(CStr::from_ptr(LLVMGetDataLayoutStr(self.module.0))).is_empty() {
            let layout = llvm!(LLVMCreateTargetDataLayout(self.machine));
            llvm!(LLVMSetModuleDataLayout(self.module.0, layout));
            llvm!(LLVMDisposeTargetData(layout));
        }
    }

    pub fn module(&self) -> Module {
        self.module
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut complaint = null_mut();
        let broken = llvm!(LLVMVerifyModule(self.module.0, LLVMReturnStatusAction, &mut complaint)) != 0;
        let complaint = message(complaint);
        if !broken {
            return Ok(());
        }
        let culprit = self.module.functions().into_iter().find(|function| {
            !function.is_declaration()
                && llvm!(LLVMVerifyFunction(function.raw(), LLVMReturnStatusAction)) != 0
        });
        Err(match culprit {
            Some(function) => format!("invalid IR in function '{}': {complaint}", function.name()),
            None => format!("invalid IR: {complaint}"),
        })
    }

    /// Runs LLVM's default pipeline with `passes` hooked in, and returns what it reports.
    /// `level` is one of `0123sz`.
    pub fn run(&self, level: u8, passes: Vec<Pass>) -> Vec<Complaint> {
        assert!(b"0123sz".contains(&level));
        let vectorizes = !b"1z".contains(&level);
        let pipeline = match level {
            b's' | b'z' if !HAS_SIZE_PIPELINES => {
                self.ask_for_small_code(level);
                b'2'
            }
            _ => level,
        };
        let passes = Passes::from(passes);
        let passes = std::ptr::from_ref(&passes).cast();
        let run = || llvm!(bridge_optimize(self.module.0, self.machine, pipeline, vectorizes, passes));
        complaints::collect(self.module.context(), run).1
    }

    /// Gives each function the attributes that clang gives it at this level.
    fn ask_for_small_code(&self, level: u8) {
        for function in self.module.functions().into_iter().filter(|function| !function.is_declaration()) {
            let attributes = function.attributes();
            if !attributes.has("optnone") && !attributes.has("optdebug") {
                attributes.add("optsize");
                if level == b'z' {
                    attributes.add("minsize");
                }
            }
        }
    }
}

fn choose_target(module: Module, machine: Option<LLVMTargetMachineRef>) -> Result<LLVMTargetRef, String> {
    static TARGETS: Once = Once::new();
    TARGETS.call_once(|| llvm!(bridge_initialize_targets()));
    let fallback = || match machine {
        Some(machine) => llvm!(LLVMGetTargetMachineTriple(machine)),
        None => llvm!(LLVMGetDefaultTargetTriple()),
    };
    if llvm!(CStr::from_ptr(LLVMGetTarget(module.0))).is_empty() {
        let triple = fallback();
        llvm!(LLVMSetTarget(module.0, triple));
        llvm!(LLVMDisposeMessage(triple));
    }
    let triple = llvm!(CStr::from_ptr(LLVMGetTarget(module.0)));
    let (mut target, mut complaint) = (null_mut(), null_mut());
    if llvm!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut complaint)) != 0 {
        return Err(message(complaint));
    }
    if machine.is_some_and(|machine| llvm!(LLVMGetTargetMachineTarget(machine)) != target) {
        let (wanted, given) = (triple.to_string_lossy(), message(fallback()));
        return Err(format!("the module is for {wanted}, but the target machine is for {given}"));
    }
    Ok(target)
}

fn generic_machine(module: Module, target: LLVMTargetRef) -> LLVMTargetMachineRef {
    let options = llvm!(LLVMCreateTargetMachineOptions());
    let machine = llvm!(LLVMCreateTargetMachineWithOptions(target, LLVMGetTarget(module.0), options));
    llvm!(LLVMDisposeTargetMachineOptions(options));
    machine
}
