//! Puts a retcon or async coroutine in the form that the switch ABI's have.
//!
//! Each of its suspends stays as a transfer, which takes what goes out, and is followed by a plain
//! `coro.suspend` and a stand-in for what comes in. Each end is preceded by a `coro.free`.
//!
//! Assumes:
//! - The buffer is the coroutine's from its last use before `coro.id` on.
//! - A local whose address escapes before `coro.begin`, where that is not in the entry block, is not
//!   reached through that address afterwards.
//! - Nothing runs after a `coro.end` that is not on an unwind path, and no local is used after one that is.

use crate::analysis::pointers::all_uses;
use crate::ir::intrinsic::{Calls, Intrinsic, call_suspend, flag, id_of};
use crate::ir::marker::Marker;
use crate::split::abi::Entry;
use crate::split::abi::continuations::bundle;
use crate::split::shape::Suspend;
use crate::{Map, Set};
use corolith_llvm::{Builder, Call, Function, Opcode, Value};

/// The values that each function of the coroutine gets from its own caller.
pub struct StandIns {
    /// Each with the parameter of the ramp that it stands for.
    storage: Option<(Value, Value)>,
    error_slot: Option<(Value, Value)>,
    /// The result of each suspend.
    arrivals: Map<Call, Value>,
    releases: Set<Call>,
}

/// `storage` is the buffer or the context. `gets_error_slot` tells whether the caller of a continuation passes
/// a `swifterror` slot. If it does not, what the ramp's holds is kept across each suspend.
pub fn rewrite(function: Function, begin: Call, storage: Value, gets_error_slot: bool) -> StandIns {
    let (module, calls) = (function.module(), Calls::of(function));
    begin.set_operand(1, Builder::before(*begin).cast_pointer(storage, module.pointer()));
    begin_early(begin);
    let stand_in = |parameter: Value| {
        let given = Marker::Given.call(&Builder::at_entry(function), &[]).value();
        parameter.replace_uses_with(given);
        (given, parameter)
    };
    let mut stand_ins = StandIns {
        storage: (storage.is_argument() && storage.ty() == module.pointer()).then(|| stand_in(storage)),
        error_slot: function.parameters().find(|parameter| parameter.is_swift_error()).map(stand_in),
        arrivals: Map::default(),
        releases: Set::default(),
    };

    for transfer in calls.to(Intrinsic::Yield) {
        let builder = Builder::after(*transfer);
        builder.set_location(transfer.location().or(function.artificial_location()));
        call_suspend(&builder, false);
        if let Some((slot, _)) = stand_ins.error_slot.filter(|_| !gets_error_slot) {
            builder.store(*Builder::before(*transfer).load(module.pointer(), slot), slot);
        }
        if transfer.is_used() {
            let arrival = builder.freeze(transfer.ty().poison());
            transfer.replace_uses_with(arrival);
            stand_ins.arrivals.insert(transfer, arrival);
        }
    }
    for end in calls.to(Intrinsic::End) {
        let builder = Builder::before(*end);
        stand_ins.releases.insert(builder.call_intrinsic(
            "llvm.coro.free",
            &[],
            &[module.token().null(), module.pointer().null()],
        ));
        if let Some(results) =
            end.arguments().nth(2).and_then(Value::as_instruction).filter(|results| results.ty().is_token())
        {
            end.set_operand(2, *results.copy_before(*end));
        }
        if !flag(end) {
            end.next().expect("not a terminator").split_before();
            let jump = end.block().terminator();
            Builder::before(jump).unreachable();
            jump.erase();
        }
    }
    function.remove_unreachable_blocks();
    Calls::of(function)
        .to(Intrinsic::EndResults)
        .filter(|results| !results.is_used())
        .for_each(|results| results.erase());
    stand_ins
}

/// Makes the frame before any local is used, so that each has its place from the start. What comes earlier
/// stays there: it may throw, set up the allocator or read the buffer.
fn begin_early(begin: Call) {
    let (entry, id, storage) = (begin.function().entry(), *id_of(begin), begin.operand(1));
    if begin.block() != entry || storage.as_instruction().is_some() {
        return;
    }
    let is_alloca = |value: Value| value.as_instruction().is_some_and(|it| it.opcode() == Opcode::Alloca);
    let is_buffer = Intrinsic::of(*id) == Some(Intrinsic::RetconId);
    let buffer_users: Set<_> = all_uses(storage).iter().map(|used| used.user).filter(|_| is_buffer).collect();
    let earlier = std::iter::successors(id.previous(), |other| other.previous());
    let passable = earlier.take_while(|other| !buffer_users.contains(other));
    if let Some(first) = passable.filter(|other| other.operands().any(is_alloca)).last() {
        id.move_before(first);
    }
    if id.next() != Some(*begin) {
        begin.move_before(id.next().expect("not a terminator"));
    }
}

impl StandIns {
    /// Whether `free` is where the frame ends.
    pub fn is_release(&self, free: Call) -> bool {
        self.releases.contains(&free)
    }

    pub fn in_ramp(&self) -> Entry {
        Entry { frame: None, given: self.storage.into_iter().chain(self.error_slot).collect() }
    }

    /// What the stand-ins are in the continuation of `suspend`, whose result is made of `arriving`.
    pub fn in_continuation(
        &self,
        builder: &Builder,
        suspend: &Suspend,
        storage: Value,
        arriving: impl Iterator<Item = Value>,
    ) -> Map<Value, Value> {
        let mut given = Map::from_iter(self.storage.map(|(stand_in, _)| (stand_in, storage)));
        if let Some((stand_in, _)) = self.error_slot {
            let own = builder.block().function().parameters().find(|parameter| parameter.is_swift_error());
            given.insert(stand_in, own.unwrap_or_else(|| *builder.error_slot()));
        }
        if let Some(&arrival) = suspend.transfer.and_then(|transfer| self.arrivals.get(&transfer)) {
            // A `swifterror` parameter can only be loaded, stored and passed on.
            let parts: Vec<_> =
                arriving.map(|part| if part.is_swift_error() { part.ty().poison() } else { part }).collect();
            given.extend(bundle(builder, arrival.ty(), &parts).map(|value| (arrival, value)));
        }
        given
    }
}
