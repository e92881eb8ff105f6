//! Puts a frame's plan in the terms of the source.

use super::abi::Abi;
use super::read::Reading;
use super::shape::{self, Shape};
use crate::analysis::frames::Known;
use crate::ir::memory::{SCOPE_START, calls};
use crate::ir::tags::{ADDED, INITIAL};
use crate::report::result_class;
use crate::report::source::{definition, located, location};
use crate::{Map, Set};
use corolith_llvm::{Block, Function, Instruction, Module, Opcode, Value, Variable, demangle};
use corolith_plan::{Item, Plan, Reason};
use corolith_report::{Coroutine, Location, Slot, SlotKind, Suspend, SuspendKind, USED_LATER};
use std::iter::successors;

pub const PROMISE: &str = "__promise";

pub fn promise_variable(coroutine: Function) -> Option<Variable> {
    let declared =
        coroutine.instructions().flat_map(Instruction::records).filter_map(|record| record.variable());
    coroutine
        .retained_variables()
        .chain(declared)
        .find(|variable| variable.name() == PROMISE && variable.belongs_to(coroutine))
}

pub fn coroutine(shape: &Shape, reading: &Reading, plan: &Plan, abi: &dyn Abi) -> Coroutine {
    let describer = Describer { reading, abi, variables: variables(shape, reading) };
    let start = abi.frame_start();
    let mut slots: Vec<_> = abi.reserved();
    slots.extend(plan.tenancies.iter().map(|(&item, tenancy)| Slot {
        offset: start + plan.frame.offsets[&item],
        size: plan.frame.extent_of(&reading.coroutine, item).size,
        live: tenancy.suspends.clone(),
        ..describer.slot(item, tenancy.reason)
    }));
    let (extent, count) = (abi.allocation(), reading.states.len() as u32);
    slots
        .iter_mut()
        .filter(|slot| slot.kind == SlotKind::Header)
        .for_each(|slot| slot.live = Vec::from_iter((count > 0).then_some(0..count)));
    if let Some(promise) = slots.iter_mut().find(|slot| slot.kind == SlotKind::Promise) {
        promise.type_name = promise_variable(shape.function).map(Variable::type_name);
    }
    add_padding(&mut slots, extent.size);
    Coroutine {
        symbol: shape.function.name().into_owned(),
        name: shape.function.demangled_name(),
        location: definition(shape.function),
        abi: abi.kind(),
        allocates: abi.allocates(),
        result_class: result_class::of_function(shape.function),
        size: extent.size,
        align: extent.align,
        suspends: reading.states.iter().map(|&state| suspend(&shape.suspends[state])).collect(),
        slots,
    }
}

fn suspend(&shape::Suspend { call, is_final, .. }: &shape::Suspend) -> Suspend {
    let (location, defined) = (location_near(*call), definition(call.function()));
    // Another front end's first suspend may be anywhere in the body. Clang puts the initial one at the name.
    let is_at_name = location.as_ref().zip(defined.as_ref()).is_some_and(|(at, name)| at.line == name.line);
    let kind = match ADDED.get(call.attributes()) {
        Some(kind) => kind,
        None if is_final => SuspendKind::Final,
        None if is_at_name && call.attributes().has(INITIAL) => SuspendKind::Initial,
        None => SuspendKind::Await,
    };
    Suspend { location: location.or(defined), is_final, kind }
}

/// An instruction that was added or merged has no line, and gets that of the code which leads to it.
fn location_near(instruction: Instruction) -> Option<Location> {
    const MOST_BLOCKS: usize = 8;
    let blocks = successors(Some(instruction.block()), |block| block.predecessors().next());
    let last_in = |block: Block| block.instructions().filter_map(location).last();
    location(instruction).or_else(|| blocks.take(MOST_BLOCKS).find_map(last_in))
}

/// A slot that has yet to be given its place.
pub fn slot(kind: SlotKind, name: &str, reason: &str) -> Slot {
    let name = Some(name.to_owned()).filter(|name| !name.is_empty());
    Slot {
        offset: 0,
        size: 0,
        kind,
        name,
        type_name: None,
        live: Vec::new(),
        reason: reason.to_owned(),
        location: None,
    }
}

