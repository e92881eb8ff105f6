//! Frames whose coroutine is known, because this function made them with this module's own ramp.
//!
//! Assumes that no program rewrites the header of a frame that a compiler made, and that a null handle is
//! never resumed or destroyed.

use super::pointers::choices;
use crate::ir::graph::closure;
use crate::ir::header::{self, Slot};
use crate::ir::marker::Marker;
use crate::ir::tags::EMBEDDED;
use corolith_llvm::{Builder, Call, Function, Instruction, Opcode, Value};
use corolith_plan::Extent;

/// A frame marker: the place where a ramp starts a frame that is on the heap unless it is elided.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site(pub Call);

impl Site {
    pub fn all_in(function: Function) -> Vec<Site> {
        Marker::Frame.calls_in(function).into_iter().map(Site).collect()
    }

    pub fn handle(self) -> Value {
        self.0.value()
    }

    pub fn memory(self) -> Value {
        self.0.operand(0)
    }

    /// The marker that decides on the allocation, if it serves this site alone.
    pub fn allocates(self) -> Option<Instruction> {
        let marker = self
            .0
            .operand(1)
            .as_instruction()
            .filter(|&marker| Marker::of(*marker) == Some(Marker::Allocates))?;
        let flows = closure([*marker], |value| {
            value.users().filter(|user| user.opcode() == Opcode::Phi).map(Instruction::value)
        });
        let sites =
            flows.into_iter().flat_map(Value::users).filter(|&user| Marker::of(*user) == Some(Marker::Frame));
        (sites.count() == 1).then_some(marker)
    }

    pub fn functions(self) -> [Value; 2] {
        [self.0.operand(2), self.0.operand(3)]
    }

    pub fn extent(self) -> Extent {
        let [size, align] = [5, 6].map(|index| self.0.operand(index).as_integer().expect("a constant"));
        Extent { size, align }
    }

    /// The name of the coroutine.
    pub fn name(self) -> String {
        coroutine_symbol(self.0.operand(2))
    }

    /// Replaces the marker: the frame is at `frame`, and is `elided` or else on the heap.
    pub fn settle(self, frame: Value, elided: bool) {
        header::store(
            &Builder::before(*self.0),
            frame,
            Slot::Destroy,
            self.0.operand(if elided { 4 } else { 3 }),
        );
        self.0.replace_with(frame);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Known {
    /// A frame marker, or the alloca of an elided frame.
    pub origin: Instruction,
    resume: Function,
    destroy: Function,
}

impl Known {
    /// The frame that `origin` itself is.
    pub fn at(origin: Value) -> Option<Known> {
        let origin = origin.as_instruction()?;
        let functions = match origin.opcode() {
            Opcode::Alloca => origin.annotation(EMBEDDED).try_into().ok()?,
            _ if Marker::of(*origin) == Some(Marker::Frame) => Site(origin.as_call()?).functions(),
            _ => return None,
        };
        let [resume, destroy] = functions.map(Value::as_function);
        Some(Known { origin, resume: resume?, destroy: destroy? })
    }

    /// The frame that `handle` is, if it is not null.
    pub fn behind(handle: Value) -> Option<Known> {
        let mut origins = choices(handle).filter(|(choice, _)| !choice.is_null() && !choice.is_undefined());
        origins
            .next()
            .filter(|&(_, offset)| offset == 0 && origins.next().is_none())
            .and_then(|(origin, _)| Known::at(origin))
    }

    pub fn symbol(self) -> String {
        coroutine_symbol(self.resume.value())
    }

    pub fn is_embedded(self) -> bool {
        self.origin.opcode() == Opcode::Alloca
    }

    pub fn function(self, slot: Slot) -> Function {
        match slot {
            Slot::Resume => self.resume,
            Slot::Destroy => self.destroy,
        }
    }
}

fn coroutine_symbol(resume: Value) -> String {
    let name = resume.name();
    name.rsplit_once(".resume").map_or(&*name, |(coroutine, _)| coroutine).to_owned()
}

/// The marker calls through `slot` whose frame is known.
pub fn known_calls(function: Function, slot: Slot) -> Vec<(Call, Known)> {
    let calls = slot.marker().calls_in(function).into_iter();
    calls.filter_map(|call| Some((call, Known::behind(call.operand(0))?))).collect()
}

/// Says of each frame that `is_elided` that it has no memory to free, and tells whether any asked.
pub fn skip_frees(function: Function, is_elided: impl Fn(Value) -> bool) -> bool {
    let mut frees = Marker::Allocated.calls_in(function);
    frees.retain(|free| is_elided(free.operand(0)));
    frees.iter().for_each(|free| free.replace_with(free.ty().null()));
    !frees.is_empty()
}

/// Turns a marker call into a call of the frame's own function.
pub fn call_directly(call: Call, frame: Known, slot: Slot) {
    if frame.is_embedded() {
        call.set_operand(0, *frame.origin);
    }
    call.set_callee(frame.function(slot).value());
    // After a transfer, the callee's way of suspending must not become the caller's: fusion relies on that.
    if call.is_must_tail() || crate::place::stack::is_heavy(frame.function(slot)) {
        call.attributes().add("noinline");
    }
}
