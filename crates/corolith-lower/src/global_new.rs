//! Tracks the frames that come from the global `operator new`, whose blocks may be used again.

use crate::elide::frames::choices;
use crate::graph::{after_call, closure, run_only_if};
use crate::intrinsic::{Calls, Intrinsic};
use crate::paths::usual_successors;
use corolith_llvm::{Block, Builder, Call, Instruction, Opcode, Value};

/// On the calls that allocate and free a frame, if the program has named no allocator of its own.
pub const GLOBAL: &str = "corolith-global-allocator";

/// Notes a frame that comes straight from `::operator new` and goes straight to `::operator delete`,
/// before inlining makes that unclear.
pub fn note(begin: Call, calls: &Calls) {
    let is_global_new = |call: &Call| {
        call.called_function().is_some_and(|callee| matches!(callee.name_bytes(), b"_Znwm" | b"_Znwj"))
            && call.arguments().map(Intrinsic::of).eq([Some(Intrinsic::Size)])
            && calls.to(Intrinsic::Alloc).all(|allocates| decides_only(*allocates, *call))
    };
    let sole_deletion = |free: Call| {
        deletion(free)
            .filter(|&delete| free.users().all(|user| user == *delete || decides_only(user, delete)))
    };
    if let Some(deletes) = calls.to(Intrinsic::Free).map(sole_deletion).collect::<Option<Vec<_>>>() {
        allocations(begin.operand(1))
            .filter(is_global_new)
            .chain(deletes)
            .for_each(|call| call.attributes().add(GLOBAL));
    }
}

/// Whether `call` is all that depends on `test`. In bitcode that stock clang has optimised, it may be just a
/// part of the program's own allocator.
fn decides_only(test: Instruction, call: Call) -> bool {
    let is_bare = |instruction: Instruction| {
        instruction == *call
            || instruction.opcode() == Opcode::Branch
            || Intrinsic::of(*instruction) == Some(Intrinsic::Size)
    };
    let skips_only_call = |branch: Instruction| {
        let [taken, skipped] = branch.successors().collect::<Vec<_>>()[..] else { return false };
        let onward = |block| usual_successors(block).into_iter().filter(move |&next| next != skipped);
        closure([taken], onward).into_iter().flat_map(Block::instructions).all(is_bare)
    };
    test.users().all(|user| user.opcode() == Opcode::Branch && skips_only_call(user))
}

fn allocations(memory: Value) -> impl Iterator<Item = Call> {
    choices(memory).filter_map(|(memory, _)| memory.as_call())
}

/// The one call that `memory` comes from, if it has been noted.
pub fn allocation(memory: Value) -> Option<Call> {
    let [new] = allocations(memory).collect::<Vec<_>>()[..] else { return None };
    new.attributes().has(GLOBAL).then_some(new)
}

/// The one call that the result of `free` goes to, if it has been noted.
pub fn release(free: Call) -> Option<Call> {
    deletion(free).filter(|delete| delete.attributes().has(GLOBAL))
}

/// The call of `::operator delete` that the result of `free` goes to, if it goes nowhere else.
fn deletion(free: Call) -> Option<Call> {
    let [only] = free.users().filter(|user| user.opcode() != Opcode::Compare).collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_size = |value: Value| value.is_constant() || Intrinsic::of(value) == Some(Intrinsic::Size);
    only.as_call().filter(|delete| {
        delete.opcode() == Opcode::Call
            && delete.arguments().skip(1).all(is_size)
            && delete.called_function().is_some_and(|callee| callee.name_bytes().starts_with(b"_ZdlPv"))
    })
}

/// Has `new` run only if `spare` is null, and its users get `spare` otherwise. `fresh` may add to
/// the code that follows an allocation.
pub fn allocate_unless(spare: Value, new: Call, fresh: impl FnOnce(&Builder)) {
    let (function, uses) = (new.function(), new.uses());
    let block = Builder::at_entry(function).variable(spare.ty());
    Builder::before(*new).store(spare, *block);
    let builder = Builder::before(after_call(*new));
    fresh(&builder);
    let allocated = run_only_if(|builder| builder.is_null(spare), *new, builder.store(new.value(), *block));
    let chosen =
        *Builder::before(allocated.first_free_place().expect("after a split")).load(spare.ty(), *block);
    uses.into_iter().for_each(|used| used.set(chosen));
    function.promote(&[block]);
}
