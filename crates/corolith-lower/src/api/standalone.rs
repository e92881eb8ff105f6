//! Lowering without a host compiler.

use crate::ir::intrinsic::{self, Intrinsic};
use crate::pipeline::{self, Shared};
use crate::report::bugs::{catch_panic, internal_error};
use crate::report::source;
use crate::{Failure, Options};
use corolith_llvm::{Complaint, LLVMModuleRef, LLVMTargetMachineRef, Module, Optimizer, OwnedModule};
use corolith_report::{CANNOT_LOWER, Diagnostic, Report, Severity};
use std::rc::Rc;

/// How [`lower`] writes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Bitcode,
}

/// What [`lower`] gives.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The verified module, in the [`Format`] that was asked for.
    pub module: Vec<u8>,
    /// Its diagnostics are all warnings.
    pub report: Report,
}

/// Lowers every coroutine in `input`, which is IR as text or bitcode, and optimises at `options.level`.
/// `name` stands for the input in diagnostics. A module that names no target gets the host's.
pub fn lower(input: &[u8], name: &str, format: Format, options: &Options) -> Result<Lowered, Failure> {
    contained(|| {
        let input = input.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(input);
        let (module, warnings) = OwnedModule::parse(input, name).map_err(rejection)?;
        let report = run(module.optimizer(), options, warnings)?;
        let module = match format {
            Format::Text => module.to_text(),
            Format::Bitcode => module.to_bitcode(),
        };
        Ok(Lowered { module, report })
    })
}

/// Lowers every coroutine in `module`, in place, and optimises at `options.level`.
///
/// The caller keeps the module and the `machine`. Without a machine, a generic one is made from the
/// module's triple. A module that lacks a triple or a data layout gets the machine's, or else the host's.
/// The context's diagnostic handler is set aside during the call.
///
/// Optimisation may delete any function, block or instruction, so look them up again afterwards. After a
/// [`Failure`], functions may have lost their bodies: the module is fit only to be printed or disposed of.
///
/// # Safety
///
/// `module` and `machine` are live objects of the LLVM that this crate is linked with. No other thread
/// uses them or the module's context during the call.
pub unsafe fn lower_module(
    module: LLVMModuleRef,
    machine: Option<LLVMTargetMachineRef>,
    options: &Options,
) -> Result<Report, Failure> {
    contained(|| {
        // SAFETY: the caller promises the same, and the optimiser ends with this call.
        let optimizer = unsafe { Optimizer::new(module, machine) }.map_err(rejection)?;
        run(&optimizer, options, Vec::new())
    })
}

/// Runs `work`, and keeps a panic from the caller.
fn contained<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_panic(work).unwrap_or_else(|cause| Err(Failure::new(internal_error("", &cause))))
}

/// `complaints` are those that LLVM has made so far.
fn run(optimizer: &Optimizer, options: &Options, mut complaints: Vec<Complaint>) -> Result<Report, Failure> {
    refuse_custom_abi(optimizer.module())?;
    let shared = Rc::new(Shared::new(options.clone()));
    shared.begin_report();
    complaints.extend(optimizer.run(options.level.letter(), pipeline::passes(&shared)));
    let mut report = shared.take_report().unwrap_or_default();
    // A stage tells its errors to both the report and LLVM.
    complaints.retain(|echo| !report.diagnostics.iter().any(|own| echo.message.contains(own.message.trim())));
    report.diagnostics.extend(complaints.into_iter().map(diagnostic));
    if report.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Failure { diagnostics: report.diagnostics });
    }
    optimizer
        .verify()
        .map_err(|error| Failure::new(internal_error("", &format!("lowering gave {error}"))))?;
    Ok(report)
}

/// No other plugin takes part here, and LLVM's own passes would crash on such a coroutine.
fn refuse_custom_abi(module: Module) -> Result<(), Failure> {
    let declarations = intrinsic::declarations(module).into_iter();
    let begins = declarations.filter(|&(intrinsic, _)| intrinsic == Intrinsic::CustomBegin);
    let Some(begin) = begins.flat_map(|(_, declaration)| declaration.call_sites()).next() else {
        return Ok(());
    };
    Err(Failure::new(format!(
        "{CANNOT_LOWER} '{}': its custom ABI belongs to another plugin, so load both in opt or clang",
        begin.function().name()
    )))
}

fn rejection(complaint: Complaint) -> Failure {
    Failure { diagnostics: vec![diagnostic(complaint)] }
}

fn diagnostic(Complaint { is_error, message, position }: Complaint) -> Diagnostic {
    Diagnostic {
        severity: if is_error { Severity::Error } else { Severity::Warning },
        message,
        location: position.map(source::located),
    }
}
