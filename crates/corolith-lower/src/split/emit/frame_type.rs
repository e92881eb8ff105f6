//! Describes the frame to debuggers: `__coro_frame`, `__promise`, and a label for each suspend.
//!
//! The frame's type has the variables that keep their bytes to themselves. Its last member, which takes
//! no bytes, leads to one more type for each suspend, with the variables that are in the frame there.
//! That type also has what `share/corolith_debug` needs to list sleepers: the suspend's line, which lldb cannot
//! read from a label, the embedded frames that are alive, and the unnamed places that may hold a handle.

use super::debug::Variables;
use crate::ir::debugger::{EMBEDDED_FRAME, header_members};
use crate::ir::tags::{EMBEDDED, INITIAL};
use crate::split::abi::Abi;
use crate::split::describe::{PROMISE, promise_variable};
use crate::split::read::Reading;
use crate::split::read::locals::Address;
use crate::split::shape::{Shape, StateId};
use crate::{Map, Set};
use corolith_llvm::{Call, DebugBuilder, Instruction, Member, Record, SourceType, Variable};
use corolith_plan::{Item, Plan};
use corolith_report::SlotKind;

/// The most variables times suspends that are listed for each suspend.
const VIEW_LIMIT: usize = 50_000;

/// The most pointers that an unnamed local may have room for, to be taken for a task or an awaiter.
const TEMPORARY_WORDS: u64 = 4;

pub struct FrameType<'a> {
    pub shape: &'a Shape,
    pub reading: &'a Reading,
    pub plan: &'a Plan,
    pub abi: &'a dyn Abi,
}

/// A variable, or part of one, and the item that holds it.
struct Resident {
    item: Item,
    variable: Variable,
    member: Member,
}

