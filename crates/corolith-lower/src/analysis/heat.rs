//! Guesses whether a function runs often. A wrong guess costs speed or code, and no more.

use crate::context::Context;
use crate::ir::graph::closure;
use crate::limits::SEARCHED_FUNCTIONS;
use corolith_llvm::Function;

/// Whether a loop or a recursion in this module calls `function`, directly or not.
pub fn is_repeated(cx: Context, function: Function) -> bool {
    let (mut searched, mut is_found) = (0, false);
    closure([function], |callee| {
        searched += 1;
        let calls = if is_found || searched > SEARCHED_FUNCTIONS { Vec::new() } else { callee.call_sites() };
        let calls = &calls[..calls.len().min(SEARCHED_FUNCTIONS)];
        is_found =
            is_found || calls.iter().any(|call| call.function() == function || cx.is_in_loop(call.block()));
        calls.iter().map(|call| call.function()).collect::<Vec<_>>()
    });
    is_found
}
