//! Everything that can happen to one object: a frame, or a local that holds a handle.
//!
//! LLVM gives up on an object as soon as it holds a pointer into itself, as a generator's frame
//! does. This analysis follows such pointers through the object's own fields, and into callees.

use super::frames::{Known, alternatives};
use crate::abi::header::Slot;
use crate::addresses::{self, is_scope_marker, role};
use crate::emit::FENCE;
use crate::intrinsic::Intrinsic;
use crate::marker::Marker;
use crate::{Map, Set};
use corolith_llvm::{Call, Function, Instruction, Module, Opcode, Use, Value};
use std::ops::Range;

const CALL_DEPTH: u32 = 5;
/// The most uses that are looked at, before the object is taken to escape.
const USE_BUDGET: usize = 20_000;
const OFFSETS_PER_POINTER: usize = 6;
const FAR: i64 = 1 << 40;

/// Where in the object a pointer may point.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Offset {
    At(i64),
    From(i64),
}

impl Offset {
    const ANY: Offset = Offset::From(-FAR);

    fn start(self) -> i64 {
        let (Offset::At(start) | Offset::From(start)) = self;
        start
    }

    fn plus(self, bytes: i64) -> Offset {
        match self {
            _ if bytes.unsigned_abs() >= FAR as u64 => Offset::ANY,
            Offset::At(start) => Offset::At(start + bytes),
            Offset::From(start) => Offset::From((start + bytes).max(-FAR)),
        }
    }