impl FrameType<'_> {
    /// Adds to the unsplit coroutine, from which each part copies.
    pub fn declare(&self, variables: &mut Variables) {
        let Some(mut debug) = DebugBuilder::of(self.shape.function) else { return };
        let (function, begin) = (self.shape.function, self.shape.begin);
        let promise = promise_variable(function);
        variables.declared.retain(|(record, _)| record.variable() != promise);

        let mut members = self.fields(&debug, promise);
        let promise_offset = members.iter().find(|member| member.name == PROMISE).map(|member| member.offset);
        let locals = self.locals(variables);
        let count = (locals.len() + self.plan.tenancies.len()) * self.reading.states.len();
        let states = self.reading.states.iter().take(if count <= VIEW_LIMIT { usize::MAX } else { 0 });
        let values: Vec<_> = states.map(|&state| self.values_at(&debug, variables, state)).collect();
        let lasting = locals
            .iter()
            .chain(values.iter().flatten())
            .filter(|resident| !self.plan.shares_bytes(resident.item));
        members.extend(distinct(lasting));
        if !self.reading.states.is_empty() {
            members.push(self.views(&debug, &locals, &values));
        }

        let ty =
            debug.structure(&format!("{}.coro_frame_ty", function.name()), self.plan.frame.size, &members);
        let frame = debug.variable("__coro_frame", ty);
        for (variable, offset) in promise.zip(promise_offset).into_iter().chain([(frame, 0)]) {
            debug.retain(variable);
            let record = debug.declare(variable, begin.value(), offset, begin.block().terminator());
            variables.declared.push((record, Address { local: None, offset: 0 }));
        }
        for (number, &state) in (0..).zip(&self.reading.states) {
            let suspend = &self.shape.suspends[state];
            if let Some(location) = suspend.call.location() {
                debug.resume_label(
                    &format!("__coro_resume_{number}"),
                    number,
                    location.outermost(),
                    suspend.after.terminator(),
                );
            }
        }
    }

    fn fields(&self, debug: &DebugBuilder, promise: Option<Variable>) -> Vec<Member> {
        let mut members = Vec::new();
        for (field, slot) in &self.abi.describe_fields() {
            let Some(&offset) = self.plan.frame.offsets.get(&Item::Field(field)) else { continue };
            let size = self.reading.coroutine.fields[field].extent.size;
            let mut add =
                |name: &str, ty, offset, size| members.push(Member { name: name.into(), ty, offset, size });
            match slot.kind {
                SlotKind::Header => members.extend(header_members(debug, offset, size / 2)),
                SlotKind::Promise => promise
                    .and_then(Variable::ty)
                    .into_iter()
                    .for_each(|ty| add(PROMISE, ty, offset, ty.size())),
                _ if self.plan.frame.economy.shares_fields => {
                    add("__coro_final_index", debug.integer(size, false), offset, size)
                }
                _ => add("__coro_index", debug.integer(size, false), offset, size),
            }
        }
        members
    }

    fn locals(&self, variables: &Variables) -> Vec<Resident> {
        let alone = variables
            .declared
            .iter()
            .filter_map(|&(record, address)| Some((record, address.local?, address.offset)));
        let sharing = variables
            .sharing
            .iter()
            .flat_map(|(&local, all)| all.iter().map(move |&(record, offset)| (record, local, offset)));
        let resident = |(record, local, offset): (Record, _, i64)| {
            self.resident(record, Item::Local(local), offset.try_into().ok()?)
        };
        alone.chain(sharing).filter_map(resident).collect()
    }

    fn values_at(&self, debug: &DebugBuilder, variables: &Variables, state: StateId) -> Vec<Resident> {
        let resident = |record: Record| {
            let [operand] = record.operands()[..] else { return None };
            let id = self.reading.values.id(operand).filter(|_| !record.describes_memory())?;
            let mut resident = self
                .resident(record, Item::Value(id), 0)
                .filter(|resident| self.is_held(resident.item, state))?;
            let size = self.plan.frame.extent_of(&self.reading.coroutine, resident.item).size;
            if size < resident.member.size {
                let is_signed = *self.reading.values.is_signed.get(&id)?;
                resident.member = Member { ty: debug.integer(size, is_signed), size, ..resident.member };
            }
            Some(resident)
        };
        variables
            .bindings
            .on_entry(self.shape.suspends[state].after)
            .into_iter()
            .flatten()
            .filter_map(resident)
            .collect()
    }

    fn is_held(&self, item: Item, state: StateId) -> bool {
        let number = self.reading.states.get_index_of(&state).expect("a reachable state") as u32;
        self.plan.tenancies[&item].suspends.iter().any(|range| range.contains(&number))
    }

    /// What `record` says is `offset` bytes into `item`, if that is one of the coroutine's own variables.
    fn resident(&self, record: Record, item: Item, offset: u64) -> Option<Resident> {
        let piece = record.piece().filter(|piece| record.is_plain() && !piece.is_inlined())?;
        let (variable, offset) = (record.variable()?, self.plan.frame.offsets.get(&item)? + offset);
        let whole =
            Member { name: variable.name(), ty: variable.ty()?, offset: 0, size: variable.ty()?.size() };
        let member = piece.bytes().map_or(Some(whole.clone()), |bytes| field_at(whole, bytes))?;
        Some(Resident { item, variable, member: Member { offset, ..member } })
            .filter(|resident| !resident.member.name.is_empty())
    }

    /// `values` has those of each state, unless there are too many variables to list.
    fn views(&self, debug: &DebugBuilder, locals: &[Resident], values: &[Vec<Resident>]) -> Member {
        let (symbol, size) = (self.shape.function.name(), self.plan.frame.size);
        let view = |(number, (&state, unnamed)): (usize, (&StateId, Vec<Member>))| {
            let suspend = &self.shape.suspends[state];
            let is_visible = |resident: &&Resident| {
                self.is_held(resident.item, state) && is_in_scope(resident.variable, *suspend.call)
            };
            let residents = values.get(number).into_iter().flat_map(|values| locals.iter().chain(values));
            let mut members = distinct(residents.filter(is_visible));
            members.extend(unnamed.into_iter().chain(notes(debug, suspend.call)));
            let name = format!("{}_{number}", if suspend.is_final { "final" } else { "waiting" });
            Member { ty: debug.structure(&format!("{symbol}.{name}"), size, &members), name, offset: 0, size }
        };
        let named = locals.iter().chain(values.iter().flatten()).map(|resident| resident.item).collect();
        let unnamed = self.unnamed(debug, Some(&named).filter(|_| !values.is_empty()));
        let views: Vec<_> = self.reading.states.iter().zip(unnamed).enumerate().map(view).collect();
        let ty = debug.empty_array(debug.structure(&format!("{symbol}.coro_suspends_ty"), size, &views));
        Member { name: "__coro_suspends".into(), ty, offset: size, size: 0 }
    }

    /// For each state, the embedded frames, and each word of the small items that are not `named`.
    fn unnamed(&self, debug: &DebugBuilder, named: Option<&Set<Item>>) -> Vec<Vec<Member>> {
        let (size, ty) = (self.shape.function.module().pointer_size(), debug.void_pointer());
        let mut members = vec![Vec::new(); self.reading.states.len()];
        for (&item, tenancy) in &self.plan.tenancies {
            let start = self.plan.frame.offsets[&item];
            let words = self.plan.frame.extent_of(&self.reading.coroutine, item).size / size;
            let (prefix, words) = match item {
                Item::Local(local) if self.reading.locals.allocas[local].is_tagged(EMBEDDED) => {
                    (EMBEDDED_FRAME, 1)
                }
                Item::Field(_) => continue,
                _ if words > TEMPORARY_WORDS || named.is_none_or(|named| named.contains(&item)) => continue,
                _ => ("__coro_temporary", words),
            };
            for offset in (0..words).map(|word| start + word * size) {
                let member = Member { name: format!("{prefix}_{offset}"), ty, offset, size };
                let numbers = tenancy.suspends.iter().cloned().flatten();
                numbers.for_each(|number| members[number as usize].push(member.clone()));
            }
        }
        members
    }
}

