//! Finds, for an operand of the original coroutine, its counterpart in the function being built.

use super::Emitter;
use crate::Map;
use crate::ir::intrinsic::{Intrinsic, SUSPENDED};
use crate::split::read::values::is_settled;
use corolith_llvm::{Block, Builder, Call, SsaUpdater, Use, Value};
use corolith_plan::ValueId;

#[derive(Clone, Copy)]
pub enum Operand {
    Known(Value),
    /// Whatever the value is on entry to the block, which is known once all blocks exist.
    OnEntry(ValueId, Block),
}

#[derive(Default)]
pub struct Registers {
    /// The counterparts that were made in the current block.
    in_block: Map<Value, Value>,
    /// The last definition or reload of each value in each block.
    definitions: Map<ValueId, Map<Block, Value>>,
    waiting: Map<ValueId, Vec<(Use, Block)>>,
    /// Stand-ins for operands that were needed as values at once.
    placeholders: Vec<corolith_llvm::Instruction>,
}

impl Registers {
    pub fn enter_block(&mut self) {
        self.in_block = Map::default();
    }

    pub fn bind(&mut self, used: Use, operand: Operand) {
        match operand {
            Operand::Known(value) => used.set(value),
            Operand::OnEntry(id, block) => self.waiting.entry(id).or_default().push((used, block)),
        }
    }

    pub fn in_block(&self, original: Value) -> Option<Value> {
        self.in_block.get(&original).copied()
    }

    /// The counterpart of a value that has had only one so far.
    pub fn sole_definition(&self, id: ValueId) -> Option<Value> {
        self.definitions.get(&id).filter(|all| all.len() == 1).map(|all| all[0])
    }
}

impl Emitter<'_> {
    pub(super) fn define(&mut self, original: Value, counterpart: Value) {
        self.registers.in_block.insert(original, counterpart);
        if let Some(id) = self.reading.values.id(original) {
            let block = self.block();
            self.registers.definitions.entry(id).or_default().insert(block, counterpart);
        }
    }

    pub(super) fn define_undefined(&mut self) {
        for &id in self.plan.undefined.iter().filter(|_| self.part.is_ramp()) {
            let nothing = self.reading.values.originals[id].ty().poison();
            self.registers.definitions.entry(id).or_default().insert(self.entry, nothing);
        }
    }

    /// Emits whatever it takes to have `original` at the end of the current block.
    pub(super) fn operand(&mut self, builder: &Builder, original: Value) -> Operand {
        if !original.is_local() {
            return Operand::Known(original);
        }
        if let Some(known) = self.registers.in_block(original) {
            return Operand::Known(known);
        }
        let rebuilt = if let Some(&address) = self.reading.locals.addresses.get(&original) {
            let pointer = self.address(builder, address);
            return Operand::Known(builder.cast_pointer(pointer, original.ty()));
        } else if is_settled(original) {
            self.settled(builder, original)
        } else {
            let id = self.reading.values.id(original).expect("a value that outlives its block is numbered");
            match original.as_instruction().filter(|_| self.plan.recomputed.contains(&id)) {
                Some(recipe) => *self.copy(builder, recipe),
                None => return Operand::OnEntry(id, self.block()),
            }
        };
        self.registers.in_block.insert(original, rebuilt);
        Operand::Known(rebuilt)
    }

    /// The same as a value that can be passed to a builder.
    pub(super) fn value_now(&mut self, builder: &Builder, original: Value) -> Value {
        match self.operand(builder, original) {
            Operand::Known(value) => value,
            operand => {
                let placeholder =
                    builder.freeze(original.ty().poison()).as_instruction().expect("never folded");
                self.registers.bind(Use { user: placeholder, index: 0 }, operand);
                self.registers.placeholders.push(placeholder);
                *placeholder
            }
        }
    }

    pub(super) fn values_now(
        &mut self,
        builder: &Builder,
        originals: impl IntoIterator<Item = Value>,
    ) -> Vec<Value> {
        originals.into_iter().map(|original| self.value_now(builder, original)).collect()
    }

    fn settled(&self, builder: &Builder, original: Value) -> Value {
        let outcome =
            self.part.continuation.as_ref().filter(|_| !self.node().leaving).map(|entry| entry.outcome);
        match Intrinsic::of(original) {
            None => self.given[&original],
            Some(Intrinsic::InRamp) => builder.module().boolean(self.part.is_ramp()),
            Some(Intrinsic::Suspend) => original.ty().constant(outcome.unwrap_or(SUSPENDED)),
            Some(Intrinsic::Size) => original.ty().constant(self.abi.allocation().size),
            Some(Intrinsic::Align) => original.ty().constant(self.plan.frame.align),
            Some(_) => self.lower(builder, original.as_call().expect("an intrinsic"), &[], None),
        }
    }

    pub(super) fn lower(
        &self,
        builder: &Builder,
        call: Call,
        operands: &[Value],
        frame: Option<Value>,
    ) -> Value {
        let intrinsic = Intrinsic::of(call.value()).expect("an intrinsic");
        let nothing = || if call.ty().is_void() { call.value() } else { call.ty().null() };
        self.abi.lower(builder, intrinsic, call, operands, frame).unwrap_or_else(nothing)
    }

    pub(super) fn resolve_registers(&mut self) {
        let registers = std::mem::take(&mut self.registers);
        for (&id, uses) in &registers.waiting {
            // The plan makes sure that every path to a use has a definition, so a sole one dominates.
            if let Some(only) = registers.sole_definition(id) {
                uses.iter().for_each(|(used, _)| used.set(only));
                continue;
            }
            let updater = SsaUpdater::new(self.reading.values.originals[id].ty());
            for (&block, &definition) in registers.definitions.get(&id).into_iter().flatten() {
                updater.define(block, definition);
            }
            let mut on_entry = Map::default();
            for &(used, block) in uses {
                used.set(*on_entry.entry(block).or_insert_with(|| updater.on_entry(block)));
            }
        }
        for placeholder in registers.placeholders {
            placeholder.replace_with(placeholder.operand(0));
        }
    }
}
