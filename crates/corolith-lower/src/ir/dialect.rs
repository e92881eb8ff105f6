//! Hides the differences in the IR of coroutines. The stages are written for that of LLVM 22.
//!
//! | | 19 to 21 | 22 | 23 |
//! |---|---|---|---|
//! | Whether the ramp is running | the negated result of `coro.end` | `coro.is_in_ramp` | as in 22 |
//! | A scope marker takes | a size, and any pointer | an alloca | as in 22 |
//! | The header's functions are called by | `fastcc` | `fastcc` | C's convention |

use super::intrinsic::{Calls, Intrinsic};
use corolith_llvm::{Builder, Convention, Function, Instruction, Module, Opcode, Value};
use corolith_version::{HAS_FAST_CONTINUATIONS, HAS_IN_RAMP, HAS_SIZED_SCOPES};

/// That of the functions in a frame's header. It must be stock LLVM's, whose code calls them too.
pub const CONVENTION: Convention = if HAS_FAST_CONTINUATIONS { Convention::FAST } else { Convention::C };

/// Ends the name of a function of that convention which object files share, so that a linker keeps a copy for each.
pub const CONVENTION_SUFFIX: &str = if HAS_FAST_CONTINUATIONS { "" } else { "_c" };

const IN_RAMP: &str = "llvm.coro.is_in_ramp";

/// Asks whether the ramp is running.
pub fn in_ramp(builder: &Builder) -> Value {
    let module = builder.module();
    let query = if HAS_IN_RAMP { module.intrinsic(IN_RAMP, &[]) } else { declare_in_ramp(module) };
    builder.call(query, &[]).value()
}

/// To an older LLVM this is an intrinsic that it knows only by its attributes. The split leaves no call of it.
fn declare_in_ramp(module: Module) -> Function {
    module.function(IN_RAMP).unwrap_or_else(|| {
        let query = module.add_function(IN_RAMP, module.integer(1).function(&[]));
        query.attributes().add("nounwind");
        query.attributes().set_number("memory", 0);
        query
    })
}

/// Leaves the result of each `coro.end` unused. In LLVM 22 it has none.
pub fn replace_results_of_ends(calls: &Calls) {
    for end in calls.to(Intrinsic::End).filter(|end| end.is_used()) {
        let in_ramp = in_ramp(&Builder::after(*end));
        for used in end.uses() {
            if used.user.opcode() != Opcode::Branch {
                used.set(Builder::after(in_ramp.as_instruction().expect("a call")).is_null(in_ramp));
                continue;
            }
            // The stages recognise a cleanup by a branch on the query itself.
            let [outside, inside] = used.user.successors().collect::<Vec<_>>()[..] else {
                unreachable!("a conditional branch")
            };
            Builder::before(used.user).branch(in_ramp, inside, outside);
            used.user.erase();
        }
    }
}

/// Calls `marker`, which starts or ends the scope of `alloca`.
pub fn mark_scope(builder: &Builder, marker: &str, alloca: Instruction) {
    let size = HAS_SIZED_SCOPES
        .then(|| builder.module().integer(64).constant(alloca.allocated_size().unwrap_or(u64::MAX)));
    builder.call_intrinsic(marker, &[alloca.ty()], &Vec::from_iter(size.into_iter().chain([*alloca])));
}

/// The pointer that a scope marker is about.
pub fn scope_object(marker: Instruction) -> Value {
    marker.operand(HAS_SIZED_SCOPES.into())
}
