//! What the intrinsics of the async ABI promise and require.

use super::{parts_of, storage};
use crate::Map;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{Calls, Intrinsic, results_of};
use crate::report::diagnostics::{Result, malformed};
use corolith_llvm::{Call, Function, Instruction, Use, Value};
use corolith_plan::Extent;

/// The field of a descriptor that holds the size of the context.
const SIZE_FIELD: u32 = 1;
/// The operands of `coro.suspend.async`. The function to call is followed by its arguments.
const POSITIONS: u32 = 0;
pub const RESUME: u32 = 1;
pub const PROJECTION: u32 = 2;
pub const CALLEE: usize = 3;

/// The operands of `coro.id.async`.
#[derive(Clone, Copy)]
pub struct Contract {
    /// The front end's own part of the context.
    pub header: Extent,
    pub parameter: u32,
    descriptor: Value,
}

impl Contract {
    pub fn of(id: Call) -> Result<Contract> {
        let header = storage(id, "context")?;
        let function = id.function();
        let is_context = |&index: &u64| {
            index < function.parameter_count().into() && function.parameter(index as u32).ty().is_pointer()
        };
        let Some(parameter) =
            id.operand(2).as_integer().filter(is_context).filter(|_| function.result_type().is_void())
        else {
            return malformed(
                *id,
                "the coroutine must return nothing, and take its context in the parameter that coro.id.async names",
            );
        };
        context_size(id, id.operand(3))?;
        Ok(Contract { header, parameter: parameter as u32, descriptor: id.operand(3) })
    }

    /// Keeps the optimiser from reading the descriptor until the split has settled its size.
    pub fn open_descriptor(self) {
        set_context_size(self.descriptor, self.header.size);
        self.descriptor.set_unsettled(true);
    }

    /// Coroutines that share a descriptor get the largest of their sizes, once the last is split.
    pub fn settle_descriptor(self, id: Call, size: u64) -> Result<()> {
        let old = context_size(id, self.descriptor)?;
        if old.ty().constant(size).as_integer() != Some(size) {
            return malformed(*id, "the size of the context does not fit in the async function pointer");
        }
        set_context_size(self.descriptor, size.max(old.as_integer().expect("validated")));
        let is_other_id = |user: Instruction| user != *id && Intrinsic::of(*user) == Some(Intrinsic::AsyncId);
        self.descriptor.set_unsettled(self.descriptor.users().any(is_other_id));
        Ok(())
    }

    pub fn validate(self, calls: &Calls) -> Result<()> {
        for suspend in calls.to(Intrinsic::Yield) {
            let (pointer, resumed) = (suspend.module().pointer(), parts_of(suspend.ty()));
            let (context, own) = positions(suspend);
            if suspend.operand(POSITIONS).as_integer().is_none()
                || resumed.get(context as usize) != Some(&pointer)
                || own as usize >= resumed.len()
            {
                return malformed(
                    *suspend,
                    "the first operand of coro.suspend.async must be the position of the context among its results",
                );
            }
            if suspend
                .operand(PROJECTION)
                .as_function()
                .is_none_or(|projection| projection.signature() != pointer.function(&[pointer]))
            {
                return malformed(*suspend, "the projection must be a function from a pointer to a pointer");
            }
            let resume = suspend.operand(RESUME);
            if Intrinsic::of(resume) != Some(Intrinsic::AsyncResume)
                || suspend_of(resume).is_none_or(|first| first != *suspend)
            {
                return malformed(
                    *suspend,
                    "the second operand of coro.suspend.async must be a coro.async.resume that no other suspend has",
                );
            }
            validate_tail_call(suspend, &suspend.arguments().skip(CALLEE).collect::<Vec<_>>())?;
        }
        let mut ends = calls.to(Intrinsic::End).filter(|&end| !results_of(end).is_empty());
        ends.try_for_each(|end| validate_tail_call(end, &results_of(end)))
    }
}

/// The suspend whose continuation a `coro.async.resume` stands for.
pub fn suspend_of(resume: Value) -> Option<Instruction> {
    let is_named = |used: &Use| used.index == RESUME && Intrinsic::of(*used.user) == Some(Intrinsic::Yield);
    resume.uses().into_iter().find(is_named).map(|used| used.user)
}

fn validate_tail_call(place: Call, call: &[Value]) -> Result<()> {
    let kind = |value: Value| (value.ty(), value.is_swift_error());
    let takes = |callee: Function| callee.parameters().map(kind).eq(call[1..].iter().copied().map(kind));
    match call.first().and_then(|callee| callee.as_function()) {
        Some(callee) if takes(callee) && callee.result_type().is_void() => Ok(()),
        _ => malformed(
            *place,
            "it must name a function that returns nothing, and then give that function's arguments",
        ),
    }
}

/// Which parameter of a suspend's continuation is the context, and which is `swiftself` unless that is 0.
pub fn positions(suspend: Call) -> (u32, u32) {
    let both = suspend.operand(POSITIONS).as_integer().unwrap_or(0) as u32;
    (both & 0xFF, both >> 8)
}

/// The size that `descriptor` holds.
pub fn context_size(place: Call, descriptor: Value) -> Result<Value> {
    match descriptor.initial_field(SIZE_FIELD).filter(|size| size.as_integer().is_some()) {
        Some(size) => Ok(size),
        None => malformed(
            *place,
            "an async function pointer must be a global of this module, with the context's size in its second field",
        ),
    }
}

fn set_context_size(descriptor: Value, size: u64) {
    let old = descriptor.initial_field(SIZE_FIELD).expect("validated");
    descriptor.set_initial_field(SIZE_FIELD, old.ty().constant(size));
}

/// Gives each async function pointer the size of the one that it stands in for, through any others.
pub fn copy_context_sizes(calls: Vec<Call>) {
    let sources: Map<Value, Value> = calls.iter().map(|call| (call.operand(0), call.operand(1))).collect();
    for call in calls {
        let chain = closure([call.operand(1)], |source| sources.get(&source).copied());
        if let Ok(size) = context_size(call, chain[chain.len() - 1]) {
            set_context_size(call.operand(0), size.as_integer().expect("validated"));
            call.operand(0).set_unsettled(false);
        }
        call.erase();
    }
}