    fn bytes(self, size: Option<u64>) -> Range<i64> {
        match (self, size) {
            (Offset::At(start), Some(size)) if size < FAR as u64 => start..start + size as i64,
            _ => self.start()..FAR,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Access {
    pub instruction: Instruction,
    pub bytes: Range<i64>,
    pub reads: bool,
    pub writes: bool,
    /// It is a plain load or store of a pointer, and surely at these bytes.
    pub is_of_field: bool,
}

impl Access {
    pub fn overlaps(&self, bytes: &Range<i64>) -> bool {
        self.bytes.start < bytes.end && bytes.start < self.bytes.end
    }
}

/// What a field that holds pointers into the object may hold.
#[derive(Clone, Default, PartialEq)]
pub struct Field {
    pub targets: Set<Offset>,
    /// It may also hold something that is neither null nor a pointer into the object.
    pub is_mixed: bool,
}

/// The footprint of an object that does not escape.
#[derive(Default)]
pub struct Footprint {
    pub accesses: Vec<Access>,
    pub fields: Map<i64, Field>,
    /// The pointers of the object's own function that are at one offset, unless they are null.
    pub fixed: Map<Value, i64>,
    pub fences: Vec<Call>,
    /// The destroy markers in its own function. What they do no longer matters.
    pub destroys: Set<Call>,
    /// Whether it is otherwise passed to any other function.
    pub is_lent: bool,
}

impl Footprint {
    /// `None` if the object may escape.
    pub fn of(object: Instruction) -> Option<Footprint> {
        // Start from no pointers in any field, and repeat until the assumption holds.
        let mut assumed = Map::default();
        let mut budget = USE_BUDGET;
        loop {
            let mut survey = Survey {
                module: object.module(),
                frame: Known::at(*object),
                found: Footprint { fields: assumed.clone(), ..Footprint::default() },
                assumed: &assumed,
                own_stores: Map::default(),
                entered: Set::default(),
                budget: &mut budget,
            };
            survey.explore(*object, Offset::At(0), true, 0)?;
            let found = survey.finish();
            if found.fields == assumed {
                return Some(found);
            }
            assumed = found.fields;
        }
    }
}

struct Survey<'a> {
    module: Module,
    frame: Option<Known>,
    assumed: &'a Map<i64, Field>,
    found: Footprint,
    /// The stores of pointers into the object, and whether each surely stores one.
    own_stores: Map<Instruction, bool>,
    entered: Set<(Value, Offset, bool)>,
    budget: &'a mut usize,
}

/// The pointers into the object in one call of one function.
struct Pointers {
    offsets: Map<Value, Set<Offset>>,
    /// Those that cannot point anywhere else, though they may be null.
    sure: Set<Value>,
}

impl Pointers {
    fn fixed(&self, pointer: Value) -> Option<i64> {
        match self.offsets.get(&pointer).filter(|offsets| offsets.len() == 1 && self.sure.contains(&pointer))?[0] {
            Offset::At(offset) => Some(offset),
            Offset::From(_) => None,
        }
    }
}

impl Survey<'_> {
    fn field_bytes(&self, offset: i64) -> Range<i64> {
        offset..offset + self.module.pointer_size() as i64
    }

    fn explore(&mut self, root: Value, offset: Offset, is_sure: bool, depth: u32) -> Option<()> {
        if !self.entered.insert((root, offset, is_sure)) {
            return Some(());
        }
        let offsets = self.spread(root, offset)?;
        let pointers = Pointers { sure: self.sure_among(&offsets, root, is_sure), offsets };
        for (&pointer, offsets) in &pointers.offsets {
            if depth == 0 {
                self.found.fixed.extend(pointers.fixed(pointer).map(|offset| (pointer, offset)));
            }
            for used in pointer.uses() {
                offsets.iter().try_for_each(|&offset| self.observe(used, offset, &pointers, depth))?;
            }
        }
        Some(())
    }

    /// The pointers that are derived from `root`, or loaded from a field through one of those.
    fn spread(&mut self, root: Value, offset: Offset) -> Option<Map<Value, Set<Offset>>> {
        let mut offsets = Map::<Value, Set<Offset>>::default();
        let mut pending = vec![(root, offset)];
        while let Some((pointer, mut offset)) = pending.pop() {
            let known = offsets.entry(pointer).or_default();
            if known.iter().any(|&other| other == offset || matches!(other, Offset::From(start) if start <= offset.start())) {
                continue;
            }
            if known.len() >= OFFSETS_PER_POINTER {
                let lowest = known.iter().map(|other| other.start()).min().filter(|&lowest| lowest <= offset.start());
                offset = lowest.map_or(Offset::ANY, Offset::From);
            }
            known.insert(offset);
            for used in pointer.uses() {
                *self.budget = self.budget.checked_sub(1)?;
                let user = used.user;
                match (user.opcode(), offset) {
                    (Opcode::Load, Offset::At(field)) if user.ty().is_pointer() => {
                        let targets = self.assumed.get(&field).into_iter().flat_map(|field| &field.targets);
                        pending.extend(targets.map(|&target| (*user, target)));
                    }
                    (Opcode::ElementPointer, _) => pending.push((*user, self.step(user, offset))),
                    _ if alternatives(*user).is_some() => pending.push((*user, offset)),
                    _ => {}
                }
            }
        }
        Some(offsets)
    }

    fn step(&self, step: Instruction, from: Offset) -> Offset {
        let [(base, before), (same_base, after)] = [step.operand(0), *step].map(|pointer| self.module.base_and_offset(pointer));
        match () {
            _ if base == same_base => from.plus(after.wrapping_sub(before)),
            _ if step.never_steps_back() => Offset::From(from.start()),
            _ => Offset::ANY,
        }
    }

    fn sure_among(&self, offsets: &Map<Value, Set<Offset>>, root: Value, root_is_sure: bool) -> Set<Value> {
        let mut sure: Set<Value> = offsets.keys().copied().filter(|_| root_is_sure).collect();
        loop {
            let is_pure_field = |offset: &Offset| matches!(offset, Offset::At(field) if self.assumed.get(field).is_some_and(|field| !field.is_mixed));
            let holds = |&pointer: &Value| match (pointer.as_instruction(), alternatives(pointer)) {
                _ if pointer == root => true,
                (_, Some(choices)) => choices.iter().all(|choice| sure.contains(choice) || choice.is_null() || choice.is_undefined()),
                (Some(derived), None) => {
                    let source = derived.operand(0);
                    sure.contains(&source) && (derived.opcode() != Opcode::Load || offsets[&source].iter().all(is_pure_field))
                }
                (None, None) => false,
            };
            let still_sure: Set<Value> = sure.iter().copied().filter(holds).collect();
            if still_sure.len() == sure.len() {
                return sure;
            }
            sure = still_sure;
        }
    }

    fn observe(&mut self, used: Use, offset: Offset, pointers: &Pointers, depth: u32) -> Option<()> {
        let user = used.user;
        let is_fixed = pointers.fixed(used.get()).is_some();
        match user.opcode() {
            Opcode::Store if used.index == 0 => self.observe_stored(user, offset, pointers),
            Opcode::Load | Opcode::Store => {
                let (reads, ty) = if user.opcode() == Opcode::Load { (true, user.ty()) } else { (false, user.operand(0).ty()) };
                let bytes = offset.bytes(self.module.stored_size(ty));
                let is_followed = ty.is_pointer() && matches!(offset, Offset::At(_));
                let is_of_field = ty == self.module.pointer() && is_fixed && !user.is_ordered();
                self.record(Access { instruction: user, bytes, reads, writes: !reads, is_of_field }, is_followed)
            }
            Opcode::ElementPointer => user.ty().is_pointer().then_some(()),
            Opcode::Compare => Some(()),
            _ if alternatives(*user).is_some() => Some(()),
            _ => self.observe_call(user.as_call()?, used, offset, pointers, depth),
        }
    }

    /// A pointer into the object may be stored in the object alone.
    fn observe_stored(&mut self, store: Instruction, target: Offset, pointers: &Pointers) -> Option<()> {
        let field = pointers.fixed(store.operand(1))?;
        self.found.fields.entry(field).or_default().targets.insert(target);
        *self.own_stores.entry(store).or_insert(true) &= pointers.sure.contains(&store.operand(0));
        (self.found.fields[&field].targets.len() <= 2 * OFFSETS_PER_POINTER).then_some(())
    }

    fn observe_call(&mut self, call: Call, used: Use, offset: Offset, pointers: &Pointers, depth: u32) -> Option<()> {
        let is_sure = pointers.sure.contains(&used.get());
        let own_function = |frame: Option<Known>, slot: Slot| frame.filter(|_| pointers.fixed(used.get()) == Some(0)).map(|frame| frame.function(slot));
        let frame = self.frame;
        let callee = match (Marker::of(call.value()), Intrinsic::of(call.value())) {
            (Some(Marker::Resume | Marker::Transfer), _) => Some(own_function(frame, Slot::Resume)?),
            (Some(Marker::Destroy), _) if depth == 0 => {
                self.found.destroys.insert(call);
                return own_function(frame, Slot::Destroy).map(drop);
            }
            (Some(Marker::Destroy), _) => Some(own_function(frame, Slot::Destroy)?),
            (Some(Marker::Owns), _) => return Some(()),
            // An allocated frame goes to its deallocator this way, which ends its life.
            (Some(Marker::Allocated), _) => {
                self.found.is_lent = true;
                return Some(());
            }
            (_, Some(intrinsic)) if intrinsic.is_await() => call.operand(2).as_function(),
            _ if is_scope_marker(*call) || call.is_intrinsic("llvm.assume") => return Some(()),
            _ if call.attributes().has(FENCE) => {
                self.found.fences.push(call);
                return Some(());
            }
            _ => call.called_function(),
        };
        let takes_pointer = |callee: &Function| used.index < callee.parameter_count() && !callee.parameter_attributes(used.index).has("byval");
        if let Some(callee) = callee.filter(|callee| depth < CALL_DEPTH && callee.is_exact()).filter(takes_pointer) {
            self.found.is_lent = true;
            return self.explore(callee.parameter(used.index), offset, is_sure, depth + 1);
        }

        let role = role(used);
        let moves_bytes = ["llvm.memset", "llvm.memcpy", "llvm.memmove"].iter().any(|name| addresses::calls(*call, name));
        self.found.is_lent |= !moves_bytes;
        let bytes = if moves_bytes { offset.bytes(call.operand(2).as_integer()) } else { Offset::ANY.bytes(None) };
        (!role.captures && !role.derives).then_some(())?;
        self.record(Access { instruction: *call, bytes, reads: role.reads, writes: role.writes, is_of_field: false }, false)
    }

    /// A read that may carry off a pointer into the object, other than as one that `is_followed`, is an escape.
    fn record(&mut self, access: Access, is_followed: bool) -> Option<()> {
        let leaks = |&field: &i64| access.overlaps(&self.field_bytes(field)) && !(is_followed && access.bytes == self.field_bytes(field));
        if access.reads && self.assumed.keys().any(leaks) {
            return None;
        }
        self.found.accesses.push(access);
        Some(())
    }

    fn finish(mut self) -> Footprint {
        for index in 0..self.found.fields.len() {
            let bytes = self.field_bytes(*self.found.fields.get_index(index).expect("in range").0);
            let keeps_pure = |access: &Access| {
                let writer = access.instruction;
                let covers = access.bytes.start <= bytes.start && bytes.end <= access.bytes.end && access.bytes.end < FAR;
                match writer.opcode() {
                    Opcode::Store if writer.operand(0).is_null() || writer.operand(0).is_undefined() => covers,
                    Opcode::Store => access.bytes == bytes && self.own_stores.get(&writer) == Some(&true),
                    _ => covers && addresses::calls(writer, "llvm.memset") && writer.operand(1).is_null(),
                }
            };
            let is_pure = self.found.accesses.iter().filter(|access| access.writes && access.overlaps(&bytes)).all(keeps_pure);
            self.found.fields[index].is_mixed |= !is_pure;
        }
        self.found
    }
}
