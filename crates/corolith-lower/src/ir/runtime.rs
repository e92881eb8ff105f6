//! The functions of the C and C++ runtime that run none of the program's own code.
//!
//! `operator new` is not among them: a program may replace it, or give it a handler. Nor is anything
//! that may destroy an exception, such as `__cxa_end_catch`.
//!
//! Assumes that a handler which runs as the program dies, for `std::terminate` or a signal, does not jump
//! out, and touches no coroutine; and that an `operator delete` in another file does not wait for one.

use super::graph::{closure, preceding};
use super::memory::moves_bytes;
use corolith_llvm::Value;
use corolith_llvm::{Call, Instruction, Opcode};

/// These throw, catch or give up. The names of libstdc++ and of libc++ are both here.
const SELF_CONTAINED: [&str; 15] = [
    "__cxa_allocate_exception",
    "__cxa_free_exception",
    "__cxa_throw",
    RETHROW_CAUGHT,
    BEGIN_CATCH,
    "__clang_call_terminate",
    "_ZSt9terminatev",
    "_ZNSt9exceptionD2Ev",
    "_ZSt17__throw_bad_allocv",
    "_ZSt25__throw_bad_function_callv",
    "_ZSt28__throw_bad_array_new_lengthv",
    "_ZSt21__glibcxx_assert_failPKciS0_S0_",
    "__assert_fail",
    "abort",
    "llvm.trap",
];

/// These make or copy a `std::exception_ptr`.
const EXCEPTION_POINTERS: [&str; 4] = [
    "_ZSt17current_exceptionv",
    "_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv",
    "_ZNSt15__exception_ptr13exception_ptrC2ERKS0_",
    "_ZNSt13exception_ptrC1ERKS_",
];

/// These make the usual exceptions with a message, as a task's owner does that finds no result. Of the program's code
/// they run only `operator new`.
const STANDARD_ERRORS: [&str; 7] = [
    "_ZNSt11logic_errorC1EPKc",
    "_ZNSt11logic_errorC2EPKc",
    "_ZNSt13runtime_errorC1EPKc",
    "_ZNSt13runtime_errorC2EPKc",
    "_ZSt19__throw_logic_errorPKc",
    "_ZSt20__throw_future_errori",
    "_ZSt21__throw_runtime_errorPKc",
];

/// What `std::noop_coroutine` leads to in libstdc++.
const NOOP_FRAME: &str = "_ZNSt7__n486116coroutine_handleINS_22noop_coroutine_promiseEE5_S_frE";

const BEGIN_CATCH: &str = "__cxa_begin_catch";
const END_CATCH: &str = "__cxa_end_catch";
/// `throw;`
const RETHROW_CAUGHT: &str = "__cxa_rethrow";

/// `std::rethrow_exception`.
const RETHROW: [&str; 2] = [
    "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
    "_ZSt17rethrow_exceptionSt13exception_ptr",
];

/// What lets go of the exception in a `std::exception_ptr`.
const RELEASE: [&str; 3] = [
    "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv",
    "_ZNSt15__exception_ptr13exception_ptrD2Ev",
    "_ZNSt13exception_ptrD1Ev",
];

/// The global `operator delete`: plain, sized and aligned, for 64 and 32 bits.
const DELETE: [&str; 12] = [
    "_ZdlPv",
    "_ZdlPvm",
    "_ZdlPvj",
    "_ZdlPvSt11align_val_t",
    "_ZdlPvmSt11align_val_t",
    "_ZdlPvjSt11align_val_t",
    "_ZdaPv",
    "_ZdaPvm",
    "_ZdaPvj",
    "_ZdaPvSt11align_val_t",
    "_ZdaPvmSt11align_val_t",
    "_ZdaPvjSt11align_val_t",
];

fn calls_any(instruction: Instruction, names: &[&str]) -> bool {
    let callee = instruction.as_call().and_then(Call::called_function);
    callee.is_some_and(|callee| callee.name_is_among(names))
}

/// Whether it is a call of the runtime that neither jumps, nor waits, nor runs the program's code.
pub fn is_self_contained(call: Instruction) -> bool {
    [&SELF_CONTAINED[..], &EXCEPTION_POINTERS, &RETHROW].iter().any(|names| calls_any(call, names))
        || releases_rethrown(call)
}

/// Whether it is a call of the runtime that surely comes back, unless the program dies.
pub fn comes_back(call: Instruction) -> bool {
    // C++ requires that of a replacement too, but one that is in sight can speak for itself.
    is_self_contained(call) || is_global_delete(call)
}

/// Not a replacement that is in sight, which may be inlined.
fn is_global_delete(call: Instruction) -> bool {
    calls_any(call, &DELETE)
        && call.as_call().and_then(Call::called_function).is_some_and(|callee| callee.is_declaration())
}

pub fn makes_standard_error(call: Instruction) -> bool {
    calls_any(call, &STANDARD_ERRORS)
}

pub fn releases_exception(call: Instruction) -> bool {
    calls_any(call, &RELEASE)
}

/// Whether each pointer that it is given leads to a `std::exception_ptr`, which is all that it touches there.
pub fn takes_exception_pointers(call: Instruction) -> bool {
    [&EXCEPTION_POINTERS[..], &RETHROW, &RELEASE].iter().any(|names| calls_any(call, names))
}

pub fn is_noop_frame(handle: Value) -> bool {
    handle.is_constant() && *handle.name_bytes() == *NOOP_FRAME.as_bytes()
}

/// Whether a handler begins here.
pub fn begins_catch(instruction: Instruction) -> bool {
    instruction.opcode() == Opcode::CatchSwitch || calls_any(instruction, &[BEGIN_CATCH])
}

/// Whether it lets go of an exception that has just been rethrown, and so lives on.
fn releases_rethrown(release: Instruction) -> bool {
    if releases_exception(release) {
        comes_only_from(release, |call| calls_any(call, &RETHROW) && call.operand(0) == release.operand(0))
    } else {
        calls_any(release, &[END_CATCH])
            && comes_only_from(release, |call| calls_any(call, &[RETHROW_CAUGHT]))
    }
}

/// Whether every way to `place` comes from such a call, and calls or writes nothing else in between.
fn comes_only_from(place: Instruction, is_origin: impl Fn(Instruction) -> bool) -> bool {
    let is_call = |earlier: Instruction| earlier.as_call().is_some_and(|call| !call.calls_intrinsic());
    let acts =
        |earlier: Instruction| is_call(earlier) || moves_bytes(earlier) || earlier.opcode() == Opcode::Store;
    let before =
        closure(preceding(place), |earlier| if acts(earlier) { Vec::new() } else { preceding(earlier) });
    let is_start = |earlier: Instruction| acts(earlier) || preceding(earlier).is_empty();
    !before.is_empty() && before.into_iter().filter(|&earlier| is_start(earlier)).all(is_origin)
}