/// Members whose names tell of `suspend`.
fn notes(debug: &DebugBuilder, suspend: Call) -> impl Iterator<Item = Member> {
    let position = suspend.location().and_then(|location| location.outermost().position());
    let line = position.map(|(_, line, _)| format!("__coro_line_{line}"));
    let initial = suspend.attributes().has(INITIAL).then(|| "__coro_initial".to_owned());
    line.into_iter().chain(initial).map(|name| Member {
        name,
        ty: debug.integer(1, false),
        offset: 0,
        size: 1,
    })
}

fn is_in_scope(variable: Variable, suspend: Instruction) -> bool {
    suspend.location().is_none_or(|location| variable.is_visible_at(location.outermost()))
}

/// The field of `whole`, at any depth, that takes just these bytes of it. Its name is its path.
fn field_at(whole: Member, bytes: std::ops::Range<u64>) -> Option<Member> {
    if bytes.start == 0 && bytes.end == whole.size {
        return Some(whole);
    }
    let holds = |field: &Member| field.offset <= bytes.start && bytes.end <= field.offset + field.size;
    let field = whole.ty.members().into_iter().find(holds)?;
    let name = if field.name.is_empty() { whole.name } else { format!("{}.{}", whole.name, field.name) };
    field_at(Member { name, ..field }, bytes.start - field.offset..bytes.end - field.offset)
}

/// Each resident once, and no name twice.
fn distinct<'a>(residents: impl Iterator<Item = &'a Resident>) -> Vec<Member> {
    let (mut seen, mut counts) = (Set::<(&str, u64, SourceType)>::default(), Map::<&str, usize>::default());
    let members = residents
        .map(|resident| &resident.member)
        .filter(|member| seen.insert((&member.name, member.offset, member.ty)));
    let rename = |member: &'a Member| {
        let earlier = *counts.entry(&member.name).and_modify(|count| *count += 1).or_default();
        Member {
            name: if earlier == 0 { member.name.clone() } else { format!("{}_{earlier}", member.name) },
            ..member.clone()
        }
    };
    members.map(rename).collect()
}
