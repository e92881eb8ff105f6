//! The option `verify`: has the program itself check what each rewrite rests on.
//!
//! The checks look only at memory, and so share nothing with the analyses. An embedded frame marks itself as
//! dead where it would be freed. Without the option, nothing here builds anything.

use crate::analysis::footprint::Offset;
use crate::analysis::frames::{Known, Site};
use crate::analysis::pointers::{choices, stored_in};
use crate::context::Context;
use crate::ir::graph::run_only_if;
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic::{Intrinsic, UNSPLIT};
use crate::ir::marker::Marker;
use crate::ir::memory::{is_scope_marker, scope_starts};
use crate::ir::tags::{CHECKING, MESSAGE};
use crate::report::source;
use corolith_llvm::{Builder, Instruction, Opcode, Predicate, Value, demangle};

/// Says what is wrong, and that the rewrite at `place` has relied on the opposite.
fn message(place: Instruction, failure: &str) -> String {
    let line = source::location(place).filter(|place| place.line > 0).map(|place| format!("{place}: "));
    format!(
        "{}corolith verify: in '{}': {failure}\n",
        line.unwrap_or_default(),
        place.function().demangled_name()
    )
}

fn claim(builder: &Builder, holds: Value, message: &String) {
    MESSAGE.set(Marker::Claim.call(builder, &[holds]).attributes(), message);
}

/// Claims before `place` that `condition` is true. `failure` says what it means if not.
pub fn holds(cx: Context, place: Instruction, condition: impl FnOnce(&Builder) -> Value, failure: &str) {
    if cx.options().verify {
        let builder = Builder::before(place);
        claim(&builder, condition(&builder), &message(place, failure));
    }
}

fn load_slot(builder: &Builder, frame: Value, slot: Slot) -> Value {
    let held = header::load(builder, frame, slot);
    held.as_instruction().expect("a load").set_tagged(CHECKING, true);
    held
}

/// Whether `comparison` is there for a claim. A rewrite must not decide it by what it is meant to check.
pub fn serves_claim(comparison: Instruction) -> bool {
    comparison.opcode() == Opcode::Compare
        && comparison.users().any(|user| Marker::of(*user) == Some(Marker::Claim))
}

/// Claims before `place` that `handle` has the header that the ramp of `frame` wrote. If that is embedded,
/// it also claims that `handle` is this very frame, and alive.
pub fn header_leads_to(cx: Context, place: Instruction, handle: Value, frame: Known) {
    if !cx.options().verify {
        return;
    }
    let (builder, module, name) = (Builder::before(place), place.module(), demangle(&frame.symbol()));
    let other =
        message(place, &format!("a handle does not lead to the coroutine '{name}' that was made for it"));
    // Of a handle on the heap only the coroutine is known. It may be from an earlier turn of a loop.
    if frame.is_embedded() {
        claim(&builder, builder.compare(Predicate::Equal, handle, *frame.origin), &other);
        let is_alive = builder.compare(
            Predicate::NotEqual,
            load_slot(&builder, handle, Slot::Resume),
            header::dead(module),
        );
        claim(
            &builder,
            is_alive,
            &message(place, &format!("the coroutine '{name}' is used after it was destroyed")),
        );
    }
    let destroy = load_slot(&builder, handle, Slot::Destroy);
    // One that is on the heap here may yet be embedded in a caller.
    let [on_heap, embedded] = [frame.function(Slot::Destroy), frame.cleanup]
        .map(|function| builder.compare(Predicate::Equal, destroy, function.value()));
    claim(&builder, builder.select(embedded, module.boolean(true), on_heap), &other);
}

/// Names an embedded frame, or a local that holds a handle, by its coroutine.
pub fn describe(object: Instruction) -> String {
    let mut held = stored_in(*object).filter_map(Known::at);
    match Known::at(*object) {
        Some(frame) => format!("the frame of '{}'", demangle(&frame.symbol())),
        None => format!("the owner of '{}'", demangle(&held.next().map(Known::symbol).unwrap_or_default())),
    }
}

fn changed_field(object: Instruction, access: Instruction) -> String {
    message(access, &format!("a field in {} has been changed out of sight", describe(object)))
}

