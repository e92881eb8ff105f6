//! The operands of the intrinsics of the retcon and async ABIs, read and checked.

pub mod asynchronous;
pub mod retcon;

use crate::report::diagnostics::{Result, malformed};
use corolith_llvm::{Call, Type};
use corolith_plan::Extent;

/// The types that `ty` bundles: none, itself, or the fields of a struct.
pub fn parts_of(ty: Type) -> Vec<Type> {
    ty.fields().unwrap_or_else(|| Vec::from_iter(Some(ty).filter(|ty| !ty.is_void())))
}

/// The memory that the caller supplies, as `id` describes it.
fn storage(id: Call, name: &str) -> Result<Extent> {
    match (id.operand(0).as_integer(), id.operand(1).as_integer().filter(|align| align.is_power_of_two())) {
        (Some(size), Some(align)) => Ok(Extent { size, align }),
        _ => {
            malformed(*id, &format!("the {name}'s size must be a constant, and its alignment a power of two"))
        }
    }
}
