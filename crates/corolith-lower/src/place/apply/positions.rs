//! Computes, beside a pointer into an object, the same position as an integer.
//!
//! Assumes that the pointer is null or within the object wherever its position is used.

use crate::Map;
use crate::analysis::pointers::{alternatives, chosen_offsets};
use crate::ir::graph::closure;
use crate::limits::POINTER_SOURCES;
use corolith_llvm::{Builder, Instruction, Opcode, Value};

/// A position is an offset plus one, or zero for null.
pub struct Positions {
    object: Instruction,
    known: Map<Value, Value>,
}

impl Positions {
    pub fn new(object: Instruction) -> Positions {
        Positions { object, known: Map::default() }
    }

    /// Whether `pointer` is made from the object and null alone, without going through memory.
    pub fn can_follow(&self, pointer: Value) -> bool {
        let step =
            |value: Value| value.as_instruction().filter(|step| step.opcode() == Opcode::ElementPointer);
        let inputs = |value: Value| alternatives(value).or(step(value).map(|step| vec![step.operand(0)]));
        let is_plain = |&value: &Value| match step(value) {
            Some(step) => {
                self.object.module().base_and_offset(value).0 != value || chosen_offsets(step).is_some()
            }
            None => {
                value == *self.object
                    || value.is_null()
                    || value.is_undefined()
                    || alternatives(value).is_some()
            }
        };
        let sources = closure([pointer], |value| inputs(value).unwrap_or_default());
        sources.len() <= POINTER_SOURCES && sources.iter().all(is_plain)
    }

    pub fn of(&mut self, pointer: Value) -> Value {
        let module = self.object.module();
        let integer = module.address_integer();
        let (base, offset) = module.base_and_offset(pointer);
        let Some(source) = base.as_instruction() else { return integer.null() };
        if source == self.object {
            return integer.constant((offset as u64).wrapping_add(1));
        }
        if let Some(&known) = self.known.get(&pointer) {
            return known;
        }
        let builder = Builder::before(pointer.as_instruction().expect("derived from an instruction"));
        let position = match source.opcode() {
            _ if base != pointer => builder.add(self.of(base), integer.constant(offset as u64)),
            Opcode::ElementPointer => builder.add(self.of(source.operand(0)), source.operand(1)),
            Opcode::Select => {
                builder.select(source.operand(0), self.of(source.operand(1)), self.of(source.operand(2)))
            }
            Opcode::Phi => {
                let phi = builder.phi(integer);
                self.known.insert(pointer, *phi);
                source.incoming().for_each(|(value, from)| _ = phi.add_incoming(self.of(value), from));
                *phi
            }
            _ => self.of(source.operand(0)),
        };
        *self.known.entry(pointer).or_insert(position)
    }
}
