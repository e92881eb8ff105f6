//! A `byval` parameter is in the caller's stack, so it becomes a local like any other.
//!
//! Wherever the ramp has that local on the stack, the parameter itself serves, so that a large one is not
//! there twice. Assumes that the callee owns those bytes until it returns, and that they are as aligned as the
//! parameter says.

use corolith_llvm::{Builder, Function, Instruction, Value};

pub fn copy_parameters(function: Function) {
    let module = function.module();
    for (index, parameter) in (0..).zip(function.parameters()) {
        let attributes = function.parameter_attributes(index);
        let Some(ty) = attributes.ty("byval").filter(|_| parameter.is_used()) else { continue };
        // The ramp may copy it into the frame, and back.
        ["readnone", "readonly", "writeonly"].iter().for_each(|name| attributes.remove(name));
        let builder = Builder::at_entry(function);
        let align = attributes.number("align").unwrap_or(module.alignment(ty));
        let copy = builder.alloca(ty, align);
        parameter.replace_uses_with(*copy);
        builder.copy_memory(*copy, parameter, module.allocated_size(ty).expect("a sized type"), 1);
    }
}

/// Each such local that its parameter can stand in for, with that parameter. Its one use fills the local.
pub fn copies(function: Function) -> impl Iterator<Item = (Instruction, Value)> {
    (0..).zip(function.parameters()).filter_map(move |(index, parameter)| {
        let attributes = function.parameter_attributes(index);
        let ty = attributes.ty("byval")?;
        let copy = parameter.users().next()?.operand(0).as_instruction()?;
        // It may have been given a spare byte since.
        let is_same = copy.allocated_type() == ty && attributes.number("align") == Some(copy.alignment());
        is_same.then_some((copy, parameter))
    })
}
