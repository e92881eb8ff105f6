//! The addresses of coroutines, continuations and return objects that are hidden from the optimiser until the split.

use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use corolith_llvm::{Function, Value};

/// Reveals to `function` each address whose function is split. Returns whether there was any.
pub fn reveal(function: Function) -> bool {
    reveal_those(function, |address| {
        address.as_function().is_none_or(|callee| !callee.attributes().has(UNSPLIT))
    })
}

/// To be called on a ramp right after the split, so that it is simplified whole.
pub fn reveal_locals(ramp: Function) {
    reveal_those(ramp, Value::is_local);
    Marker::Escape.calls_in(ramp).iter().for_each(|call| call.erase());
}

fn reveal_those(function: Function, is_due: impl Fn(Value) -> bool) -> bool {
    let mut hidden = Marker::Hidden.calls_in(function);
    hidden.retain(|call| is_due(call.operand(0)));
    hidden.iter().for_each(|call| call.replace_with(call.operand(0)));
    !hidden.is_empty()
}
