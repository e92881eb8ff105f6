//! The stage that turns one coroutine into its ramp and continuations: read, plan, check, emit.

mod abi;
mod budget;
mod counts;
mod describe;
mod early_ends;
mod emit;
mod equal_blocks;
mod frame_facts;
mod normalize;
mod read;
mod run_off;
mod shape;
pub mod short_circuit;
pub mod spanning;
mod spread;
mod thread_locals;

use crate::context::Context;
use crate::ir::allocator::Allocator;
use crate::ir::intrinsic::{Calls, Intrinsic, id_of};
use crate::ir::tags::{DETOUR, VOUCHED};
use crate::prepare::contracts::{asynchronous, retcon};
use crate::prepare::indirect_scopes::drop_indirect_scopes;
use crate::prepare::{self, numbered_addresses, thread_identity, validate};
use crate::report::diagnostics::{self, Malformed, Result};
use crate::split::abi::Abi;
use crate::split::abi::asynchronous::Async;
use crate::split::abi::retcon::Retcon;
use crate::split::abi::switch::Switch;
use crate::split::budget::Budget;
use crate::split::counts::Counts;
use crate::split::normalize::dynamic_allocas::{self, Restores};
use crate::split::normalize::yields::{self, StandIns};
use crate::split::normalize::{error_slots, scoped_allocas};
use crate::split::read::{Reading, read};
use crate::split::shape::Shape;
use corolith_llvm::{Call, Function, Instruction, Module};
use corolith_plan::{Extent, Item, Plan};

#[derive(Default)]
pub struct Split {
    /// The new functions, callees first.
    pub functions: Vec<Function>,
    /// `None` if the function has turned out to have no frame.
    allocation: Option<Extent>,
}

impl Split {
    pub fn report(&self, cx: Context, ramp: Function) {
        let Some(Extent { size, align }) = self.allocation else { return };
        let parts = [
            ("String", "Split '"),
            ("function", &ramp.name()),
            ("String", "' (frame_size="),
            ("frame_size", &size.to_string()),
            ("String", ", align="),
            ("align", &align.to_string()),
            ("String", ")"),
        ];
        diagnostics::passed(cx, "Split", ramp, None, &parts);
    }
}

/// Splits a prepared coroutine.
pub fn coroutine(cx: Context, function: Function) -> Result<Split> {
    thread_identity::unpin(function);
    // The front end has vouched for a lifetime within this coroutine, not whichever inlines its ramp.
    for call in function.calls() {
        prepare::release_vouched_call(call);
        call.attributes().remove(VOUCHED);
        if call.attributes().has(DETOUR) {
            [DETOUR, "noinline"].iter().for_each(|name| call.attributes().remove(name));
        }
    }
    normalize::drop_idle_handlers(function);
    function.remove_unreachable_blocks();
    let calls = Calls::of(function);
    let Some(begin) = validate::coroutine(function, &calls)? else {
        scoped_allocas::lower(function, || Allocator::of_options(cx.options(), function.module()));
        prepare::dissolve(function, &Calls::of(function));
        return Ok(Split::default());
    };
    // The frame marker names the one `coro.alloc`, which must therefore come first.
    if let Some(alloc) = calls.first(Intrinsic::Alloc) {
        alloc.move_before(id_of(begin).next().expect("not a terminator"));
        calls.to(Intrinsic::Alloc).skip(1).for_each(|other| other.replace_with(alloc.value()));
    }
    drop_indirect_scopes(function);
    let stand_ins = unify(cx, function, begin)?;
    normalize::equal_phis::replace(function);
    let mut budget = Budget::new(cx, function);
    if cx.may_optimize(function) {
        numbered_addresses::tag_locals(function);
        normalize::handover::shorten_ramp(function, begin);
        normalize::hoisted::sink_addresses(function);
        normalize::live_fields::split(function, &mut budget);
    }
    normalize::hoisted::widen_scopes(function);
    let restores = normalize::coroutine(function, begin)?;
    split(cx, function, restores, stand_ins.as_ref(), &budget)
}

