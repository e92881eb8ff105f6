//! Works back from an address to the objects that it may lie in.

use super::{Distance, ROOT, Spot, Store, Walk, plus};
use crate::Map;
use crate::analysis::frames::Known;
use crate::analysis::pointers::{all_uses, alternatives};
use crate::ir::intrinsic::Intrinsic;
use crate::ir::marker::Marker;
use crate::ir::memory::calls;
use crate::ir::tags::PART_OF;
use crate::limits::CUSTODY_DEPTH;
use corolith_llvm::{Call, Instruction, Opcode, Value};

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Local(Spot),
    /// The frame that is followed.
    Frame(Spot),
    /// What the outermost function returns in memory.
    Result,
    Other(Store),
}

impl Walk {
    /// Each with the offset of `address` in it.
    pub(super) fn origins(&self, address: Spot) -> Vec<(Origin, Distance)> {
        self.origins_within(address, CUSTODY_DEPTH)
    }

    fn origins_within(&self, address: Spot, loads: usize) -> Vec<(Origin, Distance)> {
        let (mut pending, mut seen, mut origins) = (vec![(address, Some(0))], Map::default(), Vec::new());
        while let Some(((activation, pointer), offset)) = pending.pop() {
            let (base, further) = self.module.base_and_offset(pointer);
            let (spot, offset) = ((activation, base), plus(offset, Some(further)));
            // A pointer that a loop advances comes back at a new offset.
            let offset = offset.filter(|_| seen.get(&spot).is_none_or(|&earlier| earlier == offset));
            if base.is_null() || base.is_undefined() || seen.insert(spot, offset) == Some(offset) {
                continue;
            }
            if let Some((&depth, (&start, _))) = self.inside.get(&spot).zip(self.inside.first())
                && self.frame.is_some()
            {
                origins.push((Origin::Frame(start), plus(offset, depth)));
                continue;
            }
            let sources = self.sources(spot, offset, loads);
            if sources.is_empty() {
                origins.push((self.origin(spot), offset));
            }
            pending.extend(sources);
        }
        origins
    }

    /// The pointers that `spot` is made from, as far as they are known.
    fn sources(&self, (activation, value): Spot, offset: Distance, loads: usize) -> Vec<(Spot, Distance)> {
        let Some(instruction) = value.as_instruction() else {
            let running = self.activations[activation];
            let index = running.function.parameters().position(|parameter| parameter == value);
            let argument = |(index, (outer, call)): (usize, (usize, Call))| {
                ((outer, call.operand(index as u32)), offset)
            };
            return index.zip(running.caller).map(argument).into_iter().collect();
        };
        let first = |offset| vec![((activation, instruction.operand(0)), offset)];
        match instruction.opcode() {
            Opcode::ElementPointer => first(None),
            Opcode::Load if loads > 0 => {
                let fields = self.origins_within((activation, instruction.operand(0)), loads - 1);
                let contents = fields.into_iter().flat_map(|(origin, at)| self.contents(origin, at));
                contents.map(|content| (content, offset)).collect()
            }
            _ if Marker::of(value) == Some(Marker::Hidden) => first(offset),
            _ if calls(instruction, "llvm.threadlocal.address") => first(offset),

            _ => alternatives(value).into_iter().flatten().map(|it| ((activation, it), offset)).collect(),
        }
    }

    /// The pointers that the function of a local stores `at` this offset in it.
    fn contents(&self, origin: Origin, at: Distance) -> Vec<Spot> {
        let (Origin::Local((activation, object)) | Origin::Frame((activation, object))) = origin else {
            return Vec::new();
        };
        let is_there = |store: &Instruction| Some(self.module.base_and_offset(store.operand(1)).1) == at;
        let uses = all_uses(object).into_iter();
        let stores = uses.filter(|used| used.user.opcode() == Opcode::Store && used.index == 1);
        let values = stores.map(|used| used.user).filter(is_there).map(|store| store.operand(0));
        // A container starts out with null, or with a pointer into itself, and is changed by its callees.
        let leads_elsewhere = |value: &Value| {
            value.ty().is_pointer() && !value.is_null() && self.module.base_and_offset(*value).0 != object
        };
        let is_copy = |value: &Value| value.as_instruction().is_some_and(|it| it.opcode() == Opcode::Phi);
        values.filter(leads_elsewhere).filter(|it| !is_copy(it)).map(|value| (activation, value)).collect()
    }

    fn origin(&self, spot @ (activation, object): Spot) -> Origin {
        let function = self.activations[activation].function;
        let store = match function.parameters().position(|parameter| parameter == object) {
            Some(index) if function.parameter_attributes(index as u32).has("sret") => return Origin::Result,
            Some(0) if PART_OF.is_on(function.attributes()) => Store::CallerFrame,
            Some(_) => Store::Parameter,
            None if object.as_instruction().is_some_and(|local| local.opcode() == Opcode::Alloca) => {
                return Origin::Local(spot);
            }
            None if object.is_constant() => Store::Global(object),
            None if Marker::of(object) == Some(Marker::Frame) => {
                let is_own = Known::at(object).is_some_and(|frame| frame.symbol() == *function.name());
                if is_own && activation == ROOT { Store::CallerFrame } else { Store::OtherFrame }
            }
            None if Intrinsic::of(object) == Some(Intrinsic::Begin) => Store::CallerPromise,
            None => Store::Heap,
        };
        Origin::Other(store)
    }
}
