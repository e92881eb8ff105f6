//! The C API's two ways to lower. `include/corolith.h` says what each asks of its caller.

use crate::c_options::OptionsHandle;
use crate::c_report::ResultHandle;
use crate::c_strings;
use corolith_llvm::version;
use corolith_lower::{Failure, Format, LLVMModuleRef, LLVMTargetMachineRef};
use std::ffi::{c_char, c_int};

#[unsafe(no_mangle)]
unsafe extern "C" fn corolith_lower_module(
    module: LLVMModuleRef,
    machine: LLVMTargetMachineRef,
    options: Option<&OptionsHandle>,
) -> Box<ResultHandle> {
    if let Err(mismatch) = version::check() {
        return misuse(&mismatch);
    }
    if module.is_null() {
        return misuse("corolith_lower_module: the module is null");
    }
    let machine = (!machine.is_null()).then_some(machine);
    // SAFETY: the header asks of its caller what `lower_module` does.
    let outcome =
        unsafe { corolith_lower::lower_module(module, machine, &OptionsHandle::or_default(options)) };
    outcome.map_or_else(ResultHandle::failed, |report| ResultHandle::succeeded(report, None))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn corolith_lower_buffer(
    input: *const u8,
    size: usize,
    name: *const c_char,
    format: c_int,
    options: Option<&OptionsHandle>,
) -> Box<ResultHandle> {
    if let Err(mismatch) = version::check() {
        return misuse(&mismatch);
    }
    let format = match format {
        0 => Format::Text,
        1 => Format::Bitcode,
        _ => return misuse(&format!("corolith_lower_buffer: {format} is not a corolith_format")),
    };
    if input.is_null() {
        return misuse("corolith_lower_buffer: the input is null");
    }
    // SAFETY: the header asks for `size` readable bytes, and for a C string or null.
    let (input, name) = unsafe { (std::slice::from_raw_parts(input, size), c_strings::read(name)) };
    let name = name.as_deref().unwrap_or("<buffer>");
    corolith_lower::lower(input, name, format, &OptionsHandle::or_default(options))
        .map_or_else(ResultHandle::failed, |lowered| {
            ResultHandle::succeeded(lowered.report, Some(lowered.module))
        })
}

fn misuse(message: &str) -> Box<ResultHandle> {
    ResultHandle::failed(Failure::new(message.to_owned()))
}