/// Claims before `access` that `pointer`, which has been traced to `object`, is `expected`.
pub fn same_pointer(cx: Context, object: Instruction, access: Instruction, pointer: Value, expected: Value) {
    if cx.options().verify {
        let builder = Builder::before(access);
        claim(&builder, builder.compare(Predicate::Equal, pointer, expected), &changed_field(object, access));
    }
}

/// Claims that `load`, from one of `places` in `object`, yields `constant`.
pub fn loads_constant(
    object: Instruction,
    places: &[Offset],
    load: Instruction,
    constant: Value,
) -> Option<()> {
    let (ty, size) = (load.ty(), object.module().stored_size(load.ty())?);
    let is_inside = |&start: &i64| start >= 0 && Some(start as u64 + size) <= object.allocated_size();
    let exact =
        |&place: &Offset| Some(place.start()).filter(|start| place == Offset::At(*start) && is_inside(start));
    let starts = places.iter().map(exact).collect::<Option<Vec<_>>>()?;
    (ty.is_pointer() || ty.integer_bits().is_some()).then_some(())?;
    // What has never been written may be taken for the constant, so it is made to be.
    let scopes = Some(scope_starts(*object)).filter(|scopes| !scopes.is_empty()).unwrap_or(vec![object]);
    for builder in scopes.into_iter().map(Builder::after) {
        starts
            .iter()
            .for_each(|&start| builder.store(constant, builder.offset(*object, start)).set_alignment(1));
    }
    let (builder, held) = (Builder::before(load), load.copy_before(load));
    held.set_tagged(CHECKING, true);
    claim(&builder, builder.compare(Predicate::Equal, *held, constant), &changed_field(object, load));
    Some(())
}

/// Marks a frame as dead, in place of its own code.
pub fn mark_dead(builder: &Builder, frame: Known) {
    if frame.summary().is_some_and(|summary| summary.marks_death) {
        header::store(builder, *frame.origin, Slot::Resume, header::dead(builder.module()));
    }
}

/// Claims that the header of `parent` is the same at `end` as at `start`. Waking it meanwhile would mostly change that.
pub fn stays_unwoken(cx: Context, parent: Value, start: Instruction, end: Instruction) {
    if cx.options().verify {
        let before = load_slot(&Builder::before(start), parent, Slot::Resume);
        let is_same = |builder: &Builder| {
            builder.compare(Predicate::Equal, before, load_slot(builder, parent, Slot::Resume))
        };
        holds(cx, end, is_same, "the coroutine was resumed while a child ran in its place");
    }
}

/// Claims that nothing writes to `local` between the start of its scope and any of `ends`. What reads it finds junk.
pub fn stays_untouched(cx: Context, local: Instruction, ends: &[Instruction]) {
    if !cx.options().verify {
        return;
    }
    let word = local.module().integer(64);
    let junk = word.constant(0xA5A5_A5A5_A5A5_A5A5);
    let offsets = (0..local.allocated_size().unwrap_or(0) as i64 / 8).map(|index| 8 * index);
    for builder in scope_starts(*local).into_iter().map(Builder::after) {
        offsets
            .clone()
            .for_each(|offset| builder.store(junk, builder.offset(*local, offset)).set_alignment(1));
    }
    for &end in ends {
        let builder = Builder::before(end);
        let is_intact = offsets.clone().fold(local.module().boolean(true), |so_far, offset| {
            let held = builder.load_aligned(word, builder.offset(*local, offset), 1);
            held.as_instruction().expect("a load").set_tagged(CHECKING, true);
            builder.select(
                so_far,
                builder.compare(Predicate::Equal, held, junk),
                local.module().boolean(false),
            )
        });
        claim(&builder, is_intact, &changed_field(local, end));
    }
}

/// Claims that an embedded frame is dead wherever its bytes are given up or used again.
pub struct Watch {
    frame: Instruction,
    /// A variable: whether the frame has been made, and not yet seen to be dead.
    is_alive: Instruction,
    message: String,
}

