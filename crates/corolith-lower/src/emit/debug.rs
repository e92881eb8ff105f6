//! Tells debuggers where variables are after the split.

use super::Emitter;
use crate::read::Reading;
use crate::read::locals::Address;
use crate::shape::Shape;
use corolith_llvm::{Builder, Instruction, Record, Value};

/// The variables that have one address throughout. Each part declares them anew, since it may
/// not reach the place where the original did.
pub type Declarations = Vec<(Record, Address)>;

fn fixed_address(reading: &Reading, record: Record) -> Option<Address> {
    let operand = *record.operands().first().filter(|_| record.is_declaration())?;
    reading.locals.addresses.get(&operand).copied()
}

pub fn declarations(shape: &Shape, reading: &Reading) -> Declarations {
    let records = shape.blocks.iter().flat_map(|block| block.instructions()).flat_map(Instruction::records);
    records.filter_map(|record| Some((record, fixed_address(reading, record)?))).collect()
}

impl Emitter<'_> {
    pub(super) fn copy_records(&mut self, instruction: Instruction) {
        for record in
            instruction.records().into_iter().filter(|&record| fixed_address(self.reading, record).is_none())
        {
            let places: Option<Vec<_>> =
                record.operands().into_iter().map(|operand| self.place_for_debugger(operand)).collect();
            let copy = self.copier.append_record(record, self.block());
            match places {
                Some(places) => places
                    .into_iter()
                    .enumerate()
                    .for_each(|(index, (base, offset))| copy.set_operand(index, base, offset)),
                None => copy.kill(),
            }
        }
    }

    /// Where a value can be found without emitting any code for it.
    fn place_for_debugger(&mut self, original: Value) -> Option<(Value, i64)> {
        if let Some(address) = self.reading.locals.addresses.get(&original) {
            let (base, start) = match address.local.map(|local| (local, self.frame_offset(local))) {
                Some((local, None)) => (*self.stack.get(&local)?, 0),
                in_frame => (self.frame?, in_frame.and_then(|(_, offset)| offset).unwrap_or(0)),
            };
            return Some((base, start + address.offset));
        }
        let elsewhere = || {
            self.given
                .get(&original)
                .copied()
                .or_else(|| self.registers.sole_definition(self.reading.values.id(original)?))
        };
        let value = if original.is_local() {
            self.registers.in_block(original).or_else(elsewhere)?
        } else {
            original
        };
        Some((value, 0))
    }

    /// Called while the entry block is still open.
    pub(super) fn declare_variables(&mut self, declarations: &Declarations) {
        let holder =
            self.frame.filter(|_| self.function.attributes().has("optnone")).map(|frame| self.hold(frame));
        for &(record, address) in declarations {
            let in_frame = address.local.map_or(Some(0), |local| self.frame_offset(local));
            let on_stack = address.local.and_then(|local| self.stack.get(&local).copied());
            let copy = || self.copier.append_record(record, self.entry);
            match (in_frame, holder, self.frame, on_stack) {
                (Some(start), Some(holder), _, _) => {
                    copy().set_operand_indirect(0, holder, start + address.offset)
                }
                (Some(start), None, Some(frame), _) if frame.is_argument() => {
                    copy().set_operand(0, frame, start + address.offset)
                }
                (None, _, _, Some(alloca)) => copy().set_operand(0, alloca, address.offset),
                _ => {}
            }
        }
    }

    /// Keeps the frame's address in the stack, where a debugger finds it at every line.
    fn hold(&self, frame: Value) -> Value {
        let entry = Builder::at_end(self.entry);
        entry.set_location(None);
        let holder = entry.variable(frame.ty());
        holder.set_name("frame.debug");
        let begin = self.nodes.get(&(false, self.shape.begin.block())).filter(|_| self.part.is_ramp());
        begin.map_or(entry, |begin| Builder::before(self.blocks[begin].terminator())).store(frame, *holder);
        *holder
    }
}
