//! Numbers the SSA values that outlive their block.
//!
//! Assumes that cheap arithmetic on the same operands gives the same result in each part, unless it observes
//! an address that may have moved, and that a value outside the range that LLVM finds for it is poison.

use super::locals::Locals;
use crate::analysis::pointers::{all_uses, role};
use crate::ir::intrinsic::Intrinsic;
use crate::ir::marker::Marker;
use crate::split::shape::Shape;
use crate::{Map, Set};
use corolith_llvm::{Instruction, IntegerRanges, Opcode, Use, Value};
use corolith_plan::{self as plan, Extent, ValueId};
use cranelift_entity::PrimaryMap;
use std::cell::LazyCell;

/// How deep the operands of a recipe are followed.
const RECIPE_DEPTH: u32 = 12;

/// The most blocks that a coroutine may have, for the ranges of its integers to be worked out.
const NARROWING_BLOCK_LIMIT: usize = 2000;

#[derive(Default)]
pub struct Values {
    pub originals: PrimaryMap<ValueId, Value>,
    pub described: PrimaryMap<ValueId, plan::Value>,
    /// The pointer parameters that are only read through.
    pub borrowed: Set<ValueId>,
    /// For each value with a narrow slot, whether it is signed.
    pub is_signed: Map<ValueId, bool>,
    ids: Map<Value, ValueId>,
}

/// Whether the ABI or the part decides the result, so that it is the same wherever it is asked for.
pub fn is_settled(value: Value) -> bool {
    use Intrinsic::*;
    matches!(
        Intrinsic::of(value),
        Some(Id | RetconId | AsyncId | Save | Suspend | InRamp | Size | Align | AsyncResume | EndResults)
    ) || Marker::of(value) == Some(Marker::Given)
}

impl Values {
    /// No slot is aligned beyond `alignment`, as loads and stores can do with less.
    pub fn of(shape: &Shape, locals: &Locals, alignment: u64) -> Values {
        let mut numbering = Numbering { values: Values::default(), shape, locals, alignment };
        for parameter in shape.function.parameters() {
            let is_read = |used: Use| !role(used).writes && !role(used).captures;
            let id = numbering.number(parameter, 0);
            numbering.values.borrowed.extend(
                id.filter(|_| parameter.ty().is_pointer() && all_uses(parameter).into_iter().all(is_read)),
            );
        }
        for instruction in shape.instructions() {
            let leaves_block = |user: Use| user.block() != instruction.block();
            let is_operand_of_begin = Intrinsic::of(*instruction) == Some(Intrinsic::Alloc);
            if is_operand_of_begin || instruction.uses().into_iter().any(leaves_block) {
                numbering.number(*instruction, 0);
            }
        }
        let mut values = numbering.values;
        for phi in shape.instructions().filter(|phi| phi.opcode() == Opcode::Phi) {
            if let Some(id) = values.id(*phi) {
                values.described[id].copies =
                    phi.operands().filter_map(|operand| values.id(operand)).collect();
            }
        }
        values
    }

    /// Gives a narrow slot to each integer whose range fits one.
    pub fn find_narrow_slots(&mut self, shape: &Shape) {
        if shape.blocks.len() > NARROWING_BLOCK_LIMIT {
            return;
        }
        let ranges = LazyCell::new(|| IntegerRanges::of(shape.function));
        for (id, &value) in &self.originals {
            let Some(bits) = value.ty().integer_bits().filter(|&bits| bits > 8) else { continue };
            if value.as_instruction().is_none_or(|value| shape.crosses_suspend(value)) {
                let [unsigned, signed] =
                    ranges.significant_bits(value).map(|bits| bits.max(8).next_power_of_two());
                let size = u64::from(unsigned.min(signed) / 8);
                if unsigned.min(signed) < bits && size < self.described[id].extent.size {
                    self.described[id].narrow =
                        Some(Extent { size, align: size.min(self.described[id].extent.align) });
                    self.is_signed.insert(id, signed < unsigned);
                }
            }
        }
    }

    pub fn id(&self, value: Value) -> Option<ValueId> {
        self.ids.get(&value).copied()
    }
}

struct Numbering<'a> {
    values: Values,
    shape: &'a Shape,
    locals: &'a Locals,
    alignment: u64,
}

impl Numbering<'_> {
    /// `None` for what needs no register: constants, addresses and the like.
    fn number(&mut self, value: Value, depth: u32) -> Option<ValueId> {
        if !value.is_local() || self.locals.addresses.contains_key(&value) || is_settled(value) {
            return None;
        }
        if let Some(known) = self.values.id(value) {
            return Some(known);
        }
        let observer = value.as_instruction().filter(|observer| self.locals.observers.contains(observer));
        let cast = observer.filter(|cast| cast.opcode() == Opcode::PointerToInteger);
        let numbers = cast.and_then(|cast| self.locals.addresses.get(&cast.operand(0))?.local);
        let recipe = value.as_instruction().filter(|instruction| {
            depth < RECIPE_DEPTH && is_repeatable(*instruction) && (observer.is_none() || numbers.is_some())
        });
        let recipe = recipe.map(|instruction| {
            instruction.operands().filter_map(|operand| self.number(operand, depth + 1)).collect()
        });
        let module = self.shape.function.module();
        // A value of no fixed size is refused if it turns out to need a slot.
        let extent = module.stored_size(value.ty()).map_or(Extent { size: 0, align: 1 }, |size| Extent {
            size,
            align: module.alignment(value.ty()).min(self.alignment),
        });
        let points_into = self.locals.points_into.get(&value).cloned().unwrap_or_default();
        self.values.described.push(plan::Value {
            extent,
            narrow: None,
            recipe,
            numbers,
            copies: Vec::new(),
            points_into,
        });
        let id = self.values.originals.push(value);
        self.values.ids.insert(value, id);
        Some(id)
    }
}

fn is_repeatable(instruction: Instruction) -> bool {
    use Opcode::*;
    let is_outcome =
        |operand: Value| matches!(Intrinsic::of(operand), Some(Intrinsic::Suspend | Intrinsic::InRamp));
    matches!(
        instruction.opcode(),
        ElementPointer | PointerToInteger | Cast | Arithmetic | Compare | Select | Aggregate
    ) && !instruction.operands().any(is_outcome)
}
