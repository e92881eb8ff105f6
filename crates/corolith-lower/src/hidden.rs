//! The addresses of coroutines, continuations and locals that are hidden from the optimiser until the split.

use crate::intrinsic::UNSPLIT;
use crate::marker::Marker;
use corolith_llvm::Function;

/// Reveals to `function` each address whose function is split. Returns whether there was any.
pub fn reveal(function: Function) -> bool {
    let mut hidden = Marker::Hidden.calls_in(function);
    hidden
        .retain(|call| call.operand(0).as_function().is_none_or(|callee| !callee.attributes().has(UNSPLIT)));
    hidden.iter().for_each(|call| call.replace_with(call.operand(0)));
    !hidden.is_empty()
}