/// Gives a coroutine of any ABI the form that the rest expects.
fn unify(cx: Context, function: Function, begin: Call) -> Result<Option<StandIns>> {
    let id = id_of(begin);
    scoped_allocas::lower(function, || alloca_allocator(cx, id));
    error_slots::shadow_locals(function);
    let (storage, gets_error_slot) = match Intrinsic::of(id.value()) {
        Some(Intrinsic::RetconId) => (id.operand(2), retcon::Contract::of(id)?.passes_error_slot()),
        Some(Intrinsic::AsyncId) => (function.parameter(asynchronous::Contract::of(id)?.parameter), false),
        _ => {
            error_slots::shadow_parameter(function);
            return Ok(None);
        }
    };
    Ok(Some(yields::rewrite(function, begin, storage, gets_error_slot)))
}

fn alloca_allocator(cx: Context, id: Call) -> Allocator {
    let own = (Intrinsic::of(id.value()) == Some(Intrinsic::RetconId))
        .then(|| retcon::Contract::of(id).ok())
        .flatten();
    own.map_or_else(|| Allocator::of_options(cx.options(), id.module()), |contract| contract.allocator)
}

fn split(
    cx: Context,
    function: Function,
    mut restores: Restores,
    stand_ins: Option<&StandIns>,
    budget: &Budget,
) -> Result<Split> {
    let optimizing = cx.may_optimize(function);
    cx.invalidate(function);
    let shape = Shape::of(function)?;
    early_ends::mark(&shape);
    let abi: &mut dyn Abi = match stand_ins {
        None => &mut Switch::new(cx, &shape, optimizing),
        Some(stand_ins) if Intrinsic::of(shape.id().value()) == Some(Intrinsic::AsyncId) => {
            &mut Async::new(cx, &shape, stand_ins)?
        }
        Some(stand_ins) => &mut Retcon::new(&shape, stand_ins)?,
    };
    let reading = read(&shape, abi, &restores, &budget.prepaid, optimizing);
    let plan = corolith_plan::plan(&reading.coroutine, || budget.left());

    let crossing = dynamic_allocas_in_frame(&reading, &plan)?;
    if !crossing.is_empty() {
        dynamic_allocas::move_to_heap(function, &crossing, &mut restores, alloca_allocator(cx, shape.id()));
        normalize::split_blocks(function);
        return split(cx, function, restores, stand_ins, budget);
    }
    refuse_unstorable(function.module(), &reading, &plan)?;
    if cfg!(debug_assertions) {
        corolith_plan::check(&reading.coroutine, &plan).unwrap_or_else(|fault| panic!("{fault}"));
    }

    budget.settle(plan.stack.bytes);
    let continuations: Vec<_> =
        reading.parts.iter().filter_map(|(part, _)| part.continuation.as_ref()).collect();
    let continuations = abi.declare(&reading.coroutine, &plan.frame, &continuations)?;
    if diagnostics::wants_facts(cx, function) {
        frame_facts::tell(cx, &shape, &reading, &plan, abi);
    }
    emit::emit(&shape, &reading, &plan, abi, continuations, Counts::of(cx, &shape).as_ref());
    if optimizing {
        abi.functions().into_iter().chain([function]).for_each(equal_blocks::merge);
    }
    prepare::unmark(function);
    cx.forget_assumptions(function);
    Ok(Split { functions: abi.functions(), allocation: Some(abi.allocation()) })
}

fn dynamic_allocas_in_frame(reading: &Reading, plan: &Plan) -> Result<Vec<Instruction>> {
    let allocas = plan.frame.offsets.keys().filter_map(|item| Some(reading.locals.allocas[item.local()?]));
    let mut dynamic = Vec::new();
    for alloca in allocas {
        if alloca.module().allocated_size(alloca.allocated_type()).is_none() {
            return diagnostics::malformed(alloca, "a local of scalable size cannot live across a suspend");
        }
        dynamic.extend(Some(alloca).filter(|alloca| !alloca.is_static_alloca()));
    }
    Ok(dynamic)
}

fn refuse_unstorable(module: Module, reading: &Reading, plan: &Plan) -> Result<()> {
    for item in plan.frame.offsets.keys() {
        let Item::Value(id) = *item else { continue };
        let value = reading.values.originals[id];
        let what = match () {
            _ if value.ty().is_token() => "a token",
            _ if value.is_argument_block() => "the `inalloca` arguments of a call",
            _ if module.stored_size(value.ty()).is_none() => "a value of no fixed size",
            _ => continue,
        };
        let rule = format!("{what} cannot live across a suspend");
        return Err(Malformed { place: value.as_instruction(), rule });
    }
    Ok(())
}