impl Watch {
    /// To be called before the scope of `frame` is begun at `site`.
    pub fn begin(cx: Context, site: Site, frame: Instruction) -> Option<Watch> {
        Known::at(site.handle())?.summary().filter(|summary| summary.marks_death && cx.options().verify)?;
        let (function, module) = (site.0.function(), site.0.module());
        let is_alive = Builder::at_entry(function).variable(module.integer(1));
        Builder::after(is_alive).store(module.boolean(false), *is_alive);
        let failure = format!(
            "the coroutine '{}' is still alive where its frame is given up",
            demangle(&site.symbol())
        );
        let watch = Watch { frame, is_alive, message: message(*site.0, &failure) };

        let is_exit = |place: &Instruction| match function.attributes().has(UNSPLIT) {
            true => Intrinsic::of(**place) == Some(Intrinsic::Free),
            false => place.opcode() == Opcode::Return,
        };
        for exit in function.instructions().filter(is_exit).collect::<Vec<_>>() {
            let tail_call =
                exit.previous().filter(|last| last.as_call().is_some_and(|call| call.is_must_tail()));
            watch.look(tail_call.unwrap_or(exit), true);
        }
        watch.look(*site.0, true);
        Builder::before(*site.0).store(module.boolean(true), *is_alive);
        Some(watch)
    }

    /// `end` may destroy the frame, or is sure to. `after` runs when it has returned.
    pub fn pass_end(&self, end: Instruction, after: Instruction, is_sure: bool) {
        // A destroy that throws has ended the coroutine, but need not have marked it.
        if end.is_terminator() {
            let builder = Builder::before(end);
            let was_alive = builder.load(self.is_alive.allocated_type(), *self.is_alive);
            builder.store(end.module().boolean(false), *self.is_alive);
            Builder::before(after).store(*was_alive, *self.is_alive);
        }
        self.look(after, is_sure);
    }

    /// Looks whether the frame has died, before `place`.
    fn look(&self, place: Instruction, must_be_dead: bool) {
        let (module, flag) = (place.module(), self.is_alive.allocated_type());
        let builder = Builder::before(place);
        let held = load_slot(&builder, *self.frame, Slot::Resume);
        let update =
            builder.store(builder.compare(Predicate::NotEqual, held, header::dead(module)), *self.is_alive);
        if must_be_dead {
            claim(&builder, builder.is_null(*builder.load(flag, *self.is_alive)), &self.message);
        }
        run_only_if(
            |builder| *builder.load(flag, *self.is_alive),
            held.as_instruction().expect("a load"),
            update,
        );
    }

    pub fn finish(self) {
        self.frame.function().promote(&[self.is_alive]);
    }
}

/// Claims that a field which is kept in a variable is the same in memory, whenever it is read.
pub struct Mirror {
    object: Instruction,
    /// Variables: the last value that this function has stored, and whether it has stored any.
    last: Instruction,
    is_written: Instruction,
}

impl Mirror {
    /// Its variables are added to `variables`, to be promoted.
    pub fn new(cx: Context, object: Instruction, variables: &mut Vec<Instruction>) -> Option<Mirror> {
        cx.options().verify.then_some(())?;
        let (builder, module) = (Builder::at_entry(object.function()), object.module());
        let [last, is_written] = [module.pointer(), module.integer(1)].map(|ty| builder.variable(ty));
        for start in object.users().filter(|&user| is_scope_marker(user)).chain([is_written]) {
            Builder::after(start).store(module.boolean(false), *is_written);
        }
        variables.extend([last, is_written]);
        Some(Mirror { object, last, is_written })
    }

    /// Notes that `writer` stores `value` in the field.
    pub fn record(&self, writer: Instruction, value: Value) {
        let builder = Builder::before(writer);
        builder.store(value, *self.last);
        builder.store(writer.module().boolean(true), *self.is_written);
    }

    /// To be called on each plain load and store of the field, before it is redirected.
    pub fn follow(&self, access: Instruction) {
        let (builder, module) = (Builder::before(access), access.module());
        if access.opcode() == Opcode::Store {
            // What is copied from unwritten memory may read differently each time.
            let value = access.operand(0);
            let is_copy = value.as_instruction().is_some_and(|source| source.opcode() == Opcode::Load);
            let has_undefined_choice = choices(value).any(|(choice, _)| choice.is_undefined());
            return match is_copy || has_undefined_choice {
                true => _ = builder.store(module.boolean(false), *self.is_written),
                false => self.record(access, value),
            };
        }
        let held = access.copy_before(access);
        held.set_tagged(CHECKING, true);
        let [last, is_written] =
            [self.last, self.is_written].map(|variable| *builder.load(variable.allocated_type(), *variable));
        let same = builder.compare(Predicate::Equal, *held, last);
        let failure = changed_field(self.object, access);
        claim(&builder, builder.select(is_written, same, module.boolean(true)), &failure);
    }
}