/// The allocator's own pointer, in a frame that is moved up to its alignment.
pub fn original_block(offset: u64, module: Module) -> Slot {
    Slot {
        offset,
        size: module.pointer_size(),
        ..slot(SlotKind::Header, "block", "the frame is moved up to its alignment")
    }
}

fn add_padding(slots: &mut Vec<Slot>, size: u64) {
    slots.sort_by_key(|slot| slot.offset);
    let mut covered = 0;
    for (start, end) in slots
        .iter()
        .map(|slot| (slot.offset, slot.offset + slot.size))
        .chain([(size, size)])
        .collect::<Vec<_>>()
    {
        if start > covered {
            slots.push(Slot {
                offset: covered,
                size: start - covered,
                ..slot(SlotKind::Padding, "", "alignment")
            });
        }
        covered = covered.max(end);
    }
    slots.sort_by_key(|slot| slot.offset);
}

/// The variables that each value is, or is the address of. The coroutine's own come first.
fn variables(shape: &Shape, reading: &Reading) -> Map<Value, Set<Variable>> {
    let mut variables = Map::<Value, Set<Variable>>::default();
    for record in shape.instructions().flat_map(Instruction::records) {
        let (Some(variable), [operand]) = (record.variable(), &record.operands()[..]) else { continue };
        // An inlined ramp describes its promise by its handle, which would then pass for a second promise.
        if variable.name() == PROMISE && !variable.belongs_to(shape.function) {
            continue;
        }
        if record.describes_memory() || !reading.locals.addresses.contains_key(operand) {
            variables.entry(*operand).or_default().insert(variable);
        }
    }
    variables.values_mut().for_each(|all| all.sort_by_key(|variable| !variable.belongs_to(shape.function)));
    variables
}

struct Describer<'a> {
    reading: &'a Reading,
    abi: &'a dyn Abi,
    variables: Map<Value, Set<Variable>>,
}

impl Describer<'_> {
    fn slot(&self, item: Item, reason: Reason) -> Slot {
        let (kind, value, ty) = match item {
            Item::Field(field) => return self.abi.describe_fields()[field].clone(),
            Item::Value(id) => {
                (SlotKind::Value, self.reading.values.originals[id], self.reading.values.originals[id].ty())
            }
            Item::Local(id) => (
                SlotKind::Local,
                *self.reading.locals.allocas[id],
                self.reading.locals.allocas[id].allocated_type(),
            ),
        };
        if let Some(child) = Known::at(value).filter(|_| kind == SlotKind::Local) {
            return Slot {
                location: value.users().filter(|&user| calls(user, SCOPE_START)).find_map(location),
                ..slot(
                    SlotKind::Embedded,
                    &demangle(&child.symbol()),
                    "the frame of a coroutine that it calls",
                )
            };
        }
        let (reason, place) = match reason {
            Reason::Captured(block, event) => {
                let place = self.reading.node(block).sites[event];
                (capture(place), Some(place))
            }
            Reason::PointedTo(pointer) => (
                "a pointer into it is used after a suspend".into(),
                self.reading.values.originals[pointer].as_instruction(),
            ),
            Reason::StackBudget => ("the stack budget has no room for it".into(), None),
            Reason::UsedLater | Reason::Required => (USED_LATER.into(), None),
        };
        let variable = self.variables.get(&value).map(|all| all[0]);
        let defined = || {
            variable.and_then(Variable::position).map(located).or_else(|| location(value.as_instruction()?))
        };
        Slot {
            type_name: Some(variable.map_or_else(|| ty.name(), Variable::type_name)),
            location: place.and_then(location).or_else(defined),
            ..slot(kind, &variable.map_or_else(|| value.name().into_owned(), Variable::name), &reason)
        }
    }
}

/// What `place` does with the address of a local.
fn capture(place: Instruction) -> String {
    match (place.as_call().map(|call| call.called_function()), place.opcode()) {
        (Some(Some(callee)), _) if callee.name().contains(".__await_suspend_wrapper__") => {
            "address passed to `await_suspend`".into()
        }
        (Some(Some(callee)), _) => format!("address passed to `{}`", callee.short_name()),
        (Some(None), _) => "address passed to an indirect call".into(),
        (None, Opcode::Store) => "address stored".into(),
        (None, Opcode::PointerToInteger) => "address turned into an integer".into(),
        (None, _) => "used while the coroutine is being suspended".into(),
    }
}
