//! Frames that come from the global `operator new`, whose blocks may therefore be used again.

use crate::elide::frames::choices;
use crate::graph::{after_call, run_only_if};
use crate::intrinsic::{Calls, Intrinsic};
use corolith_llvm::{Builder, Call, Opcode, Value};

/// On the calls that allocate and free a frame, if the program has named no allocator of its own.
pub const GLOBAL: &str = "corolith-global-allocator";

/// Notes a frame that comes straight from `::operator new` and goes straight to `::operator delete`,
/// before inlining makes that unclear.
pub fn note(begin: Call, calls: &Calls) {
    let is_global_new = |call: &Call| {
        call.called_function().is_some_and(|callee| matches!(callee.name_bytes(), b"_Znwm" | b"_Znwj"))
    };
    if let Some(deletes) = calls.to(Intrinsic::Free).map(deletion).collect::<Option<Vec<_>>>() {
        allocations(begin.operand(1))
            .filter(is_global_new)
            .chain(deletes)
            .for_each(|call| call.attributes().add(GLOBAL));
    }
}

fn allocations(memory: Value) -> impl Iterator<Item = Call> {
    choices(memory).filter_map(|(memory, _)| memory.as_call())
}

/// The one call that `memory` comes from, if it has been noted.
pub fn global_new(memory: Value) -> Option<Call> {
    let [new] = allocations(memory).collect::<Vec<_>>()[..] else { return None };
    new.attributes().has(GLOBAL).then_some(new)
}

/// The one call that the result of `free` goes to, if it has been noted.
pub fn global_delete(free: Call) -> Option<Call> {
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
