//! Finds the calls of the global `operator new` and `operator delete` that make and free frames.

use super::support::Operator;
use crate::Map;
use crate::analysis::frames::Site;
use crate::analysis::pointers::choices;
use crate::ir::graph::{closure, nearby};
use crate::ir::header::Slot;
use crate::ir::marker::Marker;
use crate::ir::tags::PART_OF;
use crate::limits::{CACHED_FRAME_BYTES, DERIVED_ADDRESSES, OWNER_SIZE};
use corolith_llvm::{Call, Function, Instruction, Module, Opcode, Value};

/// A call that makes or frees a block of at least `size` bytes, which `operator delete` accepts with that size.
/// An [`Operator::AnySizeDelete`] may free other blocks too, and is told the size of each.
#[derive(Clone, Copy)]
pub struct Exchange {
    pub call: Call,
    pub operator: Operator,
    pub size: u64,
}

/// Those of each coroutine that both makes and frees its frames so, by its destroy function.
/// A call that the optimiser has merged may be listed under several.
pub fn by_coroutine(module: Module) -> Map<Function, Vec<Exchange>> {
    let mut made: Map<Function, Vec<Option<Exchange>>> = Map::default();
    for site in Marker::Frame.call_sites(module).into_iter().map(Site) {
        if let Some(destroy) = site.functions()[Slot::Destroy as usize].as_function() {
            let sources = choices(site.memory()).filter(|(source, _)| !source.is_null());
            made.entry(destroy).or_default().extend(sources.map(allocation));
        }
    }
    let mut found: Map<Function, Vec<Exchange>> = made
        .into_iter()
        .filter_map(|(destroy, made)| Some((destroy, made.into_iter().collect::<Option<Vec<_>>>()?)))
        .filter(|(_, made)| !made.is_empty() && made.iter().all(|other| other.size == made[0].size))
        .collect();
    for marker in Marker::Allocated.call_sites(module) {
        if let Some(exchanges) = marker.operand(1).as_function().and_then(|destroy| found.get_mut(&destroy)) {
            exchanges.extend(releases(marker, exchanges[0].size));
        }
    }
    for exchanges in found.values_mut() {
        let made = exchanges.iter().filter(|exchange| exchange.operator == Operator::New);
        exchanges.extend(made.copied().flat_map(stored_releases).collect::<Vec<_>>());
    }
    found.retain(|_, exchanges| exchanges.iter().any(|exchange| exchange.operator != Operator::New));
    found
}

fn allocation((source, offset): (Value, i64)) -> Option<Exchange> {
    let call = source.as_call().filter(|&call| offset == 0 && operator_of(call) == Some(Operator::New))?;
    let size = call.operand(0).as_integer()?;
    let has_list = (16..=CACHED_FRAME_BYTES).contains(&size) && size.is_multiple_of(8);
    has_list.then_some(Exchange { call, operator: Operator::New, size })
}

/// The calls that free the frame of `marker`, whose block has `size` bytes.
fn releases(marker: Call, size: u64) -> Vec<Exchange> {
    let merged = closure([marker.value()], |value| {
        value.users().filter(|user| user.opcode() == Opcode::Phi).map(Instruction::value)
    });
    let release = |call: Call| {
        let operator = operator_of(call)?;
        let is_of_size = match operator {
            Operator::New | Operator::AnySizeDelete => false,
            Operator::Delete => frame_behind(call.operand(0)).is_some(),
            Operator::SizedDelete => call.operand(1).as_integer() == Some(size),
        };
        is_of_size.then_some(Exchange { call, operator, size })
    };
    merged.into_iter().flat_map(Value::users).filter_map(|user| release(user.as_call()?)).collect()
}

/// The sized deletes in the small functions that are stored in the block of `made`, as by an `operator new` that
/// notes how to free it. A wrong guess is harmless: any block that is freed with a size was made with that size.
fn stored_releases(made: Exchange) -> Vec<Exchange> {
    let places = nearby([made.call.value()], DERIVED_ADDRESSES, |address| {
        address
            .users()
            .filter(|user| user.is_speculatable() && user.opcode() != Opcode::Load)
            .map(Instruction::value)
    });
    let stores = places.into_iter().flat_map(Value::users).filter(|user| user.opcode() == Opcode::Store);
    let functions = stores.filter_map(|store| store.operand(0).as_function());
    let is_deallocator =
        |function: &Function| function.has_at_most(OWNER_SIZE) && !PART_OF.is_on(function.attributes());
    let calls = functions.filter(is_deallocator).flat_map(Function::calls);
    let is_release =
        |call: &Call| operator_of(*call) == Some(Operator::SizedDelete) && call.operand(0).is_argument();
    calls
        .filter(is_release)
        .map(|call| Exchange { call, operator: Operator::AnySizeDelete, ..made })
        .collect()
}

/// The frame that `block` is unless it is null. The optimiser may have merged several markers of that frame.
fn frame_behind(block: Value) -> Option<Value> {
    let frame_of = |(choice, offset): (Value, i64)| {
        let marker =
            choice.as_call().filter(|_| offset == 0 && Marker::of(choice) == Some(Marker::Allocated));
        marker.map(|marker| marker.operand(0))
    };
    let mut frames = choices(block).map(frame_of);
    let first = frames.next()?;
    first.filter(|_| frames.all(|other| other == first))
}

/// What `release` frees. Where that cannot be null it is the frame itself, which saves a choice at run time.
pub fn freed_block(release: Call) -> Value {
    let is_present = ["nonnull", "noundef"].iter().all(|name| release.argument_attributes(0).has(name));
    frame_behind(release.operand(0)).filter(|_| is_present).unwrap_or(release.operand(0))
}

fn operator_of(call: Call) -> Option<Operator> {
    let callee = call.called_function()?;
    let is_called = |&operator: &Operator| {
        callee.name_is_among(&[operator.symbol()]) && callee.signature() == operator.signature(call.module())
    };
    Operator::ALL.into_iter().find(is_called).filter(|_| !call.has_bundles() && !call.is_must_tail())
}
